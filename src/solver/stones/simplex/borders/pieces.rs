//! The spanning tree, cut into connected *pieces* of some tens of nodes.
//!
//! Potentials within a piece keep their differences until a link in it leaves. So each node needs
//! only its *height* in its piece, and the pieces form a small tree of their own, on which the fall
//! between any two nodes is found in few steps. Small trees that hang from the root share a piece.
//!
//! A pivot splits at most one piece in two. The pieces that it touches are *stale*, and are later
//! cut anew together, which merges the fragments. Sums may wrap far from the optimum, so what is
//! found here only nominates.

use super::incidence::Incidence;
use crate::{
    Result,
    solver::{
        Control,
        blocks::tabulate,
        stones::simplex::{
            basis::{Attempt, Basis},
            cost::Cost,
            network::Arc,
        },
    },
};

/// A subtree of so many nodes becomes a piece.
const SIZE: u32 = 64;

/// No pivot may split a piece once there is one for so many nodes.
const FEWEST_NODES_PER_PIECE: usize = 8;

/// No node or piece.
const NONE: u32 = u32::MAX;

/// The piece that holds the root alone.
pub(super) const ROOT_PIECE: u32 = 0;

#[derive(Clone, Copy)]
pub(super) struct Member<C> {
    pub(super) piece: u32,
    /// The next node of the piece that this one was last cut into.
    next: u32,
    /// Its potential less its piece's.
    pub(super) height: C,
}

#[derive(Clone, Copy)]
struct Piece<C> {
    parent: u32,
    /// The node by which it hangs; [`NONE`] if its number is free.
    top: u32,
    /// Its potential less its parent's.
    rise: C,
    /// When a climb last passed here, and what that had summed.
    mark: u64,
    sum: C,
    first: u32,
    is_stale: bool,
}

impl<C: Cost> Piece<C> {
    const FREE: Self = Self {
        parent: NONE,
        top: NONE,
        rise: C::ZERO,
        mark: 0,
        sum: C::ZERO,
        first: NONE,
        is_stale: false,
    };
}

pub(super) struct Pieces<'a, 'b, C> {
    pub(super) basis: &'a mut Basis<'b, C>,
    pub(super) incidence: &'a Incidence<'a, C>,
    /// By node, and then the root's.
    pub(super) members: Vec<Member<C>>,
    pieces: Vec<Piece<C>>,
    stale: Vec<u32>,
    free: Vec<u32>,
    /// No earlier than any mark.
    clock: u64,
    /// The nodes being cut anew, each after its parent, and the size of each one's subtree among
    /// them. All other sizes are 0.
    order: Vec<u32>,
    sizes: Vec<u32>,
    stack: Vec<u32>,
}

impl<'a, 'b, C: Cost> Pieces<'a, 'b, C> {
    /// With all nodes in one stale piece.
    pub(super) fn new(
        basis: &'a mut Basis<'b, C>,
        incidence: &'a Incidence<'a, C>,
        control: &Control,
    ) -> Result<Self> {
        let nodes = basis.nodes.len();
        let members = tabulate(nodes + 1, control, |node| Member {
            piece: if node < nodes { 1 } else { ROOT_PIECE },
            next: if node + 1 < nodes { node as u32 + 1 } else { NONE },
            height: C::ZERO,
        })?;
        let most = Self::most(nodes);
        let (mut pieces, mut stale) = (Vec::with_capacity(most), Vec::with_capacity(most));
        pieces.extend([Piece::FREE, Piece { first: 0, is_stale: true, ..Piece::FREE }]);
        stale.push(1);
        Ok(Self {
            basis,
            incidence,
            members,
            pieces,
            stale,
            free: Vec::with_capacity(most),
            clock: 0,
            order: Vec::with_capacity(nodes),
            sizes: vec![0; nodes],
            stack: Vec::with_capacity(nodes),
        })
    }

    /// Every piece's number is less than this.
    pub(super) fn most(nodes: usize) -> usize {
        nodes / FEWEST_NODES_PER_PIECE + nodes / SIZE as usize + 4
    }

    fn count(&self) -> usize {
        self.pieces.len() - self.free.len()
    }

    /// Whether they must be cut anew before another pivot.
    pub(super) fn are_too_many(&self) -> bool {
        self.count() > self.sizes.len() / FEWEST_NODES_PER_PIECE
    }

    #[inline(always)]
    pub(super) fn is_stale(&self, piece: u32) -> bool {
        self.pieces[piece as usize].is_stale
    }

