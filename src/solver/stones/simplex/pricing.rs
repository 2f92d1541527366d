//! Choosing the arcs that enter the tree.
//!
//! Each round computes the potentials once, and lists for each node the arc that violates them
//! most. The potentials go stale at the first pivot, so they only nominate: the tree judges each
//! arc by its cycle.

use std::cmp::Reverse;

use super::{
    basis::{Attempt, Basis},
    cost::Cost,
    network::{Arc, Flow, Node},
};
use crate::{
    Result,
    solver::{Control, blocks::blocks},
};

/// The arcs that may enter, beside those to and from the root.
#[derive(Clone, Copy)]
pub(super) struct Pool<'a, C> {
    pub(super) arcs: &'a [Arc<C>],
    pub(super) is_two_way: bool,
    /// One of them enters only if its reduced cost is lower than the negative of this.
    pub(super) tolerance: C,
}

#[derive(Clone, Copy)]
struct Candidate<C> {
    violation: C,
    arc: Arc<C>,
}

pub(super) struct Simplex<'a, C = i64> {
    pub(super) basis: Basis<'a, C>,
    /// By node, and then the root's. They are up to date after [`Self::optimize`].
    pub(super) potentials: Vec<C>,
    candidates: Vec<Candidate<C>>,
    /// No potential this near to 0 violates an arc to or from the root.
    harmless: C,
}

impl<'a, C: Cost> Simplex<'a, C> {
    pub(super) fn new(basis: Basis<'a, C>) -> Self {
        let harmless =
            |node: &Node<C>| if node.room > 0 { C::ZERO } else { node.add.min(node.remove) };
        Self {
            potentials: vec![C::ZERO; basis.nodes.len() + 1],
            candidates: Vec::with_capacity(2 * basis.nodes.len()),
            harmless: basis.nodes.iter().map(harmless).min().unwrap_or(C::ZERO),
            basis,
        }
    }

    /// Pivots until no arc of the `pool` or of the root violates the potentials.
    pub(super) fn optimize(&mut self, pool: Pool<C>, control: &Control) -> Result<()> {
        loop {
            self.basis.potentials(&mut self.potentials, control)?;
            self.candidates.clear();
            self.nominate_at_root(control)?;
            self.nominate_from(pool, control)?;
            if self.candidates.is_empty() {
                return Ok(());
            }
            self.candidates.sort_unstable_by_key(|candidate| Reverse(candidate.violation));
            self.try_candidates(pool, control)?;
        }
    }

    /// Once it has walked in vain for as long as a new round would take, it tries only the short
    /// cycles among the rest.
    fn try_candidates(&mut self, pool: Pool<C>, control: &Control) -> Result<()> {
        let patience = 2 * (4 * self.potentials.len() + pool.arcs.len());
        let (mut wasted, mut has_pivoted, mut longest) = (0, false, u32::MAX);
        for (tried, &Candidate { arc, .. }) in self.candidates.iter().enumerate() {
            control.check()?;
            let tolerance =
                if arc.from.max(arc.to) == self.basis.root() { C::ZERO } else { pool.tolerance };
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

    fn nominate_at_root(&mut self, control: &Control) -> Result<()> {
        let Self { basis, potentials, candidates, harmless } = self;
        let (root, harmless) = (basis.root(), -*harmless..=*harmless);
        for block in blocks(basis.nodes.len()) {
            control.check()?;
            for node in block.filter(|&node| !harmless.contains(&potentials[node])) {
                let Node { room, add, remove, .. } = basis.nodes[node];
                let (potential, is_full) = (potentials[node], basis.is_full[node]);
                let to_root = if room > 0 && !is_full { C::ZERO } else { remove };
                let from_root = if is_full { C::ZERO } else { add };
                let (from, to, cost) = match node as u32 {
                    node if potential > to_root => (node, root, to_root),
                    node if potential < -from_root => (root, node, from_root),
                    _ => continue,
                };
                let violation = potential.wrapping_abs().wrapping_sub(cost);
                candidates.push(Candidate { violation, arc: Arc { from, to, cost } });
            }
        }
        Ok(())
    }

    /// Of arcs in a row from one node, only the worst is listed.
    fn nominate_from(&mut self, pool: Pool<C>, control: &Control) -> Result<()> {
        let Self { potentials, candidates, .. } = self;
        let (first, potentials) = (candidates.len(), &potentials[..]);
        let fall =
            |arc: &Arc<C>| potentials[arc.from as usize].wrapping_sub(potentials[arc.to as usize]);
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
                let (from, to) = if fall > C::ZERO { (from, to) } else { (to, from) };
                let new = Candidate {
                    violation: fall.wrapping_abs() - cost,
                    arc: Arc { from, to, cost },
                };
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

    pub(super) fn into_flow(self) -> Flow<C> {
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
fn bits<C>(arcs: &[Arc<C>], test: impl Fn(&Arc<C>) -> bool) -> u64 {
    arcs.iter().rev().fold(0, |bits, arc| 2 * bits + u64::from(test(arc)))
}
