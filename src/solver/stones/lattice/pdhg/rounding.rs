//! From real flows and potentials to whole ones that obey the two rules.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{lanes::LANES, rooms, state::State};
use crate::{
    Result,
    solver::{
        Control,
        stones::lattice::{
            cells::Lattice,
            flow::Flow,
            network::{DOWN, Network, RIGHT},
            supplies::{Room, Supplies},
        },
    },
};

/// No potential of a start is farther from 0, however the method has fared.
const FARTHEST: i32 = 1 << 28;

pub(super) fn round(
    state: State,
    lattice: &Lattice,
    supplies: &Supplies,
    control: &Control,
) -> Result<Flow> {
    let mut cut = cut(&state, lattice, control)?;
    // Rooms fill above 0, so that must round to itself.
    cut -= f32::from(!matches!(supplies.room, Room::None) && cut > 0.0);

    // For now, a flow is negative if it runs up or to the left.
    let mut flow = Flow::still(lattice);
    for (row, runs) in state.rows().enumerate() {
        for col in 0..lattice.shape().cols() {
            control.check()?;
            let (node, run, lane) = (lattice.node(row, col), &runs[col / LANES], col % LANES);
            let potential = floor(run.potentials.0[lane] - cut).clamp(-FARTHEST, FARTHEST);
            flow.potentials[node] = potential * i32::from(!lattice.is_isolated(node));
            for (side, flows) in [RIGHT, DOWN].into_iter().zip(&run.flows) {
                let stones = f64::from(flows.0[lane]) * state.unit;
                flow.moving[Lattice::edge(node, side)] = (stones + 0.5_f64.copysign(stones)) as i64;
            }
        }
    }
    drop(state);
    rooms::level(lattice, supplies, &mut flow.potentials, control)?;
    lower_cliffs(lattice, &mut flow.potentials, control)?;
    for node in 0..lattice.nodes() {
        control.check()?;
        let [_, _, right, down] = lattice.around(node);
        for link in [right, down] {
            let fall = flow.potentials[node] - flow.potentials[link.to as usize];
            let moving = &mut flow.moving[Lattice::edge(node, link.side)];
            *moving = moving.saturating_mul(fall.into()).max(0);
        }
    }
    Ok(flow)
}

/// Without SSE4.1, `f32::floor` is a call.
#[inline(always)]
fn floor(value: f32) -> i32 {
    let whole = value as i32;
    whole.saturating_sub((whole as f32 > value).into())
}

/// The fraction at which to round down. Potentials gather around whole numbers plus some constant,
/// so the cut goes where they are fewest.
fn cut(state: &State, lattice: &Lattice, control: &Control) -> Result<f32> {
    const BINS: usize = 16;
    let mut counts = [0_usize; BINS];
    for (row, runs) in state.rows().enumerate().step_by(3) {
        for col in 0..lattice.shape().cols() {
            control.check()?;
            let bin = floor(runs[col / LANES].potentials.0[col % LANES] * BINS as f32 + 0.5);
            counts[bin as usize % BINS] +=
                usize::from(!lattice.is_isolated(lattice.node(row, col)));
        }
    }
    let emptiest = (0..BINS).min_by_key(|&bin| counts[bin]).unwrap_or(0);
    Ok(emptiest as f32 / BINS as f32)
}

/// Lowers each node that is more than 1 above a neighbour, lowest first.
fn lower_cliffs(lattice: &Lattice, potentials: &mut [i32], control: &Control) -> Result<()> {
    let mut lowered = BinaryHeap::new();
    for node in 0..lattice.nodes() {
        control.check()?;
        let most = lattice
            .links(node)
            .fold(i32::MAX, |most, link| most.min(potentials[link.to as usize] + 1));
        if potentials[node] > most {
            potentials[node] = most;
            lowered.push(Reverse((most, node as u32)));
        }
    }
    while let Some(Reverse((potential, node))) = lowered.pop() {
        control.check()?;
        for link in lattice.links(node as usize) {
            if potentials[link.to as usize] > potential + 1 {
                potentials[link.to as usize] = potential + 1;
                lowered.push(Reverse((potential + 1, link.to)));
            }
        }
    }
    Ok(())
}
