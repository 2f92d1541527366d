"""Stones that are not plain, as whole calls from Python, beside POT, OpenCV and LEMON.

A peer is timed once its cost matrix or graph is built. POT's cap on iterations is lifted.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import cv2
import gridsolve
import numpy as np
import ot

import inputs
import lemon
import stones_inputs
from harness import Bench, Timed, require
from inputs import Array
from stones_inputs import Pair
from tables import (
    duration,
    geometric_means,
    print_comparison,
    print_comparison_header,
    print_cost,
    print_cost_header,
    print_header,
    print_row,
)

# Runs a peer once, and gives its answer and its seconds.
Peer = Callable[[], tuple[float, float]]

COSTS = {"Euclidean": False, "squared": True}
BATCH = 100
POINTS = 2000


def transport_64(bench: Bench) -> None:
    """Image pairs at 64 x 64 as shares, Euclidean and squared, beside POT, which takes minutes."""
    pairs = {
        name: (_halved(stones), _halved(target))
        for name, (stones, target) in stones_inputs.image_pairs(bench.data, 128).items()
    }
    cells = np.argwhere(np.ones((64, 64)))
    with bench.client() as client:
        for cost, squared in COSTS.items():
            matrix = ot.dist(cells, cells, "sqeuclidean" if squared else "euclidean").astype(float)
            rows = {
                name: (_straight(client, pair, squared), partial(_pot, *pair, matrix))
                for name, pair in pairs.items()
            }
            _compare(bench, f"Shares, {cost}, 64 x 64", "POT", rows)


def transport_large(bench: Bench) -> None:
    """The same from 128 x 128 to 512 x 512, where POT's matrix would take 2 to 512 GiB."""
    print_header("Work", *COSTS)
    with bench.client() as client:
        for side in (128, 256, 512):
            for name, pair in stones_inputs.image_pairs(bench.data, side).items():
                times = [_straight(client, pair, squared)() for squared in COSTS.values()]
                print_row(f"Shares: {name}, {side} x {side}", *map(duration, times))


def transport_points(bench: Bench) -> None:
    """2,000 scattered points a side, Euclidean, beside POT."""
    random = np.random.default_rng(7)
    clouds = {
        "uniform": (random.random((2, POINTS, 2)), np.ones((2, POINTS))),
        "uniform, with masses": (random.random((2, POINTS, 2)), random.random((2, POINTS))),
        "two normal clouds": (
            random.standard_normal((2, POINTS, 2)) + np.array([[[0, 0]], [[3, 1]]]),
            np.ones((2, POINTS)),
        ),
    }
    with bench.client() as client:
        rows = {
            name: (
                _straight(client, (*map(gridsolve.Points, places, masses),), squared=False),
                partial(_pot, masses[0], masses[1], ot.dist(*places, "euclidean")),
            )
            for name, (places, masses) in clouds.items()
        }
        _compare(bench, "2,000 points a side", "POT", rows)


def transport_batch(bench: Bench) -> None:
    """100 by 100 small pictures in one call, beside POT and OpenCV in a loop."""
    print_comparison_header()
    with bench.client() as client:
        for side in (8, 28):
            stones, targets = _strokes(side).reshape(2, BATCH, side, side)
            batch = gridsolve.Batch(list(stones), list(targets))
            ours = Timed(
                partial(client.spread_stones, batch=batch, masses="shares", metric="euclidean")
            )
            (our_time,) = bench.medians(ours)
            work = f"A batch of {BATCH} by {BATCH} pictures, {side} x {side}"
            # OpenCV works in single precision, and may stop short of the optimum.
            for name, loop, slack in (("POT", _pot_loop, 1e-7), ("OpenCV", _opencv_loop, 0.1)):
                costs, their_time = loop(stones, targets)
                require(np.allclose(costs, ours.result.total_costs, rtol=slack), work)
                print_comparison(work, our_time, name, their_time)


