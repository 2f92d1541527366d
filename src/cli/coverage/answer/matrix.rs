//! The matrix, written as its rows arrive.

use std::{
    fs::File,
    io::{BufReader, BufWriter, Read, Seek, Write},
    path::Path,
};

use anyhow::{Context, Result};

use super::question::Question;
use crate::{
    api::v1::{MatrixRow, Sites},
    cli::output::{Label, Labels, Output},
    formats::write::{
        Format, Layer,
        records::{Column, TableFile, text_or_null},
    },
    grid::{CellType, Shape},
};

pub(super) struct MatrixFile<'a> {
    path: &'a Path,
    question: &'a Question,
    out: Out<'a>,
}

enum Out<'a> {
    /// A record for each pair that is joined.
    Pairs(TableFile<'a, Pair<'a>>),
    /// An array has a column for each station, and only the summary counts those. Until then, the
    /// rows wait in a temporary file: each one's length, stations and distances.
    Array(BufWriter<File>),
}

/// The numbers and labels of a station and a destination, and the distance between them.
struct Pair<'a>([(i32, Option<Label<&'a str>>); 2], f64);

impl<'a> MatrixFile<'a> {
    pub(super) fn open(path: &'a Path, question: &'a Question, output: &Output) -> Result<Self> {
        let out = match Format::of(path) {
            Some(Format::Npy) => Out::Array(BufWriter::new(
                tempfile::tempfile().context("cannot make a temporary file")?,
            )),
            _ => Out::Pairs(TableFile::create(path, &output.files, columns(question))?),
        };
        Ok(Self { path, question, out })
    }

    pub(super) fn write(&mut self, rows: &[MatrixRow], sites: Option<&Sites>) -> Result<()> {
        for row in rows {
            match &mut self.out {
                Out::Pairs(table) => {
                    let destination = (
                        row.destination(),
                        self.question.destinations.get(row.destination() as usize),
                    );
                    for (&number, &distance) in row.stations.iter().zip(&row.distances) {
                        let label = self.question.station(number, sites).label;
                        table.write(&Pair([(number, label), destination], distance))?;
                    }
                }
                Out::Array(spool) => {
                    spool.write_all(&row.stations.len().to_ne_bytes())?;
                    spool.write_all(bytemuck::cast_slice(&row.stations))?;
                    spool.write_all(bytemuck::cast_slice(&row.distances))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn finish(self, stations: usize, output: &Output) -> Result<()> {
        let mut spool = match self.out {
            Out::Pairs(table) => return table.finish(),
            Out::Array(spool) => BufReader::new(spool.into_inner()?),
        };
        spool.rewind()?;
        let shape = Shape::new(self.question.request.destinations.len(), stations);
        let shape = shape.ok().context("a matrix needs a station")?;
        let mut array = output.grid(self.path, Layer::new(shape, CellType::Float64, None, None))?;
        for _ in 0..shape.rows() {
            let (mut length, mut cells) = (0_usize, vec![f64::INFINITY; stations]);
            spool.read_exact(bytemuck::bytes_of_mut(&mut length))?;
            let (mut numbers, mut distances) = (vec![0_u32; length], vec![0.0; length]);
            spool.read_exact(bytemuck::cast_slice_mut(&mut numbers))?;
            spool.read_exact(bytemuck::cast_slice_mut(&mut distances))?;
            for (number, distance) in numbers.into_iter().zip(distances) {
                *cells
                    .get_mut(number as usize)
                    .context("the server's matrix has an unknown station")? = distance;
            }
            array.write(&cells)?;
        }
        array.finish()
    }
}

type TextOf = fn(Label<&str>) -> &str;

/// `from` and `to` follow the direction of travel. Names and ids are there if the tables have any.
fn columns<'a>(question: &Question) -> Vec<Column<'a, Pair<'a>>> {
    let ends =
        if question.toward_stations { [("from", 1), ("to", 0)] } else { [("from", 0), ("to", 1)] };
    let tables: [&[&Labels]; 2] =
        [&[&question.stations, &question.candidates], &[&question.destinations]];
    let mut columns = Vec::from(
        ends.map(|(heading, end)| Column::new(heading, move |pair: &Pair| pair.0[end].0)),
    );
    columns.push(Column::new("distance", |pair: &Pair| pair.1));
    let facts: [(_, TextOf); 2] = [("name", |label| label.name), ("id", |label| label.id)];
    for ((fact, text), (heading, end)) in
        facts.into_iter().flat_map(|fact| ends.map(|end| (fact, end)))
    {
        if tables[end].iter().flat_map(|labels| labels.iter()).any(|label| !text(label).is_empty())
        {
            let value = move |pair: &Pair| pair.0[end].1.map(|label| text_or_null(text(label)));
            columns.push(Column::new(&format!("{heading}_{fact}"), value));
        }
    }
    columns
}
