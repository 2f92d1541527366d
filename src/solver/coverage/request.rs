//! What a caller may ask of coverage.

use crate::{
    grid::{CellType, Grid, Position, Window},
    solver::{
        CellSize, Limits, Metric,
        ground::{Change, LandCover, Map, Slope},
    },
};

/// A coverage problem. The fields are those of the contract's `ComputeCoverageRequest`, and all of
/// its grids have one shape.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// 0 is empty land, 1 a station, 2 a building and 3 an obstacle. Only obstacles block the way.
    pub city: Grid,
    /// More stations, numbered from 0 in this order. Those in `city` follow, row by row.
    pub stations: Vec<Position>,
    /// Empty, or for each of `stations` the distance at which its paths start.
    pub delays: Vec<f64>,
    /// Empty, or for each of `stations` the most weight that it can serve. Infinity is no limit.
    pub capacities: Vec<f64>,
    /// How distance is measured.
    pub metric: Metric,
    /// The cost of crossing each cell per unit of length. Infinity makes a cell an obstacle.
    pub costs: Option<Grid>,
    /// In place of `costs`, each cell's speed by its class. Distances are then minutes.
    pub land_cover: Option<LandCover>,
    /// Changes to the ground, made in this order.
    pub changes: Vec<Change>,
    /// Makes steps uphill and downhill cost differently.
    pub slope: Option<Slope>,
    /// The default is 1 by 1.
    pub cell_size: Option<CellSize>,
    /// Empty, or in place of `cell_size` the size of each row's cells.
    pub row_sizes: Vec<CellSize>,
    /// Where neither of those is set, gives lengths in metres on the Earth.
    pub map: Option<Map>,
    /// Lets a diagonal step pass an obstacle's corner.
    pub cut_corners: bool,
    /// Cells farther than this count as not reached.
    pub distance_limit: Option<f64>,
    /// Moves a listed place off an obstacle, to the nearest open cell that is at most this far.
    pub snap_distance: Option<f64>,
    /// Leaves out a place that is off the grid, or a station or candidate that is on an obstacle,
    /// instead of refusing it. It keeps its number.
    pub skip_misplaced: bool,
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
    /// Finds each cell's second station too.
    pub include_backup: bool,
    /// Cells to report one by one as trips, whatever the window.
    pub destinations: Vec<Position>,
    /// Adds its route to each trip.
    pub include_routes: bool,
    /// Adds the distances between the stations and the destinations.
    pub matrix: Option<Matrix>,
    /// Works only as far as the trips and the matrix need, and reports on no other cell.
    pub destinations_only: bool,
    /// How much each cell matters, such as its people. The default is 1, and 0 for an obstacle.
    pub weights: Option<Grid>,
    /// Up to 256 rising distances, within each of which the weight is summed.
    pub thresholds: Vec<f64>,
    /// Each cell's district, as a whole number. A negative one is in none.
    pub zones: Option<Grid>,
    /// Chooses places for new stations first.
    pub siting: Option<Siting>,
    /// Shares the weight out among the stations, within their capacities.
    pub assignment: Option<Assignment>,
    /// Scores each cell by the capacity that it can reach.
    pub access: Option<Access>,
    /// Bounds on the size of the problem.
    pub limits: Limits,
    /// Whether bands will have a `RowReader`, and whether it wants the nearest stations.
    pub(crate) reads_rows: bool,
    pub(crate) reads_nearest: bool,
}

impl Request {
    /// Manhattan distances over the whole of `city`.
    pub fn new(city: Grid) -> Self {
        Self {
            city,
            stations: Vec::new(),
            delays: Vec::new(),
            capacities: Vec::new(),
            metric: Metric::default(),
            costs: None,
            land_cover: None,
            changes: Vec::new(),
            slope: None,
            cell_size: None,
            row_sizes: Vec::new(),
            map: None,
            cut_corners: false,
            distance_limit: None,
            snap_distance: None,
            skip_misplaced: false,
            window: None,
            distance_type: CellType::Float64,
            omit_distances: false,
            include_nearest: false,
            include_station_loads: false,
            include_backup: false,
            destinations: Vec::new(),
            include_routes: false,
            matrix: None,
            destinations_only: false,
            weights: None,
            thresholds: Vec::new(),
            zones: None,
            siting: None,
            assignment: None,
            access: None,
            limits: Limits::default(),
            reads_rows: false,
            reads_nearest: false,
        }
    }

    /// The same over empty land in the shape of `grid`, such as the costs or the weights.
    pub fn shaped_like(grid: &Grid) -> Self {
        Self::new(Grid::zeros(grid.shape()))
    }

