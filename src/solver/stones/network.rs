//! The networks that stones move on: the grid itself, and the graphs that coarsening makes of it.

use super::tabulate;
use crate::{Result, grid::Shape, solver::Control};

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
pub(super) trait Network {
    fn nodes(&self) -> usize;

    /// Every edge's number is less than this.
    fn edges(&self) -> usize;

    /// The row and column. Several nodes may share them.
    fn place(&self, node: usize) -> [u32; 2];

    /// A link may lead back to `node`. It stands for no edge, and no stone ever takes it.
    fn links(&self, node: usize) -> impl Iterator<Item = Link>;

    /// Whether `node` has no edges. It is then balanced from the start, and its potential stays 0.
    #[inline(always)]
    fn is_isolated(&self, node: usize) -> bool {
        self.links(node).all(|link| link.to == node as u32)
    }
}

/// The grid: a node for each cell, row by row, and edges between open neighbours.
pub(super) struct Lattice {
    cols: u32,
    /// For each cell, a bit for each side that has an edge.
    sides: Vec<u8>,
}

impl Lattice {
    pub(super) fn new(
        shape: Shape,
        is_open: impl Fn(usize) -> bool,
        control: &Control,
    ) -> Result<Self> {
        let (cols, cells) = (shape.cols(), shape.cells());
        let mut col = 0;
        let sides = tabulate(cells, control, |cell| {
            let sides = u8::from(cell >= cols && is_open(cell - cols)) << UP
                | u8::from(col > 0 && is_open(cell - 1)) << LEFT
                | u8::from(col + 1 < cols && is_open(cell + 1)) << RIGHT
                | u8::from(cell + cols < cells && is_open(cell + cols)) << DOWN;
            col = if col + 1 < cols { col + 1 } else { 0 };
            if is_open(cell) { sides } else { 0 }
        })?;
        Ok(Self { cols: cols as u32, sides })
    }

    /// One link for each side. Where the edge is missing the link leads back to the cell, which
    /// saves the searches a branch.
    #[inline(always)]
    pub(super) fn around(&self, cell: usize) -> [Link; 4] {
        let (sides, cell, cols) = (self.sides[cell], cell as u32, self.cols);
        let link = |side: Side, step: u32, edge: u32| {
            let exists = u32::from(sides >> side & 1).wrapping_neg();
            Link { to: cell.wrapping_add(step & exists), edge: edge & exists, length: 1, side }
        };
        // Edge 0 stands for all the missing ones.
        let right = 2 * cell + 1;
        [
            link(UP, cols.wrapping_neg(), (right + 1).wrapping_sub(2 * cols)),
            link(LEFT, u32::MAX, right.wrapping_sub(2)),
            link(RIGHT, 1, right),
            link(DOWN, cols, right + 1),
        ]
    }
}

impl Network for Lattice {
    fn nodes(&self) -> usize {
        self.sides.len()
    }

    fn edges(&self) -> usize {
        2 * self.sides.len() + 1
    }

    #[inline(always)]
    fn place(&self, node: usize) -> [u32; 2] {
        [node as u32 / self.cols, node as u32 % self.cols]
    }

    #[inline(always)]
    fn links(&self, node: usize) -> impl Iterator<Item = Link> {
        self.around(node).into_iter()
    }
}

/// An edge of a [`Graph`], from its left or upper end.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) ends: [u32; 2],
    pub(super) length: i32,
    pub(super) side: Side,
}

/// Any network, as adjacency lists.
pub(super) struct Graph {
    places: Vec<[u32; 2]>,
    /// Where each node's links start, and where the last one's end.
    starts: Vec<u32>,
    links: Vec<Link>,
}

impl Graph {
    pub(super) fn new(places: Vec<[u32; 2]>, edges: &[Edge], control: &Control) -> Result<Self> {
        let mut starts = vec![0_u32; places.len() + 1];
        for edge in edges {
            control.check()?;
            edge.ends.iter().for_each(|&end| starts[end as usize] += 1);
        }
        for node in 0..places.len() {
            control.check()?;
            starts[node + 1] += starts[node];
        }
        let mut links = tabulate(2 * edges.len(), control, |_| Link::default())?;
        for (edge, &Edge { ends: [one, other], length, side }) in edges.iter().enumerate().rev() {
            control.check()?;
            for (from, to, side) in [(one, other, side), (other, one, 3 - side)] {
                starts[from as usize] -= 1;
                links[starts[from as usize] as usize] =
                    Link { to, edge: edge as u32, length, side };
            }
        }
        Ok(Self { places, starts, links })
    }
}

impl Network for Graph {
    fn nodes(&self) -> usize {
        self.places.len()
    }

    fn edges(&self) -> usize {
        self.links.len() / 2
    }

    #[inline(always)]
    fn place(&self, node: usize) -> [u32; 2] {
        self.places[node]
    }

    #[inline(always)]
    fn links(&self, node: usize) -> impl Iterator<Item = Link> {
        self.links[self.starts[node] as usize..self.starts[node + 1] as usize].iter().copied()
    }
}
