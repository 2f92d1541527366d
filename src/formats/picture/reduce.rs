//! Reduces a grid's cells, as they arrive, to one value for each bin of a picture.

use anyhow::Result;

use super::{frame::Frame, memory};
use crate::{formats::write::Sink, grid::Position};

/// Fills a run along a row with a grid's values, from a cell on.
pub(crate) type CellsOf<'a> = &'a dyn Fn(Position, &mut [f64]);

/// What is left of a grid's values, which are from 0 up.
pub(crate) struct Reduced {
    frame: Frame,
    /// Whether the values only name something, so that they have no mean.
    are_labels: bool,
    /// NaN where no cell has a value.
    values: Vec<f32>,
    /// The sum and the count of each bin in the row that is being filled.
    open_row: Vec<[f64; 2]>,
    cells_written: usize,
}

impl Reduced {
    /// Keeps the mean of each bin.
    pub(crate) fn means(frame: Frame) -> Result<Self> {
        let (values, open_row) =
            (memory::zeroed(frame.bin_count())?, vec![[0.0; 2]; frame.bins[0]]);
        Ok(Self { frame, are_labels: false, values, open_row, cells_written: 0 })
    }

    /// Keeps one value of each bin.
    pub(crate) fn labels(frame: Frame) -> Result<Self> {
        Ok(Self { are_labels: true, ..Self::means(frame)? })
    }

    /// Takes in a whole grid, which `read` gives by runs along its rows.
    pub(super) fn filled_by(mut self, read: CellsOf) -> Result<Self> {
        const RUN: usize = 4096;
        let ([cols, rows], mut run) = (self.frame.cells, [0.0; RUN]);
        for (row, col) in
            (0..rows).flat_map(|row| (0..cols).step_by(RUN).map(move |col| (row, col)))
        {
            let run = &mut run[..RUN.min(cols - col)];
            read(Position::new(row, col), run);
            self.write(run)?;
        }
        Ok(self)
    }

    /// Makes each value a percentage of `whole`'s, or none where that is 0.
    pub(super) fn into_percent_of(mut self, whole: Self) -> Self {
        for (part, whole) in self.values.iter_mut().zip(whole.values) {
            *part = (100.0 * (*part / whole)).clamp(0.0, 100.0);
        }
        self
    }

    pub(super) fn get(&self, bin: usize) -> Option<f64> {
        Some(self.values[bin].into()).filter(|value: &f64| !value.is_nan())
    }

    pub(super) fn all(&self) -> impl Iterator<Item = f64> {
        (0..self.values.len()).filter_map(|bin| self.get(bin))
    }

    /// The value that about this `share` of those above 0 are at or below; for all, the greatest.
    pub(super) fn quantile(&self, share: f64) -> Option<f64> {
        const SAMPLE: usize = 1 << 16;
        let positive = || self.all().filter(|&value| value > 0.0);
        if share == 1.0 {
            return positive().reduce(f64::max);
        }
        let mut sample: Vec<_> = positive().step_by(positive().count() / SAMPLE + 1).collect();
        sample.sort_by(f64::total_cmp);
        sample.get((share * sample.len() as f64) as usize).copied()
    }
}

impl Sink for Reduced {
    fn write(&mut self, mut cells: &[f64]) -> Result<()> {
        let (frame, cols) = (self.frame, self.frame.cells[0]);
        while !cells.is_empty() {
            let at = Position::new(self.cells_written / cols, self.cells_written % cols);
            let bin = frame.bin_of_cell(at);
            let (down, across) = (bin / frame.bins[0], bin % frame.bins[0]);
            let run;
            (run, cells) =
                cells.split_at((frame.first_cell(0, across + 1) - at.col).min(cells.len()));
            self.cells_written += run.len();

            let open = &mut self.open_row[across];
            for &cell in run.iter().filter(|cell| cell.is_finite()) {
                *open = if self.are_labels { [cell, 1.0] } else { [open[0] + cell, open[1] + 1.0] };
            }
            if self.cells_written == frame.first_cell(1, down + 1) * cols {
                let row = &mut self.values[down * frame.bins[0]..];
                for (value, open) in row.iter_mut().zip(&mut self.open_row) {
                    let [sum, count] = std::mem::take(open);
                    *value = ((sum / count) as f32).clamp(0.0, f32::MAX);
                }
            }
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
    use crate::grid::Shape;

    #[test]
    fn runs_of_any_length_fall_in_the_bins_of_their_cells() {
        let shape = Shape::new(97, 2113).unwrap();
        let frame = Frame::new(shape, 1.0);
        let cell =
            |index: usize| if index % 50 < 9 { f64::INFINITY } else { (index % 1013) as f64 };
        let cells: Vec<_> = (0..shape.cells()).map(cell).collect();
        let (mut streamed, mut plain) =
            (Reduced::means(frame).unwrap(), vec![vec![]; frame.bin_count()]);
        cells.chunks(777).for_each(|run| streamed.write(run).unwrap());
        for (index, &cell) in cells.iter().enumerate().filter(|(_, cell)| cell.is_finite()) {
            plain[frame.bin_of_cell(shape.position(index))].push(cell);
        }
        assert!(frame.is_reduced());
        for (bin, cells) in plain.iter().enumerate() {
            let mean = || f64::from((cells.iter().sum::<f64>() / cells.len() as f64) as f32);
            assert_eq!(streamed.get(bin), (!cells.is_empty()).then(mean));
        }
    }
}
