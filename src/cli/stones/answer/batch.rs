//! The matrix of a batch's costs.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::{flags::AnswerFlags, question::Question, words::precise};
use crate::{
    api::v1,
    cli::{output::Output, reply},
    formats::{
        counted, printable,
        write::{Format, Layer, Sink, text::Rows},
    },
    grid::{CellType, Grid},
};

pub(super) fn write(
    flags: &AnswerFlags,
    question: &Question,
    answer: v1::SpreadStonesResponse,
    output: &Output,
) -> Result<()> {
    let [stones, targets] = &question.batch_names;
    let matrix = Matrix {
        error_bound: answer.error_bound(),
        costs: reply::grid(answer.total_costs)?,
        stones,
        targets,
        unit: question.cost_unit(),
        metric: question.metric_name(),
    };
    match &flags.output {
        Some(path) if Format::of(path) == Some(Format::Json) => {
            matrix.write_json(output.files.create(path)?)?
        }
        Some(path) => output.grid(path, matrix.layer())?.write_whole(&matrix.costs)?,
        None => {}
    }
    let mut out = output.stdout();
    match (flags.json, &flags.output) {
        (true, _) => return matrix.write_json(out),
        (false, None) => matrix.write_words(&mut out)?,
        (false, Some(_)) => {
            write!(out, "Found the costs of {}. ", counted(matrix.costs.shape().cells(), "pair"))?
        }
    }
    writeln!(out, "Metric: {}.", matrix.metric)?;
    Ok(out.flush()?)
}

struct Matrix<'a> {
    /// A row for each of `stones`, and a column for each of `targets`.
    costs: Grid,
    stones: &'a [String],
    targets: &'a [String],
    error_bound: f64,
    unit: Option<String>,
    metric: String,
}

impl Matrix<'_> {
    fn layer(&self) -> Layer {
        Layer::new(self.costs.shape(), CellType::Float64, None, None)
    }

    fn write_json(&self, mut out: impl Write) -> Result<()> {
        let Self { stones, targets, error_bound, unit, metric, .. } = self;
        writeln!(out, "{{\"stones\":{},\"targets\":{},", json!(stones), json!(targets))?;
        writeln!(
            out,
            "\"error_bound\":{},\"unit\":{},\"metric\":\"{metric}\",",
            json!(error_bound),
            json!(unit)
        )?;
        write!(out, "\"total_costs\":")?;
        Rows::json(&mut out, &self.layer()).write_whole(&self.costs)?;
        writeln!(out, "}}")?;
        Ok(out.flush()?)
    }

    /// A table with the files' names across its top and down its side.
    fn write_words(&self, out: &mut impl Write) -> Result<()> {
        let mut table = vec![[String::new()].into_iter().chain(self.targets.to_vec()).collect()];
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
