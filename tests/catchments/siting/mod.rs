//! Siting, against trying every subset, and within its limits.

mod limits;
mod plain;

use gridsolve::{
    Error,
    grid::{Grid, Position},
    solver::coverage::{Goal, Request, Sites, Siting},
};

use self::plain::Plain;
use crate::{is_near, random::Random, solve, solve_on};

const GOALS: [Goal; 4] =
    [Goal::MostCovered, Goal::LeastDistance, Goal::FewestSites, Goal::LeastRadius];

fn sites(request: Request) -> Result<Sites, Error> {
    Ok(solve(request)?.sites.unwrap())
}

fn siting(goal: Goal, count: usize, radius: f64) -> Siting {
    let mut siting = Siting::new(if goal == Goal::FewestSites { 0 } else { count }, radius);
    siting.goal = goal;
    siting
}

/// Checks all that the contract says of an answer, optimal or not.
fn check(plain: &Plain, optimum: f64, sites: &Sites, seed: u64) {
    let chosen = &sites.candidate_indices;
    let case = format!("seed {seed}: {sites:?}, where the optimum is {optimum}");
    assert!([0, chosen.len()].contains(&plain.siting.count), "{case}");
    assert!(chosen.is_sorted_by(|a, b| a < b), "{case}");
    assert!(chosen.iter().map(|&index| &plain.candidates[index]).eq(&sites.positions), "{case}");
    assert!(is_near(sites.before, plain.before()), "{case}");
    assert!(is_near(sites.after, plain.value(chosen)), "{case}");
    assert!(plain.sense() * (sites.bound - optimum) >= -1e-11 * optimum, "{case}");
    let distance = (sites.bound - sites.after).abs();
    assert_eq!(sites.optimal, distance <= 1e-9 * sites.after, "{case}");
    let gap = if sites.optimal { 0.0 } else { distance / plain.stake(chosen) };
    assert!((sites.gap - gap).abs() <= 1e-6 * gap, "{case}");
    let gains = plain.gains(chosen);
    assert_eq!(sites.gains.len(), gains.len(), "{case}");
    for (found, (gain, rounding)) in sites.gains.iter().zip(gains) {
        assert!((found - gain).abs() <= rounding, "{case} and a gain is {gain}");
    }
}

#[test]
fn the_sites_are_the_best_subset_and_the_bound_is_true_after_any_number_of_steps() {
    let mut unproved = 0;
    for seed in 0..500 {
        let mut request = Random::new(seed).siting();
        let plain = Plain::new(&request);
        let Some(optimum) = plain.optimum() else {
            let refusal = sites(request).unwrap_err();
            assert!(matches!(refusal, Error::Invalid { field, .. } if field == "siting.share"));
            continue;
        };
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
        let mut request = Random::new(seed).siting();
        (request.include_nearest, request.include_station_loads) = (true, true);
        request.thresholds = vec![2.0];
        request.siting.as_mut().unwrap().share = None;
        let mut sited = solve(request.clone()).unwrap();

        let (sites, siting) = (sited.sites.take().unwrap(), request.siting.take().unwrap());
        request.delays.resize(request.stations.len(), 0.0);
        request.stations.extend(sites.positions);
        let delay = |&index: &usize| siting.delays.get(index).copied().unwrap_or(0.0);
        request.delays.extend(sites.candidate_indices.iter().map(delay));
        // A candidate's delay takes a search even if it is not chosen, and that rounds differently.
        if siting.delays.iter().any(|&it| it > 0.0) && request.delays.iter().all(|&it| it == 0.0) {
            continue;
        }
        assert_eq!(sited, solve(request).unwrap(), "seed {seed}");
    }
}

#[test]
fn the_answer_does_not_depend_on_the_threads() {
    for goal in GOALS {
        let mut request = Random::new(1).region(48, siting(goal, 20, 7.0));
        request.siting.as_mut().unwrap().spacing =
            Some(if goal == Goal::MostCovered { 1 } else { 2 });
        request.limits.siting_steps = 10_000_000;
        assert_eq!(solve_on(1, &request), solve_on(3, &request));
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

#[test]
fn the_fewest_sites_and_the_least_radius_agree_with_maximal_covering() {
    let with = |goal, count, radius, share| {
        let mut request = Random::new(5).region(12, siting(goal, count, radius));
        request.siting.as_mut().unwrap().share = share;
        let total: f64 = request.weights.as_ref().unwrap().to_vec::<f64>().iter().sum();
        let sites = sites(request).unwrap();
        assert!(sites.optimal, "{sites:?}");
        sites.after / if goal == Goal::MostCovered { total * (1.0 - 1e-12) } else { 1.0 }
    };
    for share in [0.7, 1.0] {
        let count = with(Goal::FewestSites, 0, 3.5, Some(share)) as usize;
        assert!(with(Goal::MostCovered, count, 3.5, None) >= share);
        assert!(with(Goal::MostCovered, count - 1, 3.5, None) < share);
        let radius = with(Goal::LeastRadius, 4, 100.0, Some(share));
        assert!(with(Goal::MostCovered, 4, radius, None) >= share);
        assert!(with(Goal::MostCovered, 4, radius - 1e-6, None) < share);
    }
}

#[test]
fn a_count_or_a_share_that_does_not_go_with_the_goal_is_refused() {
    for (goal, count, share, field) in [
        (Goal::FewestSites, 2, None, "siting.count"),
        (Goal::LeastRadius, 0, None, "siting.count"),
        (Goal::MostCovered, 2, Some(0.5), "siting.share"),
        (Goal::FewestSites, 0, Some(0.0), "siting.share"),
        (Goal::FewestSites, 0, Some(90.0), "siting.share"),
        (Goal::LeastRadius, 2, Some(f64::NAN), "siting.share"),
    ] {
        let mut siting = Siting::new(count, 2.0);
        (siting.goal, siting.share) = (goal, share);
        let refusal = sites(Random::new(0).region(4, siting)).unwrap_err();
        assert!(
            matches!(&refusal, Error::Invalid { field: named, .. } if named == field),
            "{refusal}"
        );
    }
}

#[test]
fn a_share_that_cannot_be_had_is_refused_with_the_most_that_can() {
    let mut request = Request::new(Grid::new(1, 3, vec![0_u8, 0, 3]).unwrap());
    request.weights = Some(Grid::sparse(1, 3, 1.0, []).unwrap());
    request.siting = Some(Siting::fewest(5.0));
    request.siting.as_mut().unwrap().share = Some(0.9);
    assert!(sites(request).unwrap_err().to_string().contains("only 0.666666 of the weight"));
}
