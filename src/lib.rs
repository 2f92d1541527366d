//! Exact solvers for three problems on grids, and a gRPC service that offers them.
//!
//! | To | Use |
//! |---|---|
//! | Solve in this process | [`solver::stones`], [`solver::coverage`] or [`solver::game`], on a [`grid::Grid`] |
//! | Call a server | The client in [`api`] |
//! | Run a server | [`server::Server`] |
//!
//! ```
//! use gridsolve::{grid::Grid, solver::{Control, stones}};
//!
//! let request = stones::Request::new(Grid::new(3, 3, vec![3, 0, 0, 0, 1, 1, 0, 2, 2])?);
//! assert_eq!(stones::solve(request, &Control::new())?.total_moves, 5);
//! # Ok::<(), gridsolve::Error>(())
//! ```

pub mod api;
/// Public only for the binary, and no part of the interface.
#[doc(hidden)]
pub mod cli;
mod error;
mod formats;
pub mod grid;
pub mod server;
pub mod solver;
mod sync;

pub use error::{Error, Result};
#[cfg(fuzzing)]
pub use formats::read::fuzz_readers;
