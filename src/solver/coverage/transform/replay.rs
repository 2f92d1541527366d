//! Finds each column's nearest station above or below a row, from a checkpoint and the rows since.

use std::ops::Range;

use fearless_simd::{dispatch, mask8x32, prelude::*, u8x32};

use super::{
    packing::{Sweep, Word},
    rows::Rows,
};
use crate::{
    grid::Window,
    solver::coverage::{
        lanes::{Key, MAX_LANES, aligned},
        problem::Problem,
    },
};

/// Rows are read as bits in groups of about so many words, which stay in the fastest cache.
const GROUP_WORDS: usize = 1 << 12;
/// A byte counts a group's rows.
const GROUP_ROWS: usize = u8::MAX as usize;

/// The most bytes of bits that a replay of so many columns holds.
pub(super) fn memory(cols: usize) -> usize {
    cols.div_ceil(MAX_LANES).max(GROUP_WORDS) * size_of::<Word>()
}

#[derive(Clone, Copy)]
pub(super) struct Replay<'a> {
    pub(super) rows: &'a Rows,
    pub(super) problem: &'a Problem,
    pub(super) cols: &'a Range<usize>,
}

/// Some rows, in order from the farthest to the nearest, so that the nearest station stays.
#[derive(Clone, Copy)]
struct Approach {
    nearest: usize,
    count: usize,
    is_from_above: bool,
}

impl Approach {
    /// The row that is so many `steps` from the nearest.
    #[inline(always)]
    fn row(self, steps: usize) -> usize {
        if self.is_from_above { self.nearest - steps } else { self.nearest + steps }
    }
}

impl Replay<'_> {
    /// The nearest stations in `rows` or `beyond` them, as seen from the last of `rows`.
    pub(super) fn look_up<K: Key>(self, rows: Range<usize>, beyond: Option<&[K]>, keys: &mut [K]) {
        let (nearest, count) = (rows.end.saturating_sub(1), rows.len());
        self.run(Approach { nearest, count, is_from_above: true }, beyond, keys);
    }

    /// The same from the first of `rows`, which may run past the city's edge.
    pub(super) fn look_down<K: Key>(
        self,
        rows: Range<usize>,
        beyond: Option<&[K]>,
        keys: &mut [K],
    ) {
        let count = rows.end.min(self.problem.shape().rows()) - rows.start;
        self.run(Approach { nearest: rows.start, count, is_from_above: false }, beyond, keys);
    }

    fn run<K: Key>(self, approach: Approach, beyond: Option<&[K]>, keys: &mut [K]) {
        let known = beyond.map_or(&[][..], |beyond| &beyond[self.cols.clone()]);
        let (own, rest) = keys.split_at_mut(known.len());
        own.copy_from_slice(known);
        rest.fill(K::FAR);
        match self.rows.packing.chamfer.diagonal {
            _ if approach.count == 0 => {}
            None => self.go_straight(approach, keys),
            Some(_) => self.spread(approach, keys),
        }
    }

    /// Keys that stay in their columns can be written as they will end up.
    fn go_straight<K: Key>(self, approach: Approach, keys: &mut [K]) {
        let (Self { rows, problem, cols }, packing) = (self, self.rows.packing);
        let (level, words) = (problem.tuning.level, keys.len() / MAX_LANES);
        dispatch!(level, simd => packing.push_back(simd, keys, approach.count));
        if problem.output.is_numbered() {
            let mut bits = vec![0; words];
            return dispatch!(level, _ => for steps in (0..approach.count).rev() {
                rows.mark(problem, (approach.row(steps), cols), steps, keys, &mut bits);
            });
        }
        self.for_each_group(approach, words, &mut |steps, bits| {
            dispatch!(level, simd => mark_group(simd, keys, bits, steps));
        });
    }

    /// Two rows of keys take turns, so that the last turn falls to `keys`.
    fn spread<K: Key>(self, approach: Approach, keys: &mut [K]) {
        let (Self { rows, problem, cols }, packing) = (self, self.rows.packing);
        let (level, words, mut memory) = (problem.tuning.level, keys.len() / MAX_LANES, Vec::new());
        let (mut done, mut next) = (aligned(&mut memory, keys.len()), keys);
        match approach.count % 2 {
            1 => done.copy_from_slice(next),
            _ => (done, next) = (next, done),
        }
        if problem.output.is_numbered() {
            let mut bits = vec![0; words];
            return dispatch!(level, simd => for steps in (0..approach.count).rev() {
                next.fill(K::FAR);
                Sweep::new(simd, packing).lower(next, done);
                rows.mark(problem, (approach.row(steps), cols), 0, next, &mut bits);
                std::mem::swap(&mut done, &mut next);
            });
        }
        self.for_each_group(approach, words, &mut |_, bits| {
            dispatch!(level, simd => {
                let sweep = Sweep::new(simd, packing);
                for bits in bits.chunks_exact(words) {
                    sweep.overwrite(next, bits, done);
                    std::mem::swap(&mut done, &mut next);
                }
            });
        });
    }

    /// Visits the rows' bits in order, some at a time, with the steps from the first of those.
    fn for_each_group(
        self,
        approach: Approach,
        words: usize,
        visit: &mut dyn FnMut(usize, &[Word]),
    ) {
        let most = (GROUP_WORDS / words).clamp(1, approach.count.min(GROUP_ROWS));
        let (mut room, mut end) = (vec![0; most * words], approach.count);
        while end > 0 {
            let start = end.saturating_sub(most);
            let (near, far) = (approach.row(start), approach.row(end - 1));
            let area = Window { rows: near.min(far)..near.max(far) + 1, cols: self.cols.clone() };
            let bits = &mut room[..(end - start) * words];
            dispatch!(self.problem.tuning.level, _ => {
                self.rows.read(self.problem, &area, bits);
                if !approach.is_from_above {
                    reverse_rows(bits, words);
                }
            });
            visit(end - 1, bits);
            end = start;
        }
    }
}

#[inline(always)]
fn reverse_rows(bits: &mut [Word], words: usize) {
    if words == 1 {
        return bits.reverse();
    }
    let (upper, lower) = bits.split_at_mut(bits.len() / 2);
    for (upper, lower) in upper.chunks_exact_mut(words).zip(lower.rchunks_exact_mut(words)) {
        upper.swap_with_slice(lower);
    }
}

/// Marks rows of `bits`, the first of which is `steps` away, and each later one a step nearer. The rows
/// are counted in bytes, of which a vector holds the most.
#[inline(always)]
fn mark_group<S: Simd, K: Key>(simd: S, keys: &mut [K], bits: &[Word], steps: usize) {
    let words = keys.len() / MAX_LANES;
    for (index, keys) in keys.as_chunks_mut::<MAX_LANES>().0.iter_mut().enumerate() {
        // For each column, 1 more than the last row that has a station, or 0.
        let [mut last, mut row] = [u8x32::splat(simd, 0); 2];
        let mut at = index;
        while let Some(&word) = bits.get(at) {
            (row, at) = (row + 1, at + words);
            last = mask8x32::from_bitmask(simd, word.into()).select(row, last);
        }
        let (first, last) =
            (K::Vector::<S>::splat(simd, K::saturating(steps as u64 + 1)), last.to_array());
        for (keys, last) in
            keys.chunks_exact_mut(K::Vector::<S>::LEN).zip(last.chunks_exact(K::Vector::<S>::LEN))
        {
            let last = K::Vector::<S>::from_fn(simd, |lane| last[lane].into());
            let known = K::Vector::<S>::from_slice(simd, keys);
            last.simd_eq(K::zeroed()).select(known, first - last).store_slice(keys);
        }
    }
}
