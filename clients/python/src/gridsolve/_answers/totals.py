"""Reads the part of a coverage stream that is neither tiles nor the matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._answers.coverage import (
    CoverageSummary,
    CoverageTotals,
    Demand,
    Reach,
    Served,
    Sites,
)
from gridsolve._arguments.places import LatLon

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    from gridsolve.v1 import grid_pb2, solver_pb2

_PLACE: list[Any] = [("position", "i4", 2), ("lat", "f8"), ("lon", "f8")]
_SERVED = np.dtype([("weight", "f8"), ("mean_distance", "f8")])
_TRIP = np.dtype([*_PLACE, ("station", "i4"), ("distance", "f8")])
# The same bytes as flat records, which are much quicker to fill one by one.
_FLAT_TRIP = np.dtype([("row", "i4"), ("col", "i4"), *_TRIP.descr[1:]])
_IMPLY_DEMAND = {"weights", "zones", "include_backup", "siting", "assignment", "access"}


def demand_dtype(thresholds: int) -> np.dtype[np.void]:
    """Returns the type of a demand in a table."""
    sums = [(name, "f8") for name in ("total", "on_obstacles", "reached", "mean_distance")]
    worst: list[Any] = [("max_distance", "f8"), ("farthest", "i4", 2)]
    return np.dtype([*sums, ("within", "f8", (thresholds,)), *worst])


def read_sites(sites: solver_pb2.Sites) -> Sites:
    """Reads the answer to `siting`."""
    chosen = np.array([_place(position) for position in sites.positions], _PLACE)
    on_map = not np.isnan(chosen["lat"]).all()
    return Sites(
        chosen["position"].copy(),
        np.array(sites.candidate_indices, np.int32),
        sites.before,
        sites.after,
        sites.bound,
        sites.optimal,
        sites.gap,
        np.array(sites.gains, np.float64),
        LatLon(chosen["lat"].copy(), chosen["lon"].copy()) if on_map else None,
    )


class TotalsReader:
    """Gathers one attempt's tables. Those of an attempt that breaks are dropped with it."""

    def __init__(self, wants: set[str], thresholds: tuple[float, ...]) -> None:
        self._wants, self._thresholds = wants, thresholds
        demand = demand_dtype(len(thresholds))
        loads: list[Any] = [("cells", "i8"), ("buildings", "i8")]
        zones: list[Any] = [("zone", "i8"), ("demand", demand)]
        if thresholds or wants & _IMPLY_DEMAND:
            loads.append(("demand", demand))
        if "include_backup" in wants:
            loads.append(("if_closed", demand))
        if "assignment" in wants:
            loads.append(("served", _SERVED))
            zones.append(("served", _SERVED))
        if "access" in wants:
            loads.append(("ratio", "f8"))
            zones.append(("mean_access", "f8"))
        self._load_fields, self._zone_fields = loads, zones
        self._loads, self._zones = [np.empty(0, _PLACE + loads)], [np.empty(0, zones)]
        self._trips = [np.empty(0, _TRIP)]
        self._routes: list[NDArray[Any]] = []
        self._pieces: list[NDArray[Any]] = []
        self._geojson: list[str] = []
        self._summary: CoverageSummary | None = None

    def read(self, event: solver_pb2.ComputeCoverageResponse) -> None:
        """Takes in an event, or skips it if it is of another kind."""
        match event.WhichOneof("event"):
            case "station_loads":
                loads = [
                    (*_place(load.position), *self._record(load, self._load_fields))
                    for load in event.station_loads.stations
                ]
                self._loads.append(np.array(loads, self._loads[0].dtype))
            case "zone_reports":
                zones = [self._record(zone, self._zone_fields) for zone in event.zone_reports.zones]
                self._zones.append(np.array(zones, self._zones[0].dtype))
            case "trips":
                self._read_trips(event.trips.trips)
            case "geojson":
                self._geojson.append(event.geojson)
            case "summary":
                self._summary = self._read_summary(event.summary)

    def totals(self, sites: Sites | None) -> CoverageTotals | None:
        """Returns all that was read, or None if the summary has not come."""
        if self._summary is None:
            return None
        wants = self._wants
        return CoverageTotals(
            self._summary,
            _joined(self._loads) if "include_station_loads" in wants else None,
            zones=np.concatenate(self._zones) if "zones" in wants else None,
            trips=_joined(self._trips) if "destinations" in wants else None,
            routes=self._routes if "include_routes" in wants else None,
            sites=sites,
            geojson="".join(self._geojson) or None,
            thresholds=self._thresholds,
        )

    def _read_trips(self, trips: Sequence[solver_pb2.Trip]) -> None:
        rows = (
            (*cell, lat, lon, trip.station, trip.distance)
            for trip in trips
            if not trip.continues
            for cell, lat, lon in [_place(trip.position)]
        )
        whole = np.fromiter(rows, _FLAT_TRIP).view(_TRIP)
        whole["distance"][whole["station"] < 0] = np.inf
        self._trips.append(whole)
        for trip in trips if "include_routes" in self._wants else ():
            if trip.leg_rows:
                self._pieces.append(np.array([trip.leg_rows, trip.leg_cols], np.float64).T)
            else:
                self._pieces.append(np.array([trip.route_rows, trip.route_cols], np.int32).T)
            if not trip.continues:
                self._routes.append(np.concatenate(self._pieces))
                self._pieces = []

    def _record(self, message: Any, fields: list[Any]) -> tuple[Any, ...]:
        """Returns a message's fields as a table holds them. NumPy stores None as NaN."""
        return tuple(self._entry(message, name) for name, _ in fields)

    def _entry(self, message: Any, name: str) -> Any:
        value = getattr(message, name)
        if name == "served":
            return value.weight, _optional(value, "mean_distance")
        if name in ("demand", "if_closed"):
            return (*self._sums(value), _place(value.farthest)[0])
        return _optional(message, name) if isinstance(value, float) else value

    def _sums(self, demand: solver_pb2.Demand) -> tuple[Any, ...]:
        mean, worst = _optional(demand, "mean_distance"), _optional(demand, "max_distance")
        within = tuple(demand.within[: len(self._thresholds)])
        return demand.total, demand.on_obstacles, demand.reached, mean, within, worst

    def _read_summary(self, summary: solver_pb2.CoverageSummary) -> CoverageSummary:
        demand = served = None
        if summary.HasField("demand"):
            demand = Demand(*self._sums(summary.demand) + _farthest(summary.demand.farthest))
        if summary.HasField("served"):
            served = Served(*self._entry(summary, "served"))
        return CoverageSummary(
            summary.stations,
            _reach(summary.cells),
            _reach(summary.buildings),
            demand,
            served,
            _optional(summary, "mean_access"),
            summary.misplaced,
        )


