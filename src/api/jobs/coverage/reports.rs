//! The parts of ComputeCoverage's answer that are not tiles, each made only when it is asked for.

use std::sync::Arc;

use super::lists::{batches, continued_batches};
use crate::{
    Result,
    api::{
        jobs::{
            features::{self, Areas, Features},
            locate::Locator,
        },
        v1::{self, compute_coverage_response::Event},
    },
    grid::Position,
    solver::{
        Control,
        coverage::{
            Coverage, Demand, Reach, RouteKind, Served, Sites, StationLoad, Summary, Totals, Trip,
            ZoneReport,
        },
    },
};

/// The most bytes of an entry in any list, its own lists and its demand aside.
const ENTRY_BYTES: usize = 112;
/// The most bytes of a demand, `within` aside.
const DEMAND_BYTES: usize = 96;
/// A trip with a route counts as so many, for the time that tracing it takes.
const ROUTE_BYTES: usize = 2560;
/// A point of a route is held as two doubles, and sent in no more.
const POINT_BYTES: usize = 16;
/// A station's number and its distance.
const PAIR_BYTES: usize = 13;

/// A message of the stream. It has room for a tile's grids, and so is too large to move about.
pub(crate) type Reply = Box<v1::ComputeCoverageResponse>;

pub(crate) fn reply(event: Event) -> Reply {
    Box::new(v1::ComputeCoverageResponse { event: Some(event) })
}

/// Turns the solver's answers into messages.
#[derive(Clone)]
pub(super) struct Reports {
    pub(super) locator: Locator,
    pub(super) features: Option<Features>,
    /// Whether trips have their routes, which the GeoJSON may want on its own.
    pub(super) sends_routes: bool,
}

impl Reports {
    pub(super) fn position(&self, at: Position) -> v1::Position {
        self.locator.position(at)
    }

    pub(super) fn sites(&self, sites: &Sites) -> Event {
        Event::Sites(v1::Sites {
            positions: sites.positions.iter().map(|&at| self.position(at)).collect(),
            candidate_indices: sites.candidate_indices.iter().map(|&index| index as i32).collect(),
            before: Some(sites.before),
            after: Some(sites.after),
            bound: Some(sites.bound),
            optimal: Some(sites.optimal),
            gap: Some(sites.gap),
            gains: sites.gains.clone(),
        })
    }

    /// All that follows the tiles, in the contract's order.
    pub(super) fn ending(
        self,
        totals: Totals,
        areas: Areas,
        control: Control,
    ) -> impl Iterator<Item = Result<Reply>> + Send {
        let (coverage, summary) = (totals.coverage().clone(), totals.summary());
        let demand = summary.iter().flat_map(|summary| &summary.demand);
        let demand_bytes: usize = demand.map(|it| DEMAND_BYTES + 8 * it.within.len()).sum();
        // Totals that do not fit a double are not sent ahead of their refusal.
        let served = summary.is_ok().then(|| self.clone().loads_and_zones(totals, demand_bytes));
        let geojson = self.features.as_ref().filter(|_| summary.is_ok()).map(|features| {
            let routes = routes(coverage.clone(), features.wants_routes(), control.clone());
            features
                .text(areas, routes, control.clone())
                .map(|text| text.map(Event::Geojson).map(reply))
        });
        let has_window = !coverage.output().destinations_only;
        let summary =
            summary.map(|summary| reply(Event::Summary(self.summary(summary, has_window))));
        self.trips(coverage.clone(), control.clone())
            .chain(matrix_rows(coverage, control))
            .chain(served.into_iter().flatten().map(Ok))
            .chain(geojson.into_iter().flatten())
            .chain([summary])
    }

    fn trips(
        self,
        coverage: Arc<Coverage>,
        control: Control,
    ) -> impl Iterator<Item = Result<Reply>> + Send {
        let (kind, has_routes) = (coverage.route_kind(), self.sends_routes);
        let trip_bytes = if has_routes { ROUTE_BYTES } else { ENTRY_BYTES };
        let numbers = 0..coverage.destination_count();
        let trips = numbers.map(move |number| coverage.trip(number, has_routes, &control));
        let entry = move |trip: &Trip, route: Vec<[f64; 2]>, continues| {
            let mut message = v1::Trip {
                number: Some(trip.number as i32),
                position: (!trip.is_misplaced).then(|| self.position(trip.position)),
                station: Some(trip.station.map_or(-1, |station| station as i32)),
                distance: trip.distance,
                continues,
                ..Default::default()
            };
            let points = route.into_iter().map(|[row, col]| (row, col));
            if kind == RouteKind::Legs {
                (message.leg_rows, message.leg_cols) = points.unzip();
            } else {
                let cells = points.map(|(row, col)| (row as i32, col as i32));
                (message.route_rows, message.route_cols) = cells.unzip();
            }
            message
        };
        continued_batches(trips, [trip_bytes, POINT_BYTES], entry)
            .map(|trips| Ok(reply(Event::Trips(v1::TripList { trips: trips? }))))
    }

