//! Mending a flow by merging trees, smallest first.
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
//! Two trees that both have an excess can pass it back and forth for ever. So each node lets only
//! a few merges in unchecked. After that, a tree enters there only if its excess cancels a
//! shortfall or arrives whole, and otherwise the two are searched, and raised, as one group.

use super::{Draft, Sign, queue::Queue};
use crate::{
    Error, Result,
    solver::stones::{
        network::{Link, Network},
        tabulate,
    },
};

/// The parent of a root.
const NONE: u32 = u32::MAX;

/// Mends the draft until it is balanced, and says so, or until `effort` is spent.
pub(super) fn mend<N: Network>(draft: &mut Draft<N>, effort: u64) -> Result<bool> {
    let nodes = draft.network.nodes();
    let mut forest = Forest::new(draft)?;
    let allowance = effort * (nodes as u64 + 256);
    let (most_steps, most_splits) = (200 * allowance, 40 * allowance / 100);
    let mut done = true;
    while let Some((root, class)) = forest.queue.pop() {
        if forest.steps > most_steps || forest.splits > most_splits || forest.search == u32::MAX {
            done = false;
            break;
        }
        forest.draft.control.check()?;
        forest.serve(root, class)?;
    }
    Ok(done)
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    /// The edge to the parent.
    edge: u32,
    /// The nodes in its subtree.
    size: i32,
    /// The latest search that found it to be in the group.
    search: u32,
}

/// Where a tree's excess leaves it.
#[derive(Clone, Copy)]
struct Exit {
    node: usize,
    /// `None` if the node has room itself.
    link: Option<Link>,
}

enum Found {
    Exit(Exit),
    /// The tree lost branches or outgrew its class, so the search proves nothing.
    Changed,
    Closed,
}

/// What lies across an edge.
enum Across {
    /// The group that is being searched.
    Group,
    /// A tree of this size that has nothing to give or take.
    Balanced(i32),
    /// A tree that the excess may enter.
    Open,
}

struct Forest<'a, 'b, N> {
    draft: &'a mut Draft<'b, N>,
    nodes: Vec<Node>,
    queue: Queue,
    /// The merges that have entered at each node.
    entries: Vec<u8>,
    trust: u8,
    /// The number of the current search.
    search: u32,
    /// The roots of the trees in the group, and their nodes in all.
    group: Vec<u32>,
    group_size: i32,
    /// The group's nodes so far, each after its parent.
    visited: Vec<u32>,
    /// What each node's subtree has gained in this search, not yet added to its size.
    gains: Vec<i32>,
    steps: u64,
    splits: u64,
}

impl<'a, 'b, N: Network> Forest<'a, 'b, N> {
    fn new(draft: &'a mut Draft<'b, N>) -> Result<Self> {
        let count = draft.network.nodes();
        let mut queue = Queue::new(count);
        let nodes = tabulate(count, draft.control, |node| {
            if draft.imbalance(node).is_some() {
                queue.push(node, 0);
            }
            Node { parent: NONE, edge: 0, size: 1, search: 0 }
        })?;
        Ok(Self {
            draft,
            nodes,
            queue,
            entries: vec![0; count],
            trust: 16,
            search: 0,
            group: Vec::with_capacity(count),
            group_size: 0,
            visited: Vec::with_capacity(count),
            gains: vec![0; count],
            steps: 0,
            splits: 0,
        })
    }

    #[inline]
    fn enqueue(&mut self, root: usize) {
        self.queue.push(root, self.nodes[root].size.ilog2());
    }

    /// Takes one step for the tree at `first`, or defers it if that would mean searching more
    /// nodes than its `class` allows.
    #[inline]
    fn serve(&mut self, first: usize, class: u32) -> Result<()> {
        let Node { parent: NONE, size, .. } = self.nodes[first] else { return Ok(()) };
        let Some(sign) = self.draft.imbalance(first) else { return Ok(()) };
        let most = 2 << class;
        self.search += 1;
        self.visited.clear();
        self.group.clear();
        self.group_size = 0;
        self.join_group(first, size);
        let mut searched = 0;
        while let Some(&root) = self.group.get(searched) {
            if self.group_size >= most {
                self.queue.push(first, self.group_size.ilog2());
                return Ok(());
            }
            searched += 1;
            let root = root as usize;
            match self.search_tree(root, sign, most)? {
                Found::Closed => continue,
                Found::Changed => {}
                Found::Exit(exit) => self.merge(root, exit, sign)?,
            }
            if self.nodes[first].parent == NONE {
                self.queue.push(
                    first,
                    self.nodes[first].size.ilog2().max(if root == first { 0 } else { class }),
                );
            }
            return Ok(());
        }
        self.raise(sign)?;
        self.queue.push(first, class);
        Ok(())
    }

