//! Times stones and the game in this process, from the request to the answer, checking included.

use std::{hint::black_box, time::Instant};

use anyhow::Result;
use gridsolve::solver::{Control, game, stones};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Run,
    array::{Array, read_any},
};

fn timed(solve: impl FnOnce() -> gridsolve::Result<Option<i64>>) -> Result<Value> {
    let start = Instant::now();
    let answer = solve()?;
    Ok(json!({"seconds": start.elapsed().as_secs_f64(), "answer": answer}))
}

#[derive(Deserialize)]
pub(crate) struct Stones {
    stones: Array,
    target: Option<Array>,
    at_most: Option<Array>,
    obstacles: Option<Array>,
}

impl Stones {
    pub(crate) fn prepare(self) -> Result<Run> {
        let mut request = stones::Request::new(self.stones.read()?);
        request.target = read_any(&self.target)?;
        request.at_most = read_any(&self.at_most)?;
        request.obstacles = read_any(&self.obstacles)?;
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
