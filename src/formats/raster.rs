//! A grid as a file holds it: with cells that may have no data, and perhaps a place on a map.

use std::ops::RangeInclusive;

use anyhow::Result;
use rayon::prelude::*;

use super::{georeference::Georeference, memory};
use crate::grid::{
    Cell, CellType, Cells, Convert, Grid, Position, Sealed, Shape, unpack, with_cell_type,
};

/// The cells that one core takes at a time.
const RUN: usize = 1 << 16;

/// One band of a file.
#[derive(Clone, Debug)]
pub(crate) struct Raster {
    pub(crate) grid: Grid,
    /// The value that marks a cell with no data, as the grid's type rounds it. NaN always does.
    pub(crate) nodata: Option<f64>,
    pub(crate) georeference: Option<Georeference>,
    /// The scale and the offset that turn a stored value into an amount.
    pub(crate) rescale: Option<[f64; 2]>,
    /// Of the amounts, in the file's own words.
    pub(crate) unit: Option<String>,
}

impl From<Grid> for Raster {
    fn from(grid: Grid) -> Self {
        Self { grid, nodata: None, georeference: None, rescale: None, unit: None }
    }
}

impl Raster {
    pub(crate) fn new<T: Cell>(shape: Shape, cells: Vec<T>) -> Result<Self> {
        Ok(Grid::new(shape.rows(), shape.cols(), cells)?.into())
    }

    pub(crate) fn with_nodata(self, nodata: Option<f64>) -> Self {
        // The largest single, spelt with few digits, may round to infinity.
        let stored = |value: f64| match self.as_stored(value) {
            stored if stored.is_infinite() && value.is_finite() => {
                f64::from(f32::MAX).copysign(value)
            }
            stored => stored,
        };
        Self { nodata: nodata.map(stored), ..self }
    }

    pub(crate) fn shape(&self) -> Shape {
        self.grid.shape()
    }

    pub(crate) fn cell_type(&self) -> CellType {
        match self.grid.cells() {
            Cells::Packed { cell_type, .. } => *cell_type,
            _ => CellType::Float64,
        }
    }

    /// What a cell holds where the file's author wrote `value`.
    pub(crate) fn as_stored(&self, value: f64) -> f64 {
        if self.cell_type() == CellType::Float32 { f64::from(value as f32) } else { value }
    }

    /// The values that stand for no data. A real one is often spelt with too few digits, so GDAL
    /// allows it four of single precision's last places, and takes that type's extremes for alike.
    fn gaps(&self) -> RangeInclusive<f64> {
        const NEAR_LARGEST: f64 = 3.399e38;
        let largest = f64::from(f32::MAX) * (1.0 + 1e-5);
        match self.nodata {
            None => f64::NAN..=f64::NAN,
            Some(nodata) if !self.cell_type().is_real() || nodata.is_infinite() => nodata..=nodata,
            Some(nodata) if (NEAR_LARGEST..largest).contains(&nodata) => NEAR_LARGEST..=largest,
            Some(nodata) if (NEAR_LARGEST..largest).contains(&-nodata) => -largest..=-NEAR_LARGEST,
            Some(nodata) => {
                let slack = nodata.abs() * 4.0 * f64::from(f32::EPSILON);
                nodata - slack..=nodata + slack
            }
        }
    }

    /// From a stored value to itself, or to `None` for no data.
    fn reading(&self) -> impl Fn(f64) -> Option<f64> + Sync + Send + use<> {
        let gaps = self.gaps();
        move |value| (!value.is_nan() && !gaps.contains(&value)).then_some(value)
    }

    /// One cell, or `None` for no data.
    pub(crate) fn value(&self, at: Position) -> Option<f64> {
        self.grid.get(at).and_then(self.reading())
    }

    /// Every cell, row by row, with `None` for no data.
    pub(crate) fn values(&self) -> impl Iterator<Item = Option<f64>> {
        cells_of(&self.grid).map(self.reading())
    }

