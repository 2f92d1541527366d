//! The cheapest flow from *givers* to *receivers*, where any pair of them is an arc.
//!
//! The pairs are never stored. The simplex works on a pool of a few arcs for each node; then every
//! pair is priced by a [`KdTree`], those that violate the potentials join the pool, and so on until
//! none does. The first pool holds the children of the pairs that the problem at half the scale
//! used (Schmitzer, Journal of Mathematical Imaging and Vision 56, 2016; Oberman and Ruan, 2015).
//! That of a large problem also holds each node's best partners under the coarse potentials.

use std::ops::Range;

use rayon::prelude::*;

use super::{
    basis::{Basis, Start},
    kd_tree::KdTree,
    network::{Arc, CEILING, Carried, Flow, Node, ROOT},
    point::{Point, plus},
    pricing::Simplex,
    unit_cost::UnitCost,
};
use crate::{
    Result,
    solver::{
        Control,
        blocks::{sort_by_key, tabulate},
    },
};

/// Pairs are priced in doubles, so violations up to this are taken as rounding.
const TOLERANCE: i64 = 1 << 13;

/// The least that any price or move may cost. As it is more than the tolerance, no stone goes round
/// in a circle or is both added and removed.
pub(crate) const LEAST_COST: i64 = 2 * TOLERANCE;

/// No pair violates the optimal potentials by more than this.
pub(crate) const SLACK: i64 = 4 * TOLERANCE;

/// The nodes in a coarse one.
const CHILDREN: usize = 4;

/// A problem with at most this many pairs is solved without a coarser one.
const COARSEST: usize = 64;

/// The most arcs in the pool for each node, and how many are kept when it has no more room.
const POOL: usize = 12;
const KEPT: usize = 6;

/// The most arcs that one pricing adds for a node.
const PARTNERS: usize = 3;

/// A coarse answer is only a start, so it is priced at most this often.
const COARSE_PRICINGS: usize = 4;

/// A problem is large from this many nodes up.
const LARGE: usize = 10_000;

/// The fewest nodes that a thread prices.
const SHARED_PRICING: usize = 512;

pub(crate) struct Pairs {
    pub(crate) unit_cost: UnitCost,
    /// The givers, with a surplus and no room, and then the receivers, with no surplus above 0.
    pub(crate) nodes: Vec<Node>,
    /// By node. Each of the two sides is [arranged](super::kd_tree::arrange).
    pub(crate) points: Vec<Point>,
    pub(crate) givers: usize,
}

impl Pairs {
    /// The cheapest flow. `own` lists each giver and receiver that share a cell.
    pub(crate) fn cheapest(&self, own: &[[u32; 2]], control: &Control) -> Result<Flow> {
        Ok(self.solve(own, usize::MAX, control)?.into_flow())
    }

    /// Whether no pair violates `potentials` by more than [`SLACK`].
    pub(crate) fn is_feasible(&self, potentials: &[i64], control: &Control) -> Result<bool> {
        let mut is_feasible = true;
        self.price(0, potentials, SLACK, control, |_| is_feasible = false)?;
        Ok(is_feasible)
    }

    /// The receivers, weighted by their `potentials`.
    pub(crate) fn receivers(&self, potentials: &[i64], control: &Control) -> Result<KdTree> {
        self.tree(1, potentials, control)
    }

    fn sides(&self) -> [Range<usize>; 2] {
        [0..self.givers, self.givers..self.nodes.len()]
    }

    fn arc(&self, giver: usize, receiver: usize) -> Arc {
        let (from, to) = (self.points[giver], self.points[receiver]);
        let least = if from == to { 0 } else { LEAST_COST };
        let cost = (self.unit_cost.between(from, to) as i64).clamp(least, CEILING);
        Arc { from: giver as u32, to: receiver as u32, cost }
    }

    fn solve(
        &self,
        own: &[[u32; 2]],
        mut pricings: usize,
        control: &Control,
    ) -> Result<Simplex<'_>> {
        let [givers, receivers] = self.sides();
        let mut pool = Vec::with_capacity(POOL * self.nodes.len());
        pool.extend(
            own.iter().map(|&[giver, receiver]| self.arc(giver as usize, receiver as usize)),
        );
        let pairs = givers.len() * receivers.len();
        let is_small = pairs <= COARSEST || givers.len().min(receivers.len()) == 0;
        let basis = if is_small {
            for giver in givers.clone() {
                pool.extend(receivers.clone().map(|receiver| self.arc(giver, receiver)));
            }
            let is_full = vec![false; self.nodes.len()];
            self.basis(&[], &[], is_full, control)?
        } else {
            self.start_from_coarse(&mut pool, control)?
        };

