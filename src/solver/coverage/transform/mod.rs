//! Open ground, where a distance is a function of the rows and columns between two cells.
//!
//! First two sweeps give each cell of a band the nearest station in its own column. They start
//! from each column's nearest station above and below the band, so a band needs no other band.
//! Each row also combines its columns. Where cells are square and a path is made of steps, which a
//! `chamfer` counts in whole numbers, that is a `scan` with running minima, or a `bit_scan` if
//! stations are not numbered. Otherwise it is a lower `envelope`.
//!
//! A few stations are kept in a `list` by column, whose size does not depend on the city's. Many are
//! kept by `rows`, with `checkpoints`; only from those can sweeps spread diagonally, so chessboard
//! and octile take the envelope for a list. Stations to the left and right of a band join each row as
//! a few more candidates (`sides`).

mod band;
mod bit_scan;
mod chamfer;
mod checkpoints;
mod envelope;
mod list;
mod method;
mod neighbours;
mod packing;
mod replay;
mod reporter;
mod rows;
mod scan;
mod sides;
mod sweeper;
mod trips;

use self::{
    list::{Station, StationList},
    method::{Kernel, rows_within},
    sweeper::Sweeper,
};
pub(super) use self::{
    method::Method,
    trips::{StationTree, straight_route},
};
use super::{
    banding::Banding,
    lanes::MAX_LANES,
    problem::Problem,
    report::{BandReport, rows_at_once},
};
use crate::{Result, grid::Window, solver::Control};

/// A run of cells without a station counts as at least this long, so that most are skipped.
const SHORT_GAP: usize = 1 << 10;

/// The engine in the narrowest lanes that hold the window's keys.
pub(super) enum Transform {
    Narrow(Sweeper<u16>),
    Medium(Sweeper<u32>),
    Wide(Sweeper<u64>),
}

impl Transform {
    pub(super) fn prepare(
        problem: &Problem,
        method: Method,
        banding: &Banding,
        control: &Control,
    ) -> Result<Self> {
        let list = if method.has_checkpoints {
            StationList::empty()
        } else {
            StationList::new(problem, control)?
        };
        let steps = list.stations().iter().map(|station| most_steps_from(problem, station));
        let mut steps = steps.fold(method.most_steps(problem), usize::min);
        if method.key_bytes(problem, steps) > size_of::<u16>() {
            steps = steps.min(most_steps_across_gaps(problem));
        }
        Ok(match method.key_bytes(problem, steps) {
            2 => Self::Narrow(Sweeper::new(problem, method, banding, list, control)?),
            4 => Self::Medium(Sweeper::new(problem, method, banding, list, control)?),
            _ => Self::Wide(Sweeper::new(problem, method, banding, list, control)?),
        })
    }

    pub(super) fn compute(
        &self,
        problem: &Problem,
        band: &Window,
        report: &mut BandReport,
        control: &Control,
    ) -> Result<()> {
        match self {
            Self::Narrow(sweeper) => sweeper.compute(problem, band, report, control),
            Self::Medium(sweeper) => sweeper.compute(problem, band, report, control),
            Self::Wide(sweeper) => sweeper.compute(problem, band, report, control),
        }
    }
}

/// The most steps that a key must count, given that no cell's nearest station is farther than this one.
fn most_steps_from(problem: &Problem, station: &Station) -> usize {
    let farthest = |at: u32, span: &std::ops::Range<usize>| {
        span.start.abs_diff(at as usize).max((span.end - 1).abs_diff(at as usize)) as f64
    };
    let (window, size) = (&problem.window, problem.ground.cell_size);
    let manhattan = farthest(station.row, &window.rows) * size.height
        + farthest(station.col, &window.cols) * size.width;
    rows_within(problem, manhattan)
}

/// The same, given the longest run of the city's cells, row by row, that has no station.
fn most_steps_across_gaps(problem: &Problem) -> usize {
    let (stations, city, size) =
        (&problem.city.stations, problem.shape(), problem.ground.cell_size);
    if stations.holes().is_some() {
        return usize::MAX;
    }
    let (mut last, mut gap) = (0, 0);
    while let Some(cell) = stations.next(last + SHORT_GAP, true) {
        (last, gap) = (cell, gap.max(cell - last));
    }
    let gap = gap.max(city.cells() - last);
    let rows = if gap < city.cols() { 0 } else { gap / city.cols() + 2 };
    rows_within(problem, rows as f64 * size.height + gap.min(city.cols()) as f64 * size.width)
}

pub(super) fn memory(problem: &Problem, method: Method, banding: &Banding) -> usize {
    let stations = if method.has_checkpoints {
        checkpoints::memory(problem, method, banding)
    } else {
        let listed = StationList::most_stations(problem);
        listed * StationList::BYTES_PER_STATION + sides::memory(problem, banding, listed)
    };
    stations + StationTree::memory(problem)
}

/// The most bytes that computing `band`, which is the largest, takes.
pub(super) fn scratch_memory(problem: &Problem, method: Method, band: &Window) -> usize {
    let swept = problem.shape().cols().min(band.cols.len() + 2 * method.margin);
    let stride = swept.next_multiple_of(MAX_LANES);
    // Replaying diagonal steps takes two more rows.
    let keys =
        (band.rows.len() + 4) * stride * method.key_bytes(problem, method.most_steps(problem));
    let bits = band.rows.len() * stride / 8 + replay::memory(stride);
    let reported = rows_at_once(problem, band) * band.cols.len() + MAX_LANES;
    let kernel = match method.kernel {
        Kernel::Scan(_) => {
            let sides = band.rows.len() * size_of::<[u64; 2]>();
            stride / MAX_LANES * bit_scan::BYTES_PER_WORD
                + sides
                + reported * reporter::BYTES_PER_CELL
        }
        Kernel::Envelope => {
            stride * envelope::BYTES_PER_COLUMN + reported * envelope::BYTES_PER_CELL
        }
    };
    let stations = if method.has_checkpoints {
        let has_sides = swept < problem.shape().cols();
        usize::from(has_sides) * 2 * problem.shape().rows() * envelope::BYTES_PER_COLUMN
    } else {
        stride * neighbours::BYTES_PER_COLUMN
            + sides::scratch_memory(StationList::most_stations(problem))
    };
    keys + bits + kernel + stations
}
