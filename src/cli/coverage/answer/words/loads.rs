//! What each station serves, and what its closing would do.

use std::io::{self, Write};

use super::ranking::{
    MOST_COLUMNS, coarse_share, greatest, mean, shares_within, threshold_headings,
};
use crate::{
    api::v1::{Demand, StationLoad},
    cli::{
        console::{self, cells},
        coverage::answer::report::{Report, share},
    },
    formats::{grouped, rounded},
};

/// Every station, from the one that is nearest to the most weight.
pub(super) fn write_all(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let weight =
        |load: &StationLoad| load.demand.as_ref().map_or(load.cells() as f64, Demand::total);
    let mut loads: Vec<_> = report.totals.loads.iter().collect();
    loads.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let (request, all) = (report.request(), report.totals.summary.demand.as_ref());
    let or_dash = |value: Option<String>| value.unwrap_or_else(|| "-".into());
    // Each column's heading, whether it is there, and its value.
    let columns = |load: &StationLoad| {
        let demand = load.demand.clone().unwrap_or_default();
        let capacity = report.capacity(load.number()).map(|capacity| report.weight(capacity));
        let columns = [
            (&report.wanted.noun.one[..], true, load.number().to_string()),
            ("row", true, or_dash(load.position.map(|at| at.row().to_string()))),
            ("col", true, or_dash(load.position.map(|at| at.col().to_string()))),
            ("cells", report.counts_cells(), grouped(load.cells() as f64)),
            ("buildings", report.counts_cells(), grouped(load.buildings() as f64)),
            (
                &report.question.weight_unit,
                request.weights.is_some(),
                report.weight(demand.total()),
            ),
            ("share", all.is_some(), share(demand.total(), all.map_or(0.0, Demand::total))),
            ("capacity", report.question.has_capacities(), or_dash(capacity)),
            (
                "served",
                request.assignment.is_some(),
                report.weight(load.served.unwrap_or_default().weight()),
            ),
            ("ratio", request.access.is_some(), or_dash(load.ratio.map(rounded))),
            ("mean", all.is_some(), mean(report, &demand)),
        ];
        columns
            .into_iter()
            .filter(|column| column.1)
            .map(|(heading, _, value)| (heading.to_owned(), value))
    };
    let mut headings: Vec<_> =
        columns(&StationLoad::default()).map(|(heading, _)| heading).collect();
    headings.extend(threshold_headings(report, "within"));
    let rows = loads.into_iter().map(|load| {
        let row =
            columns(load).map(|(_, value)| value).chain(load.demand.iter().flat_map(shares_within));
        (row.collect(), report.name(load.number()).to_owned())
    });
    console::print_table(out, headings, rows)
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
pub(super) fn write_closings(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let closings = report.totals.loads.iter().filter_map(|load| {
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
    writeln!(out, "\nThe {} whose closing would hurt most:", report.wanted.noun.many)?;
    let mut headings =
        cells![report.wanted.noun.one, report.question.weight_unit, "mean", "if closed", "cut off"];
    headings.extend(threshold_headings(report, "pushed past"));
    let rows = worst.into_iter().map(|closing| {
        let Closing { number, now, then } = closing;
        let (served, cut_off) = (report.weight(now.reached()), report.weight(closing.cut_off()));
        let mut row = cells![number, served, mean(report, now), mean(report, then), cut_off];
        row.extend(closing.losses().take(MOST_COLUMNS).map(|loss| report.weight(loss)));
        (row, report.name(number).to_owned())
    });
    console::print_table(out, headings, rows)
}