        let mut simplex = Simplex::new(basis);
        // The sides take turns to look for their best partners, the larger first.
        let mut side = usize::from(receivers.len() > givers.len());
        loop {
            simplex.optimize(&pool, control)?;
            if is_small || pricings == 0 {
                return Ok(simplex);
            }
            pricings -= 1;
            let potentials = &simplex.potentials;
            if pool.len() > (POOL - PARTNERS) * self.nodes.len() {
                prune(&mut pool, KEPT * self.nodes.len(), potentials, control)?;
            }
            let before = pool.len();
            self.price(side, potentials, TOLERANCE, control, |arc| {
                if reduced_cost(&arc, potentials) < -TOLERANCE {
                    pool.push(arc);
                }
            })?;
            if pool.len() == before {
                return Ok(simplex);
            }
            side = 1 - side;
        }
    }

    /// One side, weighted so that a cost plus the weights of its two ends is a reduced cost.
    fn tree(&self, side: usize, potentials: &[i64], control: &Control) -> Result<KdTree> {
        let nodes = self.sides()[side].clone();
        let weight = |i: usize| weight(side, potentials[nodes.start + i]);
        KdTree::new(self.unit_cost, &self.points[nodes.clone()], weight, true, control)
    }

    /// Gives `violated` the most violated arcs of each node of `side` that are past `tolerance`.
    fn price(
        &self,
        side: usize,
        potentials: &[i64],
        tolerance: i64,
        control: &Control,
        mut violated: impl FnMut(Arc),
    ) -> Result<()> {
        let (sides, others) = (self.sides(), self.tree(1 - side, potentials, control)?);
        let mut partners = vec![[None; PARTNERS]; sides[side].len()];
        let nodes = partners.par_iter_mut().zip(sides[side].clone());
        nodes.with_min_len(SHARED_PRICING).try_for_each(|(partners, node)| {
            let limit = -weight(side, potentials[node]) - tolerance as f64;
            let found = others.nearest::<PARTNERS>(self.points[node], limit);
            partners
                .iter_mut()
                .zip(found)
                .for_each(|(slot, (other, _))| *slot = Some(other as u32));
            control.check()
        })?;
        for (partners, node) in partners.into_iter().zip(sides[side].clone()) {
            control.check()?;
            for other in partners.into_iter().flatten() {
                let other = sides[1 - side].start + other as usize;
                violated(self.arc(node.min(other), node.max(other)));
            }
        }
        Ok(())
    }

    /// Carries the `coarse` problem's `potentials` to the `children` of its nodes. Each child's
    /// differs as its costs do on the arcs that its parent `used`.
    fn interpolate(
        &self,
        coarse: &Self,
        children: impl Fn(usize) -> Range<usize>,
        potentials: &[i64],
        used: &[Carried],
        control: &Control,
    ) -> Result<Vec<i64>> {
        let mut sums = vec![(0.0, 0.0); self.nodes.len()];
        for &Carried { from, to, amount } in used {
            control.check()?;
            for (own, other, sign) in [(from, to, 1.0), (to, from, -1.0)] {
                let cost = |at| self.unit_cost.between(at, coarse.points[other as usize]);
                let (before, share) = (cost(coarse.points[own as usize]), 1.0 + amount as f64);
                for child in children(own as usize) {
                    sums[child].0 += sign * share * (cost(self.points[child]) - before);
                    sums[child].1 += share;
                }
            }
        }
        let mut fine = vec![0; self.nodes.len()];
        for (parent, potential) in potentials[..coarse.nodes.len()].iter().enumerate() {
            control.check()?;
            for child in children(parent) {
                let change = (sums[child].0 / sums[child].1.max(1.0)) as i64;
                fine[child] = potential + change.clamp(-CEILING, CEILING);
            }
        }
        Ok(fine)
    }

    /// The problem in which each side's nodes are merged, so many at a time.
    fn coarsen(&self, factors: [usize; 2], control: &Control) -> Result<Self> {
        let counts = [0, 1].map(|side| self.sides()[side].len().div_ceil(factors[side]));
        let mut nodes = Vec::with_capacity(counts[0] + counts[1]);
        let mut points = Vec::with_capacity(counts[0] + counts[1]);
        for (side, factor) in self.sides().into_iter().zip(factors) {
            let children = self.nodes[side.clone()].chunks(factor);
            for (children, places) in children.zip(self.points[side].chunks(factor)) {
                control.check()?;
                let (mut node, mut moment, mut mass) = (Node::EMPTY, [0.0; 3], 0.0);
                for (child, at) in children.iter().zip(places) {
                    node.absorb(child);
                    let share = 1.0 + child.surplus.abs() as f64 + child.room as f64;
                    (moment, mass) = (plus(moment, share, *at), mass + share);
                }
                nodes.push(node);
                points.push(moment.map(|moment| moment / mass));
            }
        }
        Ok(Self { unit_cost: self.unit_cost, nodes, points, givers: counts[0] })
    }

    /// Solves the coarse problem, deals each of its flows onto the children of its ends by the
    /// north-west corner rule, and puts all pairs of those children into the `pool`.
    fn start_from_coarse(&self, pool: &mut Vec<Arc>, control: &Control) -> Result<Basis<'_>> {
        let sides = self.sides();
        let larger = sides[0].len().max(sides[1].len());
        let factors = sides.clone().map(|side| if 2 * side.len() > larger { CHILDREN } else { 1 });
        let coarse = self.coarsen(factors, control)?;
        let children = |parent: usize| {
            let side = usize::from(parent >= coarse.givers);
            let start = sides[side].start + (parent - side * coarse.givers) * factors[side];
            start..sides[side].end.min(start + factors[side])
        };
        let is_large = self.nodes.len() >= LARGE;
        let (solved, potentials) = coarse.solve(&[], COARSE_PRICINGS, control)?.into_tree();

        // What each node has yet to give or receive.
        let mut left = tabulate(self.nodes.len(), control, |node| self.nodes[node].surplus.abs())?;
        let (mut is_full, mut roots) = (vec![false; left.len()], Vec::with_capacity(left.len()));
        for parent in coarse.givers..coarse.nodes.len() {
            control.check()?;
            let mut kept = solved.kept(parent);
            for child in children(parent) {
                let share = self.nodes[child].keep(&mut kept);
                left[child] += share;
                is_full[child] = share > 0 && share == self.nodes[child].room;
                if share > 0 && !is_full[child] {
                    roots.push(child as u32);
                }
            }
        }
        let mut used = Vec::with_capacity(coarse.nodes.len());
        used.extend(solved.arcs().filter(|arc| arc.from.max(arc.to) != ROOT));
        let tied = (0..coarse.nodes.len()).filter(|&parent| solved.tie_of(parent).is_some());
        let tied: Vec<_> = tied.map(|parent| children(parent).end as u32 - 1).collect();
        drop(solved);
        used.sort_unstable_by_key(|arc| (arc.from, arc.to));
        if is_large {
            let guess = self.interpolate(&coarse, children, &potentials, &used, control)?;
            for side in 0..2 {
                self.price(side, &guess, -CEILING, control, |arc| pool.push(arc))?;
            }
        }

        let mut forest = Vec::with_capacity(left.len() + used.len());
        let mut cursors = tabulate(coarse.nodes.len(), control, |parent| children(parent).start)?;
        for arc in used {
            control.check()?;
            let (parents, mut amount) = ([arc.from as usize, arc.to as usize], arc.amount);
            for giver in children(parents[0]) {
                pool.extend(children(parents[1]).map(|receiver| self.arc(giver, receiver)));
            }
            loop {
                let [giver, receiver] = parents.map(|parent| cursors[parent]);
                let share = amount.min(left[giver]).min(left[receiver]);
                (left[giver], left[receiver]) = (left[giver] - share, left[receiver] - share);
                amount -= share;
                forest.push(self.arc(giver, receiver));
                // One end moves on at a time, so that the arcs stay connected.
                let is_done = |&parent: &usize| {
                    left[cursors[parent]] == 0 && cursors[parent] + 1 < children(parent).end
                };
                match parents.into_iter().find(is_done) {
                    Some(parent) => cursors[parent] += 1,
                    None => break,
                }
            }
        }
        if is_large {
            sort_by_key(pool, |arc| u64::from(arc.from) << 32 | u64::from(arc.to), control)?;
            pool.dedup_by_key(|arc| (arc.from, arc.to));
        }
        roots.extend((0..left.len() as u32).filter(|&node| left[node as usize] > 0));
        roots.extend(tied);
        self.basis(&forest, &roots, is_full, control)
    }

    fn basis(
        &self,
        forest: &[Arc],
        roots: &[u32],
        is_full: Vec<bool>,
        control: &Control,
    ) -> Result<Basis<'_>> {
        let start = Start { forest, is_two_way: false, tolerance: TOLERANCE, roots, is_full };
        Basis::new(&self.nodes, start, control)
    }
}

fn weight(side: usize, potential: i64) -> f64 {
    (if side == 0 { -potential } else { potential }) as f64
}

#[inline(always)]
fn reduced_cost(arc: &Arc, potentials: &[i64]) -> i64 {
    arc.cost.wrapping_sub(potentials[arc.from as usize]).wrapping_add(potentials[arc.to as usize])
}

/// Keeps the arcs of no cost, and the `count` or so others with the least reduced costs.
fn prune(pool: &mut Vec<Arc>, count: usize, potentials: &[i64], control: &Control) -> Result<()> {
    const SAMPLE: usize = 1024;
    let sample = pool.iter().step_by(pool.len().div_ceil(SAMPLE) | 1);
    let mut sample: Vec<_> = sample.map(|arc| reduced_cost(arc, potentials)).collect();
    let rank = sample.len() * count / pool.len();
    let cut = *sample.select_nth_unstable(rank).1;
    control.check()?;
    let mut spare = count + count / 4;
    pool.retain(|arc| {
        let is_kept = spare > 0 && reduced_cost(arc, potentials) <= cut;
        spare -= usize::from(is_kept);
        is_kept || arc.cost == 0
    });
    Ok(())
}
