//! Checking and adding up grids of counts, where they lie.

use std::ops::Range;

use super::{
    Control,
    blocks::{BLOCK, blocks},
};
use crate::{
    Error, Result,
    grid::{Cell, CellType, Cells, Grid, Sealed, unpack, with_cell_type},
};

/// Every grid of counts totals less than this, so two totals can be added without wrapping.
pub(super) const TOTAL_LIMIT: i64 = 1 << 62;

/// Refuses a `total` of [`TOTAL_LIMIT`] or more.
pub(super) fn check_total(field: &str, total: i128) -> Result<i64> {
    if total < TOTAL_LIMIT.into() {
        return Ok(total as i64);
    }
    Err(Error::OutOfRange(format!("{field} totals {total}; the total must be less than 2^62")))
}

/// Checks that the cells in `range` are counts, and deals them in turn onto `LANES` sums. The
/// range holds at most [`BLOCK`] cells, and both of its ends are multiples of `LANES`.
pub(super) fn sum<const LANES: usize>(
    grid: &Grid,
    field: &str,
    range: Range<usize>,
) -> Result<[i128; LANES]> {
    let quick = match grid.cells() {
        Cells::Packed { cell_type, data } => {
            // Unsigned cells widen with fewer instructions, and a sign still shows in the top bit.
            let (cell_type, most) = match *cell_type {
                CellType::Int16 => (CellType::Uint16, i16::MAX as u64),
                CellType::Int32 => (CellType::Uint32, i32::MAX as u64),
                other => (other, u64::MAX / BLOCK as u64),
            };
            let bytes = |size| &data[range.start * size..range.end * size];
            with_cell_type!(cell_type,
                T => sum_packed::<T, LANES>(bytes(size_of::<T>()), most),
                Bit => None,
            )
        }
        Cells::Sparse { fill, .. } => sum_sparse(grid.listed_in(range.clone()), *fill, range.len()),
        Cells::Gapped { .. } => None,
    };
    if let Some(sums) = quick {
        return Ok(sums);
    }
    let mut counts = vec![0; range.len()];
    grid.read_counts(field, range.start, &mut counts)?;
    let mut sums = [0; LANES];
    for (offset, count) in counts.into_iter().enumerate() {
        sums[offset % LANES] += i128::from(count);
    }
    Ok(sums)
}

/// `None` unless every cell is a count of at most `most`, which is one less than a power of 2.
fn sum_packed<T: Cell, const LANES: usize>(bytes: &[u8], most: u64) -> Option<[i128; LANES]> {
    /// Enough separate sums to fill the vector registers; a multiple of `LANES`.
    const WIDTH: usize = 8;
    let (mut sums, mut bits) = ([0_u64; WIDTH], [0; WIDTH]);
    let mut add = |cells: &[u8]| {
        for ((sum, bits), cell) in sums.iter_mut().zip(&mut bits).zip(unpack::<T>(cells)) {
            let count = cell.whole().unwrap_or(-1) as u64;
            *sum = sum.wrapping_add(count);
            *bits |= count;
        }
    };
    let mut groups = bytes.chunks_exact(WIDTH * size_of::<T>());
    groups.by_ref().for_each(&mut add);
    add(groups.remainder());
    let lane = |lane| sums[lane..].iter().step_by(LANES).map(|&sum| i128::from(sum)).sum();
    bits.iter().all(|&bits| bits <= most).then(|| std::array::from_fn(lane))
}

/// `None` if a value is not a count.
fn sum_sparse<const LANES: usize>(
    listed: &[(usize, f64)],
    fill: f64,
    cells: usize,
) -> Option<[i128; LANES]> {
    let count = |value: f64| value.whole().filter(|&count| count >= 0).map(i128::from);
    let fill = count(fill)?;
    let mut sums = [fill * (cells / LANES) as i128; LANES];
    for &(index, value) in listed {
        sums[index % LANES] += count(value)? - fill;
    }
    Some(sums)
}

/// Checks that every cell is a count, and gives their total.
pub(super) fn total(grid: &Grid, field: &str, control: &Control) -> Result<i64> {
    let cells = grid.shape().cells();
    if let Cells::Sparse { listed, fill } = grid.cells() {
        // The first cell that is not listed stands for them all.
        let unlisted = (0..cells).find(|&cell| listed.get(cell).is_none_or(|at| at.0 != cell));
        let filled = unlisted.map(|cell| (cell, *fill, cells - listed.len()));
        let mut total = 0;
        for (cell, value, times) in
            listed.iter().map(|&(cell, value)| (cell, value, 1)).chain(filled)
        {
            let count = value.whole().filter(|&count| count >= 0);
            total += i128::from(count.ok_or_else(|| grid.bad_count(field, cell))?) * times as i128;
        }
        return check_total(field, total);
    }
    let mut total = 0;
    for block in blocks(cells) {
        control.check()?;
        total += sum::<1>(grid, field, block)?[0];
    }
    check_total(field, total)
}
