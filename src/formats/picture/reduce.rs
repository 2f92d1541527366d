//! Fits a grid to a picture, and reduces its cells to bins: one for each cell, or for each pixel
//! if those are fewer.

use anyhow::Result;

use super::canvas::Point;
use crate::{
    formats::write::Sink,
    grid::{Position, Shape},
};

/// The most pixels that a grid takes across and down, by default.
const ROOM: [usize; 2] = [900, 760];
const LARGEST_CELL: f64 = 110.0;
/// A long strip is stretched to this width, so that it can be seen.
const NARROWEST: f64 = 24.0;

/// How a grid's cells fall on pixels. Pairs are across and then down.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    cells: [usize; 2],
    pub(super) pixels: [usize; 2],
    pub(super) bins: [usize; 2],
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
        let zoom = if fit >= 3.0 { fit.floor() } else { fit };
        let pixels = extent.map(|length| (length * zoom).round().max(NARROWEST) as usize);
        Self { cells, pixels, bins: [0, 1].map(|axis| cells[axis].min(pixels[axis])) }
    }

    pub(super) fn bin_count(&self) -> usize {
        self.bins[0] * self.bins[1]
    }

    pub(super) fn is_reduced(&self) -> bool {
        self.bins != self.cells
    }

    /// The length of a cell's shorter side, in pixels.
    pub(super) fn cell_size(&self) -> f64 {
        let side = |axis: usize| self.pixels[axis] as f64 / self.cells[axis] as f64;
        side(0).min(side(1))
    }

    pub(super) fn centre(&self, at: Position) -> Point {
        self.centre_of([at.col as f64, at.row as f64])
    }

    /// The centre of the cell in a column and a row, which may be outside the grid.
    pub(super) fn centre_of(&self, cell: [f64; 2]) -> Point {
        [0, 1].map(|axis| (cell[axis] + 0.5) * self.pixels[axis] as f64 / self.cells[axis] as f64)
    }

    pub(super) fn centre_of_bin(&self, bin: usize) -> Point {
        let at = [bin % self.bins[0], bin / self.bins[0]];
        [0, 1]
            .map(|axis| (at[axis] as f64 + 0.5) * self.pixels[axis] as f64 / self.bins[axis] as f64)
    }

    pub(super) fn cells_per_pixel_across(&self) -> f64 {
        self.cells[0] as f64 / self.pixels[0] as f64
    }

    pub(super) fn bin_of_cell(&self, at: Position) -> usize {
        self.bin([at.col, at.row], self.cells)
    }

    pub(super) fn bin_of_pixel(&self, pixel: [usize; 2]) -> usize {
        self.bin(pixel, self.pixels)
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

    fn first_cell(&self, axis: usize, bin: usize) -> usize {
        (bin * self.cells[axis]).div_ceil(self.bins[axis])
    }
}

/// What is left of a grid's values, bin by bin.
pub(crate) struct Reduced {
    frame: Frame,
    bins: Vec<Bin>,
    cells_written: usize,
}

#[derive(Clone, Copy, Default)]
struct Bin {
    count: f64,
    sum: f64,
    last: f64,
}

impl Reduced {
    pub(crate) fn new(frame: Frame) -> Self {
        Self { frame, bins: vec![Bin::default(); frame.bin_count()], cells_written: 0 }
    }

    /// Gives one cell a value, in any order.
    pub(crate) fn add(&mut self, at: Position, value: f64) {
        self.bins[self.frame.bin_of_cell(at)].add(value);
    }

    pub(super) fn sum(&self, bin: usize) -> f64 {
        self.bins[bin].sum
    }

    pub(super) fn mean(&self, bin: usize) -> Option<f64> {
        self.sample(bin).map(|_| self.bins[bin].sum / self.bins[bin].count)
    }

    /// One of a bin's values.
    pub(super) fn sample(&self, bin: usize) -> Option<f64> {
        (self.bins[bin].count > 0.0).then_some(self.bins[bin].last)
    }

    /// The share of a bin's cells that have a value.
    pub(super) fn share(&self, bin: usize) -> f64 {
        self.bins[bin].count / self.frame.cells_in(bin)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bins.iter().all(|bin| bin.count == 0.0)
    }
}

impl Bin {
    fn add(&mut self, value: f64) {
        if value.is_finite() {
            *self = Self { count: self.count + 1.0, sum: self.sum + value, last: value };
        }
    }
}

impl Sink for Reduced {
    fn write(&mut self, mut cells: &[f64]) -> Result<()> {
        let (frame, cols) = (self.frame, self.frame.cells[0]);
        while !cells.is_empty() {
            let at = Position::new(self.cells_written / cols, self.cells_written % cols);
            let bin = frame.bin_of_cell(at);
            let room = frame.first_cell(0, bin % frame.bins[0] + 1) - at.col;
            let run;
            (run, cells) = cells.split_at(room.min(cells.len()));
            run.iter().for_each(|&cell| self.bins[bin].add(cell));
            self.cells_written += run.len();
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_any_length_fall_in_the_bins_of_their_cells() {
        let shape = Shape::new(97, 2113).unwrap();
        let frame = Frame::new(shape, 1.0);
        let cells: Vec<f64> = (0..shape.cells()).map(|index| (index % 1013) as f64).collect();
        let (mut streamed, mut plain) = (Reduced::new(frame), Reduced::new(frame));
        cells.chunks(777).for_each(|run| streamed.write(run).unwrap());
        cells.iter().enumerate().for_each(|(index, &cell)| plain.add(shape.position(index), cell));
        assert!(frame.is_reduced());
        for bin in 0..frame.bin_count() {
            assert_eq!((streamed.sum(bin), streamed.share(bin)), (plain.sum(bin), 1.0));
        }
    }
}
