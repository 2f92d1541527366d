use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::Pieces;
use crate::solver::{
    Control,
    stones::simplex::{
        basis::{Attempt, Basis, Start},
        incidence::Incidence,
        network::{Arc, Node},
    },
};

const NODES: usize = 400;

/// Givers and receivers by turns on a ring, with arcs to those near by, and a path through all.
fn ring(random: &mut StdRng) -> (Vec<Node>, Vec<Arc>, Vec<Arc>) {
    let (mut nodes, mut arcs, mut path) = (vec![Node::EMPTY; NODES], Vec::new(), Vec::new());
    for from in (0..NODES).step_by(2) {
        for step in [NODES - 1, 1, NODES - 5, 3, 7, 21] {
            let to = (from + step) % NODES;
            let arc = Arc { from: from as u32, to: to as u32, cost: random.random_range(1..1000) };
            arcs.push(arc);
            if from.abs_diff(to) == 1 {
                let amount: i64 = random.random_range(1..9);
                nodes[from].surplus += amount;
                nodes[to].surplus -= amount;
                path.push(arc);
            }
        }
    }
    (nodes, arcs, path)
}

#[test]
fn pieces_price_as_the_whole_tree_does() {
    let control = Control::new();
    for seed in 0..8 {
        let (nodes, arcs, path) = ring(&mut StdRng::seed_from_u64(seed));
        let start =
            Start { forest: &path, is_two_way: false, roots: &[], is_full: vec![false; NODES] };
        let mut basis = Basis::new(&nodes, start, &control).unwrap();
        let fall = |basis: &mut Basis, arc: &Arc| {
            let mut potentials = [0; NODES + 1];
            basis.potentials(&mut potentials, &control).unwrap();
            potentials[arc.from as usize] - potentials[arc.to as usize]
        };
        let all: Vec<_> = (0..arcs.len() as u32).collect();
        let incidence = Incidence::new(NODES, &arcs, &all, &control).unwrap();
        let mut pieces = Pieces::new(NODES, incidence, 0, 30 + 10 * seed as u32, &control).unwrap();
        let (mut potentials, mut pivots) = ([0; NODES + 1], 0);
        // Each round leaves more pieces, and there is room for only so many.
        while pieces.counts()[0] < NODES / 8 {
            let mut found = Vec::new();
            pieces.nominate(&basis, &control, |by, arc| found.push((by, arcs[arc]))).unwrap();
            basis.potentials(&mut potentials, &control).unwrap();
            let violation =
                |arc: &Arc| potentials[arc.from as usize] - potentials[arc.to as usize] - arc.cost;
            assert!(found.iter().all(|(by, arc)| *by == violation(arc)));
            let worst = arcs.iter().map(violation).filter(|&by| by > 0).max();
            assert_eq!(found.iter().map(|&(by, _)| by).max(), worst);
            if found.is_empty() {
                break;
            }
            for (_, arc) in found.iter().take(6) {
                assert_eq!(pieces.fall(&basis, [arc.from, arc.to]).0, fall(&mut basis, arc));
                if let Attempt::Pivoted = basis.try_pivot(*arc, 0, u32::MAX) {
                    pieces.follow(&basis);
                    pivots += 1;
                }
            }
        }
        assert!(pivots > 10, "only {pivots} pivots were followed");
    }
}
