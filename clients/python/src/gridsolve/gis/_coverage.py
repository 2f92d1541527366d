"""One call from maps to maps: align the inputs, ask the service, and place its answer."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import gridsolve
from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _demand, _surface, _tables
from gridsolve.gis._answer import Coverage, Inputs
from gridsolve.gis._features import are_features, read_features
from gridsolve.gis._grid import TOLERANCE, Grid, measure, truest
from gridsolve.gis._notes import warn
from gridsolve.gis._places import Locator, Siting
from gridsolve.gis._raster import grid_of

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gridsolve._streams.progress import ProgressOption
    from gridsolve.gis._features import FeaturesLike
    from gridsolve.gis._raster import RasterLike


def coverage(
    client: gridsolve.Client,
    stations: FeaturesLike | None = None,
    *,
    grid: Grid | RasterLike | None = None,
    costs: RasterLike | None = None,
    land_cover: RasterLike | None = None,
    speeds: _surface.Speeds | None = None,
    obstacles: RasterLike | None = None,
    roads: FeaturesLike | None = None,
    road_speeds: str | float | None = None,
    barriers: FeaturesLike | None = None,
    bridges: bool = True,
    elevations: RasterLike | None = None,
    slope_factors: Sequence[tuple[float, float]] | None = None,
    toward_stations: bool = False,
    weights: RasterLike | FeaturesLike | None = None,
    weight_column: str | None = None,
    zones: RasterLike | FeaturesLike | None = None,
    thresholds: Sequence[float] = (),
    destinations: FeaturesLike | None = None,
    siting: Siting | None = None,
    delays: str | float | None = None,
    snap_distance: float | None = None,
    skip_misplaced: bool = False,
    metric: gridsolve.Metric = "octile",
    cut_corners: bool = False,
    distance_limit: float | None = None,
    include_backup: bool = False,
    progress: ProgressOption = None,
    timeout: float | None = None,
) -> Coverage:
    """Finds how far every place is from the nearest station, and who is served.

    Distances are minutes with `speeds`, metres times the cost with `costs`, and otherwise metres.
    Whatever may make the answer wrong is an `InvalidArgumentError` or a `GisWarning`.

    Args:
        client: The service to ask.
        stations: Points, or shapes that each stand for a point inside them.
        grid: The cells to work on, or a raster whose cells to take. The default is those of the
            first raster among `costs`, `land_cover`, `obstacles`, `elevations`, `weights` and
            `zones`, reprojected if no cell size on them is true to 1%.
        costs: The cost of a metre, such as a friction surface's minutes. No data is an obstacle.
        land_cover: Classes, in place of `costs`. No data is an obstacle.
        speeds: In km/h: a mapping from class to speed; a table with `class`, `speed` and perhaps
            `mode`, where MOTORIZED is exempt from slope; or without `land_cover`, one number.
        obstacles: Non-zero in the cells that only roads cross.
        roads: Lines, exempt from slope. They need `speeds`, or `costs` in minutes a metre.
        road_speeds: In km/h: the roads' column, or one number. A road never slows a cell.
        barriers: Lines and polygons. Every cell that they touch is an obstacle.
        bridges: Whether a road that crosses a barrier stays open there.
        elevations: In metres. No data is an obstacle.
        slope_factors: (gradient, factor) pairs. The default is Tobler's rule for walking.
        toward_stations: Travel is to the stations, and not from them.
        weights: People in each cell, at points, or in polygons. Their total is kept.
        weight_column: The weight of each point or polygon. The default is 1.
        zones: Districts, as polygons or as a raster of their numbers.
        thresholds: Rising distances, each of which gets a `within_` column and an isochrone.
        destinations: Places to find routes to.
        siting: Chooses places for new stations first.
        delays: The stations' column of delays, or one number for all of them.
        snap_distance: The metres that a place on an obstacle may be moved to open ground.
        skip_misplaced: Leave out, with a warning, places that are blank, outside the grid, or on
            an obstacle without `snap_distance`.
        metric: As in `Client.coverage`, but the default is octile.
        cut_corners: Let a diagonal step pass an obstacle's corner.
        distance_limit: Cells farther than this count as not reached.
        include_backup: Find each cell's second station too.
        progress: A function to call with the fraction done, or True for a tqdm bar.
        timeout: The seconds that the call to the service may take.
    """
    _refuse_unless_together(
        ("land_cover", land_cover, "speeds", speeds),
        ("roads", roads, "road_speeds", road_speeds),
        ("road_speeds", road_speeds, "roads", roads),
        ("roads", roads, "speeds or costs", costs if speeds is None else speeds),
        ("delays", delays, "stations", stations),
        ("slope_factors", slope_factors, "elevations", elevations),
        ("weight_column", weight_column, "points or polygons as weights", are_features(weights)),
    )
    by_row = metric in ("manhattan", "octile")
    first = _first_grid(
        grid=grid,
        costs=costs,
        land_cover=land_cover,
        obstacles=obstacles,
        elevations=elevations,
        weights=weights,
        zones=zones,
    )
    cells = truest(first, by_row) if grid is None else first
    # Plain x and y mean what they did before the grid was reprojected.
    read = partial(read_features, home=first.crs)
    options = _cell_sizes(cells, by_row)

    surface = _surface.ground(cells, costs, land_cover, speeds)
    if obstacles is not None:
        _surface.block(surface, cells, obstacles)
    if roads is not None or barriers is not None:
        lines = None if roads is None else read(roads, "roads")
        fast = np.empty(0) if lines is None else _tables.amounts(lines, road_speeds or 0, "roads")
        walls = None if barriers is None else read(barriers, "barriers")
        _surface.burn(surface, cells, lines, fast, walls, bridges)
    if elevations is not None:
        heights = _surface.align_heights(surface, cells, elevations)
        options["slope"] = gridsolve.Slope(heights, slope_factors, surface.exempt, toward_stations)
    if (surface.costs != 1).any():
        options["costs"] = surface.costs

    if are_features(weights):
        options["weights"] = _demand.weights_of_features(
            read(weights, "weights"), weight_column, cells
        )
    elif weights is not None:
        options["weights"] = _demand.weights_of_raster(weights, cells)
    districts = read(zones, "zones") if are_features(zones) else None
    if districts is not None:
        options["zones"] = _demand.zones_of_polygons(districts, cells)
    elif zones is not None:
        options["zones"] = _demand.zones_of_raster(zones, cells)

    refused = np.isinf(surface.costs) & (snap_distance is None)
    locator = Locator(cells, first.crs, refused, skip_misplaced)
    bases = targets = candidates = None
    if stations is not None:
        bases, options["stations"] = locator.locate(stations, "stations")
        if delays is not None:
            options["delays"] = _tables.amounts(bases, delays, "stations")
    if destinations is not None:
        targets, ends = locator.locate(destinations, "destinations", on_open_ground=False)
        options |= {"destinations": ends, "include_routes": True}
    if siting is not None:
        candidates, options["siting"] = locator.siting(siting)

    answer = client.coverage(
        gridsolve.Sparse(cells.shape),
        metric=metric,
        thresholds=list(thresholds),
        cut_corners=cut_corners,
        distance_limit=distance_limit,
        snap_distance=snap_distance,
        include_nearest=True,
        include_station_loads=True,
        include_backup=include_backup,
        progress=progress,
        timeout=timeout,
        **options,
    )
    if weights is not None:
        _demand.warn_if_stranded(answer.summary.demand)
    inputs = Inputs(
        cells,
        surface.costs,
        options.get("weights"),
        options.get("zones"),
        tuple(thresholds),
        bases,
        targets,
        candidates,
        districts,
    )
    return Coverage(answer, inputs)


def _refuse_unless_together(*needs: tuple[str, object, str, object]) -> None:
    for name, given, needed, partner in needs:
        if given is not None and (partner is None or partner is False):
            raise InvalidArgumentError(f"{name} needs {needed}", name)


def _first_grid(**sources: Any) -> Grid:
    for name, source in sources.items():
        if source is not None and not are_features(source):
            return grid_of(source, name)
    raise InvalidArgumentError(
        "no raster gives the cells; set grid=gis.Grid.from_bounds(bounds, resolution, crs)", "grid"
    )


def _cell_sizes(grid: Grid, by_row: bool) -> dict[str, Any]:
    """Returns the request's fields that make its distances metres on the ground."""
    scale = measure(grid, by_row)
    if scale.error > TOLERANCE:
        warn(
            f"distances on this grid may be off by {scale.error:.1%}; a grid in degrees is true "
            "under the octile and Manhattan metrics, and a local projection under any"
        )
    west, _, east, _ = grid.bounds
    if grid.crs.is_geographic and east - west > 359:
        warn("the grid goes around the globe, but paths do not cross its east and west edges")
    if scale.sizes.ndim == 2:
        return {"row_sizes": scale.sizes}
    height, width = scale.sizes.tolist()
    # The chessboard metric needs squares, and a file's two sides often differ by rounding.
    return {"cell_size": (height, width if abs(width / height - 1) > 1e-9 else height)}
