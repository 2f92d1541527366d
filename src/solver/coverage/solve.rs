//! Solves a request in memory.

use std::sync::Arc;

use super::{
    plan::Plan, prepared::Coverage, report::TileCells, request::Request, solution::Solution,
    totals::Totals,
};
use crate::{
    Error, Result,
    grid::{Cell, Grid, Window, with_cell_type},
    solver::{Control, blocks::zeroed},
};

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
    solve_planned(Plan::new(request, control)?, control)
}

/// As [`solve`], but writes the window's cells into the caller's memory, which saves allocating
/// them when a city is solved again and again.
///
/// The buffers take the place of `distance_type`, `omit_distances` and `include_nearest`: each
/// has a cell for every cell of the window, or is empty to be left out. The solution holds no
/// grids but those of backup, an assignment and access scores.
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
    let plan = Plan::new(request, control)?;
    let cells = plan.window().cells();
    for (name, len) in [("distances", distances.len()), ("nearest", nearest.len())] {
        if len != 0 && len != cells {
            let message = format!("{name} has room for {len} cells, but the window has {cells}");
            return Err(Error::invalid(name, message));
        }
    }
    fill(plan, distances, nearest, control)
}

pub(super) fn solve_planned(plan: Plan, control: &Control) -> Result<Solution> {
    match plan.output().distances {
        Some(cell_type) => with_cell_type!(cell_type,
            T => solve_as::<T>(plan, control),
            Bit => unreachable!("checking refuses BIT distances"),
        ),
        None => solve_as::<f64>(plan, control),
    }
}

fn solve_as<T: Cell>(plan: Plan, control: &Control) -> Result<Solution> {
    let (window, output) = (plan.window().clone(), plan.output());
    let mut distances = zeroed::<T>(usize::from(output.distances.is_some()) * window.cells())?;
    let mut nearest = zeroed(usize::from(output.nearest) * window.cells())?;
    let solution = fill(plan, &mut distances, &mut nearest, control)?;
    Ok(Solution {
        distances: grid(&window, distances)?,
        nearest: grid(&window, nearest)?,
        ..solution
    })
}

fn grid<T: Cell>(window: &Window, cells: Vec<T>) -> Result<Option<Grid>> {
    let grid = (!cells.is_empty()).then(|| Grid::new(window.rows.len(), window.cols.len(), cells));
    Ok(grid.transpose()?)
}

fn fill<T: Cell>(
    plan: Plan,
    distances: &mut [T],
    nearest: &mut [i32],
    control: &Control,
) -> Result<Solution> {
    let (window, output) = (plan.window().clone(), plan.output());
    let mut backup_distances = zeroed::<T>(usize::from(output.backup) * distances.len())?;
    let mut backup = zeroed(usize::from(output.backup) * nearest.len())?;
    let mut served = zeroed(usize::from(output.served) * window.cells())?;
    let mut access = zeroed(usize::from(output.access) * window.cells())?;
    let coverage = Coverage::prepare(plan, control)?;
    let cells = TileCells {
        distances: [distances, &mut backup_distances].map(bytemuck::cast_slice_mut),
        numbers: [nearest, &mut backup],
        catchments: [&mut served, &mut access],
    };
    let mut totals = Totals::new(coverage.clone());
    coverage.compute_all(cells, control, |band| totals.add(band))?;
    let (summary, totals) = (totals.summary()?, Arc::new(totals));
    let trips =
        (0..coverage.destination_count()).map(|number| coverage.whole_trip(number, control));
    Ok(Solution {
        distances: None,
        nearest: None,
        station_loads: totals.clone().station_loads().collect(),
        summary,
        backup_distances: grid(&window, backup_distances)?,
        backup: grid(&window, backup)?,
        served: grid(&window, served)?,
        access: grid(&window, access)?,
        zones: totals.zones().collect(),
        trips: trips.collect::<Result<_>>()?,
        matrix: coverage.clone().matrix_rows(control.clone()).collect::<Result<_>>()?,
        sites: coverage.sites().cloned(),
    })
}
