//! Turns the relaxation into choices: rounds its shares, and then swaps among the promising sets.

use super::{
    effort::Effort,
    interchange,
    lagrangian::greatest_first,
    node::{Node, Selection},
};
use crate::{Result, solver::coverage::catchments::random::split_mix};

/// A set with more than this share is promising, whatever it saves.
const LEAST_SHARE: f64 = 0.01;
/// The most that is added to a share at random before it is rounded.
const NOISE: f64 = 0.4;

/// The node with only its promising sets free: those with a share, or the greatest `savings`.
pub(super) fn core(node: &Node, savings: &[f64]) -> Node {
    let count = (3 * node.needed + 32).min(savings.len());
    let mut is_promising: Vec<_> = node.shares.iter().map(|&share| share > LEAST_SHARE).collect();
    for &place in &greatest_first(savings, count)[..count] {
        is_promising[place as usize] = true;
    }
    let mut core = node.clone();
    core.retain(&is_promising);
    core
}

/// Opens the sets with the greatest shares, after noise if there is a `seed`, and improves that.
pub(super) fn round(core: &Node, seed: Option<u64>, effort: &mut Effort) -> Result<Selection> {
    let noise = |set: u32| {
        let draw = |seed| split_mix(split_mix(seed) ^ u64::from(set)) as f64 / u64::MAX as f64;
        NOISE * seed.map_or(0.0, draw)
    };
    let shares = core.free.iter().zip(&core.shares);
    let mut ranked: Vec<_> = shares.map(|(&set, share)| (share + noise(set), set)).collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut sets: Vec<u32> = ranked.iter().map(|&(_, set)| set).collect();
    effort.spend(32 * sets.len())?;
    let (chosen, others) = sets.split_at_mut(core.needed);
    interchange::improve(core, chosen, others, effort)?;
    core.finish(chosen, effort)
}
