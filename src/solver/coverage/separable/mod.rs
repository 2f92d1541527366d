//! Open ground, where a distance is a function of the rows and columns between two cells.
//!
//! First two sweeps give each cell of a band the nearest station in its own column. They start
//! from each column's nearest station above and below the band, so a band needs no other band.
//! Then each row combines its columns: by running minima under Manhattan with square cells
//! (`scan`), and by a lower envelope otherwise (`envelope`), after Meijster, Roerdink and
//! Hesselink (2000). On a packed city, chessboard takes the running minima too, after sweeps that
//! spread diagonally.
//!
//! Stations are kept in a `list` by column, whose size does not depend on the city's. A packed
//! city that has many keeps them as bits, with `checkpoints`. Stations to the left and right of a
//! band join each row as a few more candidates (`sides`).

mod checkpoints;
mod envelope;
mod list;
mod nearby;
mod packing;
mod ruler;
mod scan;
mod sides;

use std::{
    ops::Range,
    sync::{Mutex, PoisonError},
};

use bytemuck::{Pod, Zeroable};
use fearless_simd::dispatch;

use self::{
    checkpoints::Checkpoints,
    envelope::Envelope,
    list::{Station, StationList},
    packing::Packing,
    ruler::Ruler,
    scan::Scan,
    sides::Sides,
};
use super::{
    Metric, Problem,
    lanes::{Key, MAX_LANES, fill_where},
    layout::Layout,
    sink::Sink,
};
use crate::{Result, grid::Window, solver::Control};

/// Rows are padded to whole vectors, so this bounds the scratch memory of a narrow band.
const MAX_BAND_ROWS: usize = 1 << 12;

/// The engine, in the narrowest lanes that hold the window's keys.
pub(super) enum Separable {
    Narrow(Engine<u16>),
    Medium(Engine<u32>),
    Wide(Engine<u64>),
}

impl Separable {
    pub(super) fn prepare(problem: &Problem, layout: &Layout, control: &Control) -> Result<Self> {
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
            Self::Narrow(engine) => engine.compute(problem, band, sink, control),
            Self::Medium(engine) => engine.compute(problem, band, sink, control),
            Self::Wide(engine) => engine.compute(problem, band, sink, control),
        }
    }
}

/// Whether the city's stations stay as bits. Bands are then swept across the city's whole width.
fn keeps_bits(problem: &Problem) -> bool {
    let (stations, shape) = (&problem.city.stations, problem.shape());
    let are_dense = stations.count() > shape.cells() / problem.tuning.cells_per_listed_station;
    stations.is_bits()
        && shape.cols() <= problem.band_cells
        && (are_dense || problem.metric == Metric::Chessboard)
}

/// Chessboard is scanned too if its sweeps, which spread diagonally, can start from checkpoints.
fn uses_scan(problem: &Problem) -> bool {
    problem.counts_steps() && (problem.metric == Metric::Manhattan || keeps_bits(problem))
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
    keys + stride * envelope::BYTES_PER_COLUMN + sides::scratch_memory(listed)
}

/// One row of a band, for the step that combines its columns.
struct Row<'a, K> {
    /// The row in the city.
    index: usize,
    /// The swept columns, and each one's nearest station, padded with `FAR` to whole vectors.
    cols: Range<usize>,
    keys: &'a [K],
    /// The stations beyond the swept columns that may matter, by column.
    left: &'a [Station],
    right: &'a [Station],
    /// The part of `keys` that lies in the window.
    reported: Range<usize>,
}

/// Keeps vectors of keys from straddling two cache lines.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u64; 8]);

pub(super) struct Engine<K> {
    packing: Packing,
    ruler: Ruler,
    list: StationList,
    checkpoints: Option<Checkpoints<K>>,
    sides: Sides,
    /// The memory of finished bands, since fresh pages cost more than the sweeps.
    spare: Mutex<Vec<Vec<CacheLine>>>,
}

