//! The choices for open ground, and the sizes that follow from them.

use std::ops::Range;

use super::chamfer::Chamfer;
use crate::{
    grid::{Shape, Window},
    solver::coverage::{lanes::MAX_LANES, problem::Problem},
};

/// The checkpoints of so many cells take at most 16 MiB.
const SMALL_CITY: usize = 1 << 26;
/// Those of so many take about as much memory as one station in a list by column.
const CELLS_PER_ENTRY: usize = 1 << 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Method {
    /// Whether a band starts from checkpoints, and not from a list of the stations by column.
    pub(super) has_checkpoints: bool,
    pub(super) kernel: Kernel,
    /// The columns on each side of a band that are swept with it.
    pub(super) margin: usize,
}

/// How a row combines its columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kernel {
    Scan(Chamfer),
    Envelope,
}

impl Method {
    /// For bands of at most `band_cols` columns.
    pub(crate) fn choose(problem: &Problem, band_cols: usize) -> Self {
        let (stations, city, tuning) = (&problem.city.stations, problem.shape(), problem.tuning);
        let is_packed = stations.is_bits()
            && stations.count() > tuning.most_listed(city, problem.ground.metric);
        // Checkpoints take time and memory for the whole city, which a long list repays in a large
        // window.
        let is_crowded = stations.holes().is_none()
            && problem.station_count() > city.cells() / tuning.cells_per_listed_station
            && city.cells()
                <= SMALL_CITY.max(CELLS_PER_ENTRY.saturating_mul(problem.station_count()))
            && problem.window.cells() >= city.cells() / 4;
        let has_checkpoints = is_packed || is_crowded;
        // Sweeps that spread diagonally cannot start from each column's own stations.
        let chamfer = Chamfer::of(problem).filter(|it| has_checkpoints || it.diagonal.is_none());
        let margin = match has_checkpoints {
            false => 0,
            true if city.cols() <= band_cols => city.cols(),
            // Beyond this, more columns than rows lie between a station and the band.
            true if chamfer.is_some_and(|chamfer| chamfer.diagonal.is_some()) => city.rows(),
            true => 0,
        };
        Self { has_checkpoints, kernel: chamfer.map_or(Kernel::Envelope, Kernel::Scan), margin }
    }

    /// The steps that the sweeps take. For an envelope they count rows.
    pub(super) fn chamfer(self) -> Chamfer {
        match self.kernel {
            Kernel::Scan(chamfer) => chamfer,
            Kernel::Envelope => Chamfer::MANHATTAN,
        }
    }

    /// The columns that are swept to compute `band`.
    pub(crate) fn swept_cols(self, city: Shape, band: &Window) -> Range<usize> {
        band.cols.start.saturating_sub(self.margin)..city.cols().min(band.cols.end + self.margin)
    }

    /// The most straight steps that a key must count, by the city's size and the distance limit.
    pub(super) fn most_steps(self, problem: &Problem) -> usize {
        let across = if self.kernel == Kernel::Envelope { 0 } else { problem.shape().cols() };
        (problem.shape().rows() + across).min(rows_within(problem, problem.distance_limit))
    }

    /// The narrowest keys that count so many straight `steps`, and those across a word of bits.
    pub(super) fn key_bytes(self, problem: &Problem, steps: usize) -> usize {
        let word = if problem.output.is_numbered() { 0 } else { MAX_LANES };
        let sum = steps.max(word) as u64 * u64::from(self.chamfer().straight);
        let above_every_key = (sum + 1) << number_bits(problem);
        [2, 4].into_iter().find(|bytes| above_every_key < 1 << (8 * bytes)).unwrap_or(8)
    }
}

pub(super) fn number_bits(problem: &Problem) -> usize {
    let stations = if problem.output.is_numbered() { problem.station_count() } else { 0 };
    stations.next_power_of_two().ilog2() as usize
}

/// A station more rows away than this is farther than `distance`, with a margin for rounding.
pub(super) fn rows_within(problem: &Problem, distance: f64) -> usize {
    ((distance / problem.ground.cell_size.height).min(f64::from(u32::MAX)) + 1.0) as usize
}
