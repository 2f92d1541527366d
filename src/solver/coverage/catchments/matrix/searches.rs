//! A batch of a matrix on ground that takes a search: one from each *source* on one side, as far
//! as its *targets* on the other need.

use std::{
    iter,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use rayon::prelude::*;

use super::{
    lanes::{self, LANES, Labels, Steps},
    table::{Entry, Table, keep_nearest},
};
use crate::{
    Result,
    grid::Position,
    solver::{
        Control, Limit,
        coverage::{
            catchments::{
                growth::{Growth, Scratch},
                set_maker::Source,
            },
            problem::{Problem, with_slack},
            search::Probe,
        },
        ground::Ground,
    },
    sync::lock,
};

/// About how many cells one advance of a probe searches.
const CELLS_PER_ADVANCE: usize = 1 << 10;
/// Listing the steps takes about as long as this many whole searches, and a group of lanes as one.
const SEARCHES_FOR_STEPS: usize = 3;

pub(super) struct Searches<'a> {
    pub(super) problem: &'a Problem,
    pub(super) stations: &'a [Source],
    pub(super) destinations: &'a [Position],
    pub(super) is_from_stations: bool,
    /// The progress that they make between them.
    pub(super) units: u64,
    /// The cells that have been searched, for earlier batches too.
    pub(super) visited: AtomicU64,
    pub(super) table: &'a Table<'a>,
    pub(super) growth: &'a Growth,
}

/// A place on an open cell, with its index on its side.
#[derive(Clone, Copy)]
struct End {
    at: Position,
    delay: f64,
    index: u32,
}

struct Targets {
    /// Row by row.
    ends: Vec<End>,
    least_delay: f64,
    /// A search may stop when so many are known to be the nearest.
    wanted: usize,
}

