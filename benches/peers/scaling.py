"""gridsolve beside itself: more threads, and larger inputs."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

import inputs
import stones_inputs
from coverage_peers import SIDE
from game_peers import COLS
from harness import Bench, Task, compare_threads, stones_task
from tables import (
    duration,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
    ratio,
)

STONES_SIDES = (256, 512, 1024)


def _tasks(bench: Bench) -> dict[str, Callable[[int], Task]]:
    """Each usual task, by how many times its usual cells it is to have."""

    def side(usual: int, times: int) -> int:
        return round(usual * float(np.sqrt(times)))

    def open_ground(times: int, metric: str = "manhattan", dtype: str = "uint16") -> Task:
        city = inputs.open_city(side(SIDE, times), 0.0001)
        return {"task": "coverage", "city": city, "metric": metric, "dtype": dtype}

    def searched(city: inputs.Array, metric: str) -> Task:
        stations = inputs.stations(city).tolist()
        return {
            "task": "coverage",
            "city": city,
            "stations": stations,
            "metric": metric,
            "dtype": "float64",
        }

    def costs(times: int) -> Task:
        costs = inputs.costs(side(2048, times))
        return {**searched(np.zeros(costs.shape, np.uint8), "octile"), "costs": costs}

    return {
        "Manhattan": open_ground,
        "Manhattan with `nearest`": lambda times: {**open_ground(times), "nearest": True},
        "Euclidean": lambda times: open_ground(times, "euclidean", "float32"),
        "Obstacles": lambda times: searched(
            inputs.street_map(bench.data, side(1024, times))[1], "manhattan"
        ),
        "Costs": costs,
        "Game": lambda times: {"task": "game", "points": inputs.points(COLS * times)},
    }


def threads(bench: Bench) -> None:
    """One thread beside two, and Manhattan beside only writing its output."""
    print_comparison_header()
    tasks = _tasks(bench)
    for work, make in tasks.items():
        compare_threads(bench, work, make(1))
    with (
        bench.worker(**tasks["Manhattan"](1)) as ours,
        bench.worker(task="write", bytes=2 * SIDE**2) as write,
    ):
        our_time, limit = bench.medians(ours, write)
    print_comparison("Manhattan", our_time, "only writing the output", limit)


def ten_times(bench: Bench) -> None:
    """Time and peak memory at ten times the usual cells, which needs 12 GiB."""
    print_header("Work", "Usual size", "Peak memory", "Ten times", "Peak memory", "Growth")
    for work, make in _tasks(bench).items():
        with bench.worker(**make(1)) as usual, bench.worker(**make(10)) as large:
            short, long = bench.medians(usual, large)
            print_row(
                work,
                duration(short),
                usual.peak_memory(),
                duration(long),
                large.peak_memory(),
                f"{long / short:.1f}",
            )


def stones_growth(bench: Bench) -> None:
    """How much longer each kind of stones takes for four times the cells, up to 1024 x 1024."""
    sizes = [f"{side} x {side}" for side in STONES_SIDES]
    growths = [f"{small} to {large}" for small, large in pairwise(STONES_SIDES)]
    print_header("Stones", *sizes, *growths, "Peak memory")
    for kind, make in stones_inputs.kinds(bench.data).items():
        small, medium, large = (bench.worker(**stones_task(make(side))) for side in STONES_SIDES)
        with small as first, medium as second, large as third:
            times, memory = bench.medians(first, second, third), third.peak_memory()
        growths = [ratio(long / short) for short, long in pairwise(times)]
        print_row(kind, *map(duration, times), *growths, memory)


def stones_threads(bench: Bench) -> None:
    """One thread beside two, on each kind of stones at 1024 x 1024."""
    print_comparison_header()
    side = STONES_SIDES[-1]
    for kind, make in stones_inputs.kinds(bench.data).items():
        compare_threads(bench, f"Stones: {kind}, {side} x {side}", stones_task(make(side)))
