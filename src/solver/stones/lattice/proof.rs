//! Checking an answer against its proof, with nothing taken on trust from the solver.
//!
//! A move changes a stone's potential by at most 1, so every legal plan takes at least
//! `sum of (stones - bound) x potential` moves. A legal flow that takes exactly so many is a best
//! one.

use super::{board::Board, flow::Flow, network::Network};
use crate::{Error, Result, solver::Control};

/// The moves that `flow` takes, if it is legal and its potentials prove that none takes fewer.
pub(super) fn verify(board: &Board, flow: &Flow, control: &Control) -> Result<i128> {
    let (mut moves, mut lower_bound) = (0_i128, 0_i128);
    for (cell, &potential) in flow.potentials.iter().enumerate() {
        control.check()?;
        let (surplus, room) = (board.stock.surplus[cell], board.stock.room.at(cell));
        let (mut kept, mut steepest) = (i128::from(surplus), 0);
        for link in board.lattice.around(cell) {
            let leaving = flow.leaving(cell, link);
            kept -= i128::from(leaving);
            moves += i128::from(leaving.max(0));
            steepest = steepest.max(potential.abs_diff(flow.potentials[link.to as usize]));
        }
        let is_astray = potential != 0 && board.lattice.is_isolated(cell);
        if is_astray || steepest > 1 || !(0..=room.into()).contains(&kept) {
            let at = board.shape.position(cell);
            return Err(Error::Internal(format!("the proof fails at {at}")));
        }
        lower_bound +=
            i128::from(surplus - if potential > 0 { room } else { 0 }) * i128::from(potential);
    }
    if moves != lower_bound {
        let message = format!("the plan takes {moves} moves, but the proof shows {lower_bound}");
        return Err(Error::Internal(message));
    }
    Ok(moves)
}
