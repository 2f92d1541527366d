//! The choices that a plan makes for open ground, and the sizes that follow from them.

use std::ops::Range;

use crate::{
    grid::{Shape, Window},
    solver::coverage::problem::Problem,
};

#[derive(Clone, Copy, Debug)]
pub(in crate::solver::coverage) struct Method {
    /// Whether the city's stations stay as bits, with checkpoints, and are not listed.
    pub(in crate::solver::coverage) keeps_bits: bool,
    pub(in crate::solver::coverage) kernel: Kernel,
    /// The columns on each side of a band that are swept with it.
    pub(in crate::solver::coverage) margin: usize,
}

/// How a row combines its columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::solver::coverage) enum Kernel {
    Scan,
    Cones,
    Envelope,
}

impl Method {
    /// The columns that are swept to compute `band`.
    pub(in crate::solver::coverage) fn swept_cols(
        self,
        city: Shape,
        band: &Window,
    ) -> Range<usize> {
        band.cols.start.saturating_sub(self.margin)..city.cols().min(band.cols.end + self.margin)
    }

    /// The most steps that a key must count, by the city's size and the distance limit.
    pub(super) fn most_steps(self, problem: &Problem) -> usize {
        let across = if self.kernel == Kernel::Envelope { 0 } else { problem.shape().cols() };
        (problem.shape().rows() + across).min(rows_within(problem, problem.distance_limit))
    }
}

pub(super) fn number_bits(problem: &Problem) -> usize {
    let stations = if problem.output.is_numbered() { problem.station_count() } else { 0 };
    stations.next_power_of_two().ilog2() as usize
}

/// A station more rows away than this is farther than `distance`, with a margin for rounding.
pub(super) fn rows_within(problem: &Problem, distance: f64) -> usize {
    ((distance / problem.terrain.cell_size.height).min(f64::from(u32::MAX)) + 1.0) as usize
}

pub(super) fn key_bytes(problem: &Problem, steps: usize) -> usize {
    let above_every_key = (steps as u64 + 1) << number_bits(problem);
    [2, 4].into_iter().find(|bytes| above_every_key < 1 << (8 * bytes)).unwrap_or(8)
}
