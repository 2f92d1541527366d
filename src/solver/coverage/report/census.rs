//! Sums one band's weights for the ledgers. Neighbours mostly share their class, zone and station, so
//! a row is summed in runs.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::ledger::{Entries, Entry, Ledger};
use crate::{
    grid::cell_set::members,
    solver::coverage::{
        lanes::{Distance, run_len},
        problem::Population,
    },
};

/// Stands for an obstacle among distances. Its bits are above those of infinity.
const OBSTACLE: f64 = f64::from_bits(u64::MAX);

/// One row of a band, beside its distances. The parts that it lacks are empty.
pub(super) struct Row<'a> {
    pub(super) first_cell: usize,
    /// One bit for each cell.
    pub(super) obstacles: &'a [u64],
    /// Negative where no station is reached.
    pub(super) nearest: &'a [i32],
    pub(super) backup_distances: &'a [f64],
}

/// Counts one band.
pub(super) struct Census<'a> {
    population: &'a Population,
    level: Level,
    /// The bits of the greatest distance in each class.
    bounds: Vec<u64>,
    pub(super) entries: Entries,
    distances: Vec<f64>,
    weights: Vec<f64>,
    zones: Vec<i64>,
}

impl<'a> Census<'a> {
    pub(super) fn new(population: &'a Population, level: Level) -> Self {
        let bounds = population.thresholds.iter().chain(&[f64::MAX, f64::INFINITY, OBSTACLE]);
        let window = Ledger::new(1, population.thresholds.len());
        Self {
            population,
            level,
            bounds: bounds.map(|bound| bound.to_bits()).collect(),
            entries: Entries { window, ..Entries::default() },
            distances: Vec::new(),
            weights: Vec::new(),
            zones: Vec::new(),
        }
    }

    pub(super) fn count<D: Distance>(&mut self, distances: &[D], row: Row) {
        dispatch!(self.level, _ => self.load(distances, &row));
        dispatch!(self.level, _ => self.sum(&row));
    }

    #[inline(always)]
    fn load<D: Distance>(&mut self, distances: &[D], row: &Row) {
        let Population { weights, zones, .. } = self.population;
        self.distances.clear();
        self.distances.extend(distances.iter().map(|distance| distance.to_cell::<f64>()));
        self.weights.resize(distances.len(), 1.0);
        match weights {
            Some(weights) => weights.read(row.first_cell, &mut self.weights),
            None => self.weights.fill(1.0),
        }
        for offset in members(0, row.obstacles) {
            self.distances[offset] = OBSTACLE;
            self.weights[offset] *= f64::from(weights.is_some());
        }
        self.zones.resize(distances.len(), -1);
        if let Some(zones) = zones {
            zones.read_checked_whole(row.first_cell, &mut self.zones);
        }
    }

    #[inline(always)]
    fn sum(&mut self, row: &Row) {
        let Self { population, bounds, entries, distances, weights, zones, .. } = self;
        for (zone, cells) in equal_runs(zones) {
            let account = population.zone_numbers.binary_search(&zone).ok();
            sum_classes(bounds, &distances[cells.clone()], &weights[cells], |entry| {
                entries.window.add(entry);
                entries
                    .zones
                    .extend(account.map(|account| Entry { account: account as u32, ..entry }));
            });
        }
        for (number, cells) in equal_runs(row.nearest) {
            let Ok(account) = u32::try_from(number) else { continue };
            let lists = [
                (&distances[..], &mut entries.stations),
                (row.backup_distances, &mut entries.if_closed),
            ];
            for (distances, list) in lists {
                let distances = distances.get(cells.clone()).unwrap_or_default();
                sum_classes(bounds, distances, &weights[cells.clone()], |entry| {
                    list.push(Entry { account, ..entry })
                });
            }
        }
    }
}

/// Each run of equal cells, with their value.
#[inline(always)]
fn equal_runs<T: Copy + PartialEq>(cells: &[T]) -> impl Iterator<Item = (T, Range<usize>)> {
    let mut end = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let (start, &value) = (end, cells.get(end)?);
            end += run_len(&cells[start..], |cell| cell == value);
            Some((value, start..end))
        },
    )
}

/// Sums each run of cells of one class, for account 0.
#[inline(always)]
fn sum_classes(
    bounds: &[u64],
    mut distances: &[f64],
    mut weights: &[f64],
    mut add: impl FnMut(Entry),
) {
    while let Some(first) = distances.first() {
        let class = bounds.partition_point(|&bound| bound < first.to_bits());
        let least = class.checked_sub(1).map_or(0, |below| bounds[below] + 1);
        let span = bounds[class] - least;
        let len = run_len(distances, |distance| distance.to_bits().wrapping_sub(least) <= span);

        // Eight sums side by side are the same with any vector width.
        let (mut weight, mut moment) = ([0.0; 8], [0.0; 8]);
        let ((near, near_rest), (heavy, heavy_rest)) =
            (distances[..len].as_chunks::<8>(), weights[..len].as_chunks::<8>());
        for (distances, weights) in near.iter().zip(heavy) {
            for lane in 0..8 {
                weight[lane] += weights[lane];
                moment[lane] += weights[lane] * distances[lane];
            }
        }
        let (mut weight, mut moment): (f64, f64) = (weight.iter().sum(), moment.iter().sum());
        for (distance, more) in near_rest.iter().zip(heavy_rest) {
            weight += more;
            moment += more * distance;
        }
        let moment = if first.is_finite() { moment } else { 0.0 };
        add(Entry { account: 0, class: class as u32, weight, moment });
        (distances, weights) = (&distances[len..], &weights[len..]);
    }
}
