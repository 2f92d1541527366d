//! The fewest moves that bring stones into a wanted arrangement.
//!
//! A move takes one stone one cell up, down, left or right, so this is a minimum-cost flow on the
//! grid's own edges, each of cost 1. Its dual gives each cell a whole-number potential, which
//! proves the answer. The work is done on the calling thread, in memory linear in the cells.

mod board;
mod check;
mod flow;
mod network;
mod plan;
mod proof;
#[cfg(test)]
mod tests;

use self::board::Board;
use super::{Control, Limits};
use crate::{
    Result,
    grid::{Grid, Position},
};

/// A grid of this many cells takes some tens of microseconds at most.
const TINY_CELLS: usize = 64;

/// Stones to spread. Say what is wanted with `target`, or with `at_least`, `at_most` or both.
/// With none of them, every open cell is to end with one stone.
///
/// All grids have the shape of `stones`. Counts are whole numbers from 0 up, and each grid of them
/// totals less than 2^62.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The stones in each cell now.
    pub stones: Grid,
    /// The stones that each cell must end with.
    pub target: Option<Grid>,
    /// The fewest stones that each cell may end with.
    pub at_least: Option<Grid>,
    /// The most stones that each cell may end with.
    pub at_most: Option<Grid>,
    /// Non-zero in the cells that no stone may enter. An obstacle must hold 0 in `stones`,
    /// `target` and `at_least`.
    pub obstacles: Option<Grid>,
    /// Fill in [`Solution::transfers`].
    pub include_transfers: bool,
    /// Fill in [`Solution::potentials`].
    pub include_potentials: bool,
    /// Only [`Limits::stones_cells`] applies.
    pub limits: Limits,
}

impl Request {
    /// Asks for the fewest moves that leave one of `stones` in each cell.
    pub fn new(stones: Grid) -> Self {
        Self {
            stones,
            target: None,
            at_least: None,
            at_most: None,
            obstacles: None,
            include_transfers: false,
            include_potentials: false,
            limits: Limits::default(),
        }
    }
}

/// The fewest moves, with a plan and a proof if they were asked for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The fewest moves.
    pub total_moves: i64,
    /// A plan that takes `total_moves`, sorted by source and then destination. No cell both gives
    /// and receives.
    pub transfers: Vec<Transfer>,
    /// Proof that no plan is shorter, as `i32` cells. Neighbouring open cells differ by at most 1,
    /// obstacles hold 0, and `total_moves` is the sum over all cells of (stones - bound) x
    /// potential. A cell's bound is the most it may end with where its potential is positive, and
    /// the fewest where it is negative.
    pub potentials: Option<Grid>,
}

/// Stones that travel together along a shortest path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// Where they start.
    pub source: Position,
    /// Where they end.
    pub destination: Position,
    /// How many they are.
    pub stones: i64,
    /// The path's length: the transfer takes `stones` x `steps` moves.
    pub steps: u32,
}

/// Finds the fewest moves, and checks its own proof before it answers.
///
/// ```
/// use gridsolve::{grid::Grid, solver::{Control, stones}};
///
/// let mut request = stones::Request::new(Grid::new(1, 3, vec![3, 0, 0])?);
/// request.include_transfers = true;
/// let solution = stones::solve(request, &Control::new())?;
/// assert_eq!((solution.total_moves, solution.transfers.len()), (3, 2));
/// # Ok::<(), gridsolve::Error>(())
/// ```
pub fn solve(request: Request, control: &Control) -> Result<Solution> {
    Problem::check(request, control)?.solve(control)
}

/// A request that is well formed, within its limit, and has totals that agree. Whether each
/// region that obstacles enclose has a plan takes memory to tell, so solving opens with that.
pub(crate) struct Problem(Request);

impl Problem {
    pub(crate) fn check(request: Request, control: &Control) -> Result<Self> {
        check::request(&request, control)?;
        Ok(Self(request))
    }

    /// The most bytes that solving holds at once, the solution included.
    pub(crate) fn memory(&self) -> u64 {
        // For each cell, the board and its flow take 37 bytes. Mending the flow takes 41 more, and
        // splitting it into at most two transfers a cell 140. Among obstacles, the coarse graphs
        // have at most 2.5 nodes and 2 edges a cell in all, and take less than 235.
        let Self(request) = self;
        let working = match (&request.obstacles, request.include_transfers) {
            (Some(_), _) => 235,
            (None, true) => 140,
            (None, false) => 41,
        };
        1024 + (37 + working) * request.stones.shape().cells() as u64
    }

    /// Whether solving takes some tens of microseconds at most, on the calling thread.
    pub(crate) fn is_tiny(&self) -> bool {
        self.0.stones.shape().cells() <= TINY_CELLS
    }

    pub(crate) fn solve(self, control: &Control) -> Result<Solution> {
        let Self(request) = self;
        let board = Board::read(&request, control)?;
        check::regions(&request, &board, control)?;
        let flow = flow::cheapest(&board.lattice, &board.stock, control)?;
        let total_moves = proof::verify(&board, &flow, control)?;
        let shape = board.shape;
        let transfers = if request.include_transfers {
            plan::transfers(&board, &flow, control)?
        } else {
            Vec::new()
        };
        let potentials = request
            .include_potentials
            .then(|| Grid::new(shape.rows(), shape.cols(), flow.potentials))
            .transpose()?;
        Ok(Solution { total_moves, transfers, potentials })
    }
}
