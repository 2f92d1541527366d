//! The answer: in words, as JSON, as a table and as a picture.

use std::{io::Write, path::Path};

use anyhow::Result;
use serde_json::json;

use super::{Problem, flags::AnswerFlags};
use crate::{
    api::current,
    cli::{
        console,
        output::Output,
        reply::{self, position, position_json},
    },
    formats::{
        counted,
        picture::{self, Frame, Reduced, stones::Transfer},
        write::{Format, Layer, Sink, records, text::Rows},
    },
    grid::{CellType, Grid},
};

/// The most transfers that are listed in words.
const MOST_LISTED: usize = 100;

pub(super) struct Report<'a> {
    flags: &'a AnswerFlags,
    problem: &'a Problem,
    total_moves: i64,
    transfers: Vec<current::Transfer>,
    potentials: Option<Grid>,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        flags: &'a AnswerFlags,
        problem: &'a Problem,
        answer: current::SpreadStonesResponse,
    ) -> Result<Self> {
        let total_moves = answer.total_moves();
        let potentials = problem.request.include_potentials.then(|| reply::grid(answer.potentials));
        let potentials = potentials.transpose()?;
        Ok(Self { flags, problem, total_moves, transfers: answer.transfers, potentials })
    }

    /// Writes every file that the flags name, and then prints the answer.
    pub(super) fn write(&self, output: &Output) -> Result<()> {
        if let Some((path, grid)) =
            self.flags.potentials_file.as_ref().zip(self.potentials.as_ref())
        {
            output.grid(path, self.potentials_layer())?.write_whole(grid)?;
        }
        match &self.flags.output {
            Some(path) if Format::of(path) == Some(Format::Json) => {
                self.write_json(output.files.create(path)?)?
            }
            Some(path) => self.write_transfers(path, output)?,
            None => {}
        }
        if let Some(path) = &self.flags.picture {
            output.files.write(path, &self.draw()?)?;
        }
        let out = output.stdout();
        if self.flags.json { self.write_json(out) } else { self.write_words(out) }
    }

    fn potentials_layer(&self) -> Layer {
        let place = self.problem.georeference.clone();
        // Potentials may be negative, so the usual nodata could be one of them.
        Layer::new(self.problem.shape, CellType::Int32, place, Some(i32::MIN.into()))
    }

    fn printed_potentials(&self) -> Option<&Grid> {
        self.potentials.as_ref().filter(|_| self.flags.potentials)
    }

    fn summary(&self) -> String {
        let moves = counted(self.total_moves, "move");
        if self.flags.omit_transfers {
            return format!("The shortest plan takes {moves}.");
        }
        let stones: i128 = self.transfers.iter().map(|transfer| i128::from(transfer.stones)).sum();
        let stones = counted(stones, "stone");
        let transfers = counted(self.transfers.len(), "transfer");
        format!("The shortest plan takes {moves}: {stones} in {transfers}.")
    }

    fn write_words(&self, mut out: impl Write) -> Result<()> {
        match self.printed_potentials() {
            Some(grid) if console::fits(grid.shape()) => {
                writeln!(out, "Potentials:")?;
                let cells: Vec<_> = grid.to_vec::<i32>().iter().map(i32::to_string).collect();
                console::print_grid(&mut out, &cells, grid.shape().cols())?;
            }
            Some(_) => console::tell(
                "the potentials are too many to print; use --json or --potentials-file",
            ),
            None => {}
        }
        if self.transfers.len() <= MOST_LISTED {
            for transfer in &self.transfers {
                let (from, to) = (position(transfer.source), position(transfer.destination));
                let stones = counted(transfer.stones, "stone");
                let steps = counted(transfer.steps, "step");
                writeln!(out, "Move {stones} from {from} to {to} ({steps}).")?;
            }
        } else if self.flags.output.is_none() {
            console::tell("the transfers are too many to list; use --json or -o FILE");
        }
        writeln!(out, "{}", self.summary())?;
        Ok(out.flush()?)
    }

    fn write_json(&self, mut out: impl Write) -> Result<()> {
        write!(out, "{{\"total_moves\":{}", self.total_moves)?;
        if !self.flags.omit_transfers {
            write!(out, ",\n\"transfers\":")?;
            let place = self.problem.georeference.as_ref();
            let transfers = self.transfers.iter().map(|transfer| {
                vec![
                    position_json(transfer.source, place),
                    position_json(transfer.destination, place),
                    json!(transfer.stones),
                    json!(transfer.steps),
                ]
            });
            let keys = ["source", "destination", "stones", "steps"];
            records::write_json(&mut out, &keys, transfers)?;
        }
        if let Some(potentials) = self.printed_potentials() {
            write!(out, ",\n\"potentials\":")?;
            Rows::json(&mut out, &self.potentials_layer()).write_whole(potentials)?;
        }
        writeln!(out, "}}")?;
        Ok(out.flush()?)
    }

    fn write_transfers(&self, path: &Path, output: &Output) -> Result<()> {
        let place = self.problem.georeference.as_ref();
        let mut headings = vec!["source_row", "source_col", "destination_row", "destination_col"];
        headings.extend(["stones", "steps"]);
        if place.is_some() {
            headings.extend(["source_x", "source_y", "destination_x", "destination_y"]);
        }
        let transfers = self.transfers.iter().map(|transfer| {
            let (from, to) = (position(transfer.source), position(transfer.destination));
            let mut record = vec![json!(from.row), json!(from.col), json!(to.row), json!(to.col)];
            record.extend([json!(transfer.stones), json!(transfer.steps)]);
            if let Some(place) = place {
                record
                    .extend([from, to].into_iter().flat_map(|at| place.centre(at)).map(Into::into));
            }
            record
        });
        records::write_table(path, &output.files, &headings, transfers)
    }

    fn draw(&self) -> Result<Vec<u8>> {
        let Problem { shape, is_obstacle, .. } = self.problem;
        let frame = Frame::new(*shape, 1.0);
        let mut obstacles = Reduced::new(frame);
        for index in (0..shape.cells()).filter(|&index| is_obstacle[index]) {
            obstacles.add(shape.position(index), 1.0);
        }
        let plan = self.transfers.iter().map(|transfer| Transfer {
            source: position(transfer.source),
            destination: position(transfer.destination),
            stones: transfer.stones as f64,
        });
        picture::stones::draw(frame, &plan.collect::<Vec<_>>(), &obstacles, &self.summary())
    }
}
