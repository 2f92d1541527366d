//! Any metric along a row: the lower envelope of the columns' nearest stations.
//!
//! Of two stations, the one on the right takes the lead at most once as a cell moves right. So the
//! winners come in the order of their columns, and one pass with a stack finds each one's run.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::{
    list::{Station, StationList},
    method::rows_within,
    nearby::{BLOCK, Nearby},
    packing::Packing,
};
use crate::grid::cell_set::set_bits;
use crate::solver::coverage::{
    lanes::Key,
    problem::Problem,
    report::Sink,
    ruler::{Offset, Ruler},
};

/// The most memory that one column or one station at a side takes, with room for vectors to grow.
pub(super) const BYTES_PER_COLUMN: usize = 2 * size_of::<Candidate>() + 16;

/// One row of a band.
pub(super) struct Row<'a, K> {
    /// The row in the city.
    pub(super) index: usize,
    /// The swept columns, and each one's nearest station, padded with `FAR` to whole vectors.
    pub(super) cols: Range<usize>,
    pub(super) keys: &'a [K],
    /// The stations beyond the swept columns that may matter, by column.
    pub(super) left: &'a [Station],
    pub(super) right: &'a [Station],
    /// The part of `keys` that lies in the window.
    pub(super) reported: Range<usize>,
}

/// A column's nearest station.
#[derive(Clone, Copy)]
struct Candidate {
    col: u32,
    /// Its distance from the row.
    rows: u32,
    number: u32,
    /// The first column that it wins, once it is on the envelope.
    start: u32,
}

pub(super) struct Envelope<'a> {
    packing: Packing,
    judge: Judge<'a>,
    nearby: Option<Nearby>,
    /// The blocks of this row that `nearby` left.
    unsolved: Vec<Range<usize>>,
    candidates: Vec<Candidate>,
    /// The row above until it is overwritten, with room for a run of 8 to pass the end.
    distances: Vec<f64>,
    numbers: Vec<i32>,
    is_first_row: bool,
}

impl<'a> Envelope<'a> {
    pub(super) fn new(
        problem: &Problem,
        packing: Packing,
        ruler: Ruler,
        list: &'a StationList,
        stride: usize,
    ) -> Self {
        Self {
            packing,
            judge: Judge { ruler, ties: list.has_hidden_ties().then_some(list), row: 0 },
            nearby: Nearby::new(problem, stride),
            unsolved: Vec::new(),
            candidates: Vec::new(),
            distances: vec![f64::INFINITY; stride + 8],
            numbers: vec![0; if problem.output.is_numbered() { stride } else { 0 }],
            is_first_row: true,
        }
    }

    pub(super) fn report<K: Key>(&mut self, problem: &Problem, row: &Row<K>, sink: &mut Sink) {
        let level = problem.tuning.level;
        self.judge.row = row.index as u32;
        dispatch!(level, simd => self.solve_nearby(simd, row));
        let mut farthest = problem.distance_limit;
        if std::mem::take(&mut self.is_first_row) && !self.unsolved.is_empty() {
            farthest = farthest.min(dispatch!(level, _ => self.rough_bound(problem, row.keys)));
        }
        for span in 0..self.unsolved.len() {
            let blocks = self.unsolved[span].clone();
            let cells = blocks.start * BLOCK..row.cols.len().min(blocks.end * BLOCK);
            let rows = dispatch!(level, _ => self.most_rows(problem, cells.clone(), farthest));
            dispatch!(level, simd => self.gather(simd, row, blocks, rows));
            let cols = (row.cols.start + cells.start) as u32..(row.cols.start + cells.end) as u32;
            self.judge.keep_winners(&mut self.candidates, cols);
            self.write(problem, row.cols.start, cells);
        }
        let numbers = self.numbers.get(row.reported.clone()).unwrap_or_default();
        sink.push(&self.distances[row.reported.clone()], numbers);
    }

