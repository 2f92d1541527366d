//! Finds good prices cheaply where there are far more sets than are needed.
//!
//! Neighbouring candidates have nearly the same set, so prices that suit a fair sample of them
//! nearly suit all. A bound from a sample proves nothing: only its prices are kept.

use super::{
    effort::Effort,
    lagrangian::{self, Ascent, greatest_first},
    node::Node,
};
use crate::{Result, solver::coverage::catchments::random::split_mix};

/// One set in this many is taken at random, and as many for their savings.
const THINNING: usize = 20;

/// Whether passes over the sets are most of an ascent's work, and a sample would still have a few
/// sets for each that is needed.
pub(super) fn is_worthwhile(node: &Node) -> bool {
    node.has_costs() && node.free.len() >= 3 * THINNING * node.needed
}

/// Improves the node's prices on the sets that have a share or the greatest `savings`, and some more.
pub(super) fn ascend(
    node: &mut Node,
    savings: &[f64],
    ascent: &Ascent,
    effort: &mut Effort,
) -> Result<()> {
    let is_drawn = |set: u32| split_mix(set.into()).is_multiple_of(THINNING as u64);
    let sets = node.free.iter().zip(&node.shares);
    let mut kept: Vec<_> = sets.map(|(&set, &share)| share > 1e-3 || is_drawn(set)).collect();
    let count = savings.len() / THINNING;
    for &place in &greatest_first(savings, count)[..count] {
        kept[place as usize] = true;
    }
    let free = node.free.clone();
    node.retain(&kept);
    lagrangian::ascend(node, ascent, effort)?;
    let mut shares = std::mem::take(&mut node.shares).into_iter();
    node.shares =
        kept.iter().map(|&kept| kept.then(|| shares.next()).flatten().unwrap_or(0.0)).collect();
    node.free = free;
    Ok(())
}
