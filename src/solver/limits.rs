//! Bounds on the work that a request may ask for, checked before the work starts.

use crate::{Error, Result, error::Limit};

/// Bounds on a problem's size. The defaults are the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most cells in a coverage window, or in a city with obstacles or costs.
    pub coverage_cells: u64,
    /// The most stations, where they must be numbered: for `nearest` or station loads.
    pub stations: u64,
    /// The most cells in a grid of stones.
    pub stones_cells: u64,
    /// The most work that the game may take, in steps of its search.
    pub game_steps: u64,
    /// The most work that siting spends on its bound. Past it, siting answers with its best.
    pub siting_steps: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            coverage_cells: 1 << 36,
            stations: 1 << 24,
            stones_cells: 1 << 22,
            game_steps: 1 << 32,
            siting_steps: 1 << 33,
        }
    }
}

impl Limits {
    pub(crate) fn check(&self, limit: Limit, asked: u64) -> Result<()> {
        let allowed = match limit {
            Limit::CoverageCells => self.coverage_cells,
            Limit::Stations => self.stations,
            Limit::StonesCells => self.stones_cells,
            Limit::GameSteps => self.game_steps,
        };
        if asked > allowed { Err(Error::TooLarge { limit, asked, allowed }) } else { Ok(()) }
    }
}
