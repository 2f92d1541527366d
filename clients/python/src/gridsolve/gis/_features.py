"""Points, lines and polygons: reading them, and bringing them to a grid's coordinates."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely

from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _tables
from gridsolve.gis._files import PathLike, is_path
from gridsolve.gis._notes import listed, warn

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve.gis._grid import Grid

FeaturesLike: TypeAlias = "PathLike | gpd.GeoDataFrame | gpd.GeoSeries | pd.DataFrame"

_TABLES = (".csv", ".tsv", ".txt")
_DEGREES = (("lon", "longitude", "lng", "long"), ("lat", "latitude"))
_MAP_UNITS = (("x", "east", "easting"), ("y", "north", "northing"))


def are_features(source: Any) -> bool:
    """Tells features from a raster."""
    if not is_path(source):
        return isinstance(source, pd.DataFrame | gpd.GeoSeries)
    try:
        return _is_table(source) or len(pyogrio.list_layers(source)) > 0
    except pyogrio.errors.DataSourceError:
        return False


def _is_table(path: PathLike) -> bool:
    return Path(path).suffix.lower() in _TABLES


def read_features(source: Any, name: str, home: Any) -> gpd.GeoDataFrame:
    """Reads features in their own coordinate system, which is `home` if they name none."""
    if is_path(source):
        source = _tables.read_table(source, name) if _is_table(source) else gpd.read_file(source)
    if isinstance(source, gpd.GeoSeries):
        source = gpd.GeoDataFrame(geometry=source)
    if not isinstance(source, pd.DataFrame):
        raise InvalidArgumentError(
            f"{name} is a {type(source).__name__}; give a path, a GeoDataFrame or a DataFrame", name
        )
    if not isinstance(source, gpd.GeoDataFrame):
        return _places(source, name, home)
    if source.crs is None:
        warn(f"{name} names no coordinate system, and is taken to be in that of the grid")
        return source.set_crs(home)
    return source


def _places(table: pd.DataFrame, name: str, home: Any) -> gpd.GeoDataFrame:
    for names, crs in ((_DEGREES, 4326), (_MAP_UNITS, home)):
        columns = [_tables.find_column(table, *axis) for axis in names]
        if None not in columns:
            xs, ys = (_tables.numbers(table, column, name) for column in columns)
            return gpd.GeoDataFrame(table.copy(), geometry=gpd.points_from_xy(xs, ys), crs=crs)
    raise InvalidArgumentError(
        f"{name} needs the columns lon and lat, or x and y; it has {listed(table.columns)}", name
    )


def as_points(features: gpd.GeoDataFrame, grid: Grid) -> gpd.GeoDataFrame:
    """Returns a point of each feature, such as a hospital's outline, in the grid's system."""
    shapes = np.array(features.geometry)
    others = shapely.get_type_id(shapes) > 0
    shapes[others] = shapely.point_on_surface(shapes[others])
    return features.set_geometry(gpd.array.from_shapely(shapes, features.crs)).to_crs(grid.crs)


def cells_of(points: gpd.GeoDataFrame, grid: Grid) -> NDArray[np.intp]:
    """Returns the (row, column) of each point, or -1s if it is blank or outside the grid."""
    xs, ys = shapely.bounds(np.array(points.geometry)).reshape(-1, 4).T[:2]
    cells = np.column_stack(grid.to_cells(_unwrapped(xs, grid), ys))
    inside = ((cells >= 0) & (cells < grid.shape)).all(axis=1, keepdims=True)
    return np.where(inside, cells, -1).astype(np.intp)


def _unwrapped(xs: NDArray[np.float64], grid: Grid) -> NDArray[np.float64]:
    """Counts longitudes as a grid does that reaches past the 180th meridian."""
    west, _, east, _ = grid.bounds
    if not grid.crs.is_geographic or (west >= -180 and east <= 180):
        return xs
    with np.errstate(invalid="ignore"):
        return xs + 360 * np.round(((west + east) / 2 - xs) / 360)


def in_cells(features: gpd.GeoDataFrame, grid: Grid) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """Cuts features to a grid, with x as the column and y as the row.

    Returns:
        The shapes, and the share of each one's area that is inside the grid.
    """
    shapes = shapely.force_2d(np.array(features.geometry))
    shapes[shapely.is_missing(shapes)] = shapely.Polygon()
    shapes = shapely.make_valid(shapes)
    share = np.ones(len(shapes))
    assert features.crs is not None
    if features.crs != grid.crs:
        # What is far away may have no place in the grid's projection.
        west, south, east, north = grid.bounds_in(features.crs)
        if west < east and np.isfinite([west, south, east, north]).all():
            near = shapely.box(west, south, east, north).buffer((east - west) / 50, 1)
            shapes, share = _cut(shapes, near)
        # A long straight edge bends in another projection, so give it a corner every kilometre.
        shapes = shapely.segmentize(shapes, 0.01 if features.crs.is_geographic else 1000)
        shapes = np.array(gpd.GeoSeries(shapes, crs=features.crs).to_crs(grid.crs))

    def to_cells(points: NDArray[np.float64]) -> NDArray[np.float64]:
        rows, cols = grid.to_cells(_unwrapped(points[:, 0], grid), points[:, 1])
        return np.column_stack([cols, rows])

    shapes = shapely.make_valid(shapely.transform(shapes, to_cells))
    shapes, inside = _cut(shapes, shapely.box(0, 0, *grid.shape[::-1]))
    return shapes, share * inside


def _cut(shapes: NDArray[Any], frame: shapely.Polygon) -> tuple[NDArray[Any], NDArray[np.float64]]:
    shapely.prepare(frame)
    crossing = ~shapely.covers(frame, shapes)
    cut = shapes.copy()
    cut[crossing] = shapely.intersection(shapes[crossing], frame)
    whole = shapely.area(shapes)
    left = (~shapely.is_empty(cut)).astype(np.float64)
    return cut, np.divide(shapely.area(cut), whole, out=left, where=whole > 0)
