//! Straight lines on open ground, where the transform does not apply: with delays, with backup, or
//! as geodesics on a curved map.
//!
//! Cells and stations are points in a `space`, which on a map has three dimensions, so the seam and
//! the poles need no case of their own. For each `block` of cells, a k-d `tree` gives the stations
//! that pass a `filter`: the few that can be nearest to any of them. The block is halved while that
//! shortens the list, and then each station is tried on each cell, in vectors.
//!
//! `lines` and `discs` measure open ground for the catchments, under any metric.

mod block;
mod discs;
mod filter;
mod lines;
mod points;
mod space;
mod tree;

use std::sync::Mutex;

use fearless_simd::dispatch;
use rayon::prelude::*;

use self::{
    block::{BLOCK_RUNS, Block, LANES, Part, Run, Strip},
    filter::Ranking,
    points::BandPoints,
    space::Point,
    tree::{Ball, Ranked, Station, Tree},
};
pub(super) use self::{discs::Discs, lines::Lines};
use super::{problem::Problem, report::BandReport};
use crate::{
    Result,
    grid::{Position, Window},
    solver::{
        Control,
        blocks::{BLOCK, in_blocks, sort_by_key},
    },
    sync::lock,
};

/// The rows that are solved before any is reported.
pub(super) const STRIP_ROWS: usize = 32;
/// The plan has room for a block's list of so many stations. A longer one is rare, and reserved.
const PLANNED_LIST: usize = 1 << 12;

pub(super) struct Straight {
    lines: Lines,
    ranking: Ranking,
    tree: Tree,
    /// Each station's, if there are routes.
    cells: Vec<Position>,
    /// The longest list that each thread has room for.
    reserved: Mutex<usize>,
    /// What one band leaves to the next, since fresh pages cost more than their cells.
    spare: Mutex<Vec<Strip>>,
}

impl Straight {
    pub(super) fn memory(problem: &Problem) -> usize {
        let cells = usize::from(problem.output.routes) * size_of::<Position>();
        Tree::memory(problem.station_count()) + cells * problem.station_count()
    }

    /// The most bytes that computing `band` takes.
    pub(super) fn scratch_memory(problem: &Problem, band: &Window) -> usize {
        let (rows, cols) =
            (band.rows.len().min(STRIP_ROWS), band.cols.len().next_multiple_of(LANES));
        let strip = rows * cols * problem.output.layers() * (size_of::<f64>() + size_of::<i32>());
        let points = 2 * BLOCK_RUNS * size_of::<Run>() + cols * size_of::<Point>();
        strip + points + problem.station_count().min(PLANNED_LIST) * size_of::<Station>()
    }

    pub(super) fn new(problem: &Problem, control: &Control) -> Result<Self> {
        let (lines, layers) = (Lines::new(&problem.ground), problem.output.layers());
        let mut stations = Vec::with_capacity(problem.station_count());
        for (index, at) in problem.all_stations().enumerate() {
            control.check()?;
            let (point, delay) = ([at.row as f64, at.col as f64, 0.0], problem.delay(index));
            stations.push(Station { point, delay, index: index as u32 });
        }
        // Only the best few in a cell can matter, and no filter could tell the others from them.
        let order = |it: &Station| (it.point.map(f64::to_bits), it.delay.to_bits(), it.index);
        let listed = &mut stations[..problem.stations.len()];
        if !listed.is_sorted_by_key(order) {
            sort_by_key(listed, order, control)?;
        }
        let mut last = (Point::default(), 0);
        stations.retain(|&Station { point, .. }| {
            last = (point, if point == last.0 { last.1 + 1 } else { 1 });
            last.1 <= layers
        });
        in_blocks(stations.par_chunks_mut(BLOCK), control, |_, stations| {
            lines.locate(stations.iter_mut().map(|station| &mut station.point))
        })?;
        stations.retain(|station| !station.point[0].is_nan());

        let ranking = Ranking { space: lines.space, has_delays: problem.has_delays, layers };
        let tree = Tree::new(stations, lines.space, control)?;
        let mut cells = Vec::new();
        if problem.output.routes {
            cells.reserve_exact(problem.station_count());
            cells.extend(problem.all_stations());
        }
        Ok(Self {
            lines,
            ranking,
            tree,
            cells,
            reserved: Mutex::new(PLANNED_LIST),
            spare: Mutex::default(),
        })
    }

