//! Packs a tile of whole distances in fewer bytes, since sending them costs more than finding them.

use bytes::Bytes;
use fearless_simd::{Level, dispatch};

use super::buffers::Buffers;
use crate::{
    Result,
    grid::{Cell, CellType, Convert, Grid},
};

/// The same `distances` in the narrowest type that holds `max`, the largest, below its mark.
pub(super) fn narrowed(distances: Grid, from: CellType, max: f64, pool: &Buffers) -> Result<Grid> {
    let is_better = |mark: u16, bytes: usize| max < mark.into() && bytes < from.row_bytes(1);
    if is_better(u8::MAX.into(), 1) {
        repack::<u8>(&distances, pool)
    } else if is_better(u16::MAX, 2) {
        repack::<u16>(&distances, pool)
    } else {
        Ok(distances)
    }
}

fn repack<U: Cell>(distances: &Grid, pool: &Buffers) -> Result<Grid> {
    let shape = distances.shape();
    let mut buffer = pool.take(U::TYPE.grid_bytes(shape));
    let cells = bytemuck::cast_slice_mut(buffer.as_mut());
    dispatch!(Level::new(), _ => distances.convert::<U>(0, cells, LowBits));
    Ok(Grid::packed(shape.rows(), shape.cols(), U::TYPE, Bytes::from_owner(buffer))?)
}

/// For whole numbers that are known to fit. Unlike a saturating cast, it vectorises.
#[derive(Clone, Copy)]
struct LowBits;

impl<U: Cell> Convert<U> for LowBits {
    #[inline(always)]
    fn convert<T: Cell>(self, cell: T) -> U {
        // In a double from 2^52 to 2^53, the lowest bit counts ones.
        const SHIFT: f64 = (1_u64 << 52) as f64;
        U::from_whole(match T::TYPE.is_real() {
            true => (cell.real() + SHIFT).to_bits() as u32,
            false => cell.whole().unwrap_or_default() as u32,
        })
    }
}
