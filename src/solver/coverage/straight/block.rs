//! Solves one block of cells, by halving it while that shortens its list of stations.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{
    filter::Ranking,
    space::{Point, Real},
    tree::{Ball, Station},
};
use crate::{Result, solver::Control};

pub(super) const LANES: usize = 8;
/// The points of a block, which stay in the fastest cache.
pub(super) const BLOCK_RUNS: usize = 128;
/// Filtering a list takes about as long as trying it on so many runs: without delays, and with
/// them, when each trial takes a root.
const LEAST_RUNS: [usize; 2] = [32, 8];
/// A part is halved only if its spare stations would be tried more often than this.
const LEAST_TRIALS: usize = 96;

/// The points of consecutive cells of a row, by axis. A row is padded with its last cell.
pub(super) type Run = [[f64; LANES]; 3];

/// Some rows of the answer, in runs, for the nearest station and the second. A list that is not
/// wanted is empty.
#[derive(Default)]
pub(super) struct Strip {
    pub(super) stride: usize,
    pub(super) distances: [Vec<[f64; LANES]>; 2],
    pub(super) indices: [Vec<[i32; LANES]>; 2],
}

pub(super) struct Block<'a> {
    pub(super) ranking: Ranking,
    pub(super) level: Level,
    pub(super) limit: f64,
    /// Row by row, `width` in each.
    pub(super) runs: &'a [Run],
    pub(super) width: usize,
    /// The strip's run at which it starts.
    pub(super) first: usize,
}

/// A rectangle of a block.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) rows: Range<usize>,
    pub(super) runs: Range<usize>,
}

impl Part {
    fn halves(&self) -> [Self; 2] {
        let halve = |all: &Range<usize>| {
            let middle = all.start.midpoint(all.end);
            [all.start..middle, middle..all.end]
        };
        match self.runs.len() > 1 && self.runs.len() * LANES > self.rows.len() {
            true => halve(&self.runs).map(|runs| Self { runs, ..self.clone() }),
            false => halve(&self.rows).map(|rows| Self { rows, ..self.clone() }),
        }
    }
}

impl Block<'_> {
    #[inline(always)]
    fn row(&self, part: &Part, row: usize) -> &[Run] {
        &self.runs[row * self.width..][part.runs.clone()]
    }

    /// A ball around the cells of `part`, unless all are off the Earth.
    pub(super) fn ball(&self, part: &Part) -> Option<Ball> {
        let point = |run: &Run, lane: usize| run.map(|axis| axis[lane]);
        let first = point(&self.row(part, part.rows.start)[0], 0);
        let last = point(&self.row(part, part.rows.end - 1)[part.runs.len() - 1], LANES - 1);
        let mut centre: Point = std::array::from_fn(|axis| (first[axis] + last[axis]) / 2.0);
        if centre[0].is_nan() {
            let runs = part.rows.clone().flat_map(|row| self.row(part, row));
            let mut points = runs.flat_map(|run| (0..LANES).map(move |lane| point(run, lane)));
            centre = points.find(|point| !point[0].is_nan())?;
        }
        let squared = dispatch!(self.level, simd => self.farthest(simd, part, centre));
        Some(Ball { centre, radius: squared.sqrt(), delay: 0.0 })
    }

    #[inline(always)]
    fn farthest<S: Simd>(&self, simd: S, part: &Part, centre: Point) -> f64 {
        let mut most = f64x8::splat(simd, 0.0);
        for row in part.rows.clone() {
            for run in self.row(part, row) {
                let squared = self.ranking.space.squared(load(simd, run), centre);
                most = squared.simd_gt(most).select(squared, most);
            }
        }
        most.reduce_max()
    }

    /// Writes `part`, given all the `stations` that may matter to it.
    pub(super) fn solve(
        &self,
        part: &Part,
        stations: &mut [Station],
        strip: &mut Strip,
        control: &Control,
    ) -> Result<()> {
        control.check()?;
        let (runs, spare) =
            (part.rows.len() * part.runs.len(), stations.len().saturating_sub(self.ranking.layers));
        if runs > LEAST_RUNS[usize::from(self.ranking.has_delays)] && runs * spare > LEAST_TRIALS {
            return part.halves().iter().try_for_each(|half| {
                let kept = self.ball(half).map(|ball| self.ranking.filter(stations, &ball));
                self.solve(half, kept.unwrap_or_default(), strip, control)
            });
        }
        let is_numbered = !strip.indices[0].is_empty();
        if is_numbered {
            // Of equals, the first that is tried wins.
            stations.sort_unstable_by_key(|station| station.index);
        }
        dispatch!(self.level, simd => match (self.ranking.layers, is_numbered) {
            (1, false) => self.try_all::<_, 1, false>(simd, part, stations, strip),
            (1, true) => self.try_all::<_, 1, true>(simd, part, stations, strip),
            (_, false) => self.try_all::<_, 2, false>(simd, part, stations, strip),
            (_, true) => self.try_all::<_, 2, true>(simd, part, stations, strip),
        });
        Ok(())
    }

    #[inline(always)]
    fn try_all<S: Simd, const LAYERS: usize, const NUMBERED: bool>(
        &self,
        simd: S,
        part: &Part,
        stations: &[Station],
        strip: &mut Strip,
    ) {
        let Ranking { space, has_delays, .. } = self.ranking;
        let none = f64x8::splat(simd, f64::INFINITY);
        for row in part.rows.clone() {
            let first = self.first + row * strip.stride + part.runs.start;
            for (place, run) in (first..).zip(self.row(part, row)) {
                let cells = load(simd, run);
                let (mut keys, mut indices) = ([none; LAYERS], [none; LAYERS]);
                for station in stations {
                    let mut key = space.squared(cells, station.point);
                    if has_delays {
                        key = (space.length(key.sqrt()) + station.delay).at_most(f64::MAX);
                    }
                    // Only carried, so its bits need not be a float's.
                    let index = f64x8::splat(simd, f64::from_bits(station.index.into()));
                    if LAYERS == 2 {
                        if NUMBERED {
                            let second = key.simd_lt(keys[1]).select(index, indices[1]);
                            indices[1] = key.simd_lt(keys[0]).select(indices[0], second);
                        }
                        keys[1] = keys[1].min(keys[0].max(key));
                    }
                    if NUMBERED {
                        indices[0] = key.simd_lt(keys[0]).select(index, indices[0]);
                    }
                    keys[0] = keys[0].min(key);
                }
                let is_on_earth = cells[0].simd_eq(cells[0]);
                for layer in 0..LAYERS {
                    let key = keys[layer];
                    let distance = if has_delays { key } else { space.length(key.sqrt()) };
                    let is_reached = is_on_earth & key.simd_lt(none) & distance.simd_le(self.limit);
                    is_reached
                        .select(distance, none)
                        .store_slice(&mut strip.distances[layer][place]);
                    if NUMBERED {
                        let written = strip.indices[layer][place].iter_mut();
                        for (written, index) in written.zip(indices[layer].as_slice()) {
                            *written = index.to_bits() as i32;
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, [x, y, z]: &Run) -> [f64x8<S>; 3] {
    [f64x8::from_slice(simd, x), f64x8::from_slice(simd, y), f64x8::from_slice(simd, z)]
}
