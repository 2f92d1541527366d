//! The lower envelope by one pass with a stack, which finds each winner's run of cells, after
//! Meijster, Roerdink and Hesselink (2000). It is exact under any metric, at any distance.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::row::{Candidate, Out, Row};
use crate::solver::coverage::{
    lanes::Key,
    ruler::Ruler,
    transform::{list::StationList, packing::Packing},
};

#[derive(Clone, Copy)]
struct Run {
    winner: Candidate,
    /// The first column that it wins, once it is on the envelope.
    start: u32,
}

pub(super) struct Stack<'a> {
    level: Level,
    packing: Packing,
    comparer: Comparer<'a>,
    runs: Vec<Run>,
}

impl<'a> Stack<'a> {
    pub(super) fn new(level: Level, packing: Packing, ruler: Ruler, list: &'a StationList) -> Self {
        let comparer = Comparer { ruler, ties: list.has_hidden_ties().then_some(list), row: 0 };
        Self { level, packing, comparer, runs: Vec::new() }
    }

    /// Writes `cols` of the row, by the columns whose keys are below `too_far`.
    pub(super) fn solve<K: Key>(
        &mut self,
        row: &Row<K>,
        too_far: K,
        cols: &Range<usize>,
        out: &mut Out,
    ) {
        self.comparer.row = row.index as u32;
        self.runs.clear();
        let keep = |winner| self.runs.push(Run { winner, start: 0 });
        dispatch!(self.level, simd => row.for_each_candidate(simd, self.packing, too_far, keep));
        self.comparer.keep_winners(&mut self.runs, cols.start as u32..cols.end as u32);
        self.write(cols, out);
    }

    fn write(&self, cols: &Range<usize>, out: &mut Out) {
        if self.runs.is_empty() {
            return out.distances[..cols.len()].fill(f64::INFINITY);
        }
        let cell = |run: &Run| run.start as usize - cols.start;
        let ends = self.runs[1..].iter().map(cell).chain([cols.len()]);
        let runs = self.runs.iter().zip(ends).map(|(run, end)| (run, cell(run)..end));
        // Distances are written 8 at a time. Each run mends what the one before it overwrote.
        dispatch!(self.level, _ => for (Run { winner, start }, cells) in runs.clone() {
            let distances = &mut out.distances[cells.start..][..cells.len().next_multiple_of(8)];
            let first = f64::from(*start) - f64::from(winner.col);
            self.comparer.ruler.measure(first, winner.rows.into(), distances.as_chunks_mut().0);
        });
        if !out.numbers.is_empty() {
            for (run, cells) in runs {
                self.comparer.write_numbers(&run.winner, run.start, &mut out.numbers[cells]);
            }
        }
    }
}

/// Decides between candidates in one row.
struct Comparer<'a> {
    ruler: Ruler,
    /// All the stations, if one that is not its column's nearest can tie.
    ties: Option<&'a StationList>,
    row: u32,
}

impl Comparer<'_> {
    /// Keeps the candidates that win some of `cols`, and sets where their runs start.
    fn keep_winners(&self, runs: &mut Vec<Run>, cols: Range<u32>) {
        let mut kept = 0;
        for next in 0..runs.len() {
            let winner = runs[next].winner;
            let start = loop {
                match runs[..kept].last() {
                    None => break cols.start,
                    Some(last) if self.overtakes(&winner, &last.winner, last.start) => kept -= 1,
                    Some(last) => break self.crossing(&winner, &last.winner, last.start..cols.end),
                }
            };
            runs[kept] = Run { winner, start };
            kept += usize::from(start < cols.end);
        }
        runs.truncate(kept);
    }

    /// The first of `cols` at which `right` overtakes `left`, or their end. It has not at their start.
    #[inline(always)]
    fn crossing(&self, right: &Candidate, left: &Candidate, cols: Range<u32>) -> u32 {
        let gap = f64::from(right.col - left.col);
        let guess = f64::from(left.col)
            + gap / 2.0
            + self.ruler.guess_crossing(gap, left.rows.into(), right.rows.into());
        // Gallop out from the guess until the crossing is enclosed, and then bisect.
        let (mut behind, mut ahead) = (cols.start, cols.end);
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
        match self.ruler.compare(right.offset(col), left.offset(col)) {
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
