//! A matrix on open ground, where a distance needs no search.
//!
//! The stations are sorted along the axis in which they spread most. No distance is less than the
//! gap along one axis, so a row is found by going outward from its destination until that gap
//! alone is too far (Friedman, Baskett and Shustek 1975).

use rayon::prelude::*;

use super::table::{Entry, Table, keep_nearest};
use crate::{
    Result,
    grid::Position,
    solver::{
        Control,
        coverage::{catchments::set_maker::Source, problem::Problem, straight::Lines},
    },
};

/// A gap is shrunk by this, so that rounding cannot put it above a distance.
const SHRINK: f64 = 1.0 - 1e-12;

pub(super) struct Nearby {
    lines: Lines,
    axis: usize,
    /// Rising along the axis.
    stations: Vec<Station>,
    least_delay: f64,
}

struct Station {
    point: [f64; 3],
    delay: f64,
    number: u32,
}

impl Nearby {
    pub(super) fn new(problem: &Problem, sources: &[Source]) -> Self {
        let lines = Lines::new(&problem.ground);
        let station = |(&Source { at, delay }, number): (&Source, usize)| Station {
            point: lines.point(at),
            delay,
            number: number as u32,
        };
        let mut stations: Vec<_> = sources.par_iter().zip(0..sources.len()).map(station).collect();
        let spread = |axis: usize| {
            let along = stations.iter().map(|station| station.point[axis]);
            let (least, most) = (along.clone().reduce(f64::min), along.reduce(f64::max));
            (most.unwrap_or(0.0) - least.unwrap_or(0.0)) * lines.scale(axis)
        };
        let axis = (0..3).max_by(|&a, &b| spread(a).total_cmp(&spread(b))).unwrap_or(0);
        stations.par_sort_unstable_by(|a, b| a.point[axis].total_cmp(&b.point[axis]));
        let least_delay = sources.iter().map(|source| source.delay).fold(f64::MAX, f64::min);
        Self { lines, axis, stations, least_delay }
    }

    pub(super) fn fill(
        &self,
        problem: &Problem,
        destinations: &[Position],
        table: &Table,
        control: &Control,
    ) -> Result<()> {
        let rows = destinations.par_iter().enumerate();
        rows.try_for_each_init(Vec::new, |found, (row, &at)| {
            control.check()?;
            found.clear();
            if !problem.ground.obstacles.contains(problem.shape().index(at)) {
                self.find(self.lines.point(at), table.kept, problem.distance_limit, found);
            }
            table.set_row(row, found)
        })
    }

    /// Finds at least the `kept` stations that are nearest to `point` within `limit`.
    fn find(&self, point: [f64; 3], kept: usize, mut limit: f64, found: &mut Vec<Entry>) {
        let (along, scale) = (point[self.axis], SHRINK * self.lines.scale(self.axis));
        let middle = self.stations.partition_point(|station| station.point[self.axis] < along);
        let (mut below, mut above) = self.stations.split_at(middle);
        let gap = |station: &Station| (station.point[self.axis] - along).abs();
        loop {
            let next = match (below.last(), above.first()) {
                (Some(low), Some(high)) if gap(low) < gap(high) => below.split_off_last(),
                (_, Some(_)) => above.split_off_first(),
                (_, None) => below.split_off_last(),
            };
            let Some(station) = next.filter(|it| self.least_delay + scale * gap(it) <= limit)
            else {
                return;
            };
            let distance = (station.delay + self.lines.between(station.point, point)).min(f64::MAX);
            if distance <= limit {
                found.push((distance, station.number));
                if found.len() == 2 * kept {
                    keep_nearest(found, kept);
                    limit = found[kept - 1].0;
                }
            }
        }
    }
}