    #[inline(always)]
    fn make_stale(&mut self, piece: u32) {
        if piece != ROOT_PIECE && !self.is_stale(piece) {
            self.pieces[piece as usize].is_stale = true;
            self.stale.push(piece);
        }
    }

    /// Makes them all stale if fragments have doubled their number.
    pub(super) fn limit_fragments(&mut self) {
        if self.count() - self.stale.len() > 2 * self.sizes.len() / SIZE as usize {
            for piece in 0..self.pieces.len() {
                if self.pieces[piece].top != NONE {
                    self.make_stale(piece as u32);
                }
            }
        }
    }

    fn add_stale_piece(&mut self) -> u32 {
        let piece = self.free.pop().unwrap_or_else(|| {
            self.pieces.push(Piece::FREE);
            self.pieces.len() as u32 - 1
        });
        self.make_stale(piece);
        piece
    }

    /// If the link from `node` leads out of its piece, hangs the piece by it.
    #[inline(always)]
    fn hang(&mut self, node: u32) {
        let (parent, rise) = self.basis.link(node);
        let [own, above] = [node, parent].map(|node| self.members[node as usize]);
        if own.piece != above.piece {
            let piece = &mut self.pieces[own.piece as usize];
            (piece.top, piece.parent) = (node, above.piece);
            piece.rise = above.height.wrapping_add(rise).wrapping_sub(own.height);
        }
    }

    /// Cuts the nodes of the stale pieces into new ones, which stay stale until they are surveyed.
    pub(super) fn cut(&mut self, control: &Control) -> Result<()> {
        self.list_stale_nodes(control)?;
        for piece in self.stale.drain(..) {
            self.pieces[piece as usize] = Piece::FREE;
            self.free.push(piece);
        }
        // From the leaves up, a small subtree joins its parent's. Only the tops keep a size.
        for &node in self.order.iter().rev() {
            control.check()?;
            let (size, parent) = (self.sizes[node as usize], self.basis.link(node).0);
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
            let (parent, rise) = self.basis.link(node);
            let (size, above) =
                (std::mem::take(&mut self.sizes[node as usize]), self.members[parent as usize]);
            let piece = if size == 0 {
                above.piece
            } else if above.piece == ROOT_PIECE {
                shared = if shared.1 < SIZE { shared } else { (self.add_stale_piece(), 0) };
                shared.1 += size;
                shared.0
            } else {
                self.add_stale_piece()
            };
            let next = std::mem::replace(&mut self.pieces[piece as usize].first, node);
            let height = above.height.wrapping_add(rise);
            self.members[node as usize] = Member { piece, next, height };
            self.hang(node);
        }
        Ok(())
    }

    fn list_stale_nodes(&mut self, control: &Control) -> Result<()> {
        let Self { basis, members, pieces, stale, order, sizes, stack, .. } = self;
        order.clear();
        // Neighbours follow each other, while they are in the cache.
        stale.sort_unstable_by_key(|&piece| pieces[piece as usize].first);
        for &piece in stale.iter() {
            let mut node = pieces[piece as usize].first;
            while node != NONE {
                control.check()?;
                let mut above = node as usize;
                while pieces[members[above].piece as usize].is_stale && sizes[above] == 0 {
                    sizes[above] = 1;
                    stack.push(above as u32);
                    above = basis.link(above as u32).0 as usize;
                }
                order.extend(stack.drain(..).rev());
                node = members[node as usize].next;
            }
        }
        Ok(())
    }

    /// Takes a piece that was just cut, for [`Self::survey`].
    pub(super) fn pop_stale(&mut self) -> Option<u32> {
        self.stale.pop().inspect(|&piece| self.pieces[piece as usize].is_stale = false)
    }

    /// Gives `visit` each way in and out of the `piece`: the piece beyond, the edge's number, and
    /// how far the fall from piece to piece may go each way. At the root, the number is the node's.
    /// It leaves out stale pieces, whose turn is to come, and inner edges that are not violated.
    #[inline(always)]
    pub(super) fn survey(&mut self, piece: u32, mut visit: impl FnMut(u32, u32, [C; 2])) {
        let (mut node, incidence) = (self.pieces[piece as usize].first, self.incidence);
        while node != NONE {
            let Member { next, height, .. } = self.members[node as usize];
            let [out, back] = self.basis.costs_at_root(node as usize);
            visit(ROOT_PIECE, node, [out.wrapping_sub(height), back.wrapping_add(height)]);
            for (edge, Arc { to, cost, .. }) in incidence.around(node) {
                let other = self.members[to as usize];
                let fall = height.wrapping_sub(other.height);
                if (other.piece == piece && fall <= cost) || self.is_stale(other.piece) {
                    continue;
                }
                visit(other.piece, edge, [cost.wrapping_sub(fall), cost.wrapping_add(fall)]);
                if self.pieces[other.piece as usize].top == to {
                    self.hang(to);
                }
            }
            node = next;
        }
    }

