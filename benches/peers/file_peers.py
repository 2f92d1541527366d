"""The command line beside GDAL's, from a GeoTIFF to a GeoTIFF. Both times are a whole process's."""

import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np

import inputs
from harness import Bench, Timed, print_comparison, print_comparison_header, require
from inputs import Array

SIDE = 8192
DENSITIES = (0.0001, 0.1)
CELL_METRES = 10
ENVI_BYTES = f"ENVI\nsamples = {SIDE}\nlines = {SIDE}\nbands = 1\ndata type = 1\n"


def files(bench: Bench) -> None:
    """Euclidean distances from file to file, beside gdal_proximity, which must be on the PATH."""
    proximity = shutil.which("gdal_proximity") or shutil.which("gdal_proximity.py")
    if not proximity:
        raise SystemExit("this part needs GDAL's programs; Debian has them in gdal-bin")
    city, ours, theirs = (bench.scratch / f"{name}.tif" for name in ("city", "ours", "theirs"))
    solve = [bench.server_path, "coverage", city, "--metric", "euclidean", "--station-values", "1"]
    solve += ["--distance-type", "float32", "-o", ours]
    peer = [proximity, "-q", city, theirs, "-values", "1", "-distunits", "GEO", "-ot", "Float32"]
    # What gridsolve writes.
    deflated = ["COMPRESS=DEFLATE", "PREDICTOR=3", "ZLEVEL=1", "NUM_THREADS=ALL_CPUS"]
    peers = {"gdal_proximity": peer, "the same, deflating too": peer + _options(deflated)}

    print_comparison_header()
    for density in DENSITIES:
        _write_city(inputs.open_city(SIDE, density), city)
        timers = [Timed(partial(_run, command, theirs)) for command in peers.values()]
        seconds, *others = bench.medians(Timed(partial(_run, solve, ours)), *timers)
        work = f"Euclidean, GeoTIFF to GeoTIFF, stations in {density * 100:g}%"
        # GDAL's sweeps may miss the nearest station, by a part of a cell.
        require(np.abs(_read(ours) - _read(theirs)).max() < CELL_METRES, work)
        for name, other in zip(peers, others, strict=True):
            print_comparison(work, seconds, name, other, goal=5)


def _options(options: list[str]) -> list[str]:
    return [word for option in options for word in ("-co", option)]


def _run(command: list[str | Path], output: Path) -> None:
    output.unlink(missing_ok=True)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _write_city(cells: Array, path: Path) -> None:
    """A deflated and tiled GeoTIFF of bytes, in UTM."""
    raw = path.with_suffix(".raw")
    cells.astype(np.uint8).tofile(raw)
    raw.with_suffix(".hdr").write_text(ENVI_BYTES)
    side = SIDE * CELL_METRES
    corners = map(str, (500_000, 5_000_000 + side, 500_000 + side, 5_000_000))
    place = ["-a_srs", "EPSG:32633", "-a_ullr", *corners]
    options = _options(["COMPRESS=DEFLATE", "TILED=YES"])
    _run(["gdal_translate", "-q", *place, *options, raw, path], path)


def _read(path: Path) -> Array:
    raw = path.with_suffix(".raw")
    _run(["gdal_translate", "-q", "-of", "ENVI", path, raw], raw)
    return np.fromfile(raw, np.float32)
