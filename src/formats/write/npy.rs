//! NumPy's `.npy` files.

use std::io::Write;

use anyhow::Result;
use npyz::{WriteOptions, WriterBuilder};

use super::layer::{Layer, Sink};
use crate::grid::{Grid, with_cell_type};

pub(super) struct Writer<W> {
    out: W,
    layer: Layer,
}

impl<W: Write> Writer<W> {
    pub(super) fn new(out: W, layer: Layer) -> Result<Self> {
        let dtype = with_cell_type!(layer.cell_type,
            T => <T as npyz::AutoSerialize>::default_dtype(),
            Bit => unreachable!("no answer is packed in bits"),
        );
        let shape = [layer.shape.rows() as u64, layer.shape.cols() as u64];
        let out = WriteOptions::new_header_only()
            .dtype(dtype)
            .shape(&shape)
            .writer(out)
            .write_header_only()?;
        Ok(Self { out, layer })
    }
}

impl<W: Write> Sink for Writer<W> {
    fn write(&mut self, cells: &[f64]) -> Result<()> {
        Ok(self.out.write_all(&self.layer.pack(cells, self.layer.blank))?)
    }

    fn write_grid(&mut self, tile: &Grid) -> Result<()> {
        const RUN: usize = 1 << 15;
        let (cells, size) = (tile.shape().cells(), self.layer.cell_type.row_bytes(1));
        let mut run = vec![0; RUN.min(cells) * size];
        for start in (0..cells).step_by(RUN) {
            let run = &mut run[..RUN.min(cells - start) * size];
            self.layer.pack_tile(tile, start, self.layer.blank, run);
            self.out.write_all(run)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}
