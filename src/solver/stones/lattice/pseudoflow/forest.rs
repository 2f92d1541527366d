//! The forest of one network, and the steps that merge, split and raise its trees.
//!
//! Two trees that both have an excess can pass it back and forth for ever. So each node lets only
//! a few merges in on trust. After that, a tree enters there only if its excess meets a shortfall
//! or arrives whole. Otherwise the two are searched, and raised, as one *group*.

use std::{hint::select_unpredictable, ops::Add};

use super::{
    queue::Queue,
    trees::{Branch, NONE, Trees},
};
use crate::{
    Error, Result,
    solver::stones::lattice::{
        flow::{PartialFlow, Sign},
        network::{Link, Network},
    },
};

/// The merges that each node lets in on trust.
const TRUSTED_MERGES: u8 = 16;

/// How much work to do before giving up, for each node.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// Steps along paths. Searching a node counts as [`STEPS_PER_VISIT`].
    pub(crate) steps: u64,
    /// Splits of trees. Many of them are the sign of a poor start.
    pub(crate) splits: f64,
}

const STEPS_PER_VISIT: u64 = 4;

/// The same two, for all nodes together.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    steps: u64,
    splits: u64,
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { steps: self.steps + other.steps, splits: self.splits + other.splits }
    }
}

/// Where a tree's excess leaves it.
#[derive(Clone, Copy)]
struct Exit {
    node: u32,
    /// The node and edge that it leaves by; the node is [`NONE`] if the excess is to stay here.
    onto: (u32, u32),
}

/// How the search of a tree ended.
enum Found {
    Exit(Exit),
    /// The tree lost branches or outgrew its class, so the search proves nothing.
    Changed,
    Closed,
}

/// What lies across an edge.
enum Across {
    Group,
    /// A tree of this size that has nothing to give or take.
    Balanced(i32),
    /// A tree that the excess may enter.
    Open,
}

pub(super) struct Forest<'a, 'b, 'c, N> {
    partial: &'a mut PartialFlow<'b, N>,
    trees: Trees<'c>,
    /// The roots that may be unbalanced. A tree's class is the logarithm of its size.
    queue: Queue,
    /// The merges that have entered at each node.
    entries: Vec<u8>,
    /// The number of the current search, and of the latest to find each node in its group.
    search: u32,
    searches: Vec<u32>,
    /// The roots of the trees in the group, and their nodes in all.
    group: Vec<u32>,
    group_size: i32,
    /// The group's nodes so far, each after its parent.
    visited: Vec<u32>,
    /// What each node's subtree has gained in this search, not yet added to its size.
    gains: Vec<i32>,
    /// The work so far, and the most that the budget allows.
    pub(super) work: Work,
    most: Work,
}

impl<'a, 'b, 'c, N: Network> Forest<'a, 'b, 'c, N> {
    pub(super) fn new(
        partial: &'a mut PartialFlow<'b, N>,
        trees: Trees<'c>,
        budget: Budget,
        work: Work,
    ) -> Self {
        let nodes = partial.network.nodes();
        // A small network gets more than its share, since finishing it is quicker than changing over.
        let share = nodes.max(256);
        Self {
            trees,
            partial,
            queue: Queue::new(nodes),
            entries: vec![0; nodes],
            search: 0,
            searches: vec![0; nodes],
            group: Vec::with_capacity(nodes),
            group_size: 0,
            visited: Vec::with_capacity(nodes),
            gains: vec![0; nodes],
            work,
            most: Work {
                steps: budget.steps * share as u64,
                splits: (budget.splits * share as f64) as u64,
            },
        }
    }

    /// Lets those of `nodes` wait that are the roots of unbalanced trees.
    pub(super) fn enqueue(&mut self, mut nodes: impl Iterator<Item = usize>) -> Result<()> {
        nodes.try_for_each(|node| {
            if self.trees.parents[node] == NONE && self.partial.imbalance(node).is_some() {
                self.queue.push(node, self.trees.size(node).ilog2());
            }
            self.partial.control.check()
        })
    }

    /// Serves trees until none waits in the lowest `classes`, and says so, or the budget is spent.
    pub(super) fn serve_classes(&mut self, classes: u32) -> Result<bool> {
        while let Some((root, class)) = self.queue.pop(classes) {
            if self.work.steps > self.most.steps
                || self.work.splits > self.most.splits
                || self.search == u32::MAX
            {
                return Ok(false);
            }
            self.partial.control.check()?;
            self.serve(root, class)?;
        }
        Ok(true)
    }