    /// Computes every piece's potential.
    pub(super) fn compute_potentials(&mut self, control: &Control) -> Result<()> {
        self.clock += 1;
        let (pieces, now) = (&mut self.pieces, self.clock);
        pieces[ROOT_PIECE as usize] = Piece { mark: now, ..Piece::FREE };
        for mut above in 0..pieces.len() {
            control.check()?;
            while pieces[above].mark != now && pieces[above].top != NONE {
                self.stack.push(above as u32);
                above = pieces[above].parent as usize;
            }
            let mut sum = pieces[above].sum;
            while let Some(below) = self.stack.pop() {
                let below = &mut pieces[below as usize];
                sum = sum.wrapping_add(below.rise);
                (below.mark, below.sum) = (now, sum);
            }
        }
        Ok(())
    }

    /// It holds from then until the next [`Self::fall`].
    #[inline(always)]
    pub(super) fn potential(&self, piece: u32) -> C {
        self.pieces[piece as usize].sum
    }

    /// How far the potential falls along `arc`. It climbs from both ends until one meets the
    /// other's trail.
    #[inline(always)]
    pub(super) fn fall(&mut self, arc: Arc<C>) -> C {
        self.clock += 1;
        let (pieces, now) = (&mut self.pieces[..], self.clock);
        let (mut one, mut other) = (self.members[arc.from as usize], self.members[arc.to as usize]);
        loop {
            if let Some(piece) = pieces.get_mut(one.piece as usize) {
                if piece.mark == now {
                    return one.height.wrapping_sub(piece.sum);
                }
                (piece.mark, piece.sum) = (now, one.height);
                (one.piece, one.height) = (piece.parent, one.height.wrapping_add(piece.rise));
            }
            if let Some(piece) = pieces.get_mut(other.piece as usize) {
                if piece.mark == now {
                    return piece.sum.wrapping_sub(other.height);
                }
                (piece.mark, piece.sum) = (now, other.height);
                (other.piece, other.height) = (piece.parent, other.height.wrapping_add(piece.rise));
            }
        }
    }

    /// Brings `arc` into the tree if that helps, and gives the ends of the arc that leaves.
    pub(super) fn try_pivot(&mut self, arc: Arc<C>) -> Option<[u32; 2]> {
        let Attempt::Pivoted = self.basis.try_pivot(arc, C::ZERO, u32::MAX) else {
            return None;
        };
        for end in [arc.from, arc.to] {
            self.make_stale(self.members[end as usize].piece);
        }
        let Some((turned, high)) = self.basis.turned() else { return Some([arc.from, arc.to]) };
        let (entry, low) = (turned[0], turned[turned.len() - 1]);
        let [piece, above] = [low, high].map(|end| self.members[end as usize].piece);
        self.make_stale(piece);
        if above == piece || above == ROOT_PIECE {
            self.split(low, entry);
        }
        // The path from there to the entry has turned over.
        let mut node = low;
        while node != entry {
            self.hang(node);
            node = self.basis.link(node).0;
        }
        self.hang(entry);
        Some([low, high])
    }

    /// Makes a new piece of the part that hung by `low`, in a subtree that now hangs by `entry`.
    fn split(&mut self, low: u32, entry: u32) {
        let new = self.add_stale_piece();
        let old = std::mem::replace(&mut self.members[low as usize].piece, new);
        self.stack.push(low);
        while let Some(node) = self.stack.pop() {
            let parent = if node == entry { NONE } else { self.basis.link(node).0 };
            for (_, Arc { to, .. }) in self.incidence.around(node) {
                let piece = &mut self.members[to as usize].piece;
                let is_child = self.basis.link(to).0 == node;
                if *piece == old && (is_child || to == parent) {
                    *piece = new;
                    self.stack.push(to);
                } else if is_child && *piece != new {
                    self.pieces[*piece as usize].parent = new;
                }
            }
        }
    }
}
