//! A grid, and the forms that its cells are stored in.

use std::sync::Arc;

use bytes::Bytes;

use super::{
    cell::{Cell, CellType},
    error::GridError,
    facts::Facts,
    geometry::{Position, Shape},
};
use crate::Error;

/// A rectangle of numbers. Cloning a dense grid shares its cells.
///
/// ```
/// use gridsolve::grid::{Grid, Position};
///
/// let grid = Grid::new(2, 3, vec![2_u8, 5, 4, 1, 5, 1])?;
/// assert_eq!(grid.get(Position::new(0, 2)), Some(4.0));
/// # Ok::<(), gridsolve::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub(super) shape: Shape,
    pub(super) cells: Cells,
    /// Only a named grid has them.
    facts: Option<Arc<Facts>>,
}

/// How a grid's cells are stored.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cells {
    /// Every cell, row by row. `data` has the exact length, and any alignment.
    Packed { cell_type: CellType, data: Bytes },
    /// `listed` holds (index, value), sorted by index, with no index twice.
    Sparse { listed: Vec<(usize, f64)>, fill: f64 },
    /// As `Packed`, but a cell that holds `nodata` or NaN reads as `fill`. So one copy of a named
    /// grid serves as costs, zones or heights, which each mark a gap in their own way.
    Gapped { cell_type: CellType, data: Bytes, nodata: f64, fill: f64 },
}

/// Lends a vector's memory to `Bytes`.
struct Owner<T>(Vec<T>);

impl<T: Cell> AsRef<[u8]> for Owner<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl Grid {
    /// A grid of `values`, row by row.
    pub fn new<T: Cell>(rows: usize, cols: usize, values: Vec<T>) -> Result<Self, GridError> {
        let shape = Shape::new(rows, cols)?;
        if values.len() != shape.cells() {
            let (has, needs) = (values.len(), shape.cells());
            return Err(GridError(format!("has {has} values, but {shape} needs {needs}")));
        }
        Self::packed(rows, cols, T::TYPE, Bytes::from_owner(Owner(values)))
    }

    /// A grid of little-endian cells, row by row.
    pub fn packed(
        rows: usize,
        cols: usize,
        cell_type: CellType,
        data: Bytes,
    ) -> Result<Self, GridError> {
        let shape = Shape::new(rows, cols)?;
        let (has, needs) = (data.len(), cell_type.grid_bytes(shape));
        if has != needs {
            let name = cell_type.name();
            return Err(GridError(format!("has {has} bytes, but {shape} of {name} needs {needs}")));
        }
        Ok(Self { shape, cells: Cells::Packed { cell_type, data }, facts: None })
    }

    /// A grid that holds `fill` in every cell but the `listed` ones, which may come in any order.
    ///
    /// ```
    /// use gridsolve::grid::{Grid, Position};
    ///
    /// let city = Grid::sparse(1 << 20, 1 << 20, 0.0, [(Position::new(7, 9), 1.0)])?;
    /// assert_eq!(city.get(Position::new(7, 9)), Some(1.0));
    /// # Ok::<(), gridsolve::Error>(())
    /// ```
    pub fn sparse(
        rows: usize,
        cols: usize,
        fill: f64,
        listed: impl IntoIterator<Item = (Position, f64)>,
    ) -> Result<Self, GridError> {
        let shape = Shape::new(rows, cols)?;
        let cells = listed.into_iter();
        let mut listed = Vec::with_capacity(cells.size_hint().0);
        for (at, value) in cells {
            if !shape.contains(at) {
                return Err(GridError(format!("lists {at}, which is outside {shape}")));
            }
            listed.push((shape.index(at), value));
        }
        listed.sort_unstable_by_key(|&(index, _)| index);
        if let Some(pair) = listed.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(GridError(format!("lists {} twice", shape.position(pair[0].0))));
        }
        Ok(Self { shape, cells: Cells::Sparse { listed, fill }, facts: None })
    }

    /// A grid of zeros, which takes no memory whatever its size.
    pub(crate) fn zeros(shape: Shape) -> Self {
        Self { shape, cells: Cells::Sparse { listed: Vec::new(), fill: 0.0 }, facts: None }
    }

    /// The rows and columns.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The nearest double to one cell, or `None` outside the grid.
    pub fn get(&self, at: Position) -> Option<f64> {
        self.shape.contains(at).then(|| {
            let mut cell = [0.0];
            self.read(self.shape.index(at), &mut cell);
            cell[0]
        })
    }

    /// Every cell, row by row, converted to `T` by way of the nearest double. This expands a
    /// sparse grid, which must fit in memory. Cells that already have the type `T` are copied exactly.
    pub fn to_vec<T: Cell>(&self) -> Vec<T> {
        let mut cells = vec![T::zeroed(); self.shape.cells()];
        self.read(0, &mut cells);
        cells
    }

    /// The same packed cells, with those that hold `nodata` or NaN read as `fill`.
    #[cfg_attr(not(feature = "server"), allow(dead_code))]
    pub(crate) fn with_gaps(mut self, nodata: f64, fill: f64) -> Self {
        if let Cells::Packed { cell_type, data } = self.cells {
            self.cells = Cells::Gapped { cell_type, data, nodata, fill };
        }
        self
    }

    /// Whether it is a named grid whose cells with no data read as NaN.
    pub(crate) fn has_gaps(&self) -> bool {
        matches!(self.cells, Cells::Gapped { fill, .. } if fill.is_nan())
    }

    pub(crate) fn with_facts(self, facts: Facts) -> Self {
        Self { facts: Some(Arc::new(facts)), ..self }
    }

    pub(crate) fn facts(&self) -> Option<&Facts> {
        self.facts.as_deref()
    }

    pub(crate) fn cells(&self) -> &Cells {
        &self.cells
    }

    /// Refuses a grid whose shape is not that of the request's main grid.
    pub(crate) fn check_shape(&self, field: &str, main: &str, shape: Shape) -> Result<(), Error> {
        if self.shape == shape {
            return Ok(());
        }
        Err(Error::invalid(field, format!("{field} is {}, but {main} is {shape}", self.shape)))
    }
}
