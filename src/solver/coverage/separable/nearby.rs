//! A shortcut where stations are dense: a block of cells tries the columns one, two, three...
//! away, all lanes at once, and stops when no farther column can be nearer. It finds distances but
//! not stations, so it serves Euclid on square cells and chessboard when nothing is numbered.

use fearless_simd::{prelude::*, u16x32};

use super::ruler::smaller;
use crate::solver::coverage::{
    Metric, Problem,
    lanes::{Key, MAX_LANES},
};

/// The cells in a block.
pub(super) const BLOCK: usize = MAX_LANES;
/// The most columns tried on each side. Any nearest station found lies in an adjacent block.
const REACH: u16 = BLOCK as u16 - 1;

pub(super) struct Nearby {
    /// Whether scores are the squares of distances, and not the distances.
    squared: bool,
    cell_size: f64,
    /// Each column's score for its own nearest station, with a block of padding at each end.
    scores: Vec<u16>,
}

impl Nearby {
    pub(super) fn new(problem: &Problem, stride: usize) -> Option<Self> {
        let applies = matches!(problem.metric, Metric::Euclidean | Metric::Chessboard)
            && problem.cell_size.is_square()
            && !problem.output.is_numbered();
        applies.then(|| Self {
            squared: problem.metric == Metric::Euclidean,
            cell_size: problem.cell_size.width,
            scores: vec![u16::MAX; stride + 2 * BLOCK],
        })
    }

    #[inline(always)]
    pub(super) fn start_row<K: Key>(&mut self, keys: &[K]) {
        let (squared, out_of_reach) = (self.squared, K::saturating(u64::from(REACH) + 1));
        for (score, &key) in self.scores[BLOCK..].iter_mut().zip(keys) {
            let rows = Ord::min(key, out_of_reach).into() as u16;
            *score = if squared { rows * rows } else { rows };
        }
    }

    /// Replaces a block's `distances` of the row above with this row's, if all are within reach.
    #[inline(always)]
    pub(super) fn solve<S: Simd>(
        &self,
        simd: S,
        block: usize,
        distances: &mut [f64; BLOCK],
    ) -> bool {
        // A block whose ends were far in the row above would only waste the search.
        let was_far = |distance: f64| {
            distance.is_finite() && distance > f64::from(REACH / 2) * self.cell_size
        };
        if was_far(distances[0]) || was_far(distances[BLOCK - 1]) {
            return false;
        }
        let scores = &self.scores[block * BLOCK..][..3 * BLOCK];
        let mut best = u16x32::from_slice(simd, &scores[BLOCK..2 * BLOCK]);
        for cols in 1..=REACH {
            let score = u16x32::splat(simd, if self.squared { cols * cols } else { cols });
            if cols % 2 == 1 && best.simd_le(score).all_true() {
                self.write(best.as_slice(), distances);
                return true;
            }
            let left = u16x32::from_slice(simd, &scores[BLOCK - usize::from(cols)..][..BLOCK]);
            let right = u16x32::from_slice(simd, &scores[BLOCK + usize::from(cols)..][..BLOCK]);
            let column = left.min(right);
            best = best.min(if self.squared {
                column.saturating_add(score)
            } else {
                column.max(score)
            });
        }
        false
    }

    #[inline(always)]
    fn write(&self, scores: &[u16], distances: &mut [f64; BLOCK]) {
        for (distance, &score) in distances.iter_mut().zip(scores) {
            let cells = if self.squared { f64::from(score).sqrt() } else { f64::from(score) };
            *distance = smaller(cells * self.cell_size, f64::MAX);
        }
    }
}
