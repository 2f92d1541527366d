//! Networks for the tests of pricing.

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{
    basis::{Basis, Start},
    network::{Arc, Node},
};
use crate::solver::Control;

const SIDE: u32 = 24;

/// A lattice with gaps, rooms and prices.
pub(super) fn network(seed: u64) -> (Vec<Node>, Vec<Arc>) {
    let mut random = StdRng::seed_from_u64(seed);
    let (most_room, most_cost) = ([0, 1, 30][seed as usize % 3], [10, 99][seed as usize / 2 % 2]);
    let node = |_| Node {
        surplus: random.random_range(-50..=50),
        room: random.random_range(0..=most_room),
        add: random.random_range(40..4000),
        remove: random.random_range(40..4000),
    };
    let nodes = (0..SIDE * SIDE).map(node).collect();
    let mut arcs = Vec::new();
    for from in 0..SIDE * SIDE {
        for step in [1, SIDE, SIDE * SIDE - SIDE - 1] {
            if random.random_bool(0.9) {
                let to = (from + step) % (SIDE * SIDE);
                arcs.push(Arc { from, to, cost: random.random_range(10..=most_cost) });
            }
        }
    }
    (nodes, arcs)
}

/// Every node hangs from the root. With an odd `seed`, arcs go one way and have a tolerance.
pub(super) fn basis(nodes: &[Node], seed: u64) -> Basis<'_> {
    let (is_two_way, tolerance) = [(true, 0), (false, 3)][seed as usize % 2];
    let is_full = vec![false; nodes.len()];
    let start = Start { forest: &[], is_two_way, tolerance, roots: &[], is_full };
    Basis::new(nodes, start, &Control::new()).unwrap()
}

/// All that could enter now: first those at the root, and then the `pool`'s.
pub(super) fn arcs(basis: &Basis, pool: &[Arc]) -> Vec<Arc> {
    let (root, mut arcs) = (basis.root(), Vec::new());
    for node in 0..root {
        let [out, back] = basis.costs_at_root(node as usize);
        arcs.push(Arc { from: node, to: root, cost: out });
        arcs.push(Arc { from: root, to: node, cost: back });
    }
    arcs.extend(pool);
    arcs.extend(pool.iter().filter(|_| basis.is_two_way).map(|arc| arc.reversed()));
    arcs
}
