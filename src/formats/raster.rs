//! A grid as a file holds it: with cells that may have no data, and perhaps a place on a map.

use anyhow::{Result, ensure};

use super::georeference::Georeference;
use crate::grid::{Cell, CellType, Cells, Grid, Position, Shape};

/// One band of a file.
#[derive(Clone, Debug)]
pub(crate) struct Raster {
    pub(crate) grid: Grid,
    /// The value that marks a cell with no data, as the grid's type rounds it. NaN always does.
    pub(crate) nodata: Option<f64>,
    pub(crate) georeference: Option<Georeference>,
}

impl From<Grid> for Raster {
    fn from(grid: Grid) -> Self {
        Self { grid, nodata: None, georeference: None }
    }
}

impl Raster {
    pub(crate) fn new<T: Cell>(shape: Shape, cells: Vec<T>) -> Result<Self> {
        Ok(Grid::new(shape.rows(), shape.cols(), cells)?.into())
    }

    /// A raster of zeros, which takes no memory whatever its size.
    pub(crate) fn zeros(shape: Shape) -> Result<Self> {
        Ok(Grid::sparse(shape.rows(), shape.cols(), 0.0, [])?.into())
    }

    pub(crate) fn with_nodata(self, nodata: Option<f64>) -> Self {
        Self { nodata: nodata.map(|value| self.as_stored(value)), ..self }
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

    /// Every cell, row by row, with `None` for no data.
    pub(crate) fn values(&self) -> impl Iterator<Item = Option<f64>> {
        cells_of(&self.grid)
            .map(|value| (!value.is_nan() && Some(value) != self.nodata).then_some(value))
    }

    /// The first cell with no data.
    pub(crate) fn first_gap(&self) -> Option<Position> {
        if self.nodata.is_none() && !self.cell_type().is_real() {
            return None;
        }
        self.values().position(|value| value.is_none()).map(|index| self.shape().position(index))
    }

    /// The grid with `filler` in the cells that have no data.
    pub(crate) fn filled<T: Cell>(&self, filler: T) -> Result<Grid> {
        let mut cells = self.grid.to_vec::<T>();
        for (cell, _) in cells.iter_mut().zip(self.values()).filter(|(_, value)| value.is_none()) {
            *cell = filler;
        }
        Ok(Self::new(self.shape(), cells)?.grid)
    }

    /// Refuses a raster whose cells are not those of `other`.
    pub(crate) fn check_lines_up(&self, other: &Self) -> Result<()> {
        let (mine, theirs) = (self.shape(), other.shape());
        ensure!(mine == theirs, "one has {mine} cells and the other {theirs}");
        match (&self.georeference, &other.georeference) {
            (Some(place), Some(other)) => place.check_lines_up(other, mine),
            _ => Ok(()),
        }
    }
}

/// Every cell of `grid`, row by row, without a copy of the whole.
pub(crate) fn cells_of(grid: &Grid) -> impl Iterator<Item = f64> {
    const RUN: usize = 4096;
    let cells = grid.shape().cells();
    (0..cells).step_by(RUN).flat_map(move |start| {
        let mut run = vec![0.0; RUN.min(cells - start)];
        grid.read(start, &mut run);
        run
    })
}
