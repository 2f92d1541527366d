//! What the proof and the transfers need to know of a comparison that has become nodes and arcs.

use crate::solver::stones::{
    masses::Trade,
    simplex::{Carried, ROOT},
};

/// What a unit pays to be added or removed, with any way to there.
#[derive(Clone, Copy)]
pub(super) struct Price {
    pub(super) total: f64,
    /// The part above the region's least price, which a vast total would round away.
    pub(super) above_least: f64,
    /// Where the trade is made.
    pub(super) cell: usize,
}

impl Price {
    pub(super) const NONE: Self =
        Self { total: f64::INFINITY, above_least: f64::INFINITY, cell: 0 };
}

pub(super) trait Model {
    fn nodes(&self) -> usize;

    fn region(&self, node: usize) -> usize;

    fn cell(&self, node: usize) -> usize;

    /// The true cost of an arc between two nodes.
    fn cost(&self, from: usize, to: usize) -> f64;

    fn price(&self, node: usize, trade: Trade) -> Price;

    /// Stones that arrive at a node may go on from any other with the same junction, which is one
    /// of those nodes.
    fn junction(&self, node: usize) -> usize {
        node
    }

    /// The true cost of each unit that `arc` carries.
    fn unit_cost(&self, arc: &Carried) -> f64 {
        match trade_of(arc) {
            Some((node, trade)) => self.price(node, trade).total,
            None => self.cost(arc.from as usize, arc.to as usize),
        }
    }
}

/// The node at which `arc` adds or removes stones, if it does.
pub(super) fn trade_of(arc: &Carried) -> Option<(usize, Trade)> {
    match (arc.from, arc.to) {
        (ROOT, node) => Some((node as usize, Trade::Add)),
        (node, ROOT) => Some((node as usize, Trade::Remove)),
        _ => None,
    }
}
