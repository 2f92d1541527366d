//! How a city is cut into blocks.

use crate::{
    grid::{Position, Shape, Window},
    solver::ground::{Ground, Lattice, Stretch},
};

/// Blocks of one size, so that a thin city has thin ones. Each numbers its places, and those of a
/// rim around it, by one lattice.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub(super) city: Shape,
    pub(super) height: usize,
    pub(super) width: usize,
    /// The blocks across the city.
    pub(super) across: usize,
    pub(super) lattice: Lattice,
}

impl Tiling {
    pub(super) fn new(ground: &Ground, most_side: usize) -> Self {
        let (city, even) = (ground.shape, |side: usize| side.div_ceil(side.div_ceil(most_side)));
        let (height, width) = (even(city.rows()), even(city.cols()));
        let lattice = Lattice::around(height, width, ground.has_corners());
        Self { city, height, width, across: city.cols().div_ceil(width), lattice }
    }

    pub(super) fn blocks(self) -> usize {
        self.city.rows().div_ceil(self.height) * self.across
    }

    /// The block that owns a cell's centre, and its place there.
    #[inline]
    pub(super) fn locate(self, at: Position) -> (usize, usize) {
        self.locate_spot([2 * at.row, 2 * at.col])
    }

    /// The same for any spot inside the city.
    #[inline]
    pub(super) fn locate_spot(self, [row, col]: [usize; 2]) -> (usize, usize) {
        // Division is quicker in 32 bits, and sides are at most 2^31 half cells.
        let split = |at: usize, side: usize| {
            let (at, side) = (at as u32, 2 * side as u32);
            ((at / side) as usize, (at % side) as isize)
        };
        let ((down, row), (right, col)) = (split(row, self.height), split(col, self.width));
        (down * self.across + right, self.lattice.place([row, col]))
    }

    /// A block's top left cell.
    pub(super) fn origin(self, block: usize) -> Position {
        Position::new(block / self.across * self.height, block % self.across * self.width)
    }

    /// A block's own cells.
    pub(super) fn area(self, block: usize) -> Window {
        let Position { row, col } = self.origin(block);
        Window {
            rows: row..self.city.rows().min(row + self.height),
            cols: col..self.city.cols().min(col + self.width),
        }
    }

    /// The same, row by row.
    pub(super) fn rows(self, block: usize) -> impl Iterator<Item = Stretch> {
        let Window { rows, cols } = self.area(block);
        (0..).zip(rows).map(move |(down, row)| {
            let first = Position::new(row, cols.start);
            let (cell, place) = (self.city.index(first), self.lattice.place([2 * down, 0]));
            Stretch { first, cells: cell..cell + cols.len(), places: place..place + cols.len() }
        })
    }
}
