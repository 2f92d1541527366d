"""One call's inputs, each read and brought to one grid."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gridsolve
from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _align, _features, _tables
from gridsolve.gis._files import Source, is_path
from gridsolve.gis._grid import MOST_CELLS, coincide, upright
from gridsolve.gis._notes import warn
from gridsolve.gis._placement import Map
from gridsolve.gis._raster import Raster, grid_of

if TYPE_CHECKING:
    from collections.abc import Mapping

    import geopandas as gpd
    import pandas as pd

_RASTERS = ("costs", "land_cover", "obstacles", "elevations", "weights", "zones")
_WITH_UNITS = ("costs", "elevations", "weights", "speeds", "road_speeds", "delays")


class Reader:
    """Reads a call's arguments by name.

    Attributes:
        given: The arguments that are set.
        map: The cells to work on, and their place.
        grid: Those cells.
        units: What the caller says that its inputs are in.
        inputs: The files that have been read.
        is_held: Whether the cells are those of a grid that the server holds.
    """

    def __init__(self, client: gridsolve.Client, given: Mapping[str, Any]) -> None:
        self._client, self.given = client, given
        self.inputs: set[Source] = set()
        self.units: Mapping[str, str] = self._by_argument("units", _WITH_UNITS)
        self._nodata: Mapping[str, float] = self._by_argument("nodata", _RASTERS)
        rasters = [name for name in ("grid", *_RASTERS) if self.is_raster(name)]
        if not rasters:
            raise InvalidArgumentError(
                "no raster gives the cells; set grid=gis.Grid.from_bounds(bounds, resolution, crs)",
                "grid",
            )
        # A held grid cannot be resampled, so the others follow it.
        held = [name for name in rasters if _held_name(given[name])]
        first = held[0] if held and "grid" not in given else rasters[0]
        if first in held:
            self.map = Map.held(self._entry(first), first)
        else:
            grid = upright(grid_of(given[first], first))
            if not grid.transform.b == grid.transform.d == 0:
                raise InvalidArgumentError(
                    f"{first} is rotated; choose upright cells, such as "
                    "grid=gis.read_raster(...).grid.reprojected()",
                    first,
                )
            if grid.shape[0] * grid.shape[1] > MOST_CELLS:
                raise InvalidArgumentError(
                    f"{first} has over 2^30 cells; set a smaller grid", first
                )
            self.map = Map.of(grid)
        self.grid, self.is_held = self.map.grid, bool(set(held) - {"grid"})
        for name in held:
            if not coincide((own := Map.held(self._entry(name), name)).grid, self.grid):
                raise InvalidArgumentError(
                    f"{name} is held by the server, on other cells than those of {first}", name
                )
            self.map = own

    def is_raster(self, name: str) -> bool:
        """Tells whether an argument is given, and as a raster."""
        source = self.given.get(name)
        return source is not None and bool(_held_name(source) or not _features.are_features(source))

    def held(self, name: str) -> gridsolve.NamedGrid | None:
        """Returns the server's entry for an argument, if that names a grid which it holds."""
        if not _held_name(self.given.get(name)):
            return None
        if name in self.units or name in self._nodata:
            raise InvalidArgumentError(
                f"{name} is held, so it has the server's unit and nodata", name
            )
        return self._entry(name)

    def part(self, name: str, kind: _align.Kind) -> Raster:
        """Reads what lies under the grid of a raster, in its own cells."""
        if self.held(name):
            raise InvalidArgumentError(f"{name} cannot be a grid that the server holds here", name)
        unit, nodata = self.units.get(name), self._nodata.get(name)
        part = _align.read_under(self.given[name], self.grid, kind, name, unit, nodata)
        self.inputs |= part.inputs
        return part

    def cells(self, name: str, kind: _align.Kind) -> Any:
        """Reads a raster into the grid's cells, with NaN where it has no data."""
        return _align.resample(self.part(name, kind), self.grid, kind, name)

    def features(self, name: str, source: Any = None) -> gpd.GeoDataFrame:
        """Reads an argument's features, or others under its name, in their own system."""
        source = self.given[name] if source is None else source
        if is_path(source):
            source = self.table(name, source)
        return _features.as_features(source, name, self.grid)

    def table(self, name: str, path: Any) -> pd.DataFrame:
        """Reads a table, or a file of features."""
        layer = None
        if _features.is_table(path):
            table = _tables.read_table(path, name)
        else:
            table, layer = _features.read_layer(path, name)
        file = Path(path).absolute()
        self.inputs.add(Source(file, layer if file.suffix.lower() == ".gpkg" else None))
        if file.suffix.lower() == ".shp":
            self.inputs |= {
                Source(file.with_suffix(end)) for end in (".shx", ".dbf", ".prj", ".cpg")
            }
        return table

    def misplaced(self, name: str, fault: str) -> None:
        """Refuses a part of an input that cannot be used, unless it may be left out."""
        if not self.given.get("skip_misplaced"):
            raise InvalidArgumentError(
                f"{name}: {fault}; skip_misplaced=True goes on without", name
            )
        warn(f"{name}: {fault}; going on without, as skip_misplaced asks")

    def _by_argument(self, name: str, known: tuple[str, ...]) -> Any:
        mapping = self.given.get(name, {})
        # The candidates' delays have the unit of the stations'.
        given = {*self.given, *["delays"] * ("siting" in self.given)}
        if not hasattr(mapping, "keys") or not set(mapping) <= given.intersection(known):
            raise InvalidArgumentError(
                f"{name} is a mapping from arguments that are given, among {', '.join(known)}", name
            )
        return mapping

    @cached_property
    def _catalog(self) -> dict[str, gridsolve.NamedGrid]:
        return self._client.list_grids(timeout=self.given.get("timeout"))

    def _entry(self, name: str) -> gridsolve.NamedGrid:
        wanted = _held_name(self.given[name])
        if wanted is None or wanted not in self._catalog:
            held = ", ".join(self._catalog) or "none"
            raise InvalidArgumentError(
                f"{name}: the server holds no {wanted!r}; it has {held}", name
            )
        return self._catalog[wanted]


def _held_name(source: object) -> str | None:
    if isinstance(source, gridsolve.Named):
        return source.name
    return source[5:] if isinstance(source, str) and source.startswith("name:") else None
