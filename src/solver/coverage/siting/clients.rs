//! The cells whose service a new station could improve, numbered row by row.

use std::ops::Range;

use super::sets::CoverSet;
use crate::{
    Error, Result,
    solver::{
        Control,
        blocks::{BLOCK, blocks},
        coverage::{
            problem::{Choice, Problem, with_slack},
            request::Goal,
        },
    },
};

pub(super) struct Clients {
    /// For each cell and then the end, the number of clients before it.
    before: Vec<u32>,
    pub(super) cells: Vec<u32>,
    pub(super) weights: Vec<f64>,
    /// What each costs with no new station: its weight, or its weight times its distance.
    caps: Vec<f64>,
    /// The value of the goal with no new station.
    value: f64,
}

impl Clients {
    /// `old` has each cell's distance from the stations that there are.
    pub(super) fn find(
        problem: &Problem,
        choice: &Choice,
        old: &[f64],
        control: &Control,
    ) -> Result<Self> {
        let grid = problem.population.as_ref().and_then(|population| population.weights.as_ref());
        let (mut before, mut cells) = (Vec::with_capacity(old.len() + 1), Vec::new());
        let (mut weights, mut caps, mut value) = (Vec::new(), Vec::new(), 0.0);
        let (mut run, mut obstacles) = (vec![1.0; BLOCK.min(old.len())], Vec::new());
        let reach = with_slack(choice.radius);
        for block in blocks(old.len()) {
            control.check()?;
            if let Some(grid) = grid {
                grid.read(block.start, &mut run[..block.len()]);
            }
            problem.ground.obstacles.read(block.clone(), &mut obstacles);
            for (offset, (cell, &weight)) in block.zip(&run).enumerate() {
                before.push(cells.len() as u32);
                if weight == 0.0 || obstacles[offset / 64] >> (offset % 64) & 1 == 1 {
                    continue;
                }
                let (served, cap) = match choice.goal {
                    Goal::MostCovered if old[cell] <= reach => (weight, 0.0),
                    Goal::MostCovered => (0.0, weight),
                    _ => [weight * old[cell].min(choice.radius); 2].into(),
                };
                value += served;
                if cap > 0.0 {
                    cells.push(cell as u32);
                    weights.push(weight);
                    caps.push(cap);
                }
            }
        }
        before.push(cells.len() as u32);
        weights.shrink_to_fit();
        caps.shrink_to_fit();
        let (most, remedy) = match choice.goal {
            Goal::MostCovered => (value + caps.iter().sum::<f64>(), "smaller weights"),
            _ => (value, "a smaller radius or smaller weights"),
        };
        if !most.is_finite() {
            let message = format!("the goal of siting is too large for a double; use {remedy}");
            return Err(Error::OutOfRange(message));
        }
        Ok(Self { before, cells, weights, caps, value })
    }

    /// The weights, the caps and the value of the goal with no new station.
    pub(super) fn into_parts(self) -> (Vec<f64>, Vec<f64>, f64) {
        (self.weights, self.caps, self.value)
    }

    /// The clients among these cells.
    #[inline]
    pub(super) fn among(&self, cells: Range<usize>) -> Range<u32> {
        self.before[cells.start]..self.before[cells.end]
    }

    /// Clears the caps of the clients that neither an old station nor any candidate has within
    /// `reach`, and returns their sum. No choice changes it, so it is not at stake.
    pub(super) fn write_off_unreached(
        &mut self,
        sets: &[CoverSet],
        old: &[f64],
        reach: f64,
        control: &Control,
    ) -> Result<f64> {
        let mut changes = vec![0_i32; self.caps.len() + 1];
        for set in sets {
            control.check()?;
            for run in set.runs() {
                changes[run.start] += 1;
                changes[run.end] -= 1;
            }
        }
        let (mut depth, mut sum) = (0, 0.0);
        for ((cap, &cell), change) in self.caps.iter_mut().zip(&self.cells).zip(changes) {
            depth += change;
            if depth == 0 && old[cell as usize] > reach {
                sum += std::mem::take(cap);
            }
        }
        Ok(sum)
    }
}
