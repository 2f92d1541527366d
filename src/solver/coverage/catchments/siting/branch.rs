//! Branch and bound, with sets fixed by their reduced costs.
//!
//! A dive opens one doubtful set after another until its node is ruled out, and leaves each
//! branch without that set to wait. The next dive starts from the least bound that waits.

use std::rc::Rc;

use super::{
    effort::Effort,
    greedy,
    incumbent::{self, Aim, Incumbent, Stake},
    lagrangian::{self, Ascent, Relaxation, greatest_first},
    node::Node,
    rounding, sifting,
};
use crate::{Result, solver::coverage::catchments::growth::Growth};

/// The iterations of an ascent, and the part of the gap that it may leave and still earn another.
pub(super) const ROOT_PACE: (usize, f64) = (60, 0.9);
const BRANCH_PACE: (usize, f64) = (30, 0.7);
/// The most rounds of sifting, and the iterations in each.
const SIFTING: (usize, usize) = (12, 20);
/// A branch's prices start with at least this step, however settled they were.
const BRANCH_STEP: f64 = 0.03;
/// The part of all steps that goes to rounding.
const ROUNDING_PART: f64 = 0.2;
/// The most roundings of one relaxation.
const ROUNDINGS: usize = 16;
/// The share at which a set is best to branch on. It is below a half because opening a set raises
/// the bound far more than dropping it does.
const DOUBTFUL_SHARE: f64 = 0.3;

/// What the search may hold beside the root's sets: waiting nodes, and smaller copies of the sets.
#[derive(Clone, Copy)]
pub(super) struct Spare<'a> {
    /// The most that it may. The answer depends on this alone, and not on what is reserved.
    pub(super) bytes: usize,
    pub(super) growth: &'a Growth,
}

/// Searches until the gap is closed or the effort is spent.
pub(super) fn solve(
    mut root: Node,
    (stake, aim): (Stake, Aim),
    spare: Spare,
    effort: &mut Effort,
) -> Result<Incumbent> {
    let grain = incumbent::grain(&root, effort)?;
    root.compact(effort)?;
    let chosen = greedy::choose(&root, effort)?;
    let first = root.finish(&chosen, effort)?;
    root.prices = root.paid(&chosen, effort)?;
    // In a better choice no client pays this much. A vast radius would otherwise drown the sums.
    root.limit_caps(2.0 * first.cost);
    improve(root, Incumbent::new(first, stake, aim, grain), spare, effort)
}

/// The same from a root that is compact and has prices, and from a first choice.
pub(super) fn improve(
    mut root: Node,
    incumbent: Incumbent,
    spare: Spare,
    effort: &mut Effort,
) -> Result<Incumbent> {
    let mut search = Search {
        incumbent,
        waiting: Vec::new(),
        held: 0,
        room: root.instance.bytes + spare.bytes,
        spare,
        rounding_steps: 0,
    };
    if !root.is_leaf() && sifting::is_worthwhile(&root) {
        search.sift(&mut root, effort)?;
    }
    search.dive(root, effort)?;
    while !effort.is_exhausted()
        && let Some(node) = search.resume()
    {
        effort.spend(4 * search.waiting.len())?;
        search.dive(node, effort)?;
    }
    search.waiting.iter().for_each(|node| search.incumbent.set_aside(node.bound));
    Ok(search.incumbent)
}

struct Search<'a> {
    incumbent: Incumbent,
    waiting: Vec<Node>,
    /// The bytes in those nodes and their instances.
    held: usize,
    /// The most bytes in waiting nodes and in all instances.
    room: usize,
    spare: Spare<'a>,
    rounding_steps: u64,
}

