"""Stones that are apt to be slow, as whole calls, beside a like request that is not, or LEMON."""

import math
from functools import partial
from typing import Any

import gridsolve
import numpy as np

import inputs
import lemon
import stones_inputs
from harness import Bench, Timed, require
from inputs import Array
from tables import print_comparison, print_comparison_header, print_cost, print_header

SIDE = 512
# The second has ten times the cells of the first.
SMALL, LARGE = 256, 810
# A straight step and a diagonal one, in whole numbers. 3363 / 2378 is within 10^-7 of root 2.
LENGTHS = {"octile": (2378, 3363), "chessboard": (1, 1)}


def stones_twins(bench: Bench) -> None:
    """Corridors, cells that are not square and a narrow grid, each beside its easy twin."""
    print_header("Stones", "Its time", "Its twin's", "Times as long")
    with bench.client() as client:
        for name, width, is_winding in (
            ("A serpentine", 1, True),
            ("A serpentine", 3, True),
            ("Aisles", 2, False),
        ):
            work = f"{name} {width} wide, {SIDE} x {SIDE}; twin: costs of 1"
            grids = stones_inputs.smooth(bench.data, SIDE, _walls(width, is_winding))
            plain, twin = _call(client, grids), _call(client, grids, costs=np.ones((SIDE, SIDE)))
            print_cost(work, *bench.medians(plain, twin))
            require(math.isclose(plain.result.total_moves, twin.result.total_cost), work)

        shares = partial(_call, client, stones_inputs.smooth(bench.data, LARGE), masses="shares")
        oblong, square = shares(cell_size=(30, 30.03)), shares(cell_size=(30, 30))
        work = f"Cells of 30 x 30.03, {LARGE} x {LARGE}; twin: square cells"
        print_cost(work, *bench.medians(oblong, square))
        require(1 <= oblong.result.total_cost / square.result.total_cost <= 1.001, work)

        narrow, square = (
            _call(client, stones_inputs.nearly_full(np.ones(shape, np.int64), 0.999))
            for shape in ((SIDE**2 // 15, 15), (SIDE, SIDE))
        )
        work = f"{stones_inputs.AT_MOST_ONE}, 15 columns; twin: {SIDE} x {SIDE}"
        print_cost(work, *bench.medians(narrow, square))


def stones_tenfold(bench: Bench) -> None:
    """How much longer costs, and prices that are never paid, take for ten times the cells."""

    def options(side: int) -> dict[str, dict[str, Array]]:
        vast = np.full((side, side), 1e6)
        return {
            "Costs from 1 to 10": {"costs": inputs.costs(side)},
            "Prices that are never paid": {"add_prices": vast, "remove_prices": vast},
        }

    print_header("Stones", f"{LARGE} x {LARGE}", f"{SMALL} x {SMALL}", "Growth")
    with bench.client() as client:
        for kind in options(1):
            large, small = (
                _call(client, stones_inputs.smooth(bench.data, side) | options(side)[kind])
                for side in (LARGE, SMALL)
            )
            print_cost(kind, *bench.medians(large, small))


def stones_diagonals(bench: Bench) -> None:
    """Octile and chessboard with no costs at 256 x 256, beside LEMON's network simplex."""
    name, (stones, target) = list(stones_inputs.image_pairs(bench.data, SMALL).items())[1]
    grids = {"stones": stones, "target": target}
    print_comparison_header()
    with bench.client() as client:
        for metric, lengths in LENGTHS.items():
            work, ours = f"Stones, {metric}: {name}", _call(client, grids, metric=metric)
            (our_time,) = bench.medians(ours)
            peer = partial(lemon.solve, bench, grids, lengths=lengths)
            total, their_time = bench.once(f"{work}, by LEMON", peer)
            require(math.isclose(ours.result.total_cost * lengths[0], total, rel_tol=1e-7), work)
            print_comparison(work, our_time, "LEMON", their_time)


def _call(client: gridsolve.Client, grids: dict[str, Any], **options: Any) -> Timed:
    return Timed(partial(client.spread_stones, **grids, **options))


def _walls(width: int, is_winding: bool) -> Array:
    """Rows of wall, so far apart. Each has a gap at both ends, or at one end and then the other."""
    walls = np.zeros((SIDE, SIDE), np.uint8)
    rows = walls[width : -1 : width + 1]
    rows[:, width:-width] = 1
    if is_winding:
        rows[::2, :width] = rows[1::2, -width:] = 1
    return walls
