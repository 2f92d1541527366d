//! A grid that is about to be written, and what takes its cells.

use anyhow::Result;

use crate::{
    formats::georeference::Georeference,
    grid::{Cell, CellType, Convert, Grid, Sealed, Shape, with_cell_type},
};

pub(super) const USUAL_NODATA: f64 = -9999.0;

/// Takes a grid's cells row by row, in runs of any length. A cell with no value is infinite.
pub(crate) trait Sink {
    fn write(&mut self, cells: &[f64]) -> Result<()>;

    /// The same for a tile's cells as the service sends them, in which one with no value is
    /// negative or the largest of its type.
    fn write_grid(&mut self, tile: &Grid) -> Result<()> {
        let mut cells = vec![0.0; tile.shape().cells()];
        tile.convert(0, &mut cells, Marked(f64::INFINITY));
        self.write(&cells)
    }

    /// Completes the file, after the last cell.
    fn finish(&mut self) -> Result<()>;

    /// Writes a grid that is held whole, and completes the file.
    fn write_whole(&mut self, grid: &Grid) -> Result<()> {
        const RUN: usize = 1 << 16;
        let (cells, mut run) = (grid.shape().cells(), vec![0.0; RUN]);
        for start in (0..cells).step_by(RUN) {
            let run = &mut run[..RUN.min(cells - start)];
            grid.read(start, run);
            self.write(run)?;
        }
        self.finish()
    }
}

/// A grid that is about to be written.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) shape: Shape,
    pub(crate) cell_type: CellType,
    /// What stands for no value in CSV and `.npy`, which cannot declare one.
    pub(crate) blank: f64,
    /// What stands for no value in rasters, which declare it.
    pub(crate) nodata: f64,
    pub(crate) georeference: Option<Georeference>,
}

impl Layer {
    /// A layer of values from 0 up. It keeps the input's nodata if no value can equal that.
    pub(crate) fn new(
        shape: Shape,
        cell_type: CellType,
        georeference: Option<Georeference>,
        input_nodata: Option<f64>,
    ) -> Self {
        // What a value becomes in this type, and the contract's mark for "not reached".
        let (stored, blank): (fn(f64) -> f64, f64) = with_cell_type!(cell_type,
            T => (|value| T::from_real(value).real(), T::MARK.real()),
            Bit => unreachable!("no answer is packed in bits"),
        );
        let is_free = |nodata: &f64| {
            (*nodata < 0.0 && stored(*nodata) == *nodata) || stored(*nodata).is_nan()
        };
        let nodata = input_nodata.into_iter().chain([USUAL_NODATA]).find(is_free).unwrap_or(blank);
        Self { shape, cell_type, blank, nodata, georeference }
    }

    /// `cells` as little-endian bytes, with `absent` where they have no value.
    pub(super) fn pack(&self, cells: &[f64], absent: f64) -> Vec<u8> {
        let cells = cells.iter().map(|&cell| if cell.is_finite() { cell } else { absent });
        with_cell_type!(self.cell_type,
            T => bytemuck::pod_collect_to_vec(&cells.map(T::from_real).collect::<Vec<_>>()),
            Bit => unreachable!("no answer is packed in bits"),
        )
    }

    /// The same for the cells of a `tile` from index `start` on, as many as fill `out`.
    pub(super) fn pack_tile(&self, tile: &Grid, start: usize, absent: f64, out: &mut [u8]) {
        /// Cells go by way of a buffer that is aligned, and stays in the nearest cache.
        const RUN: usize = 2048;
        with_cell_type!(self.cell_type,
            T => {
                let mut run = [T::from_real(0.0); RUN];
                for (index, out) in out.chunks_mut(size_of_val(&run)).enumerate() {
                    let run = &mut run[..out.len() / size_of::<T>()];
                    tile.convert(start + index * RUN, run, Marked(T::from_real(absent)));
                    out.copy_from_slice(bytemuck::cast_slice(run));
                }
            },
            Bit => unreachable!("no answer is packed in bits"),
        )
    }
}

/// The conversion that gives this for a tile's cell that has no value.
#[derive(Clone, Copy)]
struct Marked<U>(U);

impl<U: Cell> Convert<U> for Marked<U> {
    #[inline(always)]
    fn convert<T: Cell>(self, cell: T) -> U {
        let value = match (T::TYPE, U::TYPE) {
            (from, to) if from == to => bytemuck::cast(cell),
            _ => U::from_real(cell.real()),
        };
        if cell >= T::zeroed() && cell < T::MARK { value } else { self.0 }
    }
}