    /// Whether a station or a candidate has a delay.
    pub(super) fn has_delays(&self) -> bool {
        let of_candidates = self.siting.iter().flat_map(|siting| &siting.delays);
        self.delays.iter().chain(of_candidates).any(|&delay| delay != 0.0)
    }

    pub(crate) fn has_whole_distances(&self) -> bool {
        self.fractional_cause().is_none()
    }

    /// Why distances need not be whole numbers, unless they are.
    pub(super) fn fractional_cause(&self) -> Option<&'static str> {
        let causes = [
            ("with costs", self.costs.is_some()),
            ("with land_cover", self.land_cover.is_some()),
            ("with changes", !self.changes.is_empty()),
            ("with slope", self.slope.is_some()),
            ("on a map", self.map.is_some()),
            ("with cell_size", self.cell_size.is_some()),
            ("with row_sizes", !self.row_sizes.is_empty()),
            ("with delays", self.has_delays()),
            ("under this metric", !matches!(self.metric, Metric::Manhattan | Metric::Chessboard)),
        ];
        causes.into_iter().find(|&(_, applies)| applies).map(|(cause, _)| cause)
    }
}

/// The distances from each station on its own, with its delay, to each destination.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Matrix {
    /// Keeps only so many of each destination's nearest stations. The default keeps all.
    pub nearest: Option<usize>,
}

impl Matrix {
    /// Each destination's `count` nearest stations.
    pub fn nearest(count: usize) -> Self {
        Self { nearest: Some(count) }
    }
}

/// Serves the most weight that the stations' capacities allow, at the least sum of weight times
/// distance. It is over the whole city, whatever the window and the distance limit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Assignment {
    /// A station serves no cell that is farther than this. Finite, from 0 up.
    pub radius: f64,
}

impl Assignment {
    /// Serves cells from within `radius`.
    pub fn new(radius: f64) -> Self {
        Self { radius }
    }
}

/// Two-step floating catchment scores, over the whole city. Every station needs a capacity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Access {
    /// From 1 to 256, by strictly rising radius. One band gives 2SFCA, and more E2SFCA.
    pub bands: Vec<AccessBand>,
}

impl Access {
    /// A distance counts with the factor of the first of `bands` that it is within.
    pub fn new(bands: Vec<AccessBand>) -> Self {
        Self { bands }
    }
}

/// How much the distances up to a radius count.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AccessBand {
    /// Finite, from 0 up.
    pub radius: f64,
    /// Finite, above 0.
    pub factor: f64,
}

impl AccessBand {
    /// One of [`Access::bands`].
    pub fn new(radius: f64, factor: f64) -> Self {
        Self { radius, factor }
    }
}

/// Chooses some of the candidates to join the stations, over the whole city.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Siting {
    /// From 1 to 10,000, and at most the number of candidates; or 0 for the fewest sites.
    pub count: usize,
    /// What makes one choice better than another.
    pub goal: Goal,
    /// Finite, from 0 up; see [`Goal`].
    pub radius: f64,
    /// With none, every open cell whose row and column are multiples of `spacing`, row by row.
    pub candidates: Vec<Position>,
    /// Empty, or a delay for each of `candidates`.
    pub delays: Vec<f64>,
    /// Empty, or a capacity for each of `candidates`.
    pub capacities: Vec<f64>,
    /// Only without `candidates`. The default is 1.
    pub spacing: Option<usize>,
    /// Stops once the bound is within this share of what is at stake. 0 asks for the optimum.
    pub max_gap: f64,
    /// For the fewest sites and the least radius: the share of all the weight that is wanted, above
    /// 0 and up to 1. The default is all that the stations and candidates have within `radius`.
    pub share: Option<f64>,
}

impl Siting {
    /// The `count` open cells that bring the most weight within `radius`.
    pub fn new(count: usize, radius: f64) -> Self {
        Self {
            count,
            goal: Goal::default(),
            radius,
            candidates: Vec::new(),
            delays: Vec::new(),
            capacities: Vec::new(),
            spacing: None,
            max_gap: 0.0,
            share: None,
        }
    }

    /// The fewest open cells that bring the wanted weight within `radius`.
    pub fn fewest(radius: f64) -> Self {
        Self { goal: Goal::FewestSites, ..Self::new(0, radius) }
    }
}

/// What makes one choice of sites better than another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// The most weight at the radius or nearer: maximal covering.
    #[default]
    MostCovered,
    /// The least sum of weight times distance, where no cell counts as farther than the radius:
    /// p-median.
    LeastDistance,
    /// The fewest sites that bring the wanted weight within the radius: set covering.
    FewestSites,
    /// The least distance within which the wanted weight is, up to the radius: p-center.
    LeastRadius,
}
