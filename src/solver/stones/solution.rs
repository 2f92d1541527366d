//! What a caller gets back.

use crate::grid::{Grid, Position};

/// The best plan's cost, with the plan and a proof if they were asked for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The fewest moves of a [plain](super::Request::is_plain) request; otherwise 0.
    pub total_moves: i64,
    /// The plan, sorted by source, then by destination, and then as moved, removed, added. Unless
    /// costs are squared, no cell both gives stones of its own and receives stones to keep.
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
    /// With `potentials`, the proof of a request that is not plain: q here and p there, as `f64`
    /// cells, sparse if `stones` is. With c(a, b) the cost of a unit from a to b, these hold to
    /// rounding for every a with stones, b where some may end, and open cell x:
    ///
    /// ```text
    /// p[a] - q[b] <= c(a, b)
    /// p[a]        <= c(a, x) + remove_prices[x]
    ///      - q[b] <= c(x, b) + add_prices[x]
    /// ```
    ///
    /// `total_cost` is the sum of stones x p, less the sum of bound x q. A bound is the most where
    /// q is positive and the fewest where it is negative. Unless the grids are sparse, the first
    /// line holds for all open a and b, so that p and -q are subgradients on empty cells too.
    pub target_potentials: Option<Grid>,
    /// For a batch: a row for each of its stones and a column for each target, as `f64` cells.
    pub total_costs: Option<Grid>,
}

/// Stones that travel together along a shortest path.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Transfer {
    /// Where they start.
    pub source: Position,
    /// Where they end.
    pub destination: Position,
    /// How many they are under [`Masses::Counts`](super::Masses::Counts); otherwise 0.
    pub stones: i64,
    /// In a plain request, the path's length: it takes `stones` x `steps` moves. Otherwise 0.
    pub steps: u32,
    /// How much travels.
    pub amount: f64,
    /// The cost of each unit, any price included.
    pub unit_cost: f64,
    /// The stones are new at `source`, which may then be `destination` too.
    pub added: bool,
    /// The stones are discarded at `destination`, which may then be `source` too.
    pub removed: bool,
}
