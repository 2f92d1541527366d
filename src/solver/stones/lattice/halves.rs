//! The problem at half the scale on open ground, and the way back from its answer.
//!
//! The coarse grid keeps every second row and column, so its edges are two moves long. Any other
//! cell shares its counts among the kept cells around it, and takes its potential from them.

use super::{
    board::Stock,
    flow::Flow,
    network::{DOWN, Lattice, RIGHT},
};
use crate::{
    Result,
    grid::{Position, Shape},
    solver::Control,
};

pub(super) struct Halves {
    pub(super) lattice: Lattice,
    pub(super) stock: Stock,
}

impl Halves {
    pub(super) fn new(fine: Shape, stock: &Stock, control: &Control) -> Result<Self> {
        let shape = Shape::new(fine.rows().div_ceil(2), fine.cols().div_ceil(2))?;
        let stock = stock.coarsen(|counts| {
            let mut sums = vec![0; shape.cells()];
            for_each_cell(fine, shape, control, |cell, at, around| {
                for (kept, share) in around.into_iter().zip(quarters(counts[cell], at)) {
                    sums[kept] += share;
                }
            })?;
            Ok(sums)
        })?;
        Ok(Self { lattice: Lattice::new(shape, |_| true, control)?, stock })
    }

    /// A fine flow that obeys the two rules, with the `coarse` one on the kept rows and columns.
    pub(super) fn refine(self, fine: &Lattice, coarse: Flow, control: &Control) -> Result<Flow> {
        let Self { lattice, stock } = self;
        drop(stock);
        let mut flow = Flow::still(fine);
        for_each_cell(fine.shape(), lattice.shape(), control, |cell, at, around| {
            let [a, b, c, d] = around.map(|kept| coarse.potentials[kept]);
            flow.potentials[cell] = a.min(b).min(c.min(d)) + a.max(b).max(c.max(d));
            for (side, is_kept) in [(RIGHT, at.row % 2 == 0), (DOWN, at.col % 2 == 0)] {
                let stones = coarse.moving[Lattice::edge(around[0], side)];
                flow.moving[Lattice::edge(cell, side)] = stones * i64::from(is_kept);
            }
        })?;
        Ok(flow)
    }
}

/// Gives `visit` each fine cell's number and position, and the kept cells around it, row by row.
/// Where there are fewer than four, they repeat.
#[inline(always)]
fn for_each_cell(
    fine: Shape,
    coarse: Shape,
    control: &Control,
    mut visit: impl FnMut(usize, Position, [usize; 4]),
) -> Result<()> {
    let beside = |at: usize, kept: usize| [at / 2, at.div_ceil(2).min(kept - 1)];
    for row in 0..fine.rows() {
        let [above, below] = beside(row, coarse.rows()).map(|row| row * coarse.cols());
        for col in 0..fine.cols() {
            control.check()?;
            let [left, right] = beside(col, coarse.cols());
            let around = [above + left, above + right, below + left, below + right];
            visit(row * fine.cols() + col, Position::new(row, col), around);
        }
    }
    Ok(())
}

/// Splits the `count` of the cell `at` among the corners around it, row by row. Odd stones go one
/// way and the other by turns, so that they do not drift.
#[inline(always)]
pub(super) fn quarters(count: i64, at: Position) -> [i64; 4] {
    let halves = |count: i64| {
        let half = (count + (at.row / 2 + at.col / 2) as i64 % 2) >> 1;
        [half, count - half]
    };
    let [[top_left, bottom_left], [top_right, bottom_right]] = halves(count).map(halves);
    [top_left, top_right, bottom_left, bottom_right]
}
