//! Writes a plan wherever the flags ask: as words, JSON, a table, lines on a map and a picture.

#[path = "answer/mod.rs"]
pub(super) mod answer;
#[path = "../grids.rs"]
mod grids;

use std::{io::Write, path::Path};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{
    flags::Flags,
    plan::{Plan, Total, Transfer},
    problem::Problem,
    records, words,
};
use crate::{
    cli::output::{Output, degrees_for_geojson},
    formats::{
        georeference::ToDegrees,
        write::{
            Format, Layer, Sink,
            geojson::{self, Geometry},
            records::{write_file, write_json},
            text::Rows,
        },
    },
    grid::CellType,
};

pub(super) struct Report<'a> {
    flags: &'a Flags,
    problem: &'a Problem,
    /// Set if GeoJSON is to be written.
    to_degrees: Option<ToDegrees>,
}

impl<'a> Report<'a> {
    /// Refuses, before anything is solved, the outputs that this problem cannot have.
    pub(super) fn new(flags: &'a Flags, problem: &'a Problem) -> Result<Self> {
        ensure!(
            flags.answer.target_potentials_file.is_none() || !problem.is_plain(),
            "--target-potentials-file: a number of moves has only one grid of potentials"
        );
        let output = flags.answer.output.as_deref();
        let map = output.filter(|path| Format::of(path) == Some(Format::GeoJson));
        let to_degrees =
            map.map(|path| degrees_for_geojson(path, problem.georeference.as_ref(), problem.shape));
        Ok(Self { flags, problem, to_degrees: to_degrees.transpose()? })
    }

    /// Writes every file that the flags name, and then prints the answer.
    pub(super) fn write(&self, plan: &Plan, output: &Output) -> Result<()> {
        let flags = &self.flags.answer;
        let transfers = plan.transfers.as_deref().unwrap_or_default();
        self.write_potentials(plan, output)?;
        match &flags.output {
            Some(path) if Format::of(path) == Some(Format::Json) => {
                self.write_json(output.files.create(path)?, plan)?
            }
            Some(path) => self.write_transfers(path, transfers, output)?,
            None => {}
        }
        match flags.json {
            true => self.write_json(output.stdout(), plan),
            false => words::write(output.stdout(), self.flags, self.problem, plan),
        }
    }

    fn write_transfers(&self, path: &Path, transfers: &[Transfer], output: &Output) -> Result<()> {
        let columns = records::flat(self.problem);
        let Some(to_degrees) = &self.to_degrees else {
            return write_file(path, &output.files, columns, transfers);
        };
        let own_degrees = |at| self.problem.place(at)?.degrees;
        let degrees = |at| own_degrees(at).unwrap_or_else(|| to_degrees(at));
        let line = |it: &Transfer| Geometry::Line([it.source, it.destination].map(degrees).into());
        geojson::write(&mut output.files.create(path)?, &columns, transfers, line)
    }

    fn potentials_layer(&self) -> Layer {
        let Problem { shape, georeference, .. } = self.problem;
        // Potentials may be negative, so the usual nodata could be one of them.
        let (cell_type, nodata) = match self.problem.is_plain() {
            true => (CellType::Int32, i32::MIN.into()),
            false => (CellType::Float64, f64::MIN),
        };
        Layer::new(*shape, cell_type, georeference.clone(), Some(nodata))
    }

    fn write_potentials(&self, plan: &Plan, output: &Output) -> Result<()> {
        let flags = &self.flags.answer;
        let files = [&flags.potentials_file, &flags.target_potentials_file];
        for (path, grid) in files.into_iter().zip(&plan.potentials) {
            let Some(path) = path else { continue };
            if self.problem.places.is_empty() {
                output.grid(path, self.potentials_layer())?.write_whole(grid)?;
            } else {
                let columns = records::potentials(self.problem, plan);
                write_file(path, &output.files, columns, self.problem.cells_of_places())?;
            }
        }
        Ok(())
    }

    fn write_json(&self, mut out: impl Write, plan: &Plan) -> Result<()> {
        match plan.total {
            Total::Moves(moves) => write!(out, "{{\"total_moves\":{moves}")?,
            Total::Cost { cost, error_bound } => {
                let [cost, bound, unit] =
                    [json!(cost), json!(error_bound), json!(self.problem.cost_unit())];
                write!(out, "{{\"total_cost\":{cost},\"error_bound\":{bound},\"unit\":{unit}")?;
            }
        }
        match &plan.transfers {
            Some(transfers) if self.flags.answer.transfers_as_columns => {
                write!(out, ",\n\"transfer_columns\":")?;
                for (index, column) in records::flat(self.problem).iter().enumerate() {
                    let values = Value::from_iter(transfers.iter().map(|it| column.of(it)));
                    let before = if index == 0 { "{" } else { ",\n" };
                    write!(out, "{before}\"{}\":{values}", plural(&column.heading))?;
                }
                write!(out, "}}")?;
            }
            Some(transfers) => {
                write!(out, ",\n\"transfers\":")?;
                write_json(&mut out, &records::nested(self.problem), transfers)?;
            }
            None => {}
        }
        if self.flags.answer.potentials && self.problem.places.is_empty() {
            for (key, grid) in ["potentials", "target_potentials"].iter().zip(&plan.potentials) {
                write!(out, ",\n\"{key}\":")?;
                Rows::json(&mut out, &self.potentials_layer()).write_whole(grid)?;
            }
        } else if self.flags.answer.potentials {
            write!(out, ",\n\"potentials\":")?;
            let columns = records::potentials(self.problem, plan);
            write_json(&mut out, &columns, self.problem.cells_of_places())?;
        }
        writeln!(out, "}}")?;
        Ok(out.flush()?)
    }
}

/// The name of a list of a field, as in the contract's `TransferColumns`.
fn plural(heading: &str) -> String {
    match heading {
        "stones" | "steps" | "added" | "removed" => heading.into(),
        _ => format!("{heading}s"),
    }
}
