"""The command line beside GDAL's, from a GeoTIFF to a GeoTIFF. A time is a whole process's."""

import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine

import inputs
from harness import Bench, Timed, require
from inputs import Array
from tables import (
    print_comparison,
    print_comparison_header,
)

SIDE = 8192
DENSITIES = (0.0001, 0.1)
CELL_METRES = 10


def files(bench: Bench) -> None:
    """Euclidean distances from file to file, beside gdal_proximity if that is on the PATH."""
    proximity = shutil.which("gdal_proximity") or shutil.which("gdal_proximity.py")
    if not proximity:
        print("\nSkipped the files: gdal_proximity is not on the PATH. Debian has it in gdal-bin.")
        return
    city, single, double, theirs = (
        bench.scratch / f"{name}.tif" for name in ("city", "single", "double", "theirs")
    )
    solve: list[str | Path] = [bench.server_path, "coverage", city, "--metric", "euclidean"]
    solve += ["--station-values", "1"]
    commands: dict[Path, list[str | Path]] = {
        single: [*solve, "-o", single, "--distance-type", "float32"],
        double: [*solve, "-o", double],
        # It writes float32, and does not compress.
        theirs: [proximity, "-q", city, theirs, "-values", "1", "-distunits", "GEO"],
    }
    print_comparison_header()
    for stations, cells in inputs.scattered(SIDE, *DENSITIES):
        _write_city(cells, city)
        timers = [Timed(partial(_run, command, output)) for output, command in commands.items()]
        *ours, peer = bench.medians(*timers)
        for path, name, seconds in zip((single, double), ("float32", "float64"), ours, strict=True):
            work = f"GeoTIFF to GeoTIFF of `{name}`, {stations}"
            # GDAL's sweeps may miss the nearest station, by a part of a cell.
            require(np.abs(_read(path) - _read(theirs)).max() < CELL_METRES, work)
            print_comparison(work, seconds, "gdal_proximity", peer)


def _run(command: list[str | Path], output: Path) -> None:
    output.unlink(missing_ok=True)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _write_city(cells: Array, path: Path) -> None:
    """A deflated and tiled GeoTIFF of bytes, in UTM."""
    transform = Affine(CELL_METRES, 0, 500_000, 0, -CELL_METRES, 5_000_000)
    profile = {"crs": "EPSG:32633", "transform": transform, "compress": "deflate", "tiled": True}
    with rasterio.open(path, "w", "GTiff", SIDE, SIDE, 1, dtype="uint8", **profile) as file:
        file.write(cells, 1)


def _read(path: Path) -> Array:
    with rasterio.open(path) as file:
        cells: Array = file.read(1, out_dtype="float32")
    return cells
