//! Every cell's distance to the nearest station, who is served, and where new stations should go.
//!
//! A request becomes a `problem` that cannot be invalid, and a `plan` cuts its window into bands.
//! Those are independent: each is computed by one thread, in cache, and becomes one tile. One of
//! three engines supplies a band's rows:
//!
//! - `transform`, on open ground, in time and memory that follow the window and the stations;
//! - `straight`, for Euclid on open ground with delays, with backup or on a curved map;
//! - `search`, for all else, from one search outward from the stations.
//!
//! All feed the `report`, which applies the distance limit, writes the tile and counts the summary,
//! the demand and the station loads. The cut depends on the request alone, and bands are summed in
//! order, so the answer is the same on any processor and any number of threads.
//!
//! Questions about each station on its own go to `catchments`: siting, the assignment and the
//! access scores before the engine runs, and the matrix as its rows are read.

mod banding;
mod catchment_report;
mod catchments;
mod lanes;
mod plan;
mod prepared;
mod problem;
mod report;
mod request;
mod ruler;
mod search;
mod solution;
mod solve;
mod straight;
#[cfg(test)]
mod tests;
mod totals;
mod transform;
mod trips;
mod tuning;

pub(crate) use self::{
    plan::Plan,
    prepared::Coverage,
    problem::{PlaceList, learn},
    report::{RowReader, Tally, TileCells},
    totals::Totals,
    trips::RouteKind,
};
pub use self::{
    request::{Access, AccessBand, Assignment, Goal, Matrix, Request, Siting},
    solution::{
        Demand, MatrixRow, Reach, Served, Sites, Solution, StationLoad, Summary, Trip, ZoneReport,
    },
    solve::{solve, solve_into},
};
pub use super::{
    CellSize, Metric,
    ground::{Slope, SlopeFactor},
};
