//! Choosing the arcs that enter the tree.
//!
//! Each round computes the potentials once, and lists for each node the arc that violates them
//! most. The potentials go stale at the first pivot, so they only nominate: the tree judges each
//! arc by its cycle. When the rounds of a large problem make few pivots, [`Pieces`] make them
//! cheaper, but only a whole round can find that no arc is violated.

use std::cmp::Reverse;

use super::{
    basis::{Attempt, Basis},
    borders,
    cost::Cost,
    incidence::Incidence,
    network::{Arc, Flow, Node},
    pieces::Pieces,
};
use crate::{
    Result,
    solver::{Control, blocks::blocks},
};

/// A problem is large from this many nodes up.
pub(super) const LARGE: usize = 10_000;

/// A round is quiet if there are more than this many nodes for each of its pivots.
const QUIET: usize = 300;

/// Pieces pay for their making in this many rounds.
const WORTHWHILE: usize = 6;

/// A piece has the square root of the nodes, divided by this.
const PIECE_DIVISOR: usize = 3;

/// Pieces are made anew once there are this many times as many.
const GROWTH: usize = 3;

/// The arcs that pieces price, for each node.
const TIGHTEST: usize = 4;

/// Edges are sorted in runs of so many neighbours, which then pivot while they are in the cache.
const RUN: usize = 1024;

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
        let nodes = self.basis.nodes.len();
        let (mut quiet_rounds, mut wait) = (0, 1);
        loop {
            self.basis.potentials(&mut self.potentials, control)?;
            self.candidates.clear();
            self.nominate_at_root(control)?;
            self.nominate_from(pool, control)?;
            if self.candidates.is_empty() {
                return Ok(());
            }
            for run in self.candidates.chunks_mut(if pool.is_two_way { RUN } else { usize::MAX }) {
                run.sort_unstable_by_key(|candidate| Reverse(candidate.violation));
            }
            let pivots = self.try_candidates(pool, control)?;
            if pool.is_two_way {
                quiet_rounds += usize::from(borders::is_quiet(pivots, nodes));
                if quiet_rounds > wait {
                    borders::improve(&mut self.basis, pool.arcs, control)?;
                    (quiet_rounds, wait) = (0, 2 * wait);
                }
                continue;
            }
            quiet_rounds += usize::from(pivots * QUIET < nodes);
            if quiet_rounds >= wait && nodes >= LARGE {
                let rounds = self.optimize_by_pieces(pool, control)?;
                // Where pieces do not pay for their making, they are tried ever less often.
                (quiet_rounds, wait) = (0, if rounds < WORTHWHILE { 2 * wait } else { 1 });
            }
        }
    }

    /// Counts its pivots. Once it has walked in vain for as long as a new round would take, it
    /// tries only the short cycles among the rest.
    fn try_candidates(&mut self, pool: Pool<C>, control: &Control) -> Result<usize> {
        let patience = 2 * (4 * self.potentials.len() + pool.arcs.len());
        let (mut wasted, mut pivots, mut longest) = (0, 0, u32::MAX);
        for (tried, &Candidate { arc, .. }) in self.candidates.iter().enumerate() {
            control.check()?;
            let tolerance =
                if arc.from.max(arc.to) == self.basis.root() { C::ZERO } else { pool.tolerance };
            match self.basis.try_pivot(arc, tolerance, longest) {
                Attempt::Pivoted => pivots += 1,
                Attempt::Needless { cycle } => wasted += cycle,
                Attempt::TooLong => {}
            }
            if pivots > 0 && wasted > patience && longest == u32::MAX {
                longest = (4 * patience / (self.candidates.len() - tried)).min(1 << 30) as u32;
            }
        }
        Ok(pivots)
    }

    /// Pivots on the pool's tightest arcs, for as long as pieces help. Counts its rounds.
    fn optimize_by_pieces(&mut self, pool: Pool<C>, control: &Control) -> Result<usize> {
        let nodes = self.basis.nodes.len();
        let incidence = Incidence::new(nodes, pool.arcs, &self.tightest(pool, control)?, control)?;
        let size = (nodes.isqrt() / PIECE_DIVISOR) as u32;
        let mut pieces = Pieces::new(nodes, incidence, pool.tolerance, size, control)?;
        let Self { basis, candidates, .. } = self;
        let (mut rounds, mut first_count) = (0, None);
        loop {
            rounds += 1;
            candidates.clear();
            pieces.nominate(basis, control, |violation, arc| {
                candidates.push(Candidate { violation, arc: pool.arcs[arc] });
            })?;
            candidates.sort_unstable_by_key(|candidate| Reverse(candidate.violation));
            let (mut has_pivoted, mut wasted) = (false, 0);
            for &Candidate { arc, .. } in candidates.iter() {
                control.check()?;
                let (fall, steps) = pieces.fall(basis, [arc.from, arc.to]);
                if fall > arc.cost + pool.tolerance
                    && let Attempt::Pivoted = basis.try_pivot(arc, pool.tolerance, u32::MAX)
                {
                    pieces.follow(basis);
                    has_pivoted = true;
                } else if has_pivoted && wasted > nodes {
                    break;
                } else {
                    wasted += steps;
                }
            }
            // Pieces split more often than they join, and the tightest arcs change.
            let [count, stale] = pieces.counts();
            if !has_pivoted
                || 2 * stale > count
                || count > GROWTH * *first_count.get_or_insert(count)
            {
                return Ok(rounds);
            }
        }
    }

    /// The numbers of the arcs whose reduced costs were least in the last round.
    fn tightest(&self, pool: Pool<C>, control: &Control) -> Result<Vec<u32>> {
        let (nodes, potentials) = (self.basis.nodes.len(), &self.potentials[..]);
        let cut = reduced_cost_at(pool.arcs, TIGHTEST * nodes, potentials).max(C::ZERO);
        // Very many may tie at the cut.
        let (mut chosen, mut count) = (vec![0; (TIGHTEST + 1) * nodes], 0);
        for block in blocks(pool.arcs.len()) {
            control.check()?;
            for (number, arc) in block.clone().zip(&pool.arcs[block]) {
                let Some(slot) = chosen.get_mut(count) else { break };
                *slot = number as u32;
                count += usize::from(reduced_cost(arc, potentials) <= cut);
            }
        }
        chosen.truncate(count);
        Ok(chosen)
    }

    fn nominate_at_root(&mut self, control: &Control) -> Result<()> {
        let Self { basis, potentials, candidates, harmless } = self;
        let (root, harmless) = (basis.root(), -*harmless..=*harmless);
        for block in blocks(basis.nodes.len()) {
            control.check()?;
            for node in block.filter(|&node| !harmless.contains(&potentials[node])) {
                let (potential, [to_root, from_root]) =
                    (potentials[node], basis.costs_at_root(node));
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

    /// The tree and its potentials.
    pub(super) fn into_tree(self) -> (Basis<'a, C>, Vec<C>) {
        (self.basis, self.potentials)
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

#[inline(always)]
pub(super) fn reduced_cost<C: Cost>(arc: &Arc<C>, potentials: &[C]) -> C {
    arc.cost.wrapping_sub(potentials[arc.from as usize]).wrapping_add(potentials[arc.to as usize])
}

/// A reduced cost that about `count` of the `arcs` are below, judging by a sample.
pub(super) fn reduced_cost_at<C: Cost>(arcs: &[Arc<C>], count: usize, potentials: &[C]) -> C {
    const SAMPLE: usize = 1024;
    if count >= arcs.len() {
        return C::CEILING;
    }
    let sample = arcs.iter().step_by(arcs.len().div_ceil(SAMPLE) | 1);
    let mut sample: Vec<_> = sample.map(|arc| reduced_cost(arc, potentials)).collect();
    let rank = sample.len() * count / arcs.len();
    *sample.select_nth_unstable(rank).1
}

/// A bit for each of at most 64 `arcs` that passes the `test`. No branch could foresee those.
#[inline(always)]
fn bits<C>(arcs: &[Arc<C>], test: impl Fn(&Arc<C>) -> bool) -> u64 {
    arcs.iter().rev().fold(0, |bits, arc| 2 * bits + u64::from(test(arc)))
}
