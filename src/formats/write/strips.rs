//! A GeoTIFF's strips: cells wait until they make a batch, which all cores pack and deflate.

use std::io::{self, Write};

use flate2::{Compression, write::ZlibEncoder};
use rayon::prelude::*;

use super::{cell_deflate, layer::Layer};
use crate::{
    formats::tiff_codec::Predictor,
    grid::{CellType, Grid},
};

/// A strip is about this long, so that it stays in a core's cache from packing to deflating.
const STRIP_BYTES: usize = 1 << 18;
pub(super) const BATCH_BYTES: usize = 32 * STRIP_BYTES;

/// Cells as they arrived.
pub(super) enum Part {
    Packed(Vec<u8>),
    Tile(Grid),
}

pub(super) struct Strips {
    pub(super) layer: Layer,
    pub(super) rows_per_strip: usize,
    pub(super) predictor: Predictor,
    /// Each with where it ends among the bytes of the whole grid.
    waiting: Vec<(Part, usize)>,
    /// The bytes that have arrived, and those that have been deflated.
    arrived: usize,
    taken: usize,
}

/// A core's buffers, for a strip's cells and for their stream.
type Scratch = (Vec<u8>, Vec<u8>);

impl Strips {
    pub(super) fn new(layer: Layer) -> Self {
        let row_bytes = layer.cell_type.row_bytes(layer.shape.cols());
        let rows_per_strip = STRIP_BYTES.div_ceil(row_bytes).min(layer.shape.rows());
        let predictor = match layer.cell_type {
            // Older readers cannot take differences of 64 bits, and reals are yet to be seen.
            CellType::Int64 | CellType::Float32 | CellType::Float64 => Predictor::None,
            _ => Predictor::Horizontal,
        };
        Self { layer, rows_per_strip, predictor, waiting: Vec::new(), arrived: 0, taken: 0 }
    }

    fn row_bytes(&self) -> usize {
        self.layer.cell_type.row_bytes(self.layer.shape.cols())
    }

    fn strip_bytes(&self) -> usize {
        self.rows_per_strip * self.row_bytes()
    }

    fn length(&self, part: &Part) -> usize {
        match part {
            Part::Packed(bytes) => bytes.len(),
            Part::Tile(tile) => self.layer.cell_type.grid_bytes(tile.shape()),
        }
    }

    pub(super) fn add(&mut self, part: Part) {
        self.arrived += self.length(&part);
        self.waiting.push((part, self.arrived));
    }

    /// The bytes of the whole strips that wait.
    pub(super) fn ready_bytes(&self) -> usize {
        (self.arrived - self.taken) / self.strip_bytes() * self.strip_bytes()
    }

    /// Deflates the whole strips that wait, and the rest too if they are the `last`.
    pub(super) fn take(&mut self, last: bool) -> io::Result<Vec<Vec<u8>>> {
        let end = if last { self.arrived } else { self.taken + self.ready_bytes() };
        let starts: Vec<_> = (self.taken..end).step_by(self.strip_bytes()).collect();
        if self.taken == 0 && self.layer.cell_type.is_real() && !starts.is_empty() {
            self.predictor = self.predictor_for_reals(starts[starts.len() / 2])?;
        }
        let deflate = |scratch: &mut _, start| self.deflate(start, self.predictor, scratch);
        let strips =
            starts.into_par_iter().with_min_len(4).map_init(Scratch::default, deflate).collect();
        self.taken = end;
        self.waiting.retain(|&(_, part_end)| part_end > end);
        strips
    }

    /// None for reals that repeat, as on open ground. Those that do not, as over costs, are worth
    /// the slower way: it saves a fifth of the strip at `start`, or that would grow without it.
    fn predictor_for_reals(&self, start: usize) -> io::Result<Predictor> {
        let scratch = &mut Scratch::default();
        let plain = self.deflate(start, Predictor::None, scratch)?.len();
        let predicted = self.deflate(start, Predictor::FloatingPoint, scratch)?.len();
        let is_worth_it = plain > scratch.0.len() || plain > predicted + scratch.0.len() / 5;
        Ok(if is_worth_it { Predictor::FloatingPoint } else { Predictor::None })
    }

    /// Fills `out` with the grid's bytes from `start` on.
    fn pack(&self, mut start: usize, mut out: &mut [u8]) {
        let first = self.waiting.partition_point(|&(_, end)| end <= start);
        for (part, end) in &self.waiting[first..] {
            if out.is_empty() {
                break;
            }
            let skipped = self.length(part) - (end - start);
            let run;
            (run, out) = out.split_at_mut(out.len().min(end - start));
            match part {
                Part::Packed(bytes) => run.copy_from_slice(&bytes[skipped..][..run.len()]),
                Part::Tile(tile) => {
                    let cells = skipped / self.layer.cell_type.row_bytes(1);
                    self.layer.pack_tile(tile, cells, self.layer.nodata, run);
                }
            }
            start = *end;
        }
    }

    fn deflate(
        &self,
        start: usize,
        predictor: Predictor,
        scratch: &mut Scratch,
    ) -> io::Result<Vec<u8>> {
        let (strip, stream) = scratch;
        strip.resize(self.strip_bytes().min(self.arrived - start), 0);
        self.pack(start, strip);
        match (self.layer.cell_type, predictor) {
            (CellType::Float32, Predictor::None) => Ok(cell_deflate::deflate::<4>(strip, stream)),
            (CellType::Float64, Predictor::None) => Ok(cell_deflate::deflate::<8>(strip, stream)),
            (cell_type, _) => {
                let rows = strip.chunks_exact_mut(self.row_bytes());
                rows.for_each(|row| predictor.apply(row, cell_type.row_bytes(1)));
                // The next level takes up to five times as long, for a file that is little smaller.
                let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
                encoder.write_all(strip)?;
                encoder.finish()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Shape;

    #[test]
    fn only_reals_that_do_not_repeat_are_predicted() {
        let predictor = |cell: fn(u32) -> f64| {
            let shape = Shape::new(4, 1000).unwrap();
            let mut strips = Strips::new(Layer::new(shape, CellType::Float64, None, None));
            strips.add(Part::Tile(Grid::new(4, 1000, (0..4000).map(cell).collect()).unwrap()));
            strips.take(true).unwrap();
            strips.predictor
        };
        assert!(predictor(|index| f64::from(index.pow(2) % 4001 % 97).sqrt()) == Predictor::None);
        assert!(predictor(|index| f64::from(index).sqrt()) == Predictor::FloatingPoint);
    }
}
