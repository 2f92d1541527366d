"""A grid as the service is told of it, and shapes to and from the service's GeoJSON."""

from __future__ import annotations

import json
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyproj
import shapely
from rasterio.transform import Affine

from gridsolve._arguments.maps import Placement
from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _burn
from gridsolve.gis._grid import Grid

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve._answers.catalog import NamedGrid

# A straight line on the grid bends in degrees, so it gets a vertex every so many cells.
_LONGEST_EDGE = 4
# In degrees of longitude: an edge that spans more is not straight enough.
_WIDEST_EDGE = 2
# A vertex this near to a cell's corner or centre is there but for the GeoJSON's rounding.
_ROUNDING = 0.02


@dataclass(frozen=True)
class Map:
    """A grid, and its coordinate system as the service has it."""

    grid: Grid
    placement: Placement

    @classmethod
    def of(cls, grid: Grid) -> Map:
        """Places an upright grid."""
        system = pyproj.CRS(grid.crs).to_2d()
        width, _, left, _, height, top = grid.transform[:6]
        unit = system.axis_info[0].unit_conversion_factor
        if system.geodetic_crs is None:
            # A site plan is nowhere, so any place where lengths are true will do.
            origin = f"+x_0={left * unit} +y_0={top * unit} +to_meter={unit}"
            crs = f"+proj=tmerc {origin} +datum=WGS84"
        else:
            crs = _proj_string(system, grid)
        scale = round(np.degrees(unit), 12) if system.is_geographic else 1
        return cls(grid, Placement(crs, *(scale * side for side in (left, top, width, -height))))

    @classmethod
    def held(cls, named: NamedGrid, name: str) -> Map:
        """Takes the place of a grid that the server holds."""
        at = named.placement
        if at is None or not at.crs:
            raise InvalidArgumentError(f"{name}: the server's {named.name} is not a map", name)
        transform = Affine(at.cell_width, 0, at.left, 0, -at.cell_height, at.top)
        return cls(Grid(at.crs, transform, named.shape), at)

    def to_geojson(self, shapes: NDArray[Any]) -> str:
        """Writes shapes that are in columns and rows."""
        at = self.placement

        def move(cells: NDArray[Any]) -> NDArray[np.float64]:
            xs, ys = at.left + cells[:, 0] * at.cell_width, at.top - cells[:, 1] * at.cell_height
            return np.column_stack(self._to_degrees.transform(xs, ys))

        moved = shapely.transform(shapely.segmentize(shapes, _LONGEST_EDGE), move)
        lonlat, part = shapely.get_coordinates(shapely.get_parts(moved), return_index=True)
        with np.errstate(invalid="ignore"):
            is_smooth = (abs(np.diff(lonlat[:, 0])) < _WIDEST_EDGE)[np.diff(part) == 0].all()
        if not is_smooth:
            # It passes a pole, the 180th meridian or the Earth's rim, so list its cells.
            centres = move(np.argwhere(_burn.touched(shapes, self.grid.shape))[:, ::-1] + 0.5)
            moved = np.array([shapely.multipoints(centres[np.isfinite(centres).all(axis=1)])])
        return str(shapely.to_geojson(shapely.GeometryCollection(list(moved))))

    def outlines(self, geojson: str, kind: str, key: str) -> dict[Any, Any]:
        """Reads one kind of the service's polygons, by a property, in the grid's coordinates."""
        return {
            feature["properties"][key]: self._on_grid(shapely.geometry.shape(feature["geometry"]))
            for feature in json.loads(geojson)["features"]
            if feature["properties"]["kind"] == kind
        }

    def _on_grid(self, outline: Any) -> Any:
        at, to_degrees = self.placement, self._to_degrees
        rows, cols = self.grid.shape
        middle = at.left + at.cell_width * cols / 2
        # A map of the world may have its own edge elsewhere than GeoJSON's.
        edge = to_degrees.transform(middle, at.top - at.cell_height * rows / 2)[0] % 360 - 180
        if outline.bounds[0] < edge < outline.bounds[2]:
            outline = outline.difference(shapely.box(edge - 1e-9, -90, edge + 1e-9, 90))
        parts = shapely.get_parts(outline)
        lonlat, part = shapely.get_coordinates(parts, return_index=True)
        xs, ys = to_degrees.transform(lonlat[:, 0], lonlat[:, 1], direction="INVERSE")
        if self.grid.crs.is_geographic:
            centres = np.bincount(part, xs) / np.bincount(part)
            xs = xs + 360 * np.round((middle - centres) / 360)[part]
        cells = np.array([(at.top - ys) / at.cell_height, (xs - at.left) / at.cell_width])
        halves = np.round(2 * cells) / 2
        cells = np.where(abs(cells - halves) < _ROUNDING, halves, cells)
        parts = shapely.set_coordinates(parts, np.column_stack(self.grid.to_map(*cells)))
        whole = shapely.MultiPolygon(list(parts))
        if whole.is_valid:
            return whole
        # The pieces on the two sides of the 180th meridian may meet again.
        joined = shapely.union_all(shapely.buffer(parts, 0))
        return shapely.MultiPolygon(list(shapely.get_parts(joined)))

    @cached_property
    def _to_degrees(self) -> pyproj.Transformer:
        return pyproj.Transformer.from_crs(self.placement.crs, 4326, always_xy=True)


def _proj_string(system: pyproj.CRS, grid: Grid) -> str:
    """Spells a system out, with the datum's shift that PROJ has at the middle of the grid.

    The service then needs to know neither the system's code nor its datum.
    """
    with warnings.catch_warnings():
        # It warns of losing the datum.
        warnings.simplefilter("ignore", UserWarning)
        text = re.sub(r" \+(type=crs|no_defs|wktext)", "", system.to_proj4())
    if "+datum=WGS84" in text or "+nadgrids=@null" in text:
        return text
    assert system.ellipsoid is not None
    axes = f"+a={system.ellipsoid.semi_major_metre} +b={system.ellipsoid.semi_minor_metre}"
    text = re.sub(r" \+(datum|ellps|towgs84|nadgrids|a|b|R|rf|f)=\S+", "", text) + f" {axes}"

    middle = grid.to_map(grid.shape[0] / 2, grid.shape[1] / 2)
    own, true = (
        pyproj.Transformer.from_crs(system, degrees, always_xy=True).transform(*middle)
        for degrees in (f"+proj=longlat {axes}", 4326)
    )
    if np.allclose(own, true, rtol=0, atol=1e-9):
        return f"{text} +nadgrids=@null"
    start, end = (
        pyproj.Transformer.from_pipeline(f"+proj=cart {ellipsoid}").transform(*place, 0)
        for ellipsoid, place in ((axes, own), ("+ellps=WGS84", true))
    )
    return f"{text} +towgs84={','.join(f'{shift:.3f}' for shift in np.subtract(end, start))}"
