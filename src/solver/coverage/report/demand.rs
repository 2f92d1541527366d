//! Sums one band's weights by class. Neighbours mostly share their class, zone and station, so a
//! row is summed in runs.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::{
    farthest::Farthest,
    sums::{BandDemand, DemandSums, RunSum},
};
use crate::{
    grid::cell_set::members,
    solver::{
        coverage::{
            lanes::{Distance, run_len},
            problem::Population,
        },
        reals::greatest,
    },
};

/// Stands for an obstacle among distances. Its bits are above those of infinity.
const OBSTACLE: f64 = f64::from_bits(u64::MAX);

/// One row of a band, beside its distances. The parts that it lacks are empty.
pub(super) struct RowFacts<'a> {
    pub(super) first_cell: usize,
    /// One bit for each cell.
    pub(super) obstacles: &'a [u64],
    /// Negative where no station is reached.
    pub(super) nearest: &'a [i32],
    pub(super) backup_distances: &'a [f64],
}

/// Counts one band.
pub(super) struct DemandCounter<'a> {
    population: &'a Population,
    level: Level,
    /// The bits of the greatest distance in each class.
    bounds: Vec<u64>,
    pub(super) sums: BandDemand,
    distances: Vec<f64>,
    weights: Vec<f64>,
    zones: Vec<i64>,
}

impl<'a> DemandCounter<'a> {
    pub(super) fn new(population: &'a Population, level: Level) -> Self {
        let bounds = population.thresholds.iter().chain(&[f64::MAX, f64::INFINITY, OBSTACLE]);
        let window = DemandSums::new(1, population.thresholds.len());
        Self {
            population,
            level,
            bounds: bounds.map(|bound| bound.to_bits()).collect(),
            sums: BandDemand { window, ..BandDemand::default() },
            distances: Vec::new(),
            weights: Vec::new(),
            zones: Vec::new(),
        }
    }

    pub(super) fn count<D: Distance>(&mut self, distances: &[D], row: RowFacts) {
        dispatch!(self.level, _ => self.load(distances, &row));
        dispatch!(self.level, _ => self.sum(&row));
    }

    #[inline(always)]
    fn load<D: Distance>(&mut self, distances: &[D], row: &RowFacts) {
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
    fn sum(&mut self, row: &RowFacts) {
        let Self { population, bounds, sums, distances, weights, zones, .. } = self;
        for (zone, cells) in equal_runs(zones) {
            let group = population.zone_index(zone);
            let first_cell = row.first_cell + cells.start;
            sum_classes(bounds, first_cell, &distances[cells.clone()], &weights[cells], |run| {
                sums.window.add(run);
                sums.zones.extend(group.map(|group| RunSum { group: group as u32, ..run }));
            });
        }
        for (station, cells) in equal_runs(row.nearest) {
            let Ok(group) = u32::try_from(station) else { continue };
            let (first_cell, weights) = (row.first_cell + cells.start, &weights[cells.clone()]);
            let lists =
                [(&distances[..], &mut sums.stations), (row.backup_distances, &mut sums.if_closed)];
            for (distances, list) in lists {
                let distances = distances.get(cells.clone()).unwrap_or_default();
                sum_classes(bounds, first_cell, distances, weights, |run| {
                    list.push(RunSum { group, ..run })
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

/// The farthest of the reached cells that have weight.
#[inline(always)]
fn farthest(first_cell: usize, distances: &[f64], weights: &[f64]) -> Farthest {
    let none = Farthest::default();
    let counted = |distance: f64, weight: f64| match (distance < f64::INFINITY) & (weight > 0.0) {
        true => distance,
        false => none.distance,
    };
    let ((near, near_rest), (heavy, heavy_rest)) =
        (distances.as_chunks::<8>(), weights.as_chunks::<8>());
    let mut lanes = [none.distance; 8];
    for (distances, weights) in near.iter().zip(heavy) {
        for lane in 0..8 {
            lanes[lane] = greatest(lanes[lane], counted(distances[lane], weights[lane]));
        }
    }
    let rest = near_rest.iter().zip(heavy_rest).map(|(&near, &heavy)| counted(near, heavy));
    let distance = lanes.into_iter().chain(rest).fold(none.distance, greatest);
    if distance == none.distance {
        return none;
    }
    let mut offset = 0;
    loop {
        offset += run_len(&distances[offset..], |other| other != distance);
        if weights[offset] > 0.0 {
            return Farthest { distance, cell: first_cell + offset };
        }
        offset += 1;
    }
}

/// Sums each run of cells of one class, for group 0.
#[inline(always)]
fn sum_classes(
    bounds: &[u64],
    first_cell: usize,
    mut distances: &[f64],
    mut weights: &[f64],
    mut add: impl FnMut(RunSum),
) {
    let mut farthest = farthest(first_cell, distances, weights);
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
        let farthest = std::mem::take(&mut farthest);
        add(RunSum { group: 0, class: class as u32, weight, moment, farthest });
        (distances, weights) = (&distances[len..], &weights[len..]);
    }
}
