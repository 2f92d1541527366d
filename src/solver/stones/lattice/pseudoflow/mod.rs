//! Repairing a flow by pseudoflow: merging trees, smallest first.
//!
//! The nodes form a forest of tight edges, in which only roots are unbalanced; at first each node
//! is a tree. A tree with an excess looks for an edge that can take it to another tree, hangs
//! itself from that edge, and pushes the excess up to the new root. Where an edge on the way
//! cannot take it all, the tree splits there and the rest stays behind, as in Hochbaum's
//! pseudoflow (Operations Research 56, 2008). A tree with no way out raises its potentials until
//! one opens.
//!
//! Because small trees go first, errors cancel among neighbours before paths grow long, and a
//! large tree is seldom searched.
//!
//! A large network is split in two, and each half is repaired by a thread of its own, while it is in
//! cache, until its trees are a good part of it. The cut follows from the network alone, and so the
//! flow is the same on any number of threads.

mod forest;
mod queue;
mod trees;

pub(super) use self::forest::Budget;
use self::{
    forest::{Forest, Work},
    trees::Trees,
};
use super::{flow::PartialFlow, network::Network};
use crate::Result;

/// Trees of this many classes are merged a patch of nodes at a time.
const PATCH_CLASSES: u32 = 7;
/// A half is left when its trees would fill this share of the largest square in it.
const TREES_PER_SQUARE: usize = 4;

/// Repairs the flow until it is balanced, and says so, or until the `budget` is spent.
pub(super) fn repair<N: Network>(partial: &mut PartialFlow<N>, budget: Budget) -> Result<bool> {
    let (nodes, control) = (partial.network.nodes(), partial.control);
    let (_, lasted) =
        Trees::with(nodes, control, |trees| merge(partial, trees, budget, u32::BITS))?;
    Ok(lasted)
}

/// Merges the trees of the lowest `classes`. Gives the work, and whether the budget lasted.
fn merge<N: Network>(
    partial: &mut PartialFlow<N>,
    mut trees: Trees,
    budget: Budget,
    classes: u32,
) -> Result<(Work, bool)> {
    let network = partial.network;
    let (mut work, mut patch_classes) = (Work::default(), PATCH_CLASSES);
    if let Some(halves) = network.split(partial.control)? {
        let merge_half = |mut partial: PartialFlow<N>, trees| {
            let classes = (partial.network.square() / TREES_PER_SQUARE).max(1).ilog2();
            merge(&mut partial, trees, budget, classes)
        };
        let ([upper, lower], [upper_trees, lower_trees]) =
            (partial.split(&halves), trees.split(halves[0].nodes()));
        let (upper, lower) =
            rayon::join(|| merge_half(upper, upper_trees), || merge_half(lower, lower_trees));
        (work, patch_classes) = (upper?.0 + lower?.0, 0);
        trees.join(halves[0].nodes(), halves[0].edges());
    }
    let mut forest = Forest::new(partial, trees, budget, work);
    for patch in network.patches() {
        forest.enqueue(patch)?;
        if !forest.serve_classes(patch_classes)? {
            return Ok((forest.work, false));
        }
    }
    let lasted = forest.serve_classes(classes)?;
    Ok((forest.work, lasted))
}
