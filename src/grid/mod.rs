//! Rectangles of numbers, read where they lie: packed cells are never copied and sparse ones are
//! never expanded.

mod cell;
pub(crate) mod cell_set;
mod error;
pub(crate) mod facts;
mod geometry;
mod read;
mod storage;

pub use cell::{Cell, CellType};
pub(crate) use cell::{Sealed, unpack, with_cell_type};
pub use error::GridError;
pub use geometry::{Position, Shape, Window};
pub(crate) use read::Convert;
pub(crate) use storage::Cells;
pub use storage::Grid;

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("gridsolve reads cells in place, which needs a little-endian 64-bit processor");
