//! Grids, positions and the sizes of cells, to and from their messages.

use super::v1;
use crate::{
    Result,
    grid::{CellType, Cells, Grid, GridError, Position, Shape},
    solver::CellSize,
};

const CELL_TYPES: [(v1::CellType, CellType); 9] = [
    (v1::CellType::Bit, CellType::Bit),
    (v1::CellType::Uint8, CellType::Uint8),
    (v1::CellType::Uint16, CellType::Uint16),
    (v1::CellType::Uint32, CellType::Uint32),
    (v1::CellType::Int16, CellType::Int16),
    (v1::CellType::Int32, CellType::Int32),
    (v1::CellType::Int64, CellType::Int64),
    (v1::CellType::Float32, CellType::Float32),
    (v1::CellType::Float64, CellType::Float64),
];

/// The cell type with this number in the contract, if there is one.
pub(super) fn cell_type(number: i32) -> Option<CellType> {
    CELL_TYPES.iter().find(|(wire, _)| *wire as i32 == number).map(|&(_, cell_type)| cell_type)
}

impl From<CellType> for v1::CellType {
    fn from(cell_type: CellType) -> Self {
        let pair = CELL_TYPES.iter().find(|(_, known)| *known == cell_type);
        pair.map_or(Self::Unspecified, |&(wire, _)| wire)
    }
}

impl TryFrom<v1::Grid> for Grid {
    type Error = GridError;

    fn try_from(grid: v1::Grid) -> Result<Self, GridError> {
        if !grid.name.is_empty() {
            return Err(GridError("has a name, and only a server knows its cells".into()));
        }
        if grid.sparse.as_ref().is_some_and(v1::SparseCells::has_places) {
            let fault = "has lats or lons, which only a sparse grid of amounts on a map may have";
            return Err(GridError(fault.into()));
        }
        let shape = Shape::from_signed(grid.rows.into(), grid.cols.into())?;
        match (grid.values.is_empty(), grid.packed, grid.sparse) {
            (false, None, None) => Self::new(shape.rows(), shape.cols(), grid.values),
            (true, Some(packed), None) => from_packed(shape, packed),
            (true, None, Some(sparse)) => from_sparse(shape, sparse),
            (true, None, None) => Err(GridError(format!(
                "has 0 values, but {shape} needs {}; set values, packed or sparse",
                shape.cells()
            ))),
            _ => Err(GridError("sets more than one of values, packed and sparse".into())),
        }
    }
}

impl v1::SparseCells {
    /// Whether its cells are given by latitude and longitude.
    pub(crate) fn has_places(&self) -> bool {
        !self.lats.is_empty() || !self.lons.is_empty()
    }
}

fn from_packed(shape: Shape, packed: v1::PackedCells) -> Result<Grid, GridError> {
    match (cell_type(packed.cell_type), packed.cell_type) {
        (Some(cell_type), _) => Grid::packed(shape.rows(), shape.cols(), cell_type, packed.data),
        (None, 0) => Err(GridError("is packed, but has no cell_type".into())),
        (None, unknown) => Err(GridError(format!("has the unknown cell_type {unknown}"))),
    }
}

fn from_sparse(shape: Shape, sparse: v1::SparseCells) -> Result<Grid, GridError> {
    let v1::SparseCells { row_indices: rows, col_indices: cols, values, fill, .. } = sparse;
    if rows.len() != values.len() || cols.len() != values.len() {
        return Err(GridError(format!(
            "has {} row_indices, {} col_indices and {} values; the lists must be equally long",
            rows.len(),
            cols.len(),
            values.len()
        )));
    }
    let cells = rows.iter().zip(&cols);
    if let Some((row, col)) = cells.clone().find(|&(&row, &col)| row < 0 || col < 0) {
        return Err(GridError(format!("lists row {row}, column {col}, which is outside {shape}")));
    }
    let listed = cells.map(|(&row, &col)| Position::new(row as usize, col as usize)).zip(values);
    Grid::sparse(shape.rows(), shape.cols(), fill.unwrap_or(0.0), listed)
}

/// A dense grid is sent packed, without a copy, and a sparse one stays sparse.
impl From<Grid> for v1::Grid {
    fn from(grid: Grid) -> Self {
        let shape = grid.shape();
        let mut message = empty(shape);
        match grid.cells() {
            Cells::Packed { cell_type, data } => {
                let cell_type = v1::CellType::from(*cell_type).into();
                message.packed = Some(v1::PackedCells { cell_type, data: data.clone() });
            }
            Cells::Gapped { .. } => message.values = grid.to_vec(),
            Cells::Sparse { listed, fill } => {
                let positions = listed.iter().map(|&(index, _)| shape.position(index));
                message.sparse = Some(v1::SparseCells {
                    row_indices: positions.clone().map(|at| at.row as i32).collect(),
                    col_indices: positions.map(|at| at.col as i32).collect(),
                    values: listed.iter().map(|&(_, value)| value).collect(),
                    fill: Some(*fill),
                    ..Default::default()
                });
            }
        }
        message
    }
}

impl From<Position> for v1::Position {
    fn from(at: Position) -> Self {
        Self { row: Some(at.row as i32), col: Some(at.col as i32), ..Default::default() }
    }
}

impl From<v1::CellSize> for CellSize {
    fn from(size: v1::CellSize) -> Self {
        Self { width: size.width, height: size.height }
    }
}

fn empty(shape: Shape) -> v1::Grid {
    v1::Grid { rows: shape.rows() as i32, cols: shape.cols() as i32, ..Default::default() }
}

/// A dense grid of an answer, as `packed` or as `values`.
#[cfg(feature = "server")]
pub(super) fn answer(grid: Grid, packed: bool) -> v1::Grid {
    if packed { grid.into() } else { v1::Grid { values: grid.to_vec(), ..empty(grid.shape()) } }
}
