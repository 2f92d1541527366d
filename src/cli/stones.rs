//! `gridsolve stones`.

use std::{
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use super::{
    Failure,
    classes::Values,
    connection::{Client, ServiceFlags},
    console::{self, Progress, noting},
    input::{self, InputFlags, Reader},
    output::{self, Output, grid_file, picture_file, position, position_json, table_file},
};
use crate::{
    api::v1,
    formats::{
        counted,
        picture::{self, Frame, Reduced, stones::Move},
        raster::Raster,
        write::{
            self, Format, Layer, Sink,
            table::{TableFile, write_json},
            text::Rows,
        },
    },
    grid::{CellType, Grid},
};

pub(super) const EXAMPLES: &str = "\
Examples:
  echo '[[3,0,0],[0,1,1],[0,2,2]]' | gridsolve stones -
  gridsolve stones before.csv --target after.csv -o plan.csv --picture plan.png
  gridsolve stones bikes.csv --at-least 2 --at-most docks.csv --obstacles river.png";

/// The most transfers that are listed in words.
const MOST_LISTED: usize = 100;

#[derive(Args)]
pub(super) struct Flags {
    /// The stones in each cell now; - is standard input
    file: PathBuf,
    /// The stones that each open cell must end with [default: 1, if no bound is given]
    #[arg(long, value_name = "FILE|N", conflicts_with_all = ["at_least", "at_most"])]
    target: Option<PathBuf>,
    /// The fewest stones that each open cell may end with
    #[arg(long, value_name = "FILE|N")]
    at_least: Option<PathBuf>,
    /// The most stones that each open cell may end with
    #[arg(long, value_name = "FILE|N")]
    at_most: Option<PathBuf>,
    /// The cells that no stone may enter
    #[arg(long, value_name = "FILE")]
    obstacles: Option<PathBuf>,
    /// The values of --obstacles that block, such as 11,21..24,nodata [default: all but 0]
    #[arg(long, value_name = "VALUES", requires = "obstacles", allow_hyphen_values = true)]
    obstacle_values: Option<Values>,

    /// Print one JSON object
    #[arg(long, help_heading = "Answer")]
    json: bool,
    /// Write the transfers (.csv, .tsv) or the whole answer (.json)
    #[arg(short, long, value_name = "FILE", value_parser = table_file(), help_heading = "Answer")]
    output: Option<PathBuf>,
    /// Draw surplus, shortage and where stones move (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file(), help_heading = "Answer")]
    picture: Option<PathBuf>,
    /// Find only the number of moves
    #[arg(long, conflicts_with_all = ["output", "picture"], help_heading = "Answer")]
    omit_transfers: bool,
    /// Also print the potentials, which prove that no plan is shorter
    #[arg(long, help_heading = "Answer")]
    potentials: bool,
    /// Write the potentials (.csv, .tsv, .json, .npy, .asc, .tif)
    #[arg(long, value_name = "FILE", value_parser = grid_file(), help_heading = "Answer")]
    potentials_file: Option<PathBuf>,

    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    service: ServiceFlags,
}

struct Problem {
    stones: Raster,
    /// 1 for an obstacle, and 0 for an open cell.
    blocked: Vec<u8>,
    request: v1::SpreadStonesRequest,
}

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    let problem = load(flags).map_err(Failure::bad_input)?;
    // A file that cannot be written is better found before the work than after it.
    for path in [&flags.output, &flags.picture, &flags.potentials_file].into_iter().flatten() {
        output.files.check(path)?;
    }
    let progress = Progress::start();
    let mut answer = flags
        .service
        .with(async |service| Ok(service.call(&problem.request, Client::spread_stones).await?))
        .await?;
    drop(progress);

    let potentials = problem
        .request
        .include_potentials
        .then(|| output::grid(answer.potentials.take()))
        .transpose()?;
    let layer = Layer::new(
        problem.stones.shape(),
        CellType::Int32,
        problem.stones.georeference.clone(),
        None,
    );
    // Potentials may be negative, so the usual nodata could be one of them.
    let layer = Layer { nodata: i32::MIN.into(), ..layer };
    if let Some((path, potentials)) = flags.potentials_file.as_ref().zip(potentials.as_ref()) {
        let mut file = noting(&input::name(path), |notes| {
            write::create(path, layer.clone(), &output.files, notes)
        })?;
        file.write(&potentials.to_vec())?;
        file.finish()?;
    }
    let report =
        Report { flags, answer, potentials: potentials.filter(|_| flags.potentials), layer };
    match &flags.output {
        Some(path) if Format::of(path) == Some(Format::Json) => {
            report.write_json(BufWriter::new(output.files.create(path)?))?
        }
        Some(path) => report.write_transfers(TableFile::create(path, &output.files)?)?,
        None => {}
    }
    if let Some(path) = &flags.picture {
        output.files.write(path, &report.draw(&problem)?)?;
    }
    Ok(if flags.json {
        report.write_json(output.stdout())
    } else {
        report.write_words(output.stdout())
    }?)
}

