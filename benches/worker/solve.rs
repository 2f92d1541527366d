//! Times a solver in this process, from the request to the answer, checking included.

use std::{fs, hint::black_box, path::PathBuf, time::Instant};

use anyhow::{Result, bail};
use gridsolve::{
    grid::{Cell, CellType, Grid, Position},
    solver::{
        Control,
        coverage::{self, Metric},
        game, stones,
    },
};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Run;

/// A file of bare cells.
#[derive(Deserialize)]
struct Array {
    path: PathBuf,
    shape: (usize, usize),
    dtype: String,
}

impl Array {
    fn read(&self) -> Result<Grid> {
        let cell_type = match self.dtype.as_str() {
            "uint8" => CellType::Uint8,
            "int32" => CellType::Int32,
            "int64" => CellType::Int64,
            "float64" => CellType::Float64,
            other => bail!("no task uses {other}"),
        };
        Ok(Grid::packed(self.shape.0, self.shape.1, cell_type, fs::read(&self.path)?.into())?)
    }
}

fn timed(solve: impl FnOnce() -> gridsolve::Result<Option<i64>>) -> Result<Value> {
    let start = Instant::now();
    let answer = solve()?;
    Ok(json!({"seconds": start.elapsed().as_secs_f64(), "answer": answer}))
}

#[derive(Deserialize)]
pub(crate) struct Coverage {
    city: Array,
    costs: Option<Array>,
    #[serde(default)]
    stations: Vec<(usize, usize)>,
    metric: String,
    dtype: String,
    #[serde(default)]
    nearest: bool,
    /// Where the first run's distances are written, followed by its numbers.
    output: Option<PathBuf>,
}

impl Coverage {
    pub(crate) fn prepare(self) -> Result<Run> {
        let mut request = coverage::Request::new(self.city.read()?);
        request.costs = self.costs.as_ref().map(Array::read).transpose()?;
        request.stations =
            self.stations.iter().map(|&(row, col)| Position::new(row, col)).collect();
        request.metric = match self.metric.as_str() {
            "manhattan" => Metric::Manhattan,
            "chessboard" => Metric::Chessboard,
            "octile" => Metric::Octile,
            "euclidean" => Metric::Euclidean,
            other => bail!("no metric is called {other}"),
        };
        Ok(match self.dtype.as_str() {
            "uint16" => self.with_buffers::<u16>(request),
            "float32" => self.with_buffers::<f32>(request),
            "float64" => self.with_buffers::<f64>(request),
            other => bail!("no task uses {other}"),
        })
    }

    fn with_buffers<T: Cell>(mut self, request: coverage::Request) -> Run {
        let cells = request.city.shape().cells();
        let mut distances = vec![T::zeroed(); cells];
        let mut nearest = vec![0; if self.nearest { cells } else { 0 }];
        Box::new(move || {
            let figures = timed(|| {
                coverage::solve_into(request.clone(), &mut distances, &mut nearest, &Control::new())
                    .map(|_| None)
            })?;
            if let Some(path) = self.output.take() {
                let parts: [&[u8]; 2] =
                    [bytemuck::cast_slice(&distances), bytemuck::cast_slice(&nearest)];
                fs::write(path, parts.concat())?;
            }
            Ok(figures)
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct Stones {
    stones: Array,
    target: Array,
}

impl Stones {
    pub(crate) fn prepare(self) -> Result<Run> {
        let mut request = stones::Request::new(self.stones.read()?);
        request.target = Some(self.target.read()?);
        Ok(Box::new(move || {
            timed(|| Ok(Some(stones::solve(request.clone(), &Control::new())?.total_moves)))
        }))
    }
}

#[derive(Deserialize)]
pub(crate) struct Game {
    points: Array,
}

impl Game {
    pub(crate) fn prepare(self) -> Result<Run> {
        let request = game::Request::new(self.points.read()?);
        Ok(Box::new(move || {
            timed(|| Ok(Some(game::solve(request.clone(), &Control::new())?.second_robot_points)))
        }))
    }
}

/// Only writes an answer's worth of memory, on all threads, with ordinary stores.
#[derive(Deserialize)]
pub(crate) struct Write {
    bytes: usize,
}

impl Write {
    pub(crate) fn prepare(self) -> Result<Run> {
        let mut memory = vec![0_u8; self.bytes];
        Ok(Box::new(move || {
            timed(|| {
                memory.par_chunks_mut(1 << 20).for_each(|tile| black_box(tile).fill(1));
                Ok(None)
            })
        }))
    }
}
