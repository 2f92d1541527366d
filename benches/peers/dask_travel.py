"""Travel costs split over Dask's threads, beside a single call to the same server."""

from functools import partial

import dask.array as da
import gridsolve
import gridsolve.dask
import numpy as np
from dask.callbacks import Callback

import inputs
from harness import Bench, Timed, require
from inputs import Array
from tables import duration, print_header, print_row

# The copies of the friction surface along each side, and the side of a chunk.
SIZES = ((1, 171), (6, 1024), (12, 2048))
STATIONS_A_COPY = 30


def dask(bench: Bench) -> None:
    """A friction surface in 20 chunks beside one call, once each, and the calls for a chunk."""
    print_header("Cells", "Chunks", "Calls a chunk", "On Dask", "One call")
    with bench.client() as client:
        for copies, chunk in SIZES:
            _, costs = inputs.friction(bench.data, (631 * copies, 851 * copies))
            stations = inputs.stations(np.zeros(costs.shape, np.uint8), STATIONS_A_COPY * copies**2)
            surface, work = da.from_array(costs, chunk), "{:,} x {:,}".format(*costs.shape)
            whole = Timed(partial(client.coverage, costs=costs, stations=stations, metric="octile"))
            split = Timed(partial(_split, client, surface, stations))
            times = split(), whole()
            distances, calls = split.result
            require(np.array_equal(distances, whole.result.distances), work)
            chunks = surface.npartitions
            print_row(work, chunks, f"{calls / chunks:.2f}", *map(duration, times))


def _split(client: gridsolve.Client, costs: da.Array, stations: Array) -> tuple[Array, int]:
    """The distances, and how many calls they took."""
    tasks: list[str] = []
    with Callback(posttask=lambda key, *_: tasks.append(str(key))):
        lazy = gridsolve.dask.coverage(client, costs=costs, stations=stations, metric="octile")
        distances = lazy.distances.compute()
    return distances, sum("-search-" in key or "-window-" in key for key in tasks)
