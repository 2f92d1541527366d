//! The network simplex's spanning tree and its pivots.
//!
//! The tree is *strongly feasible* (Cunningham, Mathematical Programming 11, 1976): every node can
//! send something to the root. So degenerate pivots, which here are very many, never cycle.
//!
//! The usual pivot updates the potentials of the subtree that it moves, and on a grid that is
//! nearly all of the time. This tree keeps no potentials. A pivot finds its arc's reduced cost by
//! adding up the cycle, which it has to walk anyway, and so needs only each node's parent.

use std::cmp::Ordering;

use super::{
    cost::Cost,
    network::{Arc, Carried, Node, ROOT},
};
use crate::{
    Result,
    solver::{
        Control,
        blocks::{blocks, tabulate},
    },
};

/// The root's parent, and that of a node that is not yet in the tree.
const NONE: u32 = u32::MAX;

/// The capacity of every arc but those into a node's room.
const UNLIMITED: u64 = u64::MAX;

/// How much more a node's arc to its parent can carry each way.
#[derive(Clone, Copy, Default)]
struct Residual {
    up: u64,
    down: u64,
}

impl Residual {
    /// Of an unlimited arc that carries `amount` up, or down if that is negative.
    fn carrying(amount: i64) -> Self {
        let down = if amount >= 0 { amount as u64 } else { UNLIMITED - amount.unsigned_abs() };
        Self { up: UNLIMITED - down, down }
    }

    fn reversed(self) -> Self {
        Self { up: self.down, down: self.up }
    }
}

/// A guess at the optimal tree. Any guess will do.
pub(super) struct Start<'a, C = i64> {
    pub(super) forest: &'a [Arc<C>],
    /// Whether arcs may be taken against their direction too, at the same cost.
    pub(super) is_two_way: bool,
    /// An arc between two nodes will enter only if it is violated by more than this.
    pub(super) tolerance: C,
    /// The nodes that hang from the root, the surest first.
    pub(super) roots: &'a [u32],
    /// The nodes that have room and fill it.
    pub(super) is_full: Vec<bool>,
}

/// The arc by which a node hangs from the root.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tie {
    Room,
    Add,
    Remove,
}

pub(super) struct Basis<'a, C = i64> {
    pub(super) nodes: &'a [Node<C>],
    pub(super) is_two_way: bool,
    pub(super) tolerance: C,
    /// These three are by node, and then the root's. A climb waits only for the parents, which stay
    /// in the cache best by themselves.
    parents: Vec<u32>,
    /// When a climb last passed the node.
    marks: Vec<u32>,
    /// The node's potential less its parent's: their arc's cost, negated if the arc points down.
    rises: Vec<C>,
    residuals: Vec<Residual>,
    /// Whether the arc into the node's room is outside the tree, at its upper bound.
    pub(super) is_full: Vec<bool>,
    /// Later than every mark.
    clock: u32,
    /// The nodes passed in climbing from the two ends of an arc.
    trails: [Vec<u32>; 2],
    /// The trail that the latest pivot turned over, how much of it, and the node above that.
    turned: Option<(usize, usize, u32)>,
    /// Every node. Each came after its parent when potentials were last computed.
    order: Vec<u32>,
}

