"""The cost of crossing each cell, from land cover, roads and barriers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import rasterio.features
import shapely

from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _burn, _tables
from gridsolve.gis._features import in_cells
from gridsolve.gis._files import PathLike, is_path
from gridsolve.gis._notes import listed, warn
from gridsolve.gis._raster import aligned

if TYPE_CHECKING:
    import geopandas as gpd
    from numpy.typing import NDArray

    from gridsolve.gis._grid import Grid
    from gridsolve.gis._raster import RasterLike

    Floats = NDArray[np.float64]

Speeds: TypeAlias = "PathLike | pd.DataFrame | Mapping[int, float] | float"

# A crossing that falls on the side or the corner of a cell belongs to that cell too.
_NEAR = 1e-6


@dataclass
class Surface:
    """What travel meets in each cell.

    Attributes:
        costs: For each metre, and infinite on an obstacle.
        exempt: The cells where slope does not matter.
    """

    costs: Floats
    exempt: NDArray[np.bool_]

    @classmethod
    def of(cls, costs: Floats) -> Surface:
        """Makes an obstacle of each cell with no data."""
        return cls(np.where(np.isnan(costs), np.inf, costs), np.zeros(costs.shape, bool))


def _minutes_per_metre(speeds: Floats) -> Floats:
    """Converts from km/h. A speed of 0 is an obstacle."""
    with np.errstate(divide="ignore"):
        return 60 / (1000 * speeds)


def ground(grid: Grid, costs: Any, land_cover: Any, speeds: Any) -> Surface:
    """Returns the surface before obstacles, roads and barriers."""
    if costs is not None:
        if speeds is not None:
            raise InvalidArgumentError("give costs or speeds, and not both", "costs")
        return Surface.of(aligned(costs, grid, "costs", "costs"))
    if land_cover is not None:
        return _from_land_cover(aligned(land_cover, grid, "classes", "land_cover"), speeds)
    if speeds is None:
        return Surface.of(np.ones(grid.shape))
    if not (isinstance(speeds, Real) and 0 <= float(speeds) < np.inf):
        raise InvalidArgumentError("without land_cover, speeds is one number from 0 up", "speeds")
    return Surface.of(_minutes_per_metre(np.full(grid.shape, float(speeds))))


def block(surface: Surface, grid: Grid, obstacles: RasterLike) -> None:
    """Closes the cells in which a raster is neither 0 nor without data."""
    surface.costs[np.nan_to_num(aligned(obstacles, grid, "classes", "obstacles")) != 0] = np.inf


def align_heights(surface: Surface, grid: Grid, elevations: RasterLike) -> Floats:
    """Aligns elevations, and makes an obstacle of each cell that has none."""
    heights = aligned(elevations, grid, "heights", "elevations")
    unknown = ~np.isfinite(heights)
    if count := int((unknown & np.isfinite(surface.costs)).sum()):
        warn(f"{count} open cells have no elevation, and are taken as obstacles")
    surface.costs[unknown], heights[unknown] = np.inf, 0
    return heights


def _from_land_cover(classes: Floats, speeds: Any) -> Surface:
    """Looks up each cell's class in a table of speeds."""
    if is_path(speeds):
        speeds = _tables.read_table(speeds, "speeds")
    elif isinstance(speeds, Mapping):
        speeds = pd.DataFrame({"class": list(speeds), "speed": list(speeds.values())})
    elif not isinstance(speeds, pd.DataFrame):
        raise InvalidArgumentError("land_cover needs speeds, with one for each class", "speeds")

    mode = _tables.find_column(speeds, "mode")
    modes = speeds[mode].astype(str).str.strip().str.upper() if mode else pd.Series(speeds.index)
    table = pd.DataFrame(
        {
            "class": _tables.numbers(speeds, "class", "speeds"),
            "cost": _minutes_per_metre(_tables.amounts(speeds, "speed", "speeds")),
            "exempt": (modes == "MOTORIZED").to_numpy(bool),
        }
    ).drop_duplicates()
    known = pd.Index(table["class"])
    if known.hasnans:
        raise InvalidArgumentError("speeds has a row with no class", "speeds")
    if known.has_duplicates:
        twice = listed([f"{number:.15g}" for number in known[known.duplicated()]])
        raise InvalidArgumentError(f"speeds has rows that disagree on class {twice}", "speeds")

    rows = known.get_indexer(pd.Index(classes.ravel())).reshape(classes.shape)
    if len(lacking := np.unique(classes[(rows < 0) & ~np.isnan(classes)])):
        names = listed([f"{number:.15g}" for number in lacking], most=256)
        raise InvalidArgumentError(f"speeds lacks these classes of land_cover: {names}", "speeds")
    # A cell with no data is at -1, where each list gets one more entry.
    return Surface(np.append(table["cost"], np.inf)[rows], np.append(table["exempt"], False)[rows])


def burn(
    surface: Surface,
    grid: Grid,
    roads: gpd.GeoDataFrame | None,
    road_speeds: Floats,
    barriers: gpd.GeoDataFrame | None,
    bridges: bool,
) -> None:
    """Speeds up the cells that roads pass, and closes those that barriers touch."""
    road_shapes = np.empty(0, object) if roads is None else _shapes_inside(roads, grid, "roads")
    cells, road = _burn.trace(road_shapes, grid.shape)
    costs = np.full(grid.shape, np.inf)
    np.minimum.at(costs.reshape(-1), cells, _minutes_per_metre(road_speeds)[road])
    on_road = np.isfinite(costs)
    faster = on_road & (costs <= surface.costs)
    surface.costs[faster], surface.exempt[faster] = costs[faster], True
    if barriers is None:
        return

    barrier_shapes = _shapes_inside(barriers, grid, "barriers")
    closed = _burn.touched(barrier_shapes, grid.shape)
    if bridges and (shared := closed & on_road).any():
        closed &= ~_bridged(shared, road_shapes[road_speeds > 0], barrier_shapes)
        if cut := int((closed & on_road).sum()):
            warn(
                f"barriers close {cut} cells of roads that pass near them without crossing; "
                "a finer grid would keep those roads whole"
            )
    surface.costs[closed] = np.inf


def _shapes_inside(features: gpd.GeoDataFrame, grid: Grid, name: str) -> NDArray[Any]:
    shapes, _ = in_cells(features, grid)
    if len(shapes) and shapely.is_empty(shapes).all():
        warn(f"all {name} lie outside the grid; check their coordinate system")
    return shapes


def _bridged(
    shared: NDArray[np.bool_], roads: NDArray[Any], barriers: NDArray[Any]
) -> NDArray[np.bool_]:
    """Keeps each run of cells, shared by a road and a barrier, in which the two really meet.

    Opening every shared cell would put a bridge wherever a road runs along a river's bank.
    """
    road, barrier = shapely.STRtree(barriers).query(roads, "intersects")
    crossings = shapely.intersection(roads[road], barriers[barrier])
    found = rasterio.features.shapes(shared.view(np.uint8), shared)
    runs = np.array([shapely.geometry.shape(run) for run, _ in found])
    met = shapely.STRtree(runs).query(crossings, "dwithin", _NEAR)[1]
    return _burn.fill(runs[np.unique(met)], shared.shape) >= 0
