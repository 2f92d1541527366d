"""Travel in any direction: how near it comes to the true time, and what it costs beside octile."""

import json
from functools import partial

import numpy as np
import rasterio
import skfmm
from rasterio import warp
from scipy.sparse.csgraph import dijkstra

import inputs
from graphs import cell_numbers, step_graph
from harness import Bench, Timed, require
from inputs import Array
from tables import (
    duration,
    print_comparison,
    print_comparison_header,
    print_cost,
    print_cost_header,
    print_header,
    print_row,
)
from travel_peers import STATIONS, task

# On each side of each cell, for the true time.
POINTS = 8


def direction_accuracy(bench: Bench) -> None:
    """Each method's error in travel time, against eight points on each side of each cell."""
    name, costs = inputs.friction(bench.data, (631, 851))
    costs = costs.astype(float)
    stations = _cities(bench) if bench.data else inputs.stations(np.zeros(costs.shape), 30)
    truth = _true_times(costs, stations)
    with bench.client() as client:
        ask = partial(client.coverage, costs=costs, stations=stations, dtype=np.float64)
        times = {
            f"gridsolve, {metric}": ask(metric=metric).distances
            for metric in ("euclidean", "octile", "manhattan")
        }
    require(np.all(times["gridsolve, euclidean"] <= times["gridsolve, octile"] * (1 + 1e-12)), name)
    front = np.ones(costs.shape)
    front[tuple(stations.T)] = 0
    times["scikit-fmm"] = skfmm.travel_time(front, 1 / costs)

    print_header(f"{name}, from {len(stations)} cities", "Mean error", "99th percentile")
    for method, found in times.items():
        errors = np.abs(found[truth > 0] / truth[truth > 0] - 1)
        print_row(method, f"{errors.mean():.2%}", f"{np.percentile(errors, 99):.2%}")


def direction_speed(bench: Bench) -> None:
    """Euclid on real costs, beside SciPy's Dijkstra on eight neighbours and our own octile."""
    name, costs = inputs.friction(bench.data)
    stations = inputs.stations(np.zeros(costs.shape), STATIONS)
    graph = step_graph(costs.astype(float), diagonals=True)
    peer = Timed(partial(dijkstra, graph, indices=cell_numbers(stations, costs), min_only=True))
    with bench.client() as client:
        ask = partial(client.coverage_totals, costs=costs, stations=stations)
        euclid, octile = (Timed(partial(ask, metric=metric)) for metric in ("euclidean", "octile"))
        euclid()
        ours, by_steps, theirs = bench.medians(euclid, octile, peer)
    require(0.9 < euclid.result.summary.cells.mean_distance / peer.result.mean() < 1, name)
    print_comparison_header()
    print_comparison(f"{name}, Euclidean, a whole call", ours, "SciPy on eight neighbours", theirs)
    print_cost_header()
    print_cost(f"{name}, Euclidean beside octile", ours, by_steps)


def direction_growth(bench: Bench) -> None:
    """Ten times the cells under Euclid and octile: the time, and the memory beyond the inputs."""
    print_header("Search", "Usual size", "Ten times", "Growth", "Bytes for each more cell")
    (name, few), (_, many) = inputs.friction(bench.data), inputs.friction(bench.data, (3991, 5382))
    for metric in ("euclidean", "octile"):
        with (
            bench.worker(**task(few, metric=metric)) as usual,
            bench.worker(**task(many, metric=metric)) as large,
        ):
            short, long = bench.medians(usual, large)
            more = large.peak_bytes() - usual.peak_bytes()
        # The inputs are the costs and a byte of city.
        each = more / (many.size - few.size) - many.itemsize - 1
        figures = duration(short), duration(long), f"{long / short:.1f}", f"{each:.1f}"
        print_row(f"{name}, {metric}", *figures)


def _cities(bench: Bench) -> Array:
    assert bench.data
    cities = json.loads((bench.data / "senegal/cities.geojson").read_text())["features"]
    xs, ys = zip(*(city["geometry"]["coordinates"] for city in cities), strict=True)
    with rasterio.open(bench.data / "senegal/friction.tif") as raster:
        places = warp.transform("ESRI:54009", raster.crs, xs, ys)
        return np.array([raster.index(x, y) for x, y in zip(*places, strict=True)])


def _true_times(costs: Array, stations: Array) -> Array:
    """Shortest paths between points on the cells' sides, where all those of a cell are joined.

    That graph is too large to build, so the nearest cells whose points have improved are relaxed
    together, until there are none.
    """
    rows, cols = costs.shape
    side = range(POINTS + 1)
    rim = np.array(
        [(down, right) for down in side for right in side if {down, right} & {0, POINTS}]
    )
    across = np.linalg.norm(rim[:, None] - rim, axis=2) / POINTS
    to_centre = np.linalg.norm(rim / POINTS - 0.5, axis=1)
    # A cell owns the points of its top and left sides. A border of closed cells owns the rest.
    stride, (owner, part) = cols + 2, np.divmod(rim, POINTS)
    within = np.where(part[:, 0] > 0, POINTS + part[:, 0], part[:, 1])
    offsets = (owner @ [stride, 1]) * 2 * POINTS + within
    padded = np.pad(costs, 1, constant_values=np.inf).ravel()
    times, waiting = np.full(padded.size * 2 * POINTS, np.inf), np.full(padded.size, np.inf)

    def offer(cells: Array, offered: Array) -> None:
        points = cells[:, None] * 2 * POINTS + offsets
        gained = np.where(offered < times[points] * (1 - 1e-12), offered, np.inf)
        np.minimum.at(times, points, gained)
        for down, right in np.ndindex(3, 3):
            shared = np.all(
                (rim == POINTS // 2 * np.array([down, right])) | [down == 1, right == 1], 1
            )
            if not shared.all():
                beside = cells + (down - 1) * stride + right - 1
                np.minimum.at(waiting, beside, gained[:, shared].min(axis=1))

    sources = (stations + 1) @ [stride, 1]
    offer(sources, padded[sources, None] * to_centre)
    step = np.median(costs)
    while (nearest := waiting.min(where=padded < np.inf, initial=np.inf)) < np.inf:
        cells = np.flatnonzero((waiting <= nearest + step) & (padded < np.inf))
        waiting[cells] = np.inf
        known = times[cells[:, None] * 2 * POINTS + offsets]
        offer(cells, (known[:, :, None] + padded[cells, None, None] * across).min(axis=1))

    cells = np.arange(padded.size).reshape(rows + 2, stride)[1:-1, 1:-1]
    centres = np.full(costs.shape, np.inf)
    for offset, length in zip(offsets, to_centre, strict=True):
        centres = np.minimum(centres, times[cells * 2 * POINTS + offset] + costs * length)
    centres[tuple(stations.T)] = 0
    return centres
