//! Choosing the arcs that enter the tree.
//!
//! Each round computes the potentials once, and lists for each node the arc that violates them
//! most. The potentials go stale at the first pivot, so they only nominate: the tree judges each
//! arc by its cycle.

use super::{
    basis::{Attempt, Basis},
    network::{Arc, Flow, Node},
};
use crate::{
    Result,
    solver::{Control, blocks::blocks},
};

/// The arcs that may enter, beside those to and from the ground.
#[derive(Clone, Copy)]
pub(super) struct Pool<'a> {
    pub(super) arcs: &'a [Arc],
    pub(super) is_two_way: bool,
    /// One of them enters only if its reduced cost is lower than the negative of this.
    pub(super) tolerance: i64,
}

#[derive(Clone, Copy)]
struct Candidate {
    violation: i64,
    arc: Arc,
}

pub(super) struct Simplex<'a> {
    pub(super) basis: Basis<'a>,
    /// By node, and then the ground's. They are up to date after [`Self::optimize`].
    pub(super) potentials: Vec<i64>,
    candidates: Vec<Candidate>,
}

impl<'a> Simplex<'a> {
    pub(super) fn new(basis: Basis<'a>) -> Self {
        let nodes = basis.nodes.len();
        Self { basis, potentials: vec![0; nodes + 1], candidates: Vec::with_capacity(2 * nodes) }
    }

    /// Pivots until no arc of the `pool` or of the ground violates the potentials.
    pub(super) fn optimize(&mut self, pool: Pool, control: &Control) -> Result<()> {
        // A new round costs about as much as walking this far.
        let patience = 2 * (4 * self.potentials.len() + pool.arcs.len());
        loop {
            self.basis.potentials(&mut self.potentials, control)?;
            self.candidates.clear();
            self.nominate_at_ground(control)?;
            self.nominate_from(pool, control)?;
            if self.candidates.is_empty() {
                return Ok(());
            }
            self.candidates.sort_unstable_by_key(|candidate| -candidate.violation);
            let (mut wasted, mut has_pivoted) = (0, false);
            for &Candidate { arc, .. } in &self.candidates {
                control.check()?;
                let is_at_ground = arc.from.max(arc.to) == self.basis.root();
                match self.basis.try_pivot(arc, if is_at_ground { 0 } else { pool.tolerance }) {
                    Attempt::Pivoted => has_pivoted = true,
                    Attempt::Needless { cycle } => wasted += cycle,
                }
                if has_pivoted && wasted > patience {
                    break;
                }
            }
        }
    }

    fn nominate_at_ground(&mut self, control: &Control) -> Result<()> {
        let Self { basis, potentials, candidates } = self;
        let root = basis.root();
        for block in blocks(basis.nodes.len()) {
            control.check()?;
            for node in block {
                let Node { room, add, remove, .. } = basis.nodes[node];
                let (potential, is_full) = (potentials[node], basis.is_full[node]);
                let to_ground = if room > 0 && !is_full { 0 } else { remove };
                let from_ground = if is_full { 0 } else { add };
                let (from, to, cost) = match node as u32 {
                    node if potential > to_ground => (node, root, to_ground),
                    node if potential < -from_ground => (root, node, from_ground),
                    _ => continue,
                };
                let violation = potential.saturating_abs() - cost;
                candidates.push(Candidate { violation, arc: Arc { from, to, cost } });
            }
        }
        Ok(())
    }

    /// Of arcs in a row from one node, only the worst is listed.
    fn nominate_from(&mut self, pool: Pool, control: &Control) -> Result<()> {
        let Self { potentials, candidates, .. } = self;
        let first = candidates.len();
        for block in blocks(pool.arcs.len()) {
            control.check()?;
            for &Arc { from, to, cost } in &pool.arcs[block] {
                let fall = potentials[from as usize].wrapping_sub(potentials[to as usize]);
                let steepness = if pool.is_two_way { fall.wrapping_abs() } else { fall };
                if steepness <= cost + pool.tolerance {
                    continue;
                }
                let (from, to) = if fall > 0 { (from, to) } else { (to, from) };
                let new = Candidate { violation: steepness - cost, arc: Arc { from, to, cost } };
                if let Some(last) =
                    candidates[first..].last_mut().filter(|last| last.arc.from == from)
                {
                    *last = if new.violation > last.violation { new } else { *last };
                } else if candidates.len() < candidates.capacity() {
                    candidates.push(new);
                }
            }
        }
        Ok(())
    }

    pub(super) fn into_flow(self) -> Flow {
        let Self { basis, mut potentials, candidates } = self;
        drop(candidates);
        potentials.pop();
        let mut arcs = Vec::with_capacity(potentials.len());
        arcs.extend(basis.arcs().filter(|arc| arc.amount > 0));
        Flow { arcs, potentials }
    }
}
