//! The grid as a network: a node for each cell, and edges between open neighbours.
//!
//! Nodes are numbered down the columns of a stripe of rows, and stripe after stripe. A path then
//! stays in the same few pages of memory whichever way it runs, and whole stripes are still one range
//! of nodes. The last stripe is filled up with nodes that have no edges.

use std::hint::select_unpredictable;

use super::network::{DOWN, LEFT, Link, Network, RIGHT, Side, UP};
use crate::{
    Result,
    grid::{Position, Shape},
    solver::{
        Control,
        blocks::{BLOCK, tabulate},
    },
};

/// The most rows in a stripe. A grid has at least eight stripes, or one for each row.
const STRIPE_ROWS: usize = 16;

/// A grid of fewer rows is not split, since too many of its trees would meet the cut.
const SPLIT_ROWS: usize = 128;

/// The bit that marks a node on a cut, beside those for its sides.
const ON_CUT: u8 = 1 << 4;

pub(super) struct Lattice {
    shape: Shape,
    /// The logarithm of the rows in a stripe.
    stripe_bits: u32,
    /// From the foot of a column of one stripe to its head in the next.
    leap: u32,
    obstacles: usize,
    /// For each node, a bit for each side that has an edge.
    sides: Vec<u8>,
}

impl Lattice {
    /// `is_open` takes a cell's number, row by row.
    pub(super) fn new(
        shape: Shape,
        is_open: impl Fn(usize) -> bool,
        control: &Control,
    ) -> Result<Self> {
        let (rows, cols) = (shape.rows(), shape.cols());
        let stripe_bits = (rows / 8).clamp(1, STRIPE_ROWS).ilog2();
        let leap = ((cols - 1) << stripe_bits) as u32 + 1;
        let mut lattice = Self { shape, stripe_bits, leap, obstacles: 0, sides: Vec::new() };
        let mut sides = vec![0; rows.next_multiple_of(1 << stripe_bits) * cols];
        let mut obstacles = 0;
        lattice.for_each_cell(control, |cell, node, at| {
            let open = u8::from(at.row > 0 && is_open(cell - cols)) << UP
                | u8::from(at.col > 0 && is_open(cell - 1)) << LEFT
                | u8::from(at.col + 1 < cols && is_open(cell + 1)) << RIGHT
                | u8::from(at.row + 1 < rows && is_open(cell + cols)) << DOWN;
            obstacles += usize::from(!is_open(cell));
            sides[node] = open * u8::from(is_open(cell));
        })?;
        (lattice.sides, lattice.obstacles) = (sides, obstacles);
        Ok(lattice)
    }

    pub(super) fn shape(&self) -> Shape {
        self.shape
    }

    pub(super) fn obstacles(&self) -> usize {
        self.obstacles
    }

    #[inline(always)]
    pub(super) fn node(&self, row: usize, col: usize) -> usize {
        let bits = self.stripe_bits;
        (((row >> bits) * self.shape.cols() + col) << bits) + (row & ((1 << bits) - 1))
    }

    pub(super) fn position(&self, node: usize) -> Position {
        let [row, col] = self.place(node);
        Position::new(row as usize, col as usize)
    }

    /// Each cell's node and position, row by row.
    pub(super) fn cells(&self) -> impl Iterator<Item = (usize, Position)> {
        let row = move |row| {
            (0..self.shape.cols()).map(move |col| (self.node(row, col), Position::new(row, col)))
        };
        (0..self.shape.rows()).flat_map(row)
    }

    /// Gives `visit` the same, after the cell's number.
    #[inline(always)]
    pub(super) fn for_each_cell(
        &self,
        control: &Control,
        mut visit: impl FnMut(usize, usize, Position),
    ) -> Result<()> {
        for row in 0..self.shape.rows() {
            let (first_cell, first_node) = (row * self.shape.cols(), self.node(row, 0));
            for col in 0..self.shape.cols() {
                control.check()?;
                visit(
                    first_cell + col,
                    first_node + (col << self.stripe_bits),
                    Position::new(row, col),
                );
            }
        }
        Ok(())
    }

