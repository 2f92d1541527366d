//! Turning a flow into transfers.
//!
//! Following each transfer along its path would cost the sum of their lengths, which on a strip
//! is quadratic. Instead the cells are visited once, from upstream down. Each pours the bags that
//! reach it into one, adds its own stones or keeps its share, and divides the rest among its
//! outgoing edges. A division cuts at most one packet in two, so there are no more packets than
//! edges, and the whole takes O(cells x log cells).

use super::{
    Transfer,
    board::Board,
    flow::Flow,
    network::{DOWN, LEFT, Lattice, Network, RIGHT, UP},
};
use crate::{Result, solver::Control};

/// The transfers of a flow that has been verified, sorted by source and then destination.
pub(super) fn transfers(board: &Board, flow: &Flow, control: &Control) -> Result<Vec<Transfer>> {
    let shape = board.shape;
    let Deliveries { packets, ranges } = deliver(&board.lattice, flow, control)?;
    let delivered = |cell: usize| &packets[ranges[cell][0] as usize..ranges[cell][1] as usize];

    // A counting sort by source, fed in order of destination.
    let mut slots = vec![0_u32; shape.cells() + 1];
    for packet in &packets {
        control.check()?;
        slots[packet.source as usize + 1] += 1;
    }
    let mut transfers = Vec::with_capacity(packets.len());
    for cell in 0..shape.cells() {
        control.check()?;
        let source = shape.position(cell);
        for _ in 0..slots[cell + 1] {
            control.check()?;
            transfers.push(Transfer { source, ..Transfer::default() });
        }
        slots[cell + 1] += slots[cell];
    }
    for cell in 0..shape.cells() {
        let destination = shape.position(cell);
        for &Packet { source, stones } in delivered(cell) {
            control.check()?;
            let source = source as usize;
            let transfer = &mut transfers[slots[source] as usize];
            slots[source] += 1;
            // Every move is one step downhill, and no path can fall faster.
            let steps = flow.potentials[source].abs_diff(flow.potentials[cell]);
            *transfer = Transfer { destination, stones, steps, ..*transfer };
        }
    }
    Ok(transfers)
}

/// Stones from one source.
#[derive(Clone, Copy)]
struct Packet {
    source: u32,
    stones: i64,
}

/// What each cell keeps, with one packet for each source.
struct Deliveries {
    packets: Vec<Packet>,
    /// For each cell, where its packets start and end.
    ranges: Vec<[u32; 2]>,
}

fn deliver(lattice: &Lattice, flow: &Flow, control: &Control) -> Result<Deliveries> {
    let cells = lattice.nodes();
    let leaving = |cell| lattice.around(cell).map(|link| flow.leaving(cell, link));
    let mut awaited = vec![0_u8; cells];
    let mut ready = Vec::with_capacity(cells);
    let mut edges = 0;
    for cell in (0..cells).rev() {
        control.check()?;
        awaited[cell] = leaving(cell).iter().map(|&stones| u8::from(stones < 0)).sum();
        edges += usize::from(awaited[cell]);
        if awaited[cell] == 0 {
            ready.push(cell as u32);
        }
    }

    let mut bags = Bags::new(edges);
    let mut arrived = vec![EMPTY; cells];
    let mut packets: Vec<Packet> = Vec::with_capacity(edges);
    let mut ranges = vec![[0; 2]; cells];
    // For each source, one past where its latest packet was delivered.
    let mut latest = vec![0_u32; cells];
    while let Some(cell) = ready.pop() {
        control.check()?;
        let cell = cell as usize;
        let leaving = leaving(cell);
        let given: i64 = leaving.iter().sum();
        let mut bag = arrived[cell];
        if given > 0 {
            let own = bags.add(Node { stones: given, parts: [EMPTY, cell as u32] });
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
            ranges[cell] = [start, packets.len() as u32];
        }
        for side in
            [UP, DOWN, LEFT, RIGHT].map(usize::from).into_iter().filter(|&side| leaving[side] > 0)
        {
            let next = lattice.around(cell)[side].to as usize;
            let share = bags.take(&mut bag, leaving[side], control)?;
            arrived[next] = bags.join(arrived[next], share);
            awaited[next] -= 1;
            if awaited[next] == 0 {
                ready.push(next as u32);
            }
        }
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
