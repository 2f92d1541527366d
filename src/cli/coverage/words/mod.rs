//! The answer as a person reads it.

mod columns;
mod demand;
mod siting;

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use super::{problem::Problem, report::Report};
use crate::{
    api::v1,
    cli::{console, reply::position},
    formats::{counted, printable, rounded},
};
use columns::cells;

/// What stands above each of the answer's grids.
const GRID_HEADINGS: [&str; 4] =
    ["", "Nearest station:\n", "Distance to the backup station:\n", "Backup station:\n"];

/// Prints the `grids` that were kept for it, the loads if they were asked for, and the summary.
pub(super) fn write(
    mut out: impl Write,
    report: &Report,
    grids: [Option<Vec<f64>>; 4],
) -> io::Result<()> {
    let (wanted, shape) = (&report.flags.answer, report.problem.shape);
    let asks_for_other = wanted.omit_distances
        || wanted.station_loads
        || !wanted.files().is_empty()
        || report.flags.reports_demand()
        || !report.lists.trips.is_empty();
    if !console::fits(shape) && (wanted.nearest || !asks_for_other) {
        console::tell(&format!(
            "{shape} cells are too many to print; use -o FILE, --picture FILE.png or --json"
        ));
    }
    for (heading, cells) in GRID_HEADINGS.into_iter().zip(grids) {
        if let Some(cells) = cells {
            write!(out, "{heading}")?;
            write_grid(&mut out, report.problem, &cells)?;
        }
    }
    if wanted.station_loads {
        match report.flags.reports_demand() {
            true => demand::write_loads(&mut out, report)?,
            false => write_loads(&mut out, report)?,
        }
        writeln!(out)?;
    }
    write_summary(&mut out, report)?;
    write_trips(&mut out, report)?;
    demand::write(&mut out, report)?;
    siting::write(&mut out, report)?;
    out.flush()
}

fn write_grid(out: &mut impl Write, problem: &Problem, values: &[f64]) -> io::Result<()> {
    let spell = |&value: &f64| if value.is_finite() { rounded(value) } else { "-".into() };
    let mut cells: Vec<_> = values.iter().map(spell).collect();
    for at in problem.ground.obstacles().filter_map(|at| problem.in_window(at)) {
        cells[problem.shape.index(at)] = "#".into();
    }
    console::print_grid(out, &cells, problem.shape.cols())
}

/// The busiest stations come first.
fn write_loads(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut loads: Vec<_> = report.lists.loads.iter().collect();
    loads.sort_by_key(|load| Reverse(load.cells()));
    writeln!(out, "station    row    col      cells  buildings  name")?;
    for load in loads {
        let (number, at) = (load.number(), position(load.position));
        let (row, col, cells, buildings) = (at.row, at.col, load.cells(), load.buildings());
        let name = printable(report.name(number));
        let line = format!("{number:>7} {row:>6} {col:>6} {cells:>10} {buildings:>10}  {name}");
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn write_summary(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let summary = &report.summary;
    let stations = counted(summary.stations(), "station");
    let new = match report.sites().len() {
        0 => String::new(),
        new => format!(", {new} of them new,"),
    };
    writeln!(out, "{stations}{new} on {} cells.", report.problem.ground.city.shape())?;
    for (noun, reach) in [("open cell", summary.cells), ("building", summary.buildings)] {
        if let Some(reach) = reach.filter(|reach| reach.count() > 0) {
            writeln!(out, "{}.", describe_reach(reach, noun, report))?;
        }
    }
    let served = |load: &v1::StationLoad| match &load.demand {
        Some(demand) => demand.reached(),
        None => load.cells() as f64,
    };
    let busiest = report.lists.loads.iter().min_by(|a, b| served(b).total_cmp(&served(a)));
    if let Some(load) = busiest.filter(|load| served(load) > 0.0) {
        let (station, at) = (describe_station(load.number(), report), position(load.position));
        let (noun, most) = (&report.problem.weight_unit, rounded(served(load)));
        writeln!(out, "Station {station}, at {at}, serves the most {noun}: {most}.")?;
    }
    Ok(())
}

/// A station's number, and its name if it has one.
fn describe_station(number: i32, report: &Report) -> String {
    match report.name(number) {
        "" => number.to_string(),
        name => format!("{number} \"{}\"", printable(name)),
    }
}

fn describe_reach(reach: v1::Reach, noun: &str, report: &Report) -> String {
    let reached = format!("Reached {} of {}", reach.reached(), counted(reach.count(), noun));
    let Some((mean, most)) = reach.mean_distance.zip(reach.max_distance) else { return reached };
    let (mean, most, at) = (report.distance(mean), report.distance(most), position(reach.farthest));
    format!("{reached}: mean distance {mean}, farthest {most} at {at}")
}

/// All trips in their order, or the longest if they are many.
fn write_trips(out: &mut impl Write, report: &Report) -> io::Result<()> {
    const MOST_ROWS: usize = 20;
    let mut trips: Vec<_> = report.lists.trips.iter().collect();
    if trips.is_empty() {
        return Ok(());
    }
    let reached = trips.iter().filter(|trip| trip.distance.is_some()).count();
    write!(out, "\nReached {reached} of {}", counted(trips.len(), "destination"))?;
    if trips.len() > MOST_ROWS {
        let length = |trip: &v1::Trip| trip.distance.unwrap_or(f64::INFINITY);
        trips.sort_by(|a, b| length(b).total_cmp(&length(a)));
        trips.truncate(MOST_ROWS / 2);
        write!(out, ". --trips-file lists them all; the farthest are")?;
    }
    writeln!(out, ":")?;
    let rows = trips.into_iter().map(|trip| {
        let (distance, station) = match trip.distance {
            Some(distance) => (report.distance(distance), describe_station(trip.station(), report)),
            None => ("-".into(), "-".into()),
        };
        let name = report.destination(trip).map(|place| place.name.clone());
        (cells![trip.number(), distance, station], name.unwrap_or_default())
    });
    columns::print(out, cells!["destination", "distance", "station"], rows)
}
