//! The answer as a person reads it.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use super::{Problem, report::Report};
use crate::{
    api::current,
    cli::{console, reply::position},
    formats::{counted, printable, rounded},
};

/// Prints the grids that were kept for it, the loads if they were asked for, and the summary.
pub(super) fn write(
    mut out: impl Write,
    report: &Report,
    distances: Option<Vec<f64>>,
    nearest: Option<Vec<f64>>,
) -> io::Result<()> {
    let (wanted, shape) = (&report.flags.answer, report.problem.shape);
    let asks_for_other =
        wanted.omit_distances || wanted.station_loads || !wanted.files().is_empty();
    if !console::fits(shape) && (wanted.nearest || !asks_for_other) {
        console::tell(&format!(
            "{shape} cells are too many to print; use -o FILE, --picture FILE.png or --json"
        ));
    }
    if let Some(distances) = distances {
        write_grid(&mut out, report.problem, &distances)?;
    }
    if let Some(nearest) = nearest {
        writeln!(out, "Nearest station:")?;
        write_grid(&mut out, report.problem, &nearest)?;
    }
    if wanted.station_loads {
        write_loads(&mut out, report)?;
    }
    write_summary(&mut out, report)?;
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
    let mut loads: Vec<_> = report.loads.iter().collect();
    loads.sort_by_key(|load| Reverse(load.cells()));
    writeln!(out, "station    row    col      cells  buildings  name")?;
    for load in loads {
        let (number, at) = (load.number(), position(load.position));
        let (row, col, cells, buildings) = (at.row, at.col, load.cells(), load.buildings());
        let name = printable(report.name(load).unwrap_or_default());
        let line = format!("{number:>7} {row:>6} {col:>6} {cells:>10} {buildings:>10}  {name}");
        writeln!(out, "{}", line.trim_end())?;
    }
    writeln!(out)
}

fn write_summary(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let summary = &report.summary;
    let stations = counted(summary.stations(), "station");
    writeln!(out, "{stations} on {} cells.", report.problem.ground.city.shape())?;
    for (noun, reach) in [("open cell", summary.cells), ("building", summary.buildings)] {
        if let Some(reach) = reach.filter(|reach| reach.count() > 0) {
            writeln!(out, "{}.", describe_reach(reach, noun, report.unit()))?;
        }
    }
    let busiest = report.loads.iter().min_by_key(|load| Reverse(load.cells()));
    if let Some(load) = busiest.filter(|load| load.cells() > 0) {
        let (number, at, cells) = (load.number(), position(load.position), load.cells());
        let name = report.name(load).map(|name| format!(" \"{}\"", printable(name)));
        let name = name.unwrap_or_default();
        writeln!(out, "Station {number}{name}, at {at}, serves the most cells: {cells}.")?;
    }
    Ok(())
}

fn describe_reach(reach: current::Reach, noun: &str, unit: Option<&str>) -> String {
    let reached = format!("Reached {} of {}", reach.reached(), counted(reach.count(), noun));
    let Some((mean, most)) = reach.mean_distance.zip(reach.max_distance) else { return reached };
    let unit = unit.map(|unit| format!(" {unit}")).unwrap_or_default();
    let (mean, most, at) = (rounded(mean), rounded(most), position(reach.farthest));
    format!("{reached}: mean distance {mean}{unit}, farthest {most}{unit} at {at}")
}
