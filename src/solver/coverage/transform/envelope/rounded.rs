//! A row by [`bisect`] where scores are rounded: Euclid on cells that are not square, and steps of
//! any length.
//!
//! A score is rounded as the `Ruler` rounds a distance, or under Euclid its square. Wherever the two
//! lowest are too near to tell apart, the `Ruler` decides, so every winner is the one that it chooses.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{
    bisection::bisect,
    row::{Candidate, Out, Row},
};
use crate::{
    grid::cell_set::set_bits,
    solver::{
        CellSize, Metric,
        coverage::{
            lanes::{Key, to_whole},
            problem::Problem,
            ruler::Ruler,
            transform::packing::Packing,
        },
    },
};

const LANES: usize = 8;
/// With more cells than this for each candidate, the stack is faster.
const MOST_CELLS_PER_CANDIDATE: usize = 32;
/// Between these lengths of a cell's side, no score overflows or loses digits.
const SIDES: Range<f64> = 1e-100..1e100;
/// In flatter cells the `Ruler` may round by more than a score does.
const MOST_ASPECT: f64 = (1 << 23) as f64;
/// A score this many times another is the higher one, however they and the `Ruler` have rounded.
const CLEARLY_MORE: f64 = 1.0 + 64.0 * f64::EPSILON;

pub(super) struct Rounded {
    level: Level,
    packing: Packing,
    ruler: Ruler,
    metric: Metric,
    size: CellSize,
    candidates: Vec<Candidate>,
    /// Their columns, and what their rows put into a score, followed by a vector that never wins.
    cols: Vec<f64>,
    rows: Vec<f64>,
    winners: Vec<u32>,
}

impl Rounded {
    /// `None` under chessboard, whose ties can be hidden, or for cells of extreme sizes.
    pub(super) fn new(problem: &Problem, packing: Packing, ruler: Ruler) -> Option<Self> {
        let (level, metric, size) =
            (problem.tuning.level, problem.ground.metric, problem.ground.cell_size);
        let (short, long) = (size.width.min(size.height), size.width.max(size.height));
        let suits = metric != Metric::Chessboard
            && SIDES.contains(&short)
            && SIDES.contains(&long)
            && long < short * MOST_ASPECT;
        let (candidates, cols, rows, winners) = Default::default();
        let rounded = Self { level, packing, ruler, metric, size, candidates, cols, rows, winners };
        suits.then_some(rounded)
    }

    /// Writes `cells` of the row, by the columns whose keys are below `too_far`, unless they are few.
    /// Tells whether it did.
    pub(super) fn solve<K: Key>(
        &mut self,
        row: &Row<K>,
        too_far: K,
        cells: &Range<usize>,
        out: &mut Out,
    ) -> bool {
        self.candidates.clear();
        self.candidates.reserve_exact(row.left.len() + row.keys.len() + row.right.len());
        let keep = |candidate| self.candidates.push(candidate);
        dispatch!(self.level, simd => row.for_each_candidate(simd, self.packing, too_far, keep));
        let are_many = self.candidates.len() * MOST_CELLS_PER_CANDIDATE >= cells.len();
        if are_many {
            self.write_row(cells, out);
        }
        are_many
    }

