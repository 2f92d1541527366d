//! What one band is computed in.

use super::packing::Word;
use crate::{
    grid::Window,
    solver::coverage::lanes::{CacheLine, Key, MAX_LANES, aligned},
};

/// A band's stations start as its keys if they are numbered, and otherwise as its bits.
pub(super) struct Band<'a, K> {
    /// The band's rows, and the columns that are swept for it.
    pub(super) swept: Window,
    /// The keys in a row, which is padded to whole words.
    pub(super) stride: usize,
    /// The row above the band, its own rows, and the row below it.
    pub(super) keys: &'a mut [K],
    /// Its own rows, or none if stations are numbered.
    pub(super) bits: &'a mut [Word],
}

impl<'a, K: Key> Band<'a, K> {
    /// The keys and the bits may hold anything.
    pub(super) fn new(
        swept: Window,
        is_numbered: bool,
        [keys, bits]: &'a mut [Vec<CacheLine>; 2],
    ) -> Self {
        let (rows, stride) = (swept.rows.len(), swept.cols.len().next_multiple_of(MAX_LANES));
        let words = if is_numbered { 0 } else { rows * stride / MAX_LANES };
        Self { swept, stride, keys: aligned(keys, (rows + 2) * stride), bits: aligned(bits, words) }
    }

    #[inline(always)]
    pub(super) fn is_numbered(&self) -> bool {
        // Steps alone never need 64 bits, so the kernels for bits are not compiled for those.
        size_of::<K>() == 8 || self.bits.is_empty()
    }

    /// Calls `sweep`, which is compiled once more for rows of one word. The loops over so short a row
    /// would cost more than its cells.
    #[inline(always)]
    pub(super) fn sweep(&mut self, sweep: impl Fn(Band<K>)) {
        let (swept, keys, bits) = (self.swept.clone(), &mut *self.keys, &mut *self.bits);
        match self.stride {
            MAX_LANES => sweep(Band { swept, stride: MAX_LANES, keys, bits }),
            stride => sweep(Band { swept, stride, keys, bits }),
        }
    }

    /// The keys of the row above the band, of its own rows, and of the row below it.
    pub(super) fn split_keys(&mut self) -> [&mut [K]; 3] {
        let (above, rest) = self.keys.split_at_mut(self.stride);
        let (own, below) = rest.split_at_mut(rest.len() - self.stride);
        [above, own, below]
    }

    /// The keys of one of its rows, counted from its first, and those of the row above.
    #[inline(always)]
    pub(super) fn row_and_above(&mut self, row: usize) -> (&mut [K], &[K]) {
        let (above, own) =
            self.keys[row * self.stride..][..2 * self.stride].split_at_mut(self.stride);
        (own, above)
    }

    /// The same with the row below.
    #[inline(always)]
    pub(super) fn row_and_below(&mut self, row: usize) -> (&mut [K], &[K]) {
        let stride = self.stride;
        let (own, below) = self.keys[(row + 1) * stride..][..2 * stride].split_at_mut(stride);
        (own, below)
    }

    /// The same with the row's bits between them.
    #[inline(always)]
    pub(super) fn row_with_bits(&mut self, row: usize) -> (&mut [K], &[Word], &[K]) {
        let (stride, words) = (self.stride, self.stride / MAX_LANES);
        let (own, below) = self.keys[(row + 1) * stride..][..2 * stride].split_at_mut(stride);
        (own, &self.bits[row * words..][..words], below)
    }
}