fn load(flags: &Flags) -> Result<Problem> {
    let reader =
        Reader::new(&flags.input, &[&flags.output, &flags.picture, &flags.potentials_file]);
    let stones = reader.raster(&flags.file, &reader.options)?;
    let shape = stones.shape();
    let beside = |path: &Path| reader.raster_over(path, None, &stones, &flags.file);

    let mut blocked: Vec<u8> = stones.values().map(|value| value.is_none().into()).collect();
    if let Some(first) = stones.first_gap() {
        let gaps = counted(blocked.iter().filter(|&&cell| cell == 1).count(), "cell");
        console::tell(&format!(
            "{}: {gaps} with no data taken as obstacles, the first at {first}",
            input::name(&flags.file)
        ));
    }
    if let Some(path) = &flags.obstacles {
        let mask = beside(path)?;
        let picked = flags.obstacle_values.as_ref().map(|values| values.in_raster(&mask));
        let blocks = |value: Option<f64>| {
            picked
                .as_ref()
                .map_or(value.is_some_and(|value| value != 0.0), |picked| picked.contains(value))
        };
        blocked
            .iter_mut()
            .zip(mask.values())
            .for_each(|(cell, value)| *cell |= u8::from(blocks(value)));
    }

    let counts = |raster: &Raster, path: &Path| -> Result<v1::Grid> {
        if raster.first_gap().is_none() {
            return Ok(raster.grid.clone().into());
        }
        if let Some(index) =
            raster.values().zip(&blocked).position(|(value, &cell)| value.is_none() && cell == 0)
        {
            bail!(
                "{}: {} has no data, but is not an obstacle",
                input::name(path),
                shape.position(index)
            );
        }
        Ok(if raster.cell_type().is_real() {
            raster.filled(0.0_f64)
        } else {
            raster.filled(0_i64)
        }?
        .into())
    };
    let wanted = |flag: &Option<PathBuf>| {
        let grid = |path: &PathBuf| match path.to_str().and_then(|text| text.parse::<i64>().ok()) {
            Some(count) => Ok(Raster::new(
                shape,
                blocked.iter().map(|&cell| if cell == 0 { count } else { 0 }).collect(),
            )?
            .grid
            .into()),
            None => counts(&beside(path)?, path),
        };
        flag.as_ref().map(grid).transpose()
    };
    let request = v1::SpreadStonesRequest {
        stones: Some(counts(&stones, &flags.file)?),
        target: wanted(&flags.target)?,
        at_least: wanted(&flags.at_least)?,
        at_most: wanted(&flags.at_most)?,
        obstacles: blocked
            .contains(&1)
            .then(|| Raster::new(shape, blocked.clone()))
            .transpose()?
            .map(|mask| mask.grid.into()),
        include_transfers: !flags.omit_transfers,
        include_potentials: flags.potentials || flags.potentials_file.is_some(),
    };
    Ok(Problem { stones, blocked, request })
}

