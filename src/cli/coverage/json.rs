//! The answer as one JSON object, written as its tiles arrive.

use std::{
    fs::File,
    io::{self, BufWriter, Seek, Write},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    report::Report,
    tables::{self, Form, Table, demand_json},
};
use crate::{
    api::v1,
    cli::reply::position_json,
    formats::write::{Layer, Sink, records::text_or_null, text::Rows},
};

pub(super) struct JsonAnswer {
    out: Box<dyn Write>,
    /// The first grid and its key. It turns cells into text, which then moves on to `out`.
    first: Option<(&'static str, Rows<Vec<u8>>)>,
    /// The others wait in temporary files, since their tiles come among those of the first.
    others: Vec<(&'static str, Rows<BufWriter<File>>)>,
}

impl JsonAnswer {
    /// `grids` are keys and their layers. Nothing is written before the first tile, so a refusal
    /// leaves `out` empty.
    pub(super) fn new<'a>(
        out: Box<dyn Write>,
        mut grids: impl Iterator<Item = (&'static str, &'a Layer)>,
    ) -> Result<Self> {
        let first = grids
            .next()
            .map(|(key, layer)| (key, Rows::json(format!("{{\"{key}\":").into_bytes(), layer)));
        let spool =
            |(key, layer)| Ok((key, Rows::json(BufWriter::new(tempfile::tempfile()?), layer)));
        let others = grids.map(spool).collect::<io::Result<_>>();
        Ok(Self { out, first, others: others.context("cannot make a temporary file")? })
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.first.iter().any(|grid| grid.0 == key) || self.others.iter().any(|grid| grid.0 == key)
    }

    /// Takes the next cells of the grid `key`, if this answer has it.
    pub(super) fn write(&mut self, key: &str, cells: &[f64]) -> Result<()> {
        if let Some((_, rows)) = self.first.as_mut().filter(|grid| grid.0 == key) {
            rows.write(cells)?;
            self.out.write_all(&std::mem::take(rows.out()))?;
        }
        self.others
            .iter_mut()
            .filter(|grid| grid.0 == key)
            .try_for_each(|(_, rows)| rows.write(cells))
    }

    pub(super) fn finish(self, report: &Report) -> Result<()> {
        let (mut out, flags) = (self.out, report.flags);
        if let Some((_, mut rows)) = self.first {
            rows.finish()?;
            out.write_all(rows.out())?;
            writeln!(out, ",")?;
        } else {
            write!(out, "{{")?;
        }
        for (key, mut rows) in self.others {
            rows.finish()?;
            let spool = rows.out().get_mut();
            spool.rewind()?;
            write!(out, "\"{key}\":")?;
            io::copy(spool, &mut out)?;
            writeln!(out, ",")?;
        }
        if let Some(sites) = &report.lists.sites {
            writeln!(out, "\"sites\":{},", sites_json(report, sites))?;
        }
        if flags.listed.destinations.is_some() {
            write_list(&mut out, "trips", &tables::trips(report, Form::Nested))?;
        }
        if flags.reports_loads() {
            write_list(&mut out, "station_loads", &tables::loads(report, Form::Nested))?;
        }
        if flags.demand.zones.is_some() {
            write_list(&mut out, "zones", &tables::zones(report, Form::Nested))?;
        }
        writeln!(out, "\"summary\":{}}}", summary_json(report))?;
        Ok(out.flush()?)
    }
}

fn write_list<T>(out: &mut impl Write, key: &str, table: &Table<T>) -> Result<()> {
    write!(out, "\"{key}\":")?;
    table.write_json(out)?;
    Ok(writeln!(out, ",")?)
}

fn sites_json(report: &Report, sites: &v1::Sites) -> Value {
    let (place, chosen) = (report.problem.ground.city.georeference.as_ref(), report.sites());
    json!({
        "positions": sites.positions.iter().map(|&at| position_json(Some(at), place)).collect::<Value>(),
        "candidate_indices": sites.candidate_indices,
        "numbers": chosen.iter().map(|site| site.number).collect::<Value>(),
        "names": chosen.iter().map(|site| text_or_null(&site.place.name)).collect::<Value>(),
        "ids": chosen.iter().map(|site| text_or_null(&site.place.id)).collect::<Value>(),
        "lines": chosen.iter().map(|site| site.place.line).collect::<Value>(),
        "before": sites.before(),
        "after": sites.after(),
        "bound": sites.bound(),
        "optimal": sites.optimal(),
        "gap": sites.gap(),
    })
}

fn summary_json(report: &Report) -> Value {
    let (summary, place) = (&report.summary, report.problem.ground.city.georeference.as_ref());
    let reach = |reach: Option<v1::Reach>| {
        let reach = reach.unwrap_or_default();
        json!({
            "count": reach.count(),
            "reached": reach.reached(),
            "mean_distance": reach.mean_distance,
            "max_distance": reach.max_distance,
            "farthest": reach.farthest.map(|at| position_json(Some(at), place)),
        })
    };
    let mut object = json!({
        "stations": summary.stations(),
        "cells": reach(summary.cells),
        "buildings": reach(summary.buildings),
        "unit": report.unit(),
    });
    if let Some(demand) = &summary.demand {
        object["demand"] = demand_json(demand);
        object["thresholds"] = json!(report.flags.demand.thresholds);
    }
    object
}
