//! Writes a plan wherever the flags ask: as words, JSON, a table, lines on a map and a picture.

use std::{io::Write, path::Path};

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    flags::AnswerFlags,
    plan::{Plan, Total, Transfer},
    question::Question,
    records, words,
};
use crate::{
    cli::output::{Extent, Output},
    formats::{
        picture::{self, Cover, stones::Drawing},
        shortened,
        write::{
            Format, Layer, Sink,
            geojson::{self, Geometry},
            records::{write_file, write_json},
            text::Rows,
        },
    },
    grid::{CellType, Position, Shape, Window},
};

pub(super) struct Report<'a> {
    pub(super) flags: &'a AnswerFlags,
    pub(super) question: &'a Question,
}

impl Report<'_> {
    /// Writes every file that the flags name, and then prints the answer.
    pub(super) fn write(&self, plan: &Plan, output: &Output) -> Result<()> {
        let flags = self.flags;
        let transfers = plan.transfers.as_deref().unwrap_or_default();
        self.write_potentials(plan, output)?;
        match &flags.output {
            Some(path) if Format::of(path) == Some(Format::Json) => {
                self.write_json(output.files.create(path)?, plan)?
            }
            Some(path) => self.write_transfers(path, transfers, output)?,
            None => {}
        }
        if let Some(path) = &flags.picture {
            self.draw(plan, output.files.create(path)?)?;
        }
        match flags.json {
            true => self.write_json(output.stdout(), plan),
            false => words::write(output.stdout(), self.flags, self.question, plan),
        }
    }

    fn write_transfers(&self, path: &Path, transfers: &[Transfer], output: &Output) -> Result<()> {
        let columns = records::flat(self.question);
        if Format::of(path) != Some(Format::GeoJson) {
            return write_file(path, &output.files, columns, transfers);
        }
        let map = self.question.extent.map()?;
        let to_degrees = |at| map.centre(at).map(|place| [place.lon, place.lat]);
        let own_degrees = |at| self.question.place(at)?.degrees;
        let degrees = |at| own_degrees(at).or_else(|| to_degrees(at)).unwrap_or([f64::NAN; 2]);
        let line = |it: &Transfer| Geometry::Line([it.source, it.destination].map(degrees).into());
        geojson::write(&mut output.files.create(path)?, &columns, transfers, line)
    }

    fn potentials_layer(&self) -> Layer {
        let Extent { shape, georeference, .. } = &self.question.extent;
        // Potentials may be negative, so the usual nodata could be one of them.
        let (cell_type, nodata) = match self.question.is_plain() {
            true => (CellType::Int32, i32::MIN.into()),
            false => (CellType::Float64, f64::MIN),
        };
        Layer::new(*shape, cell_type, georeference.clone(), Some(nodata))
    }

    fn write_potentials(&self, plan: &Plan, output: &Output) -> Result<()> {
        let flags = self.flags;
        let files = [&flags.potentials_file, &flags.target_potentials_file];
        for (path, grid) in files.into_iter().zip(&plan.potentials) {
            let Some(path) = path else { continue };
            if self.question.places.is_empty() {
                output.grid(path, self.potentials_layer())?.write_whole(grid)?;
            } else {
                let columns = records::potentials(self.question, plan);
                write_file(path, &output.files, columns, self.question.cells_of_places())?;
            }
        }
        Ok(())
    }

    fn write_json(&self, mut out: impl Write, plan: &Plan) -> Result<()> {
        match plan.total {
            Total::Moves(moves) => write!(out, "{{\"total_moves\":{moves}")?,
            Total::Cost { cost, error_bound } => {
                let [cost, bound, unit] =
                    [json!(cost), json!(error_bound), json!(self.question.cost_unit())];
                write!(out, "{{\"total_cost\":{cost},\"error_bound\":{bound},\"unit\":{unit}")?;
            }
        }
        write!(out, ",\"metric\":\"{}\"", self.question.metric_name())?;
        match &plan.transfers {
            Some(transfers) if self.flags.transfers_as_columns => {
                write!(out, ",\n\"transfer_columns\":")?;
                for (index, column) in records::flat(self.question).iter().enumerate() {
                    let values = Value::from_iter(transfers.iter().map(|it| column.of(it)));
                    let before = if index == 0 { "{" } else { ",\n" };
                    write!(out, "{before}\"{}\":{values}", plural(&column.heading))?;
                }
                write!(out, "}}")?;
            }
            Some(transfers) => {
                write!(out, ",\n\"transfers\":")?;
                write_json(&mut out, &records::nested(self.question), transfers)?;
            }
            None => {}
        }
        if self.flags.potentials && self.question.places.is_empty() {
            for (key, grid) in ["potentials", "target_potentials"].iter().zip(&plan.potentials) {
                write!(out, ",\n\"{key}\":")?;
                Rows::json(&mut out, &self.potentials_layer()).write_whole(grid)?;
            }
        } else if self.flags.potentials {
            write!(out, ",\n\"potentials\":")?;
            let columns = records::potentials(self.question, plan);
            write_json(&mut out, &columns, self.question.cells_of_places())?;
        }
        writeln!(out, "}}")?;
        Ok(out.flush()?)
    }

    fn draw(&self, plan: &Plan, out: impl Write) -> Result<()> {
        let Question { extent, is_closed, places, request, .. } = self.question;
        let shape = &extent.shape;
        // A grid that was laid over places has the outermost on its very edge.
        let has_ground =
            request.obstacles.is_some() || request.costs.is_some() || request.land_cover.is_some();
        let is_laid = !places.is_empty() && !has_ground && is_closed.is_empty();
        let margin = if is_laid { shape.rows().max(shape.cols()) / 25 } else { 0 };
        let padded = Shape::new(shape.rows() + 2 * margin, shape.cols() + 2 * margin);
        let (padded, margin) = padded.map_or((*shape, 0), |padded| (padded, margin));
        let shift = |at: Position| Position::new(at.row + margin, at.col + margin);

        let orientation = extent.orientation(&Window::whole(*shape), request.cell_size);
        let cover = |start, run: &mut [Cover]| {
            let closed =
                run.iter_mut().zip(&is_closed[shape.index(start)..]).filter(|(_, closed)| **closed);
            closed.for_each(|(cell, _)| *cell = Cover::Obstacle);
        };
        let internals = format!(
            "{} Metric: {}.",
            words::summary(self.question, plan),
            self.question.metric_name()
        );
        let plan = plan.transfers.iter().flatten().map(|transfer| picture::stones::Transfer {
            source: shift(transfer.source),
            destination: shift(transfer.destination),
            stones: transfer.amount,
            added: transfer.added,
            removed: transfer.removed,
        });
        let places = places.iter().map(|(&index, it)| (shift(shape.position(index)), &*it.name));
        let is_whole = self.question.counts_whole_stones();
        let noun = self.flags.stone_noun.as_deref().map(|noun| shortened(noun, 30));
        let title = format!("Where {} move", noun.as_deref().unwrap_or("stones"));
        let drawing = Drawing {
            frame: self.flags.pictures.frame(padded, orientation.aspect()),
            plan: plan.collect(),
            cover: if is_closed.is_empty() { None } else { Some(&cover) },
            places: places.collect(),
            is_whole,
            noun: noun.as_deref().unwrap_or(if is_whole { "stones" } else { "amount" }),
            orientation,
            heading: self.flags.pictures.heading(&title, &internals),
        };
        picture::stones::draw(&drawing, out)
    }
}

/// The name of a list of a field, as in the contract's `TransferColumns`.
fn plural(heading: &str) -> String {
    match heading {
        "stones" | "steps" | "added" | "removed" => heading.into(),
        _ => format!("{heading}s"),
    }
}
