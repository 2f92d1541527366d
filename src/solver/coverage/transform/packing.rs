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

    /// Steps from the row `next`, a vector at a time.
    #[inline(always)]
    pub(super) fn steps_from(self, next: &[K]) -> Steps<'_, S, K> {
        Steps { sweep: self, rest: next, previous: K::Vector::<S>::splat(self.simd, K::FAR) }
    }

    /// Lowers `keys` by a step from `next`.
    #[inline(always)]
    pub(super) fn lower(self, keys: &mut [K], next: &[K]) {
        let (simd, lanes) = (self.simd, K::Vector::<S>::LEN);
        if self.has_diagonals {
            let mut steps = self.steps_from(next);
            for keys in keys.chunks_exact_mut(lanes) {
                K::Vector::<S>::from_slice(simd, keys).min(steps.take()).store_slice(keys);
            }
        } else {
            for (keys, next) in keys.chunks_exact_mut(lanes).zip(next.chunks_exact(lanes)) {
                let swept = K::Vector::<S>::from_slice(simd, next).saturating_add(self.straight);
                K::Vector::<S>::from_slice(simd, keys).min(swept).store_slice(keys);
            }
        }
    }

    /// Overwrites `keys` with a step from `next`, or with 0 where the row has `stations`.
    #[inline(always)]
    pub(super) fn overwrite(self, keys: &mut [K], stations: &[Word], next: &[K]) {
        let (zero, mut steps) =
            (K::Vector::<S>::splat(self.simd, K::zeroed()), self.steps_from(next));
        for (keys, &word) in keys.as_chunks_mut::<MAX_LANES>().0.iter_mut().zip(stations) {
            for (part, keys) in keys.chunks_exact_mut(K::Vector::<S>::LEN).enumerate() {
                mask::<S, K>(self.simd, word, part).select(zero, steps.take()).store_slice(keys);
            }
        }
    }
}

/// What is left of a step from one row.
pub(super) struct Steps<'a, S: Simd, K: Key> {
    sweep: Sweep<S, K>,
    rest: &'a [K],
    /// The vector before `rest`.
    previous: K::Vector<S>,
}

impl<S: Simd, K: Key> Steps<'_, S, K> {
    /// The keys that the step gives to the next vector of cells.
    #[inline(always)]
    pub(super) fn take(&mut self) -> K::Vector<S> {
        let (Sweep { simd, straight, diagonal, has_diagonals }, lanes) =
            (self.sweep, K::Vector::<S>::LEN);
        let (level, rest) = self.rest.split_at(lanes);
        let level = K::Vector::<S>::from_slice(simd, level);
        self.rest = rest;
        if !has_diagonals {
            return level.saturating_add(straight);
        }
        let following = match rest.get(..lanes) {
            Some(keys) => K::Vector::<S>::from_slice(simd, keys),
            None => K::Vector::<S>::splat(simd, K::FAR),
        };
        let previous = std::mem::replace(&mut self.previous, level);
        // A slide's length has to be written as a constant.
        let left = match lanes {
            2 => previous.slide::<1>(level),
            4 => previous.slide::<3>(level),
            8 => previous.slide::<7>(level),
            16 => previous.slide::<15>(level),
            _ => previous.slide::<{ MAX_LANES - 1 }>(level),
        };
        let beside = left.min(level.slide::<1>(following));
        level.saturating_add(straight).min(beside.saturating_add(diagonal))
    }
}

/// One vector's part of a word.
#[inline(always)]
pub(super) fn mask<S: Simd, K: Key>(
    simd: S,
    word: Word,
    part: usize,
) -> <K::Vector<S> as SimdBase<S>>::Mask {
    SimdMask::from_bitmask(simd, u64::from(word >> (part * K::Vector::<S>::LEN)))
}
