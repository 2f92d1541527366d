//! Manhattan along a row: a running minimum in each direction.
//!
//! Inside a vector the minimum is passed on by 1, 2, 4, ... lanes, and only one lane's worth is
//! carried from vector to vector.

use fearless_simd::{dispatch, prelude::*};

use super::{Packing, Row};
use crate::solver::coverage::{Problem, lanes::Key, sink::Sink};

pub(super) struct Scan<'a, K: Key> {
    packing: Packing,
    nearest: &'a mut [K],
    steps: Vec<K::Steps>,
    numbers: Vec<i32>,
}

impl<'a, K: Key> Scan<'a, K> {
    /// `room` is as long as a row of keys.
    pub(super) fn new(packing: Packing, room: &'a mut [K]) -> Self {
        Self { packing, nearest: room, steps: Vec::new(), numbers: Vec::new() }
    }

    pub(super) fn report(&mut self, problem: &Problem, row: &Row<K>, sink: &mut Sink) {
        let (level, packing) = (problem.tuning.level, self.packing);
        // Stations at the sides enter as keys of the columns just outside the swept ones.
        let entering = |stations: &[super::Station], col: usize| {
            let keys = stations.iter().map(|station| {
                let steps =
                    row.index.abs_diff(station.row as usize) + col.abs_diff(station.col as usize);
                packing.key(steps, station.number)
            });
            keys.fold(K::FAR, Ord::min)
        };
        let left = entering(row.left, row.cols.start.saturating_sub(1));
        dispatch!(level, simd => scan_right(simd, packing, left, row.keys, self.nearest));
        let last = &mut self.nearest[row.cols.len() - 1];
        *last = Ord::min(*last, entering(row.right, row.cols.end - 1));
        dispatch!(level, simd => scan_left(simd, packing, self.nearest));

        let nearest = &self.nearest[row.reported.clone()];
        if !problem.output.is_numbered() && size_of::<K>() == size_of::<K::Steps>() {
            return sink.push_steps::<K::Steps>(bytemuck::cast_slice(nearest), &[]);
        }
        self.steps.resize(nearest.len(), bytemuck::Zeroable::zeroed());
        self.numbers.resize(nearest.len(), 0);
        dispatch!(level, _ => for ((steps, number), &key) in self.steps.iter_mut().zip(&mut self.numbers).zip(nearest) {
            (*steps, *number) = (key.steps(packing.number_bits), packing.number(key) as i32);
        });
        sink.push_steps(&self.steps, &self.numbers);
    }
}

#[inline(always)]
fn scan_right<S: Simd, K: Key>(simd: S, packing: Packing, entering: K, keys: &[K], out: &mut [K]) {
    let lanes = K::Vector::<S>::LEN;
    let mut minimum = RunningMinimum::<S, K>::new(simd, packing, entering);
    for (keys, out) in keys.chunks_exact(lanes).zip(out.chunks_exact_mut(lanes)) {
        minimum.pass(K::Vector::<S>::from_slice(simd, keys).reverse()).reverse().store_slice(out);
    }
}

#[inline(always)]
fn scan_left<S: Simd, K: Key>(simd: S, packing: Packing, keys: &mut [K]) {
    let mut minimum = RunningMinimum::<S, K>::new(simd, packing, K::FAR);
    for keys in keys.chunks_exact_mut(K::Vector::<S>::LEN).rev() {
        minimum.pass(K::Vector::<S>::from_slice(simd, keys)).store_slice(keys);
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

    #[inline(always)]
    fn pass(&mut self, keys: K::Vector<S>) -> K::Vector<S> {
        let keys = self.spread::<1>(keys, 0);
        let keys = self.spread::<2>(keys, 1);
        let keys = self.spread::<4>(keys, 2);
        let keys = self.spread::<8>(keys, 3);
        let keys = self.spread::<16>(keys, 4);
        let nearest = keys.min(self.carried.saturating_add(self.ramp));
        // The carry does not wait for `nearest`, so that successive vectors overlap in time.
        self.carried = self
            .carried
            .saturating_add(self.strides[5])
            .min(K::Vector::<S>::splat(self.simd, keys[0]));
        nearest
    }

    #[inline(always)]
    fn spread<const LANES: usize>(&self, keys: K::Vector<S>, stride: usize) -> K::Vector<S> {
        if LANES >= K::Vector::<S>::LEN {
            return keys;
        }
        let beyond = keys.slide::<LANES>(K::Vector::<S>::splat(self.simd, K::FAR));
        keys.min(beyond.saturating_add(self.strides[stride]))
    }
}
