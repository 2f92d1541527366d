//! The networks that stones move on: the grid itself, and the graphs that coarsening makes of it.

use std::hint::select_unpredictable;

use crate::{
    Result,
    grid::Shape,
    solver::{Control, blocks::tabulate},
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
pub(super) trait Network {
    fn nodes(&self) -> usize;

    /// Every edge's number is less than this.
    fn edges(&self) -> usize;

    /// The row and column. Several nodes may share them.
    fn place(&self, node: usize) -> [u32; 2];

    /// A link may lead back to `node`. It stands for no edge, and no stone ever takes it.
    fn links(&self, node: usize) -> impl Iterator<Item = Link>;

    /// Whether `node` has no edges. It is then balanced from the start, and its potential stays 0.
    fn is_isolated(&self, node: usize) -> bool;
}

/// The grid: a node for each cell, row by row, and edges between open neighbours.
pub(super) struct Lattice {
    shape: Shape,
    has_obstacles: bool,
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
        let (mut col, mut has_obstacles) = (0, false);
        let sides = tabulate(cells, control, |cell| {
            let sides = u8::from(cell >= cols && is_open(cell - cols)) << UP
                | u8::from(col > 0 && is_open(cell - 1)) << LEFT
                | u8::from(col + 1 < cols && is_open(cell + 1)) << RIGHT
                | u8::from(cell + cols < cells && is_open(cell + cols)) << DOWN;
            col = if col + 1 < cols { col + 1 } else { 0 };
            has_obstacles |= !is_open(cell);
            if is_open(cell) { sides } else { 0 }
        })?;
        Ok(Self { shape, has_obstacles, sides })
    }

    pub(super) fn shape(&self) -> Shape {
        self.shape
    }

    pub(super) fn has_obstacles(&self) -> bool {
        self.has_obstacles
    }

    /// The edge that leaves `cell` to the right or downward. Edge 0 stands for the missing ones.
    #[inline(always)]
    pub(super) fn edge(cell: usize, side: Side) -> usize {
        2 * cell + usize::from(side) - 1
    }

    /// The link on a `side` that has an edge.
    #[inline(always)]
    pub(super) fn link(&self, cell: usize, side: Side) -> Link {
        let is_forward = side >= RIGHT;
        let is_vertical = (side == UP) | (side == DOWN);
        let step = select_unpredictable(is_vertical, self.shape.cols(), 1);
        let to = select_unpredictable(is_forward, cell + step, cell.wrapping_sub(step));
        let first = select_unpredictable(is_forward, cell, to) as u32;
        let edge = first.wrapping_mul(2).wrapping_add(1 + u32::from(is_vertical));
        Link { to: to as u32, edge, length: 1, side }
    }

    /// One link for each side. Where the edge is missing the link leads back to the cell, which
    /// saves the searches a branch.
    #[inline(always)]
    pub(super) fn around(&self, cell: usize) -> [Link; 4] {
        self.through(cell, self.sides[cell])
    }

    /// The same, as if only those of its edges existed that have a bit in `sides`.
    #[inline(always)]
    pub(super) fn through(&self, cell: usize, sides: u8) -> [Link; 4] {
        let link = |side: Side| {
            let (link, exists) = (self.link(cell, side), sides >> side & 1 == 1);
            let to = select_unpredictable(exists, link.to, cell as u32);
            Link { to, edge: select_unpredictable(exists, link.edge, 0), ..link }
        };
        [link(UP), link(LEFT), link(RIGHT), link(DOWN)]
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
        let cols = self.shape.cols() as u32;
        [node as u32 / cols, node as u32 % cols]
    }

    #[inline(always)]
    fn links(&self, node: usize) -> impl Iterator<Item = Link> {
        self.around(node).into_iter()
    }

    #[inline(always)]
    fn is_isolated(&self, node: usize) -> bool {
        self.sides[node] == 0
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

    #[inline(always)]
    fn is_isolated(&self, node: usize) -> bool {
        self.starts[node] == self.starts[node + 1]
    }
}
