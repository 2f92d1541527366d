//! Checks travel costs.

use fearless_simd::{Level, dispatch};

use super::cell_set::CellSet;
use crate::{
    Result,
    grid::{Cells, Grid, Position},
    solver::Control,
};

/// The cells that are read at a time.
pub(super) const RUN: usize = 1 << 12;

/// Costs that are from 0 up in every cell but the city's obstacles.
#[derive(Debug)]
pub(super) struct Costs {
    pub(super) grid: Grid,
    /// Whether some cell may be an obstacle by its cost alone.
    pub(super) blocks: bool,
}

impl Costs {
    pub(super) fn check(
        grid: Grid,
        obstacles: &CellSet,
        level: Level,
        control: &Control,
    ) -> Result<Self> {
        let mut costs = Self { grid: grid.clone(), blocks: false };
        if let Cells::Sparse { listed, fill } = grid.cells() {
            for &(cell, cost) in listed {
                costs.admit(cell, cost, obstacles)?;
            }
            // The fill matters if one open cell has it. Each cell passed over is a listed one.
            if let Some(cell) =
                obstacles.iter(false).find(|&cell| grid.listed_in(cell..cell + 1).is_empty())
            {
                costs.admit(cell, *fill, obstacles)?;
            }
            return Ok(costs);
        }
        let cells = grid.shape().cells();
        let mut run = vec![0.0_f64; cells.min(RUN)];
        for start in (0..cells).step_by(RUN) {
            control.check()?;
            let run = &mut run[..RUN.min(cells - start)];
            grid.read(start, run);
            // The bits of a finite cost from 0 up are below infinity's, and all others are not.
            let highest = dispatch!(level, _ => run.iter().fold(0, |highest, cost| cost.to_bits().max(highest)));
            if highest >= f64::INFINITY.to_bits() {
                (start..)
                    .zip(run)
                    .try_for_each(|(cell, cost)| costs.admit(cell, *cost, obstacles))?;
            }
        }
        Ok(costs)
    }

    fn admit(&mut self, cell: usize, cost: f64, obstacles: &CellSet) -> Result<()> {
        self.blocks |= cost == f64::INFINITY;
        if (cost < 0.0 || cost.is_nan()) && !obstacles.contains(cell) {
            let rule = "costs start at 0, and +Infinity makes an obstacle";
            return Err(self.grid.bad_cell("costs", cell, rule));
        }
        Ok(())
    }

    pub(super) fn is_obstacle(&self, at: Position) -> bool {
        self.blocks && self.grid.get(at) == Some(f64::INFINITY)
    }

    /// The first of `cells` whose cost is infinite, in time that follows the request's size.
    pub(super) fn first_obstacle_among(
        &self,
        cells: &CellSet,
        control: &Control,
    ) -> Result<Option<usize>> {
        if let Cells::Sparse { listed, fill } = self.grid.cells()
            && *fill != f64::INFINITY
        {
            let mut obstacles =
                listed.iter().filter(|cell| cell.1 == f64::INFINITY).map(|cell| cell.0);
            return Ok(obstacles.find(|&cell| cells.contains(cell)));
        }
        for cell in cells.iter(true) {
            control.check()?;
            if self.is_obstacle(self.grid.shape().position(cell)) {
                return Ok(Some(cell));
            }
        }
        Ok(None)
    }
}
