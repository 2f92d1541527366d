//! Euclid along rows of one word, where trying every column at every cell costs less than choosing.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{
    row::Out,
    score::{self, GROUP, Scales, Score},
};
use crate::solver::coverage::lanes::{Key, MAX_LANES};

/// Writes `cells` of each of the `rows` of a city of so many `cols`. Tells whether that is exact.
#[inline(always)]
pub(super) fn solve<S: Simd, F: Score, K: Key>(
    simd: S,
    scales: Scales,
    (rows, cols): (&[[K; MAX_LANES]], usize),
    cells: &Range<usize>,
    out: &mut Out,
) -> bool {
    let (lanes, tried) = (F::Vector::<S>::LEN, cols.next_multiple_of(GROUP));
    let cols: [F; MAX_LANES] = std::array::from_fn(|col| F::whole(col as i32));
    let first = F::Vector::<S>::from_fn(simd, |lane| F::whole((cells.start + lane) as i32));
    let mut highest = F::Vector::<S>::splat(simd, F::default());
    let mut lowest = [F::INFINITY; MAX_LANES];
    for (row, keys) in rows.iter().enumerate() {
        for (own, &key) in lowest.iter_mut().zip(keys) {
            *own = scales.score_key(key, K::FAR);
        }
        let mut at = first;
        for cell in (0..cells.len()).step_by(lanes) {
            let best = score::best(simd, at, (&cols[..tried], &lowest[..tried]));
            F::write::<S>(best, scales, out, row * cells.len() + cell);
            highest = highest.max(best);
            at += F::whole(lanes as i32);
        }
    }
    scales.are_exact::<S, F>(highest)
}
