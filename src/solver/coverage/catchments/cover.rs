//! Makes every source's cover set, on all threads and within the limits.
//!
//! Nothing short of a search tells how large a set is: along a road it may be a thousand times the
//! size that it is elsewhere. So a sample is made first. It decides whether the rest would fit, and
//! how much memory is reserved for them.

use std::sync::{
    Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use rayon::prelude::*;

use super::{
    clients::Clients,
    growth::Growth,
    random::split_mix,
    set_maker::{Catchments, SetMaker, Source},
    sets::CoverSet,
};
use crate::{
    Result,
    solver::{Control, Limit, coverage::problem::Problem},
    sync::lock,
};

/// The sample has this many sources, and one more for each [`PER_SAMPLE`] that there are.
const SAMPLE: usize = 64;
const PER_SAMPLE: usize = 256;
/// A sample refuses the request if its estimate is this many times a limit. Nearer than that, the
/// sets themselves decide.
const MARGIN: f64 = 1.25;
/// The most sources that a thread takes at a time. Neighbours search the same blocks.
const BATCH: usize = 64;

/// The bytes that making sets takes, the clients included, before it reserves any itself.
pub(super) fn memory(problem: &Problem, sources: usize) -> u64 {
    let threads = rayon::current_num_threads().min(sources) as u64;
    let lists = sources * (size_of::<Source>() + size_of::<CoverSet>());
    let clients = Clients::BYTES_PER_CELL * problem.shape().cells() as u64;
    let [shared, own] = Catchments::memory(problem);
    clients + (lists + shared) as u64 + threads * own as u64
}

/// The making of all the sets.
pub(super) struct Cover<'a> {
    pub(super) catchments: &'a Catchments<'a>,
    pub(super) sources: &'a [Source],
    /// The limit on their bytes or on their pairs, if there is one.
    pub(super) limit: Option<Limit>,
    /// The progress that they make between them.
    pub(super) units: u64,
    /// The sets' bytes are added to it.
    pub(super) growth: &'a Growth,
}

/// What the sets so far add up to.
#[derive(Default)]
struct Totals {
    bytes: AtomicU64,
    pairs: AtomicU64,
    visited: AtomicU64,
}

impl Totals {
    fn under(&self, limit: Limit) -> u64 {
        match limit {
            Limit::SitingMemory => self.bytes.load(Relaxed),
            Limit::AssignmentPairs => self.pairs.load(Relaxed),
            _ => self.visited.load(Relaxed),
        }
    }
}

impl Cover<'_> {
    /// The sets by source, each as `keep` leaves it.
    pub(super) fn sets(
        &self,
        keep: impl Fn(CoverSet) -> CoverSet + Sync,
        control: &Control,
    ) -> Result<Vec<CoverSet>> {
        let (allowed, count) = (self.catchments.problem.limits, self.sources.len());
        let limits = || self.limit.into_iter().chain([Limit::CoverageCells]);
        let totals = Totals::default();
        let is_past = |limit| totals.under(limit) > allowed.allowed(limit);
        let units = self.units / count.max(1) as u64;
        // A set that does not fit is still counted.
        let make = |maker: &mut SetMaker, source: usize| -> Result<CoverSet> {
            let (set, visited) = maker.cover(self.sources[source], control)?;
            let set = keep(set);
            control.advance(units);
            totals.bytes.fetch_add(set.bytes() as u64, Relaxed);
            totals.pairs.fetch_add(set.len() as u64, Relaxed);
            totals.visited.fetch_add(visited as u64, Relaxed);
            if limits().any(is_past) {
                return Ok(CoverSet::default());
            }
            self.growth.add(set.bytes())?;
            Ok(set)
        };

        let sampled = sample(count);
        let mut firsts = vec![CoverSet::default(); sampled.len()];
        self.share(&mut firsts, |maker, index, set| {
            make(maker, sampled[index]).map(|made| *set = made)
        })?;
        let scale = count as f64 / sampled.len().max(1) as f64;
        let estimates: Vec<_> = limits().map(|limit| totals.under(limit) as f64 * scale).collect();
        // The size that is named must not depend on how far the other threads have come.
        let check = || {
            limits().zip(&estimates).try_for_each(|(limit, &estimate)| {
                let most = allowed.allowed(limit);
                if !is_past(limit) && estimate <= MARGIN * most as f64 {
                    return Ok(());
                }
                allowed.check(limit, (estimate as u64).max(most.saturating_add(1)))
            })
        };
        check()?;
        self.growth.make_room((totals.bytes.load(Relaxed) as f64 * (scale - 1.0)) as usize)?;

        let mut sets = vec![CoverSet::default(); count];
        sampled.iter().zip(firsts).for_each(|(&source, set)| sets[source] = set);
        if sampled.len() < count {
            self.share(&mut sets, |maker, source, set| {
                if sampled.binary_search(&source).is_err() {
                    *set = make(maker, source)?;
                }
                check()
            })?;
        }
        control.advance(self.units - units * count as u64);
        Ok(sets)
    }

    /// Calls `fill` with each of `sets` and its index. Each thread keeps one [`SetMaker`].
    fn share(
        &self,
        sets: &mut [CoverSet],
        fill: impl Fn(&mut SetMaker, usize, &mut CoverSet) -> Result<()> + Sync,
    ) -> Result<()> {
        let threads = rayon::current_num_threads().min(sets.len());
        let size = (sets.len() / (16 * threads.max(1))).clamp(1, BATCH);
        let batches = Mutex::new((0..).step_by(size).zip(sets.chunks_mut(size)));
        let next = || lock(&batches).next();
        (0..threads).into_par_iter().try_for_each(|_| {
            let mut maker = SetMaker::new(self.catchments, self.growth)?;
            while let Some((first, batch)) = next() {
                (first..).zip(batch).try_for_each(|(index, set)| fill(&mut maker, index, set))?;
            }
            Ok(())
        })
    }
}

/// One source at random from each of some equal stretches, rising.
fn sample(sources: usize) -> Vec<usize> {
    let count = sources.min(SAMPLE + sources / PER_SAMPLE);
    let pick = |stretch: usize| {
        let [start, end] = [stretch, stretch + 1].map(|stretch| stretch * sources / count);
        start + (split_mix(stretch as u64) % (end - start) as u64) as usize
    };
    (0..count).map(pick).collect()
}
