//! The most memory that a search takes.

use super::{
    block::{Offer, bytes_per_place},
    blocks::Slot,
    rounds::MAX_ROUND,
    steps,
    tiling::Tiling,
    visit,
};
use crate::solver::{coverage::problem::Problem, ground::Ground};

/// The most blocks that searches from `seeds` cells enter within `limit`.
pub(super) fn blocks_within(ground: &Ground, tiling: Tiling, seeds: usize, limit: f64) -> usize {
    let steps = ground.steps_within(limit);
    let span = |block: usize, city: usize| {
        ((2.0 * steps / block as f64) as usize).saturating_add(2).min(city.div_ceil(block))
    };
    let around = span(tiling.height, tiling.city.rows()) * span(tiling.width, tiling.city.cols());
    seeds.saturating_mul(around).min(tiling.blocks())
}

/// So many blocks, with their slots and their entries in the heap, in lists that grow by doubling.
pub(super) fn of_blocks(
    tiling: Tiling,
    blocks: usize,
    distance_bytes: usize,
    labels: usize,
) -> usize {
    let block = tiling.places() * bytes_per_place(distance_bytes, labels);
    blocks.min(tiling.blocks()) * (block + 3 * size_of::<Slot<f64>>() + 128)
        + tiling.blocks() * size_of::<u32>()
}

pub(crate) fn of_search(problem: &Problem, labels: usize) -> usize {
    let tiling = Tiling::new(problem.shape(), problem.tuning.block_side);
    let blocks =
        blocks_within(&problem.ground, tiling, problem.station_count(), problem.distance_limit);
    let distance_bytes = if problem.counts_steps() { size_of::<u32>() } else { size_of::<f64>() };
    let round = blocks.div_ceil(4).min(MAX_ROUND);
    // A cell of the rim takes a few offers in each layer, in lists that grow by doubling.
    let outbox =
        8 * labels.max(1) * (tiling.height + tiling.stride()) * 2 * size_of::<Offer<f64>>();
    let threads = if round > 1 { rayon::current_num_threads().min(round) } else { 1 };
    let scratch = tiling.places() * (steps::BYTES_PER_PLACE + visit::BYTES_PER_PLACE) + (4 << 10);
    // A route is a byte a step, in a list that grows by doubling.
    let route = usize::from(problem.output.routes) * 2 * blocks * tiling.places();
    of_blocks(tiling, blocks, distance_bytes, labels)
        + round * outbox
        + threads * (scratch + outbox)
        + route
}
