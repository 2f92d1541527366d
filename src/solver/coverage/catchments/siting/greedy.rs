//! The greedy choice, with stale savings in a heap (Minoux 1978).

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, binary_heap::PeekMut},
};

use super::{effort::Effort, node::Node, savings::savings};
use crate::{Result, solver::coverage::catchments::sets::RunningSums};

/// There has to be a first choice, so it may go past the limit of steps by this many passes over
/// the sets. Real maps need a few dozen. After that, stale savings are taken as they are.
const SPARE_PASSES: u64 = 256;

/// As many sets as the node needs.
pub(super) fn choose(node: &Node, effort: &mut Effort) -> Result<Vec<u32>> {
    choose_until(node, f64::NEG_INFINITY, effort)
}

/// Opens the set that saves most, again and again, but no more once the cost is at most `allowed`.
/// A set's saving never rises as others open, so one that is still the greatest when it is brought
/// up to date is the greatest of all.
pub(super) fn choose_until(node: &Node, allowed: f64, effort: &mut Effort) -> Result<Vec<u32>> {
    let (mut paid, mut sums, start) = (node.caps.clone(), RunningSums::default(), effort.spent());
    let mut cost = node.constant + sums.fill(&paid);
    let drift = 1e-9 * cost;
    effort.spend(paid.len())?;
    let first = savings(&node.instance.sets, &node.free, (&paid, &sums), effort)?;
    let patience = start + SPARE_PASSES * (effort.spent() - start);

    // Savings are never negative, so they are in the order of their bits.
    let entry = |saving: f64, set: u32, as_of: usize| (saving.abs().to_bits(), Reverse(set), as_of);
    let mut heap: BinaryHeap<_> =
        first.into_iter().zip(&node.free).map(|(saving, &set)| entry(saving, set, 0)).collect();
    let mut chosen = Vec::new();
    // The running sums are renewed once going without them has cost as much as that does.
    let (mut sums_as_of, mut steps_without) = (0, 0);
    while chosen.len() < node.needed
        && cost > allowed
        && let Some((_, Reverse(index), as_of)) = heap.pop()
    {
        let set = node.set(index);
        if as_of == chosen.len() || effort.is_exhausted() && effort.spent() > patience {
            cost -= set.saving(&paid);
            set.serve(&mut paid);
            if cost <= allowed + drift {
                cost = node.cost_of(&paid);
                effort.spend(paid.len())?;
            }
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

/// The reverse, for sets with no costs: closes the one of `chosen` that is missed least, again and
/// again, while more than `count` are open and the cost would stay at most `allowed`.
pub(super) fn drop_until(
    node: &Node,
    chosen: &[u32],
    (count, allowed): (usize, f64),
    effort: &mut Effort,
) -> Result<Vec<u32>> {
    let mut cost = node.finish(chosen, effort)?.cost;
    // For each client, the number of open sets that hold it.
    let mut depths = vec![0_u32; node.caps.len()];
    let count_in = |index: u32, depths: &mut [u32], change: i32| {
        let set = node.set(index);
        set.update(depths, set.span(), |depth, _| *depth = depth.wrapping_add_signed(change));
    };
    chosen.iter().for_each(|&index| count_in(index, &mut depths, 1));
    // A set's loss never falls as others close, and losses are in the order of their bits.
    let mut heap: BinaryHeap<_> = chosen.iter().map(|&index| Reverse((0, index))).collect();
    while heap.len() > count
        && let Some(mut least) = heap.peek_mut()
    {
        let (Reverse((stale, index)), mut loss) = (*least, 0.0_f64);
        node.set(index).for_each(&depths, |client, &depth, _| {
            loss += if depth == 1 { node.caps[client] } else { 0.0 };
        });
        effort.spend(2 * node.set(index).steps())?;
        if loss.to_bits() != stale {
            *least = Reverse((loss.to_bits(), index));
        } else if cost + loss <= allowed {
            PeekMut::pop(least);
            count_in(index, &mut depths, -1);
            cost += loss;
        } else {
            break;
        }
    }
    let mut kept: Vec<_> = heap.into_iter().map(|Reverse((_, index))| index).collect();
    kept.sort_unstable();
    Ok(kept)
}
