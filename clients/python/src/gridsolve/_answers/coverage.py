"""The answers of coverage."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gridsolve._answers.tables import Table, flatten

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve._arguments.places import LatLon

# The keyword that asks for each table.
_ASKED_BY = {
    "station_loads": "include_station_loads",
    "zones": "zones",
    "trips": "destinations",
    "sites": "siting",
    "matrix": "matrix",
}


@dataclass(frozen=True)
class Reach:
    """How well a set of cells is served. The last four are None when no cell is reached.

    Attributes:
        count: The cells in the set.
        reached: Those that a station reaches.
        mean_distance: The mean over the reached cells.
        max_distance: The largest among them.
        farthest: The (row, column) of the first cell at `max_distance`.
        farthest_lat_lon: On a map, that cell's centre.
    """

    count: int
    reached: int
    mean_distance: float | None
    max_distance: float | None
    farthest: tuple[int, int] | None
    farthest_lat_lon: LatLon | None = None


@dataclass(frozen=True)
class Demand:
    """How well the weight in a set of cells is served.

    Attributes:
        total: All of it, on obstacles too.
        on_obstacles: The part on obstacles, which nothing can reach.
        reached: The part that is reached.
        mean_distance: The weighted mean over that part, or None if it is 0.
        within: For each threshold, the part at that distance or nearer.
        max_distance: The largest among the reached cells of weight above 0, or None.
        farthest: The (row, column) of the first such cell at that distance.
        farthest_lat_lon: On a map, that cell's centre.
    """

    total: float
    on_obstacles: float
    reached: float
    mean_distance: float | None
    within: tuple[float, ...]
    max_distance: float | None = None
    farthest: tuple[int, int] | None = None
    farthest_lat_lon: LatLon | None = None


@dataclass(frozen=True)
class Served:
    """The weight that `assignment` serves.

    Attributes:
        weight: How much.
        mean_distance: Its weighted mean distance to where it is served, or None if it is 0.
    """

    weight: float
    mean_distance: float | None


@dataclass(frozen=True)
class CoverageSummary:
    """How well a window is served.

    Attributes:
        stations: All stations, inside the window or not.
        cells: Over the window's cells, obstacles aside.
        buildings: Over the buildings among them.
        demand: With `weights`, `thresholds`, `zones`, `include_backup`, `siting`, `assignment` or
            `access`.
        served: With `assignment`.
        mean_access: With `access`, the weighted mean of the scores.
        misplaced: How many places `skip_misplaced` left out.
    """

    stations: int
    cells: Reach
    buildings: Reach
    demand: Demand | None = None
    served: Served | None = None
    mean_access: float | None = None
    misplaced: int = 0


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
        gains: What each adds to all the others.
        lat_lon: On a map, the centres of their cells.
    """

    positions: NDArray[np.int32]
    candidate_indices: NDArray[np.int32]
    before: float
    after: float
    bound: float
    optimal: bool
    gap: float
    gains: NDArray[np.float64]
    lat_lon: LatLon | None


@dataclass(frozen=True, eq=False)
class CoverageTotals:
    """What a coverage comes to over its whole window. What was not asked for is None.

    The tables are structured arrays. In them, a demand has the fields of `Demand` up to `farthest`,
    None is NaN or (-1, -1), and on a map `lat` and `lon` follow `position`.

    Attributes:
        summary: How well the cells, the buildings and the weight are served.
        station_loads: Indexed by station number, with the fields `position`, `cells` and
            `buildings`; `demand` if the summary has it; `if_closed` with `include_backup`;
            `served` with `assignment`; and `ratio` with `access`.
        zones: By rising number, with the fields `zone` and `demand`, and likewise `served` and
            `mean_access`.
        trips: Indexed as `destinations`, with the fields `position`, `station` and `distance`.
            One that is not reached has -1 and infinity.
        routes: For each trip, the (row, column) at which its route starts, turns and ends, from
            the station on. Under "euclidean" they may be floats, with cells' corners at halves.
        matrix: The pairs in reach, with the fields `destination`, `station` and `distance`: by
            destination, and then nearest first.
        geojson: With `features`, a FeatureCollection as text.
        sites: What `siting` chose.
        thresholds: The distances that each `within` refers to.
    """

    summary: CoverageSummary
    station_loads: NDArray[np.void] | None
    _: KW_ONLY
    zones: NDArray[np.void] | None = None
    trips: NDArray[np.void] | None = None
    routes: list[NDArray[Any]] | None = None
    matrix: NDArray[np.void] | None = None
    geojson: str | None = None
    sites: Sites | None = None
    thresholds: tuple[float, ...] = ()

    def table(self, name: Literal["station_loads", "zones", "trips", "sites", "matrix"]) -> Table:
        """Returns a table as flat columns, such as `row` and `within_30`, for a `DataFrame`."""
        if name not in _ASKED_BY:
            raise ValueError(f"there is no table {name!r}; choose one of {', '.join(_ASKED_BY)}")
        records = getattr(self, name)
        if records is None:
            raise ValueError(f"this answer has no {name}; ask with {_ASKED_BY[name]}=")
        if isinstance(records, Sites):
            rows, cols = records.positions.T
            place = {"row": rows, "col": cols, **(vars(records.lat_lon) if records.lat_lon else {})}
            return {"candidate": records.candidate_indices, **place, "gain": records.gains}
        columns = flatten(records, self.thresholds)
        if name in ("zones", "matrix"):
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
        served: With `assignment`, the part of each cell's weight that is served.
        access: With `access`, each cell's score.
    """

    distances: NDArray[Any]
    nearest: NDArray[np.int32] | None
    backup_distances: NDArray[Any] | None = None
    backup: NDArray[np.int32] | None = None
    served: NDArray[np.float64] | None = None
    access: NDArray[np.float64] | None = None