def _optional(message: Any, name: str) -> float | None:
    return getattr(message, name) if message.HasField(name) else None


def _place(position: grid_pb2.Position) -> tuple[tuple[int, int], float, float]:
    """Returns a position as `_PLACE` has it. The server sets `row` in every one that it sends."""
    cell = (position.row, position.col) if position.HasField("row") else (-1, -1)
    return (
        (cell, position.lat, position.lon) if position.HasField("lat") else (cell, np.nan, np.nan)
    )


def _farthest(position: grid_pb2.Position) -> tuple[tuple[int, int] | None, LatLon | None]:
    cell, lat, lon = _place(position)
    return cell if cell[0] >= 0 else None, None if np.isnan(lat) else LatLon(lat, lon)


def _reach(reach: solver_pb2.Reach) -> Reach:
    mean, worst = _optional(reach, "mean_distance"), _optional(reach, "max_distance")
    return Reach(reach.count, reach.reached, mean, worst, *_farthest(reach.farthest))


def _joined(parts: list[NDArray[np.void]]) -> NDArray[np.void]:
    """Joins the pieces of a table, which keeps `lat` and `lon` only on a map."""
    table = np.concatenate(parts)
    if not np.isnan(table["lat"]).all():
        return table
    kept = [name for name in table.dtype.names or () if name not in ("lat", "lon")]
    return table[kept].astype([(name, table.dtype[name]) for name in kept])
