//! Shapes, positions and windows.

use std::{fmt, ops::Range};

use super::GridError;

/// The size of a grid. Each side is from 1 to 2^30, so a count of cells always fits a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    rows: usize,
    cols: usize,
}

impl Shape {
    /// The most rows or columns that a grid may have.
    pub const MAX_SIDE: usize = 1 << 30;

    /// Checks that both sides are from 1 to [`Self::MAX_SIDE`].
    pub(crate) fn new(rows: usize, cols: usize) -> Result<Self, GridError> {
        Self::from_signed(rows as i128, cols as i128)
    }

    pub(crate) fn from_signed(rows: i128, cols: i128) -> Result<Self, GridError> {
        let side = |count: i128, name: &str| match usize::try_from(count) {
            Ok(count @ 1..=Self::MAX_SIDE) => Ok(count),
            _ => Err(GridError(format!("has {count} {name}; {name} must be from 1 to 2^30"))),
        };
        Ok(Self { rows: side(rows, "rows")?, cols: side(cols, "cols")? })
    }

    /// The number of rows.
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(self) -> usize {
        self.cols
    }

    /// The number of cells.
    pub fn cells(self) -> usize {
        self.rows * self.cols
    }

    pub(crate) fn contains(self, at: Position) -> bool {
        at.row < self.rows && at.col < self.cols
    }

    /// The cell's number, counting row by row.
    pub(crate) fn index(self, at: Position) -> usize {
        at.row * self.cols + at.col
    }

    pub(crate) fn position(self, index: usize) -> Position {
        Position::new(index / self.cols, index % self.cols)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {}", self.rows, self.cols)
    }
}

/// One cell. Positions are ordered row by row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// Counted from 0 at the top.
    pub row: usize,
    /// Counted from 0 at the left.
    pub col: usize,
}

impl Position {
    /// The cell in `row` and `col`.
    pub fn new(row: usize, col: usize) -> Self {
        Self { row, col }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row {}, column {}", self.row, self.col)
    }
}

/// A rectangle of cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// The rows that it spans.
    pub rows: Range<usize>,
    /// The columns that it spans.
    pub cols: Range<usize>,
}

impl Window {
    pub(crate) fn whole(shape: Shape) -> Self {
        Self { rows: 0..shape.rows, cols: 0..shape.cols }
    }

    pub(crate) fn origin(&self) -> Position {
        Position::new(self.rows.start, self.cols.start)
    }

    pub(crate) fn cells(&self) -> usize {
        self.rows.len() * self.cols.len()
    }

    /// Its part inside `other`, which may have no rows or no columns.
    pub(crate) fn clipped_to(&self, other: &Self) -> Self {
        let clip = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start)..a.end.min(b.end);
        Self { rows: clip(&self.rows, &other.rows), cols: clip(&self.cols, &other.cols) }
    }

    pub(crate) fn contains(&self, at: Position) -> bool {
        self.rows.contains(&at.row) && self.cols.contains(&at.col)
    }
}
