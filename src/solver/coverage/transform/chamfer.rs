//! Whole lengths for the steps between neighbouring cells, so that sweeps can add them exactly.
//!
//! Under octile, a straight step counts p and a diagonal one q, where q/p is a convergent of √2. No
//! fraction with a smaller denominator lies between the two, so paths of fewer than p diagonal steps
//! compare as their true lengths do. And since q² = 2p² ± 1, a path's sum tells its steps of each kind.

use std::iter::successors;

use fearless_simd::{f64x8, prelude::*};

use crate::{
    grid::{Sealed, Shape},
    solver::{
        CellSize, Metric,
        coverage::{lanes::Distance, problem::Problem},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chamfer {
    pub(super) straight: u32,
    pub(super) diagonal: Option<u32>,
}

impl Chamfer {
    pub(super) const MANHATTAN: Self = Self { straight: 1, diagonal: None };

    /// `None` unless cells are square, a path is made of steps, and every sum fits in 32 bits.
    pub(super) fn of(problem: &Problem) -> Option<Self> {
        match problem.ground.metric {
            _ if !problem.ground.cell_size.is_square() => None,
            Metric::Manhattan => Some(Self::MANHATTAN),
            Metric::Chessboard => Some(Self { straight: 1, diagonal: Some(1) }),
            Metric::Octile => Self::octile(problem.shape()),
            Metric::Euclidean => None,
        }
    }

    fn octile(city: Shape) -> Option<Self> {
        let (p, q) = successors(Some((2, 3)), |&(p, q)| Some((p + q, 2 * p + q)))
            .find(|&(p, _)| p >= city.rows().min(city.cols()))?;
        let fits = (city.rows() + city.cols()) * p < u32::MAX as usize;
        fits.then_some(Self { straight: p as u32, diagonal: Some(q as u32) })
    }

    /// Whether a sum is a count of steps.
    pub(super) fn counts_steps(self) -> bool {
        self.straight == 1
    }

    /// The sum over so many columns and rows. With diagonal steps, it takes the rows to be fewer.
    pub(super) fn sum(self, cols: usize, rows: usize) -> u64 {
        let per_row = self.diagonal.map_or(self.straight, |diagonal| diagonal - self.straight);
        cols as u64 * u64::from(self.straight) + rows as u64 * u64::from(per_row)
    }

    /// Turns octile `sums` into the distances that the `Ruler` gives for the same steps.
    #[inline(always)]
    pub(super) fn measure<S: Simd, D: Distance>(
        self,
        simd: S,
        size: CellSize,
        sums: &[D],
        distances: &mut [f64],
    ) {
        let ((runs, rest), (out, rest_out)) = (sums.as_chunks(), distances.as_chunks_mut());
        for (out, sums) in out.iter_mut().zip(runs) {
            *out = self.measure_run(simd, size, sums);
        }
        let last = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(D::MARK));
        rest_out.copy_from_slice(&self.measure_run(simd, size, &last)[..rest.len()]);
    }

    #[inline(always)]
    fn measure_run<S: Simd, D: Distance>(self, simd: S, size: CellSize, sums: &[D; 8]) -> [f64; 8] {
        let (p, q) = (f64::from(self.straight), self.diagonal.map_or(0.0, f64::from));
        let (sign, diagonal) = (q * q - 2.0 * p * p, size.diagonal(Metric::Octile));
        // The diagonal steps are sum × sign × q modulo p. Every product is whole and below 2^53.
        let sum = f64x8::from_fn(simd, |lane| sums[lane].real());
        let quotient = sum.mul_add(sign * q / p, 0.5 / p).floor();
        let diagonals = quotient.mul_add(-p, sum * (sign * q));
        let straights = quotient.mul_add(q, sum * (-2.0 * sign * p));
        let length = (diagonals * diagonal + straights * size.width).min(f64::MAX);
        sum.simd_eq(D::MARK.real()).select(f64x8::splat(simd, f64::MARK), length).to_array()
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::solver::coverage::ruler::{Offset, Ruler};

    #[test]
    fn octile_sums_keep_their_order_and_their_steps_up_to_the_largest_city() {
        let size = CellSize { width: 0.3, height: 0.3 };
        let ruler = Ruler::new(Metric::Octile, size);
        for (rows, cols) in [(2, 1 << 30), (29, 148_000_000), (4096, 4096), (33_461, 94_896)] {
            let chamfer = Chamfer::octile(Shape::new(rows, cols).unwrap()).unwrap();
            let sum = |at: Offset| chamfer.sum(at.cols as usize, at.rows as usize) as u32;
            let level = Offset { cols: cols as u32 - 1, rows: 0 };
            for rows in 0..rows as u32 {
                // The two offsets with these rows that are most nearly as long as `level`.
                let shorter = level.cols - (f64::from(rows) * (2_f64.sqrt() - 1.0)).ceil() as u32;
                for cols in (shorter..=shorter + 1).filter(|&cols| cols >= rows) {
                    let (at, mut found) = (Offset { cols, rows }, [0.0]);
                    assert_eq!(sum(at).cmp(&sum(level)), ruler.compare(at, level));
                    dispatch!(Level::new(), simd => chamfer.measure(simd, size, &[sum(at)], &mut found));
                    assert_eq!(found[0].to_bits(), ruler.length(at).to_bits());
                }
            }
        }
        assert_eq!(Chamfer::octile(Shape::new(33_461, 94_897).unwrap()), None);
    }
}
