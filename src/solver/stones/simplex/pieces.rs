//! Pricing one-way arcs in a time that follows the pivots, not the number of arcs.
//!
//! On a large problem most rounds make a few pivots, each of which shifts the potentials of a large
//! subtree. So the tree is cut into small connected *pieces*. A node's potential is its piece's plus
//! its own height in the piece, and of the arcs from one piece to another only the tightest, their
//! *border*, can be the most violated. Neither changes until an arc inside the piece leaves the
//! tree, which makes the piece *stale*. A round cuts just the stale pieces anew, and prices the
//! borders.

#[cfg(test)]
mod tests;

use std::hint::select_unpredictable;

use super::{
    basis::Basis,
    cost::Cost,
    incidence::{Incidence, Neighbour},
};
use crate::{
    Result,
    solver::{Control, blocks::tabulate},
};

/// The most borders that are held for each node, and the fewest nodes for each piece.
const BORDERS: usize = 2;
const NODES_PER_PIECE: usize = 4;

/// No node or border.
const NONE: u32 = u32::MAX;

/// The piece that holds the root alone.
const ROOT_PIECE: usize = 0;

#[derive(Clone, Copy)]
struct Member<C> {
    piece: u32,
    /// The piece's next node.
    next: u32,
    /// The node's potential less the piece's.
    height: C,
}

#[derive(Clone, Copy)]
struct Piece<C> {
    /// [`NONE`] if the piece is not in use.
    first: u32,
    /// The node that it hangs from, and its potential less that node's.
    above: u32,
    rise: C,
    /// The latest border that another piece's survey gave it.
    border: u32,
}

/// When a climb last passed a place, and how far the potential had fallen by then.
#[derive(Clone, Copy)]
struct Mark<C> {
    time: u64,
    fall: C,
}

/// The tightest arc from one piece to another, or a violated arc inside one.
#[derive(Clone, Copy)]
struct Border<C> {
    pieces: [u32; 2],
    /// The arc's reduced cost, were the two pieces' potentials the same.
    slack: C,
    arc: u32,
}

pub(super) struct Pieces<C> {
    incidence: Incidence<C>,
    /// An arc is violated if its reduced cost is lower than the negative of this.
    tolerance: C,
    /// A subtree of this many nodes becomes a piece.
    size: u32,
    /// By node, and then the root's.
    members: Vec<Member<C>>,
    pieces: Vec<Piece<C>>,
    /// By piece.
    potentials: Vec<C>,
    is_stale: Vec<bool>,
    stale: Vec<u32>,
    unused: Vec<u32>,
    borders: Vec<Border<C>>,
    /// By member, and then by piece.
    marks: Vec<Mark<C>>,
    clock: u64,
    /// The nodes that are being put in new pieces, and by node, how many each brings with it.
    order: Vec<u32>,
    sizes: Vec<u32>,
}

impl<C: Cost> Pieces<C> {
    /// All the `nodes` in one piece, which is stale.
    pub(super) fn new(
        nodes: usize,
        incidence: Incidence<C>,
        tolerance: C,
        size: u32,
        control: &Control,
    ) -> Result<Self> {
        let members = tabulate(nodes + 1, control, |node| Member {
            piece: u32::from(node < nodes),
            next: if node + 1 < nodes { node as u32 + 1 } else { NONE },
            height: C::ZERO,
        })?;
        let most = 2 + nodes / NODES_PER_PIECE;
        let piece = |first| Piece { first, above: NONE, rise: C::ZERO, border: NONE };
        let mut pieces = Vec::with_capacity(most);
        pieces.extend([piece(nodes as u32), piece(0)]);
        Ok(Self {
            incidence,
            tolerance,
            size,
            members,
            pieces,
            potentials: vec![C::ZERO; most],
            is_stale: tabulate(most, control, |piece| piece != ROOT_PIECE && piece < 2)?,
            stale: vec![1],
            unused: Vec::new(),
            borders: Vec::with_capacity(BORDERS * nodes),
            marks: tabulate(nodes + 1 + most, control, |_| Mark { time: 0, fall: C::ZERO })?,
            clock: 0,
            order: Vec::with_capacity(nodes),
            sizes: vec![0; nodes],
        })
    }