def transport_shares(bench: Bench) -> None:
    """Image pairs at 256 x 256 as shares under Manhattan, beside the same as counts."""
    print_cost_header()
    times = []
    with bench.client() as client:
        for name, (stones, target) in stones_inputs.image_pairs(bench.data, 256).items():
            spread = partial(client.spread_stones, stones, target=target)
            shares, counts = Timed(partial(spread, masses="shares")), Timed(spread)
            times.append(bench.medians(shares, counts))
            work = f"Shares, Manhattan: {name}, 256 x 256"
            moves = counts.result.total_moves
            require(math.isclose(shares.result.total_cost * stones.sum(), moves), work)
            print_cost(work, times[-1][0], times[-1][1])
    ours, theirs = geometric_means(times)
    print_cost("Shares, Manhattan: geometric mean", ours, theirs)


def transport_costs(bench: Bench) -> None:
    """Image pairs at 256 x 256 over whole costs from 1 to 10, beside LEMON's network simplex."""
    costs = np.rint(inputs.costs(256))
    with bench.client() as client:
        rows = {
            name: (
                Timed(partial(client.spread_stones, stones, target=target, costs=costs)),
                partial(lemon.solve, bench, {"stones": stones, "target": target, "costs": costs}),
            )
            for name, (stones, target) in stones_inputs.image_pairs(bench.data, 256).items()
        }
        _compare(bench, "Costs from 1 to 10, 256 x 256", "LEMON", rows)


def _straight(client: gridsolve.Client, pair: tuple[Any, ...], squared: bool) -> Timed:
    spread = partial(client.spread_stones, pair[0], target=pair[1], masses="shares")
    return Timed(partial(spread, metric="euclidean", squared=squared))


def _compare(
    bench: Bench, kind: str, peer_name: str, rows: Mapping[str, tuple[Timed, Peer]]
) -> None:
    """Each row has our call and a peer, which is slow enough to be run only once."""
    print_comparison_header()
    times = []
    for name, (ours, peer) in rows.items():
        (our_time,) = bench.medians(ours)
        total, their_time = bench.once(f"{kind}: {name}", peer)
        require(math.isclose(ours.result.total_cost, total, rel_tol=1e-7), f"{kind}: {name}")
        print_comparison(f"{kind}: {name}", our_time, peer_name, their_time)
        times.append((our_time, their_time))
    our_mean, their_mean = geometric_means(times)
    print_comparison(f"{kind}: geometric mean", our_mean, peer_name, their_mean)


def _halved(image: Array) -> Array:
    return np.asarray(image.reshape(len(image) // 2, 2, -1, 2).sum(axis=(1, 3)))


def _strokes(side: int) -> Array:
    """Pictures like written digits: three strokes of a soft pen, on a blank ground."""
    ends = np.random.default_rng(8).uniform(0.15, 0.85, (2, 2 * BATCH, 3, 1, 2)) * side
    offsets, along = np.argwhere(np.ones((side, side))) - ends[0], ends[1] - ends[0]
    share = ((offsets * along).sum(-1) / (along * along).sum(-1)).clip(0, 1)
    distances = np.linalg.norm(offsets - share[..., None] * along, axis=-1).min(axis=1)
    return np.asarray(255 * (1 + side / 28 - distances).clip(0, 1), np.uint8)


def _pot(stones: Array, target: Array, matrix: Array) -> tuple[float, float]:
    shares = [(masses / masses.sum()).ravel() for masses in (stones, target)]
    solve = Timed(partial(ot.emd2, *shares, matrix, numItermax=2**31 - 1))
    seconds = solve()
    return float(solve.result), seconds


def _inked(pictures: Array) -> list[Pair]:
    """Each picture's shares and their cells. Leaving out blank cells makes both peers quicker."""
    return [(image[image > 0] / image.sum(), np.argwhere(image > 0)) for image in pictures]


def _pot_loop(stones: Array, targets: Array) -> tuple[Array, float]:
    columns = _inked(targets)
    results = [
        [_pot(a, b, ot.dist(at, to, "euclidean")) for b, to in columns] for a, at in _inked(stones)
    ]
    costs, seconds = np.moveaxis(np.array(results), -1, 0)
    return costs, float(seconds.sum())


def _opencv_loop(stones: Array, targets: Array) -> tuple[Array, float]:
    rows, columns = (
        [np.column_stack(picture).astype(np.float32) for picture in _inked(pictures)]
        for pictures in (stones, targets)
    )
    loop = Timed(lambda: [[cv2.EMD(a, b, cv2.DIST_L2)[0] for b in columns] for a in rows])
    seconds = loop()
    return np.array(loop.result), seconds
