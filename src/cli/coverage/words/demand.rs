//! Who is served: in all, by zone, by station, and if a station closed.

use std::io::{self, Write};

use super::columns::{self, cells};
use crate::{
    api::v1::{Demand, StationLoad},
    cli::{
        coverage::report::{Report, share},
        reply::position,
    },
    formats::rounded,
};

/// The rows of a ranking.
const MOST_ROWS: usize = 5;
/// The thresholds that get a column.
const MOST_COLUMNS: usize = 5;
/// With more of the weight than this on obstacles, something is probably wrong.
const SUSPICIOUS_SHARE: f64 = 0.01;

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Some(demand) = &report.summary.demand else { return Ok(()) };
    let (noun, total) = (&report.problem.weight_unit, demand.total());
    if report.flags.demand.weights.is_some() {
        write_totals(out, report, demand)?;
    }
    if !demand.within.is_empty() {
        writeln!(out)?;
        let rows =
            report.flags.demand.thresholds.iter().zip(&demand.within).map(|(&limit, &within)| {
                (
                    cells![report.distance(limit), rounded(within), share(within, total)],
                    String::new(),
                )
            });
        columns::print(out, cells!["within", noun, "share"], rows)?;
    }
    write_worst_zones(out, report)?;
    write_closings(out, report)
}

fn write_totals(out: &mut impl Write, report: &Report, demand: &Demand) -> io::Result<()> {
    let (noun, total, reached) = (&report.problem.weight_unit, demand.total(), demand.reached());
    write!(out, "\nReached {} of {} {noun}", rounded(reached), rounded(total))?;
    match demand.mean_distance {
        Some(mean) => {
            writeln!(out, " ({}): mean distance {}.", share(reached, total), report.distance(mean))?
        }
        None => writeln!(out, ".")?,
    }
    let blocked = demand.on_obstacles();
    if blocked == 0.0 {
        return writeln!(out, "None are on obstacles.");
    }
    write!(
        out,
        "On obstacles, where nothing can reach them: {} ({}).",
        rounded(blocked),
        share(blocked, total)
    )?;
    if blocked > SUSPICIOUS_SHARE * total {
        write!(out, " Check that the files line up.")?;
    }
    writeln!(out)
}

fn mean(report: &Report, demand: &Demand) -> String {
    demand.mean_distance.map_or_else(|| "-".into(), |mean| report.distance(mean))
}

/// A heading for each threshold that gets a column.
fn threshold_headings(report: &Report, lead: &str) -> Vec<String> {
    let thresholds = report.flags.demand.thresholds.iter().take(MOST_COLUMNS);
    thresholds.map(|&limit| format!("{lead} {}", report.distance(limit))).collect()
}

fn shares_within(demand: &Demand) -> impl Iterator<Item = String> {
    demand.within.iter().take(MOST_COLUMNS).map(|&within| share(within, demand.total()))
}

/// The items with the greatest keys, greatest first. Keys are compared number by number.
fn greatest<T>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> Vec<f64>) -> Vec<T> {
    let mut keyed: Vec<_> = items.map(|item| (key(&item), item)).collect();
    keyed.sort_by(|(a, _), (b, _)| {
        let mut orders = b.iter().zip(a).map(|(b, a)| b.total_cmp(a));
        orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
    });
    keyed.into_iter().take(MOST_ROWS).map(|(_, item)| item).collect()
}

/// `part` of `whole` to nine places, so that the rounding of sums does not decide a ranking.
fn coarse_share(part: f64, whole: f64) -> f64 {
    (part / whole * 1e9).round() + 0.0
}

