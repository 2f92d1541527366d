use super::*;
use crate::solver::stones::simplex::samples;

#[test]
fn potentials_stay_those_of_the_tree_through_every_pivot() {
    let control = Control::new();
    for seed in 0..6 {
        let (nodes, arcs) = samples::network(seed);
        let mut basis = samples::basis(&nodes, seed);
        let mut tour = Tour::new(&basis, &control).unwrap();
        let (mut kept, mut plain) = (vec![0; nodes.len() + 1], vec![0; nodes.len() + 1]);
        let mut pivots = 0;
        for _ in 0..4 {
            for arc in samples::arcs(&basis, &arcs) {
                if tour.offer(&mut basis, arc).is_some() {
                    pivots += 1;
                    tour.potentials(&mut kept);
                    basis.potentials(&mut plain, &control).unwrap();
                    assert_eq!(kept, plain, "seed {seed}, pivot {pivots}");
                }
            }
        }
        assert!(pivots > nodes.len(), "seed {seed} took only {pivots} pivots");
    }
}
