"""The answers of coverage."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gridsolve._answers.tables import Table, flatten

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The keyword that asks for each table.
_ASKED_BY = {
    "station_loads": "include_station_loads",
    "zones": "zones",
    "trips": "destinations",
    "sites": "siting",
}


@dataclass(frozen=True)
class Reach:
    """How well a set of cells is served. The last three are None when no cell is reached.

    Attributes:
        count: The cells in the set.
        reached: Those that a station reaches.
        mean_distance: The mean over the reached cells.
        max_distance: The largest among them.
        farthest: The (row, column) of the first cell at `max_distance`.
    """

    count: int
    reached: int
    mean_distance: float | None
    max_distance: float | None
    farthest: tuple[int, int] | None


@dataclass(frozen=True)
class Demand:
    """How well the weight in a set of cells is served.

    Attributes:
        total: All of it, on obstacles too.
        on_obstacles: The part on obstacles, which nothing can reach.
        reached: The part that is reached.
        mean_distance: The weighted mean over that part, or None if it is 0.
        within: For each threshold, the part at that distance or nearer.
    """

    total: float
    on_obstacles: float
    reached: float
    mean_distance: float | None
    within: tuple[float, ...]


@dataclass(frozen=True)
class CoverageSummary:
    """How well a window is served.

    Attributes:
        stations: All stations, inside the window or not.
        cells: Over the window's cells, obstacles aside.
        buildings: Over the buildings among them.
        demand: With `weights`, `thresholds`, `zones`, `include_backup` or `siting`.
    """

    stations: int
    cells: Reach
    buildings: Reach
    demand: Demand | None = None


@dataclass(frozen=True, eq=False)
class Sites:
    """The places chosen for new stations. `before`, `after` and `bound` are values of the goal.

    Attributes:
        positions: The (row, column) of each.
        candidate_indices: Their indices among the candidates, rising.
        before: With the stations that there were.
        after: With the chosen too.
        bound: No choice does better than this.
        optimal: Whether `bound` is `after`.
        gap: How far apart they are, as `max_gap` measures it.
    """

    positions: NDArray[np.int32]
    candidate_indices: NDArray[np.int32]
    before: float
    after: float
    bound: float
    optimal: bool
    gap: float


@dataclass(frozen=True, eq=False)
class CoverageTotals:
    """What a coverage comes to over its whole window. What was not asked for is None.

    The tables are structured arrays. In them, a demand has the fields of `Demand`, with NaN for
    a mean over nothing.

    Attributes:
        summary: How well the cells, the buildings and the weight are served.
        station_loads: Indexed by station number, with the fields `position`, `cells` and
            `buildings`; `demand` if the summary has it; and `if_closed` with `include_backup`.
        zones: By rising number, with the fields `zone` and `demand`.
        trips: Indexed as `destinations`, with the fields `position`, `station` and `distance`.
            One that is not reached has -1 and infinity.
        routes: For each trip, the (row, column) of the cells at which its route starts, turns and
            ends, from the station on.
        sites: What `siting` chose.
        thresholds: The distances that each `within` refers to.
    """

    summary: CoverageSummary
    station_loads: NDArray[np.void] | None
    _: KW_ONLY
    zones: NDArray[np.void] | None = None
    trips: NDArray[np.void] | None = None
    routes: list[NDArray[np.int32]] | None = None
    sites: Sites | None = None
    thresholds: tuple[float, ...] = ()

    def table(self, name: Literal["station_loads", "zones", "trips", "sites"]) -> Table:
        """Returns a table as flat columns, such as `row` and `within_30`, for a `DataFrame`."""
        if name not in _ASKED_BY:
            raise ValueError(f"there is no table {name!r}; choose one of {', '.join(_ASKED_BY)}")
        records = getattr(self, name)
        if records is None:
            raise ValueError(f"this answer has no {name}; ask with {_ASKED_BY[name]}=")
        if isinstance(records, Sites):
            rows, cols = records.positions.T
            return {"candidate": records.candidate_indices, "row": rows, "col": cols}
        columns = flatten(records, self.thresholds)
        if name == "zones":
            return columns
        return {"destination" if name == "trips" else "station": np.arange(len(records)), **columns}


@dataclass(frozen=True, eq=False)
class Coverage(CoverageTotals):
    """Every cell's distance to the nearest station, beside the totals.

    Attributes:
        distances: In the window's shape. An obstacle or a cell that is not reached holds
            infinity, or the largest value of an integer type.
        nearest: With `include_nearest`, each cell's station by number, or -1.
        backup_distances: With `include_backup`, as `distances` for each cell's second station.
        backup: With both, that station.
    """

    distances: NDArray[Any]
    nearest: NDArray[np.int32] | None
    backup_distances: NDArray[Any] | None = None
    backup: NDArray[np.int32] | None = None
