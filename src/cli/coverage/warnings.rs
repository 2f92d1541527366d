//! Notes and warnings on what may make an answer other than the one that was meant.

use std::{collections::BTreeMap, path::PathBuf};

use super::{
    flags::Flags,
    ground::Ground,
    places::{Placed, Role},
    problem::Problem,
    report::Report,
    served,
};
use crate::{
    cli::{console, measure::Metric, reply::position},
    formats::{
        counted,
        legend::{OBSTACLE, STATION},
        quoted, rounded, with_unit,
    },
    grid::Position,
};

/// The most places that get a note each, for one cause.
const MOST_NAMED: usize = 20;

fn tell_of(path: &Option<PathBuf>, note: &str) {
    match path {
        Some(path) => console::tell(&format!("{}: {note}", console::name(path))),
        None => console::tell(note),
    }
}

/// Tells the first of `notes`, and how many `others` there are.
fn tell_each(mut notes: impl Iterator<Item = String>, others: &str) {
    notes.by_ref().take(MOST_NAMED).for_each(|note| console::tell(&note));
    if let rest @ 1.. = notes.count() {
        console::tell(&format!("and {rest} more {others}"));
    }
}

pub(super) fn before_call(flags: &Flags, problem: &Problem) {
    let ground = &problem.ground;
    if flags.has_costs() && flags.metric.is_none() && !flags.is_timed() {
        console::tell("paths take no diagonal steps; --metric octile is what GIS tools use");
    }
    if let free @ 1.. = flags.costs.as_ref().map_or(0, |_| free_cells(ground)) {
        let note = format!(
            "a cost of 0 in {} makes crossing free; if 0 stands for no data, \
             give this file as the city too, with --obstacle-values 0",
            counted(free, "cell")
        );
        tell_of(&flags.costs, &note);
    }
    if ground.slope.is_some() {
        match ground.scale.map(|scale| scale.unit) {
            None => console::tell("heights are taken to be in cells; see --cell-size"),
            Some(Some("ft")) => {
                tell_of(&flags.travel.elevations, "heights are taken to be in feet, as cells are")
            }
            Some(_) => {}
        }
    } else if ground.scale.is_none() && served::any(flags) {
        console::tell("a served grid has no cell size, so cells are 1 by 1; see --cell-size");
    }
    let has_delays = problem.stations.iter().any(|station| station.number > Some(0.0));
    if has_delays && flags.siting.new_stations.is_some() && problem.candidates.is_empty() {
        console::tell("the new stations have no delay; --candidates can give them one");
    }
}

/// The open cells that cost nothing.
fn free_cells(ground: &Ground) -> usize {
    let Some(costs) = &ground.surface else { return 0 };
    let (all, kinds) = (costs.count(|cost| cost == Some(0.0)), ground.kinds());
    if all == 0 || kinds.is_empty() {
        return all;
    }
    costs.values().zip(kinds).filter(|&(cost, &kind)| cost == Some(0.0) && kind != OBSTACLE).count()
}

pub(super) fn after_call(report: &Report) {
    if report.summary.stations() == 0 {
        console::tell(
            "warning: there is no station, so no cell is reached; \
             see --station-values and --stations",
        );
    }
    note_moves(report);
    note_shared_cells(report);
    warn_of_stranded_stations(report);
    let ground = &report.problem.ground;
    let trips = report.lists.trips.iter();
    let blocked = trips.filter(|trip| ground.is_obstacle(position(trip.position)));
    let blocked = blocked.filter_map(|trip| {
        let destination =
            describe(Role::Destination, trip.number() as usize, report.destination(trip)?);
        Some(format!("{destination} is on an obstacle, so it is not reached; see --snap-distance"))
    });
    tell_each(blocked, "on obstacles");
}

/// Such as `station 3 "Mill Lane" (line 5)`.
fn describe(role: Role, number: usize, place: &Placed) -> String {
    let name = Some(&place.name).filter(|name| !name.is_empty());
    let name = name.map(|name| format!(" {}", quoted(name))).unwrap_or_default();
    let line = place.line.map(|line| format!(" ({} {line})", place.counted_in)).unwrap_or_default();
    format!("{} {number}{name}{line}", role.noun())
}

fn note_moves(report: &Report) {
    let (problem, ground) = (report.problem, &report.problem.ground);
    let stations = problem.stations.iter().zip(&report.stations).enumerate();
    let stations = stations.map(|(number, (given, now))| (Role::Station, number, given, now.at));
    let sites = report.sites().into_iter().filter_map(|site| {
        let given = problem.candidates.get(site.candidate_index as usize)?;
        Some((Role::Station, site.number, given, site.place.at))
    });
    let destinations = problem.destinations.iter().zip(&report.lists.trips).enumerate();
    let destinations = destinations
        .map(|(number, (given, trip))| (Role::Destination, number, given, position(trip.position)));
    let moved =
        stations.chain(sites).chain(destinations).filter(|&(.., given, now)| given.at != now);
    let unit = ground.scale.and_then(|scale| scale.unit);
    let notes = moved.map(|(role, number, given, now)| {
        let length = with_unit(rounded(ground.length(given.at, now)), unit);
        format!("moved {} by {length}, off an obstacle, to {now}", describe(role, number, given))
    });
    tell_each(notes, "moved");
}

fn note_shared_cells(report: &Report) {
    let mut first_in = BTreeMap::new();
    let notes = report.stations.iter().enumerate().filter_map(|(number, station)| {
        let at = station.at;
        let other = match *first_in.entry(at).or_insert(number) {
            first if first != number => describe(Role::Station, first, &report.stations[first]),
            _ if report.problem.ground.city.grid.get(at) == Some(STATION.into()) => {
                "a station of the city".into()
            }
            _ => return None,
        };
        let station = describe(Role::Station, number, station);
        Some(format!(
            "{other} and {station} are in the same cell, at {at}, so one takes the load of both"
        ))
    });
    tell_each(notes, "in the same cell as another");
}

fn warn_of_stranded_stations(report: &Report) {
    let ground = &report.problem.ground;
    if ground.slope.is_none() || ground.city.shape().cells() == 1 {
        return;
    }
    let in_city = ground.cells_of_kind(STATION).map(Placed::unnamed);
    let stations = report.stations.iter().cloned().chain(in_city).enumerate();
    let stranded = stations.filter(|(_, station)| !can_leave(station.at, ground, report.flags));
    let warnings = stranded.map(|(number, station)| {
        format!(
            "warning: {}, at {}, can reach no other cell; check the heights there",
            describe(Role::Station, number, &station),
            station.at
        )
    });
    tell_each(warnings, "that can reach no other cell");
}

/// Whether any step may join the station at `at` to a neighbouring cell.
fn can_leave(at: Position, ground: &Ground, flags: &Flags) -> bool {
    ground.around(at, 1, 1).filter(|&to| to != at && !ground.is_obstacle(to)).any(|to| {
        let is_diagonal = to.row != at.row && to.col != at.col;
        let sides = [Position::new(at.row, to.col), Position::new(to.row, at.col)];
        let is_clear = flags.cut_corners || !sides.into_iter().any(|side| ground.is_obstacle(side));
        let length = match flags.metric() {
            Metric::Manhattan if is_diagonal => return false,
            Metric::Chessboard => ground.cell_size(at.row)[0],
            _ => ground.length(at, to),
        };
        is_clear && !ground.slope.as_ref().is_some_and(|slope| slope.forbids(at, to, length))
    })
}
