//! One vast cost, price or length among ordinary ones.

use gridsolve::{
    Error,
    grid::{Grid, Position},
    solver::{
        CellSize, Control, Metric,
        stones::{self, Masses, Request, Solution},
    },
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};

const VAST: [f64; 5] = [1e9, 1e15, 1e20, 3.4e38, 1e300];
const METRICS: [Metric; 3] = [Metric::Manhattan, Metric::Octile, Metric::Euclidean];

const SIDE: usize = 14;

fn grid(cell: impl FnMut(usize) -> f64) -> Grid {
    Grid::new(SIDE, SIDE, (0..SIDE * SIDE).map(cell).collect()).unwrap()
}

/// Noise and a shuffle of it within each row, with nothing in the first row.
fn shuffled(seed: u64, metric: Metric) -> Request {
    let mut random = StdRng::seed_from_u64(seed);
    let stones = grid(|cell| f64::from(random.random_range(0..4) * u8::from(cell >= SIDE)));
    let mut target = stones.to_vec::<f64>();
    target.chunks_mut(SIDE).for_each(|row| row.shuffle(&mut random));
    let mut request = Request::new(stones);
    (request.target, request.metric) = (Some(grid(|cell| target[cell])), metric);
    (request.include_transfers, request.include_potentials) = (true, true);
    request
}

fn with_first_cell(grid: &Grid, value: f64) -> Grid {
    let cells = grid.to_vec::<f64>();
    self::grid(|cell| if cell == 0 { value } else { cells[cell] })
}

fn solve(request: &Request) -> Result<Solution, Error> {
    stones::solve(request.clone(), &Control::new())
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-9 * expected, "{found} for {expected}");
}

/// The cost of the transfers that pay less than `vast` for a unit, and the amount of the others.
fn ordinary_part(solution: &Solution, vast: f64) -> [f64; 2] {
    solution.transfers.iter().fold([0.0; 2], |[cost, amount], transfer| {
        match transfer.unit_cost < vast {
            true => [cost + transfer.amount * transfer.unit_cost, amount],
            false => [cost, amount + transfer.amount],
        }
    })
}

#[test]
fn a_vast_cell_with_room_is_passed_by() {
    let mut request = Request::new(Grid::new(2, 3, vec![0, 2, 2, 0, 0, 0]).unwrap());
    request.at_most = Grid::sparse(2, 3, 1.0, []).ok();
    request.costs = Grid::new(2, 3, vec![1.0, 1.0, 1.0, 1.0, 1.0, 1e20]).ok();
    let solution = solve(&request).unwrap();
    assert_eq!(solution.total_cost, Some(3.0));
    assert!(solution.error_bound.unwrap() <= 1e-9 * 4.0 * 2.0);
}

#[test]
fn a_vast_cost_that_need_not_be_paid_is_as_good_as_an_obstacle() {
    for (seed, metric) in (0..).zip(METRICS) {
        let mut request = shuffled(seed, metric);
        let mut random = StdRng::seed_from_u64(seed);
        let costs = grid(|_| random.random_range(0.5..2.0));
        (request.target, request.at_most) = (None, Some(grid(|_| 2.0)));
        request.costs = Some(with_first_cell(&costs, f64::INFINITY));
        let expected = solve(&request).unwrap().total_cost.unwrap();
        for (vast, masses) in VAST.into_iter().zip([Masses::Counts, Masses::Amounts].repeat(3)) {
            (request.costs, request.masses) = (Some(with_first_cell(&costs, vast)), masses);
            let solution = solve(&request).unwrap();
            assert_near(solution.total_cost.unwrap(), expected);
            assert!(solution.error_bound.unwrap() < 1e-8 * expected);
        }
    }
}

#[test]
fn a_vast_cost_under_stones_that_stay_does_not_spoil_a_batch() {
    let Request { stones, target, .. } = shuffled(3, Metric::Octile);
    let pictures = [stones, target.unwrap()].map(|picture| with_first_cell(&picture, 3.0));
    let mut request = Request::for_batch(pictures.to_vec(), vec![]).unwrap();
    (request.metric, request.masses) = (Metric::Octile, Masses::Shares);
    let [expected, found] = [100.0, 1e30].map(|cost| {
        request.costs = Some(with_first_cell(&grid(|_| 1.1), cost));
        let solution = solve(&request).unwrap();
        assert!(solution.error_bound.unwrap() < 1e-8);
        solution.total_costs.unwrap().to_vec::<f64>()[1]
    });
    assert_near(found, expected);
}

