//! Weights by how well they are served: for the window, each zone and each station.
//!
//! A cell's *class* is the first threshold that it is within; or beyond them all, not reached, or an
//! obstacle. A band only lists its sums, which costs what it touches, and the lists are added up in
//! order, so the totals do not depend on the threads.

use crate::{
    Error, Result,
    solver::coverage::{problem::Problem, solution::Demand},
};

/// A band's lists can have an entry for every cell, so a band that keeps any is no larger.
pub(crate) const MAX_BAND_CELLS: usize = 1 << 16;

/// The sum of a run of cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    /// The index of its zone, or the number of its station.
    pub(super) account: u32,
    pub(super) class: u32,
    pub(super) weight: f64,
    /// The sum of weight times distance, or 0 if the run is not reached.
    pub(super) moment: f64,
}

/// For each of some accounts, the weight in each class and then the moment of them all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    thresholds: usize,
    sums: Vec<f64>,
}

impl Ledger {
    pub(super) fn new(accounts: usize, thresholds: usize) -> Self {
        Self { thresholds, sums: vec![0.0; accounts * Self::width(thresholds)] }
    }

    fn width(thresholds: usize) -> usize {
        thresholds + 4
    }

    #[inline(always)]
    pub(super) fn add(&mut self, Entry { account, class, weight, moment }: Entry) {
        let width = Self::width(self.thresholds);
        let sums = &mut self.sums[account as usize * width..][..width];
        sums[class as usize] += weight;
        sums[width - 1] += moment;
    }

    /// `None` if there is no such account.
    pub(crate) fn demand(&self, account: usize) -> Option<Demand> {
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
pub(crate) struct Ledgers {
    pub(crate) window: Ledger,
    pub(crate) zones: Ledger,
    pub(crate) stations: Ledger,
    pub(crate) if_closed: Ledger,
}

impl Ledgers {
    /// The accounts of each ledger, and the thresholds.
    fn sizes(problem: &Problem) -> ([usize; 4], usize) {
        let Some(population) = &problem.population else { return ([0; 4], 0) };
        let stations = usize::from(problem.output.station_loads) * problem.station_count();
        let if_closed = usize::from(problem.output.backup) * stations;
        ([1, population.zone_numbers.len(), stations, if_closed], population.thresholds.len())
    }

    pub(crate) fn new(problem: &Problem) -> Self {
        let (accounts, thresholds) = Self::sizes(problem);
        let [window, zones, stations, if_closed] =
            accounts.map(|accounts| Ledger::new(accounts, thresholds));
        Self { window, zones, stations, if_closed }
    }

    pub(crate) fn memory(problem: &Problem) -> usize {
        let (accounts, thresholds) = Self::sizes(problem);
        accounts.iter().sum::<usize>() * Ledger::width(thresholds) * size_of::<f64>()
    }

    /// The most bytes a cell that a band lists, in lists that grow by doubling.
    pub(crate) fn bytes_per_band_cell(problem: &Problem) -> usize {
        let lists = Self::sizes(problem).0[1..].iter().filter(|&&accounts| accounts > 0).count();
        lists * 2 * size_of::<Entry>()
    }

    /// Bands must come in order.
    pub(crate) fn add(&mut self, band: &Entries) {
        self.window.sums.iter_mut().zip(&band.window.sums).for_each(|(sum, more)| *sum += more);
        band.zones.iter().for_each(|&entry| self.zones.add(entry));
        band.stations.iter().for_each(|&entry| self.stations.add(entry));
        band.if_closed.iter().for_each(|&entry| self.if_closed.add(entry));
    }

    /// Refuses totals that a double cannot hold. No zone or station has more than the window.
    pub(crate) fn check(&self) -> Result<()> {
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
pub(crate) struct Entries {
    pub(super) window: Ledger,
    pub(super) zones: Vec<Entry>,
    pub(super) stations: Vec<Entry>,
    pub(super) if_closed: Vec<Entry>,
}
