//! The messages and the client of release 0.1, which never change, so that a struct literal or a
//! `match` written against them keeps compiling.
//!
//! They speak to any later server. [`current`] has the fields that came since.

use super::current;
use crate::grid::{self, GridError};

pub use generated::*;

#[allow(missing_docs, clippy::all)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/frozen/gridsolve.v1.rs"));
}

/// Release 0.1's contract as an encoded `FileDescriptorSet`, with its comments.
pub const FILE_DESCRIPTOR_SET: &[u8] = include_bytes!("../../proto/release-0.1.binpb");

impl From<grid::CellType> for CellType {
    fn from(cell_type: grid::CellType) -> Self {
        Self::try_from(current::CellType::from(cell_type) as i32).unwrap_or_default()
    }
}

impl From<grid::Position> for Position {
    fn from(at: grid::Position) -> Self {
        let current::Position { row, col } = at.into();
        Self { row, col }
    }
}

/// A dense grid is sent packed, without a copy, and a sparse one stays sparse.
impl From<grid::Grid> for Grid {
    fn from(grid: grid::Grid) -> Self {
        let current::Grid { rows, cols, values, packed, sparse, .. } = grid.into();
        let packed =
            packed.map(|cells| PackedCells { cell_type: cells.cell_type, data: cells.data });
        let sparse =
            sparse.map(|current::SparseCells { row_indices, col_indices, values, fill }| {
                SparseCells { row_indices, col_indices, values, fill }
            });
        Self { rows, cols, values, packed, sparse }
    }
}

impl TryFrom<Grid> for grid::Grid {
    type Error = GridError;

    fn try_from(Grid { rows, cols, values, packed, sparse }: Grid) -> Result<Self, GridError> {
        let packed =
            packed.map(|PackedCells { cell_type, data }| current::PackedCells { cell_type, data });
        let sparse = sparse.map(|SparseCells { row_indices, col_indices, values, fill }| {
            current::SparseCells { row_indices, col_indices, values, fill }
        });
        current::Grid { rows, cols, values, packed, sparse, name: String::new() }.try_into()
    }
}
