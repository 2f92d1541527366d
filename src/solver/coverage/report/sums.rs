//! Weights by how well they are served: for the window, each zone and each station.
//!
//! A cell's *class* is the first threshold that it is within; or beyond them all, not reached, or an
//! obstacle. A band only lists its sums, which costs what it touches, and the lists are added up in
//! order, so the totals do not depend on the threads.

use super::farthest::Farthest;
use crate::{
    Error, Result,
    grid::Shape,
    solver::coverage::{problem::Problem, solution::Demand},
};

/// A band's lists can have an entry for every cell, so a band that keeps any is no larger.
pub(crate) const MAX_BAND_CELLS: usize = 1 << 16;

/// The sum of a run of cells of one class.
#[derive(Clone, Copy, Debug)]
pub(super) struct RunSum {
    /// The index of its zone or its station.
    pub(super) group: u32,
    pub(super) class: u32,
    pub(super) weight: f64,
    /// The sum of weight times distance, or 0 if the run is not reached.
    pub(super) moment: f64,
    /// Neighbouring runs of one group leave theirs to the first of them.
    pub(super) farthest: Farthest,
}

/// The demand of some groups of cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct DemandSums {
    thresholds: usize,
    /// For each group, the weight in each class and then the moment of them all.
    sums: Vec<f64>,
    farthest: Vec<Farthest>,
}

impl DemandSums {
    pub(super) fn new(groups: usize, thresholds: usize) -> Self {
        let sums = vec![0.0; groups * Self::width(thresholds)];
        Self { thresholds, sums, farthest: vec![Farthest::default(); groups] }
    }

    fn width(thresholds: usize) -> usize {
        thresholds + 4
    }

    #[inline(always)]
    pub(super) fn add(&mut self, run: RunSum) {
        let (group, width) = (run.group as usize, Self::width(self.thresholds));
        let sums = &mut self.sums[group * width..][..width];
        sums[run.class as usize] += run.weight;
        sums[width - 1] += run.moment;
        self.farthest[group].add(run.farthest);
    }

    /// `None` if there is no such group.
    pub(crate) fn demand(&self, group: usize, city: Shape) -> Option<Demand> {
        let sums = self.sums.chunks_exact(Self::width(self.thresholds)).nth(group)?;
        let (classes, &[beyond, unreached, on_obstacles, moment]) = sums.split_last_chunk()?;
        let running = |sum: &mut f64, weight: &f64| {
            *sum += weight;
            Some(*sum)
        };
        let within: Vec<f64> = classes.iter().scan(0.0, running).collect();
        let reached = within.last().unwrap_or(&0.0) + beyond;
        let (max_distance, farthest) = self.farthest[group].get(city).unzip();
        Some(Demand {
            total: reached + unreached + on_obstacles,
            on_obstacles,
            reached,
            mean_distance: (reached > 0.0).then(|| moment / reached),
            within,
            max_distance,
            farthest,
        })
    }
}

/// The totals of a call. Those that are not wanted have no groups.
#[derive(Debug, Default)]
pub(crate) struct DemandTotals {
    pub(crate) window: DemandSums,
    pub(crate) zones: DemandSums,
    /// These two have a last group, with no cells, for all the misplaced stations.
    pub(crate) stations: DemandSums,
    pub(crate) if_closed: DemandSums,
}

impl DemandTotals {
    /// The groups of each, and the thresholds.
    fn sizes(problem: &Problem) -> ([usize; 4], usize) {
        let Some(population) = &problem.population else { return ([0; 4], 0) };
        let stations = usize::from(problem.output.station_loads) * (problem.station_count() + 1);
        let if_closed = usize::from(problem.output.backup) * stations;
        ([1, population.zone_numbers.len(), stations, if_closed], population.thresholds.len())
    }

    pub(crate) fn new(problem: &Problem) -> Self {
        let (groups, thresholds) = Self::sizes(problem);
        let [window, zones, stations, if_closed] =
            groups.map(|groups| DemandSums::new(groups, thresholds));
        Self { window, zones, stations, if_closed }
    }

    pub(crate) fn memory(problem: &Problem) -> usize {
        let (groups, thresholds) = Self::sizes(problem);
        let bytes = DemandSums::width(thresholds) * size_of::<f64>() + size_of::<Farthest>();
        groups.iter().sum::<usize>() * bytes
    }

    /// The most bytes a cell that a band lists, in lists that grow by doubling.
    pub(crate) fn bytes_per_band_cell(problem: &Problem) -> usize {
        let lists = Self::sizes(problem).0[1..].iter().filter(|&&groups| groups > 0).count();
        lists * 2 * size_of::<RunSum>()
    }

    /// Bands must come in order.
    pub(crate) fn add(&mut self, band: &BandDemand) {
        let Self { window, zones, stations, if_closed } = self;
        window.sums.iter_mut().zip(&band.window.sums).for_each(|(sum, more)| *sum += more);
        window.farthest.iter_mut().zip(&band.window.farthest).for_each(|(all, one)| all.add(*one));
        band.zones.iter().for_each(|&run| zones.add(run));
        band.stations.iter().for_each(|&run| stations.add(run));
        band.if_closed.iter().for_each(|&run| if_closed.add(run));
    }

    /// Refuses totals that a double cannot hold. No zone or station has more than the window.
    pub(crate) fn check(&self, city: Shape) -> Result<()> {
        let total = self.window.demand(0, city).map_or(0.0, |demand| demand.total);
        let mut sums = self.window.sums.iter().chain(&self.if_closed.sums).chain([&total]);
        if sums.all(|sum| sum.is_finite()) {
            return Ok(());
        }
        let message = "the weights, or they times their distances, total more than a double holds; \
                       use smaller weights";
        Err(Error::OutOfRange(message.into()))
    }
}

/// What one band adds to the [`DemandTotals`].
#[derive(Clone, Debug, Default)]
pub(crate) struct BandDemand {
    pub(super) window: DemandSums,
    pub(super) zones: Vec<RunSum>,
    pub(super) stations: Vec<RunSum>,
    pub(super) if_closed: Vec<RunSum>,
}
