//! How steps and station numbers share a [`Key`], and how keys pass from row to row.

use fearless_simd::prelude::*;

use crate::solver::coverage::lanes::Key;

#[derive(Clone, Copy)]
pub(super) struct Packing {
    pub(super) number_bits: usize,
    /// Whether one step of a sweep also reaches the next column on each side.
    pub(super) diagonal: bool,
}

impl Packing {
    #[inline(always)]
    pub(super) fn key<K: Key>(self, steps: usize, number: u32) -> K {
        K::saturating((steps as u64) << self.number_bits | u64::from(number))
    }

    #[inline(always)]
    pub(super) fn number<K: Key>(self, key: K) -> u32 {
        (key.into() & ((1 << self.number_bits) - 1)) as u32
    }

    /// Lowers a row of `keys` by one step from the row next to it.
    #[inline(always)]
    pub(super) fn sweep<S: Simd, K: Key>(self, simd: S, keys: &mut [K], next: &[K]) {
        self.relax(simd, keys, next, 1);
        if self.diagonal {
            let (last, step) = (keys.len() - 1, self.key::<K>(1, 0));
            let lower = |key: &mut K, beside: K| {
                *key = Ord::min(*key, Ord::min(beside, K::FAR - step) + step)
            };
            for (key, (&left, &right)) in keys[1..last].iter_mut().zip(next.iter().zip(&next[2..]))
            {
                lower(key, Ord::min(left, right));
            }
            lower(&mut keys[0], next[1]);
            lower(&mut keys[last], next[last - 1]);
        }
    }

    /// Takes each of `keys` so many `steps` farther.
    #[inline(always)]
    pub(super) fn push_back<S: Simd, K: Key>(self, simd: S, keys: &mut [K], steps: usize) {
        let farther = K::Vector::<S>::splat(simd, self.key(steps, 0));
        for keys in keys.chunks_exact_mut(K::Vector::<S>::LEN) {
            K::Vector::<S>::from_slice(simd, keys).saturating_add(farther).store_slice(keys);
        }
    }

    /// Lowers each of `keys` to its counterpart in `other`, taken `steps` farther.
    #[inline(always)]
    pub(super) fn relax<S: Simd, K: Key>(self, simd: S, keys: &mut [K], other: &[K], steps: usize) {
        let (lanes, farther) =
            (K::Vector::<S>::LEN, K::Vector::<S>::splat(simd, self.key(steps, 0)));
        for (keys, other) in keys.chunks_exact_mut(lanes).zip(other.chunks_exact(lanes)) {
            let other = K::Vector::<S>::from_slice(simd, other).saturating_add(farther);
            other.min(K::Vector::<S>::from_slice(simd, keys)).store_slice(keys);
        }
    }
}
