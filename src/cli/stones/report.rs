//! Writes a plan wherever the flags ask: as words, JSON, a table, lines on a map and a picture.

use std::{io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    flags::Flags,
    plan::{Plan, Total, Transfer},
    problem::Problem,
    records::{self, headings, record},
    words,
};
use crate::{
    cli::{console, output::Output},
    formats::{
        picture::{self, Frame, Reduced, stones::Drawing},
        write::{
            Format, Layer, Sink,
            geojson::{self, Geometry},
            records::{write_json, write_table},
            text::Rows,
        },
    },
    grid::{CellType, Position, Shape},
};

type ToDegrees<'a> = Box<dyn Fn(Position) -> [f64; 2] + 'a>;

pub(super) struct Report<'a> {
    flags: &'a Flags,
    problem: &'a Problem,
    /// Set if GeoJSON is to be written.
    to_degrees: Option<ToDegrees<'a>>,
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
        let to_degrees = map.map(|path| {
            console::about(path, |notes| -> Result<ToDegrees> {
                let place = problem.georeference.as_ref().context(
                    "GeoJSON is in longitude and latitude, but the grid has no coordinate system",
                )?;
                let to_degrees = place.to_degrees(problem.shape, notes)?;
                let own = |at| problem.place(at)?.degrees;
                Ok(Box::new(move |at| own(at).unwrap_or_else(|| to_degrees(place.centre(at)))))
            })
        });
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
        if let Some(path) = &flags.picture {
            let subtitle = words::summary(self.problem, plan);
            output.files.write(path, &self.draw(transfers, &subtitle)?)?;
        }
        match flags.json {
            true => self.write_json(output.stdout(), plan),
            false => words::write(output.stdout(), self.flags, self.problem, plan),
        }
    }

    fn write_transfers(&self, path: &Path, transfers: &[Transfer], output: &Output) -> Result<()> {
        let columns = records::flat(self.problem);
        let rows = transfers.iter().map(|transfer| record(&columns, transfer));
        let Some(to_degrees) = &self.to_degrees else {
            return write_table(path, &output.files, &headings(&columns), rows);
        };
        let line =
            |it: &Transfer| Geometry::Line([it.source, it.destination].map(to_degrees).into());
        let features = transfers.iter().map(line).zip(rows);
        geojson::write(&mut output.files.create(path)?, &headings(&columns), features)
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

    /// The headings and the rows of the places' potentials, in the table's order.
    fn with_place_potentials(
        &self,
        plan: &Plan,
        write: impl FnOnce(&[&str], &mut dyn Iterator<Item = Vec<Value>>) -> Result<()>,
    ) -> Result<()> {
        let (columns, shape) = (records::potentials(self.problem, plan), self.problem.shape);
        let mut places: Vec<_> = self.problem.places.iter().collect();
        places.sort_by_key(|(_, place)| place.line);
        let mut rows = places.iter().map(|&(&index, _)| record(&columns, &shape.position(index)));
        write(&headings(&columns), &mut rows)
    }

    fn write_potentials(&self, plan: &Plan, output: &Output) -> Result<()> {
        let flags = &self.flags.answer;
        let files = [&flags.potentials_file, &flags.target_potentials_file];
        for (path, grid) in files.into_iter().zip(&plan.potentials) {
            let Some(path) = path else { continue };
            if self.problem.places.is_empty() {
                output.grid(path, self.potentials_layer())?.write_whole(grid)?;
                continue;
            }
            self.with_place_potentials(plan, |headings, rows| {
                if Format::of(path) != Some(Format::Json) {
                    return write_table(path, &output.files, headings, rows);
                }
                let mut out = output.files.create(path)?;
                write_json(&mut out, headings, rows)?;
                Ok(out.flush()?)
            })?;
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
                let columns = records::nested(self.problem);
                let rows = transfers.iter().map(|transfer| record(&columns, transfer));
                write_json(&mut out, &headings(&columns), rows)?;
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
            self.with_place_potentials(plan, |headings, rows| {
                write_json(&mut out, headings, rows)
            })?;
        }
        writeln!(out, "}}")?;
        Ok(out.flush()?)
    }

    fn draw(&self, transfers: &[Transfer], subtitle: &str) -> Result<Vec<u8>> {
        let Problem { shape, is_closed, places, request, .. } = self.problem;
        // A grid that was laid over places has the outermost on its very edge.
        let is_laid = !places.is_empty() && request.obstacles.is_none() && request.costs.is_none();
        let margin = if is_laid { shape.rows().max(shape.cols()) / 25 } else { 0 };
        let padded = Shape::new(shape.rows() + 2 * margin, shape.cols() + 2 * margin);
        let (padded, margin) = padded.map_or((*shape, 0), |padded| (padded, margin));
        let shift = |at: Position| Position::new(at.row + margin, at.col + margin);

        let frame =
            Frame::new(padded, request.cell_size.map_or(1.0, |size| size.height / size.width));
        let mut obstacles = Reduced::new(frame);
        for index in (0..is_closed.len()).filter(|&index| is_closed[index]) {
            obstacles.add(shape.position(index), 1.0);
        }
        let plan = transfers.iter().map(|transfer| picture::stones::Transfer {
            source: shift(transfer.source),
            destination: shift(transfer.destination),
            stones: transfer.amount,
            added: transfer.added,
            removed: transfer.removed,
        });
        let places = places.iter().map(|(&index, it)| (shift(shape.position(index)), &*it.name));
        picture::stones::draw(&Drawing {
            frame,
            plan: plan.collect(),
            obstacles,
            places: places.collect(),
            is_whole: self.problem.counts_whole_stones(),
            cell_width: request.cell_size.map(|size| size.width),
            unit: self.problem.unit,
            subtitle,
        })
    }
}

/// The name of a list of a field, as in the contract's `TransferColumns`.
fn plural(heading: &str) -> String {
    match heading {
        "stones" | "steps" | "added" | "removed" => heading.into(),
        _ => format!("{heading}s"),
    }
}
