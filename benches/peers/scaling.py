"""gridsolve beside itself: more threads, and larger inputs."""

import statistics
from collections.abc import Callable
from typing import Any

import numpy as np

import inputs
from coverage_peers import SIDE
from game_peers import COLS
from harness import (
    Bench,
    duration,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
)

Task = dict[str, Any]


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

    def stones(times: int) -> Task:
        stones, target = inputs.field_pair(side(256, times), 0.05)
        return {"task": "stones", "stones": stones, "target": target}

    return {
        "Manhattan": open_ground,
        "Manhattan with `nearest`": lambda times: {**open_ground(times), "nearest": True},
        "Euclidean": lambda times: open_ground(times, "euclidean", "float32"),
        "Obstacles": lambda times: searched(
            inputs.street_map(bench.data, side(1024, times))[1], "manhattan"
        ),
        "Costs": costs,
        "Stones: random fields, from 256 x 256": stones,
        "Game": lambda times: {"task": "game", "points": inputs.points(COLS * times)},
    }


def threads(bench: Bench) -> None:
    """One thread beside two, and Manhattan beside only writing its output."""
    print_header("Work", "One thread", "Two threads", "Times as fast")
    tasks = _tasks(bench)
    for work, make in tasks.items():
        task = make(1)
        with bench.worker(threads=1, **task) as one, bench.worker(threads=2, **task) as two:
            alone, together = bench.medians(one, two)
        print_row(work, duration(alone), duration(together), f"{alone / together:.2f}")

    print_comparison_header()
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
    """How much longer stones take for four times the cells. The goal is at most 6."""
    print_header("Stones", "128 to 256", "256 to 512")
    pairs = [inputs.image_pairs(bench.data, side) for side in (128, 256, 512)]
    growths = []
    for name in pairs[-1]:
        small, medium, large = (
            bench.worker(task="stones", stones=sized[name][0], target=sized[name][1])
            for sized in pairs
        )
        with small as first, medium as second, large as third:
            times = bench.medians(first, second, third)
        growths.append((times[1] / times[0], times[2] / times[1]))
        print_row(name, *(f"{growth:.1f}" for growth in growths[-1]))
    means = map(statistics.geometric_mean, zip(*growths, strict=True))
    print_row("Geometric mean", *(f"{mean:.1f}" for mean in means))
