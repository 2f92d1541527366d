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
    /// No potential this near to 0 violates an arc to or from the ground.
    harmless: i64,
}

impl<'a> Simplex<'a> {
    pub(super) fn new(basis: Basis<'a>) -> Self {
        let harmless = |node: &Node| if node.room > 0 { 0 } else { node.add.min(node.remove) };
        Self {
            potentials: vec![0; basis.nodes.len() + 1],
            candidates: Vec::with_capacity(2 * basis.nodes.len()),
            harmless: basis.nodes.iter().map(harmless).min().unwrap_or(0),
            basis,
        }
    }

    /// Pivots until no arc of the `pool` or of the ground violates the potentials.
    pub(super) fn optimize(&mut self, pool: Pool, control: &Control) -> Result<()> {
        loop {
            self.basis.potentials(&mut self.potentials, control)?;
            self.candidates.clear();
            self.nominate_at_ground(control)?;
            self.nominate_from(pool, control)?;
            if self.candidates.is_empty() {
                return Ok(());
            }
            self.candidates.sort_unstable_by_key(|candidate| -candidate.violation);
            self.try_candidates(pool, control)?;
        }
    }

    /// Once it has walked in vain for as long as a new round would take, it tries only the short
    /// cycles among the rest.
    fn try_candidates(&mut self, pool: Pool, control: &Control) -> Result<()> {
        let patience = 2 * (4 * self.potentials.len() + pool.arcs.len());
        let (mut wasted, mut has_pivoted, mut longest) = (0, false, u32::MAX);
        for (tried, &Candidate { arc, .. }) in self.candidates.iter().enumerate() {
            control.check()?;
            let tolerance =
                if arc.from.max(arc.to) == self.basis.root() { 0 } else { pool.tolerance };
            match self.basis.try_pivot(arc, tolerance, longest) {
                Attempt::Pivoted => has_pivoted = true,
                Attempt::Needless { cycle } => wasted += cycle,
                Attempt::TooLong => {}
            }
            if has_pivoted && wasted > patience && longest == u32::MAX {
                longest = (4 * patience / (self.candidates.len() - tried)).min(1 << 30) as u32;
            }
        }
        Ok(())
    }

    fn nominate_at_ground(&mut self, control: &Control) -> Result<()> {
        let Self { basis, potentials, candidates, harmless } = self;
        let root = basis.root();
        for block in blocks(basis.nodes.len()) {
            control.check()?;
            for node in block.filter(|&node| potentials[node].unsigned_abs() > *harmless as u64) {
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
        let (first, potentials) = (candidates.len(), &potentials[..]);
        let fall =
            |arc: &Arc| potentials[arc.from as usize].wrapping_sub(potentials[arc.to as usize]);
        for arcs in pool.arcs.chunks(u64::BITS as usize) {
            control.check()?;
            let mut violated = match pool.is_two_way {
                true => bits(arcs, |arc| fall(arc).wrapping_abs() > arc.cost + pool.tolerance),
                false => bits(arcs, |arc| fall(arc) > arc.cost + pool.tolerance),
            };
            while violated != 0 {
                let arc @ Arc { from, to, cost } = arcs[violated.trailing_zeros() as usize];
                violated &= violated - 1;
                let fall = fall(&arc);
                let (from, to) = if fall > 0 { (from, to) } else { (to, from) };
                let new = Candidate { violation: fall.abs() - cost, arc: Arc { from, to, cost } };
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
        let Self { basis, mut potentials, candidates, .. } = self;
        drop(candidates);
        potentials.pop();
        let mut arcs = Vec::with_capacity(potentials.len());
        arcs.extend(basis.arcs().filter(|arc| arc.amount > 0));
        Flow { arcs, potentials }
    }
}

/// A bit for each of at most 64 `arcs` that passes the `test`. No branch could foresee those.
#[inline(always)]
fn bits(arcs: &[Arc], test: impl Fn(&Arc) -> bool) -> u64 {
    arcs.iter().rev().fold(0, |bits, arc| 2 * bits + u64::from(test(arc)))
}
