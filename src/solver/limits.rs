//! Bounds on the work that a request may ask for. Most are checked before the work starts, and
//! those on catchments as it goes.

use crate::{Error, Result, error::Limit};

/// Bounds on a problem's size. The defaults are the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most cells in a coverage window, or in a city that takes a search.
    pub coverage_cells: u64,
    /// The most stations, where they must be numbered: for `nearest`, loads, trips or backup.
    pub stations: u64,
    /// The most cells in a grid of stones. With no obstacles or costs, only those count that hold
    /// stones, want them or have room.
    pub stones_cells: u64,
    /// The most work that the game may take, in steps of its search.
    pub game_steps: u64,
    /// The most work that siting spends on its bound. Past it, siting answers with its best.
    pub siting_steps: u64,
    /// The most bytes that siting's cover sets may take.
    pub siting_memory: u64,
    /// The most destinations, the most candidates, and the most zones in a window.
    pub places: u64,
    /// The most work in a batch of stones: its pairs times the cells of one pair.
    pub batch_cells: u64,
    /// The most pairs of a station and a destination in a matrix, of those that it keeps.
    pub matrix_pairs: u64,
    /// The most pairs of a station and a cell with weight within an assignment's radius.
    pub assignment_pairs: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            coverage_cells: 1 << 36,
            stations: 1 << 24,
            stones_cells: 1 << 22,
            game_steps: 1 << 32,
            siting_steps: 1 << 34,
            siting_memory: 4 << 30,
            places: 1 << 24,
            batch_cells: 1 << 30,
            matrix_pairs: 1 << 30,
            assignment_pairs: 1 << 29,
        }
    }
}

impl Limits {
    pub(crate) fn check(&self, limit: Limit, asked: u64) -> Result<()> {
        let allowed = self.allowed(limit);
        if asked > allowed { Err(Error::TooLarge { limit, asked, allowed }) } else { Ok(()) }
    }

    pub(crate) fn allowed(&self, limit: Limit) -> u64 {
        match limit {
            Limit::CoverageCells => self.coverage_cells,
            Limit::Stations => self.stations,
            Limit::StonesCells => self.stones_cells,
            Limit::GameSteps => self.game_steps,
            Limit::SitingMemory => self.siting_memory,
            Limit::Destinations | Limit::Candidates | Limit::Zones => self.places,
            Limit::BatchCells => self.batch_cells,
            Limit::MatrixPairs => self.matrix_pairs,
            Limit::AssignmentPairs => self.assignment_pairs,
            // `geo` has these, and checks them itself.
            Limit::GeoJsonBytes | Limit::ShapeSteps | Limit::CutCorners => u64::MAX,
        }
    }
}
