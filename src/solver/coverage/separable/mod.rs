//! Open ground, where a distance is a function of the rows and columns between two cells.
//!
//! First two sweeps give each cell of a band the nearest station in its own column. They start
//! from each column's nearest station above and below the band, so a band needs no other band.
//! Each row also combines its columns: by running minima under Manhattan with square cells
//! (`scan`), and by a lower envelope otherwise (`envelope`), after Meijster, Roerdink and
//! Hesselink (2000). On a packed city, chessboard takes the running minima too, after sweeps that
//! spread diagonally.
//!
//! Stations are kept in a `list` by column, whose size does not depend on the city's. A packed
//! city that has many keeps them as bits, with `checkpoints`. Stations to the left and right of a
//! band join each row as a few more candidates (`sides`).
//!
//! Counting steps has two shortcuts. Listed stations paint their `cones` in place of the running
//! minima, and where every cell is near a station, `rings` of bits replace the sweeps too.

mod checkpoints;
mod cones;
mod engine;
mod envelope;
mod list;
mod nearby;
mod neighbours;
mod packing;
mod rings;
mod ruler;
mod scan;
mod sides;

use std::ops::Range;

use self::{
    engine::Engine,
    list::{Station, StationList, shore_holes},
    packing::Packing,
    rings::Rings,
};
use super::{Metric, Problem, lanes::MAX_LANES, layout::Layout, problem::Tuning, sink::Sink};
use crate::{
    Result,
    grid::{Shape, Window},
    solver::Control,
};

/// Rows are padded to whole vectors, so this bounds the scratch memory of a narrow band.
const MAX_BAND_ROWS: usize = 1 << 12;

/// Rings, or else the engine in the narrowest lanes that hold the window's keys.
pub(super) enum Separable {
    Rings(Rings),
    Narrow(Engine<u16>),
    Medium(Engine<u32>),
    Wide(Engine<u64>),
}

impl Separable {
    pub(super) fn prepare(problem: &Problem, layout: &Layout, control: &Control) -> Result<Self> {
        if let Some(rings) = Rings::new(problem, control)? {
            return Ok(Self::Rings(rings));
        }
        let list = if keeps_bits(problem) {
            StationList::empty()
        } else {
            StationList::new(problem, control)?
        };
        let steps = list.stations().iter().map(|station| most_steps_from(problem, station));
        let steps = steps.fold(most_steps(problem), usize::min);
        Ok(match key_bytes(problem, steps) {
            2 => Self::Narrow(Engine::new(problem, layout, list, control)?),
            4 => Self::Medium(Engine::new(problem, layout, list, control)?),
            _ => Self::Wide(Engine::new(problem, layout, list, control)?),
        })
    }

    pub(super) fn compute(
        &self,
        problem: &Problem,
        band: &Window,
        sink: &mut Sink,
        control: &Control,
    ) -> Result<()> {
        match self {
            Self::Rings(rings) => {
                rings.compute(problem, band, sink);
                Ok(())
            }
            Self::Narrow(engine) => engine.compute(problem, band, sink, control),
            Self::Medium(engine) => engine.compute(problem, band, sink, control),
            Self::Wide(engine) => engine.compute(problem, band, sink, control),
        }
    }
}

/// The most stations in a packed city that are better kept as a list than as bits.
pub(super) fn most_listed(city: Shape, metric: Metric, tuning: Tuning) -> usize {
    if metric == Metric::Chessboard { 0 } else { city.cells() / tuning.cells_per_listed_station }
}

/// Whether the city's stations stay as bits. Bands are then swept across the city's whole width.
fn keeps_bits(problem: &Problem) -> bool {
    let (stations, shape) = (&problem.city.stations, problem.shape());
    stations.is_bits()
        && shape.cols() <= problem.band_cells
        && stations.count() > most_listed(shape, problem.metric, problem.tuning)
}

/// Chessboard is scanned too if its sweeps, which spread diagonally, can start from checkpoints.
fn uses_scan(problem: &Problem) -> bool {
    problem.counts_steps() && (problem.metric == Metric::Manhattan || keeps_bits(problem))
}

fn uses_cones(problem: &Problem) -> bool {
    uses_scan(problem) && !keeps_bits(problem) && shore_holes(problem).is_none()
}

/// The columns that are swept to compute `band`.
fn swept_cols(problem: &Problem, band: &Window) -> Range<usize> {
    if keeps_bits(problem) { 0..problem.shape().cols() } else { band.cols.clone() }
}

fn number_bits(problem: &Problem) -> usize {
    let stations = if problem.output.is_numbered() { problem.station_count() } else { 0 };
    stations.next_power_of_two().ilog2() as usize
}

/// The most steps that a key must count, by the city's size and the distance limit.
fn most_steps(problem: &Problem) -> usize {
    let across = if uses_scan(problem) { problem.shape().cols() } else { 0 };
    (problem.shape().rows() + across).min(rows_within(problem, problem.distance_limit))
}

/// The same, given that no cell's nearest station is farther than this one.
fn most_steps_from(problem: &Problem, station: &Station) -> usize {
    let farthest = |at: u32, span: &Range<usize>| {
        span.start.abs_diff(at as usize).max((span.end - 1).abs_diff(at as usize)) as f64
    };
    let (window, size) = (problem.window(), problem.cell_size);
    let manhattan = farthest(station.row, &window.rows) * size.height
        + farthest(station.col, &window.cols) * size.width;
    rows_within(problem, manhattan)
}

/// A station more rows away than this is farther than `distance`, with a margin for rounding.
fn rows_within(problem: &Problem, distance: f64) -> usize {
    ((distance / problem.cell_size.height).min(f64::from(u32::MAX)) + 1.0) as usize
}

fn key_bytes(problem: &Problem, steps: usize) -> usize {
    let above_every_key = (steps as u64 + 1) << number_bits(problem);
    [2, 4].into_iter().find(|bytes| above_every_key < 1 << (8 * bytes)).unwrap_or(8)
}

pub(super) fn max_band_rows(problem: &Problem) -> usize {
    MAX_BAND_ROWS.min(problem.band_cells / swept_cols(problem, problem.window()).len())
}

pub(super) fn memory(problem: &Problem) -> usize {
    if keeps_bits(problem) {
        return checkpoints::memory(problem, key_bytes(problem, most_steps(problem)));
    }
    let listed = StationList::most_stations(problem);
    listed * StationList::BYTES_PER_STATION + sides::memory(problem, listed)
}

pub(super) fn scratch_memory(problem: &Problem) -> usize {
    let band = problem.layout().band(0);
    let stride = swept_cols(problem, &band).len().next_multiple_of(MAX_LANES);
    let keys = (band.rows.len() + 4) * stride * key_bytes(problem, most_steps(problem));
    let listed = if keeps_bits(problem) { 0 } else { StationList::most_stations(problem) };
    let engine = keys
        + stride * (envelope::BYTES_PER_COLUMN + neighbours::BYTES_PER_COLUMN)
        + sides::scratch_memory(listed);
    match keeps_bits(problem) {
        true => engine.max(rings::scratch_memory(problem, band.rows.len())),
        false => engine + cones::scratch_memory(&band, listed),
    }
}
