//! p-center, in whole or in part: a bisection on the radius, over sets that hold distances.

use rayon::prelude::*;

use super::{
    bisection::{self, Trials},
    branch::{self, Spare},
    effort::Effort,
    incumbent::{Aim, Stake},
    model::{Model, Question},
    node::Node,
};
use crate::{
    Result,
    solver::coverage::{
        catchments::sets::{CoverSet, SetBuilder},
        problem::with_slack,
    },
};

pub(super) struct LeastRadius<'a> {
    model: &'a Model,
    /// By client, its distance from the stations that there are.
    old: Vec<f64>,
    /// No value is greater.
    radius: f64,
    count: usize,
    /// The most weight that may be beyond a choice's value.
    allowed: f64,
    spare: Spare<'a>,
    /// The best choice so far, with its value.
    pub(super) best: (Vec<u32>, f64),
    /// No choice has a lower value.
    pub(super) bound: f64,
}

impl<'a> LeastRadius<'a> {
    pub(super) fn search(
        (question, model): (Question, &'a Model),
        (count, allowed, max_gap): (usize, f64, f64),
        spare: Spare<'a>,
        effort: &mut Effort,
    ) -> Result<Self> {
        let Question { radius, old, .. } = question;
        let old = model.cells.iter().map(|&cell| old[cell as usize]).collect();
        let best = (Vec::new(), f64::INFINITY);
        let mut search = Self { model, old, radius, count, allowed, spare, best, bound: 0.0 };
        let all: Vec<_> = (0..model.sets.len() as u32).collect();
        search.bound = search.value(&all, effort)?;
        // If the sites cannot bring enough within the radius, this choice stays, and covers much.
        let steps = model.sets.iter().map(CoverSet::stored_steps).sum::<usize>();
        let steps = steps + 4 * model.caps.len();
        effort.lend(16 * steps as u64, |effort| search.attempt(with_slack(radius), effort))?;
        bisection::narrow(&mut search, max_gap, steps / 8, effort)?;
        Ok(search)
    }

    /// The least distance that leaves no more weight beyond it than is allowed.
    pub(super) fn value(&self, sites: &[u32], effort: &mut Effort) -> Result<f64> {
        let mut distances = self.old.clone();
        for set in sites.iter().map(|&site| &self.model.sets[site as usize]) {
            set.serve(&mut distances);
            effort.spend(set.steps())?;
        }
        let mut clients: Vec<_> = distances.into_iter().zip(self.model.caps.clone()).collect();
        clients.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.total_cmp(&b.1)));
        effort.spend(32 * clients.len())?;
        let mut beyond = 0.0;
        let first_needed = clients.iter().find(|(_, cap)| {
            beyond += cap;
            beyond > self.allowed
        });
        Ok(first_needed.map_or(0.0, |(distance, _)| distance.min(self.radius)))
    }

    /// The covering at `radius`, and the least distance beyond that.
    fn covering(&self, radius: f64, effort: &mut Effort) -> Result<(Node, f64)> {
        let (Model { sets, weights, caps, .. }, old) = (self.model, &self.old[..]);
        let (control, growth) = (effort.control, self.spare.growth);
        let cut = |builder: &mut SetBuilder, set: &CoverSet| {
            control.check()?;
            let mut next = f64::INFINITY;
            set.for_each(old, |client, _, distance| match distance <= radius {
                true => builder.push_run(client as u32..client as u32 + 1),
                false => next = next.min(distance),
            });
            let set = builder.take();
            growth.add(set.bytes()).map(|()| (set, next))
        };
        effort.spend(sets.iter().map(CoverSet::steps).sum::<usize>() + old.len())?;
        let (sets, nexts): (Vec<_>, Vec<_>) =
            sets.par_iter().map_init(SetBuilder::default, cut).collect::<Result<_>>()?;
        let beyond = old.iter().copied().filter(|&distance| distance > radius);
        let next = beyond.chain(nexts).fold(self.radius, f64::min);
        let caps = caps.iter().zip(old).map(|(&cap, &old)| if old <= radius { 0.0 } else { cap });
        Ok((Node::root(sets, weights.clone(), caps.collect(), self.count), next))
    }
}

impl Trials for LeastRadius<'_> {
    fn range(&self) -> (f64, f64) {
        (self.bound, self.best.1)
    }

    fn between(low: f64, high: f64) -> f64 {
        low.midpoint(high).min(high.next_down())
    }

    fn attempt(&mut self, radius: f64, effort: &mut Effort) -> Result<f64> {
        let (mut root, next) = self.covering(radius, effort)?;
        let (bytes, mut allowed) = (root.free_bytes(), self.allowed);
        if radius < self.radius {
            root.compact(effort)?;
            allowed = root.simplify_weights(allowed);
        }
        let terms = (Stake::SavingFrom(root.cost_of(&root.caps)), Aim::AtMost(allowed));
        let found = branch::solve(root, terms, self.spare, effort)?;
        self.spare.growth.remove(bytes);

        let mut value = self.value(&found.best.sites, effort)?;
        if found.best.cost <= allowed {
            // The two sums of the weight beyond could differ by rounding.
            value = value.min(radius);
        } else if found.is_proved() {
            self.bound = next;
        }
        if value < self.best.1 {
            self.best = (found.best.sites, value);
        }
        self.bound = self.bound.min(self.best.1);
        Ok(next)
    }
}
