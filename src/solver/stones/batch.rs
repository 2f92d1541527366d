//! Spreading a batch's pairs over the threads.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::{
    methods::Solver,
    request::{Batch, Masses},
    sites::{Comparison, count_nonzero, is_sparse, visit_cells},
    solution::Solution,
};
use crate::{
    Error, Result,
    grid::Grid,
    solver::{Control, blocks::tabulate},
};

/// A dense grid is listed first if it has this many cells for each one that is not 0.
const CELLS_PER_LISTED: usize = 64;

/// Doubles hold every whole number below this.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The most bytes that the lists take, where a pair has at most so many `sites`.
pub(super) fn memory(batch: &Batch, sites: usize) -> u64 {
    let grids = batch.stones.iter().chain(&batch.targets);
    let dense = grids.clone().filter(|grid| !is_sparse(grid)).count();
    let listed = (batch.stones[0].shape().cells() / CELLS_PER_LISTED).min(sites);
    (2 * grids.count() * size_of::<Option<Grid>>() + (16 * dense + 24) * listed) as u64
}

/// Solves each pair in place of the request's `own`, at most `width` at a time.
pub(super) fn solve(
    own: Comparison,
    batch: &Batch,
    width: usize,
    solver: &Solver,
    control: &Control,
) -> Result<Solution> {
    let request = own.request;
    let list =
        |grids: &[Grid]| grids.iter().map(|grid| listed(grid, control)).collect::<Result<Vec<_>>>();
    let lists = [list(&batch.stones)?, list(&batch.targets)?];
    let grid = |side: usize, index: usize| {
        let side = if batch.targets.is_empty() { 0 } else { side };
        lists[side][index].as_ref().unwrap_or(&[&batch.stones, &batch.targets][side][index])
    };
    let (rows, cols) = (batch.stones.len(), batch.targets().len());
    // Prices differ by direction, and amounts are scaled to their target.
    let is_symmetric =
        batch.targets.is_empty() && !request.has_prices() && request.masses != Masses::Amounts;

    let costs = tabulate(batch.pairs(), control, |_| AtomicU64::new(0))?;
    let next = AtomicUsize::new(0);
    let work = |_| {
        let mut error_bound = 0.0_f64;
        loop {
            let pair = next.fetch_add(1, Relaxed);
            let (row, col) = (pair / cols, pair % cols);
            if row >= rows {
                return Ok(error_bound);
            } else if is_symmetric && col <= row {
                continue;
            }
            let comparison = Comparison { stones: grid(0, row), target: Some(grid(1, col)), ..own };
            let outcome = solver.compare(comparison, control).map_err(|error| {
                next.fetch_max(costs.len(), Relaxed);
                (pair, error)
            })?;
            if !(request.is_plain() && outcome.total_cost < EXACT) {
                error_bound = error_bound.max(outcome.error_bound);
            }
            costs[pair].store(outcome.total_cost.to_bits(), Relaxed);
            if is_symmetric {
                costs[col * cols + row].store(outcome.total_cost.to_bits(), Relaxed);
            }
        }
    };
    let results: Vec<Result<f64, (usize, Error)>> = (0..width).into_par_iter().map(work).collect();

    // Pairs are begun in order, so the first to fail is the same on any number of threads.
    let failures = results.iter().filter_map(|result| result.as_ref().err());
    if let Some((pair, error)) = failures.min_by_key(|(pair, _)| pair) {
        let list = if batch.targets.is_empty() { "stones" } else { "targets" };
        let name = format!("batch.stones[{}] against batch.{list}[{}]", pair / cols, pair % cols);
        return Err(match error.clone() {
            Error::Invalid { message, .. } => Error::invalid("batch", format!("{name}: {message}")),
            Error::OutOfRange(message) => Error::OutOfRange(format!("{name}: {message}")),
            other => other,
        });
    }
    let costs: Vec<_> = costs.into_iter().map(|cost| f64::from_bits(cost.into_inner())).collect();
    Ok(Solution {
        total_costs: Some(Grid::new(rows, cols, costs)?),
        error_bound: Some(results.into_iter().flatten().fold(0.0, f64::max)),
        ..Solution::default()
    })
}

/// A sparse copy of a dense grid that is nearly empty, so that its cells are read once in all.
fn listed(grid: &Grid, control: &Control) -> Result<Option<Grid>> {
    let shape = grid.shape();
    if is_sparse(grid) {
        return Ok(None);
    }
    let count = count_nonzero(grid, control)?;
    if count > shape.cells() / CELLS_PER_LISTED {
        return Ok(None);
    }
    let mut cells = Vec::with_capacity(count);
    visit_cells(grid, control, |cell, value| {
        cells.extend((value != 0.0).then(|| (shape.position(cell), value)));
        Ok(())
    })?;
    // A double may have rounded so large a count.
    let is_exact = cells.iter().all(|&(_, value)| value < EXACT);
    Ok(is_exact.then(|| Grid::sparse(shape.rows(), shape.cols(), 0.0, cells)).transpose()?)
}
