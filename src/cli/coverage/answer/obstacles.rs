//! The obstacles that the request shows, for pictures and printed grids. Those of the server's own
//! grids are not known here.

use std::collections::BTreeSet;

use crate::{
    api::v1::{self, change::Effect},
    cli::output::Extent,
    formats::legend::OBSTACLE,
    geo::Run,
    grid::{Grid, Position, Shape},
    solver::Control,
};

/// One of the request's grids, unless only the server has its cells.
pub(super) fn local(grid: Option<&v1::Grid>) -> Option<Grid> {
    Grid::try_from(grid?.clone()).ok()
}

/// Whether a value of a grid closes a cell.
type Closes = Box<dyn Fn(f64) -> bool>;

pub(super) struct Obstacles {
    shape: Shape,
    grids: Vec<(Grid, Closes)>,
    /// In their order: the cells of each, and whether it closes or opens them.
    changes: Vec<(Vec<Run>, bool)>,
    pub(super) are_all_known: bool,
}

impl Obstacles {
    pub(super) fn of(request: &v1::ComputeCoverageRequest, extent: &Extent) -> Self {
        let cover = request.land_cover.as_ref();
        let still =
            cover.iter().flat_map(|cover| &cover.speeds).filter(|class| class.km_per_hour() == 0.0);
        let still: BTreeSet<_> = still.map(|class| class.value).collect();
        let change = |change: &v1::Change| {
            let closes = match change.effect? {
                Effect::Close(_) => true,
                Effect::Cost(_) => false,
                Effect::LandClass(class) => still.contains(&class),
                Effect::CostFactor(_) => return None,
            };
            Some((extent.map().ok()?.cells_of(&change.geojson, &Control::default()).ok()?, closes))
        };
        let changes = request.changes.iter().filter_map(change).collect();
        let tests: [(_, Closes); 3] = [
            (request.city.as_ref(), Box::new(|kind| kind == f64::from(OBSTACLE))),
            (request.costs.as_ref(), Box::new(f64::is_infinite)),
            (
                cover.and_then(|cover| cover.classes.as_ref()),
                Box::new(move |class| still.contains(&(class as i64))),
            ),
        ];
        let heights = request.slope.as_ref().and_then(|slope| slope.elevations.as_ref());
        let are_all_known = tests
            .iter()
            .map(|test| test.0)
            .chain([heights])
            .flatten()
            .all(|grid| grid.name.is_empty());
        let grids =
            tests.into_iter().filter_map(|(grid, test)| Some((local(grid)?, test))).collect();
        Self { shape: extent.shape, grids, changes, are_all_known }
    }

    /// Which of `length` cells along a row, from a cell on, are obstacles.
    pub(super) fn along(&self, start: Position, length: usize) -> Vec<bool> {
        let (mut closed, mut values) = (vec![false; length], vec![0.0; length]);
        for (grid, closes) in &self.grids {
            grid.read(self.shape.index(start), &mut values);
            closed.iter_mut().zip(&values).for_each(|(cell, &value)| *cell |= closes(value));
        }
        for (runs, closes) in &self.changes {
            let from_row = &runs[runs.partition_point(|run| run.row < start.row)..];
            for run in from_row.iter().take_while(|run| run.row == start.row) {
                let [from, to] = [run.cols.start, run.cols.end]
                    .map(|col| col.saturating_sub(start.col).min(length));
                closed[from..to].fill(*closes);
            }
        }
        closed
    }

    pub(super) fn contains(&self, at: Position) -> bool {
        self.shape.contains(at) && self.along(at, 1)[0]
    }
}
