//! Splitting a flow into paths, of which only the ends are kept.
//!
//! Following each path would cost the sum of their lengths, which on a strip is quadratic. Instead
//! the nodes are visited once, from upstream down. Each pours the bags that reach it into one, adds
//! its own stones or keeps its share, and divides the rest among its outgoing arcs. A division cuts
//! at most one packet in two, so there are no more packets than arcs, and the whole takes
//! O(arcs x log arcs).

use crate::{Error, Result, solver::Control};

/// A flow with no cycle.
pub(super) trait Acyclic {
    fn nodes(&self) -> usize;

    /// The other end of each arc at `node`, and the stones that leave by it; negative if they arrive.
    fn arcs(&self, node: usize) -> impl Iterator<Item = (usize, i64)> + Clone;
}

/// Stones from one source.
#[derive(Clone, Copy)]
pub(super) struct Packet {
    pub(super) source: u32,
    pub(super) stones: i64,
}

/// What each node keeps, with one packet for each source. No node both gives and keeps.
pub(super) struct Deliveries {
    pub(super) packets: Vec<Packet>,
    /// For each node, where its packets start and end.
    ranges: Vec<[u32; 2]>,
}

impl Deliveries {
    pub(super) fn at(&self, node: usize) -> &[Packet] {
        let [start, end] = self.ranges[node];
        &self.packets[start as usize..end as usize]
    }
}

pub(super) fn deliver(flow: &impl Acyclic, control: &Control) -> Result<Deliveries> {
    let nodes = flow.nodes();
    let mut awaited = vec![0_u32; nodes];
    let mut ready = Vec::with_capacity(nodes);
    let mut arcs = 0;
    for node in (0..nodes).rev() {
        control.check()?;
        awaited[node] = flow.arcs(node).map(|(_, stones)| u32::from(stones < 0)).sum();
        arcs += awaited[node] as usize;
        if awaited[node] == 0 {
            ready.push(node as u32);
        }
    }

    let mut bags = Bags::new(arcs);
    let mut arrived = vec![EMPTY; nodes];
    let mut packets: Vec<Packet> = Vec::with_capacity(arcs);
    let mut ranges = vec![[0; 2]; nodes];
    // For each source, one past where its latest packet was delivered.
    let mut latest = vec![0_u32; nodes];
    while let Some(node) = ready.pop() {
        control.check()?;
        let node = node as usize;
        let leaving = flow.arcs(node);
        let given: i64 = leaving.clone().map(|(_, stones)| stones).sum();
        let mut bag = arrived[node];
        if given > 0 {
            let own = bags.add(Node { stones: given, parts: [EMPTY, node as u32] });
            bag = bags.join(bag, own);
        } else if given < 0 {
            let start = packets.len() as u32;
            let kept = bags.take(&mut bag, -given, control)?;
            bags.empty(kept, control, |packet| {
                let latest = &mut latest[packet.source as usize];
                if *latest > start {
                    packets[*latest as usize - 1].stones += packet.stones;
                } else {
                    packets.push(packet);
                    *latest = packets.len() as u32;
                }
            })?;
            ranges[node] = [start, packets.len() as u32];
        }
        for (next, stones) in leaving.filter(|&(_, stones)| stones > 0) {
            let share = bags.take(&mut bag, stones, control)?;
            arrived[next] = bags.join(arrived[next], share);
            arcs -= 1;
            awaited[next] -= 1;
            if awaited[next] == 0 {
                ready.push(next as u32);
            }
        }
    }
    if arcs > 0 {
        return Err(Error::Internal("the stones go round in a circle".into()));
    }
    Ok(Deliveries { packets, ranges })
}

/// The number of a bag's top node.
type Bag = u32;

const EMPTY: Bag = 0;

/// Two bags, or a packet: then `parts` holds [`EMPTY`] and the source.
#[derive(Clone, Copy)]
struct Node {
    stones: i64,
    parts: [u32; 2],
}

