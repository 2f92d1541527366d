//! The memory that is stated and reserved, against what is really allocated.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::{
    Result,
    grid::{Grid, Position},
    solver::{
        Allowance, Control, Metric,
        coverage::{Access, AccessBand, Assignment, Coverage, Goal, Matrix, Plan, Request, Siting},
    },
};

#[derive(Debug, Default)]
struct Reserved(AtomicU64);

impl Allowance for Reserved {
    fn grow(&self, bytes: u64, _: &Control) -> Result<()> {
        self.0.fetch_add(bytes, Relaxed);
        Ok(())
    }
}

/// With `costs`, one cell is free to cross, so only a search tells how far a radius reaches.
fn country((rows, cols): (usize, usize), costs: bool, stations: usize) -> Request {
    let grid = |cell: fn(usize) -> f64| Grid::new(rows, cols, (0..rows * cols).map(cell).collect());
    let mut request = Request::shaped_like(&Grid::sparse(rows, cols, 0.0, []).unwrap());
    request.weights = grid(|cell| [0.3, 1.1, 7.7][cell * cell % 7 % 3]).ok();
    request.costs = grid(|cell| (cell % 5 + cell.min(1)) as f64 / 3.0).ok().filter(|_| costs);
    let place = |number: usize| Position::new(number * 37 % rows, number * 101 % cols);
    request.stations = (0..stations).map(place).collect();
    request.capacities = vec![(rows * cols) as f64 * 3.0 / stations as f64; stations];
    (request.metric, request.omit_distances) = (Metric::Octile, true);
    request
}

/// A little more is reserved than is used, and never less.
fn check(request: Request, case: &str) {
    // The counter sees only its own thread.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let reserved = Arc::new(Reserved::default());
    let control = Control::with_allowance(reserved.clone());
    let (planned, used) = pool.install(|| {
        let plan = Plan::new(request, &control).unwrap();
        let planned = plan.memory() + plan.scratch_memory();
        let prepare = || drop(Coverage::prepare(plan, &control).unwrap());
        (planned, allocation_counter::measure(prepare).bytes_max)
    });
    let held = planned + reserved.0.load(Relaxed);
    assert!(used <= held && held <= 3 * used + (12 << 20), "{case} took {used} of {held}");
}

const GROUNDS: [((usize, usize), bool); 3] =
    [((64, 64), true), ((1, 4001), true), ((64, 64), false)];

#[test]
fn siting_reserves_about_what_it_takes() {
    let goals = [Goal::MostCovered, Goal::LeastDistance, Goal::FewestSites, Goal::LeastRadius];
    for (goal, (shape, costs)) in goals.into_iter().flat_map(|goal| GROUNDS.map(|it| (goal, it))) {
        for (spacing, radius) in [(1, 2.0), (5, 1e4)] {
            let mut request = country(shape, costs, 0);
            let count = if goal == Goal::FewestSites { 0 } else { 15 };
            let spacing = Some(if shape.0 == 1 { spacing * spacing } else { spacing });
            request.siting = Some(Siting { goal, spacing, ..Siting::new(count, radius) });
            request.limits.siting_steps = 5_000_000;
            check(request, &format!("{goal:?} within {radius} on {shape:?}"));
        }
    }
}

#[test]
fn so_do_the_assignment_the_scores_and_the_matrix() {
    for ((shape, costs), radius) in GROUNDS.into_iter().flat_map(|it| [(it, 5.0), (it, 1e4)]) {
        let (request, case) = (country(shape, costs, 70), format!("within {radius} on {shape:?}"));
        let assignment = Some(Assignment::new(radius));
        check(Request { assignment, ..request.clone() }, &format!("the assignment {case}"));
        let bands = vec![AccessBand::new(1.0, 1.0), AccessBand::new(radius, 0.5)];
        let access = Some(Access::new(bands));
        check(Request { access, ..request.clone() }, &format!("access {case}"));
        let destinations = country(shape, costs, 2000).stations;
        let (matrix, distance_limit) = (Some(Matrix::default()), Some(radius));
        let request = Request { matrix, destinations, distance_limit, ..request };
        check(request, &format!("the matrix {case}"));
    }
}
