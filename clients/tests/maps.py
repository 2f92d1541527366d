"""A small map for the tests of `gis`. Its shapes count in cells: x is the column, and y the row."""

import geopandas as gpd
import numpy as np
from shapely import Point

from gridsolve import gis

GRID = gis.Grid.from_bounds((500_000, 5_000_000, 502_000, 5_002_000), 100, 32633)
CORNER = Point(0.5, 0.5)


def features(*shapes, crs=32633, **columns):
    placed = gpd.GeoSeries(shapes, crs=32633).affine_transform([100, 0, 0, -100, 5e5, 5_002_000])
    return gpd.GeoDataFrame(columns, geometry=placed.to_crs(crs))


def raster(values, unit=None):
    return gis.Raster(np.broadcast_to(values, GRID.shape), GRID, unit=unit)


def asking(client):
    """Returns `gis.coverage` on the grid, by default from a station in its corner."""

    def ask(stations=None, **options):
        stations = features(CORNER) if stations is None else stations
        return gis.coverage(client, stations, **{"grid": GRID} | options)

    return ask
