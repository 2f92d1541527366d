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

/// The vectors that are scanned side by side. One alone would wait on each of its own steps.
const GROUP: usize = 4;

#[inline(always)]
fn scan_right<S: Simd, K: Key>(simd: S, packing: Packing, entering: K, keys: &[K], out: &mut [K]) {
    let group = GROUP * K::Vector::<S>::LEN;
    let mut minimum = RunningMinimum::<S, K>::new(simd, packing, entering);
    let (grouped, rest) = out.split_at_mut(keys.len() / group * group);
    for (keys, out) in keys.chunks_exact(group).zip(grouped.chunks_exact_mut(group)) {
        minimum.rightward::<GROUP>(keys, out);
    }
    let lanes = K::Vector::<S>::LEN;
    for (keys, out) in keys[grouped.len()..].chunks_exact(lanes).zip(rest.chunks_exact_mut(lanes)) {
        minimum.rightward::<1>(keys, out);
    }
}

#[inline(always)]
fn scan_left<S: Simd, K: Key>(simd: S, packing: Packing, keys: &mut [K]) {
    let mut minimum = RunningMinimum::<S, K>::new(simd, packing, K::FAR);
    let mut groups = keys.rchunks_exact_mut(GROUP * K::Vector::<S>::LEN);
    for keys in &mut groups {
        minimum.leftward::<GROUP>(keys);
    }
    for keys in groups.into_remainder().rchunks_exact_mut(K::Vector::<S>::LEN) {
        minimum.leftward::<1>(keys);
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
    fn rightward<const N: usize>(&mut self, keys: &[K], out: &mut [K]) {
        let (lanes, mut vectors) = (K::Vector::<S>::LEN, [self.ramp; N]);
        for (vector, keys) in vectors.iter_mut().zip(keys.chunks_exact(lanes)) {
            *vector = K::Vector::<S>::from_slice(self.simd, keys).reverse();
        }
        self.pass(&mut vectors);
        for (vector, out) in vectors.iter().zip(out.chunks_exact_mut(lanes)) {
            vector.reverse().store_slice(out);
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
