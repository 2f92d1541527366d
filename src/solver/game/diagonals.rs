//! A grid laid out by anti-diagonals.
//!
//! A cell of a diagonal is named by its offset: its row, or its column if the grid is taller than
//! it is wide. A step keeps its offset or adds one, and a path is its offset on each diagonal.

use std::ops::RangeInclusive;

use super::request::FIELD;
use crate::{
    Result,
    grid::{Grid, Position, Shape},
    solver::{Control, blocks::blocks},
};

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The grid's shorter side, and so the number of offsets.
    pub(super) width: usize,
    length: usize,
    offsets_are_rows: bool,
}

impl Layout {
    pub(super) fn new(shape: Shape) -> Self {
        let (rows, cols) = (shape.rows(), shape.cols());
        Self { width: rows.min(cols), length: rows.max(cols), offsets_are_rows: rows <= cols }
    }

    pub(super) fn diagonals(self) -> usize {
        self.width + self.length - 1
    }

    /// The length of a table by diagonal and offset.
    pub(super) fn slots(self) -> usize {
        self.diagonals() * self.width
    }

    /// The number of paths, saturated.
    pub(super) fn paths(self) -> u64 {
        let widen = |paths: u64, offset: u128| {
            u64::try_from(u128::from(paths) * (self.length as u128 - 1 + offset) / offset).ok()
        };
        (1..self.width as u128).try_fold(1, widen).unwrap_or(u64::MAX)
    }

    pub(super) fn offsets_on(self, diagonal: usize) -> RangeInclusive<usize> {
        diagonal.saturating_sub(self.length - 1)..=diagonal.min(self.width - 1)
    }

    /// The offsets that one step from `offset` can reach on `diagonal`: the same twice, if only one.
    pub(super) fn steps_onto(self, diagonal: usize, offset: usize) -> [usize; 2] {
        let (first, last) = self.offsets_on(diagonal).into_inner();
        [first.max(offset), last.min(offset + 1)]
    }

    /// The points by diagonal and offset, with 0 off the grid.
    pub(super) fn read(self, grid: &Grid, control: &Control) -> Result<Vec<i64>> {
        let mut points = vec![0; self.slots()];
        for block in blocks(grid.shape().cells()) {
            control.check()?;
            let mut run = vec![0; block.len()];
            grid.read_counts(FIELD, block.start, &mut run)?;
            for (index, count) in block.zip(run) {
                let Position { row, col } = grid.shape().position(index);
                points[(row + col) * self.width + if self.offsets_are_rows { row } else { col }] =
                    count;
            }
        }
        Ok(points)
    }

    /// A path in the form that callers get.
    pub(super) fn down_at(self, path: &[usize]) -> Vec<u32> {
        let rows = if self.offsets_are_rows { self.width } else { self.length };
        let mut down_at = Vec::with_capacity(rows - 1);
        for (diagonal, step) in path.windows(2).enumerate() {
            if (step[0] != step[1]) == self.offsets_are_rows {
                down_at.push((diagonal - down_at.len()) as u32);
            }
        }
        down_at
    }
}
