//! The service, over gRPC and over plain HTTP.
//!
//! [`Server`] is the service of `gridsolve serve`, for a program that has its own logging and its
//! own reasons to stop.
//!
//! A call goes one way. `transport` accepts it, `supervise` checks its token and bounds its time,
//! and `call` admits its request, by the rules in `admission`. tonic decodes that, and `solve` checks
//! it and solves it. `wire` carries its bytes, which `json` converts if the caller is not gRPC.
//! `process` adds what only the `gridsolve` command has: its log, its spans' exporter and signals.

mod admission;
mod call;
mod error;
#[cfg(fuzzing)]
pub mod fuzzing;
mod grids;
mod json;
mod lifecycle;
#[cfg(feature = "cli")]
mod process;
mod settings;
mod solve;
mod supervise;
mod telemetry;
#[cfg(test)]
mod tests;
mod transport;
mod wire;

pub use error::ServeError;
pub use grids::NamedGrid;
pub use lifecycle::Server;
pub use settings::{Address, LogFormat, Settings};

#[cfg(feature = "cli")]
pub(crate) use {
    grids::{check_names, is_name},
    process::{in_process, prepare, run},
    settings::parse_count,
};