impl Search<'_> {
    /// Takes turns at a bound from all of the root's sets, and an ascent on a few of them.
    fn sift(&mut self, root: &mut Node, effort: &mut Effort) -> Result<()> {
        for round in 0..SIFTING.0 {
            let (target, enough) = (self.incumbent.best.cost, self.incumbent.enough());
            let relaxation =
                lagrangian::ascend(root, &Ascent { target, enough, iterations: 0 }, effort)?;
            root.bound = root.bound.max(relaxation.bound);
            if self.incumbent.rules_out(root.bound) || effort.is_exhausted() {
                break;
            }
            // The first shares are too rough to round.
            if round % 3 == 2 {
                self.round(root, &relaxation, effort)?;
            }
            // A sample's bound is above the true one, so it is no reason to stop short of the target.
            let target = self.incumbent.best.cost;
            let ascent = Ascent { target, enough: target, iterations: SIFTING.1 };
            sifting::ascend(root, &relaxation.savings, &ascent, effort)?;
        }
        Ok(())
    }

    fn dive(&mut self, mut node: Node, effort: &mut Effort) -> Result<()> {
        while !self.incumbent.rules_out(node.bound) {
            if node.is_leaf() {
                self.incumbent.offer(node.finish(&greedy::choose(&node, effort)?, effort)?);
                return Ok(());
            }
            if 2 * node.free_bytes() <= node.instance.set_bytes() && self.can_compact(&node)? {
                node.compact(effort)?;
            }
            let (iterations, pace) = if self.waiting.is_empty() { ROOT_PACE } else { BRANCH_PACE };
            let (target, enough) = (self.incumbent.best.cost, self.incumbent.enough());
            let relaxation =
                lagrangian::ascend(&mut node, &Ascent { target, enough, iterations }, effort)?;
            node.bound = node.bound.max(relaxation.bound);
            if self.incumbent.rules_out(node.bound) || effort.is_exhausted() {
                break;
            }
            self.round(&node, &relaxation, effort)?;

            let free = node.free.len();
            self.fix(&mut node, &relaxation);
            let is_closing = enough - relaxation.bound < pace * (enough - relaxation.start)
                || 2 * node.free.len() < free;
            if !is_closing && !node.is_leaf() && !self.incumbent.rules_out(node.bound) {
                self.branch(&mut node, effort)?;
            }
        }
        self.incumbent.set_aside(node.bound);
        Ok(())
    }

    /// Tries choices near the relaxation's, while that has not had more than its part of the steps.
    fn round(&mut self, node: &Node, relaxation: &Relaxation, effort: &mut Effort) -> Result<()> {
        let (earlier, start) = (self.rounding_steps, effort.spent());
        let is_due = |effort: &Effort| {
            (earlier + effort.spent() - start) as f64 <= ROUNDING_PART * effort.spent() as f64
        };
        if !self.waiting.is_empty() && !is_due(effort) {
            return Ok(());
        }
        let held = self.held + Self::own_bytes(node);
        let mut core = rounding::core(node, &relaxation.savings);
        if !core.has_costs() && self.make_room(held + core.compact_bytes())? {
            core.compact(effort)?;
        }
        for attempt in 0..ROUNDINGS {
            let seed = (attempt > 0).then(|| effort.spent());
            self.incumbent.offer(rounding::round(&core, seed, effort)?);
            if !is_due(effort) || effort.is_exhausted() || self.incumbent.rules_out(node.bound) {
                break;
            }
        }
        self.rounding_steps += effort.spent() - start;
        Ok(())
    }

    /// Drops each set that would be ruled out if it were opened, and opens each that would be if
    /// it were dropped.
    fn fix(&mut self, node: &mut Node, relaxation: &Relaxation) {
        let order = greatest_first(&relaxation.savings, node.needed);
        let saving = |&place: &u32| relaxation.savings[place as usize];
        let last_in = order[..node.needed].iter().map(saving).fold(f64::INFINITY, f64::min);
        let first_out = saving(&order[node.needed]);

        let mut stays_free = vec![true; node.free.len()];
        for (place, &saving) in relaxation.savings.iter().enumerate() {
            let rise = (saving - first_out).max(last_in - saving);
            if rise > 0.0 && self.incumbent.rules_out(relaxation.bound + rise) {
                self.incumbent.set_aside(relaxation.bound + rise);
                stays_free[place] = false;
                if saving > first_out {
                    node.open(node.free[place]);
                }
            }
        }
        node.retain(&stays_free);
    }

    /// Opens the set whose share is most in doubt, weighed by what it could save.
    fn branch(&mut self, node: &mut Node, effort: &mut Effort) -> Result<()> {
        let (mut place, mut greatest) = (0, 0.0);
        for (candidate, (&index, share)) in node.free.iter().zip(&node.shares).enumerate() {
            let doubt = (share / DOUBTFUL_SHARE).min((1.0 - share) / (1.0 - DOUBTFUL_SHARE));
            if doubt > 0.0 {
                let score = doubt * node.set(index).saving(&node.caps);
                effort.spend(node.set(index).steps())?;
                if score > greatest {
                    (place, greatest) = (candidate, score);
                }
            }
        }
        let index = node.free.remove(place);
        node.shares.remove(place);
        node.step = node.step.max(BRANCH_STEP);

        let held = self.held + Self::own_bytes(node);
        if self.make_room(held)? {
            self.waiting.push(node.clone());
            self.held = held;
        } else {
            self.incumbent.set_aside(node.bound);
        }
        node.open(index);
        Ok(())
    }

    /// The waiting node with the least bound. When memory runs short it is the latest, since going
    /// depth first leaves few more to wait.
    fn resume(&mut self) -> Option<Node> {
        let mut place = self.waiting.len().checked_sub(1)?;
        if self.held + self.spare.bytes / 2 <= self.room {
            let bound = |place: usize| self.waiting[place].bound;
            place = (0..place).fold(place, |a, b| if bound(b) < bound(a) { b } else { a });
        }
        let node = self.waiting.remove(place);
        self.held -= Self::own_bytes(&node);
        Some(node)
    }

    /// What `node` adds to the bytes that the waiting nodes hold, as it joins or leaves them.
    fn own_bytes(node: &Node) -> usize {
        node.bytes() + if Rc::strong_count(&node.instance) == 1 { node.instance.bytes } else { 0 }
    }

    /// An instance that no other node shares is compacted in place.
    fn can_compact(&self, node: &Node) -> Result<bool> {
        Ok(Rc::strong_count(&node.instance) == 1
            || self.make_room(self.held + node.compact_bytes())?)
    }

    /// Whether it may hold so many `bytes` in all. If so, they are reserved.
    fn make_room(&self, bytes: usize) -> Result<bool> {
        if bytes <= self.room {
            self.spare.growth.make_room(bytes.saturating_sub(self.room - self.spare.bytes))?;
        }
        Ok(bytes <= self.room)
    }
}
