//! Real masses, metrics, costs, prices and batches, against the contract.

mod batch;
mod case;
mod extremes;
mod generate;
mod legs;
#[cfg(feature = "geo")]
mod maps;
mod reference;
mod refusals;
mod vast;

use gridsolve::{
    Error,
    solver::{Control, Limit, Metric, stones},
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use self::case::{Priced, as_points};

/// The seeds of a test, times `GRIDSOLVE_TEST_ROUNDS`.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("GRIDSOLVE_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

/// Prints the case if a test fails.
struct Context<'a>(u64, &'a Priced);

impl Drop for Context<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}: {:?}", self.0, self.1);
        }
    }
}

/// The case's answers, each with whether its grids were dense: as it is, and where that can be
/// done, over pairs on dense grids and on sparse ones.
fn answers(case: &Priced) -> Vec<(Result<stones::Solution, Error>, bool)> {
    let mut over_pairs = case.request();
    over_pairs.limits.stones_cells = case.cells() as u64 - 1;
    let requests = [(case.request(), true), (over_pairs, true), (as_points(case.request()), false)];
    let answers =
        requests.map(|(request, is_dense)| (stones::solve(request, &Control::new()), is_dense));
    let fits = |answer: &Result<_, _>| {
        !matches!(answer, Err(Error::TooLarge { limit: Limit::StonesCells, .. }))
    };
    answers.into_iter().filter(|(answer, _)| fits(answer)).collect()
}

#[test]
fn the_cost_equals_successive_shortest_paths_and_only_a_request_with_no_plan_is_refused() {
    let (mut solved, mut refused) = (0, 0);
    for seed in seeds(1200) {
        let mut random = StdRng::seed_from_u64(seed);
        let shape = (random.random_range(1..=5), random.random_range(1..=5));
        let case = generate::any(&mut random, shape);
        let (_context, least) = (Context(seed, &case), reference::least_cost(&case));
        for (answer, is_dense) in answers(&case) {
            match (answer, least) {
                (Ok(solution), Some(least)) => {
                    let allowed = case.check(&solution, is_dense) + solution.error_bound.unwrap();
                    let total = solution.total_cost.unwrap();
                    assert!((total - least).abs() <= allowed, "{total} for {least}");
                    solved += 1;
                }
                (Err(Error::Invalid { .. }), None) => refused += 1,
                (answer, least) => panic!("{answer:?} for {least:?}"),
            }
        }
    }
    assert!(solved > 4 * refused && refused > 50, "{solved} solved and {refused} refused");
}

#[test]
fn plan_and_proof_hold_on_grids_of_several_scales() {
    let mut solved = 0;
    for seed in seeds(100) {
        let mut random = StdRng::seed_from_u64(seed);
        let rows = random.random_range(1..=16);
        let cols = random.random_range(80..=170) / rows;
        let case = generate::any(&mut random, (rows, cols));
        let _context = Context(seed, &case);
        for (answer, is_dense) in
            answers(&case).into_iter().filter(|a| !matches!(a.0, Err(Error::Invalid { .. })))
        {
            case.check(&answer.unwrap(), is_dense);
            solved += 1;
        }
    }
    assert!(solved > 80, "{solved} were solved");
}

/// From some thousands of nodes up, the simplex prices by borders and guesses its first pool.
#[test]
fn steps_and_pairs_agree_on_large_grids_with_bounds_and_prices() {
    let cases = (0..).map(|seed| generate::any(&mut StdRng::seed_from_u64(seed), (80, 80)));
    let is_wanted = |case: &Priced| {
        let request = case.request();
        let is_open = request.costs.is_none() && request.obstacles.is_none();
        is_open
            && case.metric == Metric::Octile
            && request.at_most.is_some()
            && case.add_prices.is_some()
    };
    let mut compared = 0;
    for case in cases.filter(is_wanted).take(4) {
        let mut bare = case.request();
        bare.include_potentials = false;
        let totals = [bare.clone(), as_points(bare)].map(|request| {
            let solution = stones::solve(request, &Control::new());
            solution.map(|solution| (solution.total_cost.unwrap(), solution.error_bound.unwrap()))
        });
        match totals {
            [Ok(steps), Ok(pairs)] => {
                assert!((steps.0 - pairs.0).abs() <= steps.1 + pairs.1, "{steps:?} and {pairs:?}");
                compared += 1;
            }
            [Err(Error::Invalid { .. }), Err(Error::Invalid { .. })] => {}
            totals => panic!("{totals:?}"),
        }
    }
    assert!(compared >= 3, "{compared} were compared");
}