    #[inline]
    fn join_group(&mut self, root: usize, size: i32) {
        self.group.push(root as u32);
        self.group_size += size;
        self.nodes[root].search = self.search;
    }

    #[inline]
    fn visit(&mut self, node: usize) {
        self.nodes[node].search = self.search;
        self.visited.push(node as u32);
    }

    /// Searches outward from `root` for the nearest exit. On the way it takes in balanced trees,
    /// and cuts off branches that no stone can enter.
    #[inline]
    fn search_tree(&mut self, root: usize, sign: Sign, most: i32) -> Result<Found> {
        let network = self.draft.network;
        let excess = self.draft.excess(root, sign);
        let start = self.visited.len();
        self.visit(root);
        let (mut found, mut is_resized, mut next) = (Found::Closed, false, start);
        while let Some(&node) = self.visited.get(next) {
            self.draft.control.check()?;
            let node = node as usize;
            next += 1;
            if self.draft.excess(node, sign) < 0 {
                found = Found::Exit(Exit { node, link: None });
                break;
            }
            let (mut widest, mut is_outgrown) = (0, false);
            for link in network.links(node) {
                let to = link.to as usize;
                let capacity = self.draft.capacity(node, link, sign);
                if self.nodes[to].parent == node as u32 {
                    if capacity > 0 {
                        self.visit(to);
                    } else {
                        (self.nodes[to].parent, self.nodes[to].search) = (NONE, 0);
                        self.gain(node, -self.nodes[to].size);
                        is_resized = true;
                        if widest == 0 {
                            found = Found::Changed;
                        }
                    }
                    continue;
                }
                // An edge that will carry a lot is the least likely to split later.
                let moving = self.draft.flow.moving[link.edge as usize];
                let width = capacity.min(moving.saturating_add(excess));
                if width <= widest || self.nodes[to].search == self.search {
                    continue;
                }
                match self.look_across(node, link, excess, sign)? {
                    Across::Group => {}
                    Across::Balanced(size) => {
                        self.hang(to, node as u32, link.edge, size)?;
                        self.gain(node, size);
                        self.visit(to);
                        (is_resized, is_outgrown) = (true, self.group_size >= most);
                    }
                    Across::Open => {
                        (widest, found) = (width, Found::Exit(Exit { node, link: Some(link) }));
                    }
                }
            }
            if widest > 0 {
                break;
            } else if is_outgrown {
                found = Found::Changed;
                break;
            }
        }
        self.steps += 4 * (next - start) as u64;
        if is_resized {
            self.add_gains(start)?;
        }
        Ok(found)
    }

    #[inline]
    fn gain(&mut self, node: usize, size: i32) {
        self.gains[node] += size;
        self.group_size += size;
    }

    /// Brings sizes up to date for the tree that was visited from `start` on.
    fn add_gains(&mut self, start: usize) -> Result<()> {
        for &node in self.visited[start..].iter().rev() {
            self.draft.control.check()?;
            let gain = std::mem::take(&mut self.gains[node as usize]);
            let node = &mut self.nodes[node as usize];
            node.size += gain;
            if node.parent != NONE {
                self.gains[node.parent as usize] += gain;
            }
        }
        Ok(())
    }

    /// Climbs from the far end of `link` until it is clear which tree that is.
    #[inline]
    fn look_across(&mut self, node: usize, link: Link, excess: i64, sign: Sign) -> Result<Across> {
        let entry = link.to as usize;
        let is_trusted = self.entries[entry] < self.trust;
        // A subtree as large as the whole group cannot be part of it.
        let too_large = if is_trusted { self.group_size } else { i32::MAX };
        let mut top = entry;
        while self.nodes[top].search != self.search {
            let Node { parent, size, .. } = self.nodes[top];
            if parent == NONE {
                let theirs = self.draft.excess(top, sign);
                if theirs == 0 {
                    return Ok(Across::Balanced(size));
                } else if theirs < 0
                    || is_trusted
                    || self.arrives_whole(node, link, excess, sign)?
                {
                    return Ok(Across::Open);
                }
                self.join_group(top, size);
            } else if size >= too_large {
                return Ok(Across::Open);
            } else {
                self.draft.control.check()?;
                self.steps += 1;
                top = parent as usize;
            }
        }
        let mut below = entry;
        while below != top {
            self.draft.control.check()?;
            self.nodes[below].search = self.search;
            below = self.nodes[below].parent as usize;
        }
        Ok(Across::Group)
    }

