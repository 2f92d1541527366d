//! Sums weights by how well they are served: for the window, each zone and each station.
//!
//! A cell's *class* is the first threshold that it is within; or beyond them all, not reached, or an
//! obstacle. Neighbours mostly share their class, zone and station, so a row is summed in runs. A
//! band only lists its runs' sums, which costs what it touches, and the lists are added up in
//! order, so the totals do not depend on the threads.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::{
    Error, Result,
    grid::cell_set::members,
    solver::coverage::{
        lanes::Distance,
        problem::{Population, Problem},
        solution::Demand,
    },
};

/// A band's lists can have an entry for every cell, so a band that keeps any is no larger.
pub(in crate::solver::coverage) const MAX_BAND_CELLS: usize = 1 << 16;
/// Stands for an obstacle among distances. Its bits are above those of infinity.
const OBSTACLE: f64 = f64::from_bits(u64::MAX);

/// The sum of a run of cells.
#[derive(Clone, Copy, Debug)]
struct Entry {
    /// The index of its zone, or the number of its station.
    account: u32,
    class: u32,
    weight: f64,
    /// The sum of weight times distance, or 0 if the run is not reached.
    moment: f64,
}

/// For each of some accounts, the weight in each class and then the moment of them all.
#[derive(Clone, Debug, Default)]
pub(in crate::solver::coverage) struct Ledger {
    thresholds: usize,
    sums: Vec<f64>,
}

impl Ledger {
    fn new(accounts: usize, thresholds: usize) -> Self {
        Self { thresholds, sums: vec![0.0; accounts * Self::width(thresholds)] }
    }

    fn width(thresholds: usize) -> usize {
        thresholds + 4
    }

    #[inline(always)]
    fn add(&mut self, Entry { account, class, weight, moment }: Entry) {
        let width = Self::width(self.thresholds);
        let sums = &mut self.sums[account as usize * width..][..width];
        sums[class as usize] += weight;
        sums[width - 1] += moment;
    }

    /// `None` if there is no such account.
    pub(in crate::solver::coverage) fn demand(&self, account: usize) -> Option<Demand> {
        let sums = self.sums.chunks_exact(Self::width(self.thresholds)).nth(account)?;
        let (classes, &[beyond, unreached, on_obstacles, moment]) = sums.split_last_chunk()?;
        let running = |sum: &mut f64, weight: &f64| {
            *sum += weight;
            Some(*sum)
        };
        let within: Vec<f64> = classes.iter().scan(0.0, running).collect();
        let reached = within.last().unwrap_or(&0.0) + beyond;
        let mean_distance = (reached > 0.0).then(|| moment / reached);
        Some(Demand {
            total: reached + unreached + on_obstacles,
            on_obstacles,
            reached,
            mean_distance,
            within,
        })
    }
}

/// The totals of a call. A ledger that is not wanted has no accounts.
#[derive(Debug, Default)]
pub(in crate::solver::coverage) struct Ledgers {
    pub(in crate::solver::coverage) window: Ledger,
    pub(in crate::solver::coverage) zones: Ledger,
    pub(in crate::solver::coverage) stations: Ledger,
    pub(in crate::solver::coverage) if_closed: Ledger,
}

impl Ledgers {
    /// The accounts of each ledger, and the thresholds.
    fn sizes(problem: &Problem) -> ([usize; 4], usize) {
        let Some(population) = &problem.population else { return ([0; 4], 0) };
        let stations = usize::from(problem.output.station_loads) * problem.station_count();
        let if_closed = usize::from(problem.output.backup) * stations;
        ([1, population.zone_numbers.len(), stations, if_closed], population.thresholds.len())
    }

    pub(in crate::solver::coverage) fn new(problem: &Problem) -> Self {
        let (accounts, thresholds) = Self::sizes(problem);
        let [window, zones, stations, if_closed] =
            accounts.map(|accounts| Ledger::new(accounts, thresholds));
        Self { window, zones, stations, if_closed }
    }

    pub(in crate::solver::coverage) fn memory(problem: &Problem) -> usize {
        let (accounts, thresholds) = Self::sizes(problem);
        accounts.iter().sum::<usize>() * Ledger::width(thresholds) * size_of::<f64>()
    }

    /// The most bytes a cell that a band lists, in lists that grow by doubling.
    pub(in crate::solver::coverage) fn bytes_per_band_cell(problem: &Problem) -> usize {
        let lists = Self::sizes(problem).0[1..].iter().filter(|&&accounts| accounts > 0).count();
        lists * 2 * size_of::<Entry>()
    }

    /// Bands must come in order.
    pub(in crate::solver::coverage) fn add(&mut self, band: &Entries) {
        self.window.sums.iter_mut().zip(&band.window.sums).for_each(|(sum, more)| *sum += more);
        band.zones.iter().for_each(|&entry| self.zones.add(entry));
        band.stations.iter().for_each(|&entry| self.stations.add(entry));
        band.if_closed.iter().for_each(|&entry| self.if_closed.add(entry));
    }

    /// Refuses totals that a double cannot hold. No zone or station has more than the window.
    pub(in crate::solver::coverage) fn check(&self) -> Result<()> {
        let total = self.window.demand(0).map_or(0.0, |demand| demand.total);
        let mut sums = self.window.sums.iter().chain(&self.if_closed.sums).chain([&total]);
        if sums.all(|sum| sum.is_finite()) {
            return Ok(());
        }
        let message = "the weights, or they times their distances, total more than a double holds; \
                       use smaller weights";
        Err(Error::OutOfRange(message.into()))
    }
}

/// What one band adds to the [`Ledgers`].
#[derive(Clone, Debug, Default)]
pub(in crate::solver::coverage) struct Entries {
    window: Ledger,
    zones: Vec<Entry>,
    stations: Vec<Entry>,
    if_closed: Vec<Entry>,
}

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

/// How many of `cells` pass `test` before one fails. Whole groups are tested without an early exit,
/// which lets them be vectorised.
#[inline(always)]
fn run_len<T: Copy>(cells: &[T], test: impl Fn(T) -> bool) -> usize {
    let mut len = 0;
    for group in cells.as_chunks::<16>().0 {
        if !group.iter().fold(true, |all, &cell| all & test(cell)) {
            break;
        }
        len += group.len();
    }
    len + cells[len..].iter().take_while(|&&cell| test(cell)).count()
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
