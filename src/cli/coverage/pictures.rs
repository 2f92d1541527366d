//! What the answer's pictures show, and their captions.

use anyhow::Result;

use super::{Problem, city::STATION, flags::Metric, report::Report};
use crate::formats::{
    counted,
    picture::{Frame, Reduced, coverage::Scene},
    rounded,
};

/// How the window fits a picture.
pub(super) fn frame(problem: &Problem) -> Frame {
    Frame::new(problem.shape, problem.ground.scale.map_or(1.0, |scale| scale.height / scale.width))
}

pub(super) fn heat_map(report: &Report, distances: &Reduced) -> Result<Vec<u8>> {
    let ground = &report.problem.ground;
    let unit = match report.unit() {
        Some("m") => "metres",
        Some("ft") => "feet",
        _ if ground.costs.is_some() => "cost",
        _ if ground.scale.is_some() => "distance",
        _ if report.problem.has_whole_distances(report.flags.metric) => "steps",
        _ => "cells",
    };
    let farthest = report.summary.cells.unwrap_or_default().max_distance();
    scene(report.problem).heat_map(distances, farthest, unit, &caption(report))
}

pub(super) fn service_areas(report: &Report, nearest: &Reduced) -> Result<Vec<u8>> {
    scene(report.problem).service_areas(nearest, &caption(report))
}

fn scene(problem: &Problem) -> Scene {
    let mut scene = Scene::new(frame(problem));
    let listed = problem.stations.iter().map(|station| (station.at, station.name.as_str()));
    let in_city = problem.ground.cells_of_kind(STATION).map(|at| (at, ""));
    for (at, name) in listed.chain(in_city) {
        if let Some(at) = problem.in_window(at) {
            scene.add_station(at, name);
        }
    }
    for at in problem.ground.obstacles().filter_map(|at| problem.in_window(at)) {
        scene.add_obstacle(at);
    }
    scene
}

/// The line under a picture's title.
fn caption(report: &Report) -> String {
    let metric = match report.flags.metric {
        Metric::Manhattan => "Manhattan metric",
        Metric::Chessboard => "chessboard metric",
        Metric::Octile => "octile metric",
        Metric::Euclidean => "straight lines",
    };
    let size = report.problem.ground.scale.map_or_else(String::new, |scale| {
        let [width, height] = [scale.width, scale.height].map(rounded);
        let sides = if width == height { width } else { format!("{width} by {height}") };
        format!(" of {sides} {}", scale.unit.unwrap_or_default()).trim_end().to_owned()
    });
    let stations = counted(report.summary.stations(), "station");
    format!("{stations}, {} cells{size}, {metric}", report.problem.shape)
}
