//! Checking an answer against its proof, with nothing taken on trust from the solver.
//!
//! A move changes a stone's potential by at most 1, so every legal plan takes at least
//! `sum of (stones - bound) x potential` moves. A legal flow that takes exactly so many is a best
//! one.

use rayon::prelude::*;

use super::{flow::Flow, network::Network, supplies::Instance};
use crate::{
    Error, Result,
    solver::{
        Control,
        blocks::{BLOCK, in_blocks},
    },
};

/// The moves that `flow` takes, if it is legal and its potentials prove that none takes fewer.
pub(super) fn verify(instance: &Instance, flow: &Flow, control: &Control) -> Result<i128> {
    let sums = in_blocks(flow.potentials.par_chunks(BLOCK), control, |first, potentials| {
        (first..first + potentials.len()).try_fold([0; 2], |[moves, lower_bound], node| {
            let [leaving, share] = verify_node(instance, flow, node).ok_or(node)?;
            Ok([moves + leaving, lower_bound + share])
        })
    })?;
    let (mut moves, mut lower_bound) = (0, 0);
    for sum in sums {
        let [leaving, share] = sum.map_err(|node| {
            Error::Internal(format!("the proof fails at {}", instance.lattice.position(node)))
        })?;
        (moves, lower_bound) = (moves + leaving, lower_bound + share);
    }
    if moves != lower_bound {
        let message = format!("the plan takes {moves} moves, but the proof shows {lower_bound}");
        return Err(Error::Internal(message));
    }
    Ok(moves)
}

/// The stones that leave `node` and its share of the bound, if all is legal there.
#[inline(always)]
fn verify_node(instance: &Instance, flow: &Flow, node: usize) -> Option<[i128; 2]> {
    let (surplus, room) = (instance.supplies.surplus[node], instance.supplies.room.at(node));
    let potential = flow.potentials[node];
    let (mut kept, mut moves, mut steepest) = (i128::from(surplus), 0, 0);
    instance.lattice.for_each_link(
        node,
        #[inline(always)]
        |link| {
            let leaving = flow.leaving(node, link);
            kept -= i128::from(leaving);
            moves += i128::from(leaving.max(0));
            steepest = steepest.max(potential.abs_diff(flow.potentials[link.to as usize]));
        },
    );
    let is_astray = potential != 0 && instance.lattice.is_isolated(node);
    let share = i128::from(surplus - if potential > 0 { room } else { 0 }) * i128::from(potential);
    (!is_astray && steepest <= 1 && (0..=room.into()).contains(&kept)).then_some([moves, share])
}
