//! Every cell's distance to the nearest station, who is served, and where new stations should go.
//!
//! A request becomes a `problem` that cannot be invalid, and a `plan` cuts its window into bands.
//! Those are independent: each is computed by one thread, in cache, and becomes one tile. One of two
//! engines supplies a band's rows:
//!
//! - `transform`, on open ground, in time and memory that follow the window and the stations;
//! - `search`, for all else, from one search outward from the stations.
//!
//! Both feed the `report`, which applies the distance limit, writes the tile and counts the summary,
//! the demand and the station loads. The cut depends on the request alone, and bands are summed in
//! order, so the answer is the same on any processor and any number of threads.

mod lanes;
mod layout;
mod plan;
mod prepared;
mod problem;
mod report;
mod request;
mod ruler;
mod search;
mod siting;
mod solution;
mod solve;
#[cfg(test)]
mod tests;
mod transform;
mod tuning;

pub(crate) use self::{
    plan::Plan,
    prepared::{Coverage, Route, Totals},
    problem::{List, learn},
    report::{Cells, Tally},
};
pub use self::{
    request::{Goal, Request, Siting, Slope, SlopeFactor},
    solution::{
        Demand, Reach, Sites, Solution, StationDemand, StationLoad, Summary, Trip, ZoneReport,
    },
    solve::{solve, solve_into},
};
pub use super::{CellSize, Metric};
