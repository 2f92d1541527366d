//! The most memory that a search takes.

use super::{
    block::{Offer, bytes_per_place},
    blocks::Slot,
    queue,
    rounds::MAX_ROUND,
    tiling::Tiling,
};
use crate::solver::{
    coverage::problem::Problem,
    ground::{Ground, Patch},
};

/// A search for destinations alone reserves so many blocks at first, and more as it goes.
const FIRST_BLOCKS: usize = 64;

/// The most blocks that searches from `seeds` cells enter within `limit`.
pub(super) fn blocks_within(ground: &Ground, tiling: Tiling, seeds: usize, limit: f64) -> usize {
    // A corner is half a cell from its own cell's centre, and the seam may cut a block in two.
    let steps = ground.steps_within(limit) + f64::from(u8::from(ground.has_corners()));
    let ends = 2 + usize::from(ground.wraps());
    let span = |block: usize, city: usize| {
        ((2.0 * steps / block as f64) as usize).saturating_add(ends).min(city.div_ceil(block))
    };
    let around = span(tiling.height, tiling.city.rows()) * span(tiling.width, tiling.city.cols());
    let sides = if ground.crossings.is_empty() { 1 } else { 2 };
    seeds.saturating_mul(sides * around).min(tiling.blocks())
}

/// So many blocks, with their slots and their entries in the heap, in lists that grow by doubling.
pub(super) fn of_blocks(
    tiling: Tiling,
    blocks: usize,
    distance_bytes: usize,
    labels: usize,
) -> usize {
    let block = tiling.lattice.places() * bytes_per_place(distance_bytes, labels);
    blocks.min(tiling.blocks()) * (block + 3 * size_of::<Slot<f64>>() + 128)
        + tiling.blocks() * size_of::<u32>()
}

/// What a thread holds for its visits, if it keeps so many blocks' costs loaded.
pub(super) fn of_scratch(ground: &Ground, tiling: Tiling, loaded: usize) -> usize {
    loaded * Patch::memory(ground, tiling.lattice)
        + tiling.lattice.places() * queue::BYTES_PER_PLACE
        + (4 << 10)
}

/// The blocks that [`of_search`] is for.
pub(super) fn first_blocks(problem: &Problem, tiling: Tiling) -> usize {
    let most =
        blocks_within(&problem.ground, tiling, problem.station_count(), problem.distance_limit);
    if problem.window.cells() == 0 {
        most.min(FIRST_BLOCKS + problem.station_count())
    } else {
        most
    }
}

pub(crate) fn of_search(problem: &Problem, labels: usize) -> usize {
    let tiling = Tiling::new(&problem.ground, problem.tuning.block_side);
    of_search_in(problem, labels, tiling, first_blocks(problem, tiling))
}

/// For a search that enters so many blocks.
pub(super) fn of_search_in(
    problem: &Problem,
    labels: usize,
    tiling: Tiling,
    blocks: usize,
) -> usize {
    let (blocks, lattice) = (blocks.min(tiling.blocks()), tiling.lattice);
    let distance_bytes = if problem.counts_steps() { size_of::<u32>() } else { size_of::<f64>() };
    let round = blocks.div_ceil(4).min(MAX_ROUND);
    // A place of the rim takes a few offers in each layer, in lists that grow by doubling.
    let rim = 2 * (tiling.height + lattice.cols()) * if lattice.has_corners { 3 } else { 1 };
    let outbox = 8 * labels.max(1) * rim * size_of::<Offer<f64>>();
    let threads = if round > 1 { rayon::current_num_threads().min(round) } else { 1 };
    // A route is a byte a step, in a list that grows by doubling.
    let route = usize::from(problem.output.routes) * 2 * blocks * lattice.places();
    of_blocks(tiling, blocks, distance_bytes, labels)
        + round * outbox
        + threads * (of_scratch(&problem.ground, tiling, 1) + outbox)
        + route
}
