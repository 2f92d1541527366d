//! The problem at half the scale on open ground, and the way back from its answer.
//!
//! The coarse grid keeps every second row and column, so its edges are two moves long. Any other
//! cell shares its counts among the kept cells around it, and takes its potential from them.

use super::{
    cells::Lattice,
    flow::Flow,
    network::{DOWN, Network, RIGHT},
    supplies::Supplies,
};
use crate::{
    Result,
    grid::{Position, Shape},
    solver::Control,
};

pub(super) struct Halves {
    pub(super) lattice: Lattice,
    pub(super) supplies: Supplies,
}

impl Halves {
    /// The coarse grid has no obstacles, whatever the `fine` one has.
    pub(super) fn new(fine: &Lattice, supplies: &Supplies, control: &Control) -> Result<Self> {
        let shape = Shape::new(fine.shape().rows().div_ceil(2), fine.shape().cols().div_ceil(2))?;
        let lattice = Lattice::new(shape, |_| true, control)?;
        let supplies = supplies.gathered(|counts| {
            let mut sums = vec![0; lattice.nodes()];
            fine.for_each_cell(control, |_, node, at| {
                for (kept, share) in
                    around(&lattice, at).into_iter().zip(quarters(counts[node], at))
                {
                    sums[kept] += share;
                }
            })?;
            Ok(sums)
        })?;
        Ok(Self { lattice, supplies })
    }

    /// A fine flow that obeys the two rules, with the `coarse` one on the kept rows and columns.
    pub(super) fn refine(self, fine: &Lattice, coarse: Flow, control: &Control) -> Result<Flow> {
        let Self { lattice, supplies } = self;
        drop(supplies);
        let mut flow = Flow::still(fine);
        fine.for_each_cell(control, |_, node, at| {
            let around = around(&lattice, at);
            let [a, b, c, d] = around.map(|kept| coarse.potentials[kept]);
            let potential = a.min(b).min(c.min(d)) + a.max(b).max(c.max(d));
            flow.potentials[node] = potential * i32::from(!fine.is_isolated(node));
            for (side, is_kept) in [(RIGHT, at.row % 2 == 0), (DOWN, at.col % 2 == 0)] {
                let stones = coarse.moving[Lattice::edge(around[0], side)];
                let is_used = is_kept & fine.has_edge(node, side);
                flow.moving[Lattice::edge(node, side)] = stones * i64::from(is_used);
            }
        })?;
        Ok(flow)
    }
}

/// The kept nodes around the fine cell `at`, row by row. Where there are fewer than four, they repeat.
#[inline(always)]
fn around(coarse: &Lattice, at: Position) -> [usize; 4] {
    let beside = |at: usize, kept: usize| [at / 2, at.div_ceil(2).min(kept - 1)];
    let [above, below] = beside(at.row, coarse.shape().rows());
    let [left, right] = beside(at.col, coarse.shape().cols());
    [(above, left), (above, right), (below, left), (below, right)]
        .map(|(row, col)| coarse.node(row, col))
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
