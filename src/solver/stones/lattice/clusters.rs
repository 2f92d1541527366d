//! The problem at half the scale among obstacles, and the way back from its answer.
//!
//! The nodes of each 2 x 2 block of places that are joined within the block form a *cluster*, and
//! one of them, the *anchor*, stands for it. A coarse edge is a real path from one anchor to the
//! next, with that path's length, so coarsening neither opens a wall nor closes a corridor.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{
    flow::Flow,
    graph::{Edge, Graph},
    halves::quarters,
    network::{DOWN, LEFT, Link, Network, RIGHT, UP},
    supplies::{Room, Supplies},
};
use crate::{
    Result,
    grid::Position,
    solver::{Control, blocks::tabulate},
};

/// The cluster of a node with no edges, which takes no part.
const NONE: u32 = u32::MAX;

/// No path through a coarse graph is longer than this, so sums of potentials fit 32 bits. Any
/// lengths will do, since the coarse answer is only a start.
const LONGEST_PATH: usize = 1 << 28;

/// A fine node's place in its cluster.
#[derive(Clone, Copy)]
struct Member {
    cluster: u32,
    /// The length of its path to the anchor, and that path's first node and edge.
    depth: i32,
    parent: u32,
    edge: u32,
}

const OUTSIDE: Member = Member { cluster: NONE, depth: 0, parent: 0, edge: 0 };

/// The fine edge by which a coarse one passes from one cluster to the other.
#[derive(Clone, Copy)]
struct Crossing {
    ends: [u32; 2],
    edge: u32,
}

pub(super) struct Coarse {
    pub(super) graph: Graph,
    pub(super) supplies: Supplies,
    members: Vec<Member>,
    /// By coarse edge.
    crossings: Vec<Crossing>,
}

impl Coarse {
    pub(super) fn new(fine: &impl Network, supplies: &Supplies, control: &Control) -> Result<Self> {
        let Clusters { members, order, places } = Clusters::find(fine, control)?;
        let longest = (LONGEST_PATH / places.len().max(1)) as i32;

        let mut edges: Vec<Edge> = Vec::with_capacity(fine.edges());
        let mut crossings = Vec::with_capacity(fine.edges());
        // For each cluster, one more than the latest edge that leads to it.
        let mut latest = vec![0_u32; places.len()];
        for &node in &order {
            control.check()?;
            let member = members[node as usize];
            for link in fine.links(node as usize).filter(|link| link.side >= RIGHT) {
                let other = members[link.to as usize];
                if other.cluster == member.cluster {
                    continue;
                }
                let length = (member.depth + link.length + other.depth).min(longest);
                let edge = Edge { ends: [member.cluster, other.cluster], length, side: link.side };
                let crossing = Crossing { ends: [node, link.to], edge: link.edge };
                let latest = &mut latest[other.cluster as usize];
                match (*latest as usize)
                    .checked_sub(1)
                    .filter(|&twin| edges[twin].ends == edge.ends)
                {
                    Some(twin) if edges[twin].length <= length => {}
                    Some(twin) => (edges[twin], crossings[twin]) = (edge, crossing),
                    None => {
                        edges.push(edge);
                        crossings.push(crossing);
                        *latest = edges.len() as u32;
                    }
                }
            }
        }
        crossings.shrink_to_fit();
        drop((order, latest));

        let supplies =
            supplies.gathered(|counts| gather(fine, &members, counts, places.len(), control))?;
        Ok(Self { graph: Graph::new(places, &edges, control)?, supplies, members, crossings })
    }

