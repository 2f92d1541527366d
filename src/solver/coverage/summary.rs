//! The summary and the station loads, and the running totals behind them.

use crate::grid::Position;

/// How well a window is served.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// All stations, inside the window or not.
    pub stations: u64,
    /// Over the window's cells, obstacles aside.
    pub cells: Reach,
    /// Over the buildings among those cells.
    pub buildings: Reach,
}

/// How well a set of cells is served. The optional fields are over the reached cells, if any.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reach {
    /// The cells in the set.
    pub count: u64,
    /// Those that a station reaches within the distance limit.
    pub reached: u64,
    /// Their mean distance.
    pub mean_distance: Option<f64>,
    /// Their largest distance.
    pub max_distance: Option<f64>,
    /// The first cell, row by row, at `max_distance`.
    pub farthest: Option<Position>,
}

/// What one station serves inside the window.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StationLoad {
    /// The station's number.
    pub number: u32,
    /// Where it stands.
    pub position: Position,
    /// The cells that have it as their nearest.
    pub cells: u64,
    /// The buildings among those cells.
    pub buildings: u64,
}

/// The totals of some consecutive cells of the window.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(super) cells: ReachTally,
    pub(super) buildings: ReachTally,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ReachTally {
    pub(super) count: u64,
    pub(super) reached: u64,
    pub(super) sum: f64,
    pub(super) farthest: Option<(f64, Position)>,
}

impl Tally {
    /// The largest distance, unless one of the tally's `cells` is an obstacle or is not reached.
    pub(crate) fn max_if_all_reached(&self, cells: usize) -> Option<f64> {
        self.cells.farthest.filter(|_| self.cells.reached == cells as u64).map(|(max, _)| max)
    }

    /// Adds the cells that follow this tally's.
    pub(crate) fn add(&mut self, later: &Self) {
        for (reach, later) in
            [(&mut self.cells, &later.cells), (&mut self.buildings, &later.buildings)]
        {
            reach.count += later.count;
            reach.reached += later.reached;
            reach.sum += later.sum;
            if later.farthest.is_some_and(|(distance, _)| reach.is_passed_by(distance)) {
                reach.farthest = later.farthest;
            }
        }
    }
}

impl ReachTally {
    pub(super) fn is_passed_by(&self, distance: f64) -> bool {
        self.farthest.is_none_or(|(max, _)| distance > max)
    }

    pub(super) fn reach(&self) -> Reach {
        Reach {
            count: self.count,
            reached: self.reached,
            mean_distance: self.farthest.map(|_| self.sum / self.reached as f64),
            max_distance: self.farthest.map(|(distance, _)| distance),
            farthest: self.farthest.map(|(_, at)| at),
        }
    }
}
