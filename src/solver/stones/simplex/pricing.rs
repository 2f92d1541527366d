//! Choosing the arcs that enter the tree.
//!
//! Each round computes the potentials once, and lists for each node the arc that violates them
//! most. The potentials go stale at the first pivot, so they only nominate: the tree judges each
//! arc by its cycle. Where that wastes long walks, a [`Tour`] keeps the potentials true instead.
//! When rounds make few pivots, [`Borders`] make them cheaper, but only a whole round can find that
//! no arc is violated.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{
    basis::{Attempt, Basis},
    borders::Borders,
    cost::Cost,
    incidence::Incidence,
    network::{Arc, Flow, Node},
    tour::Tour,
};
use crate::{
    Result,
    solver::{Control, blocks::blocks},
};

/// What a tour costs, in steps of a walk: for each node to make, and for each pivot to follow.
const TOUR_STEPS: [usize; 2] = [2, 150];

/// A network of no more nodes does without borders.
const SMALL: usize = 4000;

/// A round is quiet if there are more than this many nodes for each of its pivots.
const QUIET: usize = 100;

/// Borders take about as long to make as this many quiet rounds.
const PATIENCE: usize = 6;

/// Edges are sorted in runs of so many neighbours, which then pivot while they are in the cache.
const RUN: usize = 1024;

/// The arcs whose violations make up one word.
const WORD: usize = u64::BITS as usize;

/// The fewest words that a thread prices.
const SHARED_PRICING: usize = 1024;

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
    /// A bit for each of the pool's arcs.
    violated: Vec<u64>,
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
            violated: Vec::new(),
            harmless: basis.nodes.iter().map(harmless).min().unwrap_or(C::ZERO),
            basis,
        }
    }

    /// Pivots until no arc of the `pool` or of the root violates the potentials.
    pub(super) fn optimize(&mut self, pool: &[Arc<C>], control: &Control) -> Result<()> {
        let (nodes, is_two_way) = (self.basis.nodes.len(), self.basis.is_two_way);
        let (mut tour, mut incidence, mut quiet_rounds) = (None::<Tour<C>>, None, 0);
        loop {
            match &tour {
                Some(tour) => tour.potentials(&mut self.potentials),
                None => self.basis.potentials(&mut self.potentials, control)?,
            }
            self.candidates.clear();
            self.nominate_at_root(control)?;
            self.nominate_from(pool, control)?;
            if self.candidates.is_empty() {
                return Ok(());
            }
            for run in self.candidates.chunks_mut(if is_two_way { RUN } else { usize::MAX }) {
                run.sort_unstable_by_key(|candidate| Reverse(candidate.violation));
            }
            let is_quiet = self.try_candidates(&mut tour, control)? * QUIET < nodes;
            quiet_rounds += usize::from(is_quiet);
            if is_quiet && quiet_rounds > PATIENCE && nodes > SMALL {
                let tour = made(&mut tour, || Tour::new(&self.basis, control))?;
                let incidence =
                    made(&mut incidence, || Incidence::new(nodes, pool, is_two_way, control))?;
                Borders::new(&mut self.basis, tour, incidence, control)?.improve(control)?;
            }
        }
    }

    /// Counts its pivots. It makes the `tour` once that would have cost less than its vain walks.
    fn try_candidates(&mut self, tour: &mut Option<Tour<C>>, control: &Control) -> Result<usize> {
        let Self { basis, candidates, .. } = self;
        let (mut pivots, mut wasted) = (0, 0);
        for &Candidate { arc, .. } in candidates.iter() {
            control.check()?;
            if let Some(tour) = tour {
                pivots += usize::from(tour.offer(basis, arc).is_some());
            } else if let Attempt::Needless { cycle } = basis.try_pivot(arc) {
                wasted += cycle;
                if wasted > TOUR_STEPS[0] * basis.nodes.len() + TOUR_STEPS[1] * pivots {
                    *tour = Some(Tour::new(basis, control)?);
                }
            } else {
                pivots += 1;
            }
        }
        Ok(pivots)
    }

    fn nominate_at_root(&mut self, control: &Control) -> Result<()> {
        let Self { basis, potentials, candidates, harmless, .. } = self;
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
    fn nominate_from(&mut self, pool: &[Arc<C>], control: &Control) -> Result<()> {
        let Self { basis, potentials, candidates, violated, .. } = self;
        let (first, potentials) = (candidates.len(), &potentials[..]);
        let (is_two_way, tolerance) = (basis.is_two_way, basis.tolerance);
        let fall =
            |arc: &Arc<C>| potentials[arc.from as usize].wrapping_sub(potentials[arc.to as usize]);
        let word = |arcs: &[Arc<C>]| match is_two_way {
            true => bits(arcs, |arc| fall(arc).wrapping_abs() > arc.cost + tolerance),
            false => bits(arcs, |arc| fall(arc) > arc.cost + tolerance),
        };
        pool.par_chunks(WORD).with_min_len(SHARED_PRICING).map(word).collect_into_vec(violated);
        for (arcs, mut violated) in pool.chunks(WORD).zip(violated.iter().copied()) {
            control.check()?;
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

/// What is in the `slot`, which is made if need be.
fn made<T>(slot: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    Ok(match slot {
        Some(made) => made,
        None => slot.insert(make()?),
    })
}

/// A bit for each of a word's `arcs` that passes the `test`. No branch could foresee those.
#[inline(always)]
fn bits<C>(arcs: &[Arc<C>], test: impl Fn(&Arc<C>) -> bool) -> u64 {
    arcs.iter().rev().fold(0, |bits, arc| 2 * bits + u64::from(test(arc)))
}
