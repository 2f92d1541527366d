//! Writes rows into a tile, in the cell type that was asked for.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Level, dispatch};

use crate::{
    grid::{Cell, with_cell_type},
    solver::coverage::{
        lanes::Distance,
        problem::{Output, Problem},
    },
};

/// The number in `nearest` where no station is reached.
const NO_STATION: i32 = -1;

/// Where consecutive cells of the window are written, for their nearest station and their second.
/// Each buffer is aligned for its cells, and is empty unless the [`Output`] has that grid.
#[derive(Default)]
pub(crate) struct TileCells<'a> {
    pub(crate) distances: [&'a mut [u8]; 2],
    pub(crate) numbers: [&'a mut [i32]; 2],
    /// `served` and `access`.
    pub(crate) catchments: [&'a mut [f64]; 2],
}

impl<'a> TileCells<'a> {
    /// Takes the first `count` of them away.
    pub(crate) fn split_off(&mut self, count: usize, output: Output) -> Self {
        fn split<'a, T>(buffers: &mut [&'a mut [T]; 2], len: usize) -> [&'a mut [T]; 2] {
            buffers.each_mut().map(|rest| rest.split_off_mut(..len).unwrap_or_default())
        }
        Self {
            distances: split(&mut self.distances, count * output.distance_bytes()),
            numbers: split(&mut self.numbers, count),
            catchments: split(&mut self.catchments, count),
        }
    }
}

/// Writes `row` at the start of `tile`, which is left as the rest.
pub(super) fn write_distances<D: Distance>(problem: &Problem, row: &[D], tile: &mut &mut [u8]) {
    let Some(cell_type) = problem.output.distances else { return };
    let bytes = tile.split_off_mut(..cell_type.row_bytes(row.len())).unwrap_or_default();
    with_cell_type!(cell_type,
        T => write::<D, T>(problem, row, cast_slice_mut(bytes)),
        Bit => unreachable!("checking refuses BIT distances"),
    );
}

pub(super) fn write_numbers<D: Distance>(
    level: Level,
    row: &[D],
    numbers: &[i32],
    tile: &mut [i32],
) {
    dispatch!(level, _ => for ((cell, &number), &distance) in tile.iter_mut().zip(numbers).zip(row) {
        *cell = if distance == D::MARK { NO_STATION } else { number };
    });
}

/// A distance that does not fit `T` is caught when the report finishes.
fn write<D: Distance, T: Cell>(problem: &Problem, row: &[D], tile: &mut [T]) {
    if D::TYPE == T::TYPE {
        return tile.copy_from_slice(cast_slice(row));
    }
    dispatch!(problem.tuning.level, _ => for (cell, distance) in tile.iter_mut().zip(row) {
        *cell = distance.to_cell();
    });
}