    /// Puts a list by node in the order of the cells.
    pub(super) fn by_cell(&self, by_node: &[i32], control: &Control) -> Result<Vec<i32>> {
        let mut by_cell = vec![0; self.shape.cells()];
        self.for_each_cell(control, |cell, node, _| by_cell[cell] = by_node[node])?;
        Ok(by_cell)
    }

    #[inline(always)]
    pub(super) fn has_edge(&self, node: usize, side: Side) -> bool {
        self.sides[node] >> side & 1 == 1
    }

    /// The edge that leaves `node` to the right or downward.
    #[inline(always)]
    pub(super) fn edge(node: usize, side: Side) -> usize {
        2 * node + usize::from(side - RIGHT)
    }

    /// The link on a `side` that has an edge.
    #[inline(always)]
    pub(super) fn link(&self, node: usize, side: Side) -> Link {
        let (node, stripe_rows) = (node as u32, 1 << self.stripe_bits);
        let is_forward = side >= RIGHT;
        let is_vertical = (side == UP) | (side == DOWN);
        let leaves_stripe = (node + u32::from(is_forward)) & (stripe_rows - 1) == 0;
        let vertical_step = select_unpredictable(leaves_stripe, self.leap, 1);
        let step = select_unpredictable(is_vertical, vertical_step, stripe_rows);
        let to = select_unpredictable(is_forward, node + step, node.wrapping_sub(step));
        let first = select_unpredictable(is_forward, node, to);
        Link { to, edge: first.wrapping_mul(2) + u32::from(is_vertical), length: 1, side }
    }

    /// One link for each side. Where the edge is missing the link leads back to the node, which
    /// saves the searches a branch.
    #[inline(always)]
    pub(super) fn around(&self, node: usize) -> [Link; 4] {
        self.through(node, self.sides[node])
    }

    /// The same, as if only those of its edges existed that have a bit in `sides`.
    #[inline(always)]
    pub(super) fn through(&self, node: usize, sides: u8) -> [Link; 4] {
        // The last node has nothing to its right, so that edge carries nothing.
        let unused = Self::edge(self.nodes() - 1, RIGHT) as u32;
        let link = |side: Side| {
            let (link, exists) = (self.link(node, side), sides >> side & 1 == 1);
            let to = select_unpredictable(exists, link.to, node as u32);
            Link { to, edge: select_unpredictable(exists, link.edge, unused), ..link }
        };
        [link(UP), link(LEFT), link(RIGHT), link(DOWN)]
    }

    /// The rows from `first` to `end`, which are whole stripes, cut off on one `side`.
    fn part(&self, [first, end]: [usize; 2], side: Side, control: &Control) -> Result<Self> {
        let sides = &self.sides[self.node(first, 0)..self.node(end, 0)];
        let sides = tabulate(sides.len(), control, |node| sides[node])?;
        let mut part = Self { shape: Shape::new(end - first, self.shape.cols())?, sides, ..*self };
        let row = if side == UP { 0 } else { end - first - 1 };
        for col in 0..self.shape.cols() {
            let node = part.node(row, col);
            if part.has_edge(node, side) {
                part.sides[node] = part.sides[node] & !(1 << side) | ON_CUT;
            }
        }
        Ok(part)
    }

    /// Those that fill up the last stripe included.
    fn all_rows(&self) -> usize {
        self.nodes() / self.shape.cols()
    }
}

impl Network for Lattice {
    #[inline(always)]
    fn nodes(&self) -> usize {
        self.sides.len()
    }

    fn edges(&self) -> usize {
        2 * self.sides.len()
    }

    #[inline(always)]
    fn place(&self, node: usize) -> [u32; 2] {
        let (node, cols, bits) = (node as u32, self.shape.cols() as u32, self.stripe_bits);
        let column = node >> bits;
        [((column / cols) << bits) + (node & ((1 << bits) - 1)), column % cols]
    }