impl<'a, C: Cost> Basis<'a, C> {
    /// The tree nearest to `start` that is strongly feasible.
    pub(super) fn new(nodes: &'a [Node<C>], start: Start<C>, control: &Control) -> Result<Self> {
        let count = nodes.len();
        let mut basis = Self {
            nodes,
            is_two_way: start.is_two_way,
            tolerance: start.tolerance,
            parents: tabulate(count + 1, control, |_| NONE)?,
            marks: vec![0; count + 1],
            rises: tabulate(count + 1, control, |_| C::ZERO)?,
            residuals: tabulate(count, control, |_| Residual::default())?,
            is_full: start.is_full,
            clock: 1,
            trails: [vec![0; count + 2], vec![0; count + 2]],
            turned: None,
            order: Vec::with_capacity(count),
        };
        let arcs = basis.span(start.forest, start.roots, control)?;

        // From the leaves up, each node passes its balance to its parent, or else to the root.
        let mut balances = tabulate(count, control, |node| {
            let Node { surplus, room, .. } = nodes[node];
            surplus - if basis.is_full[node] { room } else { 0 }
        })?;
        for index in (0..count).rev() {
            control.check()?;
            let node = basis.order[index] as usize;
            let (balance, parent) = (balances[node], basis.parents[node] as usize);
            match start.forest.get(arcs[node] as usize) {
                Some(arc) if start.is_two_way || (arc.from as usize == node) == (balance >= 0) => {
                    basis.rises[node] = if balance >= 0 { arc.cost } else { -arc.cost };
                    basis.residuals[node] = Residual::carrying(balance);
                    balances[parent] += balance;
                }
                _ => basis.tie(node, balance),
            }
        }
        Ok(basis)
    }

    /// Sets the parents and the order by searching the `forest`, and gives each node's arc in it.
    fn span(&mut self, forest: &[Arc<C>], roots: &[u32], control: &Control) -> Result<Vec<u32>> {
        // Each node's arcs form a list, threaded through their two ends.
        let (mut first, mut next) = (vec![NONE; self.nodes.len()], vec![NONE; 2 * forest.len()]);
        for (number, arc) in forest.iter().enumerate() {
            control.check()?;
            for (end, node) in [(2 * number, arc.from), (2 * number + 1, arc.to)] {
                next[end] = std::mem::replace(&mut first[node as usize], end as u32);
            }
        }
        let (mut arcs, mut visited) = (vec![NONE; self.nodes.len()], 0);
        for root in roots.iter().copied().chain(0..self.root()) {
            if self.parents[root as usize] == NONE {
                self.parents[root as usize] = self.root();
                self.order.push(root);
            }
            while let Some(&node) = self.order.get(visited) {
                control.check()?;
                visited += 1;
                let mut end = first[node as usize];
                while let Some(arc) = forest.get(end as usize / 2) {
                    let other = arc.from ^ arc.to ^ node;
                    if self.parents[other as usize] == NONE {
                        (self.parents[other as usize], arcs[other as usize]) = (node, end / 2);
                        self.order.push(other);
                    }
                    end = next[end as usize];
                }
            }
        }
        Ok(arcs)
    }

    /// Hangs `node` from the root, by the arc that suits its `balance`.
    fn tie(&mut self, node: usize, balance: i64) {
        let Node { room, add, remove, .. } = self.nodes[node];
        let held = balance + if self.is_full[node] { room } else { 0 };
        self.is_full[node] = room > 0 && held >= room;
        self.parents[node] = self.root();
        (self.rises[node], self.residuals[node]) = if held < 0 {
            (-add.min(C::ARTIFICIAL), Residual::carrying(held))
        } else if held < room {
            (C::ZERO, Residual { up: (room - held) as u64, down: held as u64 })
        } else {
            (remove.min(C::ARTIFICIAL), Residual::carrying(held - room))
        };
    }

