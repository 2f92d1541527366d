//! The distances between stations and destinations, a batch of destinations at a time.
//!
//! A batch is searched from whichever side takes less work. From the destinations, batches are
//! short, so that rows arrive steadily. From the stations, each batch repeats every search, so it
//! is as long as memory allows.

mod lanes;
mod nearby;
mod searches;
mod table;

use std::ops::Range;

use self::{nearby::Nearby, searches::Searches, table::Table};
use super::{growth::Growth, set_maker::Source};
use crate::{
    Result,
    solver::{
        Control, Limit,
        coverage::{problem::Problem, search::Probe, solution::MatrixRow},
    },
};

/// A batch that could be shorter holds about this many pairs.
const BATCH_PAIRS: usize = 1 << 20;
/// Searches from a batch's destinations visit about this many cells: a few seconds of one core.
const BATCH_CELLS: f64 = (1 << 27) as f64;
/// But there are at least this many of them, to keep the threads busy.
const BATCH_SEARCHES: usize = 256;
/// A row takes as much memory as this many pairs.
const PAIRS_PER_ROW: usize = 4;
/// A station or a destination is listed up to twice.
const BYTES_PER_PLACE: usize = 64;
/// The progress for each cell that is searched.
const WORK_PER_CELL: f64 = 8.0;

/// How large a matrix is, before any search.
#[derive(Clone, Copy)]
struct Size {
    stations: usize,
    destinations: usize,
    /// The most stations in a row.
    kept: usize,
    /// The most pairs in a batch.
    room: usize,
}

impl Size {
    fn of(problem: &Problem) -> Self {
        let stations = problem.station_count();
        let nearest = problem.matrix.and_then(|matrix| matrix.nearest);
        let room = problem.limits.siting_memory / (2 * Table::BYTES_PER_PAIR as u64);
        Self {
            stations,
            destinations: problem.matrix.map_or(0, |_| problem.destinations.len()),
            kept: nearest.unwrap_or(usize::MAX).min(stations),
            room: room.try_into().unwrap_or(usize::MAX),
        }
    }

    /// Roughly what part of the city a search from a destination visits.
    fn share_searched(self) -> f64 {
        (2.0 * self.kept as f64 / self.stations.max(1) as f64).min(1.0)
    }

    fn units_per_row(self, problem: &Problem) -> u64 {
        let from_stations = self.stations as f64 / self.destinations.max(1) as f64;
        let cells = problem.shape().cells() as f64 * self.share_searched().min(from_stations);
        1 + self.kept as u64 + if problem.needs_search { (WORK_PER_CELL * cells) as u64 } else { 0 }
    }
}

/// Under a distance limit, only the searches tell how many pairs there are.
pub(crate) fn check(problem: &Problem) -> Result<()> {
    let Size { destinations, kept, .. } = Size::of(problem);
    let certain = if problem.distance_limit.is_finite() { 0 } else { kept as u64 };
    problem.limits.check(Limit::MatrixPairs, certain.saturating_mul(destinations as u64))
}

/// Whether there is a matrix whose first batch has every destination.
pub(crate) fn gives_trips(problem: &Problem) -> bool {
    let Size { destinations, kept, room, .. } = Size::of(problem);
    problem.matrix.is_some()
        && destinations <= BATCH_SEARCHES
        && destinations * (kept + PAIRS_PER_ROW) <= room.min(BATCH_PAIRS)
}

pub(super) fn work(problem: &Problem) -> u64 {
    let size = Size::of(problem);
    size.units_per_row(problem) * size.destinations as u64
}

pub(super) fn memory(problem: &Problem) -> u64 {
    let Size { stations, destinations, kept, .. } = Size::of(problem);
    if destinations == 0 {
        return 0;
    }
    let each = match problem.needs_search {
        true => Probe::memory_on(&problem.ground, problem.tuning, 0.0),
        // A thread lists the stations of one row.
        false => Table::BYTES_PER_PAIR * stations.min(2 * kept),
    };
    let threads = rayon::current_num_threads().min(destinations);
    (threads * each + BYTES_PER_PLACE * (stations + destinations)) as u64
}

