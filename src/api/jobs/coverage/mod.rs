//! ComputeCoverage: its message becomes a plan, and the plan's answer a stream of messages.

mod buffers;
mod lists;
mod narrow;
mod reports;
mod request;
mod tiles;

use tonic::Status;

use self::{
    reports::Reports,
    tiles::{Bands, Form},
};
pub(crate) use self::{
    reports::{Reply, reply},
    tiles::BandTotals,
};
use super::{context::Context, features::Features, job::Job, locate::Locator};
use crate::{
    Result,
    api::v1,
    grid::Shape,
    solver::{
        Control,
        coverage::{Coverage, Plan},
    },
};

/// The contract's size of window from which a stream opens and closes with progress.
const PROGRESS_CELLS: u64 = 1 << 20;

pub(crate) struct CoverageJob {
    /// Boxed, since a job is passed from future to future by value.
    plan: Box<Plan>,
    form: Form,
    reports: Reports,
}

impl CoverageJob {
    pub(crate) fn wants_progress(&self) -> bool {
        self.cells() >= PROGRESS_CELLS
    }

    pub(crate) fn has_tiles(&self) -> bool {
        self.plan.tile_memory() > 0
    }

    /// The most bytes that each band takes until it is sent, beyond [`Job::memory`].
    pub(crate) fn band_memory(&self) -> u64 {
        let tile = self.plan.tile_memory();
        let copy = match self.form {
            // `nearest` becomes twice as wide.
            Form::Values => 2 * tile,
            Form::Packed => 0,
            Form::Narrow => tile / 2,
        };
        let areas = self.reports.features.as_ref().map_or(0, Features::bytes_per_cell);
        self.plan.scratch_memory() + tile + copy + areas * self.plan.band_cells()
    }
}

impl Job for CoverageJob {
    type Request = v1::ComputeCoverageRequest;
    type Output = Bands;

    /// Checking reads a bit for each cell of a named grid, and for some options every cell.
    fn cells_to_check(message: &Self::Request, context: &Context) -> u64 {
        let grids = request::grids(message).into_iter().filter_map(|(_, grid)| grid);
        let cells = grids.clone().map(|grid| context.claimed_cells(Some(grid))).max().unwrap_or(0);
        let has_named_zones = message.zones.as_ref().is_some_and(|zones| !zones.name.is_empty());
        let scanned = if message.siting.is_some()
            || message.snap_distance.is_some()
            || has_named_zones
        {
            cells
        } else if grids.clone().count() > 1 || grids.into_iter().any(|grid| !grid.name.is_empty()) {
            cells / 64
        } else {
            0
        };
        scanned.max(Locator::work(message.placement.as_ref(), &message.changes))
    }

    fn check(
        mut message: Self::Request,
        context: &Context,
        control: &Control,
    ) -> Result<Self, Status> {
        let distance_type = request::distance_type(message.distance_type)?;
        let (narrow_tiles, wanted) = (message.narrow_tiles, message.features.take());
        let mut locator = request::locate(&mut message, context, control)?;
        let mut request = request::read(message, context, &mut locator, control)?;
        let features = Features::new(wanted, &locator, &request.thresholds)?;
        let sends_routes = request.include_routes;
        if let Some(features) = &features {
            request.reads_nearest = features.wants_nearest();
            request.reads_rows = features.wants_nearest() || features.wants_distances();
            request.include_routes |= features.wants_routes();
        }
        let form = match distance_type {
            None => Form::Values,
            Some(_) if narrow_tiles && request.has_whole_distances() => Form::Narrow,
            Some(_) => Form::Packed,
        };
        let plan = Box::new(Plan::new(request, control)?);
        Ok(Self { plan, form, reports: Reports { locator, features, sends_routes } })
    }

    fn shape(&self) -> Shape {
        self.plan.shape()
    }

    fn cells(&self) -> u64 {
        self.plan.window().cells() as u64
    }

    fn memory(&self) -> u64 {
        self.plan.memory()
    }

    fn is_tiny(&self) -> bool {
        self.plan.is_tiny() && self.reports.features.is_none()
    }

    fn run(self, control: &Control) -> Result<Bands> {
        Ok(Bands::new(Coverage::prepare(*self.plan, control)?, self.form, self.reports))
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::grid::Grid;

    /// A list that has just doubled holds the most for its length.
    #[test]
    fn the_stated_memory_covers_the_lists_and_their_encoding() {
        let control = Control::new();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        for (cols, list) in [513, 1025, 4097].into_iter().flat_map(|n| [(n, 0), (n, 1), (n, 2)]) {
            let row = |cells: Vec<u32>| Some(Grid::new(1, cols, cells).unwrap().into());
            let message = v1::ComputeCoverageRequest {
                city: row((0..cols).map(|col| u32::from(list == 0 || col == 0)).collect()),
                include_station_loads: list == 0,
                zones: row((0..cols as u32).collect()).filter(|_| list == 1),
                destinations: vec![v1::Position::default(); if list == 2 { cols } else { 0 }],
                omit_distances: true,
                ..Default::default()
            };
            let job = CoverageJob::check(message, &Context::default(), &control).unwrap();
            let stated = job.memory() + job.band_memory();
            let answer = || {
                let bands = job.run(&control).unwrap();
                let mut totals = bands.totals();
                for index in 0..bands.count() {
                    totals.add(bands.compute(index, &control).unwrap());
                }
                totals
                    .finish(control.clone())
                    .for_each(|event| drop(event.unwrap().encode_to_vec()));
            };
            let used = pool.install(|| allocation_counter::measure(answer).bytes_max);
            assert!(used <= stated, "list {list} of {cols} took {used} bytes of {stated}");
        }
    }
}