    #[inline(always)]
    fn links(&self, node: usize) -> impl Iterator<Item = Link> {
        self.around(node).into_iter()
    }

    #[inline(always)]
    fn for_each_link(&self, node: usize, mut visit: impl FnMut(Link)) {
        let [up, left, right, down] = self.around(node);
        visit(up);
        visit(left);
        visit(right);
        visit(down);
    }

    #[inline(always)]
    fn is_isolated(&self, node: usize) -> bool {
        self.sides[node] == 0
    }

    fn patches(&self) -> impl Iterator<Item = impl Iterator<Item = usize>> {
        let (rows, cols) = (self.all_rows(), self.shape.cols());
        let width = BLOCK.div_ceil(rows);
        (0..cols).step_by(width).map(move |left| {
            let stripes = (0..rows).step_by(1 << self.stripe_bits);
            stripes
                .flat_map(move |top| self.node(top, left)..self.node(top, cols.min(left + width)))
        })
    }

    fn split(&self, control: &Control) -> Result<Option<[Self; 2]>> {
        let rows = self.all_rows();
        if rows < SPLIT_ROWS || self.nodes() < BLOCK {
            return Ok(None);
        }
        let middle = (rows / 2).next_multiple_of(1 << self.stripe_bits);
        Ok(Some([self.part([0, middle], DOWN, control)?, self.part([middle, rows], UP, control)?]))
    }

    #[inline(always)]
    fn is_on_cut(&self, node: usize) -> bool {
        self.sides[node] & ON_CUT != 0
    }

    fn square(&self) -> usize {
        self.shape.rows() * self.shape.rows().min(self.shape.cols())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The other end of each of a node's edges, by side.
    fn neighbours(lattice: &Lattice, node: usize) -> [Option<Position>; 4] {
        lattice.around(node).map(|link| {
            let (to, back) = (link.to as usize, usize::from(3 - link.side));
            (to != node).then(|| {
                assert_eq!(lattice.around(to)[back].edge, link.edge);
                lattice.position(to)
            })
        })
    }

    #[test]
    fn links_join_open_neighbours_and_halves_lose_only_those_across_the_cut() {
        let control = Control::new();
        for (rows, cols) in [(1, 9), (9, 1), (17, 3), (35, 2), (67, 5), (129, 127), (16400, 1)] {
            let shape = Shape::new(rows, cols).unwrap();
            let is_open = |cell: usize| cell % 7 != 3;
            let lattice = Lattice::new(shape, is_open, &control).unwrap();
            let halves = lattice.split(&control).unwrap();
            assert_eq!(halves.is_some(), rows > 128);
            for (node, at) in lattice.cells() {
                let Position { row, col } = at;
                let expected = [
                    (row.wrapping_sub(1), col),
                    (row, col.wrapping_sub(1)),
                    (row, col + 1),
                    (row + 1, col),
                ]
                .map(|(row, col)| Position::new(row, col))
                .map(|to| {
                    (shape.contains(to) && [at, to].iter().all(|&at| is_open(shape.index(at))))
                        .then_some(to)
                });
                assert_eq!((lattice.position(node), neighbours(&lattice, node)), (at, expected));

                let Some([upper, lower]) = &halves else { continue };
                let (half, first, top) = match node < upper.nodes() {
                    true => (upper, 0, 0),
                    false => (lower, upper.nodes(), upper.shape.rows()),
                };
                let inside = expected.map(|to| {
                    let to = to.map(|to| Position::new(to.row.wrapping_sub(top), to.col));
                    to.filter(|&to| half.shape.contains(to))
                });
                assert_eq!(neighbours(half, node - first), inside);
                let is_cut = inside.map(|to| to.is_some()) != expected.map(|to| to.is_some());
                assert_eq!(half.is_on_cut(node - first), is_cut);
            }
            let mut patched: Vec<_> = lattice.patches().flatten().collect();
            patched.sort_unstable();
            assert!(patched.into_iter().eq(0..lattice.nodes()));
        }
    }
}
