//! The cheapest way to bring stones into a wanted arrangement: optimal transport on a grid.
//!
//! Every request is a minimum-cost flow, solved in integers and checked against its dual before it
//! is answered. Memory is linear in the cells that count.
//!
//! | Step | Modules | Job |
//! |---|---|---|
//! | Check | `check`, `totals` | Refuse what is malformed, and make the ground |
//! | Plan | `plan` | Pick the method, and state its memory |
//! | Solve | `masses`, `methods` | Make the masses and the costs whole, and find the cheapest flow |
//! | Prove | `methods` | Check the flow against its potentials, and give its true cost |
//!
//! `problem` runs those steps, and `batch` the last two for each pair. The flow comes from `lattice`,
//! a multiscale primal-dual method for equal Manhattan steps, or else from `simplex`, a multiscale
//! network simplex on the ground's steps or on pairs of sites.
//! The simplex also takes over where long corridors make `lattice` give up.
//!
//! A batch, a large grid of Manhattan steps and the pricing of many pairs use the current [rayon]
//! pool.

mod batch;
mod check;
mod lattice;
mod masses;
mod methods;
mod numbers;
mod paths;
mod plan;
mod problem;
mod request;
#[cfg(test)]
mod samples;
mod simplex;
mod sites;
mod solution;
#[cfg(test)]
mod tests;
mod totals;

pub(crate) use self::problem::Problem;
pub use self::{
    request::{Batch, Masses, Request},
    solution::{Solution, Transfer},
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
