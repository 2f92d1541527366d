//! `gridsolve game`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use super::{
    console,
    failure::Failure,
    input::{InputFlags, Reader},
    output::{Output, table_file},
    service::{Client, ServiceFlags, named},
};
use crate::{
    api::v1,
    formats::{
        counted,
        write::{
            Format,
            records::{self, Column},
        },
    },
    grid::{Grid, Position, Shape},
};

pub(super) const EXAMPLES: &str = "\
Examples:
  echo '[[2,5,4],[1,5,1]]' | gridsolve game -
  gridsolve game points.npy --json";

#[derive(Args)]
pub(super) struct Flags {
    /// The points in each cell; - is standard input, and name:NAME a grid of the server's
    file: PathBuf,
    /// Print one JSON object
    #[arg(long, help_heading = "Answer")]
    json: bool,
    /// Write the cells of both paths (.csv, .tsv) or the whole answer (.json)
    #[arg(short, long, value_name = "FILE", value_parser = table_file(), help_heading = "Answer")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    service: ServiceFlags,
}

impl Flags {
    fn files(&self) -> Vec<&Path> {
        self.output.as_deref().into_iter().collect()
    }
}

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    output.plan(&flags.files(), &flags.service, "try a smaller grid")?;
    let (shape, points, message) = match flags.service.served(&flags.file) {
        Some(name) => {
            let v1::NamedGrid { rows, cols, .. } = flags.service.grid(name).await?;
            (
                Shape::new(rows as usize, cols as usize).map_err(anyhow::Error::from)?,
                None,
                named(name),
            )
        }
        None => {
            let points = load(flags, output).map_err(Failure::bad_input)?;
            (points.shape(), Some(points.clone()), points.into())
        }
    };
    let request = v1::PlayGridGameRequest { points: Some(message) };
    let answer = flags.service.call(&request, Client::play_grid_game).await?;

    let score = answer.second_robot_points();
    let paths =
        [answer.first_robot, answer.second_robot].map(|path| path.unwrap_or_default().down_at);
    let report = Report { shape, points, score, paths };
    match &flags.output {
        Some(path) if Format::of(path) == Some(Format::Json) => {
            report.write_json(output.files.create(path)?)?
        }
        Some(path) => report.write_paths(path, output)?,
        None => {}
    }
    let out = output.stdout();
    Ok(if flags.json { report.write_json(out) } else { report.write_words(out) }?)
}

fn load(flags: &Flags, output: &Output) -> Result<Grid> {
    let reader = Reader::for_files(&flags.input, &output.files);
    let raster = reader.raster(&flags.file, &reader.options)?.into_amounts()?;
    if let Some(at) = raster.first_gap() {
        let file = console::name(&flags.file);
        bail!("{file}: {at} has no data, but the game needs points in every cell");
    }
    Ok(raster.grid)
}

struct Report {
    shape: Shape,
    /// `None` if only the server has them.
    points: Option<Grid>,
    /// What the second robot collects.
    score: i64,
    /// The `down_at` of the first robot and of the second.
    paths: [Vec<i32>; 2],
}

impl Report {
    fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let object = json!({
            "second_robot_points": self.score,
            "first_robot": {"down_at": self.paths[0]},
            "second_robot": {"down_at": self.paths[1]},
        });
        writeln!(out, "{object}")?;
        out.flush()
    }

    fn write_paths(&self, path: &Path, output: &Output) -> Result<()> {
        let cells = (1..).zip(&self.paths).flat_map(|(robot, down_at)| {
            cells_on(down_at, self.shape).map(move |at| [robot, at.row, at.col])
        });
        let columns = [("robot", 0), ("row", 1), ("col", 2)]
            .map(|(heading, index)| Column::new(heading, move |cell: &[usize; 3]| cell[index]));
        records::write_file(path, &output.files, columns.into(), cells)
    }

    fn write_words(&self, mut out: impl Write) -> io::Result<()> {
        match &self.points {
            Some(points) if console::fits(self.shape) => self.draw_paths(points, &mut out)?,
            _ => self.list_turns(&mut out)?,
        }
        writeln!(out, "The second robot collects {}.", counted(self.score, "point"))?;
        out.flush()
    }

    fn draw_paths(&self, points: &Grid, out: &mut impl Write) -> io::Result<()> {
        const HEADINGS: [&str; 2] = [
            "The first robot empties the cells in brackets:",
            "The second robot takes the best path that is left:",
        ];
        let (shape, mut left) = (self.shape, points.to_vec::<i64>());
        for (heading, down_at) in HEADINGS.into_iter().zip(&self.paths) {
            let mut cells: Vec<_> = left.iter().map(|points| format!("{points} ")).collect();
            for index in cells_on(down_at, shape).map(|at| shape.index(at)) {
                cells[index] = format!("[{}]", left[index]);
                left[index] = 0;
            }
            writeln!(out, "{heading}")?;
            console::print_grid(out, &cells, shape.cols())?;
        }
        Ok(())
    }

    fn list_turns(&self, out: &mut impl Write) -> io::Result<()> {
        const MOST_TURNS: usize = 40;
        for (robot, down_at) in ["first", "second"].into_iter().zip(&self.paths) {
            let columns: Vec<_> = down_at.iter().take(MOST_TURNS).map(i32::to_string).collect();
            let more = if down_at.len() > MOST_TURNS { ", ... (--json has all)" } else { "" };
            if !columns.is_empty() {
                let columns = columns.join(", then ");
                writeln!(out, "The {robot} robot steps down in column {columns}{more}.")?;
            }
        }
        Ok(())
    }
}

/// The cells of a path, in order.
fn cells_on(down_at: &[i32], shape: Shape) -> impl Iterator<Item = Position> {
    let last = shape.cols() - 1;
    let leaves_at = move |row: usize| down_at.get(row).map_or(last, |&col| last.min(col as usize));
    (0..shape.rows()).flat_map(move |row| {
        let enters_at = row.checked_sub(1).map_or(0, leaves_at);
        (enters_at..=leaves_at(row)).map(move |col| Position::new(row, col))
    })
}
