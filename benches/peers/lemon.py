"""Runs lemon_flow.cpp, which times LEMON's network simplex."""

import subprocess

import numpy as np

from harness import Bench
from stones_inputs import Grids

PIVOT_RULES = ("candidate-list", "altering-list", "block-search", "first-eligible", "best-eligible")


def solve(
    bench: Bench,
    grids: Grids,
    rule: str = "candidate-list",
    timeout: float | None = None,
    lengths: tuple[int, int] = (1, 0),
) -> tuple[float, float]:
    """The least cost of a request, whose `costs` must be whole, and the seconds taken.

    The `lengths` are those of a straight step and of a diagonal one, which is 0 if there is none.
    """
    surpluses = grids["stones"] - grids["target" if "target" in grids else "at_most"]
    costs = np.where(grids.get("obstacles", 0), -1, grids.get("costs", np.ones_like(surpluses)))
    command = [bench.lemon_path, rule, *surpluses.shape]
    for name, grid in (("surpluses", surpluses), ("costs", costs)):
        grid.astype("<i8").tofile(bench.scratch / name)
        command.append(bench.scratch / name)
    command += lengths
    total, seconds = subprocess.check_output(list(map(str, command)), timeout=timeout).split()
    doubled = int(total)
    return doubled / 2 if doubled % 2 else doubled // 2, float(seconds)
