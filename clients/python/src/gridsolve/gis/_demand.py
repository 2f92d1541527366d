"""Who is to be served: each cell's weight, and its district."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _burn, _tables
from gridsolve.gis._features import as_points, cells_of, in_cells
from gridsolve.gis._grid import TOLERANCE
from gridsolve.gis._notes import listed, warn
from gridsolve.gis._raster import aligned

if TYPE_CHECKING:
    import geopandas as gpd
    from numpy.typing import NDArray

    from gridsolve._answers.coverage import Demand
    from gridsolve.gis._grid import Grid
    from gridsolve.gis._raster import RasterLike


def weights_of_raster(source: RasterLike, grid: Grid) -> NDArray[np.float64]:
    """Gives a cell with no data no weight."""
    weights = aligned(source, grid, "amounts", "weights")
    return np.where(np.isnan(weights), 0, weights)


def weights_of_features(
    features: gpd.GeoDataFrame, column: str | None, grid: Grid
) -> NDArray[np.float64]:
    """Sums the weights of places into cells. That of a polygon is spread evenly over it."""
    amounts = _tables.amounts(features, 1 if column is None else column, "weights")
    is_area = shapely.area(np.array(features.geometry)) > 0
    weights = np.zeros(grid.shape)

    cells = cells_of(as_points(features[~is_area], grid), grid)
    inside = cells[:, 0] >= 0
    np.add.at(weights, tuple(cells[inside].T), amounts[~is_area][inside])

    shapes, shares = in_cells(features[is_area], grid)
    for shape, amount in zip(shapes, amounts[is_area] * shares, strict=True):
        if amount > 0:
            rows, cols = _cells_in(shape)
            weights[rows, cols] += amount / len(rows)

    if (lost := amounts.sum() - weights.sum()) > 1e-9 * amounts.sum():
        warn(f"{lost:g} of the weights' total of {amounts.sum():g} lies outside the grid")
    return weights


def _cells_in(shape: Any) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Returns the cells whose centres a polygon holds, or else one cell that it touches."""
    left, top, right, bottom = np.floor(shape.bounds).astype(int)
    moved = shapely.transform(np.array([shape]), lambda points: points - [left, top])
    rows, cols = np.nonzero(_burn.fill(moved, (bottom - top + 1, right - left + 1)) >= 0)
    if len(rows):
        return rows + top, cols + left
    point = shape.representative_point()
    return np.array([int(point.y)]), np.array([int(point.x)])


def zones_of_polygons(districts: gpd.GeoDataFrame, grid: Grid) -> NDArray[np.int32]:
    """Gives each cell the position of the district that holds its centre, or -1."""
    shapes, shares = in_cells(districts, grid)
    zones = _burn.fill(shapes, grid.shape)
    empty = np.bincount(zones[zones >= 0], minlength=len(districts)) == 0
    if empty.all():
        raise InvalidArgumentError(
            "zones has no polygon that holds a cell of the grid; check its coordinate system",
            "zones",
        )
    if empty.any():
        warn(
            f"zones: rows {listed(districts.index[empty])} hold no cell's centre, and count nobody"
        )
    if (partial := (shares < 1 - TOLERANCE) & ~empty).any():
        warn(f"zones: rows {listed(districts.index[partial])} are counted only inside the grid")
    if overlaps := _burn.count_overlaps(shapes, grid.shape):
        warn(f"zones overlap in {overlaps} cells, each of which counts for the later row only")
    return zones


def zones_of_raster(source: RasterLike, grid: Grid) -> NDArray[np.int64]:
    """Gives a cell with no data to no zone."""
    classes = aligned(source, grid, "classes", "zones")
    numbers = np.where(np.isnan(classes), -1, classes)
    if len(wrong := numbers[(numbers != np.floor(numbers)) | (abs(numbers) > 2**53)]):
        raise InvalidArgumentError(f"zones holds {wrong[0]:g}, not a whole number", "zones")
    return numbers.astype(np.int64)


def warn_if_stranded(demand: Demand | None) -> None:
    """Much weight on obstacles usually means that the maps do not line up."""
    if demand and demand.on_obstacles > TOLERANCE * demand.total:
        warn(
            f"{demand.on_obstacles / demand.total:.1%} of the weight lies on obstacles or outside "
            "the map of costs, where nothing reaches it"
        )