/// Gives every destination's row in turn.
pub(crate) struct MatrixRows {
    size: Size,
    stations: Vec<Source>,
    /// The stations again, on open ground.
    nearby: Option<Nearby>,
    first: Option<Vec<MatrixRow>>,
    /// The destinations that have their rows, the pairs in those, and the cells searched for them.
    done: usize,
    pairs: u64,
    visited: u64,
    growth: Growth,
}

impl MatrixRows {
    /// Computes the first batch.
    pub(crate) fn new(problem: &Problem, control: &Control) -> Result<Self> {
        let stations = Source::stations(problem);
        let mut rows = Self {
            size: Size::of(problem),
            nearby: (!problem.needs_search).then(|| Nearby::new(problem, &stations)),
            stations,
            first: None,
            done: 0,
            pairs: 0,
            visited: 0,
            growth: Growth::new(control),
        };
        rows.first = rows.next(problem, control)?;
        Ok(rows)
    }

    /// Until [`Self::next`] takes it.
    pub(crate) fn first_batch(&self) -> &[MatrixRow] {
        self.first.as_deref().unwrap_or_default()
    }

    /// The next rows, unless all have been given. The batch before must have been dropped, to keep
    /// within the memory that is reserved.
    pub(crate) fn next(
        &mut self,
        problem: &Problem,
        control: &Control,
    ) -> Result<Option<Vec<MatrixRow>>> {
        if self.first.is_some() || self.done == self.size.destinations {
            return Ok(self.first.take());
        }
        let (batch, is_from_stations) = self.next_batch(problem);
        self.growth.clear();
        self.growth.add(batch.len() * PAIRS_PER_ROW * Table::BYTES_PER_PAIR)?;
        let table = Table::new(batch.clone(), self.size.kept, &self.growth);
        let destinations = &problem.destinations[batch.clone()];
        let units = self.size.units_per_row(problem) * batch.len() as u64;
        if let Some(nearby) = &self.nearby {
            nearby.fill(problem, destinations, &table, control)?;
            control.advance(units);
        } else {
            let searches = Searches {
                problem,
                stations: &self.stations,
                destinations,
                is_from_stations,
                units,
                visited: self.visited.into(),
                table: &table,
                growth: &self.growth,
            };
            self.visited = searches.run(control)?;
        }
        let rows = table.into_rows(control)?;
        self.done = batch.end;
        self.pairs += rows.iter().map(|row| row.stations.len() as u64).sum::<u64>();
        problem.limits.check(Limit::MatrixPairs, self.pairs)?;
        Ok(Some(rows))
    }

    /// Its destinations, and whether to search for them from the stations.
    fn next_batch(&self, problem: &Problem) -> (Range<usize>, bool) {
        let Size { stations, destinations, kept, room } = self.size;
        // Under a distance limit rows may be far shorter than they can be, as those so far show.
        let usual = self.pairs.checked_div(self.done as u64).map_or(kept, |mean| 4 * mean as usize);
        let rows_in = |pairs: usize| {
            (pairs / (usual.min(kept) + PAIRS_PER_ROW)).clamp(1, destinations - self.done)
        };
        let (long, short) = (rows_in(room), rows_in(room.min(BATCH_PAIRS)));
        let share = self.size.share_searched();
        let is_from_stations = problem.needs_search && (stations as f64) < share * long as f64;
        let searches = (BATCH_CELLS / (share * problem.shape().cells() as f64)) as usize;
        let rows = match problem.needs_search {
            true if is_from_stations => long,
            true => short.min(searches.max(BATCH_SEARCHES)),
            false => short,
        };
        (self.done..self.done + rows, is_from_stations)
    }
}