    #[inline(always)]
    fn solve_nearby<S: Simd, K: Key>(&mut self, simd: S, row: &Row<K>) {
        let blocks = row.keys.len() / BLOCK;
        self.unsolved.clear();
        let Some(nearby) = &mut self.nearby else { return self.unsolved.push(0..blocks) };
        nearby.start_row(row.keys);
        for (block, distances) in self.distances.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            // The shortcut does not see the stations at the sides. The last block may be short.
            let sees_all =
                (block > 0 || row.left.is_empty()) && (block + 2 < blocks || row.right.is_empty());
            if !(sees_all && nearby.solve(simd, block, distances)) {
                match self.unsolved.last_mut() {
                    Some(span) if span.end == block => span.end += 1,
                    _ => self.unsolved.push(block..block + 1),
                }
            }
        }
    }

    /// A distance that no cell's passes, where there is no row above to go by. Without one, every
    /// column would be a candidate. Any cell can go along a stretch of the row to its best column.
    #[inline(always)]
    fn rough_bound<K: Key>(&self, problem: &Problem, keys: &[K]) -> f64 {
        let lowest = |keys: &[K]| keys.iter().fold(K::FAR, |lowest, &key| Ord::min(lowest, key));
        let mut best = vec![K::FAR; keys.len().div_ceil(2 * BLOCK)];
        for (best, keys) in best.iter_mut().zip(keys.chunks(2 * BLOCK)) {
            *best = lowest(keys);
        }
        let (size, mut bound) = (problem.terrain.cell_size, f64::INFINITY);
        for length in (0..=best.len().ilog2()).map(|doublings| 1 << doublings) {
            let stretches = best.chunks_exact(length).chain(best.rchunks(length).take(1));
            if let Some(worst) = stretches.map(lowest).max().filter(|&worst| worst != K::FAR) {
                let (rows, cols) = (worst.into() >> self.packing.number_bits, 2 * BLOCK * length);
                bound = bound.min(rows as f64 * size.height + cols as f64 * size.width);
            }
        }
        bound
    }

    /// The most rows between any of `cells` and its station, if that is at most `farthest` away.
    /// No cell is more than one row farther from its station than the cell above was.
    #[inline(always)]
    fn most_rows(&self, problem: &Problem, cells: Range<usize>, farthest: f64) -> usize {
        let above =
            self.distances[cells].iter().fold(0, |max, distance| distance.to_bits().max(max));
        rows_within(problem, f64::from_bits(above).min(farthest)) + 1
    }

    /// Lists the candidates for `blocks` that are within `rows`, by column. A solved block's nearest
    /// stations are at most one block away, and winners come in order, so none from farther beyond
    /// it can win here.
    #[inline(always)]
    fn gather<S: Simd, K: Key>(
        &mut self,
        simd: S,
        row: &Row<K>,
        blocks: Range<usize>,
        rows: usize,
    ) {
        let too_far = K::Vector::<S>::splat(simd, self.packing.key(rows + 1, 0));

        self.candidates.clear();
        if blocks.start == 0 {
            self.add_side(row.left);
        }
        let lanes = K::Vector::<S>::LEN;
        let near =
            blocks.start.saturating_sub(1) * BLOCK..row.keys.len().min((blocks.end + 1) * BLOCK);
        for (first, keys) in
            (row.cols.start + near.start..).step_by(64).zip(row.keys[near].chunks(64))
        {
            let mut close = 0;
            for (part, keys) in keys.chunks_exact(lanes).enumerate() {
                close |= K::Vector::<S>::from_slice(simd, keys).simd_lt(too_far).to_bitmask()
                    << (part * lanes);
            }
            for offset in set_bits(close) {
                let key = keys[offset];
                let rows = (key.into() >> self.packing.number_bits) as u32;
                self.candidates.push(Candidate {
                    col: (first + offset) as u32,
                    rows,
                    number: self.packing.number(key),
                    start: 0,
                });
            }
        }
        if blocks.end * BLOCK == row.keys.len() {
            self.add_side(row.right);
        }
    }

    fn add_side(&mut self, stations: &[Station]) {
        for column in stations.chunk_by(|a, b| a.col == b.col) {
            let nearest = column
                .iter()
                .map(|station| (station.row.abs_diff(self.judge.row), station.number))
                .min();
            self.candidates.extend(nearest.map(|(rows, number)| Candidate {
                col: column[0].col,
                rows,
                number,
                start: 0,
            }));
        }
    }

    /// Writes the winners' runs into `cells`, which count from `first_col`.
    fn write(&mut self, problem: &Problem, first_col: usize, cells: Range<usize>) {
        if self.candidates.is_empty() {
            return self.distances[cells].fill(f64::INFINITY);
        }
        let ends = self.candidates[1..]
            .iter()
            .map(|next| next.start as usize - first_col)
            .chain([cells.end]);
        let runs = self
            .candidates
            .iter()
            .zip(ends)
            .map(|(winner, end)| (winner, winner.start as usize - first_col..end));
        // Distances are written 8 at a time. Each run mends what the one before it overwrote.
        let beyond: [f64; 8] = std::array::from_fn(|lane| self.distances[cells.end + lane]);
        dispatch!(problem.tuning.level, _ => for (winner, run) in runs.clone() {
            let out = self.distances[run.start..][..run.len().next_multiple_of(8)].as_chunks_mut().0;
            self.judge.ruler.measure(f64::from(winner.start) - f64::from(winner.col), winner.rows.into(), out);
        });
        self.distances[cells.end..][..8].copy_from_slice(&beyond);
        if !self.numbers.is_empty() {
            runs.for_each(|(winner, run)| {
                self.judge.write_numbers(winner, winner.start, &mut self.numbers[run])
            });
        }
    }
}

