//! The mathematics: three exact solvers, which know nothing of gRPC or files.
//!
//! Each takes a `Request`, which mirrors the contract's, and a [`Control`]. Large problems use
//! the current [rayon] pool; the answer never depends on its size.

mod blocks;
mod control;
mod counts;
pub mod coverage;
pub mod game;
pub mod ground;
mod limits;
mod metric;
mod reals;
pub mod stones;

pub(crate) use control::Allowance;
pub use control::{Control, Progress};
pub use limits::Limits;
pub use metric::{CellSize, Metric};

pub use crate::error::Limit;

/// Every set of vector instructions that this processor has.
#[cfg(test)]
fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;

    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let others = [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)];
    #[cfg(not(target_arch = "x86_64"))]
    let others = [None];
    [best, Level::baseline()].into_iter().chain(others.into_iter().flatten()).collect()
}
