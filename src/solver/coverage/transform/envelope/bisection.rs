//! Euclid along a row, as the row minima of a monotone matrix.
//!
//! The row is cut into blocks of one vector. The winner at the start of the middle block is found
//! among all candidates, a vector of them at a time, and leaves each half of the row only those on
//! its side; and so on down. Each block then tries the candidates between its winner and the next
//! block's on all of its cells at once. The time thus hardly depends on where the stations stand.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::{
    row::{Candidate, Out, Row, candidates},
    score::{self, GROUP, Scales, Score},
};
use crate::{
    grid::Window,
    solver::coverage::{
        lanes::{Key, to_whole},
        problem::Problem,
        transform::packing::Packing,
    },
};

/// The columns that are scored at a time, within the fastest cache.
const RUN: usize = 1 << 10;

pub(super) struct Bisection<F> {
    level: Level,
    scales: Scales,
    /// The columns to write.
    cells: Range<usize>,
    /// The candidates' columns, counted from the first of `cells`, and their scores there.
    cols: Vec<F>,
    lowest: Vec<F>,
    /// For each block, the first candidate that may win in it; and then the last candidate.
    winners: Vec<u32>,
}

impl<F: Score> Bisection<F> {
    pub(super) fn new(problem: &Problem, packing: Packing, cells: &Window) -> Self {
        let (cols, lowest, winners) = Default::default();
        let (level, cells) = (problem.tuning.level, cells.cols.clone());
        Self { level, scales: Scales::new(problem, packing), cells, cols, lowest, winners }
    }

    /// Writes the row by the columns whose keys are below `too_far`, and tells whether that is exact.
    pub(super) fn solve<K: Key>(&mut self, row: &Row<K>, too_far: K, out: &mut Out) -> bool {
        let count = dispatch!(self.level, simd => self.gather(simd, row, too_far));
        self.write_row(count, out)
    }

    fn write_row(&mut self, count: usize, out: &mut Out) -> bool {
        if count == 0 {
            out.distances[..self.cells.len()].fill(f64::INFINITY);
            return true;
        }
        // Candidates are counted in floats too.
        (count as u64) < 1 << F::DIGITS
            && dispatch!(self.level, simd => {
                self.find_winners(simd, count);
                self.write_blocks(simd, out)
            })
    }

    #[inline(always)]
    fn find_winners<S: Simd>(&mut self, simd: S, count: usize) {
        let (lanes, cols, lowest) = (F::Vector::<S>::LEN, &self.cols[..], &self.lowest[..]);
        bisect(
            count,
            self.cells.len().div_ceil(lanes),
            &mut self.winners,
            #[inline(always)]
            |block, tried| {
                let tried = tried.start..tried.start + tried.len().next_multiple_of(lanes);
                tried.start + winner(simd, (&cols[tried.clone()], &lowest[tried]), block * lanes)
            },
        );
    }

    /// Lists the candidates by column, followed by a vector of ones that never win. Gives their count.
    #[inline(always)]
    fn gather<S: Simd, K: Key>(&mut self, simd: S, row: &Row<K>, too_far: K) -> usize {
        let (lanes, scales, origin) = (F::Vector::<S>::LEN, self.scales, self.cells.start as i32);
        let most = row.left.len() + row.keys.len() + row.right.len() + lanes;
        let of_side = |Candidate { col, rows, number }| {
            (F::whole(col as i32 - origin), scales.score(rows, number))
        };
        let (infinity, mut count) = (F::Vector::<S>::splat(simd, F::INFINITY), 0);
        let (cols, lowest) = self.room(row.left.len(), most);
        for candidate in candidates(row.left, row.index) {
            (cols[count], lowest[count]) = of_side(candidate);
            count += 1;
        }

        let mut at =
            F::Vector::<S>::from_fn(simd, |lane| F::whole((row.first_col + lane) as i32 - origin));
        for keys in row.keys.chunks(RUN) {
            let (cols, lowest) = self.room(count + keys.len(), most);
            // The scores are written in the room after the list, and then closed up.
            let start = count;
            for (own, &key) in lowest[start..].iter_mut().zip(keys) {
                *own = scales.score_key(key, too_far);
            }
            for from in (start..start + keys.len()).step_by(lanes) {
                let scores = F::Vector::<S>::from_slice(simd, &lowest[from..from + lanes]);
                let is_near = scores.simd_lt(infinity);
                at.compress(is_near).store_slice(&mut cols[count..count + lanes]);
                scores.compress(is_near).store_slice(&mut lowest[count..count + lanes]);
                count += is_near.to_bitmask().count_ones() as usize;
                at += F::whole(lanes as i32);
            }
        }

        let (cols, lowest) = self.room(count + row.right.len() + lanes, most);
        for candidate in candidates(row.right, row.index) {
            (cols[count], lowest[count]) = of_side(candidate);
            count += 1;
        }
        infinity.store_slice(&mut lowest[count..count + lanes]);
        count
    }

