//! Euclid's squares on square cells, in vectors of floats.
//!
//! A candidate's *score* at a cell is its squared distance, with its number as a fraction below 1.
//! Rounding is monotone, so a lowest score that comes out small enough to be exact is the true one.

use fearless_simd::{SimdFloatElement, f32x16, f64x8, prelude::*};

use super::row::Out;
use crate::solver::coverage::{
    lanes::{Key, to_whole},
    problem::Problem,
    transform::packing::Packing,
};

/// The candidates that a block tries side by side. One alone would wait on the last minimum.
pub(super) const GROUP: usize = 4;

/// A type of float for scores.
pub(super) trait Score: SimdFloatElement + PartialOrd + Into<f64> {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    const DIGITS: u32;
    const INFINITY: Self;

    fn whole(count: i32) -> Self;
    fn rounded(value: f64) -> Self;
    /// Writes the distances and the numbers of one block, from `cell` on.
    fn write<S: Simd>(scores: Self::Vector<S>, scales: Scales, out: &mut Out, cell: usize);
}

#[derive(Clone, Copy)]
pub(super) struct Scales {
    packing: Packing,
    cell_size: f64,
    /// A power of two above every station's number.
    numbers: f64,
}

impl Scales {
    pub(super) fn new(problem: &Problem, packing: Packing) -> Self {
        let (cell_size, numbers) = (problem.ground.cell_size.width, 1_u64 << packing.number_bits);
        Self { packing, cell_size, numbers: numbers as f64 }
    }

    /// A station's score in its own column.
    #[inline(always)]
    pub(super) fn score<F: Score>(self, rows: u32, number: u32) -> F {
        let (rows, fraction) = (F::whole(rows as i32), F::rounded(1.0 / self.numbers));
        // Singles are too short for numbers.
        let has_numbers = F::DIGITS > f32::MANTISSA_DIGITS;
        if has_numbers { rows * rows + F::whole(number as i32) * fraction } else { rows * rows }
    }

    /// The same from its `key`, or infinity if that reaches `too_far`.
    #[inline(always)]
    pub(super) fn score_key<F: Score, K: Key>(self, key: K, too_far: K) -> F {
        let rows = (key >> self.packing.number_bits).into() as u32;
        let near = self.score(rows, self.packing.number(key));
        if key < too_far { near } else { F::INFINITY }
    }

    /// Whether every score up to those of `highest` is exact.
    #[inline(always)]
    pub(super) fn are_exact<S: Simd, F: Score>(self, highest: F::Vector<S>) -> bool {
        highest.reduce_max().into() * self.numbers < (1_u64 << F::DIGITS) as f64
    }
}

/// The lowest score at each of `cells`, among whole groups of candidates. They are given by their
/// columns and their scores there.
#[inline(always)]
pub(super) fn best<S: Simd, F: Score>(
    simd: S,
    cells: F::Vector<S>,
    (cols, lowest): (&[F], &[F]),
) -> F::Vector<S> {
    let mut best = F::Vector::<S>::splat(simd, F::INFINITY);
    for (cols, lowest) in cols.as_chunks::<GROUP>().0.iter().zip(lowest.as_chunks::<GROUP>().0) {
        let mut scores = [best; GROUP];
        for (member, score) in scores.iter_mut().enumerate() {
            let across = cells - cols[member];
            *score = across.mul_add(across, F::Vector::<S>::splat(simd, lowest[member]));
        }
        best = best.min(scores[0].min(scores[1]).min(scores[2].min(scores[3])));
    }
    best
}

#[inline(always)]
fn write_roots<S: Simd>(squares: f64x8<S>, scales: Scales, distances: &mut [f64]) {
    (squares.sqrt() * scales.cell_size).min(f64::MAX).store_slice(&mut distances[..8]);
}

impl Score for f32 {
    type Vector<S: Simd> = f32x16<S>;
    const DIGITS: u32 = Self::MANTISSA_DIGITS;
    const INFINITY: Self = Self::INFINITY;

    #[inline(always)]
    fn whole(count: i32) -> Self {
        count as Self
    }

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn write<S: Simd>(scores: f32x16<S>, scales: Scales, out: &mut Out, cell: usize) {
        let (low, high) = scores.widen();
        write_roots(low, scales, &mut out.distances[cell..]);
        write_roots(high, scales, &mut out.distances[cell + 8..]);
    }
}

impl Score for f64 {
    type Vector<S: Simd> = f64x8<S>;
    const DIGITS: u32 = Self::MANTISSA_DIGITS;
    const INFINITY: Self = Self::INFINITY;

    #[inline(always)]
    fn whole(count: i32) -> Self {
        count.into()
    }

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn write<S: Simd>(scores: f64x8<S>, scales: Scales, out: &mut Out, cell: usize) {
        let squares = scores.floor();
        write_roots(squares, scales, &mut out.distances[cell..]);
        if let Some(numbers) = out.numbers.get_mut(cell..cell + 8) {
            let wholes = (scores - squares) * scales.numbers;
            for (number, &whole) in numbers.iter_mut().zip(wholes.as_slice()) {
                *number = to_whole(whole) as i32;
            }
        }
    }
}
