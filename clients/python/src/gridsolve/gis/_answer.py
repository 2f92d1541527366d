"""A coverage's answer as rasters and GeoDataFrames, each made when it is first asked for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from gridsolve.gis import _burn
from gridsolve.gis._files import PathLike, replacing
from gridsolve.gis._raster import Raster

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    import gridsolve
    from gridsolve.gis._grid import Grid

_T = TypeVar("_T")
# A threshold reaches this much farther, as the contract has it.
_REACH = 1 + 1e-12


@dataclass(frozen=True)
class Inputs:
    """What was asked, aligned to one grid. Places are points in its coordinate system."""

    grid: Grid
    costs: NDArray[np.float64]
    weights: NDArray[np.float64] | None
    zones: NDArray[np.integer[Any]] | None
    thresholds: tuple[float, ...]
    stations: gpd.GeoDataFrame | None
    destinations: gpd.GeoDataFrame | None
    candidates: gpd.GeoDataFrame | None
    districts: gpd.GeoDataFrame | None


class Coverage:
    """Who is served from where, on the map.

    Every layer is in the grid's coordinate system. It keeps the columns of the input that it is
    about, and one that has the name of a new column gets `_input` after its own.

    Attributes:
        grid: The cells that all inputs were aligned to.
        summary: The totals. With weights, thresholds or zones, `summary.demand` counts the people.
        arrays: The answer as `Client.coverage` gave it. Its `sites` has the proof of a siting.
    """

    def __init__(self, arrays: gridsolve.Coverage, inputs: Inputs) -> None:
        self.grid = inputs.grid
        self.summary = arrays.summary
        self.arrays = arrays
        self._inputs = inputs

    @cached_property
    def distances(self) -> Raster:
        """Each cell's distance to the nearest station, or NaN where it is not reached."""
        return self._finite(self.arrays.distances)

    @cached_property
    def nearest(self) -> Raster:
        """Each cell's station, by the `station` column of `loads`, or -1."""
        return Raster(_given(self.arrays.nearest, "include_nearest"), self.grid, -1)

    @cached_property
    def backup_distances(self) -> Raster:
        """As `distances`, for each cell's second station."""
        return self._finite(_given(self.arrays.backup_distances, "include_backup"))

    @cached_property
    def backup(self) -> Raster:
        """As `nearest`, for each cell's second station."""
        return Raster(_given(self.arrays.backup, "include_backup"), self.grid, -1)

    @cached_property
    def costs(self) -> Raster:
        """The cost of a metre, with roads and barriers burnt in, or NaN on an obstacle."""
        return self._finite(self._inputs.costs)

    @cached_property
    def weights(self) -> Raster:
        """Each cell's weight, as aligned."""
        return Raster(_given(self._inputs.weights, "weights"), self.grid)

    @cached_property
    def loads(self) -> gpd.GeoDataFrame:
        """A point for each station, with what it serves. Those that siting chose are `new`."""
        old, table = self._inputs.stations, pd.DataFrame(self.arrays.table("station_loads"))
        if self.arrays.sites is None:
            return self._joined(self._frame([]) if old is None else old, table)
        new = self._site_places()
        table["new"] = np.arange(len(table)) >= len(table) - len(new)
        frames = [_with_plain_geometry(frame) for frame in (old, new) if frame is not None]
        return self._joined(gpd.GeoDataFrame(pd.concat(frames, ignore_index=True)), table)

    @cached_property
    def service_areas(self) -> gpd.GeoDataFrame:
        """As `loads`, with the cells that each station serves in place of its point."""
        areas = self._on_map(_burn.outline(self.nearest.values, len(self.loads)))
        return self.loads.set_geometry(gpd.array.from_shapely(areas, self.grid.crs))

    @cached_property
    def isochrones(self) -> gpd.GeoDataFrame:
        """For each `threshold`, all the ground that near or nearer, and the weight `within` it."""
        thresholds = _given(self._inputs.thresholds or None, "thresholds")
        reached = (self.arrays.distances <= limit * _REACH for limit in thresholds)
        areas = np.concatenate([_burn.outline(near.astype(np.int32) - 1, 1) for near in reached])
        within = _given(self.summary.demand, "thresholds").within
        table = pd.DataFrame({"threshold": thresholds, "within": within})
        return self._joined(self._frame(self._on_map(areas)), table)

    @cached_property
    def districts(self) -> gpd.GeoDataFrame:
        """Each zone, with its `total` weight and how much of that is within each threshold."""
        zones = _given(self._inputs.zones, "zones")
        table = pd.DataFrame(self.arrays.table("zones"))
        if self._inputs.districts is None:
            positions = np.where(zones < 0, -1, np.searchsorted(table["zone"], zones))
            areas = self._on_map(_burn.outline(positions.astype(np.int32), len(table)))
            return self._joined(self._frame(areas), table)
        polygons = self._inputs.districts.to_crs(self.grid.crs)
        table = table.set_index("zone").reindex(pd.RangeIndex(len(polygons), name="zone"))
        table = table.fillna(dict.fromkeys(table.columns.drop("mean_distance"), 0))
        return self._joined(polygons, table.reset_index())

    @cached_property
    def sites(self) -> gpd.GeoDataFrame:
        """A point for each place that siting chose, with what it serves."""
        places = self._site_places()
        table = pd.DataFrame(self.arrays.table("station_loads")).tail(len(places))
        return self._joined(places, table)

    @cached_property
    def routes(self) -> gpd.GeoDataFrame:
        """A line to each destination from its `station`, or no geometry if it is not reached."""
        places = _given(self._inputs.destinations, "destinations")
        # A line needs two points, even where the destination is in its station's cell.
        lines = [
            shapely.LineString(np.resize(route, (max(2, len(route)), 2))[:, ::-1] + 0.5)
            if len(route)
            else None
            for route in self.arrays.routes or ()
        ]
        shapes = gpd.array.from_shapely(self._on_map(np.array(lines, object)), self.grid.crs)
        table = pd.DataFrame(self.arrays.table("trips")).replace(np.inf, np.nan)
        return self._joined(places.set_geometry(shapes), table)

    def to_geopackage(self, path: PathLike, layers: Sequence[str] | None = None) -> None:
        """Writes a new file with some layers, by default all that the question gave."""
        asked = {
            "loads": True,
            "service_areas": True,
            "isochrones": bool(self._inputs.thresholds),
            "districts": self._inputs.zones is not None,
            "sites": self.arrays.sites is not None,
            "routes": self._inputs.destinations is not None,
        }
        known = [name for name, given in asked.items() if given]
        if unknown := set(layers or ()) - set(known):
            raise ValueError(f"there is no layer {min(unknown)!r}; choose among {known}")
        with replacing(path) as partial:
            for name in layers or known:
                # An input's own `fid` column need not be unique or whole, as the file's must.
                getattr(self, name).to_file(partial, layer=name, driver="GPKG", FID="feature_id")

    def _finite(self, values: NDArray[np.float64]) -> Raster:
        return Raster(np.where(np.isinf(values), np.nan, values), self.grid)

    def _site_places(self) -> gpd.GeoDataFrame:
        sites = _given(self.arrays.sites, "siting")
        if self._inputs.candidates is not None:
            return self._inputs.candidates.iloc[sites.candidate_indices]
        return self._frame(self._on_map(np.array(shapely.points(sites.positions[:, ::-1] + 0.5))))

    def _on_map(self, shapes: NDArray[Any]) -> NDArray[Any]:
        """Moves shapes from columns and rows to the grid's coordinates."""
        return shapely.transform(
            shapes, lambda cells: np.column_stack(self.grid.to_map(cells[:, 1], cells[:, 0]))
        )

    def _frame(self, shapes: Any) -> gpd.GeoDataFrame:
        return gpd.GeoDataFrame(geometry=list(shapes), crs=self.grid.crs)

    @staticmethod
    def _joined(features: gpd.GeoDataFrame, table: pd.DataFrame) -> gpd.GeoDataFrame:
        """Adds a table's columns to features in the same order, which keep their index."""
        features = _with_plain_geometry(features)
        # A GeoPackage's columns must differ in more than letter case.
        taken = {name: f"{name}_input" for name in features if str(name).lower() in table}
        columns = {str(name): table[name].to_numpy() for name in table}
        return gpd.GeoDataFrame(features.rename(columns=taken).assign(**columns))


def _with_plain_geometry(features: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Keeps only the active column of shapes, as `geometry`."""
    others = features.columns[features.dtypes == "geometry"]
    return gpd.GeoDataFrame(features.drop(columns=others), geometry=features.geometry.array)


def _given(value: _T | None, argument: str) -> _T:
    if value is None:
        raise AttributeError(f"this part of the answer needs the argument {argument}")
    return value
