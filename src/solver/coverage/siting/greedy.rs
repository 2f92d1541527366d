//! The greedy choice, with stale savings in a heap (Minoux 1978).

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{
    effort::Effort,
    node::Node,
    sets::{RunningSums, savings},
};
use crate::Result;

/// There has to be a first choice, so it may go past the limit of steps by this many passes over
/// the sets. Real maps need a few dozen. After that, stale savings are taken as they are.
const SPARE_PASSES: u64 = 256;

/// Opens the set that saves most, again and again. A set's saving never rises as others open, so
/// one that is still the greatest when it is brought up to date is the greatest of all.
pub(super) fn choose(node: &Node, effort: &mut Effort) -> Result<Vec<u32>> {
    let (mut paid, mut sums, start) = (node.caps.clone(), RunningSums::default(), effort.spent());
    sums.fill(&paid);
    effort.spend(paid.len())?;
    let first = savings(&node.instance.sets, &node.free, (&paid, &sums), effort)?;
    let patience = start + SPARE_PASSES * (effort.spent() - start);

    // Savings are never negative, so they are in the order of their bits.
    let entry = |saving: f64, set: u32, as_of: usize| (saving.abs().to_bits(), Reverse(set), as_of);
    let mut heap: BinaryHeap<_> =
        first.into_iter().zip(&node.free).map(|(saving, &set)| entry(saving, set, 0)).collect();
    let mut chosen = Vec::with_capacity(node.needed);
    // The running sums are renewed once going without them has cost as much as that does.
    let (mut sums_as_of, mut steps_without) = (0, 0);
    while chosen.len() < node.needed
        && let Some((_, Reverse(index), as_of)) = heap.pop()
    {
        let set = node.set(index);
        if as_of == chosen.len() || effort.is_exhausted() && effort.spent() > patience {
            set.serve(&mut paid);
            chosen.push(index);
            steps_without = 0;
            effort.spend(set.steps())?;
            continue;
        }
        if sums_as_of != chosen.len() && steps_without > paid.len() {
            sums.fill(&paid);
            sums_as_of = chosen.len();
            effort.spend(paid.len())?;
        }
        let (saving, steps) = if sums_as_of == chosen.len() {
            (set.quick_saving(&paid, &sums), set.stored_steps())
        } else {
            (set.saving(&paid), set.steps())
        };
        steps_without += steps - set.stored_steps();
        effort.spend(steps)?;
        heap.push(entry(saving, index, chosen.len()));
    }
    Ok(chosen)
}
