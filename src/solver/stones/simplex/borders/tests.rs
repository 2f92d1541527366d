use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;
use crate::solver::stones::simplex::{basis::Start, network::Node};

/// Whole rounds would hide a mistake here, at a great cost in time.
#[test]
fn borders_alone_leave_no_edge_room_or_price_violated() {
    const SIDE: u32 = 36;
    let control = Control::new();
    for seed in 0..24 {
        let mut random = StdRng::seed_from_u64(seed);
        let (most_room, most_cost) = ([0, 1, 30][seed as usize % 3], [10, 99][seed as usize % 2]);
        let node = |_| Node {
            surplus: random.random_range(-50..=50),
            room: random.random_range(0..=most_room),
            add: random.random_range(40..4000),
            remove: random.random_range(40..4000),
        };
        let nodes: Vec<Node> = (0..SIDE * SIDE).map(node).collect();
        let mut edges = Vec::new();
        for from in 0..SIDE * SIDE {
            for to in [from + 1, from + SIDE] {
                if to < SIDE * SIDE && random.random_bool(0.9) {
                    edges.push(Arc { from, to, cost: random.random_range(10..=most_cost) });
                }
            }
        }
        let is_full = vec![false; nodes.len()];
        let start = Start { forest: &[], is_two_way: true, roots: &[], is_full };
        let mut basis = Basis::new(&nodes, start, &control).unwrap();
        improve(&mut basis, &edges, &control).unwrap();

        let mut potentials = vec![0; nodes.len() + 1];
        basis.potentials(&mut potentials, &control).unwrap();
        for Arc { from, to, cost } in edges {
            let fall = potentials[from as usize] - potentials[to as usize];
            assert!(fall.abs() <= cost, "seed {seed}, edge from {from}");
        }
        for (node, potential) in potentials[..nodes.len()].iter().enumerate() {
            let [out, back] = basis.costs_at_root(node);
            assert!((-back..=out).contains(potential), "seed {seed}, node {node}");
        }
    }
}
