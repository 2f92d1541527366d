"""Adds up the chunks' demand, by the contract's rule for windows."""

from __future__ import annotations

from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np

from gridsolve._answers.coverage import Demand
from gridsolve._answers.totals import demand_dtype

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray


def total(parts: Sequence[Demand]) -> Demand:
    """Returns the whole city's demand."""
    records = np.array([astuple(part) for part in parts], demand_dtype(len(parts[0].within)))
    *sums, mean, within = _add(records, np.zeros(len(parts), np.intp), 1)[0].item()
    whole, on_obstacles, reached = sums
    return Demand(whole, on_obstacles, reached, mean if reached else None, tuple(within.tolist()))


def by_zone(parts: Sequence[NDArray[np.void]]) -> NDArray[np.void]:
    """Returns each zone's demand, by rising number."""
    records = np.concatenate(parts)
    zones, groups = np.unique(records["zone"], return_inverse=True)
    merged = np.empty(len(zones), records.dtype)
    merged["zone"], merged["demand"] = zones, _add(records["demand"], groups, len(zones))
    return merged


def _add(records: NDArray[np.void], groups: NDArray[np.intp], count: int) -> NDArray[np.void]:
    sums = np.zeros(count, records.dtype)
    for name in ("total", "on_obstacles", "reached", "within"):
        np.add.at(sums[name], groups, records[name])
    some = records["reached"] > 0
    shares = records["reached"][some] / sums["reached"][groups[some]]
    np.add.at(sums["mean_distance"], groups[some], shares * records["mean_distance"][some])
    sums["mean_distance"][sums["reached"] == 0] = np.nan
    return sums
