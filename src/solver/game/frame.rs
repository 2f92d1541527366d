//! A grid seen as diagonals.
//!
//! A cell of a diagonal is named by its lane: its row, or its column if the grid is taller than it
//! is wide. A step either stays in its lane or moves to the next, and a path is its lane on each
//! diagonal.

use std::ops::RangeInclusive;

use super::FIELD;
use crate::{
    Result,
    grid::{Grid, Position, Shape},
    solver::{Control, blocks::blocks},
};

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) lanes: usize,
    length: usize,
    lanes_are_rows: bool,
}

impl Frame {
    pub(super) fn new(shape: Shape) -> Self {
        let (rows, cols) = (shape.rows(), shape.cols());
        Self { lanes: rows.min(cols), length: rows.max(cols), lanes_are_rows: rows <= cols }
    }

    pub(super) fn diagonals(self) -> usize {
        self.lanes + self.length - 1
    }

    /// The length of a table by diagonal and lane.
    pub(super) fn slots(self) -> usize {
        self.diagonals() * self.lanes
    }

    /// The number of paths, saturated.
    pub(super) fn paths(self) -> u64 {
        let widen = |paths: u64, lane: u128| {
            u64::try_from(u128::from(paths) * (self.length as u128 - 1 + lane) / lane).ok()
        };
        (1..self.lanes as u128).try_fold(1, widen).unwrap_or(u64::MAX)
    }

    pub(super) fn lanes_on(self, diagonal: usize) -> RangeInclusive<usize> {
        diagonal.saturating_sub(self.length - 1)..=diagonal.min(self.lanes - 1)
    }

    /// The lanes that one step from `lane` can reach on `diagonal`: the same twice, if only one.
    pub(super) fn steps_onto(self, diagonal: usize, lane: usize) -> [usize; 2] {
        let (first, last) = self.lanes_on(diagonal).into_inner();
        [first.max(lane), last.min(lane + 1)]
    }

    /// The points by diagonal and lane, with 0 off the grid.
    pub(super) fn read(self, grid: &Grid, control: &Control) -> Result<Vec<i64>> {
        let mut points = vec![0; self.slots()];
        for block in blocks(grid.shape().cells()) {
            control.check()?;
            let mut run = vec![0; block.len()];
            grid.read_counts(FIELD, block.start, &mut run)?;
            for (index, count) in block.zip(run) {
                let Position { row, col } = grid.shape().position(index);
                points[(row + col) * self.lanes + if self.lanes_are_rows { row } else { col }] =
                    count;
            }
        }
        Ok(points)
    }

    /// A path in the form that callers get.
    pub(super) fn down_at(self, path: &[usize]) -> Vec<u32> {
        let rows = if self.lanes_are_rows { self.lanes } else { self.length };
        let mut down_at = Vec::with_capacity(rows - 1);
        for (diagonal, step) in path.windows(2).enumerate() {
            if (step[0] != step[1]) == self.lanes_are_rows {
                down_at.push((diagonal - down_at.len()) as u32);
            }
        }
        down_at
    }
}