    /// A fine flow that obeys the two rules and follows the `coarse` one.
    pub(super) fn refine(
        self,
        fine: &impl Network,
        coarse: &Flow,
        control: &Control,
    ) -> Result<Flow> {
        let Self { graph, supplies, members, crossings } = self;
        let most = if let Room::Unbounded = supplies.room { 0 } else { i32::MAX };
        drop((graph, supplies));
        let potentials = interpolate(fine, &members, &coarse.potentials, most, control)?;

        // Paths may overlap in opposite directions, so count downhill as positive, and only then
        // drop what is not going down a tight edge.
        let mut moving = vec![0; fine.edges()];
        let mut lay = |from: u32, to: u32, edge: u32, stones: i64| {
            let fall = potentials[from as usize] - potentials[to as usize];
            moving[edge as usize] += stones * i64::from(fall.signum());
        };
        for (&Crossing { ends: [from, to], edge }, &stones) in crossings.iter().zip(&coarse.moving)
        {
            control.check()?;
            if stones == 0 {
                continue;
            }
            let height = |end: u32| coarse.potentials[members[end as usize].cluster as usize];
            let stones = if height(from) > height(to) { stones } else { -stones };
            lay(from, to, edge, stones);
            for (mut node, stones) in [(from, -stones), (to, stones)] {
                while let Member { depth: 1.., parent, edge, .. } = members[node as usize] {
                    lay(node, parent, edge, stones);
                    node = parent;
                }
            }
        }
        for (node, &potential) in potentials.iter().enumerate() {
            control.check()?;
            for link in fine.links(node).filter(|link| link.side >= RIGHT) {
                let is_tight = (potential - potentials[link.to as usize]).abs() == link.length;
                let moving = &mut moving[link.edge as usize];
                *moving = (*moving).max(0) * i64::from(is_tight);
            }
        }
        Ok(Flow { potentials, moving })
    }
}

struct Clusters {
    members: Vec<Member>,
    /// The fine nodes that have a cluster, cluster by cluster.
    order: Vec<u32>,
    /// By cluster.
    places: Vec<[u32; 2]>,
}

impl Clusters {
    fn find(fine: &impl Network, control: &Control) -> Result<Self> {
        let nodes = fine.nodes();
        let members = tabulate(nodes, control, |_| OUTSIDE)?;
        let (order, places) = (Vec::with_capacity(nodes), Vec::with_capacity(nodes));
        let mut clusters = Self { members, order, places };
        let mut exits = vec![0; nodes];
        for first in 0..nodes {
            control.check()?;
            if clusters.members[first].cluster != NONE || fine.is_isolated(first) {
                continue;
            }
            let start = clusters.order.len();
            let (is_tree, all_exits) = clusters.grow(fine, first as u32, &mut exits, control)?;
            if is_tree {
                let junction = clusters.junction(start, &mut exits, all_exits);
                if junction != first as u32 {
                    for node in clusters.order.drain(start..) {
                        clusters.members[node as usize] = OUTSIDE;
                    }
                    clusters.grow(fine, junction, &mut exits, control)?;
                }
            }
            clusters.places.push(fine.place(first).map(|coordinate| coordinate / 2));
        }
        clusters.places.shrink_to_fit();
        Ok(clusters)
    }

    /// Finds the next cluster's members, breadth first from its `anchor`, and notes each one's edges
    /// to other clusters. Says whether the cluster has no loop, and how many such `exits` it has.
    fn grow(
        &mut self,
        fine: &impl Network,
        anchor: u32,
        exits: &mut [u32],
        control: &Control,
    ) -> Result<(bool, u32)> {
        let (cluster, start) = (self.places.len() as u32, self.order.len());
        self.members[anchor as usize].cluster = cluster;
        self.order.push(anchor);
        let (mut next, mut inner_links, mut all_exits) = (start, 0, 0);
        while let Some(&parent) = self.order.get(next) {
            control.check()?;
            next += 1;
            let [row, col] = fine.place(parent as usize);
            let inward = [[DOWN, UP][row as usize % 2], [RIGHT, LEFT][col as usize % 2]];
            let mut outward = 0;
            for Link { to, edge, length, side } in
                fine.links(parent as usize).filter(|link| link.to != parent)
            {
                if !inward.contains(&side) {
                    outward += 1;
                    continue;
                }
                inner_links += 1;
                if self.members[to as usize].cluster == NONE {
                    let depth = self.members[parent as usize].depth + length;
                    self.members[to as usize] = Member { cluster, depth, parent, edge };
                    self.order.push(to);
                }
            }
            exits[parent as usize] = outward;
            all_exits += outward;
        }
        Ok((inner_links < 2 * (next - start), all_exits))
    }

