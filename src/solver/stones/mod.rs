//! The cheapest way to bring stones into a wanted arrangement: optimal transport on a grid.
//!
//! Every request is a minimum-cost flow, solved in integers and checked against its dual before it
//! is answered. Memory is linear in the cells that count.
//!
//! | Part | Job |
//! |---|---|
//! | `check`, `problem` | Refuse what is malformed or too large, and pick the method |
//! | `lattice` | Whole Manhattan steps, by a multiscale primal-dual method |
//! | `simplex` | Any other costs, by a multiscale network simplex on edges or on pairs |
//! | `transport` | Real masses, costs and prices to integers for those two, and their answers back |
//!
//! A batch, and a large grid of Manhattan steps, use the current [rayon] pool.

mod check;
mod lattice;
mod paths;
mod problem;
mod request;
#[cfg(test)]
mod samples;
pub(crate) mod simplex;
mod sites;
mod solution;
#[cfg(test)]
mod tests;
mod totals;
mod transport;

pub(crate) use self::problem::Problem;
pub use self::{
    request::{Batch, Masses, Request},
    solution::{PricedTransfer, Solution, Transfer},
};
use super::Control;
use crate::Result;

/// Finds the cheapest plan, and checks its own proof before it answers.
///
/// ```
/// use gridsolve::{grid::Grid, solver::{Control, Metric, stones}};
///
/// let mut request = stones::Request::new(Grid::new(1, 3, vec![3, 0, 0])?);
/// request.include_transfers = true;
/// let solution = stones::solve(request, &Control::new())?;
/// assert_eq!((solution.total_moves, solution.transfers.len()), (3, 2));
///
/// // The square of the 2-Wasserstein distance between two pictures.
/// let mut request = stones::Request::new(Grid::new(2, 2, vec![0.5, 0.0, 0.0, 0.0])?);
/// request.target = Some(Grid::new(2, 2, vec![0_u8, 90, 0, 90])?);
/// request.masses = stones::Masses::Shares;
/// (request.metric, request.squared) = (Metric::Euclidean, true);
/// assert_eq!(stones::solve(request, &Control::new())?.total_cost, Some(1.5));
/// # Ok::<(), gridsolve::Error>(())
/// ```
pub fn solve(request: Request, control: &Control) -> Result<Solution> {
    Problem::check(request, control)?.solve(control)
}
