//! What the answer's pictures show, and their captions.

use std::{collections::BTreeMap, io::Write};

use anyhow::Result;

use super::{
    obstacles::local,
    report::{Report, route, share},
    wanted::Kind,
};
use crate::{
    cli::reply::position,
    formats::{
        legend::STATION,
        picture::{
            Cover, Reduced, Zones,
            coverage::{self, Bands, Quantity},
            scene::{MOST_MARKERS, Marker, Scene},
        },
        rounded, shortened, with_unit,
    },
    grid::{Grid, Position},
};

/// Draws the grid of a `kind`.
pub(super) fn draw(report: &Report, kind: Kind, values: Reduced, out: impl Write) -> Result<()> {
    let (question, wanted) = (report.question, report.wanted);
    let has_crowd = report.totals.summary.stations() as usize - report.sites().len() > MOST_MARKERS;
    let (cover, zones) = (cover(report, has_crowd), local(report.request().zones.as_ref()));
    let zone_of = |start, run: &mut [f64]| {
        zones.iter().for_each(|zones| read_zones(report, zones, start, run))
    };
    let scene = Scene {
        frame: wanted.pictures.frame(wanted.shape, wanted.orientation.aspect()),
        heading: wanted.pictures.heading(&title(report, kind), &internals(report)),
        orientation: wanted.orientation,
        noun: &wanted.noun.one,
        cover: Some(&cover),
        has_crowd,
        zones: zones.as_ref().map(|_| Zones { of: &zone_of, names: zone_names(report) }),
        markers: markers(report, has_crowd),
        routes: routes(report),
    };
    let weight_unit = &shortened(&question.weight_unit, 20);
    match (kind, report.totals.summary.demand.as_ref().filter(|demand| !demand.within.is_empty())) {
        (Kind::Nearest | Kind::Backup, _) => coverage::service_areas(&scene, values, out),
        (Kind::Served, _) => {
            let weights = local(report.request().weights.as_ref());
            let Some(weights) = weights else {
                return coverage::heat_map(
                    &scene,
                    values,
                    Quantity::Supply,
                    &format!("{weight_unit} in a cell"),
                    out,
                );
            };
            let weight_of = |start, run: &mut [f64]| read(report, &weights, start, run);
            coverage::share_map(&scene, values, &weight_of, weight_unit, out)
        }
        (Kind::Access, _) => coverage::heat_map(&scene, values, Quantity::Supply, "score", out),
        (_, None) => coverage::heat_map(&scene, values, Quantity::Distance, unit(report), out),
        (_, Some(demand)) => {
            let sums = [&[0.0], &demand.within[..], &[demand.reached(), demand.total()]].concat();
            let shares =
                sums.array_windows().map(|[less, more]| share(more - less, demand.total()));
            let thresholds = &report.request().thresholds;
            let bands =
                Bands { thresholds, unit: unit(report), weight_unit, shares: shares.collect() };
            coverage::banded_map(&scene, values, &bands, out)
        }
    }
}

/// The unit of distances, as a legend has it.
fn unit<'a>(report: &Report<'a>) -> &'a str {
    match report.wanted.unit_name.as_deref().or(report.question.unit) {
        Some("min") => "minutes",
        Some("s") => "seconds",
        Some("h") => "hours",
        Some("m") => "metres",
        Some("ft") => "feet",
        Some(name) => name,
        None if report.question.has_costs() => "cost",
        None if report.wanted.orientation.cell_size.is_some() => "distance",
        None if report.question.has_whole_distances() => "steps",
        None => "cells",
    }
}

fn title(report: &Report, kind: Kind) -> String {
    let (noun, request) = (&report.wanted.noun, report.request());
    let is_time = matches!(report.question.unit, Some("s" | "min" | "h"))
        || ["seconds", "minutes", "hours", "days"].contains(&unit(report));
    match kind {
        Kind::Nearest | Kind::Backup => format!("The area nearest to each {}", noun.one),
        Kind::Served => {
            let radius = report.distance(request.assignment.unwrap_or_default().radius());
            format!("Who is served within {radius}, given the capacity of each {}", noun.one)
        }
        Kind::Access => {
            format!("Access to {}, by floating catchments", noun.many)
        }
        _ => format!(
            "{} to the nearest {}",
            if is_time { "Travel time" } else { "Distance" },
            noun.one
        ),
    }
}

/// The line under the title, for those who ask for it.
fn internals(report: &Report) -> String {
    let orientation = &report.wanted.orientation;
    let size = orientation.cell_size.map_or_else(String::new, |size| {
        let [width, height] = size.map(rounded);
        let sides = if width == height { width } else { format!("{width} by {height}") };
        format!(
            " of {}{}",
            if orientation.varies { "about " } else { "" },
            with_unit(sides, orientation.unit)
        )
    });
    let stations = report.counted_stations(report.totals.summary.stations() as usize, "");
    format!("{stations}, {} cells{size}, {} metric", report.wanted.shape, report.metric())
}

/// Fills `run` with the cells of `grid` along a row of the window, from `start` on.
fn read(report: &Report, grid: &Grid, start: Position, run: &mut [f64]) {
    grid.read(grid.shape().index(report.wanted.in_grid(start)), run);
}

/// Puts `mark` in a `run` of the window wherever `grid` passes a `test`.
fn mark<T: Copy>(
    report: &Report,
    grid: Option<&Grid>,
    test: fn(f64) -> bool,
    start: Position,
    run: &mut [T],
    mark: T,
) {
    if let Some(grid) = grid {
        let mut values = vec![0.0; run.len()];
        read(report, grid, start, &mut values);
        run.iter_mut()
            .zip(values)
            .filter(|&(_, value)| test(value))
            .for_each(|(cell, _)| *cell = mark);
    }
}