    fn loads_and_zones(
        self,
        totals: Totals,
        demand_bytes: usize,
    ) -> impl Iterator<Item = Reply> + Send {
        let (totals, reports) = (Arc::new(totals), self.clone());
        let loads = totals.clone().station_loads().map(move |load| reports.station_load(load));
        let zones = totals.zones().map(move |report| self.zone_report(report));
        let loads = batches(loads, ENTRY_BYTES + 2 * demand_bytes)
            .map(|stations| reply(Event::StationLoads(v1::StationLoads { stations })));
        let zones = batches(zones, ENTRY_BYTES + demand_bytes)
            .map(|zones| reply(Event::ZoneReports(v1::ZoneReports { zones })));
        loads.chain(zones)
    }

    fn station_load(&self, load: StationLoad) -> v1::StationLoad {
        v1::StationLoad {
            number: Some(load.number as i32),
            position: (!load.is_misplaced).then(|| self.position(load.position)),
            cells: Some(load.cells as i64),
            buildings: Some(load.buildings as i64),
            demand: load.demand.map(|demand| self.demand(demand)),
            if_closed: load.if_closed.map(|demand| self.demand(demand)),
            served: load.served.map(served),
            ratio: load.ratio,
        }
    }

    fn zone_report(&self, report: ZoneReport) -> v1::ZoneReport {
        v1::ZoneReport {
            zone: Some(report.zone),
            demand: Some(self.demand(report.demand)),
            served: report.served.map(served),
            mean_access: report.mean_access,
        }
    }

    fn summary(&self, summary: Summary, has_window: bool) -> v1::CoverageSummary {
        v1::CoverageSummary {
            stations: Some(summary.stations as i64),
            cells: has_window.then(|| self.reach(summary.cells)),
            buildings: has_window.then(|| self.reach(summary.buildings)),
            demand: summary.demand.map(|demand| self.demand(demand)),
            served: summary.served.map(served),
            mean_access: summary.mean_access,
            misplaced: summary.misplaced.map(|count| (count + self.locator.skipped()) as i64),
        }
    }

    fn reach(&self, reach: Reach) -> v1::Reach {
        v1::Reach {
            count: Some(reach.count as i64),
            reached: Some(reach.reached as i64),
            mean_distance: reach.mean_distance,
            max_distance: reach.max_distance,
            farthest: reach.farthest.map(|at| self.position(at)),
        }
    }

    fn demand(&self, demand: Demand) -> v1::Demand {
        v1::Demand {
            total: Some(demand.total),
            on_obstacles: Some(demand.on_obstacles),
            reached: Some(demand.reached),
            mean_distance: demand.mean_distance,
            within: demand.within,
            max_distance: demand.max_distance,
            farthest: demand.farthest.map(|at| self.position(at)),
        }
    }
}

fn matrix_rows(
    coverage: Arc<Coverage>,
    control: Control,
) -> impl Iterator<Item = Result<Reply>> + Send {
    let rows = coverage
        .matrix_rows(control)
        .map(|row| row.map(|row| (row.destination, row.stations.into_iter().zip(row.distances))));
    let entry = |&destination: &u32, pairs: Vec<(u32, f64)>, continues| {
        let (stations, distances) =
            pairs.into_iter().map(|(station, distance)| (station as i32, distance)).unzip();
        v1::MatrixRow { destination: Some(destination as i32), stations, distances, continues }
    };
    continued_batches(rows, [ENTRY_BYTES, PAIR_BYTES], entry)
        .map(|rows| Ok(reply(Event::MatrixRows(v1::MatrixRows { rows: rows? }))))
}

/// Those of the destinations that are reached, if they are wanted.
fn routes(
    coverage: Arc<Coverage>,
    is_wanted: bool,
    control: Control,
) -> impl Iterator<Item = Result<features::Route>> + Send {
    let count = if is_wanted { coverage.destination_count() } else { 0 };
    // The points that have room. The plan has it for those of one message.
    let mut room = 1 << 16;
    let route = move |destination| {
        let (trip, route) = coverage.trip(destination, true, &control)?;
        let mut points = Vec::new();
        for point in route {
            if points.len() == room {
                control.reserve((2 * room * POINT_BYTES) as u64)?;
                room *= 2;
            }
            points.push(point);
        }
        if coverage.is_toward_stations() {
            points.reverse();
        }
        let is_geodesic = coverage.route_kind() == RouteKind::Geodesic;
        Ok(trip.station.zip(trip.distance).map(|(station, distance)| features::Route {
            destination,
            station,
            distance,
            points,
            is_geodesic,
        }))
    };
    (0..count).map(route).filter_map(Result::transpose)
}

fn served(served: Served) -> v1::Served {
    v1::Served { weight: Some(served.weight), mean_distance: served.mean_distance }
}
