//! Choices that change the speed and the cut into tiles, but never a distance. Tests vary them.

use fearless_simd::Level;

use crate::{grid::Shape, solver::Metric};

#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    /// The vector instructions to use.
    pub(super) level: Level,
    /// The most bytes of cells in a tile: half of the contract's limit on a message.
    pub(super) tile_bytes: usize,
    /// Stations are listed by column if the city has this many cells for each of them.
    pub(super) cells_per_listed_station: usize,
    /// The most rows and columns in a block of the search, up to 64.
    pub(super) block_side: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            level: Level::new(),
            tile_bytes: 1 << 20,
            cells_per_listed_station: 1 << 13,
            block_side: 64,
        }
    }
}

impl Tuning {
    /// The most columns in a band: the doubles that fill a tile.
    pub(super) fn widest_band(self) -> usize {
        self.tile_bytes / size_of::<f64>()
    }

    /// The most stations in a packed city that are better kept as a list than as bits.
    pub(super) fn most_listed(self, city: Shape, metric: Metric) -> usize {
        match metric {
            Metric::Chessboard | Metric::Octile => 0,
            Metric::Manhattan | Metric::Euclidean => city.cells() / self.cells_per_listed_station,
        }
    }
}