    pub(super) fn root(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// A time later than every mark, from which `span` more may be used.
    #[inline(always)]
    fn now(&mut self, span: usize) -> u32 {
        if self.clock as usize + span >= u32::MAX as usize {
            self.marks.fill(0);
            self.clock = 1;
        }
        self.clock
    }

    /// Computes every potential, the root's last.
    ///
    /// Far from the optimum they may wrap. That is harmless: on the way down the tree, the first
    /// to pass [`Cost::CEILING`] has not wrapped, and violates its price.
    pub(super) fn potentials(&mut self, potentials: &mut [C], control: &Control) -> Result<()> {
        let (now, root) = (self.now(1), self.nodes.len());
        self.clock += 1;
        (self.marks[root], potentials[root]) = (now, C::ZERO);
        let Self { parents, marks, rises, trails: [stack, order], .. } = self;
        let mut placed = 0;
        for block in blocks(root) {
            control.check()?;
            for &node in &self.order[block] {
                let (parent, mark, rise) =
                    (parents[node as usize], marks[node as usize], rises[node as usize]);
                if marks[parent as usize] == now {
                    potentials[node as usize] = potentials[parent as usize].wrapping_add(rise);
                    (marks[node as usize], order[placed]) = (now, node);
                    placed += usize::from(mark != now);
                    continue;
                }
                let (mut top, mut height) = (node as usize, 0);
                while marks[top] != now {
                    stack[height] = top as u32;
                    (top, height) = (parents[top] as usize, height + 1);
                }
                let mut potential = potentials[top];
                for &node in stack[..height].iter().rev() {
                    potential = potential.wrapping_add(rises[node as usize]);
                    (potentials[node as usize], marks[node as usize]) = (potential, now);
                    order[placed] = node;
                    placed += 1;
                }
            }
        }
        self.order.copy_from_slice(&order[..root]);
        Ok(())
    }

    /// Climbs from both `ends` at once, so that their loads overlap, until one meets the other's
    /// trail. Gives the lengths of the trails below that apex.
    #[inline(always)]
    fn climb(&mut self, ends: [u32; 2]) -> [usize; 2] {
        let now = self.now(self.parents.len() + 1);
        let Self { parents, marks, trails: [left, right], .. } = self;
        let marks = &mut marks[..parents.len()];
        let ([mut one, mut other], mut step) = (ends, 0);
        let lengths = loop {
            if let Some(mark) = marks.get_mut(one as usize) {
                if *mark >= now {
                    break [step as usize, (*mark - now) as usize];
                }
                (*mark, left[step as usize], one) = (now + step, one, parents[one as usize]);
            }
            if let Some(mark) = marks.get_mut(other as usize) {
                if *mark >= now {
                    break [(*mark - now) as usize, step as usize];
                }
                (*mark, right[step as usize], other) = (now + step, other, parents[other as usize]);
            }
            step += 1;
        };
        self.clock += step + 1;
        lengths
    }

    /// How far the potential may fall along `arc` before that enters.
    #[inline(always)]
    pub(super) fn allowance(&self, arc: Arc<C>) -> C {
        if arc.from.max(arc.to) == self.root() { arc.cost } else { arc.cost + self.tolerance }
    }

    /// Brings `arc` into the tree if it is violated. An arc of no cost at the root is the one into
    /// a node's room, or back out of it.
    #[inline(always)]
    pub(super) fn try_pivot(&mut self, arc: Arc<C>) -> Attempt {
        let lengths = self.climb([arc.from, arc.to]);
        let climbed = |side: usize| {
            let trail = self.trails[side][..lengths[side]].iter();
            trail.map(|&node| self.rises[node as usize])
        };
        if C::sum(climbed(0).chain(climbed(1).map(C::neg))) <= self.allowance(arc).into() {
            return Attempt::Needless { cycle: lengths[0] + lengths[1] };
        }
        self.pivot(arc, lengths);
        Attempt::Pivoted
    }

    /// Sends all it can round the cycle: down the first trail, along `arc` and up the second. The
    /// last arc on that way to be blocked leaves, which keeps the tree strongly feasible.
    #[inline(always)]
    fn pivot(&mut self, arc: Arc<C>, lengths: [usize; 2]) {
        let root = self.root();
        let Self { nodes, parents, rises, residuals, is_full, trails, turned, .. } = self;
        let trails = [&trails[0][..lengths[0]], &trails[1][..lengths[1]]];
        let room =
            (arc.cost == C::ZERO && arc.from.max(arc.to) == root).then(|| arc.from.min(arc.to));
        let capacity = room.map_or(UNLIMITED, |node| nodes[node as usize].room as u64);

        let (mut amount, mut leaving) = (capacity, None);
        for (index, &node) in trails[0].iter().enumerate() {
            if residuals[node as usize].down < amount {
                (amount, leaving) = (residuals[node as usize].down, Some((0, index)));
            }
        }
        for (index, &node) in trails[1].iter().enumerate() {
            if residuals[node as usize].up <= amount {
                (amount, leaving) = (residuals[node as usize].up, Some((1, index)));
            }
        }
        if amount > 0 {
            for (trail, up) in trails.iter().zip([amount.wrapping_neg(), amount]) {
                for &node in *trail {
                    let residual = &mut residuals[node as usize];
                    residual.up = residual.up.wrapping_sub(up);
                    residual.down = residual.down.wrapping_add(up);
                }
            }
        }
        if let Some(node) = room {
            is_full[node as usize] = leaving.is_none() && arc.to == root;
        }
        *turned = leaving.map(|(side, i)| (side, i + 1, parents[trails[side][i] as usize]));
        let Some((side, index)) = leaving else { return };

        // The trail below the leaving arc turns over, and hangs from the arc that enters.
        let along = Residual { up: capacity - amount, down: amount };
        let (mut parent, mut rise, mut residual) = match side {
            0 => (arc.to, arc.cost, along),
            _ => (arc.from, -arc.cost, along.reversed()),
        };
        let top = trails[side][index] as usize;
        if parents[top] == root && rises[top] == C::ZERO {
            is_full[top] = residuals[top].up == 0;
        }
        for &node in &trails[side][..=index] {
            parents[node as usize] = std::mem::replace(&mut parent, node);
            rise = -std::mem::replace(&mut rises[node as usize], rise);
            residual = std::mem::replace(&mut residuals[node as usize], residual).reversed();
        }
    }

    /// Just after a pivot that changed the tree: the nodes that have a new parent, and the last
    /// one's old parent.
    pub(super) fn turned(&self) -> Option<(&[u32], u32)> {
        self.turned.map(|(side, length, above)| (&self.trails[side][..length], above))
    }

    /// The parent of `node`, and how far the potential rises from there.
    #[inline(always)]
    pub(super) fn link(&self, node: u32) -> (u32, C) {
        (self.parents[node as usize], self.rises[node as usize])
    }

    /// How `node` hangs from the root, if it does.
    pub(super) fn tie_of(&self, node: usize) -> Option<Tie> {
        let (parent, rise) = self.link(node as u32);
        (parent == self.root()).then_some(match rise.cmp(&C::ZERO) {
            Ordering::Less => Tie::Add,
            Ordering::Equal => Tie::Room,
            Ordering::Greater => Tie::Remove,
        })
    }

    /// The costs of the cheapest arcs that could enter from `node` to the root, and back.
    #[inline(always)]
    pub(super) fn costs_at_root(&self, node: usize) -> [C; 2] {
        let (Node { room, add, remove, .. }, is_full) = (self.nodes[node], self.is_full[node]);
        [if room > 0 && !is_full { C::ZERO } else { remove }, if is_full { C::ZERO } else { add }]
    }

    /// What `node` keeps in its room.
    pub(super) fn kept(&self, node: usize) -> i64 {
        match self.tie_of(node) {
            Some(Tie::Room) => self.residuals[node].down as i64,
            _ if self.is_full[node] => self.nodes[node].room,
            _ => 0,
        }
    }

    /// The tree's arcs, but for those into a room. Some carry nothing.
    pub(super) fn arcs(&self) -> impl Iterator<Item = Carried> {
        let nodes = (0..self.nodes.len()).filter(|&node| self.tie_of(node) != Some(Tie::Room));
        nodes.map(|node| {
            let (parent, Residual { up, down }) = (self.parents[node], self.residuals[node]);
            let (node, parent) = (node as u32, if parent == self.root() { ROOT } else { parent });
            let (from, to) = if up > down { (node, parent) } else { (parent, node) };
            Carried { from, to, amount: up.min(down) as i64 }
        })
    }
}

pub(super) enum Attempt {
    Pivoted,
    /// The arc would not have helped, which took walking a cycle of this length to learn.
    Needless {
        cycle: usize,
    },
}
