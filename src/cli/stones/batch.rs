//! The matrix of a batch's costs.

use std::{io::Write, path::PathBuf};

use anyhow::Result;
use serde_json::json;

use super::{flags::Flags, problem::Problem, words::precise};
use crate::{
    api::v1,
    cli::{console, output::Output, reply},
    formats::{
        counted, printable,
        write::{Format, Layer, Sink, text::Rows},
    },
    grid::{CellType, Grid},
};

pub(super) fn write(
    flags: &Flags,
    problem: &Problem,
    answer: v1::SpreadStonesResponse,
    output: &Output,
) -> Result<()> {
    let names = |files: &[PathBuf]| files.iter().map(|file| console::name(file)).collect();

    let matrix = Matrix {
        error_bound: answer.error_bound(),
        costs: reply::grid(answer.total_costs)?,
        stones: names(&flags.batch),
        targets: names(flags.targets_of_batch()),
        unit: problem.cost_unit(),
    };
    match &flags.answer.output {
        Some(path) if Format::of(path) == Some(Format::Json) => {
            matrix.write_json(output.files.create(path)?)?
        }
        Some(path) => output.grid(path, matrix.layer())?.write_whole(&matrix.costs)?,
        None => {}
    }
    let mut out = output.stdout();
    match (flags.answer.json, &flags.answer.output) {
        (true, _) => return matrix.write_json(out),
        (false, None) => matrix.write_words(&mut out)?,
        (false, Some(_)) => {
            writeln!(out, "Found the costs of {}.", counted(matrix.costs.shape().cells(), "pair"))?
        }
    }
    Ok(out.flush()?)
}

struct Matrix {
    /// A row for each of `stones`, and a column for each of `targets`.
    costs: Grid,
    stones: Vec<String>,
    targets: Vec<String>,
    error_bound: f64,
    unit: Option<String>,
}

impl Matrix {
    fn layer(&self) -> Layer {
        Layer::new(self.costs.shape(), CellType::Float64, None, None)
    }

    fn write_json(&self, mut out: impl Write) -> Result<()> {
        let Self { stones, targets, error_bound, unit, .. } = self;
        writeln!(out, "{{\"stones\":{},\"targets\":{},", json!(stones), json!(targets))?;
        writeln!(out, "\"error_bound\":{},\"unit\":{},", json!(error_bound), json!(unit))?;
        write!(out, "\"total_costs\":")?;
        Rows::json(&mut out, &self.layer()).write_whole(&self.costs)?;
        writeln!(out, "}}")?;
        Ok(out.flush()?)
    }

    /// A table with the files' names across its top and down its side.
    fn write_words(&self, out: &mut impl Write) -> Result<()> {
        let mut table = vec![[String::new()].into_iter().chain(self.targets.clone()).collect()];
        for (name, costs) in self.stones.iter().zip(self.costs.to_vec().chunks(self.targets.len()))
        {
            let costs = costs.iter().copied().map(precise);
            table.push([name.clone()].into_iter().chain(costs).collect::<Vec<_>>());
        }
        let width = |col: usize| table.iter().map(|row| row[col].chars().count()).max();
        let widths: Vec<_> = (0..=self.targets.len()).filter_map(width).collect();
        for row in &table {
            write!(out, "{:1$}", printable(&row[0]), widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(out, "  {:>width$}", printable(cell))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
