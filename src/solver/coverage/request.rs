//! What a caller may ask of coverage.

use crate::{
    grid::{CellType, Grid, Position, Window},
    solver::{CellSize, Limits, Metric},
};

/// A coverage problem. The fields are those of the contract's `ComputeCoverageRequest`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// 0 is empty land, 1 a station, 2 a building and 3 an obstacle. Only obstacles block the way.
    pub city: Grid,
    /// More stations, numbered from 0 in this order. Those in `city` follow, row by row.
    pub stations: Vec<Position>,
    /// How distance is measured.
    pub metric: Metric,
    /// The cost of crossing each cell per unit of length. Infinity makes a cell an obstacle.
    pub costs: Option<Grid>,
    /// The default is 1 by 1.
    pub cell_size: Option<CellSize>,
    /// Lets a diagonal step pass an obstacle's corner.
    pub cut_corners: bool,
    /// Cells farther than this count as not reached.
    pub distance_limit: Option<f64>,
    /// The cells to report. The default is all.
    pub window: Option<Window>,
    /// The default is `Float64`. The integer types need whole distances, and `Bit` is refused.
    pub distance_type: CellType,
    /// Leaves the distances out.
    pub omit_distances: bool,
    /// Adds each cell's nearest station.
    pub include_nearest: bool,
    /// Adds what each station serves.
    pub include_station_loads: bool,
    /// Bounds on the size of the problem.
    pub limits: Limits,
}

impl Request {
    /// Manhattan distances over the whole of `city`.
    pub fn new(city: Grid) -> Self {
        Self {
            city,
            stations: Vec::new(),
            metric: Metric::default(),
            costs: None,
            cell_size: None,
            cut_corners: false,
            distance_limit: None,
            window: None,
            distance_type: CellType::Float64,
            omit_distances: false,
            include_nearest: false,
            include_station_loads: false,
            limits: Limits::default(),
        }
    }

    pub(crate) fn has_whole_distances(&self) -> bool {
        matches!(self.metric, Metric::Manhattan | Metric::Chessboard)
            && self.costs.is_none()
            && self.cell_size.is_none()
    }
}
