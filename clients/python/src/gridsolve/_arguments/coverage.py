"""What a coverage call can be asked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from gridsolve._arguments.gridlike import GridLike
from gridsolve._arguments.keywords import CellSize, Metric

Goal: TypeAlias = Literal["most_covered", "least_distance"]


class Window(NamedTuple):
    """A rectangle inside a city. Without `rows` or `cols`, it reaches the bottom or the right."""

    row: int = 0
    col: int = 0
    rows: int | None = None
    cols: int | None = None


@dataclass(frozen=True, eq=False)
class Slope:
    """Makes steps uphill and downhill cost differently.

    Attributes:
        elevations: Each cell's height, in the unit of `cell_size`.
        factors: (gradient, factor) pairs by rising gradient. A steeper step cannot be taken. The
            default is Tobler's rule for walking.
        exempt: Non-zero in the cells whose factor is always 1, such as motor roads.
        toward_stations: Travel is to the stations, as a patient's is, and not from them.
    """

    elevations: GridLike
    factors: ArrayLike | None = None
    exempt: GridLike | None = None
    toward_stations: bool = False


@dataclass(frozen=True, eq=False)
class Siting:
    """Chooses places for new stations, which are numbered after those in `stations`.

    Attributes:
        count: How many to choose.
        radius: The distance within which a cell is covered, or that a farther one counts as.
        goal: "most_covered" weight, or "least_distance" summed over the weight.
        candidates: The places to choose from, as (row, column) pairs. The default is every open
            cell whose row and column are multiples of `spacing`.
        delays: A delay for each of `candidates`, or one for them all.
        spacing: Only without `candidates`. The default is 1.
        max_gap: Stop once the choice is proved to be within this share of the best.
    """

    count: int
    radius: float
    goal: Goal = "most_covered"
    candidates: ArrayLike | None = None
    delays: ArrayLike | None = None
    spacing: int | None = None
    max_gap: float = 0


class CoverageOptions(TypedDict, total=False):
    """The keyword arguments of every coverage call.

    Attributes:
        stations: More stations, as (row, column) pairs. They are numbered from 0 in this order,
            and those in the city follow, row by row.
        delays: The distance at which paths start from each of `stations`, or one for them all.
        metric: "manhattan" (the default), "chessboard", "octile" or "euclidean".
        costs: The cost of crossing each cell per unit of length. Infinity makes an obstacle.
        slope: See `Slope`.
        cell_size: One number for square cells, or (height, width) in the order of NumPy's axes.
        row_sizes: In place of `cell_size`, a (height, width) for each row.
        cut_corners: Let a diagonal step pass an obstacle's corner.
        snap_distance: Move stations, destinations and candidates this far to get off an obstacle.
        distance_limit: Cells farther than this count as not reached.
        window: Report only these cells: a `Window`, or (row, col, rows, cols).
        weights: How much each cell matters, such as its people.
        thresholds: Rising distances, for each of which the weight within it is reported.
        zones: Each cell's district, as a whole number; a negative one is in none.
        destinations: Cells to report one by one as `trips`, as (row, column) pairs.
        include_routes: Also return each trip's route.
        include_backup: Also find each cell's second station.
        include_station_loads: Count what each station serves.
        siting: See `Siting`.
    """

    stations: ArrayLike | None
    delays: ArrayLike | None
    metric: Metric
    costs: GridLike | None
    slope: Slope | None
    cell_size: CellSize | None
    row_sizes: ArrayLike | None
    cut_corners: bool
    snap_distance: float | None
    distance_limit: float | None
    window: Window | tuple[int, int, int, int] | None
    weights: GridLike | None
    thresholds: ArrayLike | None
    zones: GridLike | None
    destinations: ArrayLike | None
    include_routes: bool
    include_backup: bool
    include_station_loads: bool
    siting: Siting | None
