//! The assignment and the access scores: in the tiles, and summed over the window.

use crate::{
    Error, Result,
    grid::{Shape, Window},
    solver::{
        Control,
        coverage::{
            catchments::{self, Flow, Scores},
            problem::{Population, Problem, runs},
            solution::Served,
        },
        ground::RUN,
    },
};

/// Each part is `None` unless it is asked for.
pub(super) struct CatchmentReport {
    /// By cell, over the whole city.
    flows: Option<Vec<Flow>>,
    scores: Option<Scores>,
    window: Sums,
    /// These are empty unless there is something to sum.
    zones: Vec<Sums>,
    stations: Vec<Sums>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    served: f64,
    /// Of weight times distance, and of weight times score.
    distance: f64,
    access: f64,
}

/// Some cells of the window.
#[derive(Clone, Copy)]
pub(super) enum Group {
    Window,
    Zone(usize),
    /// Those that are assigned to the station of this index. One past the last has none.
    Station(usize),
}

impl CatchmentReport {
    /// How many zones and stations have sums.
    fn groups(problem: &Problem) -> [usize; 2] {
        let zones = problem.population.as_ref().map_or(0, |it| it.zone_numbers.len());
        let has_flows = problem.assignment.is_some();
        [
            usize::from(has_flows || problem.access.is_some()) * zones,
            usize::from(has_flows && problem.output.station_loads) * problem.station_count(),
        ]
    }

    pub(super) fn memory(problem: &Problem) -> usize {
        let runs = usize::from(problem.access.is_some()) * 2 * RUN * size_of::<f64>();
        Self::groups(problem).iter().sum::<usize>() * size_of::<Sums>() + runs
    }

    pub(super) fn compute(problem: &Problem, control: &Control) -> Result<Self> {
        let flows = problem.assignment.map(|_| catchments::assign(problem, control)).transpose()?;
        let scores = problem.access.as_ref().map(|_| catchments::score(problem, control));
        let [zones, stations] = Self::groups(problem).map(|count| vec![Sums::default(); count]);
        let mut report =
            Self { flows, scores: scores.transpose()?, window: Sums::default(), zones, stations };
        if let Some(population) = &problem.population {
            report.sum_flows(problem, population, control)?;
            report.sum_scores(problem, population, control)?;
        }
        if (report.window.distance + report.window.access).is_finite() {
            return Ok(report);
        }
        let message = "the weights times their distances or scores total more than a double \
                       holds; use smaller weights or capacities";
        Err(Error::OutOfRange(message.into()))
    }

    fn sum_flows(
        &mut self,
        problem: &Problem,
        people: &Population,
        control: &Control,
    ) -> Result<()> {
        for &Flow { cell, station, weight, distance } in self.flows.iter().flatten() {
            control.check()?;
            if !problem.window.contains(problem.shape().position(cell as usize)) {
                continue;
            }
            let mut zone = [-1];
            people.zones.iter().for_each(|it| it.read_checked_whole(cell as usize, &mut zone));
            let zone = people.zone_index(zone[0]).map(|index| &mut self.zones[index]);
            let groups = [Some(&mut self.window), zone, self.stations.get_mut(station as usize)];
            for sums in groups.into_iter().flatten() {
                sums.served += weight;
                sums.distance += weight * distance;
            }
        }
        Ok(())
    }

    fn sum_scores(
        &mut self,
        problem: &Problem,
        people: &Population,
        control: &Control,
    ) -> Result<()> {
        let Some(Scores { of_cells, .. }) = &self.scores else { return Ok(()) };
        let (mut weights, mut zones) = (vec![1.0; RUN], vec![-1; RUN]);
        for cells in runs(problem.shape(), &problem.window, RUN) {
            control.check()?;
            let (weights, zones) = (&mut weights[..cells.len()], &mut zones[..cells.len()]);
            people.weights.iter().for_each(|grid| grid.read(cells.start, weights));
            people.zones.iter().for_each(|grid| grid.read_checked_whole(cells.start, zones));
            let mut products = weights.iter().zip(&of_cells[cells]).map(|(it, score)| it * score);
            for same in zones.chunk_by(|a, b| a == b) {
                let sum: f64 = products.by_ref().take(same.len()).sum();
                self.window.access += sum;
                people
                    .zone_index(same[0])
                    .into_iter()
                    .for_each(|zone| self.zones[zone].access += sum);
            }
        }
        Ok(())
    }

    /// Writes a band's `served` and `access`, each unless it is empty.
    pub(super) fn write(&self, city: Shape, band: &Window, [served, access]: [&mut [f64]; 2]) {
        let rows = || runs(city, band, band.cols.len());
        if let Some(Scores { of_cells, .. }) = &self.scores {
            for (row, cells) in access.chunks_exact_mut(band.cols.len()).zip(rows()) {
                row.copy_from_slice(&of_cells[cells]);
            }
        }
        let Some(flows) = &self.flows else { return };
        served.fill(0.0);
        for (row, cells) in served.chunks_exact_mut(band.cols.len()).zip(rows()) {
            let later = &flows[flows.partition_point(|flow| (flow.cell as usize) < cells.start)..];
            for flow in later.iter().take_while(|flow| (flow.cell as usize) < cells.end) {
                row[flow.cell as usize - cells.start] += flow.weight;
            }
        }
    }

    fn sums(&self, group: Group) -> Sums {
        match group {
            Group::Window => self.window,
            Group::Zone(index) => self.zones[index],
            Group::Station(index) => self.stations.get(index).copied().unwrap_or_default(),
        }
    }

    pub(super) fn served(&self, group: Group) -> Option<Served> {
        let Sums { served, distance, .. } = self.flows.as_ref().map(|_| self.sums(group))?;
        Some(Served { weight: served, mean_distance: (served > 0.0).then(|| distance / served) })
    }

    /// `weight` is all the group's.
    pub(super) fn mean_access(&self, group: Group, weight: f64) -> Option<f64> {
        (self.scores.is_some() && weight > 0.0).then(|| self.sums(group).access / weight)
    }

    pub(super) fn ratio(&self, station: usize) -> Option<f64> {
        self.scores.as_ref().map(|scores| scores.ratios.get(station).copied().unwrap_or(0.0))
    }
}
