//! The matrix against one whole search for each station.

use gridsolve::{
    Error,
    grid::{Grid, Position},
    solver::{
        Limit,
        coverage::{Matrix, Metric, Request, Solution},
    },
};

use crate::{is_near, plain, random::Random, solve, solve_on};

fn check(request: &Request, solution: &Solution, seed: u64) {
    let (from, cols) = (plain::from_each_station(request), request.city.shape().cols());
    let limit = request.distance_limit.unwrap_or(f64::MAX);
    assert_eq!(solution.matrix.len(), request.destinations.len(), "seed {seed}");
    for (number, (row, at)) in solution.matrix.iter().zip(&request.destinations).enumerate() {
        let all: Vec<f64> = from.iter().map(|cells| cells[at.row * cols + at.col]).collect();
        let mut wanted: Vec<f64> = all.iter().copied().filter(|&it| it <= limit).collect();
        wanted.sort_by(f64::total_cmp);
        wanted.truncate(request.matrix.unwrap().nearest.unwrap_or(usize::MAX));
        let case = format!("seed {seed}: {row:?} of {all:?}");
        assert_eq!(
            (row.destination as usize, row.distances.len()),
            (number, wanted.len()),
            "{case}"
        );
        for ((&station, &distance), wanted) in row.stations.iter().zip(&row.distances).zip(wanted) {
            assert!(
                is_near(distance, wanted) && is_near(distance, all[station as usize]),
                "{case}"
            );
        }
        assert!(row.distances.iter().zip(&row.stations).is_sorted_by(|a, b| a < b), "{case}");
        let trip = solution.trips[number].distance;
        assert_eq!(trip.is_some(), !row.distances.is_empty(), "{case}");
        assert!(trip.is_none_or(|trip| is_near(trip, row.distances[0])), "{case}");
    }
}

#[test]
fn each_row_has_its_nearest_stations_in_order_whichever_side_is_searched() {
    for seed in 0..250 {
        let mut random = Random::new(seed);
        let stations = random.pick(&[0, 1, 3, 9, 19]);
        let mut request = random.city(stations);
        let cells: Vec<_> = plain::cells(&request).collect();
        request.destinations =
            (0..random.pick(&[0, 1, 4, 17, 40])).map(|_| random.pick(&cells)).collect();
        request.matrix = Some(
            random
                .pick(&[Some(1), Some(2), Some(50), None, None])
                .map_or_else(Matrix::default, Matrix::nearest),
        );
        // No sum of steps is within rounding of these, but for 0.
        request.distance_limit = random.pick(&[None, None, Some(0.0), Some(2.0137), Some(9.0137)]);
        if random.chance(0.5) {
            (request.destinations_only, request.weights, request.window) = (true, None, None);
        }
        // This little memory cuts the destinations into batches.
        request.limits.siting_memory = random.pick(&[2000, 1 << 30, 1 << 30]);
        check(&request, &solve(request.clone()).unwrap(), seed);
    }
}

/// Several blocks of the search, so that it can stop early.
fn country(seed: u64, metric: Metric, stations: usize, destinations: usize) -> Request {
    let mut random = Random::new(seed);
    let mut request = random.rough(70, 150);
    (request.stations, request.delays) = random.places(&request, stations);
    request.destinations = random.places(&request, destinations).0;
    (request.metric, request.weights, request.destinations_only) = (metric, None, true);
    request.matrix = Some(Matrix::default());
    request
}

#[test]
fn searches_that_stop_early_and_searches_in_lanes_miss_nothing() {
    for (seed, metric) in (0..).zip([Metric::Manhattan, Metric::Octile, Metric::Euclidean]) {
        let mut request = country(seed, metric, 12, 20);
        let all = solve_on(3, &request);
        check(&request, &all, seed);
        assert_eq!(all, solve_on(1, &request));

        request.matrix = Some(Matrix::nearest(2));
        request.delays = (0..12).map(|number| f64::from(number % 3) * 25.0).collect();
        request.destinations.truncate(7);
        check(&request, &solve(request.clone()).unwrap(), seed);
    }
}

#[test]
fn among_a_great_many_stations_ties_go_to_the_lowest_numbers() {
    for has_costs in [false, true] {
        let mut request = Request::new(Grid::sparse(130, 130, 1.0, []).unwrap());
        request.costs = has_costs.then(|| Grid::sparse(130, 130, 1.0, []).unwrap());
        (request.destinations, request.destinations_only) = (vec![Position::new(64, 64)], true);
        request.matrix = Some(Matrix::nearest(4));
        let row = &solve(request).unwrap().matrix[0];
        let own = 64 * 130 + 64;
        assert_eq!(row.stations, [own, own - 130, own - 1, own + 1]);
        assert_eq!(row.distances, [0.0, 1.0, 1.0, 1.0]);
    }
}

#[test]
fn fifty_steps_of_1_2_are_at_the_limit_as_they_are_for_a_trip() {
    let mut request = Request::new(Grid::sparse(2, 60, 0.0, [(Position::new(1, 0), 3.0)]).unwrap());
    request.cell_size = Some(gridsolve::solver::CellSize { width: 1.2, height: 1.2 });
    (request.stations, request.destinations) =
        (vec![Position::new(0, 0)], vec![Position::new(0, 50)]);
    (request.distance_limit, request.matrix) = (Some(60.0), Some(Matrix::default()));
    let solution = solve(request).unwrap();
    assert_eq!(
        (solution.trips[0].distance, &solution.matrix[0].distances[..]),
        (Some(60.0), &[60.0][..])
    );
}

#[test]
fn the_limit_counts_the_pairs_that_are_kept() {
    let mut request = country(0, Metric::Octile, 5, 6);
    request.limits.matrix_pairs = 29;
    let refusal = Error::TooLarge { limit: Limit::MatrixPairs, asked: 30, allowed: 29 };
    assert_eq!(solve(request.clone()), Err(refusal.clone()));
    request.distance_limit = Some(1e9);
    assert_eq!(solve(request.clone()), Err(refusal));
    request.matrix = Some(Matrix::nearest(4));
    assert_eq!(solve(request).unwrap().matrix.len(), 6);
}

#[test]
fn a_distance_too_large_for_a_double_is_refused_and_not_taken_as_out_of_reach() {
    let mut request = country(0, Metric::Octile, 9, 9);
    request.costs = Some(Grid::sparse(70, 150, 1e308, []).unwrap());
    assert!(matches!(solve(request), Err(Error::OutOfRange(_))));
}
