//! Notes on what the service did with the places that it was given.

use std::collections::BTreeMap;

use super::{obstacles::local, report::Report};
use crate::{
    cli::{console, output::Label, reply::position},
    formats::{counted, legend::STATION},
    grid::Position,
};

/// The most places that get a note each, for one cause.
const MOST_NAMED: usize = 20;

/// Tells the first of `notes`, and how many `others` there are.
fn tell_each(mut notes: impl Iterator<Item = String>, others: &str) {
    notes.by_ref().take(MOST_NAMED).for_each(|note| console::tell(&note));
    if let rest @ 1.. = notes.count() {
        console::tell(&format!("and {rest} more {others}"));
    }
}

pub(super) fn tell(report: &Report) {
    if report.totals.summary.stations() == 0 {
        console::tell(
            "there is no station, so no cell is reached; see --station-values and --stations",
        );
    }
    note_misplaced(report);
    note_moves(report);
    note_shared_cells(report);
    let unreached = report
        .totals
        .trips
        .iter()
        .filter(|trip| trip.distance.is_none() && trip.position.is_some());
    if unreached.clone().next().is_some() {
        let obstacles = report.obstacles();
        let blocked =
            unreached.filter(|trip| obstacles.contains(position(trip.position))).map(|trip| {
                let destination =
                    describe(report.destination(trip), "destination", trip.number() as usize);
                format!(
                    "{destination} is on an obstacle, so it is not reached; see --snap-distance"
                )
            });
        tell_each(blocked, "on obstacles");
    }
}

fn describe(label: Option<&Label>, noun: &str, number: usize) -> String {
    label.unwrap_or(&Label::default()).describe(noun, number)
}

fn describe_station(report: &Report, number: usize) -> String {
    describe(report.stations[number].label, &report.wanted.noun.one, number)
}

fn note_misplaced(report: &Report) {
    let count = report.totals.summary.misplaced();
    if count > 0 {
        console::tell(&format!(
            "left out {}, off the grid or on an obstacle",
            counted(count, "place")
        ));
        let left_out = (0..report.stations.len()).filter(|&number| report.cell(number).is_none());
        tell_each(
            left_out.map(|number| format!("left out {}", describe_station(report, number))),
            "left out",
        );
    }
}

fn note_moves(report: &Report) {
    let has_moved = |given: Position, now: Position| (given != now).then_some((given, now));
    let stations = (0..report.stations.len()).filter_map(|number| {
        let cells = has_moved(report.given_cell(number)?, report.cell(number)?)?;
        Some((describe_station(report, number), cells))
    });
    let trips = report.totals.trips.iter().zip(&report.request().destinations);
    let destinations =
        trips.filter(|(_, given)| given.lat.is_none()).filter_map(|(trip, &given)| {
            let cells = has_moved(position(Some(given)), position(Some(trip.position?)))?;
            Some((describe(report.destination(trip), "destination", trip.number() as usize), cells))
        });
    let notes = stations
        .chain(destinations)
        .map(|(place, (given, now))| format!("moved {place} off an obstacle at {given}, to {now}"));
    tell_each(notes, "moved");
}

fn note_shared_cells(report: &Report) {
    let has_city_stations = report.totals.summary.stations() as usize > report.stations.len();
    let city = local(
        report.request().city.as_ref().filter(|_| has_city_stations && !report.stations.is_empty()),
    );
    let mut first_in = BTreeMap::new();
    let notes = (0..report.stations.len()).filter_map(|number| {
        let at = report.cell(number)?;
        let other = match *first_in.entry(at).or_insert(number) {
            first if first != number => describe_station(report, first),
            _ if city.as_ref()?.get(at) == Some(STATION.into()) => "a station of the city".into(),
            _ => return None,
        };
        let station = describe_station(report, number);
        Some(format!(
            "{other} and {station} are in the same cell, at {at}, so one takes the load of both"
        ))
    });
    tell_each(notes, "in the same cell as another");
}
