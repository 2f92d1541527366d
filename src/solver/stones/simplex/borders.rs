//! Pricing edges by the tree's pieces, for the long tail of rounds that each make few pivots.
//!
//! Of all the edges between two pieces, the same one is the worst each way until either piece
//! changes. That pair of edges is their *border*, and a round prices only the borders.
//!
//! A pivot is often blocked by a thin link with a good edge beside it, most of all where many paths
//! tie. So the edges at the ends of each pivot's two arcs are tried at once.

mod incidence;
mod pieces;
#[cfg(test)]
mod tests;

use std::{cmp::Reverse, collections::VecDeque, hint::select_unpredictable};

use self::{
    incidence::Incidence,
    pieces::{Pieces, ROOT_PIECE},
};
use super::{basis::Basis, cost::Cost, network::Arc};
use crate::{Result, solver::Control};

/// A network of no more nodes does without borders.
const SMALL: usize = 2048;

/// A whole round is quiet if there are more than this many nodes for each of its pivots.
const QUIET: usize = 24;

/// An arc, after how far it is violated.
type Candidate<C> = (C, Arc<C>);

#[derive(Clone, Copy)]
struct Border<C> {
    pieces: [u32; 2],
    /// For the way from each piece: how far the fall between the pieces may go, and the edge that
    /// allows no more. At the root, that is a node.
    limits: [C; 2],
    edges: [u32; 2],
}

/// No list grows past its capacity. What does not fit is not priced.
struct Borders<'a, 'b, C> {
    pieces: Pieces<'a, 'b, C>,
    borders: Vec<Border<C>>,
    /// For each piece, the latest border that leads to it.
    latest: Vec<u32>,
    /// The nodes whose edges are to be tried.
    waiting: VecDeque<u32>,
}

/// Whether borders would have made a round's `pivots` sooner than the whole round did.
pub(super) fn is_quiet(pivots: usize, nodes: usize) -> bool {
    nodes > SMALL && pivots * QUIET < nodes
}

/// Pivots until no border is violated, which all but proves the tree optimal.
pub(super) fn improve<C: Cost>(
    basis: &mut Basis<C>,
    edges: &[Arc<C>],
    control: &Control,
) -> Result<()> {
    let nodes = basis.nodes.len();
    let incidence = Incidence::new(nodes, edges, control)?;
    let mut borders = Borders {
        pieces: Pieces::new(basis, &incidence, control)?,
        borders: Vec::with_capacity(nodes / 2),
        latest: vec![0; Pieces::<C>::most(nodes)],
        waiting: VecDeque::with_capacity(nodes / 4),
    };
    let mut candidates = Vec::with_capacity(nodes / 4);
    loop {
        borders.update(control)?;
        borders.nominate(&mut candidates, control)?;
        if !borders.try_candidates(&candidates, control)? {
            return Ok(());
        }
    }
}

impl<C: Cost> Borders<'_, '_, C> {
    /// Cuts the stale pieces anew, and finds their borders.
    fn update(&mut self, control: &Control) -> Result<()> {
        let Self { pieces, borders, latest, .. } = self;
        pieces.limit_fragments();
        borders.retain(|border| !border.pieces.iter().any(|&piece| pieces.is_stale(piece)));
        pieces.cut(control)?;
        while let Some(piece) = pieces.pop_stale() {
            control.check()?;
            pieces.survey(
                piece,
                #[inline(always)]
                |beyond, edge, limits| {
                    let latest = &mut latest[beyond as usize];
                    if let Some(border) = borders.get_mut(*latest as usize)
                        && border.pieces == [piece, beyond]
                    {
                        for (way, limit) in limits.into_iter().enumerate() {
                            let is_less = limit < border.limits[way];
                            border.edges[way] =
                                select_unpredictable(is_less, edge, border.edges[way]);
                            border.limits[way] = border.limits[way].min(limit);
                        }
                    } else if borders.len() < borders.capacity() {
                        *latest = borders.len() as u32;
                        borders.push(Border { pieces: [piece, beyond], limits, edges: [edge; 2] });
                    }
                },
            );
        }
        Ok(())
    }

    fn nominate(&mut self, candidates: &mut Vec<Candidate<C>>, control: &Control) -> Result<()> {
        candidates.clear();
        self.pieces.compute_potentials(control)?;
        for border in &self.borders {
            control.check()?;
            let potentials = border.pieces.map(|piece| self.pieces.potential(piece));
            for way in 0..2 {
                let (fall, limit) =
                    (potentials[way].wrapping_sub(potentials[1 - way]), border.limits[way]);
                if fall > limit && candidates.len() < candidates.capacity() {
                    candidates.push((fall.wrapping_sub(limit), self.arc(border, way)));
                }
            }
        }
        candidates.sort_unstable_by_key(|&(violation, _)| Reverse(violation));
        Ok(())
    }

    fn arc(&self, border: &Border<C>, way: usize) -> Arc<C> {
        let (Pieces { basis, incidence, members, .. }, edge) = (&self.pieces, border.edges[way]);
        let arc = if border.pieces[1] == ROOT_PIECE {
            Arc { from: edge, to: basis.root(), cost: basis.costs_at_root(edge as usize)[way] }
        } else {
            incidence.edges[edge as usize]
        };
        let [from, to] = [arc.from, arc.to].map(|end| members[end as usize]);
        let is_uphill_within = from.piece == to.piece && from.height < to.height;
        if from.piece != border.pieces[way] || is_uphill_within { arc.reversed() } else { arc }
    }

    /// Says whether any entered.
    fn try_candidates(&mut self, candidates: &[Candidate<C>], control: &Control) -> Result<bool> {
        let mut has_pivoted = false;
        for &(_, arc) in candidates {
            let mut entering = (self.pieces.fall(arc) > arc.cost).then_some(arc);
            loop {
                control.check()?;
                if self.pieces.are_too_many() {
                    return Ok(has_pivoted);
                }
                if let Some(arc) = entering
                    && let Some([low, high]) = self.pieces.try_pivot(arc)
                {
                    has_pivoted = true;
                    let root = self.pieces.basis.root();
                    let ends = [low, high, arc.from, arc.to].into_iter().filter(|&end| end != root);
                    self.waiting.extend(ends.take(self.waiting.capacity() - self.waiting.len()));
                }
                let Some(node) = self.waiting.pop_front() else { break };
                entering = self.worst_edge_at(node);
            }
        }
        Ok(has_pivoted)
    }

    /// As an arc downhill, if any is violated.
    fn worst_edge_at(&mut self, node: u32) -> Option<Arc<C>> {
        let (mut most, mut worst) = (C::ZERO, None);
        for (_, arc) in self.pieces.incidence.around(node) {
            let fall = self.pieces.fall(arc);
            let violation = fall.wrapping_abs().wrapping_sub(arc.cost);
            if violation > most {
                (most, worst) =
                    (violation, Some(if fall > C::ZERO { arc } else { arc.reversed() }));
            }
        }
        worst
    }
}
