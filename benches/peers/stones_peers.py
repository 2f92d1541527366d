"""Stones beside LEMON, OR-Tools and POT, each timed once its graph or matrix is built."""

import statistics
import subprocess
from collections.abc import Callable
from functools import partial

import numpy as np
import ot
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

import inputs
from harness import Bench, Timed, print_comparison, print_comparison_header, require
from inputs import Array, Pair

# From each cell's surplus to the fewest moves and the seconds taken.
Peer = Callable[[Array], tuple[float, float]]


def stones_256(bench: Bench) -> None:
    """Image pairs at 256 x 256, beside LEMON's network simplex."""
    _compare(bench, inputs.image_pairs(bench.data, 256), "LEMON", partial(lemon, bench), goal=50)


def stones_512(bench: Bench) -> None:
    """Image pairs at 512 x 512, beside LEMON's network simplex, which takes minutes."""
    _compare(bench, inputs.image_pairs(bench.data, 512), "LEMON", partial(lemon, bench), goal=120)


def stones_128(bench: Bench) -> None:
    """Two image pairs at 128 x 128, beside OR-Tools and POT."""
    pairs = dict(list(inputs.image_pairs(bench.data, 128).items())[1:3])
    _compare(bench, pairs, "OR-Tools", _or_tools)
    _compare(bench, pairs, "POT", _pot)


def _compare(
    bench: Bench, pairs: dict[str, Pair], peer_name: str, peer: Peer, goal: float = 0
) -> None:
    print_comparison_header()
    times = []
    for name, (stones, target) in pairs.items():
        work = f"Stones: {name}, {len(stones)} x {len(stones)}"
        with bench.worker(task="stones", stones=stones, target=target) as ours:
            theirs = partial(_checked, peer, stones - target, ours.figures["answer"], work)
            our_time, their_time = bench.medians(ours, theirs)
        print_comparison(work, our_time, peer_name, their_time)
        times.append((our_time, their_time))
    our_mean, their_mean = map(statistics.geometric_mean, zip(*times, strict=True))
    print_comparison("Stones: geometric mean", our_mean, peer_name, their_mean, goal)


def _checked(peer: Peer, surplus: Array, expected: int, work: str) -> float:
    total, seconds = peer(surplus)
    require(total == expected, work)
    return seconds


def lemon(bench: Bench, surplus: Array, costs: Array | None = None) -> tuple[float, float]:
    """The least cost by LEMON, over whole `costs` if there are any, and the seconds taken."""
    command = [bench.lemon_path, *surplus.shape]
    for name, grid in (("surplus", surplus), ("costs", costs)):
        if grid is not None:
            grid.astype("<i8").tofile(bench.scratch / name)
            command.append(bench.scratch / name)
    total, seconds = subprocess.check_output([str(part) for part in command]).split()
    return int(total) if costs is None else int(total) / 2, float(seconds)


def _or_tools(surplus: Array) -> tuple[float, float]:
    cells = np.arange(surplus.size).reshape(surplus.shape)
    here = np.concatenate([cells[:, :-1].ravel(), cells[:-1].ravel()])
    there = np.concatenate([cells[:, 1:].ravel(), cells[1:].ravel()])
    flow, ones = SimpleMinCostFlow(), np.ones_like(here)
    for tails, heads in ((here, there), (there, here)):
        flow.add_arcs_with_capacity_and_unit_cost(tails, heads, ones * surplus.clip(0).sum(), ones)
    flow.set_nodes_supplies(cells.ravel(), surplus.ravel())
    seconds = Timed(flow.solve)()
    return flow.optimal_cost(), seconds


def _pot(surplus: Array) -> tuple[float, float]:
    # Stones that can stay are left out, which makes POT's matrix a quarter of the size.
    spare, short = surplus > 0, surplus < 0
    steps = ot.dist(np.argwhere(spare), np.argwhere(short), "cityblock").astype(float)
    masses = surplus[spare].astype(float), -surplus[short].astype(float)
    solve = Timed(partial(ot.emd2, *masses, steps, numItermax=2**31 - 1))
    seconds = solve()
    return round(solve.result), seconds
