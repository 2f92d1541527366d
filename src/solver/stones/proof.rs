//! Checking an answer against its proof, with nothing taken on trust from the solver.
//!
//! A move changes a stone's potential by at most 1, so every legal plan takes at least
//! `sum of (stones - bound) x potential` moves. A legal flow that takes exactly so many is a best
//! one.

use super::board::{Board, Flow};
use crate::{Error, Result, solver::Control};

/// The moves that `flow` takes, if it is legal and its potentials prove that none takes fewer.
pub(super) fn verify(board: &Board, flow: &Flow, control: &Control) -> Result<i64> {
    let (shape, cols) = (board.shape, board.shape.cols());
    let (mut moves, mut lower_bound) = (0_i128, 0_i128);
    for row in 0..shape.rows() {
        for col in 0..cols {
            control.check()?;
            let cell = row * cols + col;
            let potential = flow.potentials[cell];
            let edge_holds = |exists: bool, next: usize, stones: i64| {
                if exists && board.open[cell] && board.open[next] {
                    potential.abs_diff(flow.potentials[next]) <= 1
                } else {
                    stones == 0
                }
            };
            let (surplus, room) = (i128::from(board.surplus[cell]), board.room[cell].into());
            let kept = surplus - flow.leaving(shape, cell).map(i128::from).iter().sum::<i128>();
            let holds = edge_holds(col + 1 < cols, cell + 1, flow.right[cell])
                && edge_holds(row + 1 < shape.rows(), cell + cols, flow.down[cell])
                && (0..=room).contains(&kept)
                && (board.open[cell] || potential == 0);
            if !holds {
                let at = shape.position(cell);
                return Err(Error::Internal(format!("the proof fails at {at}")));
            }
            moves += i128::from(flow.right[cell]).abs() + i128::from(flow.down[cell]).abs();
            lower_bound += (surplus - if potential > 0 { room } else { 0 }) * i128::from(potential);
        }
    }
    if moves != lower_bound {
        let message = format!("the plan takes {moves} moves, but the proof shows {lower_bound}");
        return Err(Error::Internal(message));
    }
    moves.try_into().map_err(|_| {
        Error::OutOfRange(format!(
            "the fewest moves are {moves}, but total_moves holds less than 2^63"
        ))
    })
}
