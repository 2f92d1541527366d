//! Fits a grid to a picture, in bins: one for each cell, or for each pixel if those are fewer.

use super::canvas::Point;
use crate::grid::{Position, Shape};

/// The most pixels that a grid takes across and down, by default.
const ROOM: [usize; 2] = [900, 760];
/// Past this many pixels, text and markers grow with the map, as print needs.
const MOST_POINTS: f64 = 1100.0;
const LARGEST_CELL: f64 = 110.0;
/// A long strip is stretched to this width, so that it can be seen.
const NARROWEST: f64 = 24.0;

/// How a grid's cells fall on pixels. Pairs are across and then down.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(super) cells: [usize; 2],
    pub(super) pixels: [usize; 2],
    pub(super) bins: [usize; 2],
    /// The pixels in a point.
    pub(super) zoom: f64,
}

impl Frame {
    /// `aspect` is a cell's height over its width.
    pub(crate) fn new(shape: Shape, aspect: f64) -> Self {
        Self::fit(ROOM, LARGEST_CELL, shape, aspect)
    }

    /// A frame that fills `room`, as far as its proportions allow.
    pub(crate) fn within(room: [usize; 2], shape: Shape, aspect: f64) -> Self {
        Self::fit(room, f64::INFINITY, shape, aspect)
    }

    fn fit(room: [usize; 2], largest_cell: f64, shape: Shape, aspect: f64) -> Self {
        let cells = [shape.cols(), shape.rows()];
        let extent = [cells[0] as f64, cells[1] as f64 * aspect];
        let fit = (room[0] as f64 / extent[0]).min(room[1] as f64 / extent[1]).min(largest_cell);
        // Cells of a few pixels look uneven unless all have the same number.
        let fit = if fit >= 3.0 { fit.floor() } else { fit };
        let pixels = extent.map(|length| (length * fit).round().max(NARROWEST) as usize);
        let zoom = (pixels[0].max(pixels[1]) as f64 / MOST_POINTS).max(1.0);
        Self { cells, pixels, bins: [0, 1].map(|axis| cells[axis].min(pixels[axis])), zoom }
    }

    /// In points.
    pub(super) fn size(&self) -> Point {
        self.pixels.map(|pixels| pixels as f64 / self.zoom)
    }

    pub(super) fn bin_count(&self) -> usize {
        self.bins[0] * self.bins[1]
    }

    pub(super) fn is_reduced(&self) -> bool {
        self.bins != self.cells
    }

    /// The length of a cell's shorter side, in points.
    pub(super) fn cell_size(&self) -> f64 {
        let side = |axis: usize| self.size()[axis] / self.cells[axis] as f64;
        side(0).min(side(1))
    }

    pub(super) fn centre(&self, at: Position) -> Point {
        self.centre_of([at.col as f64, at.row as f64])
    }

    /// The centre of the cell in a column and a row, which may be outside the grid.
    pub(super) fn centre_of(&self, cell: [f64; 2]) -> Point {
        [0, 1].map(|axis| (cell[axis] + 0.5) * self.size()[axis] / self.cells[axis] as f64)
    }

    pub(super) fn centre_of_bin(&self, bin: usize) -> Point {
        let at = [bin % self.bins[0], bin / self.bins[0]];
        [0, 1].map(|axis| (at[axis] as f64 + 0.5) * self.size()[axis] / self.bins[axis] as f64)
    }

    pub(super) fn cells_per_point_across(&self) -> f64 {
        self.cells[0] as f64 / self.size()[0]
    }

    pub(super) fn bin_of_cell(&self, at: Position) -> usize {
        self.bin([at.col, at.row], self.cells)
    }

    pub(super) fn bin_of_pixel(&self, pixel: [usize; 2]) -> usize {
        self.bin(pixel, self.pixels)
    }

    /// The bin under a point of the map.
    pub(super) fn bin_at(&self, at: Point) -> usize {
        self.bin_of_pixel(
            [0, 1].map(|axis| ((at[axis] * self.zoom) as usize).min(self.pixels[axis] - 1)),
        )
    }

    fn bin(&self, at: [usize; 2], out_of: [usize; 2]) -> usize {
        let [across, down] = [0, 1].map(|axis| at[axis] * self.bins[axis] / out_of[axis]);
        down * self.bins[0] + across
    }

    /// How many cells a bin holds.
    pub(super) fn cells_in(&self, bin: usize) -> f64 {
        let at = [bin % self.bins[0], bin / self.bins[0]];
        let span = |axis| self.first_cell(axis, at[axis] + 1) - self.first_cell(axis, at[axis]);
        (span(0) * span(1)) as f64
    }

    /// The first column, or row, of the bins that are `bin` across, or down.
    pub(super) fn first_cell(&self, axis: usize, bin: usize) -> usize {
        (bin * self.cells[axis]).div_ceil(self.bins[axis])
    }
}
