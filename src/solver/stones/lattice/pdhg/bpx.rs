//! A multilevel preconditioner for the grid's Laplacian, after Bramble, Pasciak and Xu (Mathematics
//! of Computation 55, 1990).
//!
//! The cells' imbalance is averaged over ever larger patches. Each cell and each patch then raises
//! the potentials under it by its mean, times a weight that grows with its area. The sum is from
//! about 1/4 to 1 times what the Laplacian's inverse would give, for waves of any length.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{
    lanes::Lanes,
    plane::{self, GAIN, Plane},
};
use crate::{Result, grid::Shape, solver::Control};

/// Just above the Laplacian's largest eigenvalue.
const CELL_EIGENVALUE: f32 = 8.07;
/// The eigenvalue that the first level's weight starts from; each level takes a quarter. At 2.7,
/// long waves on a grid of 512 x 512 overshoot, and the method diverges.
const PATCH_EIGENVALUE: f32 = 3.0;

/// A thread takes at least this many of a plane's runs.
const RUNS_PER_THREAD: usize = 1 << 11;

/// The weight of a cell's own imbalance, for the Laplacian plus `shift`.
pub(super) fn cell_weight(shift: f32) -> f32 {
    1.0 / (CELL_EIGENVALUE + shift)
}

/// The weights of the patches at one of so many `levels`, which add up to the inverse of `shift`.
pub(super) fn patch_weight(level: usize, levels: usize, shift: f32) -> f32 {
    let inverse = |level: usize| 1.0 / (PATCH_EIGENVALUE / (1_u64 << (2 * level)) as f32 + shift);
    match level + 1 == levels {
        false => inverse(level + 1) - inverse(level),
        true if shift > 0.0 => 1.0 / shift - inverse(level),
        // Raising all potentials alike changes nothing.
        true => 0.0,
    }
}

pub(super) struct Bpx {
    /// From half the grid's size down to one cell.
    planes: Vec<Plane>,
    /// The first plane's result, which the grid reads while it writes the next means.
    rises: Plane,
}

impl Bpx {
    pub(super) fn new(grid: Shape, control: &Control) -> Result<Self> {
        let mut planes = vec![Plane::above(grid, control)?];
        while let Some(last) = planes.last().filter(|last| last.shape.cells() > 1) {
            planes.push(Plane::above(last.shape, control)?);
        }
        Ok(Self { planes, rises: Plane::above(grid, control)? })
    }

    /// The rises from the last step, to be prolonged, and where the next step's means go.
    pub(super) fn ends(&mut self) -> (&Plane, &mut Plane) {
        (&self.rises, &mut self.planes[0])
    }

    /// Turns the means into `scale` times the rises for the Laplacian plus `shift`.
    pub(super) fn apply(&mut self, level: Level, shift: f32, scale: f32) {
        let levels = self.planes.len();
        for at in 1..levels {
            let (finer, coarser) = self.planes.split_at_mut(at);
            let finer = &finer[at - 1];
            in_parts(&mut coarser[0], |rows| {
                dispatch!(level, simd => for (row, out) in rows {
                    plane::restrict(simd, (row, finer.shape), |row| finer.row(row), out);
                });
            });
        }
        let weight = |at: usize| scale / GAIN * patch_weight(at, levels, shift);
        let top = &mut self.planes[levels - 1].runs[0].0;
        *top = [top[0] * weight(levels - 1); _];
        for at in (0..levels - 1).rev() {
            let (finer, coarser) = self.planes.split_at_mut(at + 1);
            let (coarser, weight, cols) = (&coarser[0], weight(at), finer[at].shape.cols());
            in_parts(&mut finer[at], |rows| {
                dispatch!(level, simd => for (row, out) in rows {
                    coarser.prolong(simd, row, #[inline(always)] |index, rise| {
                        let mean = out[index].load(simd);
                        out[index].store(mean * weight + rise * (1.0 / GAIN));
                    });
                    plane::mirror(out, cols);
                });
            });
        }
        std::mem::swap(&mut self.rises, &mut self.planes[0]);
    }
}

type Rows<'a> = std::iter::Zip<std::ops::RangeFrom<usize>, std::slice::ChunksExactMut<'a, Lanes>>;

/// Shares a plane's numbered rows among as many threads as it is worth.
fn in_parts(plane: &mut Plane, work: impl Fn(Rows) + Sync) {
    let threads = rayon::current_num_threads().min(plane.runs.len() / RUNS_PER_THREAD);
    let (width, rows) = (plane.width(), plane.shape.rows().div_ceil(threads.max(1)));
    let work = |(part, runs): (usize, &mut [Lanes])| {
        work((part * rows..).zip(runs.chunks_exact_mut(width)));
    };
    match threads {
        ..=1 => work((0, &mut plane.runs)),
        _ => plane.runs.par_chunks_mut(rows * width).enumerate().for_each(work),
    }
}
