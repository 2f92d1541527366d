//! The memory that siting takes.

use crate::solver::coverage::{
    catchments::{cover, sets::CoverSet},
    problem::{Choice, Problem},
    request::Goal,
};

/// The lists of a node, of a copy of it, and of compacting that copy.
const BYTES_PER_CLIENT: usize = 112;
const BYTES_PER_CANDIDATE: usize = 112;
/// Waiting nodes get room for so many as large as the root, within these bytes.
const WAITING_NODES: u64 = 256;
const WAITING_BYTES: (u64, u64) = (1 << 20, 256 << 20);

/// The bytes that choosing takes before it reserves any itself, beyond the problem and the old
/// stations' distances.
pub(crate) fn at_first(problem: &Problem, choice: &Choice) -> u64 {
    cover::memory(problem, choice.candidate_count)
}

/// The lists that the search takes. A bisection keeps a root of its own beside them.
pub(super) fn lists(goal: Goal, clients: usize, candidates: usize) -> usize {
    let once = BYTES_PER_CLIENT * clients + BYTES_PER_CANDIDATE * candidates;
    if goal.has_wanted_weight() { once + once / 2 } else { once }
}

/// The most bytes that the search may hold beyond the `sets` that it starts with.
pub(super) fn spare(problem: &Problem, sets: &[CoverSet], clients: usize) -> usize {
    let bytes = sets.iter().map(CoverSet::bytes).sum::<usize>() as u64;
    let nodes = WAITING_NODES * (32 * clients + 16 * sets.len()) as u64;
    let wanted = bytes / 2 + nodes.clamp(WAITING_BYTES.0, WAITING_BYTES.1);
    wanted.min(problem.limits.siting_memory.saturating_sub(bytes)) as usize
}
