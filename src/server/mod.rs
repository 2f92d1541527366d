//! The gRPC service.
//!
//! [`Server`] is the service of `gridsolve serve`, for a program that has its own logging and its
//! own reasons to stop.
//!
//! A call goes one way. `transport` accepts it, `service` checks its token and bounds its time, and
//! `gate` admits its request. tonic decodes that and calls `solve`, which checks it and solves it.
//! `process` adds what only the `gridsolve` command has: its log, its spans' exporter and signals.

mod address;
mod admission;
mod call;
mod coverage;
mod error;
mod exchange;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gate;
mod grids;
mod health;
mod heap;
mod lifecycle;
mod method;
#[cfg(feature = "cli")]
mod process;
mod protocol;
mod resources;
mod routes;
mod security;
mod service;
mod settings;
mod solve;
mod status;
mod telemetry;
#[cfg(test)]
mod tests;
mod transport;
mod wire;

pub use address::Address;
pub use error::ServeError;
pub use grids::NamedGrid;
pub use lifecycle::Server;
pub use settings::{LogFormat, Settings};

#[cfg(feature = "cli")]
pub(crate) use {
    grids::{check_names, is_name},
    process::{in_process, prepare, run},
    settings::parse_count,
};