fn is_station(kind: f64) -> bool {
    kind == f64::from(STATION)
}

/// What hides the window's cells. In a crowd, stations do.
fn cover<'a>(report: &'a Report, has_crowd: bool) -> impl Fn(Position, &mut [Cover]) + 'a {
    let (question, obstacles) = (report.question, report.obstacles());
    let surface = question.surface.as_ref().filter(|surface| surface.first_gap().is_some());
    let gaps = surface.and_then(|surface| {
        Grid::new(
            surface.shape().rows(),
            surface.shape().cols(),
            surface.values().map(|value| u8::from(value.is_none())).collect(),
        )
        .ok()
    });
    let city = local(report.request().city.as_ref().filter(|_| has_crowd));
    let listed = (0..report.request().stations.len()).filter(|_| has_crowd);
    let mut listed: Vec<_> =
        listed.filter_map(|number| report.wanted.in_window(report.cell(number)?)).collect();
    listed.sort_unstable();
    move |start, run| {
        let closed = obstacles.along(report.wanted.in_grid(start), run.len());
        run.fill(Cover::Obstacle);
        mark(report, gaps.as_ref(), |gap| gap != 0.0, start, run, Cover::NoData);
        run.iter_mut()
            .zip(closed)
            .filter(|(_, closed)| !closed)
            .for_each(|(cell, _)| *cell = Cover::Nothing);
        mark(
            report,
            question.study_area.as_ref(),
            |inside| inside == 0.0,
            start,
            run,
            Cover::Outside,
        );
        mark(report, city.as_ref(), is_station, start, run, Cover::Station);
        let end = Position::new(start.row, start.col + run.len());
        for at in
            listed[listed.partition_point(|at| *at < start)..].iter().take_while(|at| **at < end)
        {
            run[at.col - start.col] = Cover::Station;
        }
    }
}

/// Each cell's index among the zone reports.
fn read_zones(report: &Report, zones: &Grid, start: Position, run: &mut [f64]) {
    read(report, zones, start, run);
    for cells in run.chunk_by_mut(|a, b| a == b) {
        let index =
            report.totals.zones.binary_search_by_key(&(cells[0] as i64), |zone| zone.zone());
        cells.fill(index.map_or(f64::INFINITY, |index| index as f64));
    }
    mark(
        report,
        report.question.study_area.as_ref(),
        |inside| inside == 0.0,
        start,
        run,
        f64::INFINITY,
    );
}

fn zone_names(report: &Report) -> Vec<String> {
    let name = |zone| match report.zone_name(zone) {
        "" => format!("zone {}", zone.zone()),
        name => name.into(),
    };
    report.totals.zones.iter().map(name).collect()
}

fn markers(report: &Report, has_crowd: bool) -> BTreeMap<Marker, Vec<(Position, String)>> {
    let mut markers = BTreeMap::<_, Vec<_>>::new();
    let mut add = |marker, at: Option<Position>, name: &str| {
        if let Some(at) = at.and_then(|at| report.wanted.in_window(at)) {
            markers.entry(marker).or_default().push((at, name.to_owned()));
        }
    };
    for site in report.sites() {
        let number = format!("new {}", site.number);
        let name = Some(report.name(site.number)).filter(|name| !name.is_empty());
        add(Marker::Site, Some(position(Some(site.position))), name.unwrap_or(&number));
    }
    if !has_crowd {
        let listed = 0..report.request().stations.len();
        listed.for_each(|number| {
            add(Marker::Station, report.cell(number), report.name(number as i32))
        });
        city_stations(report).into_iter().for_each(|at| add(Marker::Station, Some(at), ""));
    }
    for trip in report.totals.trips.iter().filter(|_| report.totals.trips.len() <= MOST_MARKERS) {
        let name = report.destination(trip).map_or("", |label| label.name);
        add(Marker::Destination, trip.position.map(|at| position(Some(at))), name);
    }
    markers
}

/// The city's own stations in the window.
fn city_stations(report: &Report) -> Vec<Position> {
    const RUN: usize = 4096;
    let has_any = report.totals.summary.stations() as usize > report.listed();
    let Some(city) = local(report.request().city.as_ref().filter(|_| has_any)) else {
        return Vec::new();
    };
    let (window, mut found, mut run) = (&report.wanted.window, Vec::new(), [0_u8; RUN]);
    for (row, start) in window
        .rows
        .clone()
        .flat_map(|row| window.cols.clone().step_by(RUN).map(move |col| (row, col)))
    {
        let run = &mut run[..RUN.min(window.cols.end - start)];
        city.read(city.shape().index(Position::new(row, start)), run);
        let stations = (start..).zip(run).filter(|(_, kind)| **kind == STATION);
        found.extend(stations.map(|(col, _)| Position::new(row, col)));
    }
    found
}

/// In the window's columns and rows. One that crosses the map's seam is there once for each side.
fn routes(report: &Report) -> Vec<Vec<[f64; 2]>> {
    let (origin, cols) =
        (report.wanted.window.origin(), report.question.extent.shape.cols() as f64);
    let mut routes = Vec::new();
    for trip in report.totals.trips.iter().filter(|_| report.totals.trips.len() <= MOST_MARKERS) {
        for turn in [0.0, cols, -cols] {
            if route(trip).nth(1).is_some()
                && route(trip).any(|[col, _]| (0.0..=cols - 1.0).contains(&(col + turn)))
            {
                let in_window = |[col, row]: [f64; 2]| {
                    [col + turn - origin.col as f64, row - origin.row as f64]
                };
                routes.push(route(trip).map(in_window).collect());
            }
        }
    }
    routes
}
