//! Euclid along a row of cells that are not square, whose scores are rounded.
//!
//! The row is bisected half a cell before each block. Half a cell changes the difference between
//! two columns' scores by a width squared or more, which is far above any rounding, so each block
//! keeps its true winners. A cell at which two scores are too near to tell goes to the `Ruler`.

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
        coverage::{lanes::Key, problem::Problem, ruler::Ruler, transform::packing::Packing},
    },
};

const LANES: usize = 8;
/// Across a city of so many widths of a cell, a score is rounded by under 1/8 of a width squared.
const MOST_WIDTHS: f64 = (1 << 23) as f64;
/// A score this many times another is the higher one, however they and the `Ruler` have rounded.
const CLEARLY_MORE: f64 = 1.0 + 64.0 * f64::EPSILON;

pub(super) struct Oblong {
    level: Level,
    packing: Packing,
    ruler: Ruler,
    candidates: Vec<Candidate>,
    /// As in `Bisection`, but columns are counted from the city's first.
    cols: Vec<f64>,
    lowest: Vec<f64>,
    winners: Vec<u32>,
}

impl Oblong {
    /// `None` under another metric, or if the city is too large or its cells too flat for doubles.
    pub(super) fn new(problem: &Problem, packing: Packing, ruler: Ruler) -> Option<Self> {
        let (city, size) = (problem.shape(), problem.ground.cell_size);
        let aspect = size.height / size.width;
        let widths = city.rows() as f64 * aspect + city.cols() as f64;
        let suits = problem.ground.metric == Metric::Euclidean
            && widths < MOST_WIDTHS
            && aspect > MOST_WIDTHS.recip();
        let (level, (candidates, cols, lowest, winners)) =
            (problem.tuning.level, Default::default());
        suits.then_some(Self { level, packing, ruler, candidates, cols, lowest, winners })
    }

    /// Writes `cells` of the row, by the columns whose keys are below `too_far`.
    pub(super) fn solve<K: Key>(
        &mut self,
        row: &Row<K>,
        too_far: K,
        cells: &Range<usize>,
        out: &mut Out,
    ) {
        self.candidates.clear();
        self.candidates.reserve_exact(row.left.len() + row.keys.len() + row.right.len());
        let keep = |candidate| self.candidates.push(candidate);
        dispatch!(self.level, simd => row.for_each_candidate(simd, self.packing, too_far, keep));
        if self.candidates.is_empty() {
            return out.distances[..cells.len()].fill(f64::INFINITY);
        }
        self.write_row(cells, out);
    }

    fn write_row(&mut self, cells: &Range<usize>, out: &mut Out) {
        let (count, (size, _)) = (self.candidates.len(), self.ruler.scaled_size());
        let CellSize { width, height } = size;
        for list in [&mut self.cols, &mut self.lowest] {
            list.reserve_exact((self.candidates.capacity() + LANES).saturating_sub(list.len()));
            list.resize(count + LANES, 0.0);
        }
        let before = cells.start as f64 - 0.5;
        dispatch!(self.level, simd => {
            let lists = self.cols.iter_mut().zip(&mut self.lowest);
            for ((col, lowest), candidate) in lists.zip(&self.candidates) {
                let down = f64::from(candidate.rows as i32) * height;
                (*col, *lowest) = (f64::from(candidate.col as i32), down * down);
            }
            self.lowest[count..].fill(f64::INFINITY);
            bisect(simd, (&self.cols[..], &self.lowest[..]), count, cells.len(), &mut self.winners,
                #[inline(always)] |cols, cell| (cols - (before + f64::from(cell as i32))) * width);
            self.write_blocks(simd, cells, out);
        });
    }

    /// A score is rounded as the `Ruler` rounds a distance's square.
    #[inline(always)]
    fn write_blocks<S: Simd>(&self, simd: S, cells: &Range<usize>, out: &mut Out) {
        let (size, scale) = self.ruler.scaled_size();
        let mut at = f64x8::from_fn(simd, |lane| (cells.start + lane) as f64);
        for (cell, ends) in (0..cells.len()).step_by(LANES).zip(self.winners.windows(2)) {
            let tried = ends[0] as usize..ends[1] as usize + 1;
            let candidates = &self.candidates[tried.clone()];
            let [mut best, mut second, mut numbers] = [f64x8::splat(simd, f64::INFINITY); 3];
            let lists = self.cols[tried.clone()].iter().zip(&self.lowest[tried]);
            for ((&col, &lowest), candidate) in lists.zip(candidates) {
                let across = (at - col) * size.width;
                let scores = across * across + lowest;
                // Only carried, so its bits need not be a float's.
                let number = f64x8::splat(simd, f64::from_bits(candidate.number.into()));
                numbers = scores.simd_lt(best).select(number, numbers);
                (best, second) = (best.min(scores), second.min(best.max(scores)));
            }
            (best.sqrt() * scale).min(f64::MAX).store_slice(&mut out.distances[cell..][..LANES]);
            if let Some(written) = out.numbers.get_mut(cell..cell + LANES) {
                for (written, number) in written.iter_mut().zip(numbers.as_slice()) {
                    *written = number.to_bits() as i32;
                }
            }
            for lane in set_bits(second.simd_le(best * CLEARLY_MORE).to_bitmask()) {
                self.settle(candidates, (cells.start + cell + lane) as u32, cell + lane, out);
            }
            at += LANES as f64;
        }
    }

    /// Writes `cell`, which is in `col`, by exact comparisons.
    #[cold]
    fn settle(&self, candidates: &[Candidate], col: u32, cell: usize, out: &mut Out) {
        let winner = candidates.iter().min_by(|a, b| {
            self.ruler.compare(a.offset(col), b.offset(col)).then(a.number.cmp(&b.number))
        });
        let Some(winner) = winner else { return };
        out.distances[cell] = self.ruler.length(winner.offset(col));
        if let Some(number) = out.numbers.get_mut(cell) {
            *number = winner.number as i32;
        }
    }
}
