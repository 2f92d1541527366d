"""What a coverage call can be asked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from gridsolve._arguments.gridlike import GridLike
from gridsolve._arguments.keywords import CellSize, Metric
from gridsolve._arguments.maps import Change, Features, LandCover, Placement
from gridsolve._arguments.places import PlacesLike

Goal: TypeAlias = Literal["most_covered", "least_distance", "fewest_sites", "least_radius"]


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
        count: How many to choose. Not for "fewest_sites".
        radius: Required. The distance within which a cell is covered, or that a farther one
            counts as.
        goal: "most_covered" weight, "least_distance" summed over the weight, or the
            "fewest_sites" or the "least_radius" that cover `share` of it.
        candidates: The places to choose from. The default is every open cell whose row and column
            are multiples of `spacing`.
        delays: A delay for each of `candidates`, or one for them all.
        spacing: Only without `candidates`. The default is 1.
        max_gap: Stop once the choice is proved to be within this share of the best.
        share: Of all the weight. The default is all that can be had within `radius`.
        capacities: As `delays`, for `assignment` and `access`.
    """

    count: int | None = None
    radius: float | None = None
    goal: Goal = "most_covered"
    candidates: PlacesLike | None = None
    delays: ArrayLike | None = None
    spacing: int | None = None
    max_gap: float = 0
    share: float | None = None
    capacities: ArrayLike | None = None


@dataclass(frozen=True)
class Matrix:
    """Asks for the distance from each station on its own to each destination.

    Attributes:
        nearest: Keep only this many of each destination's nearest stations.
    """

    nearest: int | None = None


@dataclass(frozen=True)
class Assignment:
    """Serves the most weight that the stations' capacities allow, with the least travel.

    Attributes:
        radius: No weight is served from farther away.
    """

    radius: float


@dataclass(frozen=True, eq=False)
class Access:
    """Two-step floating catchment scores: the capacity in reach, for each unit of weight.

    Attributes:
        radii: One distance for 2SFCA, or several rising ones for E2SFCA.
        factors: What a distance counts for within each of `radii`.
    """

    radii: ArrayLike
    factors: ArrayLike = 1


class TravelOptions(TypedDict, total=False):
    """The keyword arguments that say how travel goes, in a coverage or a matrix.

    Attributes:
        delays: The distance at which paths start from each of `stations`, or one for them all.
        metric: "manhattan", "chessboard", "octile" or "euclidean". The default is "euclidean" on
            a map or with `land_cover`, and otherwise "manhattan".
        costs: The cost of crossing each cell per unit of length. Infinity makes an obstacle.
        land_cover: In place of `costs`; see `LandCover`.
        changes: On a map, changes to the ground for this call alone; see `Change`.
        slope: See `Slope`.
        placement: Puts the grids on the Earth; see `Placement`. A `Named` grid brings its own.
        cell_size: One number for square cells, or (height, width) in the order of NumPy's axes.
        row_sizes: In place of `cell_size`, a (height, width) for each row.
        cut_corners: Let a diagonal step pass an obstacle's corner.
        snap_distance: Move stations, destinations and candidates this far to get off an obstacle.
        skip_misplaced: Leave out places that are off the grid, and stations on obstacles. They
            keep their numbers, and have the position (-1, -1).
        distance_limit: Cells farther than this count as not reached.
    """

    delays: ArrayLike | None
    metric: Metric | None
    costs: GridLike | None
    land_cover: LandCover | None
    changes: Sequence[Change] | None
    slope: Slope | None
    placement: Placement | None
    cell_size: CellSize | None
    row_sizes: ArrayLike | None
    cut_corners: bool
    snap_distance: float | None
    skip_misplaced: bool
    distance_limit: float | None


class CoverageOptions(TravelOptions, total=False):
    """The keyword arguments of every coverage call: those of `TravelOptions`, and these.

    Attributes:
        stations: More stations, as (row, column) pairs or `LatLon`. They are numbered from 0 in
            this order, and those in the city follow, row by row.
        capacities: The most weight that each of `stations` can serve, or infinity for no limit.
        window: Report only these cells: a `Window`, or (row, col, rows, cols).
        weights: How much each cell matters, such as its people.
        thresholds: Rising distances, for each of which the weight within it is reported.
        zones: Each cell's district, as a whole number; a negative one is in none.
        destinations: Places to report one by one as `trips`.
        destinations_only: Work only as far as the destinations need. For `coverage_totals`.
        include_routes: Also return each trip's route.
        include_backup: Also find each cell's second station.
        include_station_loads: Count what each station serves.
        features: On a map, return `geojson`; see `Features`.
        siting: See `Siting`.
        matrix: See `Matrix`.
        assignment: See `Assignment`.
        access: See `Access`.
    """

    stations: PlacesLike | None
    capacities: ArrayLike | None
    window: Window | tuple[int, int, int, int] | None
    weights: GridLike | None
    thresholds: ArrayLike | None
    zones: GridLike | None
    destinations: PlacesLike | None
    destinations_only: bool
    include_routes: bool
    include_backup: bool
    include_station_loads: bool
    features: Features | None
    siting: Siting | None
    matrix: Matrix | None
    assignment: Assignment | None
    access: Access | None