struct Report<'a> {
    flags: &'a Flags,
    answer: v1::SpreadStonesResponse,
    /// If they are to be printed.
    potentials: Option<Grid>,
    layer: Layer,
}

impl Report<'_> {
    fn summary(&self) -> String {
        let moves = counted(self.answer.total_moves(), "move");
        if self.flags.omit_transfers {
            return format!("The shortest plan takes {moves}.");
        }
        let stones: i128 =
            self.answer.transfers.iter().map(|transfer| i128::from(transfer.stones)).sum();
        format!(
            "The shortest plan takes {moves}: {} in {}.",
            counted(stones, "stone"),
            counted(self.answer.transfers.len(), "transfer")
        )
    }

    fn write_words(&self, mut out: impl Write) -> Result<()> {
        match &self.potentials {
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
        let transfers = &self.answer.transfers;
        if transfers.len() <= MOST_LISTED {
            for transfer in transfers {
                let (from, to) = (position(transfer.source), position(transfer.destination));
                writeln!(
                    out,
                    "Move {} from {from} to {to} ({}).",
                    counted(transfer.stones, "stone"),
                    counted(transfer.steps, "step")
                )?;
            }
        } else if self.flags.output.is_none() {
            console::tell("the transfers are too many to list; use --json or -o FILE");
        }
        writeln!(out, "{}", self.summary())?;
        Ok(out.flush()?)
    }

    fn write_json(&self, mut out: impl Write) -> Result<()> {
        write!(out, "{{\"total_moves\":{}", self.answer.total_moves())?;
        if !self.flags.omit_transfers {
            write!(out, ",\n\"transfers\":")?;
            let records = self.answer.transfers.iter().map(|transfer| {
                let [source, destination] =
                    [transfer.source, transfer.destination].map(position).map(position_json);
                vec![source, destination, json!(transfer.stones), json!(transfer.steps)]
            });
            write_json(&mut out, &["source", "destination", "stones", "steps"], records)?;
        }
        if let Some(potentials) = &self.potentials {
            write!(out, ",\n\"potentials\":")?;
            let mut rows = Rows::json(&mut out, &self.layer);
            rows.write(&potentials.to_vec())?;
            rows.finish()?;
        }
        writeln!(out, "}}")?;
        Ok(out.flush()?)
    }

    fn write_transfers(&self, file: TableFile) -> Result<()> {
        let place = self.layer.georeference.as_ref();
        let mut headings = vec![
            "source_row",
            "source_col",
            "destination_row",
            "destination_col",
            "stones",
            "steps",
        ];
        headings.extend(
            place.iter().flat_map(|_| ["source_x", "source_y", "destination_x", "destination_y"]),
        );
        let records = self.answer.transfers.iter().map(|transfer| {
            let ends = [transfer.source, transfer.destination].map(position);
            let cells = ends.iter().flat_map(|at| [json!(at.row), json!(at.col)]);
            let points =
                place.into_iter().flat_map(|place| ends.map(|at| place.centre(at))).flatten();
            cells
                .chain([json!(transfer.stones), json!(transfer.steps)])
                .chain(points.map(|at| json!(at)))
                .collect()
        });
        file.write(&headings, records)
    }

    fn draw(&self, problem: &Problem) -> Result<Vec<u8>> {
        let shape = problem.stones.shape();
        let frame = Frame::new(shape, 1.0);
        let mut obstacles = Reduced::new(frame);
        (0..shape.cells())
            .filter(|&index| problem.blocked[index] == 1)
            .for_each(|index| obstacles.add(shape.position(index), 1.0));
        let step = |transfer: &v1::Transfer| Move {
            from: position(transfer.source),
            to: position(transfer.destination),
            stones: transfer.stones as f64,
        };
        let plan: Vec<_> = self.answer.transfers.iter().map(step).collect();
        picture::stones::draw(frame, &plan, &obstacles, &self.summary())
    }
}
