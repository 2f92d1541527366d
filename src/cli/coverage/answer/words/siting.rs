//! Where the new stations go, and what they gain.

use std::io::{self, Write};

use crate::{
    api::v1::{Demand, Goal, Sites, Siting},
    cli::{
        console::{self, cells},
        coverage::answer::report::{Report, Site, share},
        reply::position,
    },
    formats::{grouped, rounded},
    grid::Position,
};

/// The most sites that are listed.
const MOST_ROWS: usize = 50;

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Some((siting, outcome)) = report.request().siting.as_ref().zip(report.sites.as_ref())
    else {
        return Ok(());
    };
    let sites = report.sites();
    writeln!(out, "\n{}.", describe_outcome(report, siting, outcome))?;
    if sites.is_empty() {
        return Ok(());
    }
    write_proof(out, report, siting, outcome)?;
    write_sites(out, report, siting, &sites)?;

    let serves_nobody = |site: &&Site| {
        site.load.and_then(|load| load.demand.as_ref()).map_or(0.0, Demand::reached) == 0.0
    };
    let (noun, idle) =
        (&report.wanted.noun, sites.iter().filter(serves_nobody).collect::<Vec<_>>());
    let scope = if report.request().window.is_some() { " in the window" } else { "" };
    match idle[..] {
        [] => Ok(()),
        [site] => writeln!(out, "New {} {} serves nobody{scope}.", noun.one, site.number),
        _ => writeln!(out, "{} of the new {} serve nobody{scope}.", idle.len(), noun.many),
    }
}

/// The demand of the whole city, for which sites are chosen. A window has only a part of it.
fn whole_demand<'a>(report: &'a Report) -> Option<&'a Demand> {
    report
        .totals
        .summary
        .demand
        .as_ref()
        .filter(|whole| report.request().window.is_none() && whole.total() > 0.0)
}

/// The weight on open cells, over which a sum of distances makes a mean.
fn open_weight(report: &Report) -> Option<f64> {
    whole_demand(report)
        .map(|whole| whole.total() - whole.on_obstacles())
        .filter(|&open| open > 0.0)
}

fn describe_outcome(report: &Report, siting: &Siting, outcome: &Sites) -> String {
    let (noun, radius) = (&report.question.weight_unit, report.distance(siting.radius()));
    let new = report.counted_stations(outcome.positions.len(), "new ");
    let wanted = match siting.share {
        Some(share) => format!("{}% of the {noun}", rounded(100.0 * share)),
        None => format!("all the {noun} that any choice could"),
    };
    let values = [outcome.before(), outcome.after()];
    let (subject, verbs, [before, after]) = match (siting.goal(), open_weight(report)) {
        (Goal::FewestSites, _) => {
            return format!("It takes {new} to bring {wanted} within {radius}");
        }
        (Goal::LeastRadius, _) => (
            format!("the distance that takes in {wanted}, counted up to {radius},"),
            ["goes", "stays"],
            values.map(|distance| report.distance(distance)),
        ),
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
        (Goal::MostCovered | Goal::Unspecified, _) => {
            let spell = |covered| match whole_demand(report) {
                Some(whole) => {
                    format!("{} ({})", report.weight(covered), share(covered, whole.total()))
                }
                None => report.weight(covered),
            };
            (format!("the {noun} within {radius}"), ["go", "stay"], values.map(spell))
        }
    };
    if values[0] == values[1] {
        format!("With {new}, {subject} {} at {before}", verbs[1])
    } else {
        format!("With {new}, {subject} {} from {before} to {after}", verbs[0])
    }
}

fn write_proof(
    out: &mut impl Write,
    report: &Report,
    siting: &Siting,
    outcome: &Sites,
) -> io::Result<()> {
    let among = describe_candidates(report, siting);
    if outcome.optimal() {
        return writeln!(out, "That is the best possible among {among}.");
    }
    write!(
        out,
        "That is within {}% of the best possible among {among}",
        percent_up(outcome.gap())
    )?;
    if siting.goal() == Goal::FewestSites {
        write!(out, ": it takes at least {}", grouped(outcome.bound()))?;
    }
    writeln!(out, ".")?;
    if outcome.gap() > siting.max_gap {
        writeln!(out, "The search stopped at its limit, which --max-siting-steps raises.")?;
    }
    Ok(())
}

fn describe_candidates(report: &Report, siting: &Siting) -> String {
    let counted = |count: usize| {
        format!("{} candidate{}", grouped(count as f64), if count == 1 { "" } else { "s" })
    };
    let (spacing, shape) = (siting.spacing.max(1) as usize, report.question.extent.shape);
    if !siting.candidates.is_empty() {
        return counted(siting.candidates.len());
    }
    let which = match spacing {
        1 => "every open cell".into(),
        _ => format!("the open cells at a --spacing of {spacing}"),
    };
    if spacing == 1 && report.request().window.is_none() {
        return format!(
            "{} ({which})",
            counted(report.totals.summary.cells.unwrap_or_default().count() as usize)
        );
    }
    let (obstacles, along) = (report.obstacles(), |side: usize| (0..side).step_by(spacing));
    let cells = along(shape.rows())
        .flat_map(|row| along(shape.cols()).map(move |col| Position::new(row, col)));
    let count = counted(cells.filter(|&at| !obstacles.contains(at)).count());
    format!("{}{count} ({which})", if obstacles.are_all_known { "" } else { "up to " })
}

/// Lists the sites, from the one that adds most to all the others.
fn write_sites(
    out: &mut impl Write,
    report: &Report,
    siting: &Siting,
    sites: &[Site],
) -> io::Result<()> {
    let mut ranked: Vec<_> = sites.iter().collect();
    ranked.sort_by(|a, b| b.gain.unwrap_or(0.0).total_cmp(&a.gain.unwrap_or(0.0)));
    let place = report.question.extent.georeference.as_ref();
    let has_degrees = sites.iter().all(|site| site.position.lat.is_some());
    let gain = |gain: f64| match (siting.goal(), open_weight(report)) {
        (Goal::LeastDistance, Some(open)) => report.distance(gain / open),
        (Goal::LeastDistance, None) => rounded(gain),
        _ => report.weight(gain),
    };
    let mut headings = cells![report.wanted.noun.one, "row", "col"];
    headings.extend(
        place
            .iter()
            .flat_map(|_| if has_degrees { cells!["lat", "lon"] } else { cells!["x", "y"] }),
    );
    headings.push(match siting.goal() {
        Goal::LeastDistance => "saves".into(),
        _ => format!("{} added", report.question.weight_unit),
    });
    let rows = ranked.into_iter().take(MOST_ROWS).map(|site| {
        let at = position(Some(site.position));
        let mut row = cells![site.number, at.row, at.col];
        match place {
            Some(_) if has_degrees => row.extend(
                [site.position.lat(), site.position.lon()].map(|degrees| format!("{degrees:.5}")),
            ),
            Some(place) => {
                // To a tenth of a cell or finer.
                let decimals = (1.0 - place.step[0].abs().log10()).ceil().clamp(0.0, 12.0) as usize;
                row.extend(place.centre(at).map(|along| format!("{along:.decimals$}")));
            }
            None => {}
        }
        row.push(site.gain.map_or_else(|| "-".into(), gain));
        (row, report.name(site.number).to_owned())
    });
    console::print_table(out, headings, rows)?;
    if sites.len() > MOST_ROWS {
        writeln!(
            out,
            "And {} more, which --sites-file lists.",
            grouped((sites.len() - MOST_ROWS) as f64)
        )?;
    }
    Ok(())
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
