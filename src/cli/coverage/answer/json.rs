//! The answer as one JSON object, written as its tiles arrive.

use std::{
    fs::File,
    io::{self, BufWriter, Seek, Write},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    report::Report,
    tables::{self, Form, Table, demand_json, served_json},
};
use crate::{
    api::v1,
    cli::{output::Label, reply::position_json},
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
        let mut out = self.out;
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
        if let Some(sites) = &report.sites {
            writeln!(out, "\"sites\":{},", sites_json(report, sites))?;
        }
        if !report.request().destinations.is_empty() {
            write_list(&mut out, "trips", &tables::trips(report, Form::Nested))?;
        }
        if report.wanted.reports_loads {
            write_list(&mut out, "station_loads", &tables::loads(report, Form::Nested))?;
        }
        if report.request().zones.is_some() {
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
    let (place, chosen) = (report.question.extent.georeference.as_ref(), report.sites());
    let of_labels = |fact: fn(Label<&str>) -> Value| {
        chosen.iter().map(|site| report.station(site.number).map(fact)).collect::<Value>()
    };
    json!({
        "positions": sites.positions.iter().map(|&at| position_json(Some(at), place)).collect::<Value>(),
        "candidate_indices": sites.candidate_indices,
        "numbers": chosen.iter().map(|site| site.number).collect::<Value>(),
        "names": of_labels(|label| text_or_null(label.name)),
        "ids": of_labels(|label| text_or_null(label.id)),
        "lines": of_labels(|label| label.line.into()),
        "gains": sites.gains,
        "before": sites.before(),
        "after": sites.after(),
        "bound": sites.bound(),
        "optimal": sites.optimal(),
        "gap": sites.gap(),
    })
}

fn summary_json(report: &Report) -> Value {
    let (summary, place) = (&report.totals.summary, report.question.extent.georeference.as_ref());
    let reach = |reach: Option<v1::Reach>| {
        let reach = report.counts_cells().then(|| reach.unwrap_or_default())?;
        Some(json!({
            "count": reach.count(),
            "reached": reach.reached(),
            "mean_distance": reach.mean_distance,
            "max_distance": reach.max_distance,
            "farthest": position_json(reach.farthest, place),
        }))
    };
    let mut object = json!({
        "stations": summary.stations(),
        "cells": reach(summary.cells),
        "buildings": reach(summary.buildings),
        "metric": report.metric(),
        "unit": report.question.unit.or(report.wanted.unit_name.as_deref()),
    });
    if let Some(demand) = &summary.demand {
        object["demand"] = demand_json(demand, report);
        object["thresholds"] = json!(report.request().thresholds);
    }
    if let Some(served) = summary.served {
        object["served"] = served_json(served);
    }
    if report.request().access.is_some() {
        object["mean_access"] = json!(summary.mean_access);
    }
    object
}
