//! What the bands add up to: the summary, the station loads and the zones' reports.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use super::{
    catchment_report::Group,
    prepared::Coverage,
    report::{DemandTotals, Tally},
    solution::{StationLoad, Summary, ZoneReport},
};
use crate::Result;

pub(crate) struct Totals {
    coverage: Arc<Coverage>,
    tally: Tally,
    demand: DemandTotals,
}

impl Totals {
    pub(crate) fn new(coverage: Arc<Coverage>) -> Self {
        Self { tally: Tally::default(), demand: DemandTotals::new(&coverage.problem), coverage }
    }

    pub(crate) fn coverage(&self) -> &Arc<Coverage> {
        &self.coverage
    }

    /// Bands must come in order, which fixes the sums.
    pub(crate) fn add(&mut self, band: &Tally) {
        self.tally.add(band);
        self.demand.add(&band.demand);
    }

    /// Once all bands are added. If this succeeds, so do the loads and the zones.
    pub(crate) fn summary(&self) -> Result<Summary> {
        let Coverage { problem, catchments, open, .. } = &*self.coverage;
        let city = problem.shape();
        self.demand.check(city)?;
        let mut summary = Summary {
            stations: problem.numbered_stations() as u64,
            cells: self.tally.cells.reach(city),
            buildings: self.tally.buildings.reach(city),
            demand: self.demand.window.demand(0, city),
            served: catchments.served(Group::Window),
            mean_access: None,
            misplaced: problem.numbers.misplaced().map(|count| count as u64),
        };
        if let Some([cells, buildings]) = *open {
            (summary.cells.count, summary.buildings.count) = (cells, buildings);
            // Bands leave out cells only where each open one weighs 1.
            summary.demand.iter_mut().for_each(|demand| demand.total = cells as f64);
        }
        let weight = summary.demand.as_ref().map_or(0.0, |demand| demand.total);
        Ok(Summary { mean_access: catchments.mean_access(Group::Window, weight), ..summary })
    }

    /// Every station's load by number; none if they are not wanted.
    pub(crate) fn station_loads(self: Arc<Self>) -> impl Iterator<Item = StationLoad> + Send {
        let problem = &self.coverage.problem;
        let count = usize::from(problem.output.station_loads) * problem.numbered_stations();
        let mut next_cell = 0;
        (0..count).map_while(move |number| {
            let Coverage { problem, catchments, loads, .. } = &*self.coverage;
            let place = problem.numbers.stations.index(number);
            let position = match place {
                Ok(index) => problem.stations.get(index).copied().or_else(|| {
                    let cell = problem.city.stations.next(next_cell, true)?;
                    next_cell = cell + 1;
                    Some(problem.shape().position(cell))
                })?,
                Err(position) => position,
            };
            // The misplaced share the index past the last, which has served nothing.
            let index = place.unwrap_or(loads.len());
            let load = loads.get(index);
            Some(StationLoad {
                number: number as u32,
                position,
                is_misplaced: place.is_err(),
                cells: load.map_or(0, |load| load.cells.load(Relaxed)),
                buildings: load.map_or(0, |load| load.buildings.load(Relaxed)),
                demand: self.demand.stations.demand(index, problem.shape()),
                if_closed: self.demand.if_closed.demand(index, problem.shape()),
                served: catchments.served(Group::Station(index)),
                ratio: catchments.ratio(index),
            })
        })
    }

    /// Each zone that has a cell in the window, by rising number.
    pub(crate) fn zones(self: Arc<Self>) -> impl Iterator<Item = ZoneReport> + Send {
        (0..).map_while(move |index| {
            let Coverage { problem, catchments, .. } = &*self.coverage;
            let zone = *problem.population.as_ref()?.zone_numbers.get(index)?;
            let demand = self.demand.zones.demand(index, problem.shape())?;
            let mean_access = catchments.mean_access(Group::Zone(index), demand.total);
            Some(ZoneReport {
                zone,
                demand,
                served: catchments.served(Group::Zone(index)),
                mean_access,
            })
        })
    }
}
