//! Exact solvers for three problems on grids, and a gRPC service that offers them.
//!
//! | To | Use | Cargo feature |
//! |---|---|---|
//! | Solve in this process | [`solver::stones`], [`solver::coverage`] or [`solver::game`], on a [`grid::Grid`] | None |
//! | Find a latitude and longitude on a grid, or outline its cells | [`geo`] | `geo` |
//! | Call a server | The client in [`api`] | `client` |
//! | Run a server | [`server::Server`] | `server` |
//!
//! The default feature, `cli`, has all of those and the `gridsolve` command.
//!
//! ```
//! use gridsolve::{grid::Grid, solver::{Control, stones}};
//!
//! let request = stones::Request::new(Grid::new(3, 3, vec![3, 0, 0, 0, 1, 1, 0, 2, 2])?);
//! assert_eq!(stones::solve(request, &Control::new())?.total_moves, 5);
//! # Ok::<(), gridsolve::Error>(())
//! ```

#[cfg(feature = "client")]
pub mod api;
/// Public only for the binary, and no part of the interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
#[cfg(feature = "cli")]
mod formats;
#[cfg(feature = "geo")]
pub mod geo;
pub mod grid;
#[cfg(feature = "server")]
mod machine;
#[cfg(feature = "server")]
pub mod server;
// Only the server asks a solver for its memory, or for an answer in bands.
#[cfg_attr(not(feature = "server"), allow(dead_code, unused_imports))]
pub mod solver;
mod sync;

/// Compiles and runs the manual's Rust.
#[cfg(all(doctest, feature = "geo"))]
#[doc = include_str!("../docs/clients.md")]
struct Manual;

pub use error::{Error, Result};
#[cfg(fuzzing)]
pub use formats::fuzzing::fuzz_readers;
