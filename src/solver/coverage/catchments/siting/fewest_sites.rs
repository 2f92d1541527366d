//! Set covering, in whole or in part: a bisection on the number of sites.
//!
//! All the trials share one root. Its prices bound the cost of any number of sets, so each ascent
//! rules out many numbers at once, and starts where the last one ended.

use super::{
    bisection::{self, Trials},
    branch::{self, ROOT_PACE, Spare},
    effort::Effort,
    greedy,
    incumbent::{self, Aim, Incumbent, Stake},
    interchange,
    lagrangian::{self, Ascent},
    node::Node,
};
use crate::Result;

pub(super) struct FewestSites<'a> {
    /// Its sets are the candidates, in order.
    root: Node,
    /// The most that a choice may cost.
    allowed: f64,
    /// The cost with no site.
    total: f64,
    grain: f64,
    spare: Spare<'a>,
    /// The fewest so far that cost no more than is allowed.
    pub(super) best: Vec<u32>,
    /// No fewer than this do.
    pub(super) bound: usize,
}

impl<'a> FewestSites<'a> {
    /// All of the root's sets together must cost nothing.
    pub(super) fn search(
        mut root: Node,
        (allowed, max_gap): (f64, f64),
        spare: Spare<'a>,
        effort: &mut Effort,
    ) -> Result<Self> {
        root.compact(effort)?;
        let allowed = root.simplify_weights(allowed);
        let (total, grain) = (root.cost_of(&root.caps), incumbent::grain(&root, effort)?);
        let bound = usize::from(total > allowed);
        let best = root.free.clone();
        let mut search = Self { root, allowed, total, grain, spare, best, bound };
        search.complete(&[], effort)?;
        search.root.prices = search.root.paid(&search.best[..search.best.len() / 2], effort)?;
        let steps = search.root.pass_steps();
        bisection::narrow(&mut search, max_gap, steps, effort)?;
        Ok(search)
    }

    /// Adds to `chosen` until it costs no more than is allowed, drops any that are then needless,
    /// and keeps that if it is the best so far.
    fn complete(&mut self, chosen: &[u32], effort: &mut Effort) -> Result<()> {
        let mut node = self.root.clone();
        node.needed = node.free.len();
        chosen.iter().for_each(|&index| node.open(index));
        node.retain(&self.others(chosen));
        let all = [chosen, &greedy::choose_until(&node, self.allowed, effort)?].concat();
        let sites = greedy::drop_until(&self.root, &all, (0, self.allowed), effort)?;
        if sites.len() < self.best.len() {
            self.best = sites;
        }
        Ok(())
    }

    /// For each set, whether it is not among `chosen`.
    fn others(&self, chosen: &[u32]) -> Vec<bool> {
        let mut is_other = vec![true; self.root.free.len()];
        chosen.iter().for_each(|&index| is_other[index as usize] = false);
        is_other
    }

    /// The best so far, cut down to as many as the root needs and improved by swaps.
    fn first_choice(&self, effort: &mut Effort) -> Result<Incumbent> {
        let root = &self.root;
        let mut chosen = greedy::drop_until(root, &self.best, (root.needed, f64::MAX), effort)?;
        let is_other = self.others(&chosen);
        let mut others = root.free.clone();
        others.retain(|&index| is_other[index as usize]);
        interchange::improve(root, &mut chosen, &mut others, effort)?;
        let (stake, aim) = (Stake::SavingFrom(self.total), Aim::AtMost(self.allowed));
        Ok(Incumbent::new(root.finish(&chosen, effort)?, stake, aim, self.grain))
    }

    /// Improves the root's prices while that is quick, and rules out each number that they can.
    fn raise_bound(&mut self, incumbent: &Incumbent, effort: &mut Effort) -> Result<()> {
        let ((iterations, pace), target) = (ROOT_PACE, incumbent.best.cost);
        loop {
            // Beyond what rules this number out, a higher bound rules out more.
            let ascent = Ascent { target, enough: target, iterations };
            let mut relaxation = lagrangian::ascend(&mut self.root, &ascent, effort)?;
            relaxation.savings.sort_unstable_by(|a, b| b.total_cmp(a));
            effort.spend(32 * relaxation.savings.len())?;
            let mut cost = self.root.cost_of(&self.root.prices);
            let ruled_out = relaxation.savings.iter().take_while(|&saving| {
                let is_ruled_out = incumbent.rules_out(cost);
                cost -= saving;
                is_ruled_out
            });
            self.bound = self.bound.max(ruled_out.count());
            let is_closing = target - relaxation.bound < pace * (target - relaxation.start);
            if !is_closing || self.bound > self.root.needed || effort.is_exhausted() {
                return Ok(());
            }
        }
    }
}

impl Trials for FewestSites<'_> {
    fn range(&self) -> (f64, f64) {
        (self.bound as f64, self.best.len() as f64)
    }

    fn between(low: f64, high: f64) -> f64 {
        low.midpoint(high).floor()
    }

    fn attempt(&mut self, count: f64, effort: &mut Effort) -> Result<f64> {
        self.root.needed = count as usize;
        let mut found = self.first_choice(effort)?;
        if found.best.cost > self.allowed {
            self.raise_bound(&found, effort)?;
        }
        if found.best.cost > self.allowed && self.bound <= self.root.needed {
            found = branch::improve(self.root.clone(), found, self.spare, effort)?;
            if found.best.cost > self.allowed && found.is_proved() {
                self.bound = self.root.needed + 1;
            }
        }
        self.complete(&found.best.sites, effort)?;
        Ok(count + 1.0)
    }
}
