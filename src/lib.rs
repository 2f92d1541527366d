//! Exact solvers for three problems on grids, and a gRPC service that offers them.

pub mod api;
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
