//! The most memory that siting takes.

use super::sets::CoverSet;
use crate::solver::coverage::{
    problem::{Choice, Problem, with_slack},
    request::Goal,
    search::Probe,
};

/// The lists of a node, of a copy of it, and of compacting that copy.
const BYTES_PER_CLIENT: u64 = 112;
const BYTES_PER_CANDIDATE: u64 = 160;
/// A thread's lists while it makes one set, which grow by doubling, for each cell in reach.
const BYTES_PER_VISIT: u64 = 56;
/// Waiting nodes get room for so many as large as the root, within these bytes.
const WAITING_NODES: u64 = 256;
const WAITING_BYTES: (u64, u64) = (1 << 20, 256 << 20);

/// The most bytes that choosing takes, beyond the problem and the old stations' distances.
pub(crate) fn most(problem: &Problem, choice: &Choice) -> u64 {
    let (shape, reach) = (problem.shape(), with_slack(choice.radius));
    let steps = problem.ground.steps_within(reach);
    let span = |side: usize| ((2.0 * steps + 1.0) as u64).min(side as u64);
    let (rows, area) = (span(shape.rows()), span(shape.rows()) * span(shape.cols()));
    let is_outline = choice.goal == Goal::MostCovered && !problem.needs_search;
    let items = match choice.goal {
        Goal::MostCovered if is_outline => rows,
        Goal::MostCovered => area / 2 + rows,
        _ => area + rows,
    };

    let (cells, candidates) = (shape.cells() as u64, choice.candidate_count as u64);
    let set = CoverSet::EMPTY_BYTES as u64 + CoverSet::ITEM_BYTES as u64 * items;
    let sets = candidates.saturating_mul(set).min(problem.limits.siting_memory);
    let probe = if problem.needs_search { Probe::memory(problem, reach) as u64 } else { 0 };
    let thread = probe + BYTES_PER_VISIT * if is_outline { rows } else { area };
    let threads = (rayon::current_num_threads() as u64).min(candidates);
    let lists = BYTES_PER_CLIENT * cells + BYTES_PER_CANDIDATE * candidates + threads * thread;
    lists.saturating_add(sets + spare(problem, sets, cells, candidates))
}

/// The bytes that the search may hold beyond the `sets` that it starts with.
pub(super) fn spare(problem: &Problem, sets: u64, clients: u64, candidates: u64) -> u64 {
    let nodes = WAITING_NODES * (32 * clients + 16 * candidates);
    let wanted = sets / 2 + nodes.clamp(WAITING_BYTES.0, WAITING_BYTES.1);
    wanted.min(problem.limits.siting_memory.saturating_sub(sets))
}
