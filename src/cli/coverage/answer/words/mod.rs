//! The answer as a person reads it.

mod demand;
mod loads;
mod ranking;
mod siting;

use std::io::{self, Write};

use super::{report::Report, wanted::Kind};
use crate::{
    api::v1,
    cli::{
        console::{self, cells},
        reply::{describe_position, position},
    },
    formats::{grouped, printable, rounded},
};

/// Prints the `grids` that were kept for it, the loads if they were asked for, and the summary.
pub(super) fn write(
    mut out: impl Write,
    report: &Report,
    grids: &[(Kind, Vec<f64>)],
) -> io::Result<()> {
    if report.wanted.misses_grid {
        let shape = report.wanted.shape;
        console::tell(&format!(
            "{shape} cells are too many to print; use -o FILE, --picture FILE.png or --json"
        ));
    }
    grids.iter().try_for_each(|(kind, values)| write_grid(&mut out, report, *kind, values))?;
    if report.wanted.prints_loads {
        loads::write_all(&mut out, report)?;
        writeln!(out)?;
    }
    write_summary(&mut out, report)?;
    write_trips(&mut out, report)?;
    demand::write(&mut out, report)?;
    loads::write_closings(&mut out, report)?;
    siting::write(&mut out, report)?;
    out.flush()
}

fn write_grid(out: &mut impl Write, report: &Report, kind: Kind, values: &[f64]) -> io::Result<()> {
    let (noun, shape) = (&report.wanted.noun.one, report.wanted.shape);
    match kind {
        Kind::Distances => Ok(()),
        Kind::Nearest => writeln!(out, "Nearest {noun}:"),
        Kind::BackupDistances => writeln!(out, "Distance to the backup {noun}:"),
        Kind::Backup => writeln!(out, "Backup {noun}:"),
        Kind::Served => writeln!(out, "Served:"),
        Kind::Access => writeln!(out, "Access:"),
    }?;
    let obstacles = report.obstacles();
    let spell = |(index, &value): (usize, &f64)| match value.is_finite() {
        true => rounded(value),
        false if obstacles.contains(report.wanted.in_grid(shape.position(index))) => "#".into(),
        false => "-".into(),
    };
    console::print_grid(
        out,
        &values.iter().enumerate().map(spell).collect::<Vec<_>>(),
        shape.cols(),
    )
}

fn write_summary(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let summary = &report.totals.summary;
    let stations = report.counted_stations(summary.stations() as usize, "");
    let new = match report.sites().len() {
        0 => String::new(),
        new => format!(", {} of them new,", grouped(new as f64)),
    };
    writeln!(
        out,
        "{stations}{new} on {} cells. Metric: {}.",
        report.question.extent.shape,
        report.metric()
    )?;
    for (noun, reach) in [("open cell", summary.cells), ("building", summary.buildings)] {
        if let Some(reach) = reach.filter(|reach| reach.count() > 0 && report.counts_cells()) {
            writeln!(out, "{}.", describe_reach(reach, noun, report))?;
        }
    }
    if let Some((load, weight)) =
        report.totals.busiest.as_ref().filter(|_| report.wanted.reports_loads)
    {
        let (noun, station) =
            (report.wanted.noun.capitalised(), describe_station(load.number(), report));
        // With capacities, being nearest is not serving.
        let verb = if report.question.has_capacities() { "is the nearest for" } else { "serves" };
        let (at, most) = (position(load.position), report.weight(*weight));
        writeln!(
            out,
            "{noun} {station}, at {at}, {verb} the most {}: {most}.",
            report.question.weight_unit
        )?;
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

fn reached_of(reached: f64, all: f64, noun: &str) -> String {
    format!(
        "Reached {} of {} {noun}{}",
        grouped(reached),
        grouped(all),
        if all == 1.0 { "" } else { "s" }
    )
}

fn describe_reach(reach: v1::Reach, noun: &str, report: &Report) -> String {
    let mut words = reached_of(reach.reached() as f64, reach.count() as f64, noun);
    if let Some(mean) = reach.mean_distance {
        words += &format!(": mean distance {}", report.distance(mean));
    }
    // With weights, the farthest that matters is the farthest of those.
    if let Some(most) = reach.max_distance.filter(|_| report.request().weights.is_none()) {
        words += &format!(
            ", farthest {} at {}",
            report.distance(most),
            describe_position(reach.farthest)
        );
    }
    words
}

/// All trips in their order, or the longest if they are many.
fn write_trips(out: &mut impl Write, report: &Report) -> io::Result<()> {
    const MOST_ROWS: usize = 20;
    let mut trips: Vec<_> = report.totals.trips.iter().collect();
    if trips.is_empty() {
        return Ok(());
    }
    let reached = trips.iter().filter(|trip| trip.distance.is_some()).count();
    write!(out, "\n{}", reached_of(reached as f64, trips.len() as f64, "destination"))?;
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
        let name = report.destination(trip).map(|label| label.name.to_owned());
        (cells![trip.number(), distance, station], name.unwrap_or_default())
    });
    console::print_table(out, cells!["destination", "distance", report.wanted.noun.one], rows)
}
