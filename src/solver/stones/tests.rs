//! The parts that the public interface cannot reach on their own.

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{Board, Problem, Request, flow, proof};
use crate::{Error, grid::Grid, solver::Control};

/// Noise with a target, or with `slack` around that. Its obstacles are lone pillars.
pub(super) fn noise(seed: u64, (rows, cols): (usize, usize), slack: i64, pillars: f64) -> Request {
    let mut random = StdRng::seed_from_u64(seed);
    let is_pillar =
        |cell| cell / cols % 2 == 1 && cell % cols % 2 == 1 && random.random_bool(pillars);
    let walls: Vec<_> = (0..rows * cols).map(is_pillar).map(i64::from).collect();
    let open: Vec<_> = (0..rows * cols).filter(|&cell| walls[cell] == 0).collect();
    let (mut stones, mut end) = (vec![0; rows * cols], vec![0; rows * cols]);
    for &cell in &open {
        stones[cell] = random.random_range(0..1000);
        end[open[random.random_range(0..open.len())]] += stones[cell];
    }
    let grid = |cells| Grid::new(rows, cols, cells).unwrap();
    let shifted = |by: i64| Some(grid(end.iter().map(|end| (end + by).max(0)).collect()));
    let mut request = Request::new(grid(stones));
    request.obstacles = (pillars > 0.0).then(|| grid(walls));
    if slack == 0 {
        request.target = shifted(0);
    } else {
        request.at_least = Some(grid(end.iter().map(|end| (end - slack).max(0)).collect()));
        request.at_most = shifted(slack);
    }
    request
}

#[test]
fn solving_stays_within_its_stated_memory() {
    let control = Control::new();
    for shape in [(1, 1), (3, 3), (1, 3000), (3, 999), (47, 53), (48, 49)] {
        for (slack, pillars) in [(0, 0.0), (1, 0.0), (0, 0.01), (1, 1.0)] {
            for include_transfers in [false, true] {
                let request = Request {
                    include_transfers,
                    include_potentials: true,
                    ..noise(1, shape, slack, pillars)
                };
                let problem = Problem::check(request, &control).unwrap();
                let stated = problem.memory();
                let used = allocation_counter::measure(|| drop(problem.solve(&control).unwrap()))
                    .bytes_max;
                assert!(used <= stated, "{shape:?} took {used} bytes of {stated}");
            }
        }
    }
}

#[test]
fn a_tampered_answer_fails_its_proof() {
    let control = Control::new();
    let board = Board::read(&noise(2, (5, 6), 0, 1.0), &control).unwrap();
    let verify = |tamper: &dyn Fn(&mut flow::Flow)| {
        let mut flow = flow::cheapest(&board.lattice, &board.stock, &control).unwrap();
        tamper(&mut flow);
        proof::verify(&board, &flow, &control)
    };
    assert!(verify(&|_| ()).is_ok());
    for cell in 0..30 {
        assert!(matches!(verify(&|flow| flow.potentials[cell] += 3), Err(Error::Internal(_))));
    }
    let lose_a_stone = |flow: &mut flow::Flow| *flow.moving.iter_mut().max().unwrap() -= 1;
    assert!(matches!(verify(&lose_a_stone), Err(Error::Internal(_))));
}

#[test]
fn a_legal_plan_that_is_not_the_best_fails_its_proof() {
    let control = Control::new();
    let mut request = Request::new(Grid::new(1, 2, vec![1, 0]).unwrap());
    request.at_most = Some(Grid::new(1, 2, vec![1, 1]).unwrap());
    let board = Board::read(&request, &control).unwrap();
    let needless = flow::Flow { potentials: vec![1, 0], moving: vec![0, 1, 0, 0, 0] };
    assert!(matches!(proof::verify(&board, &needless, &control), Err(Error::Internal(_))));
}
