//! Pricing by the tree's [pieces](super::pieces), for the long tail of rounds with few pivots.
//!
//! Of all the arcs from one piece to another, the same one is the worst until either piece is
//! stale. That arc is their *border*, and a round prices only the borders.
//!
//! A pivot is often blocked by a thin link with a good arc beside it, most of all where many paths
//! tie. So the arcs at the ends of each pivot's two arcs are tried at once.

#[cfg(test)]
mod tests;

use std::{cmp::Reverse, collections::VecDeque, hint::select_unpredictable};

use super::{
    basis::Basis,
    cost::Cost,
    incidence::Incidence,
    network::Arc,
    pieces::{Pieces, ROOT_PIECE},
    tour::Tour,
};
use crate::{Result, solver::Control};

/// Pivots split pieces more often than they join them. There may come to be so many times as many.
const GROWTH: usize = 3;

/// A round has at most one pivot for so many nodes, which bounds the pieces that it leaves.
const NODES_PER_PIVOT: usize = 16;

#[derive(Clone, Copy)]
struct Border<C> {
    pieces: [u32; 2],
    ends: [u32; 2],
    /// How far the potential may fall from the one piece's top to the other's.
    allowance: C,
}

/// No list grows past its capacity. What does not fit is not priced.
pub(super) struct Borders<'a, 'b, C> {
    basis: &'a mut Basis<'b, C>,
    tour: &'a mut Tour<C>,
    incidence: &'a Incidence<C>,
    pieces: Pieces<C>,
    borders: Vec<Border<C>>,
    /// By piece, the latest border that another's survey gave it, and its top's level.
    latest: Vec<u32>,
    levels: Vec<C>,
    /// The violated borders' arcs, each after its violation.
    candidates: Vec<(C, Arc<C>)>,
    /// The nodes whose arcs are to be tried.
    waiting: VecDeque<u32>,
}

impl<'a, 'b, C: Cost> Borders<'a, 'b, C> {
    pub(super) fn new(
        basis: &'a mut Basis<'b, C>,
        tour: &'a mut Tour<C>,
        incidence: &'a Incidence<C>,
        control: &Control,
    ) -> Result<Self> {
        let nodes = basis.nodes.len();
        Ok(Self {
            basis,
            tour,
            incidence,
            pieces: Pieces::new(nodes, control)?,
            borders: Vec::with_capacity(nodes),
            latest: Vec::new(),
            levels: Vec::new(),
            candidates: Vec::with_capacity(nodes / 4),
            waiting: VecDeque::with_capacity(nodes / 4),
        })
    }

    /// Pivots until no border is violated, or the pieces have grown too many.
    pub(super) fn improve(mut self, control: &Control) -> Result<()> {
        self.nominate(control)?;
        let most = GROWTH * self.pieces.count();
        while self.pieces.count() <= most && self.try_candidates(control)? > 0 {
            self.nominate(control)?;
        }
        Ok(())
    }

    /// Cuts the stale pieces anew, finds their borders, and lists all the violated ones.
    fn nominate(&mut self, control: &Control) -> Result<()> {
        // The order of the borders is of no account, and few of them go.
        let mut index = 0;
        while let Some(&Border { pieces: [from, to], .. }) = self.borders.get(index) {
            if self.pieces.is_stale[from as usize] | self.pieces.is_stale[to as usize] {
                self.borders.swap_remove(index);
            } else {
                index += 1;
            }
        }
        self.pieces.cut(self.basis, self.tour, control)?;
        self.latest.resize(self.pieces.tops.len(), 0);
        while let Some(piece) = self.pieces.pop_stale() {
            control.check()?;
            self.survey::<true>(piece);
            self.survey::<false>(piece);
        }

        let Self { basis, tour, pieces, borders, levels, candidates, .. } = self;
        levels.clear();
        levels.extend(pieces.tops.iter().map(|&top| tour.level(top)));
        candidates.clear();
        for &Border { pieces: [one, other], ends: [from, to], allowance } in borders.iter() {
            let fall = levels[one as usize].wrapping_sub(levels[other as usize]);
            if fall > allowance && candidates.len() < candidates.capacity() {
                let [high, low] = [from, to].map(|end| pieces.members[end as usize].height);
                let tolerance = basis.allowance(Arc { from, to, cost: C::ZERO });
                let cost = allowance.wrapping_add(high).wrapping_sub(low) - tolerance;
                candidates.push((fall.wrapping_sub(allowance), Arc { from, to, cost }));
            }
        }
        candidates.sort_unstable_by_key(|&(violation, _)| Reverse(violation));
        Ok(())
    }