    /// Takes one step for the tree at `root`, or defers it if that would mean searching more nodes
    /// than its `class` allows.
    #[inline(always)]
    fn serve(&mut self, root: usize, class: u32) -> Result<()> {
        // A root on a cut may be best off crossing it, so it waits for the whole network.
        if self.trees.parents[root] != NONE || self.partial.network.is_on_cut(root) {
            return Ok(());
        }
        let size = self.trees.size(root);
        if size >= 2 << class {
            self.queue.push(root, size.ilog2());
            return Ok(());
        }
        let Some(sign) = self.partial.imbalance(root) else { return Ok(()) };
        if size == 1
            && let Some(exit) = self.exit_of_one(root, sign)
        {
            return self.merge(root, exit, sign);
        }
        self.serve_group(root, class, sign)
    }

    /// The exit of a lone node, if it needs no search. Most merges are of this kind.
    #[inline(always)]
    fn exit_of_one(&self, node: usize, sign: Sign) -> Option<Exit> {
        let excess = self.partial.excess(node, sign);
        let (mut widest, mut onto) = (0, (NONE, 0));
        for link in self.partial.network.links(node) {
            let width = self.partial.width(node, link, excess, sign);
            onto = select_unpredictable(width > widest, (link.to, link.edge), onto);
            widest = widest.max(width);
        }
        (*self.entries.get(onto.0 as usize)? < TRUSTED_MERGES)
            .then_some(Exit { node: node as u32, onto })
    }

    #[inline(never)]
    fn serve_group(&mut self, first: usize, class: u32, sign: Sign) -> Result<()> {
        let too_large = 2 << class;
        self.search += 1;
        self.visited.clear();
        self.group.clear();
        self.group_size = 0;
        self.join_group(first);
        let mut searched = 0;
        while let Some(&root) = self.group.get(searched) {
            if self.group_size >= too_large {
                self.queue.push(first, self.group_size.ilog2());
                return Ok(());
            }
            searched += 1;
            match self.search_tree(root as usize, sign, too_large)? {
                Found::Closed => continue,
                Found::Changed => {}
                Found::Exit(exit) => self.merge(root as usize, exit, sign)?,
            }
            if self.trees.parents[first] == NONE {
                self.queue.push(first, self.trees.size(first).ilog2());
            }
            return Ok(());
        }
        // What lies beyond a cut is not known here, so nothing beside it can be raised.
        if self.visited.iter().any(|&node| self.partial.network.is_on_cut(node as usize)) {
            return Ok(());
        }
        self.queue.push(first, class);
        self.raise_group(sign)
    }

    #[inline(always)]
    fn join_group(&mut self, root: usize) {
        self.group.push(root as u32);
        self.group_size += self.trees.size(root);
        self.searches[root] = self.search;
    }

    #[inline(always)]
    fn visit(&mut self, node: usize) {
        self.searches[node] = self.search;
        self.visited.push(node as u32);
    }

    /// Searches outward from `root` for the nearest exit. On the way it takes in balanced trees,
    /// and cuts off branches that no stone can enter.
    #[inline(always)]
    fn search_tree(&mut self, root: usize, sign: Sign, too_large: i32) -> Result<Found> {
        let (network, control) = (self.partial.network, self.partial.control);
        let excess = self.partial.excess(root, sign);
        let start = self.visited.len();
        self.visit(root);
        let (mut exit, mut next) = (None, start);
        let (mut is_cut, mut is_grown, mut is_outgrown) = (false, false, false);
        while exit.is_none()
            && !is_outgrown
            && let Some(&node) = self.visited.get(next)
        {
            control.check()?;
            next += 1;
            if self.partial.excess(node as usize, sign) < 0 {
                exit = Some(Exit { node, onto: (NONE, 0) });
                break;
            }
            let mut widest = 0;
            for link in network.links(node as usize) {
                let to = link.to as usize;
                let is_child = self.trees.parents[to] == node;
                let width = self.partial.width(node as usize, link, excess, sign);
                if is_child && width > 0 {
                    self.visit(to);
                } else if is_child {
                    (self.trees.parents[to], self.searches[to]) = (NONE, 0);
                    self.gain(node, -self.trees.size(to));
                    is_cut = true;
                } else if (width > widest) & (self.searches[to] != self.search) {
                    match self.look_across(node as usize, link, excess, sign)? {
                        Across::Group => {}
                        Across::Open => {
                            (widest, exit) =
                                (width, Some(Exit { node, onto: (link.to, link.edge) }))
                        }
                        // The exit may lead into this very tree, which would then close a cycle.
                        Across::Balanced(_) if exit.is_some() => {}
                        Across::Balanced(size) => {
                            self.trees.hang(link.to, (node, link.edge), size, control)?;
                            self.gain(node, size);
                            self.visit(to);
                            (is_grown, is_outgrown) = (true, self.group_size >= too_large);
                        }
                    }
                }
            }
        }
        self.work.steps += STEPS_PER_VISIT * (next - start) as u64;
        if is_cut || is_grown {
            self.add_gains(start)?;
        }
        Ok(exit.map_or(
            if is_cut || is_outgrown { Found::Changed } else { Found::Closed },
            Found::Exit,
        ))
    }

