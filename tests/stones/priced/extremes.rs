//! Vast grids, and numbers from the ends of their range.

use gridsolve::{
    Error,
    grid::{Grid, Position},
    solver::{
        CellSize, Control, Limit, Metric,
        stones::{self, Masses, Request, Solution},
    },
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::{
    generate::{Goal, solvable},
    priced::case::as_points,
};

const VAST: usize = 1 << 30;

fn vast(fill: f64, cells: &[(usize, usize, f64)]) -> Grid {
    let cells = cells.iter().map(|&(row, col, value)| (Position::new(row, col), value));
    Grid::sparse(VAST, VAST, fill, cells).unwrap()
}

fn row(values: &[f64]) -> Grid {
    Grid::new(1, values.len(), values.to_vec()).unwrap()
}

fn amounts(stones: Grid, target: Grid) -> Request {
    let mut request = Request::new(stones);
    (request.target, request.masses, request.include_transfers) =
        (Some(target), Masses::Amounts, true);
    request
}

fn solve(request: &Request) -> Result<Solution, Error> {
    stones::solve(request.clone(), &Control::new())
}

#[track_caller]
fn assert_costs(request: &Request, expected: f64) {
    let total = solve(request).unwrap().total_cost.unwrap();
    assert!((total - expected).abs() <= 1e-12 * expected, "{total} for {expected}");
}

#[test]
fn a_plain_request_over_pairs_has_the_lattice_total_and_a_legal_plan() {
    let (mut random, mut compared) = (StdRng::seed_from_u64(1), 0);
    for goal in [Goal::Target, Goal::AtLeast, Goal::AtMost, Goal::Between].repeat(40) {
        let shape = (random.random_range(2..=20), random.random_range(1..=20));
        let case = solvable(&mut random, shape, None, goal);
        let mut request = as_points(case.request());
        request.include_potentials = false;
        if case.stones.iter().sum::<i64>() < 1 << 52
            && let answer @ (Ok(_) | Err(Error::Invalid { .. } | Error::Internal(_))) =
                solve(&request)
        {
            let solution = answer.unwrap();
            case.replay(&solution);
            assert_eq!(solution.total_moves, case.solve().unwrap().total_moves, "{case:?}");
            compared += 1;
        }
    }
    assert!(compared > 100, "{compared} were compared");
}

#[test]
fn a_few_points_may_lie_on_a_grid_of_any_size() {
    let mut request = Request::new(vast(0.0, &[(0, 0, 3.0), (7, 9, 1.0)]));
    request.at_least = Some(vast(0.0, &[(VAST - 1, VAST - 1, 2.0)]));
    request.include_transfers = true;
    let solution = solve(&request).unwrap();
    let across = 2 * (VAST as u32 - 1);
    assert_eq!(
        solution.transfers.iter().map(|t| t.steps).collect::<Vec<_>>(),
        [across, across - 16]
    );
    assert_eq!((solution.total_moves, solution.total_cost), (2 * i64::from(across) - 16, None));

    request.include_potentials = true;
    assert!(matches!(solve(&request), Err(Error::TooLarge { limit: Limit::StonesCells, .. })));
    request.metric = Metric::Chessboard;
    assert_costs(&request, f64::from(across - 7));
    request.at_most = Some(vast(5.0, &[]));
    assert!(matches!(solve(&request), Err(Error::TooLarge { limit: Limit::StonesCells, .. })));
}

#[test]
fn a_dear_cell_sends_its_stones_to_the_nearest_one_that_has_the_fill() {
    let mut request = amounts(vast(0.0, &[(50, 50, 2.0)]), vast(0.0, &[]));
    let dear =
        [(50, 50, 9.0), (49, 50, 9.0), (51, 50, 9.0), (50, 49, 9.0), (50, 51, f64::INFINITY)];
    (request.remove_prices, request.metric) = (Some(vast(0.5, &dear)), Metric::Euclidean);
    assert_costs(&request, 2.0 * (0.5 + 2_f64.sqrt()));
}

#[test]
fn a_small_region_is_as_exact_as_a_large_one_beside_it() {
    let mut request =
        amounts(row(&[1e300, 0.0, 0.0, 0.0, 1e-300]), row(&[1e300, 0.0, 1e-300, 0.0, 0.0]));
    request.obstacles = Some(row(&[0.0, 1.0, 0.0, 0.0, 0.0]));
    assert_costs(&request, 2e-300);
    request.target = Some(row(&[1e300, 0.0, 2e-300, 0.0, 0.0]));
    assert!(matches!(solve(&request), Err(Error::Invalid { .. })));
}

#[test]
fn shares_of_any_magnitude_are_compared() {
    for (one, other) in [(1.7e308, 5e-324), (1e-300, 1e300)] {
        let mut request = amounts(row(&[one, one, 0.0]), row(&[0.0, other, other]));
        request.masses = Masses::Shares;
        assert_costs(&request, 1.0);
    }
}

#[test]
fn cells_of_any_size_are_measured_until_a_cost_does_not_fit() {
    let corner =
        |cell: usize| Grid::new(4, 5, (0..20).map(|i| u8::from(i == cell)).collect()).unwrap();
    let mut request = amounts(corner(0), corner(19));
    for (metric, length) in
        [(Metric::Euclidean, 5.0), (Metric::Manhattan, 7.0), (Metric::Chessboard, 4.0)]
    {
        for side in [1e-300, 1e300] {
            (request.metric, request.cell_size) =
                (metric, Some(CellSize { width: side, height: side }));
            assert_costs(&request, length * side);
        }
    }
    (request.metric, request.squared) = (Metric::Euclidean, true);
    assert!(matches!(solve(&request), Err(Error::OutOfRange(_))));

    request.target = Some(corner(4));
    (request.squared, request.cell_size) = (false, Some(CellSize { width: 1e-200, height: 1e200 }));
    assert_costs(&request, 4e-200);
}

#[test]
fn a_miss_of_a_millionth_is_rounding_unless_a_price_can_make_it_up() {
    let mut request = amounts(row(&[1.0 + 9e-7, 0.0]), row(&[0.0, 1.0]));
    assert_costs(&request, 1.0);
    request.add_prices = Some(row(&[1e3, 1e3]));
    assert_costs(&request, 1.0);
    request.remove_prices = Some(row(&[1e3, 1e3]));
    assert_costs(&request, 1.0 + 1e3 * (1.0 + 9e-7 - 1.0));
    assert!(solve(&amounts(row(&[1.0 + 11e-7, 0.0]), row(&[0.0, 1.0]))).is_err());
}

#[test]
fn nothing_is_traded_for_nothing_where_stones_may_stay() {
    for metric in [Metric::Octile, Metric::Euclidean] {
        let mut request = Request::new(Grid::new(2, 2, vec![2, 0, 1, 0]).unwrap());
        let all = |value| Grid::sparse(2, 2, value, []).ok();
        (request.at_most, request.add_prices, request.remove_prices) =
            (all(3.0), all(0.0), all(0.0));
        (request.metric, request.include_transfers) = (metric, true);
        assert_eq!(solve(&request).unwrap().transfers, []);
    }
}

#[test]
fn every_method_can_be_stopped_in_the_middle() {
    let mut random = StdRng::seed_from_u64(2);
    let mut noise =
        || Grid::new(700, 700, (0..490_000).map(|_| random.random::<f64>()).collect()).unwrap();
    let mut request = amounts(noise(), noise());
    request.masses = Masses::Shares;
    for metric in [Metric::Manhattan, Metric::Octile, Metric::Euclidean] {
        request.metric = metric;
        crate::assert_stops(request.clone());
    }
}
