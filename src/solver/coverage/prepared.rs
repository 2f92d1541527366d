//! A problem whose shared work is done, from which bands, trips and totals are computed.

use std::{
    iter,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use rayon::prelude::*;

use super::{
    layout::Layout,
    plan::{self, Plan},
    problem::{Choice, Output, Problem},
    report::{Cells, Ledgers, Load, Sink, Tally},
    search::Field,
    siting,
    solution::{Sites, StationDemand, StationLoad, Summary, Trip, ZoneReport},
    transform::{StationTree, Transform, straight_route},
};
use crate::{
    Error, Result,
    grid::Position,
    solver::{Control, blocks::zeroed},
};

/// The bands that are shared among the threads at a time.
const BATCH: usize = 1 << 9;

/// Where a route starts, turns and ends.
pub(crate) type Route = Box<dyn Iterator<Item = Position> + Send>;

pub(crate) struct Coverage {
    problem: Problem,
    layout: Layout,
    engine: Engine,
    sites: Option<Sites>,
    /// By station, or empty if loads are not wanted. Every band adds to them.
    loads: Vec<Load>,
}

enum Engine {
    /// The tree is for the destinations, and is empty if there are none.
    Transform(Box<Transform>, StationTree),
    Search(Field),
}

/// What the bands so far add up to.
pub(crate) struct Totals {
    coverage: Arc<Coverage>,
    tally: Tally,
    ledgers: Ledgers,
}

impl Coverage {
    /// Does the work that all bands share.
    pub(crate) fn prepare(plan: Plan, control: &Control) -> Result<Arc<Self>> {
        let Plan { mut problem, engine, layout, before } = plan;
        let sites = (problem.siting.take().zip(before))
            .map(|(choice, before)| add_sites(&mut problem, &choice, *before, control))
            .transpose()?;
        let engine = match engine {
            plan::Engine::Transform(method) => Engine::Transform(
                Box::new(Transform::prepare(&problem, method, &layout, control)?),
                StationTree::new(&problem, control)?,
            ),
            plan::Engine::Search { labels } => {
                Engine::Search(Field::search(&problem, labels, control)?)
            }
        };
        let loaded = if problem.output.station_loads { problem.station_count() } else { 0 };
        let loads = iter::repeat_with(Load::default).take(loaded).collect();
        Ok(Arc::new(Self { problem, layout, engine, sites, loads }))
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn output(&self) -> Output {
        self.problem.output
    }

    pub(crate) fn sites(&self) -> Option<&Sites> {
        self.sites.as_ref()
    }

    /// Computes one band, on this thread, into `cells`, and adds it to the station loads.
    pub(crate) fn compute(&self, index: usize, cells: Cells, control: &Control) -> Result<Tally> {
        control.check()?;
        let band = self.layout.band(index);
        let mut sink = Sink::new(&self.problem, &band, cells, &self.loads);
        match &self.engine {
            Engine::Transform(engine, _) => {
                engine.compute(&self.problem, &band, &mut sink, control)?
            }
            Engine::Search(field) => field.report(&self.problem, &band, &mut sink),
        }
        control.advance(band.cells() as u64);
        sink.finish()
    }

    /// Computes every band, on all threads, into `cells` that hold the whole window.
    pub(super) fn compute_all(
        self: &Arc<Self>,
        mut cells: Cells,
        control: &Control,
    ) -> Result<Totals> {
        let (mut totals, count) = (self.totals(), self.layout.count());
        for first in (0..count).step_by(BATCH) {
            let bands: Vec<_> = (first..count.min(first + BATCH))
                .map(|index| {
                    (index, cells.split_off(self.layout.band(index).cells(), self.output()))
                })
                .collect();
            let tallies: Vec<_> = bands
                .into_par_iter()
                .map(|(index, cells)| self.compute(index, cells, control))
                .collect();
            for tally in tallies {
                totals.add(&tally?);
            }
        }
        Ok(totals)
    }

    pub(crate) fn totals(self: &Arc<Self>) -> Totals {
        Totals {
            coverage: self.clone(),
            tally: Tally::default(),
            ledgers: Ledgers::new(&self.problem),
        }
    }

    pub(crate) fn destination_count(&self) -> usize {
        self.problem.destinations.len()
    }

    /// The trip to one destination. Its route comes apart from it, since it may be long.
    pub(crate) fn trip(&self, number: usize, control: &Control) -> Result<(Trip, Route)> {
        control.check()?;
        let (problem, position) = (&self.problem, self.problem.destinations[number]);
        let mut route: Route = Box::new(iter::empty());
        let nearest = match &self.engine {
            Engine::Search(field) => {
                let nearest = field.nearest(problem, position);
                if nearest.is_some() && problem.output.routes {
                    route = field.route(position, control)?;
                }
                nearest
            }
            Engine::Transform(_, tree) => {
                tree.nearest(problem, position).map(|(station, at, distance)| {
                    if problem.output.routes {
                        route = Box::new(
                            straight_route(problem.ground.metric, at, position).into_iter(),
                        );
                    }
                    (station, distance)
                })
            }
        };
        let (station, distance) = nearest.unzip();
        if distance == Some(f64::MAX) {
            return Err(Error::OutOfRange(format!(
                "the distance at {position} is too large for a double; use smaller costs or cell_size"
            )));
        }
        control.advance(1);
        Ok((Trip { number: number as u32, position, station, distance, route: Vec::new() }, route))
    }
}

/// Chooses the sites, and appends them to the problem's stations.
fn add_sites(
    problem: &mut Problem,
    choice: &Choice,
    before: Plan,
    control: &Control,
) -> Result<Sites> {
    let sites = siting::choose(problem, choice, distances(before, control)?, control)?;
    problem.stations.extend(&sites.positions);
    if problem.has_delays {
        problem.delays.extend(sites.candidate_indices.iter().map(|&index| choice.delay(index)));
    }
    Ok(sites)
}

/// The whole city's distances, by a plan for just those.
fn distances(plan: Plan, control: &Control) -> Result<Vec<f64>> {
    let mut distances = zeroed::<f64>(plan.shape().cells())?;
    let cells = Cells {
        distances: [bytemuck::cast_slice_mut(&mut distances), &mut []],
        ..Cells::default()
    };
    Coverage::prepare(plan, control)?.compute_all(cells, control)?;
    Ok(distances)
}

impl Totals {
    pub(crate) fn coverage(&self) -> &Arc<Coverage> {
        &self.coverage
    }

    /// Bands must come in order, which fixes the sums.
    pub(crate) fn add(&mut self, band: &Tally) {
        self.tally.add(band);
        self.ledgers.add(&band.demand);
    }

    /// Once all bands are added. If this succeeds, so do the loads and the zones.
    pub(crate) fn summary(&self) -> Result<Summary> {
        self.ledgers.check()?;
        Ok(Summary {
            stations: self.coverage.problem.station_count() as u64,
            cells: self.tally.cells.reach(self.coverage.problem.shape()),
            buildings: self.tally.buildings.reach(self.coverage.problem.shape()),
            demand: self.ledgers.window.demand(0),
        })
    }

    /// Every station's load by number; none if they are not wanted.
    pub(crate) fn station_loads(
        self: Arc<Self>,
    ) -> impl Iterator<Item = (StationLoad, Option<StationDemand>)> + Send {
        let mut next_cell = 0;
        (0..self.coverage.loads.len()).map_while(move |number| {
            let Coverage { problem, loads, .. } = &*self.coverage;
            let position = problem.stations.get(number).copied().or_else(|| {
                let cell = problem.city.stations.next(next_cell, true)?;
                next_cell = cell + 1;
                Some(problem.shape().position(cell))
            })?;
            let [cells, buildings] = [&loads[number].cells, &loads[number].buildings]
                .map(|count: &AtomicU64| count.load(Relaxed));
            let if_closed = self.ledgers.if_closed.demand(number);
            let demand = self
                .ledgers
                .stations
                .demand(number)
                .map(|demand| StationDemand { demand, if_closed });
            Some((StationLoad { number: number as u32, position, cells, buildings }, demand))
        })
    }

    /// Each zone that has a cell in the window, by rising number.
    pub(crate) fn zones(self: Arc<Self>) -> impl Iterator<Item = ZoneReport> + Send {
        (0..).map_while(move |index| {
            let zone = *self.coverage.problem.population.as_ref()?.zone_numbers.get(index)?;
            Some(ZoneReport { zone, demand: self.ledgers.zones.demand(index)? })
        })
    }
}
