//! How a window is cut into bands.

use std::ops::Range;

use crate::grid::Window;

/// Bands of whole rows, from the top down; or, where a row is too long for one band, pieces from
/// left to right. Pieces that become tiles are one row high, so a tile's cells are consecutive.
#[derive(Clone, Debug)]
pub(crate) struct Banding {
    window: Window,
    band_rows: usize,
    band_cols: usize,
}

impl Banding {
    /// Bands of at most so many rows and columns.
    pub(super) fn new(window: Window, band_rows: usize, band_cols: usize) -> Self {
        let band_rows = band_rows.min(window.rows.len()).max(1);
        let band_cols = band_cols.min(window.cols.len()).max(1);
        Self { window, band_rows, band_cols }
    }

    /// The number of bands down the window and across it.
    pub(super) fn shape(&self) -> (usize, usize) {
        (
            self.window.rows.len().div_ceil(self.band_rows),
            self.window.cols.len().div_ceil(self.band_cols),
        )
    }

    pub(crate) fn count(&self) -> usize {
        let (down, across) = self.shape();
        down * across
    }

    /// The first band, than which none is larger.
    pub(super) fn largest(&self) -> Window {
        self.span(0..1, 0..1)
    }

    /// The same for a `part` of the window, in bands that are no larger.
    pub(super) fn of_part(&self, part: Window) -> Self {
        let cols = self.band_cols.min(part.cols.len()).max(1);
        Self::new(part, self.largest().cells() / cols, cols)
    }

    pub(crate) fn band(&self, index: usize) -> Window {
        let across = self.shape().1;
        let (row, col) = (index / across, index % across);
        self.span(row..row + 1, col..col + 1)
    }

    /// The cells of a block of bands.
    pub(super) fn span(&self, down: Range<usize>, across: Range<usize>) -> Window {
        let cells = |bands: Range<usize>, size: usize, side: &Range<usize>| {
            side.start + bands.start * size..side.end.min(side.start + bands.end * size)
        };
        Window {
            rows: cells(down, self.band_rows, &self.window.rows),
            cols: cells(across, self.band_cols, &self.window.cols),
        }
    }
}
