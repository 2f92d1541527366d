//! The running totals behind the summary.

use super::demand::Entries;
use crate::{grid::Shape, solver::coverage::solution::Reach};

/// The totals of some cells of the window.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(in crate::solver::coverage) cells: ReachTally,
    pub(in crate::solver::coverage) buildings: ReachTally,
    pub(in crate::solver::coverage) demand: Entries,
}

#[derive(Clone, Debug, Default)]
pub(in crate::solver::coverage) struct ReachTally {
    pub(in crate::solver::coverage) count: u64,
    pub(in crate::solver::coverage) reached: u64,
    pub(in crate::solver::coverage) sum: f64,
    /// The largest distance, and the index of the first cell that has it.
    pub(in crate::solver::coverage) farthest: Option<(f64, usize)>,
}

impl Tally {
    /// The largest distance, unless one of the tally's `cells` is an obstacle or is not reached.
    pub(crate) fn max_if_all_reached(&self, cells: usize) -> Option<f64> {
        self.cells.farthest.filter(|_| self.cells.reached == cells as u64).map(|(max, _)| max)
    }

    /// Adds a later band's cells, their demand aside.
    pub(crate) fn add(&mut self, later: &Self) {
        for (reach, later) in
            [(&mut self.cells, &later.cells), (&mut self.buildings, &later.buildings)]
        {
            reach.count += later.count;
            reach.reached += later.reached;
            reach.sum += later.sum;
            if later.farthest.is_some_and(|(distance, cell)| reach.is_passed_by(distance, cell)) {
                reach.farthest = later.farthest;
            }
        }
    }
}

impl ReachTally {
    pub(in crate::solver::coverage) fn is_passed_by(&self, distance: f64, cell: usize) -> bool {
        self.farthest.is_none_or(|(max, first)| distance > max || (distance == max && cell < first))
    }

    pub(in crate::solver::coverage) fn reach(&self, city: Shape) -> Reach {
        Reach {
            count: self.count,
            reached: self.reached,
            mean_distance: self.farthest.map(|_| self.sum / self.reached as f64),
            max_distance: self.farthest.map(|(distance, _)| distance),
            farthest: self.farthest.map(|(_, cell)| city.position(cell)),
        }
    }
}
