//! A problem whose shared work is done, from which bands, trips and totals are computed.

use std::{
    iter, mem,
    sync::{Arc, Mutex},
};

use rayon::prelude::*;

use super::{
    banding::Banding,
    catchment_report::CatchmentReport,
    catchments::{MatrixRows, siting},
    plan::{Approach, Plan},
    problem::{Choice, Output, Problem},
    report::{BandReport, Load, RowReader, Tally, TileCells, count_open},
    search::Field,
    solution::{MatrixRow, Sites},
    straight::Straight,
    transform::{StationTree, Transform},
};
use crate::{
    Result,
    grid::Window,
    solver::{Control, blocks::zeroed},
};

/// The bands that are shared among the threads at a time.
const BATCH: usize = 1 << 9;

pub(crate) struct Coverage {
    pub(super) problem: Problem,
    banding: Banding,
    pub(super) engine: Engine,
    sites: Option<Sites>,
    /// Until the stream takes it.
    pub(super) matrix: Mutex<Option<MatrixRows>>,
    pub(super) catchments: CatchmentReport,
    /// By station, or empty if loads are not wanted. Every band adds to them.
    pub(super) loads: Vec<Load>,
    /// The window's open cells and buildings, if the bands leave out some that are not reached.
    pub(super) open: Option<[u64; 2]>,
}

pub(super) enum Engine {
    /// The tree is for the destinations, and the transform for the window, if there is one.
    Transform(Option<Box<Transform>>, StationTree),
    Straight(Box<Straight>),
    Search(Field),
    /// Each destination's nearest station and its distance, as the matrix has them.
    Matrix(Vec<Option<(u32, f64)>>),
}

impl Coverage {
    /// Does the work that all bands share.
    pub(crate) fn prepare(plan: Plan, control: &Control) -> Result<Arc<Self>> {
        let Plan { mut problem, approach, banding, before } = plan;
        let sites = (problem.siting.take().zip(before))
            .map(|(choice, before)| add_sites(&mut problem, &choice, *before, control))
            .transpose()?;
        let catchments = CatchmentReport::compute(&problem, control)?;
        let matrix = problem.matrix.map(|_| MatrixRows::new(&problem, control)).transpose()?;
        let engine = match approach {
            Approach::Transform(method) => Engine::Transform(
                Some(Box::new(Transform::prepare(&problem, method, &banding, control)?)),
                StationTree::new(&problem, control)?,
            ),
            Approach::TripsOnly => Engine::Transform(None, StationTree::new(&problem, control)?),
            Approach::Straight => Engine::Straight(Box::new(Straight::new(&problem, control)?)),
            Approach::MatrixOnly => {
                let rows = matrix.iter().flat_map(MatrixRows::first_batch);
                let first = |row: &MatrixRow| Some((*row.stations.first()?, row.distances[0]));
                Engine::Matrix(rows.map(first).collect())
            }
            Approach::Search { labels } => {
                Engine::Search(Field::search(&problem, labels, control)?)
            }
        };
        let loaded = if problem.output.station_loads { problem.station_count() } else { 0 };
        let loads = iter::repeat_with(Load::default).take(loaded).collect();
        let matrix = Mutex::new(matrix);
        let mut coverage =
            Self { problem, banding, engine, sites, matrix, catchments, loads, open: None };
        coverage.leave_out_unreached(control)?;
        Ok(Arc::new(coverage))
    }

    /// Where no tile and no weights need them, the cells that a search never came near are only
    /// counted. So a small question of a large map costs what it reaches.
    fn leave_out_unreached(&mut self, control: &Control) -> Result<()> {
        let Problem { window, output, population, .. } = &self.problem;
        let reads_cells = population.iter().any(|it| it.weights.is_some() || it.zones.is_some());
        let Engine::Search(field) = &self.engine else { return Ok(()) };
        let bounds = field.bounds().unwrap_or(Window { rows: 0..0, cols: 0..0 });
        let reached = window.clipped_to(&bounds);
        if !output.has_tiles() && !reads_cells && reached.cells() < window.cells() {
            self.open = Some(count_open(&self.problem, control)?);
            control.advance((window.cells() - reached.cells()) as u64);
            self.banding = self.banding.of_part(reached);
        }
        Ok(())
    }

    pub(crate) fn banding(&self) -> &Banding {
        &self.banding
    }

    pub(crate) fn output(&self) -> Output {
        self.problem.output
    }

    pub(crate) fn sites(&self) -> Option<&Sites> {
        self.sites.as_ref()
    }

    /// Computes one band, on this thread, into `cells`, and adds it to the station loads.
    pub(crate) fn compute(
        &self,
        index: usize,
        mut cells: TileCells,
        reader: Option<RowReader>,
        control: &Control,
    ) -> Result<Tally> {
        control.check()?;
        let (problem, band) = (&self.problem, self.banding.band(index));
        self.catchments.write(problem.shape(), &band, mem::take(&mut cells.catchments));
        let mut report = BandReport::new(problem, &band, cells, &self.loads, reader);
        match &self.engine {
            Engine::Transform(Some(transform), _) => {
                transform.compute(problem, &band, &mut report, control)?
            }
            Engine::Straight(straight) => straight.compute(problem, &band, &mut report, control)?,
            Engine::Search(field) => field.report(problem, &band, &mut report),
            Engine::Transform(None, _) | Engine::Matrix(_) => {}
        }
        control.advance(band.cells() as u64);
        report.finish()
    }

    /// Computes every band, on all threads, into `cells` that hold the whole window. `add` takes
    /// their tallies in order.
    pub(super) fn compute_all(
        &self,
        mut cells: TileCells,
        control: &Control,
        mut add: impl FnMut(&Tally),
    ) -> Result<()> {
        let count = self.banding.count();
        for first in (0..count).step_by(BATCH) {
            let bands: Vec<_> = (first..count.min(first + BATCH))
                .map(|index| {
                    (index, cells.split_off(self.banding.band(index).cells(), self.output()))
                })
                .collect();
            let tallies: Vec<_> = bands
                .into_par_iter()
                .map(|(index, cells)| self.compute(index, cells, None, control))
                .collect();
            for tally in tallies {
                add(&tally?);
            }
        }
        Ok(())
    }
}

/// Chooses the sites, and appends them to the problem's stations.
fn add_sites(
    problem: &mut Problem,
    choice: &Choice,
    before: Plan,
    control: &Control,
) -> Result<Sites> {
    let mut sites = siting::choose(problem, choice, distances(before, control)?, control)?;
    problem.add_sites(choice, &mut sites);
    Ok(sites)
}

/// The whole city's distances, by a plan for just those.
fn distances(plan: Plan, control: &Control) -> Result<Vec<f64>> {
    let mut distances = zeroed::<f64>(plan.shape().cells())?;
    let cells = TileCells {
        distances: [bytemuck::cast_slice_mut(&mut distances), &mut []],
        ..TileCells::default()
    };
    Coverage::prepare(plan, control)?.compute_all(cells, control, |_| {})?;
    Ok(distances)
}
