//! Access scores against their definition.

use gridsolve::{
    Error,
    grid::{Grid, Position},
    solver::coverage::{Access, AccessBand, Request},
};

use crate::{is_near, plain, random::Random, solve, solve_on};

fn request(seed: u64) -> Request {
    let mut random = Random::new(seed);
    let stations = random.pick(&[0, 1, 4, 4, 4, 70]);
    let mut request = random.city(stations);
    request.city = random.without_stations(&request.city);
    request.capacities = (0..stations).map(|_| random.pick(&[0.0, 1.0, 3.7, 1e6])).collect();
    let bands = random.pick(&[
        &[(0.0, 1.0)][..],
        &[(3.0, 0.5)],
        &[(1e12, 1.0)],
        &[(1.0, 1.0), (2.4, 0.68), (6.0, 0.22)],
    ]);
    let bands = bands.iter().map(|&(radius, factor)| AccessBand::new(radius, factor));
    (request.access, request.include_station_loads) = (Some(Access::new(bands.collect())), true);
    request.window = None;
    request
}

#[test]
fn scores_and_ratios_are_the_two_sums_of_the_definition() {
    for seed in 0..150 {
        let request = request(seed);
        let (weights, bands) = (plain::weights(&request), &request.access.as_ref().unwrap().bands);
        let factor = |distance: &f64| {
            let band = bands.iter().find(|band| plain::is_within(*distance, band.radius));
            band.map_or(0.0, |band| band.factor)
        };
        let solution = solve(request.clone()).unwrap();
        let mut scores = vec![0.0; weights.len()];
        for (number, distances) in plain::from_each_station(&request).iter().enumerate() {
            let demand: f64 = distances.iter().map(factor).zip(&weights).map(|(f, w)| f * w).sum();
            let ratio = if demand > 0.0 { request.capacities[number] / demand } else { 0.0 };
            assert!(is_near(solution.station_loads[number].ratio.unwrap(), ratio), "seed {seed}");
            scores.iter_mut().zip(distances).for_each(|(score, it)| *score += ratio * factor(it));
        }
        let found = solution.access.unwrap().to_vec::<f64>();
        assert!(found.iter().zip(&scores).all(|(&a, &b)| is_near(a, b)), "seed {seed}");
    }
}

#[test]
fn the_scores_do_not_depend_on_the_threads() {
    for request in (0..40).map(request).filter(|request| request.stations.len() > 64) {
        assert_eq!(solve_on(1, &request), solve_on(5, &request));
    }
}

#[test]
fn a_ratio_too_large_for_a_double_is_refused() {
    let mut request = Request::new(Grid::sparse(1, 2, 0.0, []).unwrap());
    request.weights = Some(Grid::sparse(1, 2, 1e-300, []).unwrap());
    (request.stations, request.capacities) = (vec![Position::new(0, 0)], vec![1e300]);
    request.access = Some(Access::new(vec![AccessBand::new(5.0, 1.0)]));
    assert!(matches!(solve(request), Err(Error::OutOfRange(_))));
}
