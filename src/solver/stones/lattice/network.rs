//! The networks that stones move on: the grid itself (`cells`), and the graphs that coarsening
//! makes of it (`graph`).

use crate::{
    Result,
    solver::{Control, blocks::blocks},
};

/// The direction of a link. Opposite sides add up to 3.
pub(super) type Side = u8;

pub(super) const UP: Side = 0;
pub(super) const LEFT: Side = 1;
pub(super) const RIGHT: Side = 2;
pub(super) const DOWN: Side = 3;

/// An edge, seen from one of its ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    pub(super) to: u32,
    pub(super) edge: u32,
    /// The moves that it takes a stone to cross; at least 1.
    pub(super) length: i32,
    pub(super) side: Side,
}

/// An undirected graph whose nodes have places on a grid, with edges only between places that
/// are side by side.
pub(super) trait Network: Sized + Sync {
    fn nodes(&self) -> usize;

    /// Every edge's number is less than this.
    fn edges(&self) -> usize;

    /// The row and column. Several nodes may share them.
    fn place(&self, node: usize) -> [u32; 2];

    /// A link may lead back to `node`. It stands for no edge, and no stone ever takes it.
    fn links(&self, node: usize) -> impl Iterator<Item = Link>;

    /// The same, for a loop that is to be unrolled.
    #[inline(always)]
    fn for_each_link(&self, node: usize, visit: impl FnMut(Link)) {
        self.links(node).for_each(visit);
    }

    /// Whether `node` has no edges. It is then balanced from the start, and its potential stays 0.
    fn is_isolated(&self, node: usize) -> bool;

    /// All the nodes, in patches that fit the cache.
    fn patches(&self) -> impl Iterator<Item = impl Iterator<Item = usize>> {
        blocks(self.nodes())
    }

    /// The first nodes and edges and the rest, as networks without the edges between them, if they
    /// are large enough to be worked on apart.
    fn split(&self, _: &Control) -> Result<Option<[Self; 2]>> {
        Ok(None)
    }

    /// Whether `node` has an edge that splitting took away.
    fn is_on_cut(&self, _node: usize) -> bool {
        false
    }

    /// The nodes in the largest square that the network holds.
    fn square(&self) -> usize {
        self.nodes()
    }
}
