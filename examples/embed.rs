//! Runs the three solvers inside this program, with no server.
//!
//! ```text
//! cargo run --example embed
//! ```

use gridsolve::{
    Result,
    grid::Grid,
    solver::{Control, coverage, game, stones},
};

fn main() -> Result<()> {
    // Another thread could watch a solver's progress, or stop it, through a clone of its control.
    let mut request = stones::Request::new(Grid::new(3, 3, vec![3, 0, 0, 0, 1, 1, 0, 2, 2])?);
    request.include_transfers = true;
    let spread = stones::solve(request, &Control::new())?;
    println!("moves: {}", spread.total_moves);
    for transfer in &spread.transfers {
        println!("  {} from {} to {}", transfer.stones, transfer.source, transfer.destination);
    }

    let request = game::Request::new(Grid::new(2, 3, vec![2, 5, 4, 1, 5, 1])?);
    println!("points: {}", game::solve(request, &Control::new())?.second_robot_points);

    // `coverage::solve` would allocate the answer; this writes it into memory of our own.
    let request = coverage::Request::new(Grid::new(3, 3, vec![2, 0, 1, 0, 2, 0, 1, 0, 2])?);
    let (mut distances, mut nearest) = ([0_u16; 9], [0; 9]);
    coverage::solve_into(request, &mut distances, &mut nearest, &Control::new())?;
    println!("distances: {distances:?}\nnearest: {nearest:?}");
    Ok(())
}
