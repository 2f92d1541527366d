//! Notes on what the service did with the places that it was given.

use std::convert::identity;

use super::{obstacles::local, report::Report};
use crate::{
    cli::{console, output::Label, reply::position},
    formats::{counted, legend::STATION},
    grid::Position,
};

/// The most places that get a note each, for one cause.
const MOST_NAMED: usize = 5;

/// Tells a `note` on the first of `items`, and how many `others` there are.
fn tell_each<T>(mut items: impl Iterator<Item = T>, note: impl Fn(T) -> String, others: &str) {
    items.by_ref().take(MOST_NAMED).for_each(|item| console::tell(&note(item)));
    if let rest @ 1.. = items.count() {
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
        tell_each(blocked, identity, "on obstacles");
    }
}

fn describe(label: Option<Label<&str>>, noun: &str, number: usize) -> String {
    label.unwrap_or_default().describe(noun, number)
}

fn describe_station(report: &Report, number: usize) -> String {
    describe(report.station(number as i32), &report.wanted.noun.one, number)
}

fn note_misplaced(report: &Report) {
    let count = report.totals.summary.misplaced();
    if count > 0 {
        console::tell(&format!(
            "left out {}, off the grid or on an obstacle",
            counted(count, "place")
        ));
        let left_out = (0..report.listed()).filter(|&number| report.cell(number).is_none());
        tell_each(
            left_out,
            |number| format!("left out {}", describe_station(report, number)),
            "left out",
        );
    }
}

fn note_moves(report: &Report) {
    let has_moved = |given: Position, now: Position| (given != now).then_some((given, now));
    let stations = (0..report.listed()).filter_map(|number| {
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
    tell_each(notes, identity, "moved");
}

fn note_shared_cells(report: &Report) {
    let has_city_stations = report.totals.summary.stations() as usize > report.listed();
    let city =
        local(report.request().city.as_ref().filter(|_| has_city_stations && report.listed() > 0));
    let shape = report.question.extent.shape;
    let cells =
        (0..report.listed()).filter_map(|number| Some((shape.index(report.cell(number)?), number)));
    let mut cells: Vec<_> = cells.collect();
    cells.sort_unstable();
    let sharing = cells.chunk_by(|a, b| a.0 == b.0).flat_map(|same| {
        let (at, first) = (shape.position(same[0].0), same[0].1);
        let is_in_city = city.as_ref().is_some_and(|city| city.get(at) == Some(STATION.into()));
        let later = same[1..].iter().map(move |&(_, number)| (at, Some(first), number));
        is_in_city.then_some((at, None, first)).into_iter().chain(later)
    });
    let note = |(at, other, number): (Position, Option<usize>, usize)| {
        let other =
            other.map_or("a station of the city".into(), |other| describe_station(report, other));
        let station = describe_station(report, number);
        format!(
            "{other} and {station} are in the same cell, at {at}, so one takes the load of both"
        )
    };
    tell_each(sharing, note, "in the same cell as another");
}
