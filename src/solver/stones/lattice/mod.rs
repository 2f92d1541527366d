//! Whole stones, moved one cell up, down, left or right at a cost of 1.
//!
//! This is a minimum-cost flow on the grid's own edges. Its dual gives each cell a whole-number
//! potential, which proves the answer. The work is done in memory linear in the cells.

mod cells;
mod clusters;
mod flow;
mod graph;
mod halves;
mod line;
mod multiscale;
mod network;
mod pdhg;
mod plan;
mod proof;
mod pseudoflow;
mod push_relabel;
mod regions;
mod supplies;
#[cfg(test)]
mod tests;
mod walls;

use self::supplies::Board;
pub(super) use self::supplies::{Room, Supplies};
use super::{
    request::Request,
    solution::{Solution, total_moves},
};
use crate::{
    Result,
    grid::{Grid, Shape},
    solver::Control,
};

/// The most bytes that solving holds at once for each cell, the solution included.
pub(super) fn bytes_per_cell(has_obstacles: bool, include_transfers: bool) -> u64 {
    // The board and its flow take 37 bytes a node. Starting or repairing the flow takes 55 more, and
    // splitting it into at most two transfers a node 143. Among obstacles, the coarse graphs have at
    // most 2.5 nodes and 2 edges a cell in all, and take less than 235.
    let bytes: u64 = 37
        + match (has_obstacles, include_transfers) {
            (true, _) => 235,
            (false, true) => 143,
            (false, false) => 55,
        };
    // At most one node in nine only fills up a stripe.
    (9 * bytes).div_ceil(8)
}

/// Solves a plain request that has been checked.
pub(super) fn solve(request: &Request, control: &Control) -> Result<Solution> {
    if let Request { stones, target: Some(target), obstacles: None, .. } = request
        && !(request.include_transfers || request.include_potentials)
        && line::is_line(stones.shape())
    {
        let total_moves = total_moves(line::moves(stones, target, control)?)?;
        return Ok(Solution { total_moves, ..Solution::default() });
    }
    let board = Board::read(request, control)?;
    regions::check(request, &board, control)?;
    let flow = multiscale::cheapest(&board.lattice, &board.supplies, control)?;
    let total_moves = total_moves(proof::verify(&board, &flow, control)?)?;
    let mut solution = Solution { total_moves, ..Solution::default() };
    if request.include_transfers {
        solution.transfers = plan::transfers(&board, &flow, control)?;
    }
    if request.include_potentials {
        let (shape, potentials) =
            (board.lattice.shape(), board.lattice.by_cell(&flow.potentials, control)?);
        solution.potentials = Some(Grid::new(shape.rows(), shape.cols(), potentials)?);
    }
    Ok(solution)
}

/// Finds and proves the cheapest flow for `supplies` that have a plan in every region. Tells `carry`
/// from which cell to which how many stones move, and gives the potentials.
pub(super) fn proven_flow(
    shape: Shape,
    is_open: impl Fn(usize) -> bool,
    supplies: Supplies,
    control: &Control,
    mut carry: impl FnMut(usize, usize, i64),
) -> Result<Vec<i32>> {
    let board = Board::new(shape, is_open, &{ supplies }, control)?;
    let flow = multiscale::cheapest(&board.lattice, &board.supplies, control)?;
    proof::verify(&board, &flow, control)?;
    board.lattice.for_each_cell(control, |cell, node, _| {
        let [_, _, right, down] = board.lattice.around(node);
        for (link, other) in [(right, cell + 1), (down, cell + shape.cols())] {
            let stones = flow.leaving(node, link);
            let (from, to) = if stones > 0 { (cell, other) } else { (other, cell) };
            if stones != 0 {
                carry(from, to, stones.abs());
            }
        }
    })?;
    board.lattice.by_cell(&flow.potentials, control)
}
