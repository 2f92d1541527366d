"""The search on real maps: beside SciPy, and beside itself with more threads, options and cells."""

from functools import partial
from typing import Any

import gridsolve
import numpy as np
from scipy.sparse.csgraph import dijkstra

import inputs
from graphs import cell_numbers, step_graph
from harness import Bench, Task, Timed, compare_threads, require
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

STATIONS = 500


def task(costs: Array | None = None, city: Array | None = None, **more: Any) -> Task:
    """A worker's search for the summary."""
    if city is None:
        assert costs is not None
        city = np.zeros(costs.shape, np.uint8)
    stations = inputs.stations(city, STATIONS).tolist()
    request = {"task": "coverage", "city": city, "costs": costs, "stations": stations}
    return {**request, "metric": "octile", **more}


def search(bench: Bench) -> None:
    """Obstacles and costs, beside SciPy's Dijkstra on a graph that is already built."""
    print_comparison_header()
    name, streets = inputs.street_map(bench.data)
    _beside_scipy(bench, f"Obstacles: {name}, Manhattan", streets, None)
    costs = inputs.costs(2048)
    _beside_scipy(bench, "Costs: 2048 x 2048, octile", np.zeros(costs.shape, np.uint8), costs)


def _beside_scipy(bench: Bench, work: str, city: Array, costs: Array | None) -> None:
    stations, output = inputs.stations(city), bench.scratch / "output"
    graph = step_graph(
        np.where(city, np.inf, 1 if costs is None else costs), diagonals=costs is not None
    )
    peer = Timed(partial(dijkstra, graph, indices=cell_numbers(stations, city), min_only=True))
    metric = "manhattan" if costs is None else "octile"
    with bench.worker(
        task="coverage",
        city=city,
        costs=costs,
        stations=stations.tolist(),
        metric=metric,
        dtype="float64",
        output=output,
    ) as ours:
        our_time, their_time = bench.medians(ours, peer)
    require(np.allclose(np.fromfile(output), peer.result, rtol=1e-12, atol=0), work)
    print_comparison(work, our_time, "SciPy", their_time)


def travel(bench: Bench) -> None:
    """A whole call with real costs beside SciPy's Dijkstra, and two threads beside one."""
    print_comparison_header()
    name, costs = inputs.friction(bench.data)
    stations, work = inputs.stations(np.zeros(costs.shape), STATIONS), f"{name}, a whole call"
    graph = step_graph(costs.astype(float), diagonals=True)
    peer = Timed(partial(dijkstra, graph, indices=cell_numbers(stations, costs), min_only=True))
    with bench.client() as client:
        ours = Timed(
            lambda: client.coverage_totals(costs=costs, stations=stations, metric="octile")
        )
        ours()
        our_time, their_time = bench.medians(ours, peer)
    cells = ours.result.summary.cells
    theirs = peer.result.mean(), peer.result.max()
    require(np.allclose((cells.mean_distance, cells.max_distance), theirs, 1e-10, 0), work)
    print_comparison(work, our_time, "SciPy", their_time)

    map_name, streets = inputs.street_map(bench.data)
    streets = inputs.enlarged(streets, 4096)
    for work, request in {
        name: task(costs),
        f"{map_name} enlarged to 4096": task(city=streets),
        "The same under Manhattan": task(city=streets, metric="manhattan"),
    }.items():
        compare_threads(bench, work, request)


def travel_options(bench: Bench) -> None:
    """What slope and backup add to a search with real costs."""
    print_cost_header()
    name, costs = inputs.friction(bench.data)
    # Cells are 1 wide, which makes the gradients about 0.1.
    elevations = inputs.hills(costs.shape, 10, seed=10)
    with (
        bench.worker(**task(costs)) as plain,
        bench.worker(**task(costs, elevations=elevations)) as sloped,
        bench.worker(**task(costs, backup=True)) as backed,
    ):
        without, with_slope, with_backup = bench.medians(plain, sloped, backed)
    means = [worker.figures["mean_distance"] for worker in (plain, backed)]
    require(np.isclose(means[0], means[1], 1e-12, 0), "backup")
    print_cost(f"{name}, with slope", with_slope, without)
    print_cost(f"{name}, with backup", with_backup, without)


