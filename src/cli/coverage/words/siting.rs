//! Where the new stations go, and what they gain.

use std::io::{self, Write};

use super::columns::{self, cells};
use crate::{
    api::v1::{Demand, Sites},
    cli::coverage::{
        flags::Goal,
        report::{Report, Site, share},
    },
    formats::{counted, rounded},
};

/// The most sites that are listed.
const MOST_ROWS: usize = 50;

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Some(outcome) = &report.lists.sites else { return Ok(()) };
    let sites = report.sites();
    writeln!(
        out,
        "\nWith {}, {}.",
        counted(sites.len(), "new station"),
        describe_gain(report, outcome)
    )?;
    match outcome.optimal() {
        true => writeln!(out, "That is the best possible.")?,
        false => {
            writeln!(out, "That is within {}% of the best possible.", percent_up(outcome.gap()))?
        }
    }

    let place = report.problem.ground.city.georeference.as_ref();
    let served =
        |site: &Site| site.load.and_then(|load| load.demand.as_ref()).map_or(0.0, Demand::reached);
    let mut headings = cells!["station", "row", "col"];
    headings.extend(place.iter().flat_map(|_| cells!["x", "y"]));
    headings.push(report.problem.weight_unit.clone());
    let rows = sites.iter().take(MOST_ROWS).map(|site| {
        let at = site.place.at;
        let mut row = cells![site.number, at.row, at.col];
        if let Some(place) = place {
            // To a tenth of a cell or finer, which in degrees takes several decimals.
            let decimals = (1.0 - place.step[0].abs().log10()).ceil().clamp(0.0, 12.0) as usize;
            row.extend(place.centre(at).map(|along| format!("{along:.decimals$}")));
        }
        row.push(rounded(served(site)));
        (row, site.place.name.clone())
    });
    columns::print(out, headings, rows)?;
    if sites.len() > MOST_ROWS {
        writeln!(out, "And {} more, which --sites-file lists.", sites.len() - MOST_ROWS)?;
    }

    let idle: Vec<_> = sites.iter().filter(|site| served(site) == 0.0).collect();
    let scope = if report.flags.window.is_some() { " in the window" } else { "" };
    match idle[..] {
        [] => Ok(()),
        [site] => writeln!(out, "New station {} serves nobody{scope}.", site.number),
        _ => writeln!(out, "{} of the new stations serve nobody{scope}.", idle.len()),
    }
}

fn describe_gain(report: &Report, outcome: &Sites) -> String {
    let (noun, siting) = (&report.problem.weight_unit, &report.flags.siting);
    let radius = report.distance(siting.radius.unwrap_or_default());
    // Sites are chosen for the whole city, of which a window's demand is only a part.
    let whole = report.summary.demand.as_ref().filter(|_| report.flags.window.is_none());
    let open = whole.map(|whole| whole.total() - whole.on_obstacles()).filter(|&open| open > 0.0);
    let values = [outcome.before(), outcome.after()];
    let (subject, verbs, [before, after]) = match (siting.goal, open) {
        (Goal::MostCovered, _) => {
            let spell = |covered| match whole.filter(|whole| whole.total() > 0.0) {
                Some(whole) => format!("{} ({})", rounded(covered), share(covered, whole.total())),
                None => rounded(covered),
            };
            (format!("the {noun} within {radius}"), ["go", "stay"], values.map(spell))
        }
        (Goal::LeastDistance, Some(open)) => (
            format!("the mean distance, counted up to {radius},"),
            ["goes", "stays"],
            values.map(|sum| report.distance(sum / open)),
        ),
        (Goal::LeastDistance, None) => (
            format!("the sum of weight times distance, counted up to {radius},"),
            ["goes", "stays"],
            values.map(rounded),
        ),
    };
    if values[0] == values[1] {
        format!("{subject} {} at {before}", verbs[1])
    } else {
        format!("{subject} {} from {before} to {after}", verbs[0])
    }
}

/// A share as a percentage of two significant digits, rounded up so that a bound stays true.
fn percent_up(share: f64) -> String {
    let percent = (100.0 * share).max(1e-4);
    let step = 10_f64.powf(percent.log10().floor() - 1.0);
    rounded((percent / step - 1e-9).ceil() * step)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_gap_is_never_understated() {
        let percents = [0.003, 0.002_601, 0.1234, 1e-12].map(super::percent_up);
        assert_eq!(percents, ["0.3", "0.27", "13", "0.0001"]);
    }
}
