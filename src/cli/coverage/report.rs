//! What the answer says beyond its grids, and that as records.

use std::{io::Write, path::Path};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Flags, Problem};
use crate::{
    api::current,
    cli::reply::{position, position_json},
    formats::{
        georeference::Georeference,
        write::{Format, Staging, records},
    },
};

pub(super) struct Report<'a> {
    pub(super) flags: &'a Flags,
    pub(super) problem: &'a Problem,
    pub(super) summary: current::CoverageSummary,
    pub(super) loads: Vec<current::StationLoad>,
}

impl Report<'_> {
    /// The symbol of the distances' unit, if they are lengths in a known one.
    pub(super) fn unit(&self) -> Option<&'static str> {
        let ground = &self.problem.ground;
        ground.scale?.unit.filter(|_| ground.costs.is_none())
    }

    /// The name that the table gives a station.
    pub(super) fn name(&self, load: &current::StationLoad) -> Option<&str> {
        let station = self.problem.stations.get(load.number() as usize)?;
        Some(station.name.as_str()).filter(|name| !name.is_empty())
    }

    fn place(&self) -> Option<&Georeference> {
        self.problem.ground.city.georeference.as_ref()
    }

    pub(super) fn summary_json(&self) -> Value {
        let reach = |reach: Option<current::Reach>| {
            let reach = reach.unwrap_or_default();
            json!({
                "count": reach.count(),
                "reached": reach.reached(),
                "mean_distance": reach.mean_distance,
                "max_distance": reach.max_distance,
                "farthest": reach.farthest.map(|at| position_json(Some(at), self.place())),
            })
        };
        json!({
            "stations": self.summary.stations(),
            "cells": reach(self.summary.cells),
            "buildings": reach(self.summary.buildings),
            "unit": self.unit(),
        })
    }

    pub(super) fn write_loads_json(&self, out: &mut impl Write) -> Result<()> {
        let loads = self.loads.iter().map(|load| {
            vec![
                json!(load.number()),
                json!(self.name(load)),
                position_json(load.position, self.place()),
                json!(load.cells()),
                json!(load.buildings()),
            ]
        });
        records::write_json(out, &["number", "name", "position", "cells", "buildings"], loads)
    }

    pub(super) fn write_loads_file(&self, path: &Path, files: &Staging) -> Result<()> {
        if Format::of(path) == Some(Format::Json) {
            let mut out = files.create(path)?;
            self.write_loads_json(&mut out)?;
            writeln!(out)?;
            return Ok(out.flush()?);
        }
        let mut headings = vec!["number", "name", "row", "col", "cells", "buildings"];
        if self.place().is_some() {
            headings.extend(["x", "y"]);
        }
        let loads = self.loads.iter().map(|load| {
            let at = position(load.position);
            let mut record =
                vec![json!(load.number()), json!(self.name(load)), json!(at.row), json!(at.col)];
            record.extend([json!(load.cells()), json!(load.buildings())]);
            if let Some(place) = self.place() {
                record.extend(place.centre(at).map(Value::from));
            }
            record
        });
        records::write_table(path, files, &headings, loads)
    }
}
