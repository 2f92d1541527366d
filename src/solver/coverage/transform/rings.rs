//! A shortcut where every cell is near a station: the reached cells grow by one ring at a time, as
//! bits, so that one instruction moves hundreds of cells. A cell's count of steps is the number of
//! rings that have missed it, and is kept as binary digits, each in a plane of bits.
//!
//! It finds distances but not stations, so it serves Manhattan and chessboard when nothing is
//! numbered.

use std::{ops::Range, sync::Mutex};

use fearless_simd::{dispatch, prelude::*};

use super::method::{Kernel, Method};
use crate::{
    Result,
    grid::Window,
    solver::{
        Control,
        coverage::{
            Metric,
            lanes::{CacheLine, aligned},
            problem::Problem,
            report::Sink,
        },
    },
    sync::lock,
};

/// Every square of this side must have a station. A square's row is then one `u16` of bits.
const SQUARE: usize = u16::BITS as usize;
/// The most steps between two cells of a square.
const REACH: usize = 2 * (SQUARE - 1);
/// Most bands need no more steps than this, and so fewer rows around them.
const USUAL_REACH: usize = 12;
const DIGITS: usize = REACH.ilog2() as usize + 1;
const USUAL_DIGITS: usize = USUAL_REACH.ilog2() as usize + 1;
const LINE_WORDS: usize = size_of::<CacheLine>() / size_of::<u64>();

pub(in crate::solver::coverage) struct Rings {
    /// The memory of finished bands.
    spare: Mutex<Vec<Planes>>,
}

/// Rows of bits, each followed by a gap that no ring can cross to the next.
#[derive(Default)]
struct Planes {
    /// The band's rows and those within reach, with one more line at each end.
    reached: Vec<CacheLine>,
    grown: Vec<CacheLine>,
    /// The band's rows alone. The lowest digit comes first.
    digits: [Vec<CacheLine>; DIGITS],
}

impl Rings {
    /// `None` unless the shortcut applies. Most cities show that in their first few rows.
    pub(super) fn new(
        problem: &Problem,
        method: Method,
        control: &Control,
    ) -> Result<Option<Self>> {
        let applies = method.keeps_bits
            && method.kernel == Kernel::Scan
            && method.margin >= problem.shape().cols()
            && !problem.output.is_numbered()
            && problem.stations.is_empty()
            && every_square_has_a_station(problem, control)?;
        Ok(applies.then(|| Self { spare: Mutex::default() }))
    }

    pub(super) fn compute(&self, problem: &Problem, band: &Window, sink: &mut Sink) {
        let mut planes = lock(&self.spare).pop().unwrap_or_default();
        if planes.count(problem, &band.rows, USUAL_REACH) {
            planes.report::<USUAL_DIGITS>(problem, band, sink);
        } else {
            let is_done = planes.count(problem, &band.rows, REACH);
            debug_assert!(is_done, "every square has a station");
            planes.report::<DIGITS>(problem, band, sink);
        }
        lock(&self.spare).push(planes);
    }
}

impl Planes {
    /// Counts the steps in `rows`, and tells whether `reach` of them were enough for every cell.
    fn count(&mut self, problem: &Problem, rows: &Range<usize>, reach: usize) -> bool {
        let (city, stride) = (problem.shape(), stride(problem));
        // The rows above and below the city hold no station, but a ring may pass through them.
        let start = |row: usize| LINE_WORDS + (row + reach - rows.start) * stride;
        let band = start(rows.start)..start(rows.end);
        let len = start(rows.end + reach) + LINE_WORDS;
        let (mut reached, mut grown) =
            (aligned(&mut self.reached, len), aligned(&mut self.grown, len));
        let mut digits = self.digits.each_mut().map(|plane| aligned::<u64>(plane, band.len()));
        reached.fill(0);
        // Growing reads one word past each end of what was last grown.
        grown.fill(0);
        digits[..=reach.ilog2() as usize].iter_mut().for_each(|plane| plane.fill(0));
        let mut bits = Vec::new();
        dispatch!(problem.tuning.level, _ => {
            for row in rows.start.saturating_sub(reach)..city.rows().min(rows.end + reach) {
                problem.city.stations.read(row * city.cols()..(row + 1) * city.cols(), &mut bits);
                reached[start(row)..][..bits.len()].copy_from_slice(&bits);
            }
            for steps in 1..=reach {
                let own = &reached[band.clone()];
                if is_full(own, stride, city.cols()) {
                    return true;
                }
                // Counting up to `steps` flips these digits.
                for plane in &mut digits[..=steps.trailing_zeros() as usize] {
                    plane.iter_mut().zip(own).for_each(|(digit, reached)| *digit ^= !reached);
                }
                let margin = (reach - steps) * stride;
                grow(problem.terrain.metric, reached, grown, band.start - margin..band.end + margin, stride);
                (reached, grown) = (grown, reached);
            }
            is_full(&reached[band], stride, city.cols())
        })
    }

