//! The Lagrangian bound, raised by the volume algorithm (Barahona and Anbil 2000).
//!
//! Let each client pay any price from 0 to its cap, and let every open set refund what it would
//! save on that price. No client then pays more than it really would. So the sum of the prices,
//! less the greatest savings of as many sets as are needed, is a lower bound on the cost.

use std::mem;

use super::{effort::Effort, node::Node, savings::savings};
use crate::{
    Result,
    solver::{
        coverage::catchments::sets::RunningSums,
        reals::{greatest, least},
    },
};

/// The direction and the shares are running means, over this part of the iterations so far.
const RECENT: f64 = 0.3;
/// The most iterations that they are means over.
const LONGEST_MEAN: f64 = 100.0;
/// What a step's length is multiplied by after a better bound.
const GROWTH: f64 = 1.1;
/// What it is multiplied by after each [`PATIENCE`] trials in a row with none.
const SHRINKAGE: f64 = 0.66;
const PATIENCE: usize = 5;

/// The relaxation at a node's prices.
pub(super) struct Relaxation {
    pub(super) bound: f64,
    /// The bound before the ascent.
    pub(super) start: f64,
    /// Of each of the node's free sets.
    pub(super) savings: Vec<f64>,
}

/// How one ascent is to go.
pub(super) struct Ascent {
    /// The cost of the best choice that is known, which steps aim for.
    pub(super) target: f64,
    /// It stops at this bound, which is at most the target.
    pub(super) enough: f64,
    pub(super) iterations: usize,
}

/// Improves the node's prices. It takes at least one pass, whatever the effort that is left.
pub(super) fn ascend(node: &mut Node, ascent: &Ascent, effort: &mut Effort) -> Result<Relaxation> {
    let mut trial = Trial { prices: node.prices.clone(), ..Trial::default() };
    trial.solve(node, effort)?;
    let savings = mem::take(&mut trial.savings);
    let mut best = Relaxation { bound: trial.bound, start: trial.bound, savings };
    let (mut subgradient, mut failures) = (vec![0.0; node.caps.len()], 0);
    for _ in 0..ascent.iterations {
        if best.bound >= ascent.enough || effort.is_exhausted() {
            break;
        }
        let part = 1.0 / (1.0 + RECENT * node.iterations as f64).min(LONGEST_MEAN);
        node.iterations += 1;
        node.shares.iter_mut().for_each(|share| *share *= 1.0 - part);
        trial.order[..node.needed].iter().for_each(|&place| node.shares[place as usize] += part);
        trial.subgradient(node, &mut subgradient, effort)?;
        let norm = deflect(node, &subgradient, part);

        let length = node.step * (ascent.target - best.bound) / norm;
        trial.step_from(node, if length.is_finite() { length } else { 0.0 });
        trial.solve(node, effort)?;
        if trial.bound > best.bound {
            (best.bound, best.savings) = (trial.bound, mem::take(&mut trial.savings));
            node.prices.copy_from_slice(&trial.prices);
            (node.step, failures) = ((node.step * GROWTH).min(2.0), 0);
        } else {
            failures += 1;
            if failures % PATIENCE == 0 {
                node.step *= SHRINKAGE;
            }
        }
    }
    Ok(best)
}

/// Mixes a `part` of the subgradient into the node's direction. Returns the direction's weighted
/// square, over the clients whose prices are free to follow it.
fn deflect(node: &mut Node, subgradient: &[f64], part: f64) -> f64 {
    let clients = node.prices.iter().zip(&node.caps).zip(&node.instance.weights);
    let slopes = node.direction.iter_mut().zip(subgradient);
    let mut norm = 0.0;
    for ((slope, new), ((&price, &cap), weight)) in slopes.zip(clients) {
        *slope += part * (new - *slope);
        let is_free = (*slope > 0.0) & (price < cap) | (*slope < 0.0) & (price > 0.0);
        norm += f64::from(u8::from(is_free)) * *slope * *slope * weight;
    }
    norm
}

/// The places of `values`, with the `count` greatest first and then the next greatest. A tie goes
/// to the earlier place.
pub(super) fn greatest_first(values: &[f64], count: usize) -> Vec<u32> {
    let mut order: Vec<u32> = (0..values.len() as u32).collect();
    if count < order.len() {
        order.select_nth_unstable_by(count, |&a, &b| {
            values[b as usize].total_cmp(&values[a as usize]).then(a.cmp(&b))
        });
    }
    // What is summed in this order must not depend on how the selection is implemented.
    order[..count].sort_unstable();
    order
}

/// The relaxation at some prices.
#[derive(Default)]
struct Trial {
    prices: Vec<f64>,
    sums: RunningSums,
    savings: Vec<f64>,
    /// Places among the free sets, with those that the relaxation opens first.
    order: Vec<u32>,
    bound: f64,
}

impl Trial {
    /// A client's price moves in proportion to its weight, so that merging changes nothing.
    fn step_from(&mut self, node: &Node, length: f64) {
        let limits = node.instance.weights.iter().zip(&node.caps);
        let moves = node.prices.iter().zip(&node.direction).zip(limits);
        for (new, ((price, slope), (weight, &cap))) in self.prices.iter_mut().zip(moves) {
            *new = least(greatest(price + length * slope * weight, 0.0), cap);
        }
    }

    fn solve(&mut self, node: &Node, effort: &mut Effort) -> Result<()> {
        let total = self.sums.fill(&self.prices);
        self.savings =
            savings(&node.instance.sets, &node.free, (&self.prices, &self.sums), effort)?;
        self.order = greatest_first(&self.savings, node.needed);
        let opened = self.order[..node.needed].iter();
        let refunds: f64 = opened.map(|&place| self.savings[place as usize]).sum();
        self.bound = node.constant + (total - refunds);
        effort.spend(4 * self.prices.len() + 8 * self.order.len() + 256)
    }

    /// For each client, 1 less the number of opened sets that would serve it at its price.
    fn subgradient(&self, node: &Node, slopes: &mut [f64], effort: &mut Effort) -> Result<()> {
        slopes.fill(1.0);
        for &place in &self.order[..node.needed] {
            let set = node.set(node.free[place as usize]);
            set.count_served(&self.prices, slopes);
            effort.spend(set.steps())?;
        }
        Ok(())
    }
}