    #[inline(always)]
    fn gain(&mut self, node: u32, size: i32) {
        self.gains[node as usize] += size;
        self.group_size += size;
    }

    /// Brings sizes up to date for the tree that was visited from `start` on.
    fn add_gains(&mut self, start: usize) -> Result<()> {
        for &node in self.visited[start..].iter().rev() {
            self.partial.control.check()?;
            let gain = std::mem::take(&mut self.gains[node as usize]);
            self.trees.branches[node as usize].size += gain;
            if let Some(above) = self.gains.get_mut(self.trees.parents[node as usize] as usize) {
                *above += gain;
            }
        }
        Ok(())
    }

    /// Climbs from the far end of `link` until it is clear which tree that is.
    #[inline(always)]
    fn look_across(&mut self, node: usize, link: Link, excess: i64, sign: Sign) -> Result<Across> {
        let entry = link.to as usize;
        let is_trusted = self.entries[entry] < TRUSTED_MERGES;
        // A subtree as large as the whole group cannot be part of it.
        let too_large = if is_trusted { self.group_size } else { i32::MAX };
        let mut top = entry;
        while self.searches[top] != self.search {
            let (parent, size) = (self.trees.parents[top], self.trees.size(top));
            if parent == NONE {
                let theirs = self.partial.excess(top, sign);
                if theirs == 0 {
                    return Ok(Across::Balanced(size));
                } else if theirs < 0
                    || is_trusted
                    || self.arrives_whole(node, link, excess, sign)?
                {
                    return Ok(Across::Open);
                }
                self.join_group(top);
            } else if size >= too_large {
                return Ok(Across::Open);
            } else {
                self.partial.control.check()?;
                self.work.steps += 1;
                top = parent as usize;
            }
        }
        let mut below = entry;
        while below != top {
            self.partial.control.check()?;
            self.searches[below] = self.search;
            below = self.trees.parents[below] as usize;
        }
        Ok(Across::Group)
    }

    /// Whether `excess` can go down to `node`, across `link` and up to the root there.
    #[cold]
    fn arrives_whole(&mut self, node: usize, link: Link, excess: i64, sign: Sign) -> Result<bool> {
        for (mut node, sign) in [(link.to as usize, sign), (node, -sign)] {
            while self.trees.parents[node] != NONE {
                let parent = self.trees.parents[node];
                self.partial.control.check()?;
                self.work.steps += 1;
                let moving = self.partial.moving[self.trees.branches[node].edge as usize];
                if self.partial.fall(node, parent as usize, sign) < 0 && moving < excess {
                    return Ok(false);
                }
                node = parent as usize;
            }
        }
        Ok(self.partial.width(node, link, excess, sign) >= excess)
    }