    /// How many pieces there are, and how many of them are stale.
    pub(super) fn counts(&self) -> [usize; 2] {
        [self.pieces.len() - self.unused.len(), self.stale.len()]
    }

    #[inline(always)]
    fn spoil(&mut self, piece: u32) {
        if !std::mem::replace(&mut self.is_stale[piece as usize], true) {
            self.stale.push(piece);
        }
    }

    /// Takes note of the pivot that has just been made.
    #[inline]
    pub(super) fn follow(&mut self, basis: &Basis<C>) {
        let Some((turned, old_parent)) = basis.turned() else { return };
        let piece_of = |node: u32| self.members[node as usize].piece;
        for &node in turned {
            let (parent, rise) = basis.link(node);
            if piece_of(node) != piece_of(parent) {
                let piece = &mut self.pieces[piece_of(node) as usize];
                piece.above = parent;
                piece.rise = rise.wrapping_sub(self.members[node as usize].height);
            }
        }
        let piece = piece_of(old_parent);
        if turned.last().is_some_and(|&node| piece_of(node) == piece) {
            self.spoil(piece);
        }
    }

    /// The potential at the first of the `ends` less that at the second, and the steps that it
    /// took to tell. A step crosses a whole piece, unless that is stale.
    #[inline]
    pub(super) fn fall(&mut self, basis: &Basis<C>, ends: [u32; 2]) -> (C, usize) {
        self.clock += 1;
        let (mut climbers, mut steps) = (ends.map(|end| (end, C::ZERO)), 0);
        loop {
            for (side, (node, fall)) in climbers.iter_mut().enumerate() {
                let Some(&Member { piece, height, .. }) = self.members.get(*node as usize) else {
                    continue;
                };
                let (place, here, (above, rise)) = if self.is_stale[piece as usize] {
                    (*node as usize, *fall, basis.link(*node))
                } else {
                    let Piece { above, rise, .. } = self.pieces[piece as usize];
                    (self.members.len() + piece as usize, fall.wrapping_add(height), (above, rise))
                };
                let mark = &mut self.marks[place];
                if mark.time == self.clock {
                    let [one, other] =
                        if side == 0 { [here, mark.fall] } else { [mark.fall, here] };
                    return (one.wrapping_sub(other), steps);
                }
                *mark = Mark { time: self.clock, fall: here };
                (*node, *fall) = (above, here.wrapping_add(rise));
            }
            steps += 2;
        }
    }

    /// Gives `violated` the violation and the number of each border's arc that has one. If there
    /// are too many pieces or borders to hold, it gives none, and must not be called again.
    pub(super) fn nominate(
        &mut self,
        basis: &Basis<C>,
        control: &Control,
        mut violated: impl FnMut(C, usize),
    ) -> Result<()> {
        self.dissolve_stale(basis, control)?;
        if !self.cut(basis, control)? {
            return Ok(());
        }
        while let Some(piece) = self.stale.pop() {
            self.is_stale[piece as usize] = false;
            if !(self.survey::<true>(piece, control)? && self.survey::<false>(piece, control)?) {
                return Ok(());
            }
        }
        self.find_potentials();
        for &Border { pieces: [from, to], slack, arc } in &self.borders {
            let fall = self.potentials[from as usize].wrapping_sub(self.potentials[to as usize]);
            if fall.wrapping_sub(slack) > self.tolerance {
                violated(fall.wrapping_sub(slack), arc as usize);
            }
        }
        Ok(())
    }

