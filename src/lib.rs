//! Exact solvers for three problems on grids, and a gRPC service that offers them.

pub mod api;
mod error;
pub mod grid;
pub mod server;
pub mod solver;

pub use error::{Error, Result};
