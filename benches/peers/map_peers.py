"""A small question of a large map that the server holds."""

import json
from functools import partial
from pathlib import Path

import gridsolve
import numpy as np
import rasterio
from rasterio.transform import from_origin

import inputs
from harness import Bench, Timed, require
from inputs import Array
from tables import print_cost, print_cost_header

SIDE, CROPPED_SIDE = 8192, 400
# The cells are 100 m, and the middle of both maps is on the equator at 33 degrees east.
CRS, CELL, MIDDLE = "EPSG:32636", 100, 500_000
KM_PER_HOUR = {0: 0.0, 1: 2.0, 2: 4.0, 3: 5.0, 4: 15.0}
MINUTES = 60
CALLS = 20


def held_isochrone(bench: Bench) -> None:
    """One isochrone as GeoJSON, with a closed line, beside the same on a map cropped round it."""
    print_cost_header()
    classes, start = _land_cover(), (SIDE - CROPPED_SIDE) // 2
    crop = slice(start, start + CROPPED_SIDE)
    whole = _write(bench.scratch / "whole.tif", classes)
    cropped = _write(bench.scratch / "cropped.tif", classes[crop, crop])
    with bench.client("--grid", f"whole={whole}", "--grid", f"cropped={cropped}") as client:
        timers = [Timed(partial(_isochrones, client, name)) for name in ("whole", "cropped")]
        times = bench.medians(*timers)
    work = f"An isochrone with a change, on held land cover of {SIDE} x {SIDE}"
    require(timers[0].result == timers[1].result, work)
    require(json.loads(timers[0].result)["features"], work)
    print_cost(f"{work}, beside {CROPPED_SIDE} x {CROPPED_SIDE}", *(it / CALLS for it in times))


def _isochrones(client: gridsolve.Client, name: str) -> str | None:
    flood = {"type": "LineString", "coordinates": [[33.02, -0.03], [33.03, 0.03]]}
    for _ in range(CALLS):
        answer = client.coverage_totals(
            land_cover=gridsolve.LandCover(gridsolve.Named(name), KM_PER_HOUR),
            stations=gridsolve.LatLon([-0.0004], [33.0004]),
            changes=[gridsolve.Change(flood, close=True)],
            thresholds=[MINUTES],
            distance_limit=MINUTES,
            features=gridsolve.Features(isochrones=True),
        )
    return answer.geojson


def _land_cover() -> Array:
    """Lakes and three kinds of land, with a track every 64 cells."""
    classes = np.tile(np.digitize(inputs.hills((1024, 1024), 4, seed=3), [-1.5, -0.5, 0.5]), (8, 8))
    classes[::64] = classes[:, ::64] = 4
    return classes.astype(np.uint8)


def _write(path: Path, classes: Array) -> Path:
    side = len(classes)
    corner = from_origin(MIDDLE - side * CELL / 2, side * CELL / 2, CELL, CELL)
    with rasterio.open(path, "w", "GTiff", side, side, 1, CRS, corner, np.uint8) as file:
        file.write(classes, 1)
    return path