    /// The member of the cluster from `start` on that the most ways through it pass: the deepest
    /// with more than half of the exits at or below it. An anchor down a dead end would make all
    /// those ways seem longer than they are.
    fn junction(&self, start: usize, exits: &mut [u32], all_exits: u32) -> u32 {
        for &node in self.order[start + 1..].iter().rev() {
            if 2 * exits[node as usize] > all_exits {
                return node;
            }
            exits[self.members[node as usize].parent as usize] += exits[node as usize];
        }
        self.order[start]
    }
}

/// Sums `counts` by cluster. A node between two anchors gives half to each, so that the coarse
/// problem is not shifted by half a block.
fn gather(
    fine: &impl Network,
    members: &[Member],
    counts: &[i64],
    clusters: usize,
    control: &Control,
) -> Result<Vec<i64>> {
    let mut sums = vec![0; clusters];
    for (node, &count) in counts.iter().enumerate() {
        control.check()?;
        if count == 0 || members[node].cluster == NONE {
            continue;
        }
        let [row, col] = fine.place(node);
        let is_anchor = members[node].depth == 0;
        let beyond = |node: usize, coordinate: u32, side| {
            let link = (coordinate % 2 == 1 && !is_anchor)
                .then(|| fine.links(node).find(|link| link.side == side));
            link.flatten().map_or(node, |link| link.to as usize)
        };
        let right = beyond(node, col, RIGHT);
        let around = [node, right, beyond(node, row, DOWN), beyond(right, row, DOWN)];
        let shares = quarters(count, Position::new(row as usize, col as usize));
        for (node, share) in around.into_iter().zip(shares) {
            sums[members[node].cluster as usize] += share;
        }
    }
    Ok(sums)
}

/// Potentials of at most `most`, halfway between the highest and the lowest that the anchors'
/// would allow. Each of those two obeys every edge, so their mean does too, even where the fine
/// network has shortcuts that the coarse one missed.
fn interpolate(
    fine: &impl Network,
    members: &[Member],
    coarse: &[i32],
    most: i32,
    control: &Control,
) -> Result<Vec<i32>> {
    // The lowest is kept negated, so that both are least sums of an anchor's value and a path.
    let mut bounds = tabulate(fine.nodes(), control, |node| {
        let Member { cluster, depth, .. } = members[node];
        let anchor = coarse.get(cluster as usize).copied().unwrap_or(0);
        [depth + anchor, depth - anchor]
    })?;
    let allowed = |bounds: &[[i32; 2]], node: usize| {
        fine.links(node).fold(bounds[node], |[high, low], link| {
            let [their_high, their_low] = bounds[link.to as usize];
            [high.min(their_high + link.length), low.min(their_low + link.length)]
        })
    };
    // These two sweeps are enough on open ground. Dijkstra's method finishes what obstacles leave.
    for node in (0..fine.nodes()).rev() {
        control.check()?;
        bounds[node] = allowed(&bounds, node);
    }
    let mut heap = BinaryHeap::with_capacity(2 * (fine.nodes() + fine.edges()));
    for node in 0..fine.nodes() {
        control.check()?;
        let allowed = allowed(&bounds, node);
        for (which, (bound, allowed)) in (0_u8..).zip(bounds[node].iter_mut().zip(allowed)) {
            if allowed < *bound {
                *bound = allowed;
                heap.push(Reverse((which, allowed, node as u32)));
            }
        }
    }
    while let Some(Reverse((which, bound, node))) = heap.pop() {
        control.check()?;
        if bound > bounds[node as usize][usize::from(which)] {
            continue;
        }
        for link in fine.links(node as usize) {
            let theirs = &mut bounds[link.to as usize][usize::from(which)];
            if bound + link.length < *theirs {
                *theirs = bound + link.length;
                heap.push(Reverse((which, *theirs, link.to)));
            }
        }
    }
    tabulate(fine.nodes(), control, |node| most.min((bounds[node][0] - bounds[node][1]) >> 1))
}
