//! What many sets would save at once.

use rayon::prelude::*;

use super::effort::Effort;
use crate::{
    Result,
    solver::coverage::catchments::sets::{CoverSet, RunningSums},
};

/// A pass of fewer steps than this is not worth sharing between threads.
const PARALLEL_STEPS: usize = 1 << 17;

/// The saving of each of the sets `among`, given prices and their running sums.
pub(super) fn savings(
    sets: &[CoverSet],
    among: &[u32],
    (prices, sums): (&[f64], &RunningSums),
    effort: &mut Effort,
) -> Result<Vec<f64>> {
    let steps = among.iter().map(|&set| sets[set as usize].stored_steps()).sum();
    let control = effort.control;
    let saving = |&set: &u32| match control.check() {
        Ok(()) => sets[set as usize].quick_saving(prices, sums),
        Err(_) => 0.0,
    };
    let savings = if steps < PARALLEL_STEPS {
        among.iter().map(saving).collect()
    } else {
        among.par_iter().map(saving).collect()
    };
    // A stop is for good, so this also discards savings that were skipped.
    effort.spend(steps)?;
    Ok(savings)
}
