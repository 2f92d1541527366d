//! How a city is cut into blocks, and how the cells of a block are numbered.

use std::ops::Range;

use crate::grid::{Position, Shape, Window};

pub(super) const DIRECTIONS: usize = 8;
/// Rows down and columns right. Bit `i` of a cell's moves stands for step `i`.
pub(super) const STEPS: [(isize, isize); DIRECTIONS] =
    [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)];

/// Blocks of one size, so that a thin city has thin ones. Each has a rim of one cell, and a *place*
/// counts its cells and the rim's, row by row.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub(super) city: Shape,
    pub(super) height: usize,
    pub(super) width: usize,
    /// The blocks across the city.
    pub(super) across: usize,
}

impl Tiling {
    pub(super) fn new(city: Shape, most_side: usize) -> Self {
        let even = |side: usize| side.div_ceil(side.div_ceil(most_side));
        let (height, width) = (even(city.rows()), even(city.cols()));
        Self { city, height, width, across: city.cols().div_ceil(width) }
    }

    pub(super) fn blocks(self) -> usize {
        self.city.rows().div_ceil(self.height) * self.across
    }

    #[inline(always)]
    pub(super) fn stride(self) -> usize {
        self.width + 2
    }

    /// A multiple of 8, with room for the last lane of [`around`].
    pub(super) fn places(self) -> usize {
        ((self.height + 2) * self.stride() + 1).next_multiple_of(8)
    }

    /// What each step adds to a place.
    #[inline(always)]
    pub(super) fn offsets(self) -> [isize; DIRECTIONS] {
        STEPS.map(|(down, right)| down * self.stride() as isize + right)
    }

    /// A cell's own block, and its place there.
    #[inline]
    pub(super) fn locate(self, at: Position) -> (usize, usize) {
        // Division is quicker in 32 bits, and sides are below 2^31.
        let split = |at: usize, side: usize| {
            ((at as u32 / side as u32) as usize, (at as u32 % side as u32) as usize)
        };
        let ((down, row), (right, col)) = (split(at.row, self.height), split(at.col, self.width));
        (down * self.across + right, (row + 1) * self.stride() + col + 1)
    }

    /// A block's top left cell.
    pub(super) fn corner(self, block: usize) -> Position {
        Position::new(block / self.across * self.height, block % self.across * self.width)
    }

    /// The cell at `place` in the block with this corner.
    #[inline]
    pub(super) fn position(self, corner: Position, place: u16) -> Position {
        let stride = self.stride() as u16;
        let (row, col) = (usize::from(place / stride), usize::from(place % stride));
        Position::new(corner.row + row - 1, corner.col + col - 1)
    }

    /// The block's own cells, and with a `rim` of 1 the city's cells around them.
    pub(super) fn area(self, block: usize, rim: usize) -> Window {
        let Position { row, col } = self.corner(block);
        Window {
            rows: row.saturating_sub(rim)..self.city.rows().min(row + self.height + rim),
            cols: col.saturating_sub(rim)..self.city.cols().min(col + self.width + rim),
        }
    }

    /// Each row of that area, as its first cell in the city and its places.
    pub(super) fn rows(
        self,
        block: usize,
        rim: usize,
    ) -> impl Iterator<Item = (usize, Range<usize>)> {
        let (corner, Window { rows, cols }) = (self.corner(block), self.area(block, rim));
        rows.map(move |row| {
            let place = (row + 1 - corner.row) * self.stride() + cols.start + 1 - corner.col;
            (row * self.city.cols() + cols.start, place..place + cols.len())
        })
    }
}

/// A place's neighbours as three vectors: from its left in the row above, in its own row and in the
/// row below. Each has a fourth lane that is of no account.
#[inline(always)]
pub(super) fn around<T>(cells: &[T], place: usize, stride: usize) -> [&[T]; 3] {
    // A stride that is known to be small spares all but one check of bounds.
    let stride = usize::from(stride as u8);
    let cells = &cells[place - stride - 1..][..2 * stride + 4];
    [&cells[..4], &cells[stride..stride + 4], &cells[2 * stride..]]
}

/// A bit for each lane of [`around`], from one of each vector's.
#[inline(always)]
pub(super) fn lanes(row: impl Fn(usize) -> u64) -> u64 {
    row(0) | row(1) << 4 | row(2) << 8
}

/// The same as a bit for each of [`STEPS`].
#[inline(always)]
pub(super) fn as_steps(lanes: u64) -> u8 {
    (lanes & 0b111 | lanes >> 1 & 0b1000 | lanes >> 2 & 0b1_0000 | lanes >> 3 & 0b1110_0000) as u8
}
