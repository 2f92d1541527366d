//! Whole stones, moved one cell up, down, left or right at a cost of 1.
//!
//! This is a minimum-cost flow on the grid's own edges. Its dual gives each cell a whole-number
//! potential, which proves the answer. The work is done in memory linear in the cells.

mod cells;
mod clusters;
mod flow;
mod graph;
mod halves;
pub(super) mod line;
mod multiscale;
mod network;
mod pdhg;
mod proof;
mod pseudoflow;
mod push_relabel;
mod supplies;
#[cfg(test)]
mod tests;
mod transfers;
mod walls;

use self::flow::Flow;
pub(super) use self::{
    multiscale::Effort,
    supplies::{Instance, Room},
};
use super::solution::Transfer;
use crate::{Result, solver::Control};

/// The most bytes that solving holds at once for each cell, beside the solution.
pub(super) fn bytes_per_cell(has_obstacles: bool, include_transfers: bool) -> u64 {
    // The instance and its flow take 37 bytes a node. Starting or repairing the flow takes 55 more, and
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

/// The cheapest flow, which has been checked against its potentials.
pub(super) struct Proven {
    instance: Instance,
    flow: Flow,
    pub(super) moves: i128,
}

impl Instance {
    /// Every region must have a plan. `None` if it is given up.
    pub(super) fn solve(self, effort: Effort, control: &Control) -> Result<Option<Proven>> {
        let flow = multiscale::cheapest(&self.lattice, &self.supplies, effort, control)?;
        let Some(flow) = flow else { return Ok(None) };
        Ok(Some(Proven { moves: proof::verify(&self, &flow, control)?, instance: self, flow }))
    }
}

impl Proven {
    /// Gives `visit` each cell that stones leave, and how many do.
    pub(super) fn visit_moves(
        &self,
        control: &Control,
        mut visit: impl FnMut(usize, i64),
    ) -> Result<()> {
        let lattice = &self.instance.lattice;
        lattice.for_each_cell(control, |cell, node, _| {
            let leaving = lattice.around(node).map(|link| self.flow.leaving(node, link).max(0));
            if leaving != [0; 4] {
                visit(cell, leaving.iter().sum());
            }
        })
    }

    /// Only their ends, `stones` and `steps` are set.
    pub(super) fn transfers(&self, control: &Control) -> Result<Vec<Transfer>> {
        transfers::transfers(&self.instance.lattice, &self.flow, control)
    }

    /// By cell.
    pub(super) fn potentials(&self, control: &Control) -> Result<Vec<i32>> {
        self.instance.lattice.by_cell(&self.flow.potentials, control)
    }
}