    /// Hangs the tree at `root` from its `exit`, and pushes its excess as far up as it will go.
    #[inline(always)]
    fn merge(&mut self, root: usize, exit: Exit, sign: Sign) -> Result<()> {
        let (control, entry) = (self.partial.control, exit.onto.0 as usize);
        let (size, mut stones) = (self.trees.size(root), self.partial.excess(root, sign));
        self.trees.hang(exit.node, exit.onto, size, control)?;
        if let Some(entries) = self.entries.get_mut(entry) {
            *entries = entries.saturating_add(1);
        }

        let PartialFlow { potentials, moving, held, .. } = &mut *self.partial;
        let parents = &mut self.trees.parents[..];
        let (branches, potentials) =
            (&mut self.trees.branches[..parents.len()], &potentials[..parents.len()]);
        let moving = &mut moving[..];
        held[root] -= i64::from(sign) * stones;
        let (mut node, mut gain, mut steps) = (root, 0, 0);
        loop {
            control.check()?;
            steps += 1;
            gain += if node == entry { size } else { 0 };
            branches[node].size += gain;
            let (Branch { edge, size }, parent) = (branches[node], parents[node] as usize);
            let Some(&above) = potentials.get(parent) else { break };
            let is_uphill = (potentials[node] < above) == (sign > 0);
            let moving = &mut moving[edge as usize];
            *moving += select_unpredictable(is_uphill, -stones, stones);
            if *moving < 0 {
                let stuck = -std::mem::take(moving);
                (stones, gain, parents[node]) = (stones - stuck, gain - size, NONE);
                held[node] += i64::from(sign) * stuck;
                self.queue.push(node, size.ilog2());
                self.work.splits += 1;
            }
            node = parent;
        }
        held[node] += i64::from(sign) * stones;
        self.queue.push(node, branches[node].size.ilog2());
        self.work.steps += steps;
        Ok(())
    }

    /// Raises a group that has no exit until an edge out of it is tight or a node has room.
    fn raise_group(&mut self, sign: Sign) -> Result<()> {
        let mut rise = i32::MAX;
        for &node in &self.visited {
            self.partial.control.check()?;
            let node = node as usize;
            rise = rise.min(self.partial.rise_to_room(node, sign).unwrap_or(i32::MAX));
            for link in self.partial.network.links(node) {
                if self.searches[link.to as usize] != self.search {
                    rise = rise.min(link.length - self.partial.fall(node, link.to as usize, sign));
                }
            }
        }
        if rise == i32::MAX {
            return Err(Error::Internal("stones have nowhere to go".into()));
        }
        for &node in &self.visited {
            self.partial.control.check()?;
            self.partial.potentials[node as usize] += sign * rise;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solver::{
        Control,
        stones::{
            lattice::{
                halves::Halves,
                multiscale::{Effort, cheapest},
                supplies::Instance,
            },
            samples::{instance_of, noise},
        },
    };

    /// A tree that is hung from itself usually splits again by luck, but leaves its sizes wrong.
    #[test]
    fn every_step_leaves_trees_of_their_stated_sizes() {
        let control = Control::new();
        for (seed, divisor) in (0..).zip([300, 600].repeat(100)) {
            let mut instance = instance_of(&noise(seed, (9, 11), 0, 0.0));
            // Small counts make many balanced trees, and a coarse flow makes edges of many widths.
            let Instance { lattice, supplies } = &mut instance;
            supplies.surplus.iter_mut().for_each(|surplus| *surplus /= divisor);
            supplies.surplus[0] -= supplies.surplus.iter().sum::<i64>();
            let halves = Halves::new(lattice, supplies, &control).unwrap();
            let coarse = cheapest(&halves.lattice, &halves.supplies, Effort::Unlimited, &control)
                .unwrap()
                .unwrap();
            let mut flow = halves.refine(lattice, coarse, &control).unwrap();
            let check = |mut forest: Forest<_>| {
                forest.enqueue(0..99)?;
                while let Some((root, class)) = forest.queue.pop(u32::BITS) {
                    forest.serve(root, class)?;
                    let mut sizes = [1; 99];
                    for (node, &parent) in forest.trees.parents.iter().enumerate() {
                        if parent != NONE {
                            sizes[parent as usize] += forest.trees.size(node);
                        }
                    }
                    let stated = std::array::from_fn(|node| forest.trees.size(node));
                    assert_eq!(sizes, stated, "seed {seed}");
                }
                Ok(())
            };
            let budget = Budget { steps: 0, splits: 0.0 };
            PartialFlow::with(&*lattice, supplies, &mut flow, &control, |partial| {
                Trees::with(99, &control, |trees| {
                    check(Forest::new(partial, trees, budget, Work::default()))
                })
            })
            .unwrap();
        }
    }
}
