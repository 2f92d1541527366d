//! How steps and station numbers share a [`Key`], and how keys pass from row to row.

use fearless_simd::prelude::*;

use super::chamfer::Chamfer;
use crate::solver::coverage::lanes::{Key, MAX_LANES};

/// One bit for each of [`MAX_LANES`] cells of a row, lowest first, set where there is a station.
pub(super) type Word = u32;

#[derive(Clone, Copy)]
pub(super) struct Packing {
    pub(super) number_bits: usize,
    pub(super) chamfer: Chamfer,
}

impl Packing {
    /// The key of a station that is so many straight `steps` away.
    #[inline(always)]
    pub(super) fn key<K: Key>(self, steps: usize, number: u32) -> K {
        self.key_of_sum(steps as u64 * u64::from(self.chamfer.straight), number)
    }

    #[inline(always)]
    pub(super) fn key_of_sum<K: Key>(self, sum: u64, number: u32) -> K {
        K::saturating(sum << self.number_bits | u64::from(number))
    }

    #[inline(always)]
    pub(super) fn number<K: Key>(self, key: K) -> u32 {
        (key.into() & ((1 << self.number_bits) - 1)) as u32
    }

    /// Takes each of `keys` so many `steps` farther.
    #[inline(always)]
    pub(super) fn push_back<S: Simd, K: Key>(self, simd: S, keys: &mut [K], steps: usize) {
        let farther = K::Vector::<S>::splat(simd, self.key(steps, 0));
        for keys in keys.chunks_exact_mut(K::Vector::<S>::LEN) {
            K::Vector::<S>::from_slice(simd, keys).saturating_add(farther).store_slice(keys);
        }
    }
}

/// One step of a sweep, from a row of keys to the row next to it.
#[derive(Clone, Copy)]
pub(super) struct Sweep<S: Simd, K: Key> {
    simd: S,
    straight: K::Vector<S>,
    diagonal: K::Vector<S>,
    has_diagonals: bool,
}

impl<S: Simd, K: Key> Sweep<S, K> {
    #[inline(always)]
    pub(super) fn new(simd: S, packing: Packing) -> Self {
        let diagonal = packing.chamfer.diagonal;
        Self {
            simd,
            straight: K::Vector::<S>::splat(simd, packing.key(1, 0)),
            diagonal: K::Vector::<S>::splat(
                simd,
                packing.key_of_sum(diagonal.unwrap_or(0).into(), 0),
            ),
            has_diagonals: diagonal.is_some(),
        }
    }

    /// The keys that the row `next` gives to one vector of cells, from `col` on.
    #[inline(always)]
    pub(super) fn step(self, next: &[K], col: usize) -> K::Vector<S> {
        let (simd, lanes) = (self.simd, K::Vector::<S>::LEN);
        let level = K::Vector::<S>::from_slice(simd, &next[col..col + lanes]);
        let straight = level.saturating_add(self.straight);
        if !self.has_diagonals {
            return straight;
        }
        let left = match col {
            0 => level.shift_elements_right::<1>(K::FAR),
            _ => K::Vector::<S>::from_slice(simd, &next[col - 1..col + lanes - 1]),
        };
        let right = match next.get(col + 1..col + lanes + 1) {
            None => level.shift_elements_left::<1>(K::FAR),
            Some(right) => K::Vector::<S>::from_slice(simd, right),
        };
        straight.min(left.min(right).saturating_add(self.diagonal))
    }

    /// Lowers `keys` by a step from `next`.
    #[inline(always)]
    pub(super) fn lower(self, keys: &mut [K], next: &[K]) {
        let lanes = K::Vector::<S>::LEN;
        for (index, keys) in keys.chunks_exact_mut(lanes).enumerate() {
            let own = K::Vector::<S>::from_slice(self.simd, keys);
            own.min(self.step(next, index * lanes)).store_slice(keys);
        }
    }

    /// Overwrites `keys` with a step from `next`, or with 0 where the row has `stations`.
    #[inline(always)]
    pub(super) fn overwrite(self, keys: &mut [K], stations: &[Word], next: &[K]) {
        let (lanes, zero) = (K::Vector::<S>::LEN, K::Vector::<S>::splat(self.simd, K::zeroed()));
        let runs = keys.as_chunks_mut::<MAX_LANES>().0.iter_mut().zip(stations);
        for (index, (keys, &word)) in runs.enumerate() {
            for (part, keys) in keys.chunks_exact_mut(lanes).enumerate() {
                let swept = self.step(next, index * MAX_LANES + part * lanes);
                mask::<S, K>(self.simd, word, part).select(zero, swept).store_slice(keys);
            }
        }
    }
}

/// Sets `keys` to `key` where the row has `stations`.
#[inline(always)]
pub(super) fn mark<S: Simd, K: Key>(simd: S, keys: &mut [K], stations: &[Word], key: K) {
    let key = K::Vector::<S>::splat(simd, key);
    for (keys, &word) in keys.as_chunks_mut::<MAX_LANES>().0.iter_mut().zip(stations) {
        for (part, keys) in keys.chunks_exact_mut(K::Vector::<S>::LEN).enumerate() {
            let old = K::Vector::<S>::from_slice(simd, keys);
            mask::<S, K>(simd, word, part).select(key, old).store_slice(keys);
        }
    }
}

/// One vector's part of a word.
#[inline(always)]
fn mask<S: Simd, K: Key>(simd: S, word: Word, part: usize) -> <K::Vector<S> as SimdBase<S>>::Mask {
    SimdMask::from_bitmask(simd, u64::from(word >> (part * K::Vector::<S>::LEN)))
}
