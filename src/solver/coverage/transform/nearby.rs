//! A shortcut where stations are dense: a block of cells tries the columns one, two, three...
//! away, all lanes at once, and stops when no farther column can be nearer. It finds distances but
//! not stations, so it serves Euclid on square cells when nothing is numbered.

use fearless_simd::{prelude::*, u16x32};

use crate::solver::coverage::ruler::smaller;
use crate::solver::coverage::{
    Metric,
    lanes::{Key, MAX_LANES},
    problem::Problem,
};

/// The cells in a block.
pub(super) const BLOCK: usize = MAX_LANES;
/// The most columns tried on each side. Any nearest station found lies in an adjacent block.
const REACH: u16 = BLOCK as u16 - 1;

pub(super) struct Nearby {
    cell_size: f64,
    /// The square of each column's own distance, with a block of padding at each end.
    squares: Vec<u16>,
}

impl Nearby {
    pub(super) fn new(problem: &Problem, stride: usize) -> Option<Self> {
        let applies = problem.terrain.metric == Metric::Euclidean
            && problem.terrain.cell_size.is_square()
            && !problem.output.is_numbered();
        applies.then(|| Self {
            cell_size: problem.terrain.cell_size.width,
            squares: vec![u16::MAX; stride + 2 * BLOCK],
        })
    }

    #[inline(always)]
    pub(super) fn start_row<K: Key>(&mut self, keys: &[K]) {
        let out_of_reach = K::saturating(u64::from(REACH) + 1);
        for (square, &key) in self.squares[BLOCK..].iter_mut().zip(keys) {
            let rows = Ord::min(key, out_of_reach).into() as u16;
            *square = rows * rows;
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
        let squares = &self.squares[block * BLOCK..][..3 * BLOCK];
        let mut best = u16x32::from_slice(simd, &squares[BLOCK..2 * BLOCK]);
        for cols in 1..=REACH {
            let square = u16x32::splat(simd, cols * cols);
            if cols % 2 == 1 && best.simd_le(square).all_true() {
                self.write(best.as_slice(), distances);
                return true;
            }
            let left = u16x32::from_slice(simd, &squares[BLOCK - usize::from(cols)..][..BLOCK]);
            let right = u16x32::from_slice(simd, &squares[BLOCK + usize::from(cols)..][..BLOCK]);
            best = best.min(left.min(right).saturating_add(square));
        }
        false
    }

    #[inline(always)]
    fn write(&self, squares: &[u16], distances: &mut [f64; BLOCK]) {
        for (distance, &square) in distances.iter_mut().zip(squares) {
            let cells = f64::from(square).sqrt();
            *distance = smaller(cells * self.cell_size, f64::MAX);
        }
    }
}
