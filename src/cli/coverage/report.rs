//! What the answer says beyond its grids: in words, in records and in captions.

use std::{cmp::Reverse, io::Write};

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Flags,
    city::{OBSTACLE, STATION},
    flags::Metric,
    problem::Problem,
};
use crate::{
    api::v1,
    cli::{
        console,
        output::{position, position_json},
    },
    formats::{
        counted,
        picture::{Frame, Reduced, coverage::Scene},
        printable, rounded,
    },
};

pub(super) struct Report<'a> {
    pub(super) flags: &'a Flags,
    pub(super) problem: &'a Problem,
    pub(super) summary: v1::CoverageSummary,
    pub(super) loads: Vec<v1::StationLoad>,
}

impl Report<'_> {
    /// The symbol of the distances' unit, if they are lengths in a known one.
    fn unit(&self) -> Option<&'static str> {
        self.problem.scale?.unit.filter(|_| self.flags.costs.is_none())
    }

    fn distance(&self, value: f64) -> String {
        self.unit().map_or_else(|| rounded(value), |unit| format!("{} {unit}", rounded(value)))
    }

    fn name(&self, load: &v1::StationLoad) -> Option<&str> {
        let station = self.problem.stations.get(load.number() as usize)?;
        Some(station.name.as_str()).filter(|name| !name.is_empty())
    }

    pub(super) fn summary_json(&self) -> Value {
        let reach = |reach: Option<v1::Reach>| {
            let reach = reach.unwrap_or_default();
            json!({
                "count": reach.count(),
                "reached": reach.reached(),
                "mean_distance": reach.mean_distance,
                "max_distance": reach.max_distance,
                "farthest": reach.farthest.map(|at| position_json(position(Some(at)))),
            })
        };
        let summary = &self.summary;
        json!({"stations": summary.stations(), "cells": reach(summary.cells), "buildings": reach(summary.buildings), "unit": self.unit()})
    }

    pub(super) fn load_headings(&self) -> Vec<&'static str> {
        let place = self.problem.city.georeference.iter().flat_map(|_| ["x", "y"]);
        ["number", "name", "row", "col"]
            .into_iter()
            .chain(place)
            .chain(["cells", "buildings"])
            .collect()
    }

    pub(super) fn load_records(&self) -> impl Iterator<Item = Vec<Value>> {
        self.loads.iter().map(|load| {
            let at = position(load.position);
            let mut record =
                vec![json!(load.number()), json!(self.name(load)), json!(at.row), json!(at.col)];
            record.extend(
                self.problem
                    .city
                    .georeference
                    .iter()
                    .flat_map(|place| place.centre(at))
                    .map(Value::from),
            );
            record.extend([json!(load.cells()), json!(load.buildings())]);
            record
        })
    }

    /// Prints the grids that were kept for it, the loads if they were asked for, and the summary.
    pub(super) fn write_words(
        &self,
        mut out: impl Write,
        distances: Option<Vec<f64>>,
        nearest: Option<Vec<f64>>,
    ) -> Result<()> {
        let (flags, shape) = (self.flags, self.problem.shape);
        let has_files = [
            &flags.output,
            &flags.picture,
            &flags.nearest_file,
            &flags.nearest_picture,
            &flags.loads_file,
        ]
        .iter()
        .any(|path| path.is_some());
        if !console::fits(shape)
            && (flags.nearest || !(flags.omit_distances || flags.loads || has_files))
        {
            console::tell(&format!(
                "{shape} cells are too many to print; use -o FILE, --picture FILE.png or --json"
            ));
        }
        for (heading, values) in [(None, distances), (Some("Nearest station:"), nearest)] {
            let Some(values) = values else { continue };
            let mut cells: Vec<_> = values
                .into_iter()
                .map(|value| if value.is_finite() { rounded(value) } else { "-".into() })
                .collect();
            let obstacles = self.problem.features().filter(|&(_, kind)| kind == OBSTACLE);
            obstacles
                .filter_map(|(at, _)| self.problem.in_window(at))
                .for_each(|at| cells[shape.index(at)] = "#".into());
            heading.map_or(Ok(()), |heading| writeln!(out, "{heading}"))?;
            console::print_grid(&mut out, &cells, shape.cols())?;
        }

        let mut loads: Vec<_> = self.loads.iter().collect();
        loads.sort_by_key(|load| Reverse(load.cells()));
        if flags.loads {
            writeln!(out, "station    row    col      cells  buildings  name")?;
            for load in &loads {
                let (at, name) =
                    (position(load.position), printable(self.name(load).unwrap_or_default()));
                let line = format!(
                    "{:>7} {:>6} {:>6} {:>10} {:>10}  {name}",
                    load.number(),
                    at.row,
                    at.col,
                    load.cells(),
                    load.buildings()
                );
                writeln!(out, "{}", line.trim_end())?;
            }
            writeln!(out)?;
        }

        writeln!(
            out,
            "{} on {} cells.",
            counted(self.summary.stations(), "station"),
            self.problem.city.shape()
        )?;
        for (noun, reach) in
            [("open cell", self.summary.cells), ("building", self.summary.buildings)]
        {
            let Some(reach) = reach.filter(|reach| reach.count() > 0) else { continue };
            write!(out, "Reached {} of {}", reach.reached(), counted(reach.count(), noun))?;
            if let Some((mean, most)) = reach.mean_distance.zip(reach.max_distance) {
                write!(
                    out,
                    ": mean distance {}, farthest {} at {}",
                    self.distance(mean),
                    self.distance(most),
                    position(reach.farthest)
                )?;
            }
            writeln!(out, ".")?;
        }
        if let Some(busiest) = loads.first().filter(|load| load.cells() > 0) {
            let name = self
                .name(busiest)
                .map(|name| format!(" \"{}\"", printable(name)))
                .unwrap_or_default();
            let at = position(busiest.position);
            writeln!(
                out,
                "Station {}{name}, at {at}, serves the most cells: {}.",
                busiest.number(),
                busiest.cells()
            )?;
        }
        Ok(out.flush()?)
    }

    pub(super) fn scene(&self, frame: Frame) -> Scene {
        let mut scene = Scene::new(frame);
        for station in &self.problem.stations {
            self.problem
                .in_window(station.at)
                .into_iter()
                .for_each(|at| scene.add_station(at, &station.name));
        }
        for (at, kind) in self.problem.features() {
            match (self.problem.in_window(at), kind) {
                (Some(at), STATION) => scene.add_station(at, ""),
                (Some(at), OBSTACLE) => scene.add_obstacle(at),
                _ => {}
            }
        }
        scene
    }

    /// The line under a picture's title.
    pub(super) fn caption(&self) -> String {
        let metric = match self.flags.metric {
            Metric::Manhattan => "Manhattan metric",
            Metric::Chessboard => "chessboard metric",
            Metric::Octile => "octile metric",
            Metric::Euclidean => "straight lines",
        };
        let size = self.problem.scale.map_or_else(String::new, |scale| {
            let [width, height] = [scale.width, scale.height].map(rounded);
            let sides = if width == height { width } else { format!("{width} by {height}") };
            format!(" of {sides} {}", scale.unit.unwrap_or_default()).trim_end().to_owned()
        });
        format!(
            "{}, {} cells{size}, {metric}",
            counted(self.summary.stations(), "station"),
            self.problem.shape
        )
    }

    pub(super) fn heat_map(&self, scene: &Scene, distances: &Reduced) -> Result<Vec<u8>> {
        let unit = match (self.unit(), self.problem.scale) {
            _ if self.flags.costs.is_some() => "cost",
            (Some("m"), _) => "metres",
            (Some("ft"), _) => "feet",
            (_, Some(_)) => "distance",
            (_, None) if matches!(self.flags.metric, Metric::Manhattan | Metric::Chessboard) => {
                "steps"
            }
            (_, None) => "cells",
        };
        let farthest = self.summary.cells.unwrap_or_default().max_distance();
        scene.heat_map(distances, farthest, unit, &self.caption())
    }
}
