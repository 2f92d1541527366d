"""A coverage's answer as rasters and GeoDataFrames, each made when it is first asked for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio.features
import shapely

from gridsolve.gis._files import PathLike, write_layers
from gridsolve.gis._raster import Raster

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    import gridsolve
    from gridsolve.gis._demand import Demand
    from gridsolve.gis._ground import Ground
    from gridsolve.gis._places import Places
    from gridsolve.gis._reader import Reader

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Question:
    """What was asked, lined up on one grid. `names` are those of the stations."""

    reader: Reader
    ground: Ground
    demand: Demand
    stations: Places | None
    destinations: Places | None
    candidates: Places | None
    names: NDArray[Any] | None


class Coverage:
    """Who is served from where, on the map.

    Every layer is in the grid's coordinate system. It keeps the columns of the input that it is
    about, and one that has the name of a new column gets `_input` after its own.

    Attributes:
        grid: The cells that all inputs were aligned to.
        unit: Of distances: "m", a time such as "min", or None if `costs` states none.
        summary: The totals. With weights, thresholds or zones, `summary.demand` counts the people.
        arrays: The answer as `Client.coverage` gave it. Its `sites` has the proof of a siting.
    """

    def __init__(self, arrays: gridsolve.Coverage, question: Question) -> None:
        self.grid, self.unit = question.reader.grid, question.ground.unit
        self.summary, self.arrays = arrays.summary, arrays
        self._map, self._inputs = question.reader.map, frozenset(question.reader.inputs)
        self._question, self._demand = question, question.demand

    @cached_property
    def distances(self) -> Raster:
        """Each cell's distance to the nearest station, or NaN where it is not reached."""
        return self._raster(self.arrays.distances, self.unit)

    @cached_property
    def nearest(self) -> Raster:
        """Each cell's station, by the `station` column of `loads`, or -1."""
        return self._raster(_given(self.arrays.nearest, "include_nearest"))

    @cached_property
    def backup_distances(self) -> Raster:
        """As `distances`, for each cell's second station."""
        return self._raster(_given(self.arrays.backup_distances, "include_backup"), self.unit)

    @cached_property
    def backup(self) -> Raster:
        """As `nearest`, for each cell's second station."""
        return self._raster(_given(self.arrays.backup, "include_backup"))

    @cached_property
    def served(self) -> Raster:
        """The part of each cell's weight that the stations' capacities serve."""
        return self._raster(_given(self.arrays.served, "assignment"))

    @cached_property
    def access(self) -> Raster:
        """Each cell's score: the capacity in its reach, for each unit of weight."""
        return self._raster(_given(self.arrays.access, "access"))

    @cached_property
    def costs(self) -> Raster:
        """The cost of a metre on the flat, with roads and barriers, or NaN on an obstacle."""
        return Raster(self._question.ground.costs(), self.grid, inputs=self._inputs)

    @cached_property
    def weights(self) -> Raster:
        """Each cell's weight, as aligned."""
        if not isinstance(weights := _given(self._demand.weights, "weights"), np.ndarray):
            raise AttributeError("the weights are on the server")
        return self._raster(weights)

    @cached_property
    def loads(self) -> gpd.GeoDataFrame:
        """A point for each station, with what it serves. Those that siting chose are `new`."""
        old, table = self._question.stations, self._table("station_loads")
        frames = [] if old is None else [old.points]
        if self.arrays.sites is not None:
            frames.append(new := self._site_places())
            table["new"] = np.arange(len(table)) >= len(table) - len(new)
        if self._demand.studied is not None:
            table["cells"] = np.bincount(self.nearest.values.ravel() + 1, None, len(table) + 1)[1:]
        plain = pd.concat(map(_with_plain_geometry, frames), ignore_index=len(frames) > 1)
        loads = self._joined(gpd.GeoDataFrame(plain), table)
        return loads[table["row"].to_numpy() >= 0]

    @cached_property
    def service_areas(self) -> gpd.GeoDataFrame:
        """As `loads`, with the cells that each station serves in place of its point."""
        return self.loads.set_geometry(self._outlines("service_area", self.loads["station"]))

    @cached_property
    def isochrones(self) -> gpd.GeoDataFrame:
        """For each `threshold`, all the ground that near or nearer, and the weight `within` it."""
        thresholds = _given(self.arrays.thresholds or None, "thresholds")
        within = _given(self.summary.demand, "thresholds").within
        table = pd.DataFrame({"threshold": thresholds, "within": within})
        return self._joined(self._frame(self._outlines("isochrone", table["threshold"])), table)

    @cached_property
    def districts(self) -> gpd.GeoDataFrame:
        """Each zone, with its `total` weight, and how much and what share is within each threshold.

        The figures of a polygon that holds no cell's centre are NaN.
        """
        zones, table = _given(self._demand.zones, "zones"), self._table("zones")
        for name in table.filter(regex="^within_"):
            table[f"share_{name}"] = table[name] / table["total"]
        if self._demand.districts is None:
            return self._joined(self._frame(self._zone_outlines(zones, table["zone"])), table)
        polygons = self._demand.districts.to_crs(self.grid.crs)
        table = table.set_index("zone").reindex(pd.RangeIndex(len(polygons), name="zone"))
        return self._joined(polygons, table.reset_index())

    @cached_property
    def sites(self) -> gpd.GeoDataFrame:
        """A point for each place that siting chose, with its `gain` and what it serves."""
        places = self._site_places()
        table = self._table("station_loads").tail(len(places))
        return self._joined(places, table.assign(gain=self.arrays.table("sites")["gain"]))

    @cached_property
    def routes(self) -> gpd.GeoDataFrame:
        """A line to each destination from its `station`, or no geometry if it is not reached."""
        places = _given(self._question.destinations, "destinations").points
        # A line needs two points, even where the destination is in its station's cell.
        lines = [
            shapely.LineString(np.resize(route, (max(2, len(route)), 2))[:, ::-1] + 0.5)
            if len(route)
            else None
            for route in self.arrays.routes or ()
        ]
        shapes = gpd.array.from_shapely(self.grid.place(np.array(lines, object)), self.grid.crs)
        table = self._table("trips").replace(np.inf, np.nan)
        if (names := self._station_names()) is not None:
            table["station_name"] = names.reindex(table["station"]).to_numpy()
        return self._joined(places.set_geometry(shapes), table)

    def to_geopackage(self, path: PathLike, layers: Sequence[str] | None = None) -> None:
        """Writes some layers, by default all that the question gave. The file keeps its others."""
        asked = {
            "loads": True,
            "service_areas": self.arrays.geojson is not None,
            "isochrones": self.arrays.geojson is not None and bool(self.arrays.thresholds),
            "districts": self._demand.zones is not None,
            "sites": self.arrays.sites is not None,
            "routes": self._question.destinations is not None,
        }
        known = [name for name, given in asked.items() if given]
        if unknown := set(layers or ()) - set(known):
            raise ValueError(f"there is no layer {min(unknown)!r}; choose among {known}")
        write_layers(path, {name: getattr(self, name) for name in layers or known}, self._inputs)

    def _raster(self, values: NDArray[Any], unit: str | None = None) -> Raster:
        nodata = np.nan if values.dtype.kind == "f" else -1
        shown = np.isfinite(values) & (
            True if self._demand.studied is None else self._demand.studied
        )
        return Raster(np.where(shown, values, nodata), self.grid, nodata, unit, self._inputs)

    def _table(self, name: Any) -> pd.DataFrame:
        # A layer's shapes say where it is.
        return pd.DataFrame(self.arrays.table(name)).drop(columns=["lat", "lon"], errors="ignore")

    def _outlines(self, kind: str, keys: pd.Series[Any]) -> Any:
        found = self._map.outlines(_given(self.arrays.geojson, "outlines"), kind, str(keys.name))
        shapes = np.array([found.get(key) for key in keys], object)
        if self._demand.study_area is not None:
            shapes = shapely.buffer(shapely.intersection(shapes, self._demand.study_area), 0)
        return gpd.array.from_shapely(shapes, self.grid.crs)

    def _zone_outlines(self, zones: Any, numbers: pd.Series[Any]) -> list[Any]:
        """Turns the caller's own raster of zones into polygons. A held one has none."""
        pieces: list[list[Any]] = [[] for _ in numbers]
        if isinstance(zones, np.ndarray):
            labels = np.searchsorted(numbers, zones).astype(np.int32)
            for piece, label in rasterio.features.shapes(
                labels, zones >= 0, 4, self.grid.transform
            ):
                pieces[int(label)].append(shapely.geometry.shape(piece))
        return [shapely.MultiPolygon(parts) if parts else None for parts in pieces]

    def _station_names(self) -> pd.Series[Any] | None:
        """Returns the names that there are, by station number."""
        question, sites = self._question, self.arrays.sites
        names = {} if question.names is None else dict(enumerate(question.names))
        if sites and question.candidates and (new := question.candidates.names(None)) is not None:
            first = self.summary.stations - len(sites.candidate_indices)
            names |= dict(enumerate(new[sites.candidate_indices], first))
        return pd.Series(names, dtype=object) if names else None

    def _site_places(self) -> gpd.GeoDataFrame:
        sites = _given(self.arrays.sites, "siting")
        if self._question.candidates is not None:
            return self._question.candidates.points.iloc[sites.candidate_indices]
        return self._frame(self.grid.place(shapely.points(sites.positions[:, ::-1] + 0.5)))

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