    /// Whether `excess` can go down to `node`, across `link` and up to the root there.
    #[cold]
    fn arrives_whole(&mut self, node: usize, link: Link, excess: i64, sign: Sign) -> Result<bool> {
        for (mut node, sign) in [(link.to as usize, sign), (node, -sign)] {
            while let Node { parent: parent @ ..NONE, edge, .. } = self.nodes[node] {
                self.draft.control.check()?;
                self.steps += 1;
                let is_uphill = self.draft.fall(node, parent as usize, sign) < 0;
                if is_uphill && self.draft.flow.moving[edge as usize] < excess {
                    return Ok(false);
                }
                node = parent as usize;
            }
        }
        Ok(self.draft.capacity(node, link, sign) >= excess)
    }

    /// Turns a tree of `size` nodes so that `node` is its top, and gives that a `parent`.
    #[inline]
    fn hang(&mut self, mut node: usize, mut parent: u32, mut edge: u32, size: i32) -> Result<()> {
        let mut below = 0;
        loop {
            self.draft.control.check()?;
            let old = self.nodes[node];
            self.nodes[node] = Node { parent, edge, size: size - below, ..old };
            if old.parent == NONE {
                return Ok(());
            }
            (parent, edge, below, node) = (node as u32, old.edge, old.size, old.parent as usize);
        }
    }

    /// Hangs the tree at `root` from its `exit`, and pushes its excess as far up as it will go.
    #[inline]
    fn merge(&mut self, root: usize, exit: Exit, sign: Sign) -> Result<()> {
        let size = self.nodes[root].size;
        let (entry, edge) = exit.link.map_or((NONE, 0), |link| (link.to, link.edge));
        self.hang(exit.node, entry, edge, size)?;
        if let Some(entries) = self.entries.get_mut(entry as usize) {
            *entries = entries.saturating_add(1);
        }

        let mut stones = self.draft.excess(root, sign);
        self.draft.held[root] -= i64::from(sign) * stones;
        let (mut node, mut gain, mut steps) = (root, 0, 0);
        loop {
            self.draft.control.check()?;
            steps += 1;
            gain += if node as u32 == entry { size } else { 0 };
            self.nodes[node].size += gain;
            let Node { parent: parent @ ..NONE, edge, size, .. } = self.nodes[node] else { break };
            let way = i64::from(self.draft.fall(node, parent as usize, sign) >> 31 | 1);
            let moving = &mut self.draft.flow.moving[edge as usize];
            *moving += way * stones;
            if *moving < 0 {
                let stuck = -std::mem::take(moving);
                stones -= stuck;
                self.draft.held[node] += i64::from(sign) * stuck;
                self.nodes[node].parent = NONE;
                gain -= size;
                self.splits += 1;
                self.enqueue(node);
            }
            node = parent as usize;
        }
        self.steps += steps;
        self.draft.held[node] += i64::from(sign) * stones;
        self.enqueue(node);
        Ok(())
    }

    /// Raises a group that has no exit until an edge out of it is tight or a node has room.
    fn raise(&mut self, sign: Sign) -> Result<()> {
        let mut rise = i32::MAX;
        for &node in &self.visited {
            self.draft.control.check()?;
            let node = node as usize;
            rise = rise.min(self.draft.rise_to_room(node, sign).unwrap_or(i32::MAX));
            for link in self.draft.network.links(node) {
                if self.nodes[link.to as usize].search != self.search {
                    rise = rise.min(link.length - self.draft.fall(node, link.to as usize, sign));
                }
            }
        }
        if rise == i32::MAX {
            return Err(Error::Internal("stones have nowhere to go".into()));
        }
        for &node in &self.visited {
            self.draft.control.check()?;
            self.draft.flow.potentials[node as usize] += sign * rise;
        }
        Ok(())
    }
}
