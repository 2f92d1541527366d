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
pub(crate) fn moves(stones: &Grid, target: &Grid, control: &Control) -> Result<i128> {
    let edges = stones.shape().cells() - 1;
    let walk = |edges, is_backward| moves_near_an_end(stones, target, edges, is_backward, control);
    if edges <= 2 * BLOCK {
        return walk(edges, false);
    }
    // The totals are equal, so an edge also carries the sum of the shortfall after it.
    let (first, last) = rayon::join(|| walk(edges / 2, false), || walk(edges.div_ceil(2), true));
    Ok(first? + last?)
}

/// The moves over so many `edges` from the first cell on, or from the last cell back.
fn moves_near_an_end(
    stones: &Grid,
    target: &Grid,
    edges: usize,
    is_backward: bool,
    control: &Control,
) -> Result<i128> {
    let (mut have, mut want) = (vec![0_i64; edges.min(BLOCK)], vec![0_i64; edges.min(BLOCK)]);
    let (mut moves, mut carried) = (0, 0_i64);
    for block in blocks(edges) {
        control.check()?;
        let (have, want) = (&mut have[..block.len()], &mut want[..block.len()]);
        let start = if is_backward { stones.shape().cells() - block.end } else { block.start };
        stones.read_checked_whole(start, have);
        target.read_checked_whole(start, want);
        let (cells, carry) = (have.iter().zip(&*want), |(have, want): (&i64, &i64)| {
            carried += have - want;
            moves += i128::from(carried.unsigned_abs());
        });
        if is_backward { cells.rev().for_each(carry) } else { cells.for_each(carry) }
    }
    Ok(moves)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solver::stones::{samples::noise, solve};

    #[test]
    fn a_line_walked_from_both_ends_takes_the_moves_of_its_proven_flow() {
        for cells in [1, 2, 2 * BLOCK + 1, 2 * BLOCK + 2, 2 * BLOCK + 3, 5 * BLOCK] {
            let mut request = noise(cells as u64, (1, cells), 0, 0.0);
            let (stones, target) = (&request.stones, request.target.as_ref().unwrap());
            let walked = moves(stones, target, &Control::new()).unwrap();
            request.include_potentials = true;
            assert_eq!(walked, solve(request, &Control::new()).unwrap().total_moves.into());
        }
    }
}
