"""Points, lines and polygons: reading them, and bringing them to a grid's coordinates."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pyproj
import shapely

from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _tables
from gridsolve.gis._files import PathLike, is_path
from gridsolve.gis._notes import listed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve.gis._grid import Grid

FeaturesLike: TypeAlias = "PathLike | gpd.GeoDataFrame | gpd.GeoSeries | pd.DataFrame"

_MULTIPOINT = 4
_TABLES = (".csv", ".tsv", ".txt")
_DEGREES = (("lon", "longitude", "lng", "long"), ("lat", "latitude"))
_MAP_UNITS = (("x", "east", "easting"), ("y", "north", "northing"))


def are_features(source: Any) -> bool:
    """Tells features from a raster."""
    if not is_path(source):
        return isinstance(source, pd.DataFrame | gpd.GeoSeries)
    try:
        return is_table(source) or len(pyogrio.list_layers(source)) > 0
    except pyogrio.errors.DataSourceError:
        return False


def is_table(path: PathLike) -> bool:
    """Tells a table of text from a file for GDAL."""
    return Path(path).suffix.lower() in _TABLES


def read_layer(path: PathLike, name: str) -> tuple[pd.DataFrame, str]:
    """Reads a file's one layer that has rows, and returns it with its name."""
    try:
        layers = [layer for layer, _ in pyogrio.list_layers(path) if layer != "layer_styles"]
    except pyogrio.errors.DataSourceError as error:
        raise InvalidArgumentError(
            f"{name}: GDAL cannot read {path}; pass its places as a DataFrame, or a file inside an "
            f'archive as "sites.zip!folder/sites.shp" ({error})',
            name,
        ) from None
    if len(layers) > 1:
        layers = [x for x in layers if len(gpd.read_file(path, layer=x, rows=1))] or layers[:1]
    if len(layers) != 1:
        raise InvalidArgumentError(
            f"{name}: {path} has the layers {listed(layers)}; pass one, as "
            "geopandas.read_file(path, layer=...)",
            name,
        )
    return gpd.read_file(path, layer=layers[0]), layers[0]


def as_features(source: Any, name: str, grid: Grid) -> gpd.GeoDataFrame:
    """Returns features or a table of places as features with a coordinate system."""
    if isinstance(source, gpd.GeoSeries):
        source = gpd.GeoDataFrame(geometry=source)
    if not isinstance(source, pd.DataFrame):
        raise InvalidArgumentError(
            f"{name} is a {type(source).__name__}; give a path, a GeoDataFrame or a DataFrame", name
        )
    features = source if isinstance(source, gpd.GeoDataFrame) else _places(source, name)
    return features if features.crs else features.set_crs(_system(features, name, grid))


def _places(table: pd.DataFrame, name: str) -> gpd.GeoDataFrame:
    for names, crs in ((_DEGREES, 4326), (_MAP_UNITS, None)):
        columns = [_tables.find_column(table, *axis) for axis in names]
        if None not in columns:
            xs, ys = (_tables.numbers(table, column, name) for column in columns)
            points = np.array(shapely.points(xs, ys))
            if crs:
                # 0, 0 stands for a place that is not known.
                points[(xs == 0) & (ys == 0)] = None
            return gpd.GeoDataFrame(table.copy(), geometry=points, crs=crs)
    raise InvalidArgumentError(
        f"{name} needs the columns lon and lat, or x and y; it has {listed(table.columns)}", name
    )


def _system(features: gpd.GeoDataFrame, name: str, grid: Grid) -> Any:
    """Returns the grid's system for bare coordinates, or degrees if only those are on the grid."""
    xs, ys = shapely.get_coordinates(np.array(features.geometry)).T
    if not grid.crs.is_projected:
        return grid.crs
    to_grid = pyproj.Transformer.from_crs(4326, grid.crs, always_xy=True)
    own, degrees = (
        (_cells_at(*xy, grid) >= 0).any() for xy in ((xs, ys), to_grid.transform(xs, ys))
    )
    if own and degrees and (abs(xs) <= 360).all() and (abs(ys) <= 90).all():
        raise InvalidArgumentError(
            f"{name} names no coordinate system, and is on the grid both in degrees and in the "
            "grid's own; pass a GeoDataFrame with its crs",
            name,
        )
    return 4326 if degrees and not own else grid.crs


def as_points(
    features: gpd.GeoDataFrame, grid: Grid
) -> tuple[gpd.GeoDataFrame, NDArray[np.float64]]:
    """Returns each point of the features, and one on any other shape, such as a hospital's outline.

    Returns:
        The points, in the grid's system, and each one's share of its feature.
    """
    shapes = np.array(features.geometry)
    several = (shapely.get_type_id(shapes) == _MULTIPOINT) & ~shapely.is_empty(shapes)
    counts = np.where(several, shapely.get_num_geometries(shapes), 1)
    rows = np.repeat(np.arange(len(shapes)), counts)
    points = shapely.point_on_surface(shapes)[rows]
    points[several[rows]] = shapely.get_parts(shapes[several])
    placed = features.iloc[rows].set_geometry(gpd.array.from_shapely(points, features.crs))
    return placed if placed.crs == grid.crs else placed.to_crs(grid.crs), 1 / counts[rows]


def cells_of(points: gpd.GeoDataFrame, grid: Grid) -> NDArray[np.intp]:
    """Returns the (row, column) of each point, or -1s if it is blank or outside the grid."""
    xs, ys = shapely.bounds(np.array(points.geometry)).reshape(-1, 4).T[:2]
    return _cells_at(xs, ys, grid)


def _cells_at(xs: NDArray[np.float64], ys: NDArray[np.float64], grid: Grid) -> NDArray[np.intp]:
    cells = np.column_stack(grid.to_cells(grid.unwrapped(xs), ys))
    inside = ((cells >= 0) & (cells < grid.shape)).all(axis=1, keepdims=True)
    return np.where(inside, cells, -1).astype(np.intp)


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
        west, _, east, _ = grid.bounds
        # A line's far end must not be brought round the Earth to a grid that is nowhere near 180.
        xs = points[:, 0] if west >= -180 and east <= 180 else grid.unwrapped(points[:, 0])
        rows, cols = grid.to_cells(xs, points[:, 1])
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