    /// Passes on the band's rows, whose counts have `N` digits.
    fn report<const N: usize>(&self, problem: &Problem, band: &Window, sink: &mut Sink) {
        let (stride, mut memory) = (stride(problem), Vec::new());
        let steps = aligned(&mut memory, problem.shape().cols().next_multiple_of(64));
        for row in 0..band.rows.len() {
            let digit = |place: usize| &bytemuck::cast_slice(&self.digits[place])[row * stride..];
            let digits: [_; N] = std::array::from_fn(digit);
            dispatch!(problem.tuning.level, simd => join_digits(simd, digits, steps));
            sink.push_steps(&steps[band.cols.clone()], &[]);
        }
    }
}

/// The words in a row and its gap. Long rows start on a cache line.
fn stride(problem: &Problem) -> usize {
    let words = (problem.shape().cols() + REACH).div_ceil(64);
    if words < LINE_WORDS { words } else { words.next_multiple_of(LINE_WORDS) }
}

pub(super) fn scratch_memory(problem: &Problem, band_rows: usize) -> usize {
    let rows = 2 * (band_rows + 2 * REACH + 2 * LINE_WORDS) + DIGITS * band_rows;
    stride(problem) * (rows * size_of::<u64>() + 64 * size_of::<u16>())
}

/// Squares at the city's far edges overlap the others, rather than being cut short.
fn every_square_has_a_station(problem: &Problem, control: &Control) -> Result<bool> {
    let (rows, cols) = (problem.shape().rows(), problem.shape().cols());
    let (mut bits, mut any) = (Vec::new(), vec![0_u64; cols.div_ceil(64)]);
    for top in (0..rows).step_by(SQUARE) {
        control.check()?;
        let bottom = rows.min(top + SQUARE);
        any.fill(0);
        dispatch!(problem.tuning.level, _ => for row in bottom.saturating_sub(SQUARE)..bottom {
            problem.city.stations.read(row * cols..(row + 1) * cols, &mut bits);
            any.iter_mut().zip(&bits).for_each(|(any, bits)| *any |= bits);
        });
        let squares: &[u16] = &bytemuck::cast_slice(&any)[..cols / SQUARE];
        let mut last = cols.saturating_sub(SQUARE)..cols;
        if squares.contains(&0) || !last.any(|col| any[col / 64] >> (col % 64) & 1 == 1) {
            return Ok(false);
        }
    }
    Ok(true)
}

#[inline(always)]
fn is_full(rows: &[u64], stride: usize, cols: usize) -> bool {
    let (whole, part) = (cols / 64, !(u64::MAX << (cols % 64)));
    let mut all = u64::MAX;
    for row in rows.chunks_exact(stride) {
        all &= row[..whole].iter().fold(row[whole] | !part, |all, word| all & word);
        if all != u64::MAX {
            return false;
        }
    }
    true
}

/// Sets `words` of `grown` to the cells within one step of those that are `reached`.
#[inline(always)]
fn grow(metric: Metric, reached: &[u64], grown: &mut [u64], words: Range<usize>, stride: usize) {
    let len = words.len();
    let beside = |start: usize| {
        [&reached[start - 1..][..len], &reached[start..][..len], &reached[start + 1..][..len]]
    };
    let (above, own, below) =
        (beside(words.start - stride), beside(words.start), beside(words.start + stride));
    let widen = |before: u64, word: u64, after: u64| {
        before >> 63 | word << 1 | word | word >> 1 | after << 63
    };
    let grown = &mut grown[words.start..][..len];
    if metric == Metric::Chessboard {
        for at in 0..len {
            let column = |side: usize| above[side][at] | own[side][at] | below[side][at];
            grown[at] = widen(column(0), column(1), column(2));
        }
    } else {
        for at in 0..len {
            grown[at] = widen(own[0][at], own[1][at], own[2][at]) | above[1][at] | below[1][at];
        }
    }
}

#[inline(always)]
fn join_digits<S: Simd, const N: usize>(simd: S, mut digits: [&[u64]; N], steps: &mut [u16]) {
    let (lanes, (runs, _)) = (S::u16s::LEN, steps.as_chunks_mut::<64>());
    for plane in &mut digits {
        *plane = &plane[..runs.len()];
    }
    for word in 0..runs.len() {
        for (part, steps) in runs[word].chunks_exact_mut(lanes).enumerate() {
            let mut count = S::u16s::splat(simd, 0);
            for (place, plane) in digits.iter().enumerate() {
                let is_set = S::mask16s::from_bitmask(simd, plane[word] >> (part * lanes));
                count = is_set.select(count + S::u16s::splat(simd, 1 << place), count);
            }
            count.store_slice(steps);
        }
    }
}