impl Searches<'_> {
    /// Fills the table, and returns the cells that have been searched.
    pub(super) fn run(self, control: &Control) -> Result<u64> {
        let Problem { ground, tuning, .. } = self.problem;
        let stations = self.ends(self.stations.iter().copied());
        let destinations = self.ends(self.destinations.iter().map(|&at| Source { at, delay: 0.0 }));
        let reversed = (!self.is_from_stations).then(|| ground.reversed());
        let ground = reversed.as_ref().unwrap_or(ground);
        let (mut sources, ends, wanted) = match self.is_from_stations {
            true => (stations, destinations, usize::MAX),
            false => (destinations, stations, self.table.kept),
        };
        let least_delay = ends.iter().map(|end| end.delay).fold(f64::MAX, f64::min);
        let targets = Targets { wanted: wanted.min(ends.len()), ends, least_delay };

        let units = self.units / sources.len().max(1) as u64;
        if let Some((steps, threads)) = self.lanes_for(ground, &sources, &targets, control)? {
            lanes::group(&mut sources, |end| end.at);
            let labels = || Labels::new(&steps, control);
            self.share(sources.chunks(LANES), threads, labels, |labels, group, found| {
                let group_sources = group.iter().map(|end| Source { at: end.at, delay: end.delay });
                labels.search(group_sources, tuning.level, control)?;
                control.advance(units * group.len() as u64);
                group.iter().enumerate().try_for_each(|(lane, &source)| {
                    self.list(&targets.ends, |at| labels.distance(at, lane), found);
                    self.record(source, found, ground.shape.cells() / LANES)
                })
            })?;
        } else {
            let probe = || self.probe(ground);
            self.share(sources.iter(), usize::MAX, probe, |probe, &source, found| {
                let visited = self.search(probe, source, &targets, found, control)?;
                control.advance(units);
                self.record(source, found, visited)
            })?;
        }
        control.advance(self.units - units * sources.len() as u64);
        Ok(self.visited.into_inner())
    }

    /// Does the `tasks` on at most so many `threads`, each with a state and a list of its own.
    fn share<T, S>(
        &self,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        threads: usize,
        state: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, T, &mut Vec<Entry>) -> Result<()> + Sync,
    ) -> Result<()> {
        let threads = threads.min(rayon::current_num_threads()).min(tasks.len());
        let tasks = Mutex::new(tasks);
        let next = || lock(&tasks).next();
        (0..threads).into_par_iter().try_for_each(|_| {
            let (mut state, mut found) = (state()?, Vec::new());
            let mut scratch = Scratch::new(self.growth);
            iter::from_fn(next).try_for_each(|task| {
                work(&mut state, task, &mut found)?;
                scratch.grow_to(found.capacity() * size_of::<Entry>())
            })
        })
    }

    fn probe<'a>(&'a self, ground: &'a Ground) -> Result<(Probe<'a>, Scratch<'a>)> {
        Ok((Probe::on(ground, self.problem.tuning, None)?, Scratch::new(self.growth)))
    }

    /// The steps for searches in lanes, and the threads that there is memory for, if those would be
    /// quicker. They always cover the whole city, so one search by itself shows what that wastes.
    fn lanes_for(
        &self,
        ground: &Ground,
        sources: &[End],
        targets: &Targets,
        control: &Control,
    ) -> Result<Option<(Steps, usize)>> {
        let Some((shared, own)) = Steps::memory(ground) else { return Ok(None) };
        let room = (self.problem.limits.siting_memory / 2).saturating_sub(shared as u64);
        let (threads, groups) = ((room / own as u64) as usize, sources.len().div_ceil(LANES));
        if sources.len() < LANES || threads == 0 {
            return Ok(None);
        }
        let (mut probe, mut cells) = (self.probe(ground)?, 0);
        self.search(&mut probe, sources[sources.len() / 2], targets, &mut Vec::new(), control)?;
        probe.0.visit_cells(|_, _| cells += 1);
        drop(probe);
        if cells * sources.len() < (SEARCHES_FOR_STEPS + groups) * ground.shape.cells() {
            return Ok(None);
        }
        let threads = threads.min(groups).min(rayon::current_num_threads());
        self.growth.add(shared + threads * own)?;
        Ok(Steps::new(ground, control)?.map(|steps| (steps, threads)))
    }

    /// A destination on an obstacle is never reached.
    fn ends(&self, places: impl ExactSizeIterator<Item = Source>) -> Vec<End> {
        let (ground, mut ends) = (&self.problem.ground, Vec::with_capacity(places.len()));
        ends.extend(places.zip(0..).map(|(Source { at, delay }, index)| End { at, delay, index }));
        ends.retain(|end| !ground.obstacles.contains(ground.shape.index(end.at)));
        ends.sort_unstable_by_key(|end| (end.at.row, end.at.col, end.index));
        ends
    }

    /// Leaves in `found` at least the wanted targets, and returns about how many cells that took.
    fn search(
        &self,
        (probe, scratch): &mut (Probe, Scratch),
        source: End,
        targets: &Targets,
        found: &mut Vec<Entry>,
        control: &Control,
    ) -> Result<usize> {
        control.check()?;
        probe.start(source.at, source.delay, with_slack(self.problem.distance_limit));
        let Targets { ends, least_delay, wanted } = targets;
        let (mut unsettled, mut visited, mut next_look) = (&ends[..], 0, 0);
        while !unsettled.is_empty()
            && let Some(frontier) = probe.advance(control)?
        {
            scratch.grow_to(probe.bytes())?;
            visited += CELLS_PER_ADVANCE.min(self.problem.shape().cells());
            let settled = unsettled.iter().take_while(|end| probe.distance(end.at) <= frontier);
            unsettled = &unsettled[settled.count()..];
            if *wanted < ends.len() && visited >= next_look {
                // Looking takes no more than a part of the time that searching does.
                next_look = visited + ends.len().min(visited / 2);
                self.gather(probe, ends, visited, found);
                // No target that is still to be settled can come below this.
                let unbeatable = (frontier + least_delay) / with_slack(1.0);
                if found.iter().filter(|entry| entry.0 < unbeatable).count() >= *wanted {
                    keep_nearest(found, *wanted);
                    return Ok(visited);
                }
            }
        }
        self.gather(probe, ends, visited, found);
        Ok(visited)
    }

    /// Lists the targets that have been reached, by way of them or of the cells, whichever are fewer.
    fn gather(&self, probe: &Probe, ends: &[End], visited: usize, found: &mut Vec<Entry>) {
        if ends.len() <= 4 * visited.max(CELLS_PER_ADVANCE) {
            return self.list(ends, |at| probe.distance(at), found);
        }
        found.clear();
        let shape = self.problem.shape();
        probe.visit_cells(|cell, distance| {
            let first = ends.partition_point(|end| shape.index(end.at) < cell);
            let here = ends[first..].iter().take_while(|end| shape.index(end.at) == cell);
            found.extend(here.filter_map(|end| self.entry(end, distance)));
        });
    }

    fn list(&self, ends: &[End], distance: impl Fn(Position) -> f64, found: &mut Vec<Entry>) {
        found.clear();
        found.extend(ends.iter().filter_map(|end| self.entry(end, distance(end.at))));
    }

    /// The entry for a target that a search reached at `distance`, if that is within the limit.
    fn entry(&self, target: &End, distance: f64) -> Option<Entry> {
        let step = self.problem.ground.cell_size.width;
        let total = match distance {
            f64::INFINITY => return None,
            // The same as a trip's to the last digit, which decides what is at the limit.
            _ if self.problem.counts_steps() => (distance / step).round() * step,
            _ => distance + target.delay,
        };
        (total <= self.problem.distance_limit).then_some((total.min(f64::MAX), target.index))
    }

    fn record(&self, source: End, found: &mut Vec<Entry>, visited: usize) -> Result<()> {
        let total = self.visited.fetch_add(visited as u64, Relaxed) + visited as u64;
        // The size that is named must not depend on how far the other threads have come.
        let named = total.min(self.problem.limits.coverage_cells.saturating_add(1));
        self.problem.limits.check(Limit::CoverageCells, named)?;
        match self.is_from_stations {
            true => self.table.add_station(source.index, found),
            false => self.table.set_row(source.index as usize, found),
        }
    }
}