    /// Gives a function that fills a run, from an index on, with `each` of its cells. Where there
    /// are few possible values, `each` is tried once on every one of them.
    fn mapper<T: Cell>(
        &self,
        each: impl Fn(Option<f64>) -> T + Sync + Send,
    ) -> impl Fn(usize, &mut [T]) + Sync + Send {
        let reading = self.reading();
        let each = move |value: f64| each(reading(value));
        let is_large = self.shape().cells() > RUN;
        let table: Vec<T> = match self.cell_type() {
            CellType::Uint8 => (0..=u8::MAX).map(|cell| each(cell.into())).collect(),
            CellType::Uint16 if is_large => (0..=u16::MAX).map(|cell| each(cell.into())).collect(),
            CellType::Int16 if is_large => {
                (0..=u16::MAX).map(|cell| each((cell as i16).into())).collect()
            }
            _ => Vec::new(),
        };
        move |start, out| match self.grid.cells() {
            Cells::Packed { data, .. } if let Some(table) = table.as_array::<256>() => {
                let cells = out.iter_mut().zip(&data[start..]);
                cells.for_each(|(slot, &cell)| *slot = table[usize::from(cell)]);
            }
            Cells::Packed { data, .. } if let Some(table) = table.as_array::<65536>() => {
                let cells = out.iter_mut().zip(unpack::<u16>(&data[2 * start..]));
                cells.for_each(|(slot, cell)| *slot = table[usize::from(cell)]);
            }
            _ => self.grid.convert(start, out, Through(&each)),
        }
    }

    /// `each` of every cell, row by row, on all cores. It may be tried on values that no cell has.
    pub(crate) fn map<T: Cell>(&self, each: impl Fn(Option<f64>) -> T + Sync) -> Result<Vec<T>> {
        let (fill, mut cells) = (self.mapper(&each), memory::zeroed(self.shape().cells())?);
        cells.par_chunks_mut(RUN).enumerate().for_each(|(index, run)| fill(index * RUN, run));
        Ok(cells)
    }

    /// The same raster with `each` of its cells, where NaN is no data.
    pub(crate) fn with_values(self, each: impl Fn(f64) -> f64 + Sync) -> Result<Self> {
        let grid = Self::new(self.shape(), self.map(|value| value.map_or(f64::NAN, &each))?)?.grid;
        Ok(Self { grid, nodata: None, rescale: None, ..self })
    }

    fn copy_cells<T: Cell>(&self) -> Result<Vec<T>> {
        let mut cells = memory::zeroed(self.shape().cells())?;
        self.grid.read(0, &mut cells);
        Ok(cells)
    }

    /// For each run of cells, what `sum_up` makes of its start and of 1 where the `test` holds.
    fn tested<R: Send>(
        &self,
        test: impl Fn(Option<f64>) -> bool + Sync + Send,
        sum_up: impl Fn(usize, &[u8]) -> R + Sync + Send,
    ) -> impl IndexedParallelIterator<Item = R> {
        let (fill, cells) = (self.mapper(move |value| u8::from(test(value))), self.shape().cells());
        (0..cells).into_par_iter().step_by(RUN).map_init(Vec::new, move |run, start| {
            run.resize(RUN.min(cells - start), 0);
            fill(start, run);
            sum_up(start, run)
        })
    }

    /// How many cells pass the `test`.
    pub(crate) fn count(&self, test: impl Fn(Option<f64>) -> bool + Sync) -> usize {
        let ones = |_, run: &[u8]| run.iter().map(|&one| u32::from(one)).sum::<u32>() as usize;
        self.tested(&test, ones).sum()
    }

    /// The first cell that passes the `test`.
    pub(crate) fn position(&self, test: impl Fn(Option<f64>) -> bool + Sync) -> Option<Position> {
        let first = |start, run: &[u8]| {
            run.contains(&1).then(|| start + run.iter().take_while(|&&one| one == 0).count())
        };
        let index = self.tested(&test, first).find_map_first(|found| found)?;
        Some(self.shape().position(index))
    }

    /// The first cell with no data.
    pub(crate) fn first_gap(&self) -> Option<Position> {
        if self.nodata.is_none() && !self.cell_type().is_real() {
            return None;
        }
        self.position(|value| value.is_none())
    }

    /// The grid with `filler` in the cells that have no data.
    pub(crate) fn filled<T: Cell>(&self, filler: T) -> Result<Grid> {
        if self.cell_type() != CellType::Int64 {
            let cells = self.map(|value| value.map_or(filler, T::from_real))?;
            return Ok(Self::new(self.shape(), cells)?.grid);
        }
        // A double would round those past 2^53.
        let mut cells = self.copy_cells::<T>()?;
        for (cell, _) in cells.iter_mut().zip(self.values()).filter(|(_, value)| value.is_none()) {
            *cell = filler;
        }
        Ok(Self::new(self.shape(), cells)?.grid)
    }

