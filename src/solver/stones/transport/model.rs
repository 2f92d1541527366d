//! What the proof and the plan need to know of a comparison that has become nodes and arcs.

use super::ledger::Trade;
use crate::solver::stones::solution::PricedTransfer;

pub(super) trait Model {
    fn nodes(&self) -> usize;

    fn region(&self, node: usize) -> usize;

    fn cell(&self, node: usize) -> usize;

    /// The true cost of an arc between two nodes.
    fn cost(&self, from: usize, to: usize) -> f64;

    /// The true price of a `trade` at `node`, and the cell where that is done.
    fn price(&self, node: usize, trade: Trade) -> (f64, usize);

    /// Stones that arrive at a node may go on from any other with the same junction, which is one
    /// of those nodes.
    fn junction(&self, node: usize) -> usize {
        node
    }
}

/// The answer to one comparison, which has been proved.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) total_cost: f64,
    pub(super) error_bound: f64,
    pub(super) transfers: Vec<PricedTransfer>,
    /// For each site, its cell, its potential and its target potential.
    pub(super) potentials: Vec<(usize, [f64; 2])>,
}
