"""Adds up the chunks' demand, by the contract's rule for windows."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gridsolve._answers.coverage import Demand
from gridsolve._answers.totals import demand_dtype

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray


def total(parts: Sequence[Demand]) -> Demand:
    """Returns the whole city's demand."""
    rows = [
        (
            p.total,
            p.on_obstacles,
            p.reached,
            p.mean_distance,
            p.within,
            p.max_distance,
            p.farthest or -1,
        )
        for p in parts
    ]
    records = np.array(rows, demand_dtype(len(parts[0].within)))
    added = _add(records, np.zeros(len(parts), np.intp), 1)[0]
    whole, on_obstacles, reached, mean, within, _, farthest = added.item()
    worst = next((part for part in parts if part.farthest == tuple(farthest)), parts[0])
    return replace(
        worst,
        total=whole,
        on_obstacles=on_obstacles,
        reached=reached,
        mean_distance=mean if reached else None,
        within=tuple(within.tolist()),
    )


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
    # In each group, the farthest comes first, and of equals the first row by row. NaN comes last.
    order = np.lexsort((*records["farthest"].T[::-1], -records["max_distance"], groups))
    worst = records[order[np.searchsorted(groups[order], np.arange(count))]]
    sums["max_distance"], sums["farthest"] = worst["max_distance"], worst["farthest"]
    return sums