    fn write_row(&mut self, cells: &Range<usize>, out: &mut Out) {
        let (count, metric) = (self.candidates.len(), self.metric);
        for list in [&mut self.cols, &mut self.rows] {
            list.reserve_exact((self.candidates.capacity() + LANES).saturating_sub(list.len()));
            list.resize(count + LANES, 0.0);
        }
        self.rows[count..].fill(f64::INFINITY);
        let (CellSize { width, height }, diagonal) = (self.size, self.size.diagonal(self.metric));
        dispatch!(self.level, simd => {
            let lists = self.cols.iter_mut().zip(&mut self.rows);
            for ((col, own), candidate) in lists.zip(&self.candidates) {
                let rows = f64::from(candidate.rows as i32);
                *col = f64::from(candidate.col as i32);
                *own = match metric {
                    Metric::Euclidean => (rows * height) * (rows * height),
                    Metric::Octile => rows,
                    _ => rows * height,
                };
            }
            match metric {
                Metric::Euclidean => self.write_by(simd, cells, out, #[inline(always)] |cols, square| {
                    (cols * width) * (cols * width) + square
                }),
                Metric::Octile => self.write_by(simd, cells, out, #[inline(always)] |cols, rows| {
                    let both = cols.abs().min(rows);
                    both * diagonal + (cols.abs() - both) * width + (rows - both) * height
                }),
                _ => self.write_by(simd, cells, out, #[inline(always)] |cols, down| {
                    cols.abs() * width + down
                }),
            }
        });
    }

    /// `score` takes the columns from a cell to a station, with either sign, and its entry in `rows`.
    #[inline(always)]
    fn write_by<S: Simd>(
        &mut self,
        simd: S,
        cells: &Range<usize>,
        out: &mut Out,
        score: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S> + Copy,
    ) {
        let mut winners = std::mem::take(&mut self.winners);
        bisect(
            self.candidates.len(),
            cells.len().div_ceil(LANES),
            &mut winners,
            #[inline(always)]
            |block, tried| self.winner(simd, cells.start + block * LANES, tried, score),
        );
        let mut at = f64x8::from_fn(simd, |lane| (cells.start + lane) as f64);
        for (cell, ends) in (0..cells.len()).step_by(LANES).zip(winners.windows(2)) {
            let (tried, mut lowest) = (ends[0] as usize..ends[1] as usize + 1, Lowest::new(simd));
            let lists = self.cols[tried.clone()].iter().zip(&self.rows[tried.clone()]);
            for ((&col, &rows), candidate) in lists.zip(&self.candidates[tried.clone()]) {
                // Only carried, so its bits need not be a float's.
                let number = f64x8::splat(simd, f64::from_bits(candidate.number.into()));
                lowest.add(score(at - col, f64x8::splat(simd, rows)), number);
            }
            let Lowest { best, second, tags } = lowest;
            let distances = if self.metric == Metric::Euclidean { best.sqrt() } else { best };
            distances.store_slice(&mut out.distances[cell..][..LANES]);
            if let Some(written) = out.numbers.get_mut(cell..cell + LANES) {
                for (written, number) in written.iter_mut().zip(tags.as_slice()) {
                    *written = number.to_bits() as i32;
                }
            }
            let near = best * CLEARLY_MORE;
            for lane in set_bits(second.simd_le(near).to_bitmask()) {
                let (col, near) = (cells.start + cell + lane, near.as_slice()[lane]);
                let (winner, score) = self.settle(simd, (col, near), tried.clone(), score);
                out.distances[cell + lane] =
                    if self.metric == Metric::Euclidean { score.sqrt() } else { score };
                if let Some(number) = out.numbers.get_mut(cell + lane) {
                    *number = self.candidates[winner].number as i32;
                }
            }
            at += LANES as f64;
        }
        self.winners = winners;
    }

    /// The scores in `col` of a vector of candidates, from the `first` on.
    #[inline(always)]
    fn scores<S: Simd>(
        &self,
        simd: S,
        col: usize,
        first: usize,
        score: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S>,
    ) -> f64x8<S> {
        let cols = f64x8::from_slice(simd, &self.cols[first..first + LANES]);
        score(
            cols - f64::from(col as i32),
            f64x8::from_slice(simd, &self.rows[first..first + LANES]),
        )
    }

    /// The candidate that wins `col`, which is one of `tried`.
    #[inline(always)]
    fn winner<S: Simd>(
        &self,
        simd: S,
        col: usize,
        tried: Range<usize>,
        score: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S> + Copy,
    ) -> usize {
        let (mut lowest, mut start) = (Lowest::new(simd), f64x8::splat(simd, 0.0));
        for first in tried.clone().step_by(LANES) {
            lowest.add(self.scores(simd, col, first, score), start);
            start += LANES as f64;
        }
        let near = lowest.best.reduce_min() * CLEARLY_MORE;
        let lanes = lowest.best.simd_le(near).to_bitmask();
        if !lanes.is_power_of_two() || lowest.second.simd_le(near).any_true() {
            return self.settle(simd, (col, near), tried, score).0;
        }
        let lane = lanes.trailing_zeros() as usize % LANES;
        tried.start + to_whole(lowest.tags.as_slice()[lane]) as usize + lane
    }

    /// The same and its score, by exact comparisons of those whose scores are at most `near`.
    #[inline(always)]
    fn settle<S: Simd>(
        &self,
        simd: S,
        (col, near): (usize, f64),
        tried: Range<usize>,
        score: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S> + Copy,
    ) -> (usize, f64) {
        let is_nearer = |a: usize, b: usize| {
            let (a, b, col) = (self.candidates[a], self.candidates[b], col as u32);
            self.ruler.compare(a.offset(col), b.offset(col)).then(a.number.cmp(&b.number)).is_lt()
        };
        let mut winner = None;
        for first in tried.clone().step_by(LANES) {
            let scores = self.scores(simd, col, first, score);
            for lane in set_bits(scores.simd_le(near).to_bitmask()) {
                let index = first + lane;
                if index < tried.end && winner.is_none_or(|(best, _)| is_nearer(index, best)) {
                    winner = Some((index, scores.as_slice()[lane % LANES]));
                }
            }
        }
        winner.unwrap_or((tried.start, near))
    }
}

/// In each lane, the two lowest scores so far, and what came with the lowest.
struct Lowest<S: Simd> {
    best: f64x8<S>,
    second: f64x8<S>,
    tags: f64x8<S>,
}

impl<S: Simd> Lowest<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let none = f64x8::splat(simd, f64::INFINITY);
        Self { best: none, second: none, tags: none }
    }

    #[inline(always)]
    fn add(&mut self, scores: f64x8<S>, tags: f64x8<S>) {
        self.tags = scores.simd_lt(self.best).select(tags, self.tags);
        self.second = self.second.min(self.best.max(scores));
        self.best = self.best.min(scores);
    }
}