/// Bags of packets, as binary trees. Joining takes one step. Taking walks down one path and joins
/// the pieces on each side in pairs, which keeps paths short on average as splaying does.
struct Bags {
    nodes: Vec<Node>,
    /// The first unused node; each names the next in `parts[0]`.
    unused: Bag,
    taken: Vec<Bag>,
    left: Vec<Bag>,
}

impl Bags {
    fn new(packets: usize) -> Self {
        let mut nodes = Vec::with_capacity(2 * packets + 1);
        nodes.push(Node { stones: 0, parts: [EMPTY; 2] });
        let pieces = || Vec::with_capacity(packets);
        Self { nodes, unused: EMPTY, taken: pieces(), left: pieces() }
    }

    fn stones(&self, bag: Bag) -> i64 {
        self.nodes[bag as usize].stones
    }

    fn add(&mut self, node: Node) -> Bag {
        let bag = self.unused;
        if bag == EMPTY {
            self.nodes.push(node);
            return self.nodes.len() as Bag - 1;
        }
        self.unused = std::mem::replace(&mut self.nodes[bag as usize], node).parts[0];
        bag
    }

    fn remove(&mut self, bag: Bag) -> Node {
        let node = self.nodes[bag as usize];
        self.nodes[bag as usize].parts[0] = std::mem::replace(&mut self.unused, bag);
        node
    }

    fn join(&mut self, one: Bag, other: Bag) -> Bag {
        if one == EMPTY || other == EMPTY {
            return one | other;
        }
        self.add(Node { stones: self.stones(one) + self.stones(other), parts: [one, other] })
    }

    /// Takes `wanted` stones out of `bag`, which has at least so many.
    fn take(&mut self, bag: &mut Bag, mut wanted: i64, control: &Control) -> Result<Bag> {
        if wanted == self.stones(*bag) {
            return Ok(std::mem::replace(bag, EMPTY));
        }
        let (mut taken, mut left) =
            (std::mem::take(&mut self.taken), std::mem::take(&mut self.left));
        let mut rest = *bag;
        while wanted > 0 {
            control.check()?;
            let Node { stones, parts: [one, other] } = self.remove(rest);
            if one == EMPTY {
                taken.push(self.add(Node { stones: wanted, parts: [EMPTY, other] }));
                rest = self.add(Node { stones: stones - wanted, parts: [EMPTY, other] });
                wanted = 0;
            } else if self.stones(one) <= wanted {
                wanted -= self.stones(one);
                taken.push(one);
                rest = other;
            } else {
                left.push(other);
                rest = one;
            }
        }
        left.push(rest);
        *bag = self.join_all(&mut left, |near, far| [far, near]);
        let share = self.join_all(&mut taken, |near, far| [near, far]);
        (self.taken, self.left) = (taken, left);
        Ok(share)
    }

    /// Joins `pieces` in pairs, and the pairs from the last to the first. `order` says on which
    /// side a later piece goes.
    fn join_all(&mut self, pieces: &mut Vec<Bag>, order: impl Fn(Bag, Bag) -> [Bag; 2]) -> Bag {
        let mut join = |near, far| {
            let [one, other] = order(near, far);
            self.join(one, other)
        };
        let mut all = EMPTY;
        while let Some(far) = pieces.pop() {
            let pair = join(pieces.pop().unwrap_or(EMPTY), far);
            all = join(pair, all);
        }
        all
    }

    /// Hands over every packet in `bag`.
    fn empty(&mut self, bag: Bag, control: &Control, mut keep: impl FnMut(Packet)) -> Result<()> {
        self.taken.push(bag);
        while let Some(bag) = self.taken.pop() {
            control.check()?;
            match self.remove(bag) {
                Node { stones, parts: [EMPTY, source] } => keep(Packet { source, stones }),
                Node { parts, .. } => self.taken.extend(parts),
            }
        }
        Ok(())
    }
}
