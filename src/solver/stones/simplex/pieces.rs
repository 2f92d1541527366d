//! The spanning tree, cut into connected *pieces* of some tens of nodes.
//!
//! The potentials in a piece keep their differences until one of its links leaves the tree, which
//! makes the piece *stale*. Small trees that hang from the root share a piece.

use super::{basis::Basis, cost::Cost, network::Arc, tour::Tour};
use crate::{
    Result,
    solver::{Control, blocks::tabulate},
};

/// A subtree of so many nodes becomes a piece.
const SIZE: u32 = 64;

/// No node.
const NONE: u32 = u32::MAX;

/// The piece that holds the root alone.
pub(super) const ROOT_PIECE: u32 = 0;

#[derive(Clone, Copy)]
pub(super) struct Member<C> {
    pub(super) piece: u32,
    /// The piece's next node.
    next: u32,
    /// The node's potential less that of the piece's top.
    pub(super) height: C,
}

pub(super) struct Pieces<C> {
    /// By node, and then the root's.
    pub(super) members: Vec<Member<C>>,
    /// By piece, its first node and whether it is stale.
    pub(super) tops: Vec<u32>,
    pub(super) is_stale: Vec<bool>,
    stale: Vec<u32>,
    unused: Vec<u32>,
    /// The nodes being cut anew, each after its parent, and the size of each one's subtree among
    /// them. All other sizes are 0.
    order: Vec<u32>,
    sizes: Vec<u32>,
}

impl<C: Cost> Pieces<C> {
    /// All the `nodes` in one piece, which is stale.
    pub(super) fn new(nodes: usize, control: &Control) -> Result<Self> {
        let members = tabulate(nodes + 1, control, |node| Member {
            piece: if node < nodes { 1 } else { ROOT_PIECE },
            next: if node + 1 < nodes { node as u32 + 1 } else { NONE },
            height: C::ZERO,
        })?;
        Ok(Self {
            members,
            tops: vec![nodes as u32, 0],
            is_stale: vec![false, true],
            stale: vec![1],
            unused: Vec::new(),
            order: Vec::with_capacity(nodes),
            sizes: vec![0; nodes],
        })
    }

    pub(super) fn count(&self) -> usize {
        self.tops.len() - self.unused.len()
    }

    /// Each with its height.
    #[inline(always)]
    pub(super) fn nodes(&self, piece: u32) -> impl Iterator<Item = (u32, C)> {
        let mut node = self.tops[piece as usize];
        std::iter::from_fn(move || {
            let Member { next, height, .. } = *self.members.get(node as usize)?;
            Some((std::mem::replace(&mut node, next), height))
        })
    }

    /// Takes note that `arc` has entered the tree, and the link from `low` to `high` has left.
    #[inline(always)]
    pub(super) fn follow(&mut self, arc: Arc<C>, [low, high]: [u32; 2]) {
        let [low, high, from, to] =
            [low, high, arc.from, arc.to].map(|end| self.members[end as usize].piece);
        if high == low || high == ROOT_PIECE {
            self.spoil(low);
        }
        // A room may have filled or emptied, which changes its arcs at the root.
        if from.min(to) == ROOT_PIECE {
            self.spoil(from.max(to));
        }
    }

    /// Takes a piece that was just cut, which is then no longer stale.
    pub(super) fn pop_stale(&mut self) -> Option<u32> {
        self.stale.pop().inspect(|&piece| self.is_stale[piece as usize] = false)
    }

    #[inline(always)]
    fn spoil(&mut self, piece: u32) {
        if !std::mem::replace(&mut self.is_stale[piece as usize], true) {
            self.stale.push(piece);
        }
    }

    /// Cuts the nodes of the stale pieces into new ones, which are stale in turn.
    pub(super) fn cut(
        &mut self,
        basis: &Basis<C>,
        tour: &Tour<C>,
        control: &Control,
    ) -> Result<()> {
        self.dissolve_stale(basis, control)?;
        // From the leaves up, a small subtree joins its parent's. Only the tops keep a size.
        for &node in self.order.iter().rev() {
            control.check()?;
            let (size, parent) = (self.sizes[node as usize], basis.link(node).0);
            if let Some(above @ 1..) = self.sizes.get_mut(parent as usize)
                && size < SIZE
            {
                *above += size;
                self.sizes[node as usize] = 0;
            }
        }
        // The latest piece to hang from the root, and its size.
        let mut shared = (NONE, SIZE);
        for index in 0..self.order.len() {
            control.check()?;
            let node = self.order[index];
            let size = std::mem::take(&mut self.sizes[node as usize]);
            let mut piece = self.members[basis.link(node).0 as usize].piece;
            if piece == ROOT_PIECE && shared.1 < SIZE {
                (piece, shared.1) = (shared.0, shared.1 + size);
            } else if size > 0 {
                let new = self.start_piece(node);
                shared = if piece == ROOT_PIECE { (new, size) } else { shared };
                continue;
            }
            let top = self.tops[piece as usize];
            let next = std::mem::replace(&mut self.members[top as usize].next, node);
            let height = tour.level(node).wrapping_sub(tour.level(top));
            self.members[node as usize] = Member { piece, next, height };
        }
        Ok(())
    }

    fn start_piece(&mut self, top: u32) -> u32 {
        let piece = self.unused.pop().unwrap_or_else(|| {
            self.tops.push(NONE);
            self.is_stale.push(false);
            self.tops.len() as u32 - 1
        });
        self.tops[piece as usize] = top;
        self.members[top as usize] = Member { piece, next: NONE, height: C::ZERO };
        self.spoil(piece);
        piece
    }

    /// Lists the stale pieces' nodes in `order`, and gives each a size of 1.
    fn dissolve_stale(&mut self, basis: &Basis<C>, control: &Control) -> Result<()> {
        let Self { members, tops, is_stale, stale, unused, order, sizes, .. } = self;
        order.clear();
        // Neighbours follow each other, while they are in the cache.
        stale.sort_unstable_by_key(|&piece| tops[piece as usize]);
        for &piece in stale.iter() {
            let mut node = tops[piece as usize];
            while node != NONE {
                control.check()?;
                let (mut above, start) = (node as usize, order.len());
                while is_stale[members[above].piece as usize] && sizes[above] == 0 {
                    sizes[above] = 1;
                    order.push(above as u32);
                    above = basis.link(above as u32).0 as usize;
                }
                order[start..].reverse();
                node = members[node as usize].next;
            }
        }
        stale.iter().for_each(|&piece| is_stale[piece as usize] = false);
        unused.append(stale);
        Ok(())
    }
}
