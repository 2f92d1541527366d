"""Reads the part of a coverage stream that is not tiles."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._answers.coverage import CoverageSummary, CoverageTotals, Demand, Reach, Sites

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    from gridsolve._requests.coverage import CoverageRequest
    from gridsolve.v1 import solver_pb2

_POSITION = ("position", "i4", 2)
_TRIP = np.dtype([_POSITION, ("station", "i4"), ("distance", "f8")])
# Flat records are much quicker to fill one by one.
_TRIP_ENTRY = np.dtype(
    [("row", "i4"), ("col", "i4"), ("station", "i4"), ("distance", "f8"), ("continues", "?")]
)
_IMPLY_DEMAND = {"weights", "zones", "include_backup", "siting"}


def demand_dtype(thresholds: int) -> np.dtype[np.void]:
    """Returns the type of a demand in a table."""
    sums = [(name, "f8") for name in ("total", "on_obstacles", "reached", "mean_distance")]
    return np.dtype([*sums, ("within", "f8", (thresholds,))])


def read_sites(sites: solver_pb2.Sites) -> Sites:
    """Reads the answer to `siting`."""
    return Sites(
        np.array([(cell.row, cell.col) for cell in sites.positions], np.int32).reshape(-1, 2),
        np.array(sites.candidate_indices, np.int32),
        sites.before,
        sites.after,
        sites.bound,
        sites.optimal,
        sites.gap,
    )


class TotalsReader:
    """Gathers one attempt's tables. Those of an attempt that breaks are dropped with it."""

    def __init__(self, request: CoverageRequest) -> None:
        self._wants, self._thresholds = request.wants, request.thresholds
        demand = demand_dtype(len(self._thresholds))
        self._demands = ["demand"] if self._thresholds or self._wants & _IMPLY_DEMAND else []
        self._demands += ["if_closed"] if "include_backup" in self._wants else []
        load: list[Any] = [_POSITION, ("cells", "i8"), ("buildings", "i8")]
        self._loads = [np.empty(0, load + [(name, demand) for name in self._demands])]
        self._zones = [np.empty(0, [("zone", "i8"), ("demand", demand)])]
        self._trips = [np.empty(0, _TRIP)]
        self._routes: list[NDArray[np.int32]] = []
        self._pieces: list[NDArray[np.int32]] = []
        self._summary: CoverageSummary | None = None

    def read(self, event: solver_pb2.ComputeCoverageResponse) -> None:
        """Takes in an event, or skips it if it is of another kind."""
        if event.HasField("station_loads"):
            loads = [self._load(load) for load in event.station_loads.stations]
            self._loads.append(np.array(loads, self._loads[0].dtype))
        elif event.HasField("zone_reports"):
            zones = [(zone.zone, self._record(zone.demand)) for zone in event.zone_reports.zones]
            self._zones.append(np.array(zones, self._zones[0].dtype))
        elif event.HasField("trips"):
            self._read_trips(event.trips.trips)
        elif event.HasField("summary"):
            summary = event.summary
            demand = self._demand(summary.demand) if summary.HasField("demand") else None
            cells, buildings = _reach(summary.cells), _reach(summary.buildings)
            self._summary = CoverageSummary(summary.stations, cells, buildings, demand)

    def totals(self, sites: Sites | None) -> CoverageTotals | None:
        """Returns all that was read, or None if the summary has not come."""
        if self._summary is None:
            return None
        wants = self._wants
        return CoverageTotals(
            self._summary,
            np.concatenate(self._loads) if "include_station_loads" in wants else None,
            zones=np.concatenate(self._zones) if "zones" in wants else None,
            trips=np.concatenate(self._trips) if "destinations" in wants else None,
            routes=self._routes if "include_routes" in wants else None,
            sites=sites,
            thresholds=self._thresholds,
        )

    def _read_trips(self, trips: Sequence[solver_pb2.Trip]) -> None:
        rows = (((at := t.position).row, at.col, t.station, t.distance, t.continues) for t in trips)
        read = np.fromiter(rows, _TRIP_ENTRY, len(trips))
        read = read[~read["continues"]]
        whole = np.empty(len(read), _TRIP)
        whole["position"] = np.column_stack([read["row"], read["col"]])
        whole["station"] = read["station"]
        whole["distance"] = np.where(read["station"] < 0, np.inf, read["distance"])
        self._trips.append(whole)
        if "include_routes" in self._wants:
            for trip in trips:
                self._pieces.append(np.array([trip.route_rows, trip.route_cols], np.int32).T)
                if not trip.continues:
                    self._routes.append(np.concatenate(self._pieces))
                    self._pieces = []

    def _load(self, load: solver_pb2.StationLoad) -> tuple[Any, ...]:
        demands = [self._record(getattr(load, name)) for name in self._demands]
        return ((load.position.row, load.position.col), load.cells, load.buildings, *demands)

    def _record(self, demand: solver_pb2.Demand) -> tuple[Any, ...]:
        mean = demand.mean_distance if demand.HasField("mean_distance") else None
        within = tuple(demand.within[: len(self._thresholds)])
        return demand.total, demand.on_obstacles, demand.reached, mean, within

    def _demand(self, demand: solver_pb2.Demand) -> Demand:
        return Demand(*self._record(demand))


def _reach(reach: solver_pb2.Reach) -> Reach:
    if reach.reached == 0:
        return Reach(reach.count, 0, None, None, None)
    farthest = (reach.farthest.row, reach.farthest.col)
    return Reach(reach.count, reach.reached, reach.mean_distance, reach.max_distance, farthest)