def travel_cliffs(bench: Bench) -> None:
    """Ground on which searching ahead is undone, beside its twin on which it is not."""
    print_cost_header()
    side = 2048
    open_land = np.zeros((side, side), np.uint8)
    for pitch in (2, 4, 8, 32):
        walls = inputs.spiral(side, pitch)
        dear = np.where(walls, 9999, 1).astype(np.float32)
        closed = walls.astype(np.uint8) * inputs.OBSTACLE
        with (
            bench.worker(**task(dear, stations=[(0, 0)])) as ours,
            bench.worker(**task(np.ones_like(dear), closed, stations=[(0, 0)])) as twin,
        ):
            longer, shorter = bench.medians(ours, twin)
        work = f"A spiral of walls {pitch} cells apart that cost 9999, beside obstacles"
        # No wall is worth crossing, so the farthest cell is a step into one from the twin's.
        farthest = [worker.figures["max_distance"] for worker in (ours, twin)]
        require(abs(farthest[0] - farthest[1]) < 9999, work)
        print_cost(work, longer, shorter)

    name, heights = inputs.heights(bench.data, side)
    for count in (1, STATIONS):
        tobler = task(city=open_land, elevations=heights, cell_size=(80, 80))
        tobler["stations"] = tobler["stations"][:count]
        with (
            bench.worker(**tobler, slope_factors=[(-9, 0), (0, 0), (9, 90)]) as ours,
            bench.worker(**tobler) as twin,
        ):
            longer, shorter = bench.medians(ours, twin)
        work = f"{name} with a factor of 0 downhill, beside Tobler's rule; stations: {count}"
        print_cost(work, longer, shorter)


def isochrone(bench: Bench) -> None:
    """A small question of a large named grid, beside the same call on a grid cropped by hand."""
    print_cost_header()
    side, reach = 8192, 100
    costs, middle = inputs.friction(bench.data, (side, side))[1], side // 2
    part = np.s_[middle - reach : middle + reach]
    cropped, path = costs[part, part].copy(), bench.scratch / "land.npy"
    np.save(path, costs)
    with bench.client("--grid", f"land={path}") as client:
        ask = partial(client.coverage, metric="octile", dtype=np.float32)
        whole = ask(costs=cropped, stations=[(reach, reach)]).distances
        # The largest isochrone that stays inside the window.
        limit = 0.999 * float(min(whole[[0, -1]].min(), whole[:, [0, -1]].min()))
        by_hand = Timed(lambda: ask(costs=cropped, stations=[(reach, reach)], distance_limit=limit))
        named = Timed(
            lambda: ask(
                costs=gridsolve.Named("land", (side, side)),
                stations=[(middle, middle)],
                distance_limit=limit,
                window=(middle - reach, middle - reach, 2 * reach, 2 * reach),
            )
        )
        named()
        times = [bench.medians(named, by_hand) for _ in range(10)]
    work = "A 200 x 200 isochrone in a named grid of 8192 x 8192, beside one cropped by hand"
    require(np.array_equal(named.result.distances, by_hand.result.distances), work)
    longer, shorter = np.median(times, axis=0)
    print_cost(work, longer, shorter)


def travel_growth(bench: Bench) -> None:
    """Ten times the cells: the time, and the memory beyond the inputs."""
    print_header("Search", "Usual size", "Ten times", "Growth", "Bytes for each more cell")
    name, costs = inputs.friction(bench.data)
    map_name, streets = inputs.street_map(bench.data)
    for work, tasks in {
        name: (task(costs), task(inputs.friction(bench.data, (3991, 5382))[1])),
        map_name: (task(city=streets), task(city=inputs.street_map(bench.data, 3238)[1])),
    }.items():
        with bench.worker(**tasks[0]) as usual, bench.worker(**tasks[1]) as large:
            short, long = bench.medians(usual, large)
            more = large.peak_bytes() - usual.peak_bytes()
        grids = [
            sum(grid.nbytes for grid in one.values() if isinstance(grid, np.ndarray))
            for one in tasks
        ]
        each = (more - (grids[1] - grids[0])) / (tasks[1]["city"].size - tasks[0]["city"].size)
        print_row(work, duration(short), duration(long), f"{long / short:.1f}", f"{each:.1f}")
