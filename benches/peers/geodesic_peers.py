"""Straight lines without a search: geodesics beside SciPy's k-d tree, and delays and backup."""

from functools import partial

import gridsolve
import numpy as np
from pyproj import Geod, Transformer
from scipy.spatial import cKDTree

import inputs
from harness import Bench, Task, Timed, require
from inputs import Array
from tables import print_comparison, print_comparison_header, print_cost, print_cost_header

MAP_SIDE = 2000
# From 40 to 60 N, where a cell's width changes by half.
LEFT, TOP, DEGREES = 0.0, 60.0, 0.01
STATIONS = 5000
SUMMARY_SIDE = 4096


def geodesics(bench: Bench) -> None:
    """Calls that return the geodesics of a map in degrees, beside `cKDTree` on every core."""
    print_comparison_header()
    placement = gridsolve.Placement("EPSG:4326", LEFT, TOP, DEGREES, DEGREES)
    rows, cols = np.indices((MAP_SIDE, MAP_SIDE)).reshape(2, -1)
    lons, lats = LEFT + (cols + 0.5) * DEGREES, TOP - (rows + 0.5) * DEGREES
    to_metres = Transformer.from_crs("EPSG:4979", "EPSG:4978", always_xy=True)
    points = np.column_stack(to_metres.transform(lons, lats, np.zeros_like(lons)))
    scattered = np.random.default_rng(1).choice(len(points), STATIONS, replace=False)
    layouts = {"scattered": scattered, "along roads": np.flatnonzero(inputs.roads(MAP_SIDE))}

    def by_tree(stations: Array) -> Array:
        return np.asarray(cKDTree(points[stations]).query(points, workers=-1)[1])

    with bench.client() as client:
        calls = [
            Timed(
                partial(
                    client.coverage,
                    gridsolve.Sparse((MAP_SIDE, MAP_SIDE)),
                    placement=placement,
                    stations=np.column_stack([rows[stations], cols[stations]]),
                    dtype=np.float32,
                )
            )
            for stations in layouts.values()
        ]
        peers = [Timed(partial(by_tree, stations)) for stations in layouts.values()]
        times = bench.medians(*calls, *peers)
    for index, (name, stations) in enumerate(layouts.items()):
        work = f"Geodesics of {MAP_SIDE} x {MAP_SIDE} cells, {len(stations):,} stations {name}"
        cells = np.arange(0, len(points), 37)
        nearest = stations[peers[index].result[cells]]
        truth = Geod(ellps="WGS84").inv(lons[cells], lats[cells], lons[nearest], lats[nearest])[2]
        require(np.allclose(calls[index].result.distances.ravel()[cells], truth, 1e-5, 0), work)
        print_comparison(work, times[index], "SciPy's `cKDTree`", times[len(calls) + index])
    print_cost_header()
    print_cost("Geodesics along roads, beside scattered", times[1], times[0])


def straight_options(bench: Bench) -> None:
    """What delays and backup add to a Euclidean summary of open ground."""
    print_cost_header()
    cities = [
        *inputs.scattered(SUMMARY_SIDE, 0.0001, 0.01),
        ("roads", inputs.roads(SUMMARY_SIDE)),
    ]
    for name, city in cities:
        stations = np.argwhere(city)
        # Up to the usual distance between a cell and its station.
        delays = np.random.default_rng(2).uniform(0, SUMMARY_SIDE, len(stations))
        delays /= 2 * np.sqrt(len(stations))
        task: Task = {"task": "coverage", "metric": "euclidean", "city": city}
        listed: Task = {"city": 0 * city, "stations": stations.tolist(), "delays": delays.tolist()}
        with (
            bench.worker(**task) as plain,
            bench.worker(**task | listed) as delayed,
            bench.worker(**task, backup=True) as backed,
            bench.worker(**task, loads=True) as loaded,
        ):
            times = bench.medians(plain, delayed, backed, loaded)
        without, with_delays, with_backup, with_loads = times
        mean = plain.figures["mean_distance"]
        require(np.isclose(backed.figures["mean_distance"], mean, 1e-12), name)
        require(mean < delayed.figures["mean_distance"] < mean + delays.max(), name)
        print_cost(f"Delays on open ground, {name}", with_delays, without)
        print_cost(f"Backup on open ground, with loads, {name}", with_backup, without)
        print_cost("The same, beside a summary with loads", with_backup, with_loads)
