//! Every cell's distance to the nearest station.
//!
//! The window is cut into bands, which are independent: each is computed by one thread, in cache,
//! and becomes one tile. Two engines supply a band's rows:
//!
//! - `separable`, on open ground, in time and memory that follow the window and the stations;
//! - `wavefront`, with obstacles or costs, from one search over the city.
//!
//! Both feed the `sink`, which applies the distance limit, writes the tile and counts the summary
//! and the station loads. The cut depends on the request alone, and bands are summed in order, so
//! the answer is the same on any processor and any number of threads.

mod bands;
mod bypass;
mod cell_set;
mod city;
mod costs;
mod lanes;
mod layout;
mod problem;
mod request;
mod separable;
mod sink;
mod summary;
#[cfg(test)]
mod tests;
mod wavefront;

use std::sync::Arc;

pub(crate) use bands::Coverage;
pub(crate) use problem::Problem;
pub use request::Request;
pub(crate) use summary::Tally;
pub use summary::{Reach, StationLoad, Summary};

pub use super::{CellSize, Metric};
use super::{Control, blocks::zeroed};
use crate::{
    Error, Result,
    grid::{Cell, Grid, with_cell_type},
};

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
}

/// Computes the window's coverage in memory. For an answer larger than memory, ask for one window
/// at a time.
///
/// ```
/// use gridsolve::grid::Grid;
/// use gridsolve::solver::{Control, coverage};
///
/// let city = Grid::new(3, 3, vec![2_u8, 0, 1, 0, 2, 0, 1, 0, 2])?;
/// let solution = coverage::solve(coverage::Request::new(city), &Control::new())?;
/// assert_eq!(solution.distances.unwrap().to_vec::<u8>(), [2, 1, 0, 1, 2, 1, 0, 1, 2]);
/// assert_eq!(solution.summary.buildings.max_distance, Some(2.0));
/// # Ok::<(), gridsolve::Error>(())
/// ```
pub fn solve(request: Request, control: &Control) -> Result<Solution> {
    solve_checked(Problem::check(request, control)?, control)
}

/// As [`solve`], but writes the window's cells into the caller's memory, which saves allocating
/// them when a city is solved again and again.
///
/// The buffers take the place of `distance_type`, `omit_distances` and `include_nearest`: each
/// has a cell for every cell of the window, or is empty to be left out. The solution holds no
/// grids.
///
/// ```
/// use gridsolve::grid::Grid;
/// use gridsolve::solver::{Control, coverage};
///
/// let request = coverage::Request::new(Grid::new(1, 4, vec![1_u8, 0, 0, 1])?);
/// let (mut distances, mut nearest) = ([0_u16; 4], [0; 4]);
/// coverage::solve_into(request, &mut distances, &mut nearest, &Control::new())?;
/// assert_eq!((distances, nearest), ([0, 1, 1, 0], [0, 0, 1, 1]));
/// # Ok::<(), gridsolve::Error>(())
/// ```
pub fn solve_into<T: Cell>(
    mut request: Request,
    distances: &mut [T],
    nearest: &mut [i32],
    control: &Control,
) -> Result<Solution> {
    request.omit_distances = distances.is_empty();
    request.include_nearest = !nearest.is_empty();
    request.distance_type = if distances.is_empty() { f64::TYPE } else { T::TYPE };
    let mut problem = Problem::check(request, control)?;
    problem.output.bypasses_cache = size_of_val(distances) >= bypass::LARGE_BYTES;
    let cells = problem.window().cells();
    for (name, len) in [("distances", distances.len()), ("nearest", nearest.len())] {
        if len != 0 && len != cells {
            let message = format!("{name} has room for {len} cells, but the window has {cells}");
            return Err(Error::invalid(name, message));
        }
    }
    fill(problem, distances, nearest, control)
}

fn solve_checked(problem: Problem, control: &Control) -> Result<Solution> {
    match problem.output.distances {
        Some(cell_type) => with_cell_type!(cell_type,
            T => solve_as::<T>(problem, control),
            Bit => unreachable!("checking refuses BIT distances"),
        ),
        None => solve_as::<f64>(problem, control),
    }
}

fn solve_as<T: Cell>(problem: Problem, control: &Control) -> Result<Solution> {
    fn grid<T: Cell>(rows: usize, cols: usize, cells: Vec<T>) -> Result<Option<Grid>> {
        Ok((!cells.is_empty()).then(|| Grid::new(rows, cols, cells)).transpose()?)
    }
    let (rows, cols) = (problem.window().rows.len(), problem.window().cols.len());
    let cells = |wanted: bool| if wanted { rows * cols } else { 0 };
    let mut distances = zeroed::<T>(cells(problem.output.distances.is_some()))?;
    let mut nearest = zeroed(cells(problem.output.nearest))?;
    let solution = fill(problem, &mut distances, &mut nearest, control)?;
    Ok(Solution {
        distances: grid(rows, cols, distances)?,
        nearest: grid(rows, cols, nearest)?,
        ..solution
    })
}

fn fill<T: Cell>(
    problem: Problem,
    distances: &mut [T],
    nearest: &mut [i32],
    control: &Control,
) -> Result<Solution> {
    let coverage = Arc::new(problem.prepare(control)?);
    let tally = coverage.compute_all(bytemuck::cast_slice_mut(distances), nearest, control)?;
    let summary = coverage.summary(&tally);
    Ok(Solution {
        distances: None,
        nearest: None,
        station_loads: coverage.station_loads().collect(),
        summary,
    })
}