#[test]
fn a_vast_cost_that_must_be_paid_gives_the_best_plan_or_is_out_of_range() {
    let mut request = shuffled(4, Metric::Manhattan);
    let mut random = StdRng::seed_from_u64(4);
    let costs = grid(|_| random.random_range(0.5..2.0));
    // The first cell's stone has only to step out of it.
    request.stones = with_first_cell(&request.stones, 1.0);
    let target = request.target.as_ref().unwrap().to_vec::<f64>();
    request.target = Some(grid(|cell| if cell == 1 { 1.0 } else { target[cell] }));
    request.obstacles =
        Some(grid(|cell| f64::from((2..SIDE + 2).contains(&cell) && cell != SIDE + 1)));
    for grid in [&mut request.stones, request.target.as_mut().unwrap()] {
        let cells = grid.to_vec::<f64>();
        *grid = self::grid(|cell| if cell / SIDE == 1 { 0.0 } else { cells[cell] });
    }
    let mut at = |cost: f64| {
        request.costs = Some(with_first_cell(&costs, cost));
        solve(&request).map(|solution| ordinary_part(&solution, cost / 4.0))
    };
    let expected = at(1e3).unwrap();
    for vast in [1e9, 1e15, 1e20, 1e25] {
        let [cost, amount] = at(vast).unwrap();
        assert_near(cost, expected[0]);
        assert_eq!(amount, 1.0);
    }
    for vast in [3.4e38, 1e300] {
        assert!(matches!(at(vast), Err(Error::OutOfRange(_))));
    }
}

#[test]
fn a_vast_price_that_must_be_paid_leaves_the_other_moves_the_best() {
    for (seed, metric) in (0..).zip(METRICS.repeat(2)) {
        let (mut request, is_added) = (shuffled(seed, metric), seed >= 3);
        let grid = if is_added { request.target.as_mut().unwrap() } else { &mut request.stones };
        *grid = with_first_cell(grid, 5.0);
        let mut at = |price: f64| {
            let prices = Grid::sparse(SIDE, SIDE, price, []).ok();
            (request.add_prices, request.remove_prices) = (prices.clone(), prices);
            let solution = solve(&request).unwrap();
            let [p, q] = [&solution.potentials, &solution.target_potentials]
                .map(|potentials| potentials.as_ref().unwrap().to_vec::<f64>());
            let sum = |masses: &Grid, potentials: Vec<f64>| -> f64 {
                masses.to_vec::<f64>().iter().zip(potentials).map(|(mass, p)| mass * p).sum()
            };
            let proven = sum(&request.stones, p) - sum(request.target.as_ref().unwrap(), q);
            assert_near(proven, solution.total_cost.unwrap());
            ordinary_part(&solution, price)
        };
        let expected = at(50.0);
        for vast in VAST {
            let [cost, amount] = at(vast);
            assert_near(cost, expected[0]);
            assert_eq!(amount, 5.0);
        }
    }
}

#[test]
fn cells_that_are_vastly_tall_keep_their_stones_in_their_rows() {
    for (metric, squared) in
        METRICS.map(|metric| (metric, false)).into_iter().chain([(Metric::Euclidean, true)])
    {
        let mut request = shuffled(5, metric);
        request.squared = squared;
        let mut at = |height: f64| {
            request.cell_size = Some(CellSize { width: 0.7, height });
            solve(&request).unwrap().total_cost.unwrap()
        };
        let expected = at(1e3);
        for vast in [1e9, 1e15, 1e20, 1e100] {
            assert_near(at(vast), expected);
        }
    }
}

#[test]
fn a_move_between_vastly_tall_cells_gives_the_best_plan_or_is_out_of_range() {
    let at = |metric: Metric, height: f64| {
        let mut request = shuffled(6, metric);
        request.stones = with_first_cell(&request.stones, 1.0);
        let target = request.target.as_ref().unwrap().to_vec::<f64>();
        request.target = Some(grid(|cell| target[cell] + f64::from(cell == SIDE)));
        request.cell_size = Some(CellSize { width: 0.7, height });
        let across = |solution: Solution| -> f64 {
            let cols = |transfer: &stones::Transfer| {
                transfer.source.col.abs_diff(transfer.destination.col)
            };
            solution.transfers.iter().map(|transfer| transfer.amount * cols(transfer) as f64).sum()
        };
        solve(&request).map(across)
    };
    assert_eq!(at(Metric::Manhattan, 1e20), at(Metric::Manhattan, 1e3));
    assert!(matches!(at(Metric::Euclidean, 1e20), Err(Error::OutOfRange(_))));
}

#[test]
fn two_groups_of_points_far_apart_are_each_solved_as_if_alone() {
    let mut request = shuffled(7, Metric::Euclidean);
    request.squared = true;
    let alone = solve(&request).unwrap().total_cost.unwrap();
    let twice = |grid: &Grid| {
        let cells = grid.to_vec::<f64>();
        let listed = [0, (1 << 30) - SIDE].into_iter().flat_map(|shift| {
            let at = move |cell: usize| Position::new(shift + cell / SIDE, shift + cell % SIDE);
            cells.iter().enumerate().map(move |(cell, &mass)| (at(cell), mass))
        });
        Grid::sparse(1 << 30, 1 << 30, 0.0, listed).unwrap()
    };
    (request.stones, request.target) = (twice(&request.stones), request.target.as_ref().map(twice));
    assert_near(solve(&request).unwrap().total_cost.unwrap(), 2.0 * alone);
}
