//! The answer as one JSON object, written as its tiles arrive.

use std::{
    fs::File,
    io::{self, BufWriter, Seek, Write},
};

use anyhow::{Context, Result};

use super::report::Report;
use crate::formats::write::{Layer, Sink, text::Rows};

pub(super) struct JsonAnswer {
    out: Box<dyn Write>,
    /// Turns cells into text, which then moves on to `out`.
    distances: Option<Rows<Vec<u8>>>,
    /// Waits in a temporary file, since its tiles come among those of the distances.
    nearest: Option<Rows<BufWriter<File>>>,
}

impl JsonAnswer {
    /// Nothing is written before the first tile, so a refusal leaves `out` empty.
    pub(super) fn new(
        out: Box<dyn Write>,
        distances: Option<&Layer>,
        nearest: Option<&Layer>,
    ) -> Result<Self> {
        let spool =
            |layer| tempfile::tempfile().map(|file| Rows::json(BufWriter::new(file), layer));
        Ok(Self {
            out,
            distances: distances.map(|layer| Rows::json(b"{\"distances\":".to_vec(), layer)),
            nearest: nearest.map(spool).transpose().context("cannot make a temporary file")?,
        })
    }

    pub(super) fn has_distances(&self) -> bool {
        self.distances.is_some()
    }

    pub(super) fn has_nearest(&self) -> bool {
        self.nearest.is_some()
    }

    pub(super) fn write_distances(&mut self, cells: &[f64]) -> Result<()> {
        let Some(rows) = &mut self.distances else { return Ok(()) };
        rows.write(cells)?;
        Ok(self.out.write_all(&std::mem::take(rows.out()))?)
    }

    pub(super) fn write_nearest(&mut self, cells: &[f64]) -> Result<()> {
        self.nearest.iter_mut().try_for_each(|rows| rows.write(cells))
    }

    pub(super) fn finish(self, report: &Report) -> Result<()> {
        let mut out = self.out;
        if let Some(mut rows) = self.distances {
            rows.finish()?;
            out.write_all(rows.out())?;
            writeln!(out, ",")?;
        } else {
            write!(out, "{{")?;
        }
        if let Some(mut rows) = self.nearest {
            rows.finish()?;
            let spool = rows.out().get_mut();
            spool.rewind()?;
            write!(out, "\"nearest\":")?;
            io::copy(spool, &mut out)?;
            writeln!(out, ",")?;
        }
        if report.flags.reports_loads() {
            write!(out, "\"station_loads\":")?;
            report.write_loads_json(&mut out)?;
            writeln!(out, ",")?;
        }
        writeln!(out, "\"summary\":{}}}", report.summary_json())?;
        Ok(out.flush()?)
    }
}
