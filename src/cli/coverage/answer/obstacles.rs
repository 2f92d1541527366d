//! The obstacles that the request shows, for pictures and printed grids. Those of the server's own
//! grids, and of changes, are not known here.

use std::collections::BTreeSet;

use crate::{
    api::v1,
    formats::legend::OBSTACLE,
    grid::{Grid, Position, Shape},
};

/// One of the request's grids, unless only the server has its cells.
pub(super) fn local(grid: Option<&v1::Grid>) -> Option<Grid> {
    Grid::try_from(grid?.clone()).ok()
}

/// A grid, and the test of whether a value of it closes a cell.
type Closing = (Grid, Box<dyn Fn(f64) -> bool>);

pub(super) struct Obstacles {
    shape: Shape,
    grids: Vec<Closing>,
    pub(super) are_all_known: bool,
}

impl Obstacles {
    pub(super) fn of(request: &v1::ComputeCoverageRequest, shape: Shape) -> Self {
        let cover = request.land_cover.as_ref();
        let still =
            cover.iter().flat_map(|cover| &cover.speeds).filter(|class| class.km_per_hour() == 0.0);
        let still: BTreeSet<_> = still.map(|class| class.value).collect();
        let tests: [(_, Box<dyn Fn(f64) -> bool>); 3] = [
            (request.city.as_ref(), Box::new(|kind| kind == f64::from(OBSTACLE))),
            (request.costs.as_ref(), Box::new(f64::is_infinite)),
            (
                cover.and_then(|cover| cover.classes.as_ref()),
                Box::new(move |class| still.contains(&(class as i64))),
            ),
        ];
        let heights = request.slope.as_ref().and_then(|slope| slope.elevations.as_ref());
        let is_local = tests
            .iter()
            .map(|test| test.0)
            .chain([heights])
            .flatten()
            .all(|grid| grid.name.is_empty());
        let grids =
            tests.into_iter().filter_map(|(grid, test)| Some((local(grid)?, test))).collect();
        Self { shape, grids, are_all_known: is_local && request.changes.is_empty() }
    }

    /// Puts `mark` at the obstacles in a `run` along a row, from a cell on.
    pub(super) fn mark<T: Copy>(&self, start: Position, run: &mut [T], mark: T) {
        let mut values = vec![0.0; run.len()];
        for (grid, closes) in &self.grids {
            grid.read(self.shape.index(start), &mut values);
            run.iter_mut()
                .zip(&values)
                .filter(|(_, value)| closes(**value))
                .for_each(|(cell, _)| *cell = mark);
        }
    }

    pub(super) fn contains(&self, at: Position) -> bool {
        self.grids.iter().any(|(grid, closes)| grid.get(at).is_some_and(closes))
    }
}