/// Decides between candidates in one row.
struct Judge<'a> {
    ruler: Ruler,
    /// All the stations, if one that is not its column's nearest can tie.
    ties: Option<&'a StationList>,
    row: u32,
}

impl Judge<'_> {
    /// Keeps the candidates that win some of `cols`, and sets where their runs start.
    fn keep_winners(&self, candidates: &mut Vec<Candidate>, cols: Range<u32>) {
        let mut winners = 0;
        for next in 0..candidates.len() {
            let candidate = candidates[next];
            let start = loop {
                match candidates[..winners].last() {
                    None => break cols.start,
                    Some(last) if self.overtakes(&candidate, last, last.start) => winners -= 1,
                    Some(last) => break self.crossing(&candidate, last, cols.end),
                }
            };
            candidates[winners] = Candidate { start, ..candidate };
            winners += usize::from(start < cols.end);
        }
        candidates.truncate(winners);
    }

    /// The first column at which `right` overtakes `left`, or `end`. It has not at `left.start`.
    #[inline(always)]
    fn crossing(&self, right: &Candidate, left: &Candidate, end: u32) -> u32 {
        let gap = f64::from(right.col - left.col);
        let guess = f64::from(left.col)
            + gap / 2.0
            + self.ruler.guess_crossing(gap, left.rows.into(), right.rows.into());
        // Gallop out from the guess until the crossing is enclosed, and then bisect.
        let (mut behind, mut ahead) = (left.start, end);
        let (mut col, mut stride) = (guess as u32, 1_u32);
        while ahead - behind > 1 {
            col = col.clamp(behind + 1, ahead - 1);
            if self.overtakes(right, left, col) {
                (ahead, col) = (col, col.saturating_sub(stride).max(behind.midpoint(col)));
            } else {
                (behind, col) = (col, col.saturating_add(stride).min(col.midpoint(ahead)));
            }
            stride = stride.saturating_mul(2);
        }
        ahead
    }

    #[inline(always)]
    fn overtakes(&self, right: &Candidate, left: &Candidate, col: u32) -> bool {
        let offset = |candidate: &Candidate| Offset {
            cols: candidate.col.abs_diff(col),
            rows: candidate.rows,
        };
        match self.ruler.compare(offset(right), offset(left)) {
            std::cmp::Ordering::Equal => self.number(right, col) < self.number(left, col),
            order => order.is_lt(),
        }
    }

    /// The lowest number among the stations of the candidate's column that are nearest to `col`.
    #[inline(always)]
    fn number(&self, candidate: &Candidate, col: u32) -> u32 {
        let cols = candidate.col.abs_diff(col);
        match self.ties {
            Some(list) if cols > candidate.rows => {
                list.lowest_number(candidate.col, self.row, cols)
            }
            _ => candidate.number,
        }
    }

    /// Numbers a run that starts at `first`. They only fall away from the winner's column, so a
    /// stretch that has its own number at both ends has it throughout.
    fn write_numbers(&self, winner: &Candidate, first: u32, numbers: &mut [i32]) {
        let last = first + numbers.len() as u32 - 1;
        let number = self.number(winner, first);
        if [winner.col.clamp(first, last), last]
            .iter()
            .all(|&col| col == first || self.number(winner, col) == number)
        {
            return numbers.fill(number as i32);
        }
        let (left, right) = numbers.split_at_mut(numbers.len() / 2);
        self.write_numbers(winner, first + left.len() as u32, right);
        self.write_numbers(winner, first, left);
    }
}
