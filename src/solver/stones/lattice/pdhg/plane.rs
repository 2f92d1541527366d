//! One level of the preconditioner, and the ways to and from the finer one.
//!
//! A cell stands for 2 x 2 finer ones. Both ways weigh the 4 x 4 around those by 1, 3, 3, 1 along
//! each side, so one is the transpose of the other. The edge of the grid is a mirror, and a row or
//! column that would make an odd count even holds 0.

use fearless_simd::{f32x16, prelude::*};

use super::lanes::{self, LANES, Lanes};
use crate::{
    Result,
    grid::Shape,
    solver::{Control, blocks::tabulate},
};

/// What [`Plane::prolong`] multiplies by.
pub(super) const GAIN: f32 = 16.0;

pub(super) struct Plane {
    pub(super) shape: Shape,
    finer: Shape,
    pub(super) runs: Vec<Lanes>,
}

impl Plane {
    pub(super) fn above(finer: Shape, control: &Control) -> Result<Self> {
        let shape = Shape::new(finer.rows().div_ceil(2), finer.cols().div_ceil(2))?;
        let runs = shape.rows() * lanes::width(shape.cols());
        Ok(Self { shape, finer, runs: tabulate(runs, control, |_| Lanes::default())? })
    }

    pub(super) fn width(&self) -> usize {
        lanes::width(self.shape.cols())
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> &[Lanes] {
        &self.runs[row * self.width()..][..self.width()]
    }

    /// Gives `visit` each run of a finer `row`, by number, with [`GAIN`] times this level's values
    /// there. The rows must be mirrored.
    #[inline(always)]
    pub(super) fn prolong<S: Simd>(
        &self,
        simd: S,
        row: usize,
        mut visit: impl FnMut(usize, f32x16<S>),
    ) {
        let other = if row.is_multiple_of(2) { (row / 2).saturating_sub(1) } else { row / 2 + 1 };
        let (near, far) = (self.row(row / 2), self.row(other.min(self.shape.rows() - 1)));
        let runs = self.finer.cols().div_ceil(LANES);
        let mut here = near[0].load(simd) * 3.0 + far[0].load(simd);
        let mut before = f32x16::splat(simd, here[0]);
        for index in 0..runs.div_ceil(2) {
            let next = (index + 1).min(near.len() - 1);
            let after = near[next].load(simd) * 3.0 + far[next].load(simd);
            let (left, right) = (before.slide::<{ LANES - 1 }>(here), here.slide::<1>(after));
            let (low, high) = (here * 3.0 + left).interleave(here * 3.0 + right);
            visit(2 * index, low);
            if 2 * index + 1 < runs {
                visit(2 * index + 1, high);
            }
            (before, here) = (here, after);
        }
    }
}

/// Repeats the last of a row's `cols` beyond its end.
#[inline(always)]
pub(super) fn mirror(row: &mut [Lanes], cols: usize) {
    row[cols / LANES].0[cols % LANES] = row[(cols - 1) / LANES].0[(cols - 1) % LANES];
}

/// Writes what [`restrict`] is to find beyond the end of a row.
#[inline(always)]
pub(super) fn close(row: &mut [Lanes], cols: usize) {
    if cols.is_multiple_of(2) {
        mirror(row, cols);
    } else {
        row[cols / LANES].0[cols % LANES..].fill(0.0);
    }
}

/// Writes the means of one `row` of the level above a `finer` one, whose closed rows `under` gives.
#[inline(always)]
pub(super) fn restrict<'a, S: Simd>(
    simd: S,
    (row, finer): (usize, Shape),
    under: impl Fn(usize) -> &'a [Lanes],
    out: &mut [Lanes],
) {
    let last = finer.rows() - 1;
    let [a, b, c, d] = [(2 * row).saturating_sub(1), 2 * row, 2 * row + 1, 2 * row + 2];
    let (a, len) = (under(a), lanes::width(finer.cols()));
    let (a, b) = (&a[..len], &under(b)[..len]);
    let lower = if c <= last { 1.0 } else { 0.0 };
    let (c, d) = (&under(c.min(last))[..len], &under(d.min(last))[..len]);
    // A side of one cell is not halved.
    let share = |side: usize| if side == 1 { 1.0 / 4.0 } else { 1.0 / 8.0 };
    let share = share(finer.rows()) * share(finer.cols());

    let rows = [a, b, c, d];
    let mut low = column(simd, rows, lower, 0);
    let mut before = f32x16::splat(simd, low[0]);
    for (index, out) in out.iter_mut().enumerate() {
        let (even, odd) = low.deinterleave(column(simd, rows, lower, 2 * index + 1));
        low = column(simd, rows, lower, 2 * index + 2);
        let outer = before.slide::<{ LANES - 1 }>(odd) + even.slide::<1>(low);
        out.store(((even + odd) * 3.0 + outer) * share);
        before = odd;
    }
    close(out, finer.cols().div_ceil(2));
}

/// The weighted sum of one run of four rows, of which the `lower` two count once or not at all.
#[inline(always)]
fn column<S: Simd>(simd: S, [a, b, c, d]: [&[Lanes]; 4], lower: f32, index: usize) -> f32x16<S> {
    if index >= a.len() {
        return f32x16::splat(simd, 0.0);
    }
    let upper = b[index].load(simd) * 3.0 + a[index].load(simd);
    upper + (c[index].load(simd) * 3.0 + d[index].load(simd)) * lower
}