    /// The first `len` entries of both lists. They grow by doubling, up to the `most` that a row needs.
    #[inline(always)]
    fn room(&mut self, len: usize, most: usize) -> (&mut [F], &mut [F]) {
        if self.cols.len() < len {
            for list in [&mut self.cols, &mut self.lowest] {
                let grown = most.min(2 * len);
                list.reserve_exact(grown - list.len());
                list.resize(grown, F::default());
            }
        }
        (&mut self.cols[..len], &mut self.lowest[..len])
    }

    /// Tells whether every score was exact.
    #[inline(always)]
    fn write_blocks<S: Simd>(&self, simd: S, out: &mut Out) -> bool {
        let (lanes, scales) = (F::Vector::<S>::LEN, self.scales);
        let (cols, lowest) = (&self.cols[..], &self.lowest[..]);
        let mut cells = F::Vector::<S>::from_fn(simd, |lane| F::whole(lane as i32));
        let mut highest = F::Vector::<S>::splat(simd, F::default());
        for (block, ends) in self.winners.windows(2).enumerate() {
            let (first, last) = (ends[0] as usize, ends[1] as usize);
            let tried = first..first + ((last - first) / GROUP + 1) * GROUP;
            let best = score::best(simd, cells, (&cols[tried.clone()], &lowest[tried]));
            F::write::<S>(best, scales, out, block * lanes);
            highest = highest.max(best);
            cells += F::whole(lanes as i32);
        }
        scales.are_exact::<S, F>(highest)
    }
}

/// Sets `winners` for so many `blocks`, of `count` candidates. `winner` finds that of a block's first
/// cell among some of them.
#[inline(always)]
pub(super) fn bisect(
    count: usize,
    blocks: usize,
    winners: &mut Vec<u32>,
    winner: impl Fn(usize, Range<usize>) -> usize,
) {
    winners.resize(blocks + 1, 0);
    let winners = &mut winners[..];
    winners[blocks] = count as u32 - 1;
    // The searches of one depth are independent, so the processor overlaps them.
    for depth in (0..blocks.next_power_of_two().ilog2()).rev() {
        let half = 1 << depth;
        for block in (half..blocks).step_by(2 * half) {
            let (first, last) = (winners[block - half], winners[blocks.min(block + half)]);
            winners[block] = match first == last {
                true => first,
                // It lies beyond `last` only if scores are inexact.
                false => last.min(winner(block, first as usize..last as usize + 1) as u32),
            };
        }
    }
}

/// The index of a candidate with the lowest score at `cell`, among whole vectors of them.
#[inline(always)]
fn winner<S: Simd, F: Score>(simd: S, (cols, lowest): (&[F], &[F]), cell: usize) -> usize {
    let lanes = F::Vector::<S>::LEN;
    let mut best = F::Vector::<S>::splat(simd, F::INFINITY);
    // Where the vector starts in which each lane did best.
    let mut start = F::Vector::<S>::splat(simd, F::default());
    let mut starts = start;
    for (cols, lowest) in cols.chunks_exact(lanes).zip(lowest.chunks_exact(lanes)) {
        let across = F::Vector::<S>::from_slice(simd, cols) - F::whole(cell as i32);
        let scores = across.mul_add(across, F::Vector::<S>::from_slice(simd, lowest));
        starts = scores.simd_lt(best).select(start, starts);
        best = best.min(scores);
        start += F::whole(lanes as i32);
    }
    let lane = best.simd_eq(best.reduce_min()).to_bitmask().trailing_zeros() as usize % lanes;
    to_whole(starts.as_slice()[lane].into()) as usize + lane
}
