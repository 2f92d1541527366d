"""The two-row game beside NumPy."""

import numpy as np

import inputs
from harness import Bench, Timed, require
from tables import (
    print_comparison,
    print_comparison_header,
)

COLS = 50_000_000


def game(bench: Bench) -> None:
    """Two rows of 32-bit points, beside NumPy's cumsum into arrays that it already has."""
    print_comparison_header()
    points = inputs.points(COLS)
    top_after, bottom_before = np.zeros((2, COLS), np.int64)

    def with_numpy() -> int:
        np.cumsum(points[0, :0:-1], out=top_after[-2::-1])
        np.cumsum(points[1, :-1], out=bottom_before[1:])
        top_after[-1] = 0
        return int(np.maximum(top_after, bottom_before, out=top_after).min())

    peer, work = Timed(with_numpy), f"Game: 2 x {COLS:,}"
    with bench.worker(task="game", points=points) as ours:
        our_time, their_time = bench.medians(ours, peer)
    require(ours.figures["answer"] == peer.result, work)
    print_comparison(work, our_time, "NumPy", their_time)
