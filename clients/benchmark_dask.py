"""Times travel costs on Dask beside a single call, and counts the calls for each chunk.

Usage: python clients/benchmark_dask.py FRICTION.tif [TILES [CHUNK]]

The raster is mirrored to TILES x TILES, with 30 stations at random for each copy.
"""

import sys
import time

import dask.array as da
import numpy as np
import rasterio
from dask.callbacks import Callback

import gridsolve
import gridsolve.dask


def main(path: str, tiles: str = "6", chunk: str = "1024") -> None:
    """Prints one row of the table in docs/scaling.md."""
    with rasterio.open(path) as raster:
        costs = raster.read(1, masked=True).filled(np.inf)
    costs = np.pad(costs, [(0, side * (int(tiles) - 1)) for side in costs.shape], "symmetric")
    cells = np.random.default_rng(0).choice(np.flatnonzero(costs < np.inf), 30 * int(tiles) ** 2)
    stations = np.column_stack(np.divmod(cells, costs.shape[1]))
    surface = da.from_array(costs, int(chunk))

    done: list[str] = []
    counting = Callback(posttask=lambda key, *_: done.append(str(key)))
    with gridsolve.local() as client:
        start = time.perf_counter()
        whole = client.coverage(costs=costs, stations=stations, metric="octile")
        single = time.perf_counter() - start
        with counting:
            lazy = gridsolve.dask.coverage(
                client, costs=surface, stations=stations, metric="octile"
            )
            distances = lazy.distances.compute()
        split = time.perf_counter() - start - single

    if not np.array_equal(distances, whole.distances):
        raise SystemExit("the answers differ")
    calls = sum("-search-" in key or "-window-" in key for key in done)
    print(
        f"{costs.shape[0]} x {costs.shape[1]} in {surface.npartitions} chunks: "
        f"{calls / surface.npartitions:.2f} calls a chunk, {split:.2f} s; one call {single:.2f} s"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
