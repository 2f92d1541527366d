//! What a caller gets back.

use crate::{
    Error, Result,
    grid::{Grid, Position},
};

/// The best plan's cost, with the plan and a proof if they were asked for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The fewest moves of a [plain](super::Request::is_plain) request; otherwise 0.
    pub total_moves: i64,
    /// The plan of a plain request, sorted by source and then destination. No cell both gives and
    /// receives.
    pub transfers: Vec<Transfer>,
    /// Proof that no plan is shorter, as `i32` cells. Neighbouring open cells differ by at most 1,
    /// obstacles hold 0, and `total_moves` is the sum over all cells of (stones - bound) x
    /// potential. A cell's bound is the most it may end with where its potential is positive, and
    /// the fewest where it is negative.
    ///
    /// That is for a plain request. For any other, see [`Self::target_potentials`].
    pub potentials: Option<Grid>,
    /// The least cost of moves and prices together, if the request is neither plain nor a batch.
    pub total_cost: Option<f64>,
    /// `total_cost`, or each of `total_costs`, is within this of the true optimum.
    pub error_bound: Option<f64>,
    /// The plan of a request that is not plain, sorted by source, then by destination, and then as
    /// moved, removed, added. Unless costs are squared, no cell both gives stones of its own and
    /// receives stones to keep.
    pub priced_transfers: Vec<PricedTransfer>,
    /// With `potentials`, the proof of a request that is not plain: q here and p there, as `f64`
    /// cells, sparse if `stones` is. p is 0 where there are no stones, and q where none may end.
    /// With c(a, b) the cost of a unit from a to b, these hold to rounding for every a with stones,
    /// b where some may end, and open cell x:
    ///
    /// ```text
    /// p[a] - q[b] <= c(a, b)
    /// p[a]        <= c(a, x) + remove_prices[x]
    ///      - q[b] <= c(x, b) + add_prices[x]
    /// ```
    ///
    /// `total_cost` is the sum of stones x p, less the sum of bound x q. A bound is the most where
    /// q is positive and the fewest where it is negative.
    pub target_potentials: Option<Grid>,
    /// For a batch: a row for each of its stones and a column for each target, as `f64` cells.
    pub total_costs: Option<Grid>,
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

/// Stones that travel together along a shortest path, in a request that is not plain.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PricedTransfer {
    /// Where they start.
    pub source: Position,
    /// Where they end.
    pub destination: Position,
    /// How many they are under [`Masses::Counts`](super::Masses::Counts); otherwise 0.
    pub stones: i64,
    /// How much travels.
    pub amount: f64,
    /// The cost of each unit, any price included.
    pub unit_cost: f64,
    /// The stones are new at `source`, which may then be `destination` too.
    pub added: bool,
    /// The stones are discarded at `destination`, which may then be `source` too.
    pub removed: bool,
}

/// Refuses `moves` that do not fit [`Solution::total_moves`].
pub(super) fn total_moves(moves: i128) -> Result<i64> {
    moves.try_into().map_err(|_| {
        Error::OutOfRange(format!(
            "the fewest moves are {moves}, but total_moves holds less than 2^63"
        ))
    })
}
