//! The places of a rectangle of cells, numbered so that a step always adds the same to a place.
//!
//! A *place* is a cell's centre or, under Euclid, its lower right corner. A *spot* is where a place
//! is, in half cells: both coordinates are even at a centre, and odd at a corner.

use std::ops::Range;

use crate::grid::{Position, Shape};

/// Half rows down and half columns right.
pub(crate) type Spot = [isize; 2];

/// To the eight neighbours.
pub(crate) const STEPS: [Spot; 8] =
    [[-2, -2], [-2, 0], [-2, 2], [0, -2], [0, 2], [2, -2], [2, 0], [2, 2]];

/// From a centre or a corner, in fours: across a quarter of a cell, along an axis, wide and tall.
#[rustfmt::skip]
pub(crate) const LEGS: [Spot; 16] = [
    [-1, -1], [-1, 1], [1, -1], [1, 1],
    [-2, 0], [0, -2], [0, 2], [2, 0],
    [-1, -3], [-1, 3], [1, -3], [1, 3],
    [-3, -1], [-3, 1], [3, -1], [3, 1],
];

/// Cells with a rim around them, row by row. With corners, each row of centres is followed by a
/// place that is unused and then by a row of corners.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lattice {
    /// With the rim.
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(crate) has_corners: bool,
}

impl Lattice {
    pub(crate) fn around(rows: usize, cols: usize, has_corners: bool) -> Self {
        let both_rims = 2 + 2 * usize::from(has_corners);
        Self { rows: rows + both_rims, cols: cols + both_rims, has_corners }
    }

    #[inline(always)]
    pub(crate) fn cols(self) -> usize {
        self.cols
    }

    /// The cells that a step can reach past the edge.
    #[inline(always)]
    pub(crate) fn rim(self) -> usize {
        1 + usize::from(self.has_corners)
    }

    /// The places from one row of centres to the next.
    #[inline(always)]
    pub(crate) fn stride(self) -> usize {
        if self.has_corners { 2 * self.cols + 1 } else { self.cols }
    }

    /// A multiple of 8, with room for a vector to read one place too far.
    pub(crate) fn places(self) -> usize {
        (self.rows * self.stride() + 1).next_multiple_of(8)
    }

    /// By direction.
    #[inline(always)]
    pub(crate) fn steps(self) -> &'static [Spot] {
        if self.has_corners { &LEGS } else { &STEPS }
    }

    /// What a move adds to a place.
    #[inline(always)]
    pub(crate) fn offset(self, [down, right]: Spot) -> isize {
        (down * self.stride() as isize + right) >> 1
    }

    /// The place at a spot that is counted from the first cell inside the rim.
    #[inline(always)]
    pub(crate) fn place(self, spot: Spot) -> usize {
        self.offset(spot.map(|halves| halves + 2 * self.rim() as isize)) as usize
    }

    /// The reverse of that.
    #[inline(always)]
    pub(crate) fn spot(self, place: usize) -> Spot {
        let down = match self.has_corners {
            true => 2 * place / self.stride(),
            false => 2 * (place / self.stride()),
        };
        [down, 2 * place - down * self.stride()]
            .map(|halves| halves as isize - 2 * self.rim() as isize)
    }

    /// Its cells and its rim's, where the first cell inside the rim is `origin`. If the grid
    /// `wraps`, the rim goes on across its seam.
    #[inline(always)]
    pub(super) fn stretches(
        self,
        origin: Position,
        shape: Shape,
        wraps: bool,
    ) -> impl Iterator<Item = Stretch> {
        let (rim, all) = (self.rim(), shape.cols());
        let (left, right) = (origin.col.saturating_sub(rim), origin.col + self.cols - rim);
        let (before, after) = (rim.saturating_sub(origin.col), right.saturating_sub(all).min(rim));
        // Each part is some columns, and where they start in a row of places.
        let parts = [
            (left..right.min(all), before),
            (all.saturating_sub(before)..all, 0),
            (0..after, all + rim - origin.col),
        ];
        let rows = origin.row.saturating_sub(rim)..shape.rows().min(origin.row + self.rows - rim);
        let parts =
            parts.into_iter().take(if wraps { 3 } else { 1 }).filter(|part| !part.0.is_empty());
        parts.flat_map(move |(cols, start)| {
            rows.clone().map(move |row| {
                let place = (row + rim - origin.row) * self.stride() + start;
                Stretch {
                    first: Position::new(row, cols.start),
                    cells: row * all + cols.start..row * all + cols.end,
                    places: place..place + cols.len(),
                }
            })
        })
    }
}

/// Cells that are consecutive both in the grid and in a lattice.
pub(crate) struct Stretch {
    pub(crate) first: Position,
    pub(crate) cells: Range<usize>,
    pub(crate) places: Range<usize>,
}
