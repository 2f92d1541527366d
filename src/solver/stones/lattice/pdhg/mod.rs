//! A start from the same problem in real numbers, for noise, tight bounds and scattered obstacles.
//!
//! There a coarse answer says little about the fine one. The primal-dual hybrid gradient method
//! (Chambolle and Pock 2011, over-relaxed) comes far closer, and each of its steps is a few dozen
//! vector instructions for 16 cells:
//!
//! 1. An edge's flow grows by the fall along it, and then shrinks towards 0 by the edge's length.
//!    What a cell keeps in its room is one more flow: it grows with the potential, and is clamped.
//! 2. Potentials rise by what the cells would hold if every flow changed as much once more. That
//!    goes through a preconditioner (`bpx`), so that a change crosses the grid in one step.
//!
//! `rounding` gives a flow that obeys the two rules. It is only a start, so the answer stays exact
//! however poor it is. There is no fused multiply-add here, and no sum follows the cut into bands,
//! so every processor and any number of threads get the same one.

mod band;
mod bpx;
mod lanes;
mod plane;
mod rooms;
mod rounding;
mod state;
#[cfg(test)]
mod tests;

use fearless_simd::Level;

pub(super) use self::rooms::suits;
use self::{band::Step, state::State};
use super::{
    cells::Lattice,
    flow::Flow,
    supplies::{Room, Supplies},
};
use crate::{Result, solver::Control};

/// The steps are this many times the square root of the grid's side: 144 at 256 x 256.
const STEPS: f64 = 9.0;
const RELAXATION: f32 = 1.9;

/// Flows are counted in this share of a cell's mean flow, which makes their step size 1.
const UNIT: f64 = 0.8;
/// A room's intake is this over the square of the mean potential: one that stones must come far to
/// fill changes slowly.
const INTAKE: f64 = 1.2;
/// Those two are set again after this many steps, and then whenever the steps have doubled.
const FIRST_TUNING: usize = 16;

pub(super) fn start(lattice: &Lattice, supplies: &Supplies, control: &Control) -> Result<Flow> {
    let mut state =
        State::new(lattice, supplies, (Level::new(), state::band_rows(lattice)), control)?;
    let cells = lattice.shape().cells() as f64;
    let intake_for = |potential: f64| match supplies.room {
        Room::None => 0.0,
        _ => (INTAKE / (potential * potential)).min(1.0) as f32,
    };
    let mut intake = intake_for(cells.sqrt() / 8.0);

    // The first step solves for a flow that spreads like a current, whose size is a first guess.
    for relaxation in [1.0, 0.0] {
        state.step(Step { relaxation, intake }, control)?;
    }
    let factor = UNIT * (2.0 * state.energy().max(1.0) / cells).sqrt();
    state.rescale(factor, factor);

    let steps = (STEPS * cells.sqrt().sqrt()) as usize;
    for step in 1..=steps {
        state.step(Step { relaxation: RELAXATION, intake }, control)?;
        if step >= FIRST_TUNING && step.is_power_of_two() && 4 * step < 3 * steps {
            let [flow, potential] = state.sizes().map(|sum| sum / cells);
            state.rescale((UNIT * flow).clamp(0.1, 10.0), 1.0);
            intake = intake_for(potential);
        }
    }
    // Only plain steps leave unused edges at exactly 0.
    for relaxation in [1.0, 1.0, 1.0, 0.0] {
        state.step(Step { relaxation, intake }, control)?;
    }
    rounding::round(state, lattice, supplies, control)
}
