//! What the answer's pictures show, and their captions.

use anyhow::Result;

use super::{
    flags::Flags,
    problem::Problem,
    report::{Report, share},
    served::Input,
    tables::route,
};
use crate::{
    cli::{measure::Metric, reply::position},
    formats::{
        counted,
        legend::STATION,
        picture::{
            Frame, Reduced,
            coverage::{self, Bands},
            scene::{Marker, Scene},
        },
        rounded, shortened, with_unit,
        write::Sink,
    },
    grid::{Grid, Position},
};

/// How the window fits a picture.
pub(super) fn frame(problem: &Problem, flags: &Flags) -> Frame {
    let [width, height] = middle_cell_size(problem);
    match flags.answer.picture_size {
        Some(room) => Frame::within(room, problem.shape, height / width),
        None => Frame::new(problem.shape, height / width),
    }
}

fn middle_cell_size(problem: &Problem) -> [f64; 2] {
    problem.ground.cell_size(problem.origin.row + problem.shape.rows() / 2)
}

pub(super) fn distances(report: &Report, distances: &Reduced) -> Result<Vec<u8>> {
    let (flags, problem) = (report.flags, report.problem);
    let (title, unit) = match report.unit() {
        Some("min") => ("Travel time", "minutes"),
        Some("m") => ("Distance", "metres"),
        Some("ft") => ("Distance", "feet"),
        _ if flags.has_costs() => ("Distance", "cost"),
        _ if problem.ground.scale.is_some() => ("Distance", "distance"),
        _ if problem.has_whole_distances(flags) => ("Distance", "steps"),
        _ => ("Distance", "cells"),
    };
    let scene = scene(report, &format!("{title} to the nearest station"))?;
    let farthest = report.summary.cells.unwrap_or_default().max_distance();
    match report.summary.demand.as_ref().filter(|demand| !demand.within.is_empty()) {
        None => coverage::heat_map(&scene, distances, farthest, unit),
        Some(demand) => {
            let sums = [&[0.0], &demand.within[..], &[demand.reached(), demand.total()]].concat();
            let shares =
                sums.array_windows().map(|[less, more]| share(more - less, demand.total()));
            let bands = Bands {
                thresholds: &flags.demand.thresholds,
                unit,
                weight_unit: &shortened(&problem.weight_unit, 20),
                shares: shares.collect(),
            };
            coverage::banded_map(&scene, distances, &bands)
        }
    }
}

pub(super) fn service_areas(report: &Report, nearest: &Reduced) -> Result<Vec<u8>> {
    coverage::service_areas(&scene(report, "Service areas")?, nearest)
}

fn scene(report: &Report, title: &str) -> Result<Scene> {
    let (problem, ground) = (report.problem, &report.problem.ground);
    let title = report.flags.answer.picture_title.as_deref().unwrap_or(title);
    let frame = frame(problem, report.flags);
    let mut scene = Scene::new(frame, shortened(title, 100), caption(report));
    if let Some(scale) = ground.scale {
        scene.set_scale(middle_cell_size(problem)[0], scale.unit, ground.row_sizes.is_some());
    }

    let mut mark = |marker, at: Position, name: &str| {
        problem.in_window(at).into_iter().for_each(|at| scene.add_marker(marker, at, name))
    };
    for site in report.sites() {
        let name = Some(site.place.name.clone()).filter(|name| !name.is_empty());
        mark(Marker::Site, site.place.at, &name.unwrap_or_else(|| format!("new {}", site.number)));
    }
    for station in &report.stations[..problem.stations.len()] {
        mark(Marker::Station, station.at, &station.name);
    }
    ground.cells_of_kind(STATION).for_each(|at| mark(Marker::Station, at, ""));
    for (trip, place) in report.lists.trips.iter().zip(&problem.destinations) {
        mark(Marker::Destination, position(trip.position), &place.name);
    }
    let from_origin = |at: Position| {
        [at.col as f64 - problem.origin.col as f64, at.row as f64 - problem.origin.row as f64]
    };
    report.lists.trips.iter().for_each(|trip| scene.add_route(route(trip).map(from_origin)));

    let gaps =
        ground.surface.as_ref().map(|surface| surface.map(|value| u8::from(value.is_none())));
    let is_outside =
        |at| gaps.as_ref().is_some_and(|gaps| gaps[ground.city.shape().index(at)] == 1);
    for at in ground.obstacles() {
        match problem.in_window(at) {
            Some(cell) if is_outside(at) => scene.add_gap(cell),
            Some(cell) => scene.add_obstacle(cell),
            None => {}
        }
    }
    if let Some(zones) = problem.zones.as_ref().and_then(Input::read) {
        scene.set_zones(reduce_zones(zones, problem, frame)?);
    }
    Ok(scene)
}

/// The zones of the window, with no value where a cell is in none.
fn reduce_zones(zones: &Grid, problem: &Problem, frame: Frame) -> Result<Reduced> {
    let (mut reduced, mut cells) = (Reduced::new(frame), vec![0.0; problem.shape.cols()]);
    for row in problem.origin.row..problem.origin.row + problem.shape.rows() {
        zones.read(zones.shape().index(Position::new(row, problem.origin.col)), &mut cells);
        cells.iter_mut().filter(|zone| **zone < 0.0).for_each(|zone| *zone = f64::INFINITY);
        reduced.write(&cells)?;
    }
    Ok(reduced)
}

/// The line under a picture's title.
fn caption(report: &Report) -> String {
    let metric = match report.flags.metric() {
        Metric::Manhattan => "Manhattan metric",
        Metric::Chessboard => "chessboard metric",
        Metric::Octile => "octile metric",
        Metric::Euclidean => "straight lines",
    };
    let ground = &report.problem.ground;
    let size = ground.scale.map_or_else(String::new, |scale| {
        let [width, height] = middle_cell_size(report.problem).map(rounded);
        let sides = if width == height { width } else { format!("{width} by {height}") };
        let about = if ground.row_sizes.is_some() { "about " } else { "" };
        format!(" of {about}{}", with_unit(sides, scale.unit))
    });
    let stations = counted(report.summary.stations(), "station");
    format!("{stations}, {} cells{size}, {metric}", report.problem.shape)
}
