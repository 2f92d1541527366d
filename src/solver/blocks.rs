//! Long passes over memory, taken in blocks between which the work can stop.

use std::ops::Range;

use rayon::prelude::*;

use super::Control;
use crate::{Error, Result, grid::Cell};

/// The entries in a block: well under a millisecond of work, and few enough to stay in cache.
pub(super) const BLOCK: usize = 1 << 14;

/// Splits `0..len` into ranges of at most [`BLOCK`].
pub(super) fn blocks(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(BLOCK).map(move |start| start..len.min(start + BLOCK))
}

/// What `work` makes of each of a list's `blocks`, given where that starts. Threads share the blocks
/// if there are several.
pub(super) fn in_blocks<B, T: Send>(
    blocks: impl IndexedParallelIterator<Item = B>,
    control: &Control,
    work: impl Fn(usize, B) -> T + Sync,
) -> Result<Vec<T>> {
    let work = |(index, block)| control.check().map(|()| work(index * BLOCK, block));
    blocks.enumerate().map(work).collect()
}

/// The list of `entry(0)` to `entry(len - 1)`.
#[inline(always)]
pub(super) fn tabulate<T>(
    len: usize,
    control: &Control,
    mut entry: impl FnMut(usize) -> T,
) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(len).map_err(|_| no_memory(len))?;
    for block in blocks(len) {
        control.check()?;
        list.extend(block.map(&mut entry));
    }
    Ok(list)
}

/// Sorts in parallel, in pieces short enough to stop between.
pub(super) fn sort_by_key<T: Send, K: Ord>(
    list: &mut [T],
    key: impl Fn(&T) -> K + Copy + Sync,
    control: &Control,
) -> Result<()> {
    control.check()?;
    if list.len() <= 4 * BLOCK {
        list.sort_unstable_by_key(key);
        return Ok(());
    }
    let (low, _, high) = list.select_nth_unstable_by_key(list.len() / 2, key);
    let (low, high) =
        rayon::join(|| sort_by_key(low, key, control), || sort_by_key(high, key, control));
    low.and(high)
}

/// Cells that take no memory until they are written.
pub(super) fn zeroed<T: Cell>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| no_memory(len))
}

/// A request of a few bytes can ask for more than the machine has, which must not end the process.
fn no_memory(len: usize) -> Error {
    Error::OutOfRange(format!("{len} cells do not fit in memory"))
}