    /// The index and distance of the station that the tiles give as the nearest.
    pub(super) fn nearest(&self, problem: &Problem, at: Position) -> Option<(u32, f64)> {
        let (point, mut best) = (self.lines.point(at), [Ranked::default()]);
        if point[0].is_nan() {
            return None;
        }
        self.tree.root().rank(&|ball| self.ranking.key(point, ball), &mut best);
        let [Ranked { key, station }] = best;
        let distance = if problem.has_delays { key } else { self.lines.space.length(key.sqrt()) };
        (key.is_finite() && distance <= problem.distance_limit).then_some((station.index, distance))
    }

    /// The ends of the line from a station to `to`, which is past the seam if that way is shorter.
    pub(super) fn route(&self, problem: &Problem, station: u32, to: Position) -> Vec<[f64; 2]> {
        let (from, cols) = (self.cells[station as usize], problem.shape().cols() as f64);
        let [from, mut to] = [from, to].map(|at| [at.row as f64, at.col as f64]);
        let across = to[1] - from[1];
        if problem.ground.wraps() && across.abs() > cols / 2.0 {
            to[1] -= cols.copysign(across);
        }
        if from == to { vec![from] } else { vec![from, to] }
    }

    pub(super) fn compute(
        &self,
        problem: &Problem,
        band: &Window,
        report: &mut BandReport,
        control: &Control,
    ) -> Result<()> {
        let (output, level) = (problem.output, problem.tuning.level);
        let (height, stride) = (band.rows.len().min(STRIP_ROWS), band.cols.len().div_ceil(LANES));
        let len = |is_wanted: bool| usize::from(is_wanted) * height * stride;
        let mut strip = Strip { stride, ..lock(&self.spare).pop().unwrap_or_default() };
        for (layer, is_wanted) in [true, output.backup].into_iter().enumerate() {
            resize(&mut strip.distances[layer], len(is_wanted));
            resize(&mut strip.indices[layer], len(is_wanted && output.is_numbered()));
        }
        let mut points = BandPoints::new(&self.lines, band.cols.clone());
        let mut runs = vec![Run::default(); BLOCK_RUNS.min(height * stride)];
        let mut stations = Vec::with_capacity(problem.station_count().min(PLANNED_LIST));

        for top in band.rows.clone().step_by(height) {
            let (rows, widest) = (height.min(band.rows.end - top), BLOCK_RUNS / height);
            points.start_strip(top..top + rows);
            for first in (0..stride).step_by(widest) {
                let width = widest.min(stride - first);
                dispatch!(level, _ => points.read(first..first + width, &mut runs));
                let (ranking, limit) = (self.ranking, problem.distance_limit);
                let block = Block { ranking, level, limit, runs: &runs, width, first };
                let whole = Part { rows: 0..rows, runs: 0..width };
                stations.clear();
                if let Some(ball) = block.ball(&whole) {
                    self.gather(&ball, &mut stations, control)?;
                }
                block.solve(&whole, &mut stations, &mut strip, control)?;
            }
            for row in 0..rows {
                let cells = row * stride * LANES..row * stride * LANES + band.cols.len();
                let layer = |layer: usize| {
                    let indices = strip.indices[layer].as_flattened().get(cells.clone());
                    (
                        &strip.distances[layer].as_flattened()[cells.clone()],
                        indices.unwrap_or_default(),
                    )
                };
                if output.backup {
                    report.push_backup(layer(1).0, layer(1).1);
                }
                report.push(layer(0).0, layer(0).1);
            }
        }
        lock(&self.spare).push(strip);
        Ok(())
    }

    /// Lists the stations that may matter to a block. A list that does not fit is only counted, and
    /// made again once its memory is reserved.
    fn gather(&self, block: &Ball, stations: &mut Vec<Station>, control: &Control) -> Result<()> {
        let mut count = 0;
        self.ranking.gather(self.tree.root(), block, |&station| {
            count += 1;
            stations.extend((count <= stations.capacity()).then_some(station));
        });
        if count == stations.len() {
            return Ok(());
        }
        let (room, mut reserved) = (count.next_power_of_two(), lock(&self.reserved));
        let more = room.saturating_sub(*reserved) * rayon::current_num_threads();
        control.reserve((more * size_of::<Station>()) as u64)?;
        *reserved = room.max(*reserved);
        drop(reserved);
        // The old list is freed first.
        *stations = Vec::new();
        stations.reserve_exact(room);
        self.gather(block, stations, control)
    }
}

/// Takes no more memory than `len` needs.
fn resize<T: Clone + Default>(list: &mut Vec<T>, len: usize) {
    list.reserve_exact(len.saturating_sub(list.len()));
    list.resize(len, T::default());
}
