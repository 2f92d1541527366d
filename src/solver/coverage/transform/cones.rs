//! The sweep up under Manhattan, for listed stations, in time that follows what they change.
//!
//! Away from its own stations, a row is the row below it plus one step. So only one row of keys is
//! kept, in runs that each remember the row from which they were seen. A station lowers the runs
//! around it to its cone of distances, and what they held goes on a stack. The sweep down takes it
//! back as it passes the station. The band's keys are thus never written out, and stay in the
//! fastest cache.

use std::{cmp::Reverse, ops::Range};

use fearless_simd::prelude::*;

use super::{list::Station, packing::Packing};
use crate::{
    grid::Window,
    solver::coverage::lanes::{Key, MAX_LANES},
};

const RUN: usize = MAX_LANES;

pub(super) struct Cones<K> {
    /// Those in the next band to be swept.
    pub(super) stations: Vec<Station>,
    packing: Packing,
    /// The steps from its middle to each place.
    slopes: [K; 2 * RUN - 1],
    /// The row from which each run of keys is seen, counted from the band's first.
    seen_from: Vec<u32>,
    /// The runs that cones have lowered, as they were before; the topmost cone's last.
    hidden: Vec<Hidden<K>>,
}

struct Hidden<K> {
    run: u32,
    seen_from: u32,
    keys: [K; RUN],
}

/// The lowest key of a cone, and where in the band it lies.
#[derive(Clone, Copy)]
struct Tip<K> {
    row: u32,
    col: usize,
    key: K,
}

/// Beyond that of the band's keys, whose place the stack takes. A list may grow to twice its size.
pub(super) fn scratch_memory(band: &Window, listed: usize) -> usize {
    let runs = (band.rows.len() + 1) * band.cols.len().div_ceil(RUN);
    runs * 2 * size_of::<u32>() + 2 * listed.min(band.cells()) * size_of::<Station>()
}

impl<K: Key> Cones<K> {
    pub(super) fn new(packing: Packing) -> Self {
        let slopes = std::array::from_fn(|place| packing.key(place.abs_diff(RUN - 1), 0));
        Self { stations: Vec::new(), packing, slopes, seen_from: Vec::new(), hidden: Vec::new() }
    }

    /// Takes `keys` from the smooth row below the band up to its first row. `sides` has each row's
    /// keys for the column left of the band and for its last column.
    #[inline(always)]
    pub(super) fn sweep_up<S: Simd>(
        &mut self,
        simd: S,
        band: &Window,
        sides: &[[K; 2]],
        keys: &mut [K],
    ) {
        let (keys, _) = keys.as_chunks_mut();
        self.seen_from.clear();
        self.seen_from.resize(keys.len(), band.rows.len() as u32);
        self.hidden.clear();
        self.hidden.reserve_exact(band.rows.len() * keys.len());

        let mut stations = std::mem::take(&mut self.stations);
        stations.sort_unstable_by_key(|station| (Reverse(station.row), station.col));
        let mut rows = stations.chunk_by(|a, b| a.row == b.row).peekable();
        let col_of = |station: &Station| station.col as usize - band.cols.start;
        let step = self.packing.key::<K>(1, 0);
        for (row, &[left, right]) in sides.iter().enumerate().rev() {
            let own = rows.next_if(|own| own[0].row as usize == band.rows.start + row);
            let (row, own) = (row as u32, own.unwrap_or_default());
            for (index, station) in own.iter().enumerate() {
                // Past the next station on either side, that one is nearer.
                let first = own[..index].last().map_or(0, |before| col_of(before) / RUN);
                let end = own.get(index + 1).map_or(keys.len(), |after| col_of(after) / RUN + 1);
                let key = self.packing.key(0, station.number);
                self.paint(simd, Tip { row, col: col_of(station), key }, first..end, keys);
            }
            let left = Ord::min(left, K::FAR - step) + step;
            for (col, key) in [(0, left), (band.cols.len() - 1, right)] {
                self.paint(simd, Tip { row, col, key }, 0..keys.len(), keys);
            }
        }
    }

    /// Turns `above`, the finished row above `row`, into that row. `keys` are the sweep up's.
    #[inline(always)]
    pub(super) fn step_down<S: Simd>(
        &mut self,
        simd: S,
        row: usize,
        keys: &mut [K],
        above: &mut [K],
    ) {
        let (keys, _) = keys.as_chunks_mut::<RUN>();
        let row = row as u32;
        while let Some(old) = self.hidden.pop_if(|old| self.seen_from[old.run as usize] < row) {
            (keys[old.run as usize], self.seen_from[old.run as usize]) = (old.keys, old.seen_from);
        }
        let (lanes, packing) = (K::Vector::<S>::LEN, self.packing);
        let step = K::Vector::<S>::splat(simd, packing.key(1, 0));
        let runs = above.as_chunks_mut::<RUN>().0.iter_mut().zip(&*keys);
        for ((above, keys), &seen_from) in runs.zip(&self.seen_from) {
            let rise = K::Vector::<S>::splat(simd, packing.key((seen_from - row) as usize, 0));
            for (above, keys) in above.chunks_exact_mut(lanes).zip(keys.chunks_exact(lanes)) {
                let down = K::Vector::<S>::from_slice(simd, above).saturating_add(step);
                let up = K::Vector::<S>::from_slice(simd, keys).saturating_add(rise);
                down.min(up).store_slice(above);
            }
        }
    }

    /// Lowers `runs` outward from the tip. The row is smooth, so a cone that is no lower in one run
    /// is no lower beyond it.
    #[inline(always)]
    fn paint<S: Simd>(&mut self, simd: S, tip: Tip<K>, runs: Range<usize>, keys: &mut [[K; RUN]]) {
        let (mut left, mut right) = (tip.col / RUN, tip.col / RUN);
        while right < runs.end && self.lower(simd, tip, right, &mut keys[right]) {
            right += 1;
        }
        while left > runs.start && self.lower(simd, tip, left - 1, &mut keys[left - 1]) {
            left -= 1;
        }
    }

    /// Lowers one run to the cone, and tells whether that changed it.
    #[inline(always)]
    fn lower<S: Simd>(&mut self, simd: S, tip: Tip<K>, run: usize, keys: &mut [K; RUN]) -> bool {
        let (lanes, seen_from) = (K::Vector::<S>::LEN, self.seen_from[run]);
        let closest = tip.col.clamp(run * RUN, run * RUN + RUN - 1);
        let slopes = &self.slopes[RUN - 1 - closest % RUN..][..RUN];
        let rise = K::Vector::<S>::splat(simd, self.packing.key((seen_from - tip.row) as usize, 0));
        let gap = K::Vector::<S>::splat(simd, self.packing.key(closest.abs_diff(tip.col), 0));
        let base = K::Vector::<S>::splat(simd, tip.key).saturating_add(gap);

        let (mut lowered, mut changes) = (*keys, false);
        for (keys, slopes) in lowered.chunks_exact_mut(lanes).zip(slopes.chunks_exact(lanes)) {
            let old = K::Vector::<S>::from_slice(simd, keys).saturating_add(rise);
            let cone = K::Vector::<S>::from_slice(simd, slopes).saturating_add(base);
            changes |= cone.simd_lt(old).any_true();
            old.min(cone).store_slice(keys);
        }
        if changes {
            if seen_from != tip.row {
                self.hidden.push(Hidden { run: run as u32, seen_from, keys: *keys });
            }
            (*keys, self.seen_from[run]) = (lowered, tip.row);
        }
        changes
    }
}