    /// Lists the borders out of `piece`, or else into it. Its own worst arc counts if that is
    /// violated. A piece that is still stale will list its own borders.
    fn survey<const IS_OUT: bool>(&mut self, piece: u32) {
        let Self { basis, incidence, pieces, borders, latest, .. } = self;
        let start = borders.len();
        let border = |(node, height): (u32, C), other: u32, allowance: C| {
            let theirs = pieces.members[other as usize];
            let (own, beyond) = ((piece, node, height), (theirs.piece, other, theirs.height));
            let (from, to) = if IS_OUT { (own, beyond) } else { (beyond, own) };
            let allowance = allowance.wrapping_sub(from.2).wrapping_add(to.2);
            (theirs.piece, Border { pieces: [from.0, to.0], ends: [from.1, to.1], allowance })
        };
        let mut list = |beyond: u32, new: Border<C>| {
            let (latest, has_room) =
                (&mut latest[beyond as usize], borders.len() < borders.capacity());
            match borders[start..].get_mut((*latest as usize).wrapping_sub(start)) {
                Some(old) if old.pieces == new.pieces => {
                    let is_worse = new.allowance < old.allowance;
                    old.ends = select_unpredictable(is_worse, new.ends, old.ends);
                    old.allowance = old.allowance.min(new.allowance);
                }
                _ if has_room => {
                    *latest = borders.len() as u32;
                    borders.push(new);
                }
                _ => {}
            }
        };
        for own @ (node, _) in pieces.nodes(piece) {
            let at_root = basis.costs_at_root(node as usize)[usize::from(!IS_OUT)];
            list(ROOT_PIECE, border(own, basis.root(), at_root).1);
            for (other, cost) in incidence.at(node, IS_OUT) {
                let (beyond, new) = border(own, other, cost + basis.tolerance);
                let is_wanted = (beyond != piece) | (IS_OUT & (new.allowance < C::ZERO));
                if is_wanted & !pieces.is_stale[beyond as usize] {
                    list(beyond, new);
                }
            }
        }
    }

    /// Counts its pivots.
    fn try_candidates(&mut self, control: &Control) -> Result<usize> {
        let (root, mut pivots, mut tried) = (self.basis.root(), 0, 0);
        while pivots * NODES_PER_PIVOT <= root as usize {
            control.check()?;
            let arc = if let Some(node) = self.waiting.pop_front() {
                self.worst_arc_at(node)
            } else if let Some(&(_, arc)) = self.candidates.get(tried) {
                tried += 1;
                Some(arc)
            } else {
                break;
            };
            if let Some(arc) = arc
                && let Some([low, high]) = self.tour.offer(self.basis, arc)
            {
                pivots += 1;
                self.pieces.follow(arc, [low, high]);
                let ends = [low, high, arc.from, arc.to].into_iter().filter(|&end| end != root);
                self.waiting.extend(ends.take(self.waiting.capacity() - self.waiting.len()));
            }
        }
        Ok(pivots)
    }

    /// If any is violated.
    fn worst_arc_at(&self, node: u32) -> Option<Arc<C>> {
        let (own, mut most, mut worst) = (self.tour.level(node), self.basis.tolerance, None);
        for is_out in [true, false] {
            for (other, cost) in self.incidence.at(node, is_out) {
                let (out, theirs) = (Arc { from: node, to: other, cost }, self.tour.level(other));
                let (arc, fall) = match is_out {
                    true => (out, own.wrapping_sub(theirs)),
                    false => (out.reversed(), theirs.wrapping_sub(own)),
                };
                if fall.wrapping_sub(cost) > most {
                    (most, worst) = (fall.wrapping_sub(cost), Some(arc));
                }
            }
        }
        worst
    }
}