    /// As [`Self::filled`], but the grid as it is if it has no gap, and else in single precision if
    /// that is exact.
    pub(crate) fn filled_compactly(&self, filler: f32) -> Result<Grid> {
        if self.first_gap().is_none() {
            return Ok(self.grid.clone());
        }
        // The contract takes no whole number past 2^24 in single precision.
        let is_single =
            |value: f64| f64::from(value as f32) == value && value.abs() <= 16_777_216.0;
        let needs_double = self.cell_type() != CellType::Float32
            && self.position(|value| value.is_some_and(|value| !is_single(value))).is_some();
        if needs_double { self.filled(f64::from(filler)) } else { self.filled(filler) }
    }

    /// The amounts that the stored values stand for. Classes are to be left as they are stored.
    pub(crate) fn into_amounts(self) -> Result<Self> {
        let Some([scale, offset]) = self.rescale else { return Ok(self) };
        self.with_values(|value| value * scale + offset)
    }

    /// With no data wherever `mask`, which has the same shape, is 0.
    pub(crate) fn masked(self, mask: Grid) -> Result<Self> {
        self.hiding(Self::from(mask).map(|value| u8::from(value == Some(0.0)))?)
    }

    /// With no data in the cells whose values pass the `test`, as well.
    pub(crate) fn without(self, test: impl Fn(f64) -> bool + Sync) -> Result<Self> {
        let hidden = self.map(|value| u8::from(value.is_some_and(&test)))?;
        self.hiding(hidden)
    }

    fn hiding(self, hidden: Vec<u8>) -> Result<Self> {
        if !hidden.contains(&1) {
            return Ok(self);
        }
        with_cell_type!(self.cell_type(),
            T => {
                let held = self.nodata.filter(|&nodata| T::from_real(nodata).real() == nodata);
                let is_free = |mark: &f64| self.position(|value| value == Some(*mark)).is_none();
                let extremes = [f64::NEG_INFINITY, f64::INFINITY].map(|end| T::from_real(end).real());
                let free = || extremes.into_iter().filter(|&end| end != 0.0).find(is_free);
                match held.or_else(|| if T::TYPE.is_real() { Some(f64::NAN) } else { free() }) {
                    Some(mark) => self.hide(self.copy_cells::<T>()?, &hidden, mark),
                    None if size_of::<T>() <= 2 => self.hide(self.copy_cells::<f32>()?, &hidden, f64::NAN),
                    None => self.hide(self.copy_cells::<f64>()?, &hidden, f64::NAN),
                }
            },
            Bit => unreachable!("single bits are read as bytes"),
        )
    }

    fn hide<T: Cell>(&self, mut cells: Vec<T>, hidden: &[u8], mark: f64) -> Result<Self> {
        let stored = T::from_real(mark);
        for (cell, &is_hidden) in cells.iter_mut().zip(hidden) {
            *cell = if is_hidden == 1 { stored } else { *cell };
        }
        let nodata = if mark.is_nan() { self.nodata } else { Some(mark) };
        Ok(Self { grid: Self::new(self.shape(), cells)?.grid, nodata, ..self.clone() })
    }

    /// The same map, with its rows from north to south and its columns from west to east.
    pub(crate) fn turned_north_up(self) -> Result<Self> {
        let Some(place) = &self.georeference else { return Ok(self) };
        let (shape, [width, height]) = (self.shape(), place.step);
        let (near, far) = (place.corner, place.far_corner(shape));
        let corner = [near[0].min(far[0]), near[1].max(far[1])];
        let place = Georeference::new(corner, [width.abs(), -height.abs()], place.crs.clone())?;
        let turned = with_cell_type!(self.cell_type(),
            T => {
                let mut cells = self.copy_cells::<T>()?;
                if height > 0.0 {
                    cells.reverse();
                }
                if (height > 0.0) != (width < 0.0) {
                    cells.chunks_mut(shape.cols()).for_each(<[T]>::reverse);
                }
                Self::new(shape, cells)?
            },
            Bit => unreachable!("single bits are read as bytes"),
        );
        Ok(Self { grid: turned.grid, georeference: Some(place), ..self })
    }
}

/// A conversion of cells by a function of their values.
struct Through<'a, F>(&'a F);

impl<F> Clone for Through<'_, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Through<'_, F> {}

impl<U, F: Fn(f64) -> U> Convert<U> for Through<'_, F> {
    #[inline(always)]
    fn convert<T: Cell>(self, cell: T) -> U {
        self.0(cell.real())
    }
}

/// Every cell of `grid`, row by row, without a copy of the whole.
pub(crate) fn cells_of(grid: &Grid) -> impl Iterator<Item = f64> {
    let cells = grid.shape().cells();
    (0..cells).step_by(RUN).flat_map(move |start| {
        let mut run = vec![0.0; RUN.min(cells - start)];
        grid.read(start, &mut run);
        run
    })
}
