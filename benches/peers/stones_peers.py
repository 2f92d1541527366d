"""Plain stones beside LEMON, OR-Tools, POT and NumPy, each timed once its graph is built."""

import math
import subprocess
from collections.abc import Callable
from functools import partial

import numpy as np
import ot
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

import lemon
import stones_inputs
from harness import Bench, Timed, require, stones_task
from stones_inputs import Grids
from tables import (
    duration,
    geometric_means,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
)

# From a request to the fewest moves and the seconds taken.
Peer = Callable[[Grids], tuple[float, float]]

# LEMON's fastest pivot rule for each kind, as `lemon_rules` finds it.
BEST_RULES = {
    stones_inputs.AT_MOST_ONE: "first-eligible",
    stones_inputs.UNEVEN_ROOM: "first-eligible",
    stones_inputs.OBSTACLES: "candidate-list",
}
ROW = 1_000_000


def stones_256(bench: Bench) -> None:
    """Image pairs at 256 x 256, beside LEMON's network simplex."""
    _compare_all(bench, _images(bench, 256), "LEMON", partial(lemon.solve, bench))


def stones_512(bench: Bench) -> None:
    """Image pairs at 512 x 512, beside LEMON's network simplex, which takes minutes."""
    _compare_all(bench, _images(bench, 512), "LEMON", partial(lemon.solve, bench))


def stones_128(bench: Bench) -> None:
    """Two image pairs at 128 x 128, beside OR-Tools and POT."""
    requests = dict(list(_images(bench, 128).items())[1:3])
    _compare_all(bench, requests, "OR-Tools", _or_tools)
    _compare_all(bench, requests, "POT", _pot)


def stones_bounds(bench: Bench) -> None:
    """Tight bounds and obstacles at 256 x 256, beside LEMON with its best rule for each."""
    print_comparison_header()
    kinds = stones_inputs.kinds(bench.data)
    for kind, rule in BEST_RULES.items():
        peer = partial(lemon.solve, bench, rule=rule)
        _compare(bench, kind, kinds[kind](256), f"LEMON, {rule}", peer)


def stones_row(bench: Bench) -> None:
    """One row of 1,000,000 with a target, beside NumPy's cumsum into arrays that it has."""
    print_comparison_header()
    grids = stones_inputs.noise((1, ROW))
    surpluses, flows = np.zeros((2, ROW), np.int64)
    running_sum = partial(np.cumsum, surpluses, out=flows)

    def with_numpy() -> int:
        np.subtract(grids["stones"][0], grids["target"][0], out=surpluses)
        return int(np.abs(running_sum(), out=flows).sum())

    peer, work = Timed(with_numpy), f"Stones: 1 x {ROW:,}"
    with bench.worker(**stones_task(grids)) as ours:
        our_time, their_time, sum_time = bench.medians(ours, peer, Timed(running_sum))
    require(ours.figures["answer"] == peer.result, work)
    print_comparison(work, our_time, "NumPy's whole answer", their_time)
    print_comparison(work, our_time, "its `cumsum` alone", sum_time)


def lemon_rules(bench: Bench) -> None:
    """Each of LEMON's pivot rules at 256 x 256, stopped once it is slower than an earlier one."""
    print_header("Stones", *lemon.PIVOT_RULES)
    kinds = stones_inputs.kinds(bench.data)
    for kind in BEST_RULES:
        grids, best, cells = kinds[kind](256), math.inf, []
        for rule in lemon.PIVOT_RULES:
            try:
                # The process also reads its files and builds its graph.
                _, seconds = lemon.solve(bench, grids, rule, min(best + 0.2, 600))
            except subprocess.TimeoutExpired:
                cells.append("slower")
            else:
                cells.append(duration(seconds))
                best = min(best, seconds)
        print_row(kind, *cells)


def _images(bench: Bench, side: int) -> dict[str, Grids]:
    pairs = stones_inputs.image_pairs(bench.data, side)
    return {name: {"stones": stones, "target": target} for name, (stones, target) in pairs.items()}


def _compare_all(bench: Bench, requests: dict[str, Grids], peer_name: str, peer: Peer) -> None:
    print_comparison_header()
    ours, theirs = geometric_means(
        _compare(bench, name, grids, peer_name, peer) for name, grids in requests.items()
    )
    print_comparison("Stones: geometric mean", ours, peer_name, theirs)


def _compare(bench: Bench, name: str, grids: Grids, peer_name: str, peer: Peer) -> list[float]:
    """Prints a row, and gives both times. The peer is slow enough to be run only once."""
    work = "Stones: {}, {} x {}".format(name, *grids["stones"].shape)
    with bench.worker(**stones_task(grids)) as ours:
        (our_time,) = bench.medians(ours)
    moves, their_time = bench.once(f"{work}, by {peer_name}", partial(peer, grids))
    require(ours.figures["answer"] == moves, work)
    print_comparison(work, our_time, peer_name, their_time)
    return [our_time, their_time]


def _or_tools(grids: Grids) -> tuple[float, float]:
    surplus = grids["stones"] - grids["target"]
    cells = np.arange(surplus.size).reshape(surplus.shape)
    here = np.concatenate([cells[:, :-1].ravel(), cells[:-1].ravel()])
    there = np.concatenate([cells[:, 1:].ravel(), cells[1:].ravel()])
    flow, ones = SimpleMinCostFlow(), np.ones_like(here)
    for tails, heads in ((here, there), (there, here)):
        flow.add_arcs_with_capacity_and_unit_cost(tails, heads, ones * surplus.clip(0).sum(), ones)
    flow.set_nodes_supplies(cells.ravel(), surplus.ravel())
    seconds = Timed(flow.solve)()
    return flow.optimal_cost(), seconds


def _pot(grids: Grids) -> tuple[float, float]:
    surplus = grids["stones"] - grids["target"]
    # Stones that can stay are left out, which makes POT's matrix a quarter of the size.
    spare, short = surplus > 0, surplus < 0
    steps = ot.dist(np.argwhere(spare), np.argwhere(short), "cityblock").astype(float)
    masses = surplus[spare].astype(float), -surplus[short].astype(float)
    solve = Timed(partial(ot.emd2, *masses, steps, numItermax=2**31 - 1))
    seconds = solve()
    return round(solve.result), seconds