impl<K: Key> Engine<K> {
    fn new(
        problem: &Problem,
        layout: &Layout,
        list: StationList,
        control: &Control,
    ) -> Result<Self> {
        let packing = Packing {
            number_bits: number_bits(problem),
            diagonal: problem.metric == Metric::Chessboard && uses_scan(problem),
        };
        let ruler = Ruler::new(problem.metric, problem.cell_size);
        let (checkpoints, sides) = match keeps_bits(problem) {
            true => (Some(Checkpoints::new(problem, packing, control)?), Sides::default()),
            false => (None, Sides::new(&list, layout, ruler, control)?),
        };
        Ok(Self { packing, ruler, list, checkpoints, sides, spare: Mutex::default() })
    }

    fn compute(
        &self,
        problem: &Problem,
        band: &Window,
        sink: &mut Sink,
        control: &Control,
    ) -> Result<()> {
        let level = problem.tuning.level;
        let swept = Window { rows: band.rows.clone(), cols: swept_cols(problem, band) };
        let stride = swept.cols.len().next_multiple_of(MAX_LANES);
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let mut memory = spare().pop().unwrap_or_default();
        // The band, the rows just above and below it, and one row to work in.
        memory.resize(
            (band.rows.len() + 3) * stride * size_of::<K>() / size_of::<CacheLine>(),
            CacheLine::zeroed(),
        );
        let (work, keys) = bytemuck::cast_slice_mut::<_, K>(&mut memory).split_at_mut(stride);

        self.place_stations(problem, &swept, keys, stride);
        dispatch!(level, simd => for row in (1..=band.rows.len()).rev() {
            let (keys, below) = keys[row * stride..].split_at_mut(stride);
            self.packing.sweep(simd, keys, below);
        });

        let mut scan = Scan::new(self.packing, work);
        let mut envelope = (!uses_scan(problem))
            .then(|| Envelope::new(problem, self.packing, self.ruler, &self.list, stride));
        self.sides.for_each_strip(&self.list, band, self.ruler, control, &mut |rows, sides| {
            let (left, right) =
                sides.split_at(sides.partition_point(|side| (side.col as usize) < band.cols.start));
            for index in rows {
                control.check()?;
                let (above, keys) =
                    keys[(index - band.rows.start) * stride..][..2 * stride].split_at_mut(stride);
                dispatch!(level, simd => self.packing.sweep(simd, keys, above));
                let reported = band.cols.start - swept.cols.start..band.cols.end - swept.cols.start;
                let row = Row { index, cols: swept.cols.clone(), keys, left, right, reported };
                match &mut envelope {
                    Some(envelope) => envelope.report(problem, &row, sink),
                    None => scan.report(problem, &row, sink),
                }
            }
            Ok(())
        })?;
        spare().push(memory);
        Ok(())
    }

    /// Gives the band's stations their keys, and the rows just above and below it the keys of the
    /// nearest stations on those sides. All other keys are `FAR`.
    fn place_stations(&self, problem: &Problem, swept: &Window, keys: &mut [K], stride: usize) {
        let (level, stations) = (problem.tuning.level, &problem.city.stations);
        if let Some(checkpoints) = &self.checkpoints {
            return checkpoints.place(problem, swept.rows.clone(), keys);
        }
        dispatch!(level, _ => keys.fill(K::FAR));
        // Of a city that is filled with stations, the list has only those beside other cells.
        if stations.holes().is_some() && !problem.output.is_numbered() {
            let mut bits = Vec::new();
            for (row, keys) in swept.rows.clone().zip(keys[stride..].chunks_exact_mut(stride)) {
                let start = row * problem.shape().cols() + swept.cols.start;
                stations.read(start..start + swept.cols.len(), &mut bits);
                dispatch!(level, simd => fill_where(simd, &mut keys[..swept.cols.len()], &bits, true, K::zeroed()));
            }
        }
        self.list.for_each_near(swept, |station| {
            // Counted from the row above the band, which stands for all above it; likewise below.
            let row = station.row as usize + 1;
            let held = row.clamp(swept.rows.start, swept.rows.end + 1);
            let key = &mut keys
                [(held - swept.rows.start) * stride + station.col as usize - swept.cols.start];
            *key = Ord::min(*key, self.packing.key(row.abs_diff(held), station.number));
        });
    }
}
