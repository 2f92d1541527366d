//! The parts of ComputeCoverage's answer that are not tiles, each made only when it is asked for.

use std::{iter, sync::Arc};

use crate::{
    Result,
    api::v1::{self, compute_coverage_response::Event},
    solver::{
        Control,
        coverage::{
            Coverage, Demand, Reach, Route, Sites, StationDemand, StationLoad, Totals, Trip,
        },
    },
};

/// What a message of loads or zones may take, well within the contract's 2 MiB.
const MESSAGE_BYTES: usize = 1 << 20;
/// The most bytes of a load or a zone's report, its demand aside, and of that without `within`.
const ENTRY_BYTES: usize = 64;
const DEMAND_BYTES: usize = 48;
/// A turn of a route takes at most 10 bytes. A message ends once it has this many, and an entry has
/// no more, so that it stays within 2 MiB.
const TURNS_PER_MESSAGE: usize = 90_000;
/// A trip counts as this many turns: for its bytes, or with a route for the time to trace it.
const TURNS_PER_TRIP: [usize; 2] = [6, 256];

/// The trips, the station loads, the zone reports and the summary.
pub(super) fn ending(
    totals: Totals,
    control: Control,
) -> impl Iterator<Item = Result<Event>> + Send {
    let totals = Arc::new(totals);
    let coverage = totals.coverage().clone();
    let summary = totals.summary();
    let thresholds =
        summary.iter().flat_map(|summary| &summary.demand).map(|demand| demand.within.len());
    let demand_bytes: usize = thresholds.map(|thresholds| DEMAND_BYTES + 8 * thresholds).sum();
    let per_message = MESSAGE_BYTES / (ENTRY_BYTES + 2 * demand_bytes);

    let loads = batches(totals.clone().station_loads().map(station_load), per_message)
        .map(|stations| Event::StationLoads(v1::StationLoads { stations }));
    let zones = totals.zones().map(|report| v1::ZoneReport {
        zone: Some(report.zone),
        demand: Some(report.demand.into()),
        ..Default::default()
    });
    let zones =
        batches(zones, per_message).map(|zones| Event::ZoneReports(v1::ZoneReports { zones }));
    // Totals that do not fit a double are not sent ahead of their refusal.
    let reports = loads.chain(zones).map(Ok).take(if summary.is_ok() { usize::MAX } else { 0 });
    let summary = summary.map(|summary| {
        Event::Summary(v1::CoverageSummary {
            stations: Some(summary.stations as i64),
            cells: Some(summary.cells.into()),
            buildings: Some(summary.buildings.into()),
            demand: summary.demand.map(Into::into),
            ..Default::default()
        })
    });
    let mut trips = Trips { coverage, control, next: 0, unfinished: None };
    iter::from_fn(move || trips.message().transpose()).chain(reports).chain([summary])
}

fn batches<T>(mut entries: impl Iterator<Item = T>, most: usize) -> impl Iterator<Item = Vec<T>> {
    iter::from_fn(move || {
        Some(entries.by_ref().take(most).collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
    })
}

struct Trips {
    coverage: Arc<Coverage>,
    control: Control,
    /// The first destination that has not been begun.
    next: usize,
    /// A trip whose route was too long for the last message, with the rest of it.
    unfinished: Option<(Trip, iter::Peekable<Route>)>,
}

impl Trips {
    fn message(&mut self) -> Result<Option<Event>> {
        let (mut trips, mut turns) = (Vec::new(), 0);
        while turns < TURNS_PER_MESSAGE {
            let (trip, mut route) = match self.unfinished.take() {
                Some(unfinished) => unfinished,
                None if self.next == self.coverage.destination_count() => break,
                None => {
                    let (trip, route) = self.coverage.trip(self.next, &self.control)?;
                    self.next += 1;
                    (trip, route.peekable())
                }
            };
            let part =
                route.by_ref().take(TURNS_PER_MESSAGE).map(|at| (at.row as i32, at.col as i32));
            let (route_rows, route_cols): (Vec<_>, _) = part.unzip();
            turns += route_rows.len() + TURNS_PER_TRIP[usize::from(!route_rows.is_empty())];
            let continues = route.peek().is_some();
            trips.push(v1::Trip {
                number: Some(trip.number as i32),
                position: Some(trip.position.into()),
                station: Some(trip.station.map_or(-1, |station| station as i32)),
                distance: trip.distance,
                route_rows,
                route_cols,
                continues,
                ..Default::default()
            });
            self.unfinished = continues.then_some((trip, route));
        }
        Ok((!trips.is_empty()).then_some(Event::Trips(v1::TripList { trips })))
    }
}

pub(super) fn sites(sites: &Sites) -> Event {
    Event::Sites(v1::Sites {
        positions: sites.positions.iter().map(|&at| at.into()).collect(),
        candidate_indices: sites.candidate_indices.iter().map(|&index| index as i32).collect(),
        before: Some(sites.before),
        after: Some(sites.after),
        bound: Some(sites.bound),
        optimal: Some(sites.optimal),
        gap: Some(sites.gap),
        ..Default::default()
    })
}

fn station_load((load, demand): (StationLoad, Option<StationDemand>)) -> v1::StationLoad {
    let (demand, if_closed) =
        demand.map(|of_station| (of_station.demand, of_station.if_closed)).unzip();
    v1::StationLoad {
        number: Some(load.number as i32),
        position: Some(load.position.into()),
        cells: Some(load.cells as i64),
        buildings: Some(load.buildings as i64),
        demand: demand.map(Into::into),
        if_closed: if_closed.flatten().map(Into::into),
        ..Default::default()
    }
}

impl From<Reach> for v1::Reach {
    fn from(reach: Reach) -> Self {
        Self {
            count: Some(reach.count as i64),
            reached: Some(reach.reached as i64),
            mean_distance: reach.mean_distance,
            max_distance: reach.max_distance,
            farthest: reach.farthest.map(Into::into),
        }
    }
}

impl From<Demand> for v1::Demand {
    fn from(demand: Demand) -> Self {
        Self {
            total: Some(demand.total),
            on_obstacles: Some(demand.on_obstacles),
            reached: Some(demand.reached),
            mean_distance: demand.mean_distance,
            within: demand.within,
            ..Default::default()
        }
    }
}
