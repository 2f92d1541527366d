"""What a call on maps can be asked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from gridsolve._errors import InvalidArgumentError

if TYPE_CHECKING:
    import gridsolve
    from gridsolve._streams.progress import ProgressOption
    from gridsolve.gis._features import FeaturesLike
    from gridsolve.gis._grid import Grid
    from gridsolve.gis._raster import RasterLike
    from gridsolve.gis._speeds import Speeds

# A raster, or one that the server holds: a `Named`, or "name:GRID".
Cells: TypeAlias = "RasterLike | gridsolve.Named"

_NEEDS = {
    "land_cover": "speeds",
    "mode": "speeds",
    "roads": "road_speeds",
    "road_speeds": "roads",
    "delays": "stations",
    "capacities": "stations",
    "name_column": "stations",
    "slope_factors": "elevations",
    "weight_column": "weights",
}


@dataclass(frozen=True)
class Siting:
    """Asks where new stations should go. It is `gridsolve.Siting`, with candidates on a map.

    Attributes:
        count: How many to choose. Not for "fewest_sites".
        radius: Required. In the unit of distances.
        goal: As in `gridsolve.Siting`.
        candidates: Places to choose among. The default is every open cell.
        delays: The candidates' column of delays, or one number for all of them.
        spacing: Without `candidates`, try only every so many rows and columns.
        max_gap: Stop within this share of the best possible.
        share: The part of the weight that "fewest_sites" or "least_radius" is to cover.
        capacities: As `delays`, for the most weight that each can serve.
    """

    count: int | None = None
    radius: float | None = None
    goal: gridsolve.Goal = "most_covered"
    candidates: FeaturesLike | None = None
    delays: str | float | None = None
    spacing: int | None = None
    max_gap: float = 0
    share: float | None = None
    capacities: str | float | None = None


class TravelOptions(TypedDict, total=False):
    """The keyword arguments of both `coverage` and `matrix`.

    Distances are minutes with `speeds`, metres times the cost with `costs`, and otherwise metres.

    Attributes:
        grid: The cells to work on, or a raster whose cells to take. The default is those of the
            first raster among `costs`, `land_cover`, `obstacles`, `elevations`, `weights` and
            `zones`.
        costs: The cost of a metre, such as a friction surface's minutes. No data is an obstacle.
        land_cover: Classes, in place of `costs`. No data is an obstacle.
        speeds: In km/h: a mapping from class to speed; a table with `class`, `speed` and perhaps
            `mode`; or without `land_cover`, one number.
        mode: "walking", "bicycling" or "motorized", for every class. It says what slope does.
        obstacles: Non-zero in the cells that only roads cross.
        roads: Lines, exempt from slope. They need `speeds`, or `costs` that are times.
        road_speeds: In km/h: the roads' column, or one number. A road never slows a cell.
        barriers: Lines and polygons. Every cell that they touch is an obstacle.
        bridges: Whether a road that crosses a barrier stays open there.
        shared_cells: What a cell is that a road and a barrier share without crossing.
        changes: Made last, to close one bridge or to slow a district. Their shapes may be any
            features.
        elevations: In metres. No data is an obstacle.
        slope_factors: (gradient, factor) pairs. The default is Tobler's rule for walking.
        toward_stations: Travel is to the stations, and not from them.
        units: By argument, the unit of an input that states none or a wrong one.
        nodata: By argument, one more value of a raster that means no data.
        delays: The stations' column of delays, or one number for all of them.
        snap_distance: The metres that a place on an obstacle may be moved to open ground.
        skip_misplaced: Go on without what is blank or outside the grid, and without stations on
            obstacles. A `GisWarning` says what was left out.
        metric: As in `Client.coverage`. The default is "euclidean".
        cut_corners: Let a path pass between two obstacles that meet at a corner.
        distance_limit: Places farther than this count as not reached.
        progress: A function to call with the fraction done, or True for a tqdm bar.
        timeout: The seconds that the call to the service may take.
    """

    grid: Grid | Cells | None
    costs: Cells | None
    land_cover: Cells | None
    speeds: Speeds | None
    mode: str | None
    obstacles: RasterLike | None
    roads: FeaturesLike | None
    road_speeds: str | float | None
    barriers: FeaturesLike | None
    bridges: bool
    shared_cells: Literal["road", "barrier"] | None
    changes: Sequence[gridsolve.Change] | None
    elevations: Cells | None
    slope_factors: Sequence[tuple[float, float]] | None
    toward_stations: bool
    units: Mapping[str, str] | None
    nodata: Mapping[str, float] | None
    delays: str | float | None
    snap_distance: float | None
    skip_misplaced: bool
    metric: gridsolve.Metric | None
    cut_corners: bool
    distance_limit: float | None
    progress: ProgressOption
    timeout: float | None


class CoverageOptions(TravelOptions, total=False):
    """The keyword arguments of `coverage`: those of `TravelOptions`, and these.

    Attributes:
        weights: People in each cell, at points, or in polygons. Their total is kept.
        weight_column: The column with the weight of each point or polygon, or one number.
        zones: Districts, as polygons or as a raster of their numbers.
        study_area: Polygons. Cells outside them can be crossed, but are not counted, drawn or
            chosen.
        thresholds: Rising distances, each of which gets a `within_` column and an isochrone.
        destinations: Places to find routes to.
        name_column: The stations' column of names, if it is not found by itself.
        capacities: The stations' column of the most weight that each can serve, or one number.
            A blank is no limit.
        assignment: Shares the weight out within the capacities.
        access: Scores each cell by the capacity that it can reach.
        siting: Chooses places for new stations first.
        include_backup: Find each cell's second station too.
        outlines: False spares the service drawing `isochrones` and `service_areas`.
    """

    weights: Cells | FeaturesLike | None
    weight_column: str | float | None
    zones: Cells | FeaturesLike | None
    study_area: FeaturesLike | None
    thresholds: Sequence[float] | None
    destinations: FeaturesLike | None
    name_column: str | None
    capacities: str | float | None
    assignment: gridsolve.Assignment | None
    access: gridsolve.Access | None
    siting: Siting | None
    include_backup: bool
    outlines: bool


def check_needs(given: Mapping[str, Any]) -> None:
    """Refuses an argument that would be ignored for want of another."""
    for name, needed in _NEEDS.items():
        if name in given and needed not in given:
            raise InvalidArgumentError(f"{name} needs {needed}", name)
    if "costs" in given and "speeds" in given:
        raise InvalidArgumentError("give costs or speeds, and not both", "costs")
    if "roads" in given and not given.keys() & {"speeds", "costs"}:
        raise InvalidArgumentError("roads needs speeds or costs", "roads")
