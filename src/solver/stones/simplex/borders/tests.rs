use super::*;
use crate::solver::stones::simplex::samples;

/// Whole rounds would hide a mistake here, at a great cost in time.
#[test]
fn the_worst_border_is_the_worst_of_all_arcs() {
    let control = Control::new();
    for seed in 0..24 {
        let (nodes, arcs) = samples::network(seed);
        let mut basis = samples::basis(&nodes, seed);
        let incidence = Incidence::new(nodes.len(), &arcs, basis.is_two_way, &control).unwrap();
        let mut tour = Tour::new(&basis, &control).unwrap();
        let mut borders = Borders::new(&mut basis, &mut tour, &incidence, &control).unwrap();
        borders.borders.reserve(8 * nodes.len());
        borders.candidates.reserve(8 * nodes.len());
        let mut potentials = vec![0; nodes.len() + 1];
        for round in 0.. {
            borders.nominate(&control).unwrap();
            borders.basis.potentials(&mut potentials, &control).unwrap();
            let violation = |arc: Arc| {
                let fall = potentials[arc.from as usize] - potentials[arc.to as usize];
                fall - borders.basis.allowance(arc)
            };
            assert!(borders.candidates.iter().all(|&(by, arc)| by == violation(arc)));
            let all = samples::arcs(borders.basis, &arcs).into_iter().map(violation);
            let worst = borders.candidates.first().map(|&(by, _)| by);
            assert_eq!(worst, all.filter(|&by| by > 0).max(), "seed {seed}, round {round}");
            if worst.is_none() {
                assert!(round > 10, "seed {seed} took only {round} rounds");
                break;
            }
            borders.try_candidates(&control).unwrap();
        }
    }
}
