//! One row or column with no room, where each edge must carry the sum of the surplus before it.

use super::{
    cells::Lattice,
    flow::Flow,
    network::{DOWN, RIGHT},
};
use crate::{
    Result,
    grid::{Grid, Shape},
    solver::{
        Control,
        blocks::{BLOCK, blocks},
    },
};

pub(super) fn is_line(shape: Shape) -> bool {
    shape.rows() == 1 || shape.cols() == 1
}

/// A line's nodes are in the order of its cells.
pub(super) fn flow(line: &Lattice, surplus: &[i64], control: &Control) -> Result<Flow> {
    let side = if line.shape().rows() == 1 { RIGHT } else { DOWN };
    let (mut flow, mut carried) = (Flow::still(line), 0_i64);
    for (cell, surplus) in surplus[..surplus.len() - 1].iter().enumerate() {
        control.check()?;
        carried += surplus;
        if line.has_edge(cell, side) {
            flow.moving[Lattice::edge(cell, side)] = carried.abs();
            flow.potentials[cell + 1] = flow.potentials[cell] - carried.signum() as i32;
        }
    }
    Ok(flow)
}

/// The moves of that flow, in one pass. There is no other flow, so there is nothing to prove.
pub(super) fn moves(stones: &Grid, target: &Grid, control: &Control) -> Result<i128> {
    let cells = stones.shape().cells();
    let (mut have, mut want) = (vec![0_i64; cells.min(BLOCK)], vec![0_i64; cells.min(BLOCK)]);
    let (mut moves, mut carried) = (0, 0_i64);
    for block in blocks(cells) {
        control.check()?;
        let (have, want) = (&mut have[..block.len()], &mut want[..block.len()]);
        stones.read_counts("stones", block.start, have)?;
        target.read_counts("target", block.start, want)?;
        for (have, want) in have.iter().zip(&*want) {
            carried += have - want;
            moves += i128::from(carried.unsigned_abs());
        }
    }
    Ok(moves)
}