    /// Lists the stale pieces' nodes in `order`, each after its parent, and gives each a size of 1.
    fn dissolve_stale(&mut self, basis: &Basis<C>, control: &Control) -> Result<()> {
        let Self { members, pieces, is_stale, stale, unused, borders, sizes, order, .. } = self;
        order.clear();
        for &piece in stale.iter() {
            let mut node = std::mem::replace(&mut pieces[piece as usize].first, NONE);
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
        // The order of the borders is of no account, and few of them go.
        let mut index = 0;
        while let Some(&Border { pieces: [from, to], .. }) = borders.get(index) {
            if is_stale[from as usize] | is_stale[to as usize] {
                borders.swap_remove(index);
            } else {
                index += 1;
            }
        }
        stale.iter().for_each(|&piece| is_stale[piece as usize] = false);
        unused.append(stale);
        Ok(())
    }

    /// Puts the nodes of `order` into new pieces, if there is room for those. They are stale until
    /// they are surveyed.
    fn cut(&mut self, basis: &Basis<C>, control: &Control) -> Result<bool> {
        // From the leaves up, a node that has too few joins its parent, and is left a size of 0.
        for &node in self.order.iter().rev() {
            control.check()?;
            let size = self.sizes[node as usize];
            if let Some(above) = self.sizes.get_mut(basis.link(node).0 as usize)
                && *above > 0
                && size < self.size
            {
                *above += size;
                self.sizes[node as usize] = 0;
            }
        }
        for index in 0..self.order.len() {
            control.check()?;
            let node = self.order[index];
            let (parent, rise) = basis.link(node);
            let Member { mut piece, mut height, .. } = self.members[parent as usize];
            height = height.wrapping_add(rise);
            if std::mem::take(&mut self.sizes[node as usize]) > 0 {
                let new = Piece { first: NONE, above: parent, rise, border: NONE };
                (piece, height) = (self.unused.pop().unwrap_or(self.pieces.len() as u32), C::ZERO);
                if piece as usize == self.is_stale.len() {
                    return Ok(false);
                }
                match self.pieces.get_mut(piece as usize) {
                    Some(old) => *old = new,
                    None => self.pieces.push(new),
                }
                self.spoil(piece);
            }
            let next = std::mem::replace(&mut self.pieces[piece as usize].first, node);
            self.members[node as usize] = Member { piece, next, height };
        }
        Ok(true)
    }

    /// Lists the borders out of `piece` or into it, if there is room for those. A piece that is yet
    /// to be surveyed will list its own.
    fn survey<const IS_OUT: bool>(&mut self, piece: u32, control: &Control) -> Result<bool> {
        let Self { incidence, members, pieces, is_stale, borders, tolerance, .. } = self;
        let (start, mut node) = (borders.len(), pieces[piece as usize].first);
        while node != NONE {
            control.check()?;
            let own = members[node as usize];
            for &Neighbour { node: other, arc, cost } in incidence.at(node, IS_OUT) {
                let theirs = members[other as usize];
                let [from, to] = if IS_OUT { [own, theirs] } else { [theirs, own] };
                let slack = cost.wrapping_sub(from.height).wrapping_add(to.height);
                let is_inside = theirs.piece == piece;
                let is_wanted = !is_inside | (IS_OUT & (slack < -*tolerance));
                if !is_wanted | is_stale[theirs.piece as usize] {
                    continue;
                }
                let new = Border { pieces: [from.piece, to.piece], slack, arc };
                let latest = &mut pieces[theirs.piece as usize].border;
                let is_full = borders.len() == borders.capacity();
                match borders[start..].get_mut((*latest as usize).wrapping_sub(start)) {
                    Some(old) if old.pieces == new.pieces && !is_inside => {
                        old.arc = select_unpredictable(slack < old.slack, arc, old.arc);
                        old.slack = old.slack.min(slack);
                    }
                    _ if is_full => return Ok(false),
                    _ => {
                        *latest = borders.len() as u32;
                        borders.push(new);
                    }
                }
            }
            node = own.next;
        }
        Ok(true)
    }

    /// No piece is stale, so those flags serve to tell which potentials are yet to be found.
    fn find_potentials(&mut self) {
        let Self { members, pieces, potentials, is_stale: is_unknown, order: stack, .. } = self;
        is_unknown.iter_mut().zip(&*pieces).for_each(|(flag, piece)| *flag = piece.first != NONE);
        is_unknown[ROOT_PIECE] = false;
        stack.clear();
        for mut piece in 0..pieces.len() {
            while std::mem::take(&mut is_unknown[piece]) {
                stack.push(piece as u32);
                piece = members[pieces[piece].above as usize].piece as usize;
            }
            let mut potential = potentials[piece];
            while let Some(below) = stack.pop() {
                let Piece { above, rise, .. } = pieces[below as usize];
                potential =
                    potential.wrapping_add(members[above as usize].height).wrapping_add(rise);
                potentials[below as usize] = potential;
            }
        }
    }
}
