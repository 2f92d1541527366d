//! The matrix, the assignment, access scores and siting, each against its definition.

mod access;
mod assignment;
mod matrix;
mod plain;
mod random;
#[cfg(feature = "server")]
mod service;
mod siting;

use gridsolve::{
    Error,
    solver::{
        Control,
        coverage::{self, Request, Solution},
    },
};

/// Also checks that the progress ends at its total.
fn solve(request: Request) -> Result<Solution, Error> {
    let control = Control::new();
    let solution = coverage::solve(request, &control)?;
    assert_eq!(control.progress().done, control.progress().total);
    Ok(solution)
}

fn solve_on(threads: usize, request: &Request) -> Solution {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| solve(request.clone()).unwrap())
}

fn is_near(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-11 * a.abs().min(b.abs())
}
