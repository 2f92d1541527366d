//! What the answer says beyond its grids.

use super::{flags::Flags, places::Placed, problem::Problem};
use crate::{
    api::v1,
    cli::reply::position,
    formats::{rounded, with_unit},
};

/// The stream's lists, as far as they have come.
#[derive(Default)]
pub(super) struct Lists {
    pub(super) sites: Option<v1::Sites>,
    pub(super) trips: Vec<v1::Trip>,
    pub(super) loads: Vec<v1::StationLoad>,
    pub(super) zones: Vec<v1::ZoneReport>,
}

impl Lists {
    /// Joins the pieces of a route that was too long for one message.
    pub(super) fn add_trip(&mut self, trip: v1::Trip) {
        match self.trips.last_mut().filter(|last| last.continues) {
            Some(last) => {
                last.route_rows.extend(trip.route_rows);
                last.route_cols.extend(trip.route_cols);
                last.continues = trip.continues;
            }
            None => self.trips.push(trip),
        }
    }
}

/// A new station.
pub(super) struct Site<'a> {
    /// Its number among the stations.
    pub(super) number: usize,
    pub(super) candidate_index: i32,
    pub(super) place: &'a Placed,
    pub(super) load: Option<&'a v1::StationLoad>,
}

pub(super) struct Report<'a> {
    pub(super) flags: &'a Flags,
    pub(super) problem: &'a Problem,
    pub(super) summary: v1::CoverageSummary,
    pub(super) lists: Lists,
    /// The listed stations and then the new ones, where the service has put them.
    pub(super) stations: Vec<Placed>,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        flags: &'a Flags,
        problem: &'a Problem,
        summary: v1::CoverageSummary,
        lists: Lists,
    ) -> Self {
        let mut stations = problem.stations.clone();
        for (station, load) in stations.iter_mut().zip(&lists.loads) {
            station.at = position(load.position);
        }
        if let Some(sites) = &lists.sites {
            for (&at, &index) in sites.positions.iter().zip(&sites.candidate_indices) {
                let candidate = problem.candidates.get(index as usize).cloned().unwrap_or_default();
                stations.push(Placed { at: position(Some(at)), ..candidate });
            }
        }
        Self { flags, problem, summary, lists, stations }
    }

    /// The symbol of the distances' unit, if they are minutes, or lengths in a known one.
    pub(super) fn unit(&self) -> Option<&'static str> {
        if self.flags.is_timed() {
            return Some("min");
        }
        self.problem.ground.scale?.unit.filter(|_| !self.flags.has_costs())
    }

    /// A distance and its unit, for people.
    pub(super) fn distance(&self, distance: f64) -> String {
        with_unit(rounded(distance), self.unit())
    }

    /// The station with this number, unless it is one of the city's.
    pub(super) fn station(&self, number: i32) -> Option<&Placed> {
        self.stations.get(usize::try_from(number).ok()?)
    }

    /// The name that its table gives a station, which may be empty.
    pub(super) fn name(&self, number: i32) -> &str {
        self.station(number).map_or("", |station| &station.name)
    }

    pub(super) fn destination(&self, trip: &v1::Trip) -> Option<&Placed> {
        self.problem.destinations.get(trip.number() as usize)
    }

    pub(super) fn sites(&self) -> Vec<Site<'_>> {
        let indices = self.lists.sites.iter().flat_map(|sites| &sites.candidate_indices);
        let new = self.stations.iter().enumerate().skip(self.problem.stations.len());
        let site = |((number, place), &candidate_index)| {
            let load = self.lists.loads.get::<usize>(number);
            Site { number, candidate_index, place, load }
        };
        new.zip(indices).map(site).collect()
    }
}

/// `part` as a percentage of `whole`, which is 0% or 100% only if it is none or all.
pub(super) fn share(part: f64, whole: f64) -> String {
    // Sums of the same weights differ by their rounding.
    const ROUNDING: f64 = 1e-9;
    match 100.0 * part / whole {
        percent if percent.is_nan() => "-".into(),
        ..ROUNDING => "0%".into(),
        ..0.05 => "<0.1%".into(),
        percent @ ..99.95 => format!("{percent:.1}%"),
        percent if percent < 100.0 - ROUNDING => ">99.9%".into(),
        _ => "100%".into(),
    }
}
