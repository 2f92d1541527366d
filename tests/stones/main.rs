//! Spreading stones, against its definition.

mod case;
#[cfg(feature = "server")]
#[path = "../common/mod.rs"]
mod common;
mod generate;
mod plain;
mod priced;
mod refusals;
#[cfg(feature = "server")]
mod service;

use gridsolve::{
    Error,
    grid::{CellType, Grid, Position},
    solver::{
        Control,
        stones::{self, Request},
    },
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use self::{
    case::Case,
    generate::{GOALS, Goal, maze, scattered_obstacles, solvable},
};

#[test]
fn one_stone_each_equals_the_best_pairing() {
    let mut random = StdRng::seed_from_u64(1);
    for shape in [(1, 1), (3, 3), (3, 3), (2, 4), (1, 7), (8, 1)].repeat(25) {
        let case = solvable(&mut random, shape, None, Goal::OneEach);
        assert_eq!(case.proven_total(), plain::best_pairing(&case), "{case:?}");
    }
}

#[test]
fn the_total_equals_a_plain_min_cost_flow() {
    let mut random = StdRng::seed_from_u64(2);
    for goal in GOALS.repeat(120) {
        let shape = (random.random_range(1..=10), random.random_range(1..=10));
        let obstacles = scattered_obstacles(&mut random, shape.0 * shape.1);
        let case = solvable(&mut random, shape, obstacles, goal);
        assert_eq!(Some(case.proven_total()), plain::min_cost_flow(&case), "{case:?}");
    }
}

#[test]
fn a_request_is_refused_exactly_when_it_has_no_plan() {
    let mut random = StdRng::seed_from_u64(3);
    let mut refused = 0;
    for goal in GOALS.repeat(100) {
        let obstacles = (0..20).map(|_| random.random_bool(0.4) as i64).collect();
        let mut case = solvable(&mut random, (4, 5), Some(obstacles), goal);
        let (one, other) = (random.random_range(0..20), random.random_range(0..20));
        case.stones.swap(one, other);
        match case.solve() {
            Ok(solution) => assert_eq!(Some(solution.total_moves), plain::min_cost_flow(&case)),
            Err(Error::Invalid { .. }) if plain::min_cost_flow(&case).is_none() => refused += 1,
            Err(error) => panic!("{error} for {case:?}"),
        }
    }
    assert!((50..450).contains(&refused), "{refused} of 500 were refused");
}

#[test]
fn plan_and_proof_hold_on_grids_of_many_scales() {
    let mut random = StdRng::seed_from_u64(4);
    for goal in GOALS.repeat(24) {
        let shape = (random.random_range(8..=48), random.random_range(8..=48));
        let obstacles = scattered_obstacles(&mut random, shape.0 * shape.1);
        solvable(&mut random, shape, obstacles, goal).proven_total();
    }
}

#[test]
fn plan_and_proof_hold_on_grids_that_start_from_real_numbers() {
    let mut random = StdRng::seed_from_u64(7);
    for goal in GOALS.repeat(4) {
        let shape = (random.random_range(48..=70), random.random_range(48..=70));
        let obstacles = scattered_obstacles(&mut random, shape.0 * shape.1);
        solvable(&mut random, shape, obstacles, goal).proven_total();
    }
}

#[test]
fn plan_and_proof_hold_on_strips() {
    let mut random = StdRng::seed_from_u64(5);
    for goal in GOALS {
        for shape in [(1, 17_000), (5000, 1), (3, 1500), (2001, 2), (8, 700), (401, 17)] {
            let case = solvable(&mut random, shape, None, goal);
            let mut bare = case.request();
            (bare.include_transfers, bare.include_potentials) = (false, false);
            let total = stones::solve(bare, &Control::new()).unwrap().total_moves;
            assert_eq!(total, case.proven_total());
        }
    }
}

#[test]
fn plan_and_proof_hold_in_mazes() {
    let mut random = StdRng::seed_from_u64(6);
    for goal in GOALS {
        for gaps in [0.0, 0.01, 0.1] {
            let walls = maze(&mut random, 61, gaps);
            solvable(&mut random, (61, 61), Some(walls), goal).proven_total();
        }
    }
}

#[test]
fn a_heap_in_one_corner_goes_straight_to_every_cell() {
    for (rows, cols) in [(1, 100_000), (150, 201)] {
        let mut case = Case::new(cols, &vec![0; rows * cols]);
        case.stones[rows * cols - 1] = (rows * cols) as i64;
        assert_eq!(case.proven_total() as usize, rows * cols * (rows + cols - 2) / 2);
    }
}

#[test]
fn counts_near_the_limit_do_not_wrap() {
    let most = (1 << 62) - 1;
    let far = |cols: usize, steps: usize| {
        let mut cells = vec![0; cols * cols];
        cells[steps] = most;
        cells
    };
    for cols in [4, 40, 48] {
        let heap = Case::new(cols, &far(cols, 1));
        let goals = |end: Vec<i64>| {
            let end = Some(end);
            [
                Case { target: end.clone(), ..heap.clone() },
                Case { at_least: end.clone(), ..heap.clone() },
                Case { at_most: end, ..heap.clone() },
            ]
        };
        for case in goals(far(cols, 3)) {
            assert_eq!(case.proven_total(), 2 * most);
        }
        for case in goals(far(cols, cols * cols - 1)) {
            assert!(matches!(case.solve(), Err(Error::OutOfRange(_))));
        }
    }
}

#[test]
fn the_form_of_a_grid_does_not_change_the_answer() {
    let case =
        Case { obstacles: Some(vec![0, 1, 0, 0, 0, 0]), ..Case::new(3, &[5, 0, 0, 0, 0, 0]) };
    let mut request = case.request();
    request.stones = Grid::sparse(2, 3, 0.0, [(Position::new(0, 0), 5.0)]).unwrap();
    for obstacles in [
        Grid::packed(2, 3, CellType::Bit, vec![0b0101_1111, 0].into()),
        Grid::new(2, 3, vec![-0.0, -0.5, 0.0, 0.0, 0.0, 0.0]),
    ] {
        request.obstacles = Some(obstacles.unwrap());
        assert_eq!(stones::solve(request.clone(), &Control::new()), case.solve());
    }
    assert_eq!(case.proven_total(), 10);
}

#[test]
fn transfers_and_potentials_come_only_when_asked_for() {
    let request = Request::new(Grid::new(1, 2, vec![2, 0]).unwrap());
    let solution = stones::solve(request, &Control::new()).unwrap();
    assert_eq!((solution.total_moves, solution.transfers, solution.potentials), (1, vec![], None));
}

/// Stops a request that would take many seconds, once it has had time to begin.
fn assert_stops(request: Request) {
    let control = Control::new();
    std::thread::scope(|scope| {
        let solve = scope.spawn(|| stones::solve(request, &control));
        std::thread::sleep(std::time::Duration::from_millis(300));
        control.stop();
        assert_eq!(solve.join().unwrap(), Err(Error::Stopped));
    });
}

#[test]
fn a_long_solve_can_be_stopped() {
    let heap = [(Position::new(700, 900), f64::from(1 << 22))];
    assert_stops(Request::new(Grid::sparse(2048, 2048, 0.0, heap).unwrap()));
}