/// Zones rank by their share within each threshold in turn, then their share that is reached, and
/// then their mean distance.
fn write_worst_zones(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let zones =
        report.lists.zones.iter().filter_map(|zone| Some((zone.zone(), zone.demand.as_ref()?)));
    let zones = zones.filter(|(_, demand)| demand.total() > 0.0);
    let count = zones.clone().count();
    let worst = greatest(zones, |(_, demand)| {
        let served = demand.within.iter().copied().chain(demand.reached);
        served.map(|part| -coarse_share(part, demand.total())).chain(demand.mean_distance).collect()
    });
    match count {
        0 => return Ok(()),
        1..=MOST_ROWS => writeln!(out, "\nThe zones, from the worst served:")?,
        _ => writeln!(out, "\nThe {MOST_ROWS} worst served of {count} zones:")?,
    }
    let mut headings = cells!["zone", report.problem.weight_unit, "reached", "mean"];
    headings.extend(threshold_headings(report, "within"));
    let rows = worst.into_iter().map(|(zone, demand)| {
        let reached = share(demand.reached(), demand.total());
        let mut row = cells![zone, rounded(demand.total()), reached, mean(report, demand)];
        row.extend(shares_within(demand));
        (row, String::new())
    });
    columns::print(out, headings, rows)
}

/// What closing a station would do to those whom it serves.
struct Closing<'a> {
    number: i32,
    now: &'a Demand,
    then: &'a Demand,
}

impl Closing<'_> {
    /// The weight that would no longer be within each threshold.
    fn losses(&self) -> impl Iterator<Item = f64> {
        self.now.within.iter().zip(&self.then.within).map(|(&now, &then)| self.loss(now, then))
    }

    /// The weight that no station would reach.
    fn cut_off(&self) -> f64 {
        self.loss(self.now.reached(), self.then.reached())
    }

    fn loss(&self, now: f64, then: f64) -> f64 {
        if coarse_share(now - then, self.now.reached()) > 0.0 { now - then } else { 0.0 }
    }

    fn added_distance(&self) -> f64 {
        (self.then.mean_distance() - self.now.mean_distance()) * self.then.reached()
    }
}

/// Closings rank by the weight that they put beyond each threshold in turn, then by what they cut
/// off, and then by the distance that they add.
fn write_closings(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let closings = report.lists.loads.iter().filter_map(|load| {
        Some(Closing {
            number: load.number(),
            now: load.demand.as_ref()?,
            then: load.if_closed.as_ref()?,
        })
    });
    let worst = greatest(closings.filter(|closing| closing.now.reached() > 0.0), |closing| {
        closing.losses().chain([closing.cut_off(), closing.added_distance()]).collect()
    });
    if worst.is_empty() {
        return Ok(());
    }
    writeln!(out, "\nThe stations whose closing would hurt most:")?;
    let mut headings =
        cells!["station", report.problem.weight_unit, "mean", "if closed", "cut off"];
    headings.extend(threshold_headings(report, "pushed past"));
    let rows = worst.into_iter().map(|closing| {
        let Closing { number, now, then } = closing;
        let (served, cut_off) = (rounded(now.reached()), rounded(closing.cut_off()));
        let mut row = cells![number, served, mean(report, now), mean(report, then), cut_off];
        row.extend(closing.losses().take(MOST_COLUMNS).map(rounded));
        (row, report.name(number).to_owned())
    });
    columns::print(out, headings, rows)
}

/// Every station, from the one that serves the most weight.
pub(super) fn write_loads(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let demand = |load: &StationLoad| load.demand.clone().unwrap_or_default();
    let mut loads: Vec<_> = report.lists.loads.iter().map(|load| (load, demand(load))).collect();
    loads.sort_by(|(_, a), (_, b)| b.total().total_cmp(&a.total()));
    let has_weights = report.flags.demand.weights.is_some();
    let mut headings = cells!["station", "row", "col", "cells", "buildings"];
    headings.extend(has_weights.then(|| report.problem.weight_unit.clone()));
    headings.push("mean".into());
    headings.extend(threshold_headings(report, "within"));
    let rows = loads.into_iter().map(|(load, demand)| {
        let at = position(load.position);
        let mut row = cells![load.number(), at.row, at.col, load.cells(), load.buildings()];
        row.extend(has_weights.then(|| rounded(demand.total())));
        row.push(mean(report, &demand));
        row.extend(shares_within(&demand));
        (row, report.name(load.number()).to_owned())
    });
    columns::print(out, headings, rows)
}
