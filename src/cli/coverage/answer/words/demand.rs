//! Who is served: in all, and by zone.

use std::io::{self, Write};

use super::ranking::{MOST_ROWS, coarse_share, greatest, mean, shares_within, threshold_headings};
use crate::{
    api::v1::{Demand, Served, StationLoad},
    cli::{
        console::{self, cells},
        coverage::answer::report::{Report, share},
        reply::describe_position,
    },
    formats::{grouped, rounded},
};

/// With more of the weight than this on obstacles, something is probably wrong.
const SUSPICIOUS_SHARE: f64 = 0.01;

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let summary = &report.totals.summary;
    let Some(demand) = &summary.demand else { return Ok(()) };
    if report.request().weights.is_some() {
        write_totals(out, report, demand)?;
    }
    if !demand.within.is_empty() {
        writeln!(out)?;
        let rows =
            report.request().thresholds.iter().zip(&demand.within).map(|(&limit, &within)| {
                (
                    cells![
                        report.distance(limit),
                        report.weight(within),
                        share(within, demand.total())
                    ],
                    String::new(),
                )
            });
        console::print_table(out, cells!["within", report.question.weight_unit, "share"], rows)?;
    }
    if let Some(served) = summary.served {
        write_served(out, report, served, demand.total())?;
    }
    if let Some(score) = summary.mean_access {
        let (each, noun) = (rounded(1000.0 * score), &report.question.weight_unit);
        writeln!(
            out,
            "\nThe mean access score is {}: a capacity of {each} for every 1,000 {noun}.",
            rounded(score)
        )?;
    }
    write_worst_zones(out, report)
}

/// Such as "9 of 10 people (90.0%): mean distance 3 min".
fn describe_part(report: &Report, part: f64, total: f64, mean: Option<f64>) -> String {
    let counts = format!(
        "{} of {} {}",
        report.weight(part),
        report.weight(total),
        report.question.weight_unit
    );
    match mean {
        Some(mean) => {
            format!("{counts} ({}): mean distance {}", share(part, total), report.distance(mean))
        }
        None => counts,
    }
}

fn write_totals(out: &mut impl Write, report: &Report, demand: &Demand) -> io::Result<()> {
    let total = demand.total();
    let lead =
        if report.question.study_area.is_some() { "In the study area, reached" } else { "Reached" };
    writeln!(
        out,
        "\n{lead} {}.",
        describe_part(report, demand.reached(), total, demand.mean_distance)
    )?;
    if let Some(most) = demand.max_distance {
        writeln!(
            out,
            "The farthest are {} away, at {}.",
            report.distance(most),
            describe_position(demand.farthest)
        )?;
    }
    let blocked = demand.on_obstacles();
    if blocked == 0.0 {
        return writeln!(out, "None are on obstacles.");
    }
    write!(
        out,
        "On obstacles, where nothing can reach them: {} ({}).",
        report.weight(blocked),
        share(blocked, total)
    )?;
    if blocked > SUSPICIOUS_SHARE * total && report.question.study_area.is_none() {
        write!(out, " Check that the files line up.")?;
    }
    writeln!(out)
}

fn write_served(
    out: &mut impl Write,
    report: &Report,
    served: Served,
    total: f64,
) -> io::Result<()> {
    let radius = report.distance(report.request().assignment.unwrap_or_default().radius());
    let part = describe_part(report, served.weight(), total, served.mean_distance);
    writeln!(out, "\nWithin {radius} and within capacity, served {part}.")?;
    let loads = &report.totals.loads;
    let is_full = |load: &&StationLoad| {
        let capacity = report.capacity(load.number()).filter(|_| load.position.is_some());
        capacity.is_some_and(|capacity| {
            load.served.unwrap_or_default().weight() >= capacity * (1.0 - 1e-6)
        })
    };
    // A window holds only a part of what a station serves.
    if report.request().window.is_none() {
        let full = grouped(loads.iter().filter(is_full).count() as f64);
        writeln!(out, "At capacity: {full} of {}.", report.counted_stations(loads.len(), ""))?;
    }
    Ok(())
}

/// Zones rank by their share that is served within capacity, then their share within each threshold
/// in turn, their share that is reached, and their mean distance.
fn write_worst_zones(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let zones = report.totals.zones.iter().filter_map(|zone| Some((zone, zone.demand.as_ref()?)));
    let zones = zones.filter(|(_, demand)| demand.total() > 0.0);
    let count = zones.clone().count();
    let worst = greatest(zones, |(zone, demand)| {
        let served = zone.served.map(|served| served.weight()).into_iter();
        let parts = served.chain(demand.within.iter().copied()).chain(demand.reached);
        parts.map(|part| -coarse_share(part, demand.total())).chain(demand.mean_distance).collect()
    });
    match count {
        0 => return Ok(()),
        1..=MOST_ROWS => writeln!(out, "\nThe zones, from the worst served:")?,
        _ => writeln!(out, "\nThe {MOST_ROWS} worst served of {} zones:", grouped(count as f64))?,
    }
    let mut headings = cells!["zone", report.question.weight_unit, "reached", "mean"];
    headings.extend(threshold_headings(report, "within"));
    headings.extend(report.request().assignment.map(|_| "served".into()));
    headings.extend(report.request().access.as_ref().map(|_| "access".into()));
    let rows = worst.into_iter().map(|(zone, demand)| {
        let reached = share(demand.reached(), demand.total());
        let mut row =
            cells![zone.zone(), report.weight(demand.total()), reached, mean(report, demand)];
        row.extend(shares_within(demand));
        row.extend(zone.served.map(|served| share(served.weight(), demand.total())));
        row.extend(zone.mean_access.map(rounded));
        (row, report.zone_name(zone).to_owned())
    });
    console::print_table(out, headings, rows)
}
