//! What coverage answers.

use crate::grid::{Grid, Position};

/// The coverage of a window.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// In the request's `distance_type`, unless omitted. An obstacle or a cell that is not reached
    /// holds infinity, or the largest value of an integer type.
    pub distances: Option<Grid>,
    /// The number of each cell's nearest station as `i32`, or -1, if asked for.
    pub nearest: Option<Grid>,
    /// Every station by number, if asked for.
    pub station_loads: Vec<StationLoad>,
    /// How well the window is served.
    pub summary: Summary,
    /// As `distances`, for each cell's second station, if backup is asked for.
    pub backup_distances: Option<Grid>,
    /// As `nearest`, for each cell's second station, if backup is asked for.
    pub backup: Option<Grid>,
    /// Each cell's weight that the assignment serves, as `f64`, unless distances are omitted.
    pub served: Option<Grid>,
    /// Each cell's access score, as `f64`, unless distances are omitted.
    pub access: Option<Grid>,
    /// Each zone that has a cell in the window, by rising number.
    pub zones: Vec<ZoneReport>,
    /// One for each destination.
    pub trips: Vec<Trip>,
    /// One for each destination, if a matrix is asked for.
    pub matrix: Vec<MatrixRow>,
    /// The answer to `siting`. All the rest is with these sites appended to the stations.
    pub sites: Option<Sites>,
}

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
    /// Over the window's cells, if there are weights, thresholds, zones, backup, siting, an
    /// assignment or access scores.
    pub demand: Option<Demand>,
    /// The window's weight that the assignment serves.
    pub served: Option<Served>,
    /// The weighted mean of the window's access scores, unless it has no weight.
    pub mean_access: Option<f64>,
    /// With `skip_misplaced`, how many places were left out.
    pub misplaced: Option<u64>,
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
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StationLoad {
    /// The station's number.
    pub number: u32,
    /// Where it stands; or if it is misplaced, where the request had it.
    pub position: Position,
    /// Whether `skip_misplaced` left it out.
    pub is_misplaced: bool,
    /// The cells that have it as their nearest.
    pub cells: u64,
    /// The buildings among those cells.
    pub buildings: u64,
    /// Over those cells, if demand is reported.
    pub demand: Option<Demand>,
    /// Over the same cells by their second station, if backup is asked for.
    pub if_closed: Option<Demand>,
    /// The window's weight that is assigned to it, nearest or not.
    pub served: Option<Served>,
    /// For access scores, its capacity over the weight in its reach.
    pub ratio: Option<f64>,
}

/// How well the weight in a set of cells is served.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Demand {
    /// All of it, on obstacles too.
    pub total: f64,
    /// The part on obstacles, which nothing can reach.
    pub on_obstacles: f64,
    /// The part that is reached.
    pub reached: f64,
    /// The weighted mean over that part, unless it is 0.
    pub mean_distance: Option<f64>,
    /// For each threshold, the part that is reached at that distance or nearer.
    pub within: Vec<f64>,
    /// The largest distance of a reached cell whose weight is above 0.
    pub max_distance: Option<f64>,
    /// The first such cell, row by row, at `max_distance`.
    pub farthest: Option<Position>,
}

/// The weight in a set of cells that the assignment serves.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Served {
    /// How much it is.
    pub weight: f64,
    /// Its weighted mean distance to where it is served, unless it is 0.
    pub mean_distance: Option<f64>,
}

/// How well one zone is served.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ZoneReport {
    /// The zone's number.
    pub zone: i64,
    /// Over its cells in the window.
    pub demand: Demand,
    /// Their weight that the assignment serves.
    pub served: Option<Served>,
    /// The weighted mean of their access scores, unless they have no weight.
    pub mean_access: Option<f64>,
}

/// The way between a destination and its nearest station.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trip {
    /// The index in `destinations`.
    pub number: u32,
    /// The destination, as moved by `snap_distance`.
    pub position: Position,
    /// Whether it is off the grid, and `skip_misplaced` left it out.
    pub is_misplaced: bool,
    /// The station's number, if the destination is reached.
    pub station: Option<u32>,
    /// How far it is, if it is reached.
    pub distance: Option<f64>,
    /// If asked for, the cells at which a shortest route from the station starts, turns and ends.
    pub route: Vec<Position>,
    /// In place of `route` under Euclid on ground that is not open, as a row and a column each. A
    /// cell's centre is at whole numbers, and columns go on across a map's seam.
    pub legs: Vec<[f64; 2]>,
}

/// The stations that reach one destination, nearest first; equals go by number.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MatrixRow {
    /// The index in `destinations`.
    pub destination: u32,
    /// Their numbers.
    pub stations: Vec<u32>,
    /// Their distances.
    pub distances: Vec<f64>,
}

/// The chosen sites. `before`, `after` and `bound` are values of the goal.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sites {
    /// Where the chosen candidates stand, in the order of `candidate_indices`.
    pub positions: Vec<Position>,
    /// Their indices among the candidates, rising.
    pub candidate_indices: Vec<usize>,
    /// With the stations that there were.
    pub before: f64,
    /// With the chosen too.
    pub after: f64,
    /// No choice does better than this.
    pub bound: f64,
    /// Whether `bound` is `after`, to a billionth of `after`.
    pub optimal: bool,
    /// How far `bound` is from `after`, as `max_gap` measures it; 0 if `optimal`.
    pub gap: f64,
    /// What each site adds to all the others: the weight that it alone has within the radius (or
    /// within `after`, for the least radius), or the sum that it saves.
    pub gains: Vec<f64>,
}
