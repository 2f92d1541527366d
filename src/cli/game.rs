//! `gridsolve game`.

use std::{io::Write, path::PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use super::{
    Failure,
    connection::{Client, ServiceFlags},
    console::{self, Progress},
    input::{self, InputFlags, Reader},
    output::{Output, table_file},
};
use crate::{
    api::v1,
    formats::{
        counted,
        write::{Format, table::TableFile},
    },
    grid::{Grid, Position, Shape},
};

pub(super) const EXAMPLES: &str = "\
Examples:
  echo '[[2,5,4],[1,5,1]]' | gridsolve game -
  gridsolve game points.npy --json";

#[derive(Args)]
pub(super) struct Flags {
    /// The points in each cell; - is standard input
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write the cells of both paths (.csv, .tsv) or the whole answer (.json)
    #[arg(short, long, value_name = "FILE", value_parser = table_file())]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    service: ServiceFlags,
}

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    let points = load(flags).map_err(Failure::bad_input)?;
    let request = v1::PlayGridGameRequest { points: Some(points.clone().into()) };
    let progress = Progress::start();
    let answer = flags
        .service
        .with(async |service| Ok(service.call(&request, Client::play_grid_game).await?))
        .await?;
    drop(progress);

    let score = answer.second_robot_points();
    let [first, second] =
        [answer.first_robot, answer.second_robot].map(|path| path.unwrap_or_default().down_at);
    let object = json!({"second_robot_points": score, "first_robot": {"down_at": first}, "second_robot": {"down_at": second}});
    match &flags.output {
        Some(path) if Format::of(path) == Some(Format::Json) => {
            output.files.write(path, format!("{object}\n").as_bytes())?
        }
        Some(path) => {
            let records = [(1, &first), (2, &second)].into_iter().flat_map(|(robot, down_at)| {
                cells_on(down_at, points.shape())
                    .map(move |at| vec![json!(robot), json!(at.row), json!(at.col)])
            });
            TableFile::create(path, &output.files)?.write(&["robot", "row", "col"], records)?;
        }
        None => {}
    }

    let mut out = output.stdout();
    if flags.json {
        writeln!(out, "{object}")?;
    } else {
        describe(&mut out, &points, &first, &second)?;
        writeln!(out, "The second robot collects {}.", counted(score, "point"))?;
    }
    Ok(out.flush()?)
}

fn load(flags: &Flags) -> Result<Grid> {
    let reader = Reader::new(&flags.input, &[&flags.output]);
    let raster = reader.raster(&flags.file, &reader.options)?;
    if let Some(at) = raster.first_gap() {
        bail!(
            "{}: {at} has no data, but the game needs points in every cell",
            input::name(&flags.file)
        );
    }
    Ok(raster.grid)
}

/// The cells of a path, in order.
fn cells_on(down_at: &[i32], shape: Shape) -> impl Iterator<Item = Position> {
    let last = shape.cols() - 1;
    let turn = move |row: usize| down_at.get(row).map_or(last, |&col| (col as usize).min(last));
    (0..shape.rows()).flat_map(move |row| {
        (row.checked_sub(1).map_or(0, turn)..=turn(row)).map(move |col| Position::new(row, col))
    })
}

/// Draws both paths on the grid, or says where they turn if it is large.
fn describe(
    out: &mut impl Write,
    points: &Grid,
    first: &[i32],
    second: &[i32],
) -> std::io::Result<()> {
    const MOST_TURNS: usize = 40;
    let shape = points.shape();
    if !console::fits(shape) {
        for (robot, down_at) in [("first", first), ("second", second)] {
            let columns: Vec<_> = down_at.iter().map(i32::to_string).take(MOST_TURNS).collect();
            let more = if down_at.len() > MOST_TURNS { ", ... (--json has all)" } else { "" };
            if !columns.is_empty() {
                writeln!(
                    out,
                    "The {robot} robot steps down in column {}{more}.",
                    columns.join(", then ")
                )?;
            }
        }
        return Ok(());
    }
    let mut values = points.to_vec::<i64>();
    for (heading, down_at) in [
        ("The first robot empties the cells in brackets:", first),
        ("The second robot takes the best path that is left:", second),
    ] {
        let mut cells: Vec<_> = values.iter().map(|value| format!("{value} ")).collect();
        for index in cells_on(down_at, shape).map(|at| shape.index(at)) {
            cells[index] = format!("[{}]", std::mem::take(&mut values[index]));
        }
        writeln!(out, "{heading}")?;
        console::print_grid(out, &cells, shape.cols())?;
    }
    Ok(())
}
