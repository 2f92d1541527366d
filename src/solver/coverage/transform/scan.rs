//! Counts steps along a row: a running minimum in each direction.
//!
//! Inside a vector the minimum is passed on by 1, 2, 4, ... lanes, and only one lane's worth is
//! carried from vector to vector. A row is *smooth* when no key is more than a step above its
//! neighbour's, which is what a scan achieves. One step from a smooth row is smooth too, so a scan
//! then has work only around the row's own stations, and skips the rest.

use fearless_simd::prelude::*;

use super::packing::Packing;
use crate::solver::coverage::lanes::Key;

/// The vectors that are scanned side by side. One alone would wait on each of its own steps.
const GROUP: usize = 4;

/// Makes `keys` smooth, given that before `rough_from` they are so but for the row's stations.
/// `entering` is the key of the column left of the first.
#[inline(always)]
pub(super) fn smooth<S: Simd, K: Key>(
    simd: S,
    packing: Packing,
    keys: &mut [K],
    entering: K,
    rough_from: usize,
) {
    let lanes = K::Vector::<S>::LEN;
    let (groups, rest) = keys.split_at_mut(keys.len() / (GROUP * lanes) * (GROUP * lanes));
    let smooth_groups = rough_from / (GROUP * lanes);

    let mut minimum = RunningMinimum::<S, K>::new(simd, packing, entering);
    for (index, keys) in groups.chunks_exact_mut(GROUP * lanes).enumerate() {
        if index >= smooth_groups || !minimum.skips(keys, keys[0], keys[keys.len() - 1]) {
            minimum.rightward::<GROUP>(keys);
        }
    }
    for keys in rest.chunks_exact_mut(lanes) {
        minimum.rightward::<1>(keys);
    }

    minimum.carried = K::Vector::<S>::splat(simd, K::FAR);
    for keys in rest.rchunks_exact_mut(lanes) {
        minimum.leftward::<1>(keys);
    }
    for (index, keys) in groups.chunks_exact_mut(GROUP * lanes).enumerate().rev() {
        if index >= smooth_groups || !minimum.skips(keys, keys[keys.len() - 1], keys[0]) {
            minimum.leftward::<GROUP>(keys);
        }
    }
}

/// A minimum that runs from high lanes to low ones, one step farther with each lane.
struct RunningMinimum<S: Simd, K: Key> {
    simd: S,
    /// The minimum so far, in every lane, as seen from just beyond the next vector.
    carried: K::Vector<S>,
    /// Each lane's steps from there.
    ramp: K::Vector<S>,
    /// 1, 2, 4, 8 and 16 steps, and a whole vector's.
    strides: [K::Vector<S>; 6],
}

impl<S: Simd, K: Key> RunningMinimum<S, K> {
    #[inline(always)]
    fn new(simd: S, packing: Packing, entering: K) -> Self {
        let lanes = K::Vector::<S>::LEN;
        let carried = K::Vector::<S>::splat(simd, entering);
        let mut strides = [carried; 6];
        for (stride, steps) in strides.iter_mut().zip([1, 2, 4, 8, 16, lanes]) {
            *stride = K::Vector::<S>::splat(simd, packing.key(steps, 0));
        }
        let ramp = K::Vector::<S>::from_fn(simd, |lane| packing.key(lanes - lane, 0));
        Self { simd, carried, ramp, strides }
    }

    /// Passes over `keys` from their `near` end to their `far` one, if that would change none.
    #[inline(always)]
    fn skips(&mut self, keys: &[K], near: K, far: K) -> bool {
        let mut lowest = K::Vector::<S>::splat(self.simd, K::FAR);
        for keys in keys.chunks_exact(K::Vector::<S>::LEN) {
            lowest = lowest.min(K::Vector::<S>::from_slice(self.simd, keys));
        }
        let has_station = lowest.simd_lt(self.strides[0]).any_true();
        let skips = !has_station && self.carried.saturating_add(self.strides[0])[0] >= near;
        if skips {
            self.carried = K::Vector::<S>::splat(self.simd, far);
        }
        skips
    }

    #[inline(always)]
    fn rightward<const N: usize>(&mut self, keys: &mut [K]) {
        let (lanes, mut vectors) = (K::Vector::<S>::LEN, [self.ramp; N]);
        for (vector, keys) in vectors.iter_mut().zip(keys.chunks_exact(lanes)) {
            *vector = K::Vector::<S>::from_slice(self.simd, keys).reverse();
        }
        self.pass(&mut vectors);
        for (vector, keys) in vectors.iter().zip(keys.chunks_exact_mut(lanes)) {
            vector.reverse().store_slice(keys);
        }
    }

    #[inline(always)]
    fn leftward<const N: usize>(&mut self, keys: &mut [K]) {
        let (lanes, mut vectors) = (K::Vector::<S>::LEN, [self.ramp; N]);
        for (vector, keys) in vectors.iter_mut().zip(keys.rchunks_exact(lanes)) {
            *vector = K::Vector::<S>::from_slice(self.simd, keys);
        }
        self.pass(&mut vectors);
        for (vector, keys) in vectors.iter().zip(keys.rchunks_exact_mut(lanes)) {
            vector.store_slice(keys);
        }
    }

    #[inline(always)]
    fn pass<const N: usize>(&mut self, vectors: &mut [K::Vector<S>; N]) {
        self.spread::<1, N>(vectors);
        self.spread::<2, N>(vectors);
        self.spread::<4, N>(vectors);
        self.spread::<8, N>(vectors);
        self.spread::<16, N>(vectors);
        for keys in vectors {
            let own = K::Vector::<S>::splat(self.simd, keys[0]);
            *keys = keys.min(self.carried.saturating_add(self.ramp));
            self.carried = self.carried.saturating_add(self.strides[5]).min(own);
        }
    }

    #[inline(always)]
    fn spread<const LANES: usize, const N: usize>(&self, vectors: &mut [K::Vector<S>; N]) {
        if LANES < K::Vector::<S>::LEN {
            for keys in vectors {
                let beyond = keys.slide::<LANES>(K::Vector::<S>::splat(self.simd, K::FAR));
                *keys = keys.min(beyond.saturating_add(self.strides[LANES.ilog2() as usize]));
            }
        }
    }
}
