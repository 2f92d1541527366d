//! Makes every candidate's cover set, on all threads and within the limits.
//!
//! Nothing short of a search tells how large a set is: along a road it may be a thousand times the
//! size that it is elsewhere. So a sample is made first, and it decides whether the rest would fit.

use std::sync::{
    Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use rayon::prelude::*;

use super::{
    random::split_mix,
    set_maker::{Inputs, SetMaker},
    sets::CoverSet,
};
use crate::{
    Result,
    solver::{Control, Limit},
    sync::lock,
};

/// The sample has this many candidates, and one more for each [`PER_SAMPLE`] that there are.
const SAMPLE: usize = 64;
const PER_SAMPLE: usize = 256;
/// A sample refuses the request if its estimate is this many times a limit. Nearer than that, the
/// sets themselves decide.
const MARGIN: f64 = 1.25;
/// The most candidates that a thread takes at a time. Neighbours search the same blocks.
const BATCH: usize = 64;
const LIMITS: [Limit; 2] = [Limit::SitingMemory, Limit::CoverageCells];

/// The sets of the candidates at `cells`. Each advances the progress by `units`.
pub(super) fn sets(
    inputs: Inputs,
    cells: &[u32],
    units: u64,
    control: &Control,
) -> Result<Vec<CoverSet>> {
    let limits = inputs.problem.limits;
    // The bytes and the visited cells so far.
    let totals = [AtomicU64::new(0), AtomicU64::new(0)];
    // A set that does not fit is still counted.
    let make = |maker: &mut SetMaker, candidate: usize| -> Result<Option<CoverSet>> {
        let (set, visited) = maker.cover(candidate, cells[candidate] as usize, control)?;
        control.advance(units);
        let add =
            |total: &AtomicU64, more: usize| total.fetch_add(more as u64, Relaxed) + more as u64;
        let (bytes, visited) = (add(&totals[0], set.bytes()), add(&totals[1], visited));
        Ok((bytes <= limits.siting_memory && visited <= limits.coverage_cells).then_some(set))
    };

    let sampled = sample(cells.len());
    let mut firsts = vec![CoverSet::default(); sampled.len()];
    share(inputs, &mut firsts, |maker, index, set| {
        *set = make(maker, sampled[index])?.unwrap_or_default();
        Ok(())
    })?;
    let scale = cells.len() as f64 / sampled.len() as f64;
    let estimates = totals.each_ref().map(|total| total.load(Relaxed) as f64 * scale);
    // The size that is named must not depend on how far the other threads have come.
    let check = || {
        (0..LIMITS.len()).try_for_each(|index| {
            let (limit, estimate) = (LIMITS[index], estimates[index]);
            let allowed = [limits.siting_memory, limits.coverage_cells][index];
            if totals[index].load(Relaxed) <= allowed && estimate <= MARGIN * allowed as f64 {
                return Ok(());
            }
            limits.check(limit, (estimate as u64).max(allowed.saturating_add(1)))
        })
    };
    check()?;

    let mut sets = vec![CoverSet::default(); cells.len()];
    sampled.iter().zip(firsts).for_each(|(&candidate, set)| sets[candidate] = set);
    share(inputs, &mut sets, |maker, candidate, set| {
        if sampled.binary_search(&candidate).is_err() {
            *set = make(maker, candidate)?.unwrap_or_default();
        }
        check()
    })?;
    Ok(sets)
}

/// One candidate at random from each of some equal stretches, rising.
fn sample(candidates: usize) -> Vec<usize> {
    let count = candidates.min(SAMPLE + candidates / PER_SAMPLE);
    let pick = |stretch: usize| {
        let [start, end] = [stretch, stretch + 1].map(|stretch| stretch * candidates / count);
        start + (split_mix(stretch as u64) % (end - start) as u64) as usize
    };
    (0..count).map(pick).collect()
}

/// Calls `fill` with each of `sets` and its index. Each thread keeps one [`SetMaker`].
fn share(
    inputs: Inputs,
    sets: &mut [CoverSet],
    fill: impl Fn(&mut SetMaker, usize, &mut CoverSet) -> Result<()> + Sync,
) -> Result<()> {
    let threads = rayon::current_num_threads().min(sets.len());
    let size = (sets.len() / (16 * threads)).clamp(1, BATCH);
    let batches = Mutex::new((0..).step_by(size).zip(sets.chunks_mut(size)));
    let next = || lock(&batches).next();
    (0..threads).into_par_iter().try_for_each(|_| {
        let mut maker = SetMaker::new(inputs)?;
        while let Some((first, batch)) = next() {
            (first..).zip(batch).try_for_each(|(index, set)| fill(&mut maker, index, set))?;
        }
        Ok(())
    })
}
