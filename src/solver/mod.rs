//! The mathematics: three exact solvers, which know nothing of gRPC or files.
//!
//! Each takes a `Request`, which mirrors the contract's, and a [`Control`]. Large problems use
//! the current [rayon] pool; the answer never depends on its size.

mod control;
mod counts;
pub mod coverage;
pub mod game;
mod limits;
pub mod stones;

pub use control::{Control, Progress};
pub use limits::{Limit, Limits};
