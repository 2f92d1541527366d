//! Siting, against trying every subset, and within its limits.

mod limits;
mod plain;
mod random;

use gridsolve::{
    Error,
    grid::{Grid, Position},
    solver::{
        Control,
        coverage::{self, Goal, Request, Sites, Siting},
    },
};
use plain::Plain;
use random::Random;

const GOALS: [Goal; 2] = [Goal::MostCovered, Goal::LeastDistance];

fn sites(request: Request) -> Result<Sites, Error> {
    Ok(coverage::solve(request, &Control::new())?.sites.unwrap())
}

fn siting(goal: Goal, count: usize, radius: f64) -> Siting {
    let mut siting = Siting::new(count, radius);
    siting.goal = goal;
    siting
}

/// Checks all that the contract says of an answer, optimal or not.
fn check(plain: &Plain, optimum: f64, sites: &Sites, seed: u64) {
    let chosen = &sites.candidate_indices;
    let case = format!("seed {seed}: {sites:?}, where the optimum is {optimum}");
    let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-11 * a.abs().max(b.abs());
    assert!(chosen.len() == plain.siting.count && chosen.is_sorted_by(|a, b| a < b), "{case}");
    assert!(chosen.iter().map(|&index| &plain.candidates[index]).eq(&sites.positions), "{case}");
    assert!(is_near(sites.before, plain.value(&[])), "{case}");
    assert!(is_near(sites.after, plain.value(chosen)), "{case}");
    assert!(plain.sense() * (sites.bound - optimum) >= -1e-11 * optimum, "{case}");
    let distance = (sites.bound - sites.after).abs();
    assert_eq!(sites.optimal, distance <= 1e-9 * sites.after, "{case}");
    let gap = if sites.optimal { 0.0 } else { distance / plain.stake(chosen) };
    assert!((sites.gap - gap).abs() <= 1e-6 * gap, "{case}");
}

#[test]
fn the_sites_are_the_best_subset_and_the_bound_is_true_after_any_number_of_steps() {
    let mut unproved = 0;
    for seed in 0..300 {
        let mut request = Random::new(seed).request();
        let plain = Plain::new(&request);
        let optimum = plain.optimum();
        let best = sites(request.clone()).unwrap();
        check(&plain, optimum, &best, seed);
        assert!(best.optimal, "seed {seed}: {best:?}");

        request.siting.as_mut().unwrap().max_gap = 0.1;
        let near = sites(request.clone()).unwrap();
        check(&plain, optimum, &near, seed);
        assert!(near.gap <= 0.1, "seed {seed}: {near:?}");

        request.siting.as_mut().unwrap().max_gap = 0.0;
        request.limits.siting_steps = [0, 3, 10_000][seed as usize % 3];
        let hasty = sites(request).unwrap();
        check(&plain, optimum, &hasty, seed);
        unproved += usize::from(!hasty.optimal);
    }
    assert!(unproved > 10, "only {unproved} were cut short");
}

#[test]
fn the_rest_of_the_answer_is_that_with_the_sites_appended() {
    for seed in 0..150 {
        let mut request = Random::new(seed).request();
        (request.include_nearest, request.include_station_loads) = (true, true);
        request.thresholds = vec![2.0];
        let mut sited = coverage::solve(request.clone(), &Control::new()).unwrap();

        let (sites, siting) = (sited.sites.take().unwrap(), request.siting.take().unwrap());
        request.delays.resize(request.stations.len(), 0.0);
        request.stations.extend(sites.positions);
        let delay = |&index: &usize| siting.delays.get(index).copied().unwrap_or(0.0);
        request.delays.extend(sites.candidate_indices.iter().map(delay));
        assert_eq!(sited, coverage::solve(request, &Control::new()).unwrap(), "seed {seed}");
    }
}

#[test]
fn the_answer_does_not_depend_on_the_threads() {
    for goal in GOALS {
        let mut request = Random::new(1).region(48, siting(goal, 20, 7.0));
        request.siting.as_mut().unwrap().spacing =
            Some(if goal == Goal::MostCovered { 1 } else { 2 });
        request.limits.siting_steps = 10_000_000;
        let [alone, together] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| sites(request.clone()).unwrap())
        });
        assert_eq!(alone, together);
    }
}

#[test]
fn a_radius_far_beyond_every_distance_changes_no_choice() {
    let with = |radius| sites(Random::new(2).region(9, siting(Goal::LeastDistance, 3, radius)));
    let usual = with(1e3).unwrap();
    for radius in [1e9, 1e30, 1e300] {
        let vast = with(radius).unwrap();
        assert!(vast.optimal && (vast.after - usual.after).abs() <= 1e-9 * usual.after, "{vast:?}");
    }
    assert!(matches!(with(f64::MAX), Err(Error::OutOfRange(text)) if text.contains("radius")));
}

#[test]
fn fifty_steps_of_1_2_are_within_a_radius_of_60() {
    let mut request = Request::new(Grid::sparse(1, 60, 0.0, []).unwrap());
    request.costs = Some(Grid::sparse(1, 60, 1.2, []).unwrap());
    request.siting = Some(Siting::new(1, 60.0));
    request.siting.as_mut().unwrap().candidates = vec![Position::new(0, 0)];
    assert_eq!(sites(request).unwrap().after, 51.0);
}
