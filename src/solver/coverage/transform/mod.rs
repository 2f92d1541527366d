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
mod method;
mod nearby;
mod neighbours;
mod packing;
mod rings;
mod rows;
mod scan;
mod sides;
mod trips;

use self::{
    engine::Engine,
    list::{Station, StationList},
    method::{key_bytes, rows_within},
    rings::Rings,
};
pub(super) use self::{
    list::holes,
    method::{Kernel, Method},
    trips::{StationTree, straight_route},
};
use super::{lanes::MAX_LANES, layout::Layout, problem::Problem, report::Sink};
use crate::{Result, grid::Window, solver::Control};

/// Rings, or else the engine in the narrowest lanes that hold the window's keys.
pub(super) enum Transform {
    Rings(Rings),
    Narrow(Engine<u16>),
    Medium(Engine<u32>),
    Wide(Engine<u64>),
}

impl Transform {
    pub(super) fn prepare(
        problem: &Problem,
        method: Method,
        layout: &Layout,
        control: &Control,
    ) -> Result<Self> {
        if let Some(rings) = Rings::new(problem, method, control)? {
            return Ok(Self::Rings(rings));
        }
        let list = if method.keeps_bits {
            StationList::empty()
        } else {
            StationList::new(problem, control)?
        };
        let steps = list.stations().iter().map(|station| most_steps_from(problem, station));
        let steps = steps.fold(method.most_steps(problem), usize::min);
        Ok(match key_bytes(problem, steps) {
            2 => Self::Narrow(Engine::new(problem, method, layout, list, control)?),
            4 => Self::Medium(Engine::new(problem, method, layout, list, control)?),
            _ => Self::Wide(Engine::new(problem, method, layout, list, control)?),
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

/// The most steps that a key must count, given that no cell's nearest station is farther than this one.
fn most_steps_from(problem: &Problem, station: &Station) -> usize {
    let farthest = |at: u32, span: &std::ops::Range<usize>| {
        span.start.abs_diff(at as usize).max((span.end - 1).abs_diff(at as usize)) as f64
    };
    let (window, size) = (&problem.window, problem.terrain.cell_size);
    let manhattan = farthest(station.row, &window.rows) * size.height
        + farthest(station.col, &window.cols) * size.width;
    rows_within(problem, manhattan)
}

pub(super) fn memory(problem: &Problem, method: Method, layout: &Layout) -> usize {
    let stations = if method.keeps_bits {
        checkpoints::memory(problem, method, layout)
    } else {
        let listed = StationList::most_stations(problem);
        listed * StationList::BYTES_PER_STATION + sides::memory(problem, layout, listed)
    };
    stations + trips::memory(problem)
}

/// The most bytes that computing `band`, which is the largest, takes.
pub(super) fn scratch_memory(problem: &Problem, method: Method, band: &Window) -> usize {
    let swept = problem.shape().cols().min(band.cols.len() + 2 * method.margin);
    let stride = swept.next_multiple_of(MAX_LANES);
    let keys = (band.rows.len() + 4) * stride * key_bytes(problem, method.most_steps(problem));
    let kernel = match method.kernel {
        // The steps and the numbers of one row, and what enters each row from the sides.
        Kernel::Scan | Kernel::Cones => 8 * stride + 16 * band.rows.len(),
        Kernel::Envelope => stride * envelope::BYTES_PER_COLUMN,
    };
    if method.keeps_bits {
        let has_sides = swept < problem.shape().cols();
        let beside =
            usize::from(has_sides) * 2 * problem.shape().rows() * envelope::BYTES_PER_COLUMN;
        let rings = if has_sides { 0 } else { rings::scratch_memory(problem, band.rows.len()) };
        return rings.max(keys + kernel + beside);
    }
    let listed = StationList::most_stations(problem);
    keys + kernel
        + stride * neighbours::BYTES_PER_COLUMN
        + sides::scratch_memory(listed)
        + cones::scratch_memory(band, listed)
}
