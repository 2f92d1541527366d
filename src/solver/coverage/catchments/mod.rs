//! One search for each station, and the four questions that are answered from those.
//!
//! A station's *catchment* is the cells within a radius of it alone. Of those, a question cares for
//! its *clients*, and keeps them as a *cover set*.
//!
//! | Question | Keeps of each catchment | Then |
//! |---|---|---|
//! | `matrix` | The destinations' distances | Sorts them |
//! | `access` | The band of each cell | Adds ratio times factor, in the stations' order |
//! | `assignment` | The cells with weight, and their distances | Shortest paths among the stations |
//! | `siting` | The cells that it would serve better | Branch and bound |
//!
//! Each search has a thread to itself and fills its own entry of a list, so no answer depends on
//! the threads. Only a search tells how large a catchment is, so they take their memory as they go.

mod access;
mod assignment;
mod clients;
mod cover;
mod growth;
mod matrix;
mod random;
mod set_maker;
mod sets;
pub(super) mod siting;
#[cfg(test)]
mod tests;

pub(crate) use self::{
    access::{Scores, score},
    assignment::{Flow, assign},
    matrix::{MatrixRows, check, gives_trips as matrix_gives_trips},
};
use super::problem::Problem;

/// The units of progress that the matrix, the assignment and the access scores report.
pub(super) fn work(problem: &Problem) -> u64 {
    matrix::work(problem) + assignment::work(problem) + access::work(problem)
}

/// The bytes that they take before they reserve any themselves.
pub(super) fn memory(problem: &Problem) -> u64 {
    matrix::memory(problem) + assignment::memory(problem) + access::memory(problem)
}
