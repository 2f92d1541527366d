//! A batch's rows while they are filled, by any threads and in any order.

use std::{cmp::Ordering, ops::Range, sync::Mutex};

use rayon::prelude::*;

use crate::{
    Error, Result,
    solver::{
        Control,
        coverage::{catchments::growth::Growth, solution::MatrixRow},
    },
    sync::lock,
};

/// A distance, and the number of the place at its other end.
pub(super) type Entry = (f64, u32);

pub(super) fn nearest_first(a: &Entry, b: &Entry) -> Ordering {
    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
}

/// Leaves the `kept` nearest, in any order but with the farthest of them last if any were dropped.
pub(super) fn keep_nearest(entries: &mut Vec<Entry>, kept: usize) {
    if entries.len() > kept {
        entries.select_nth_unstable_by(kept.saturating_sub(1), nearest_first);
        entries.truncate(kept);
    }
}

pub(super) struct Table<'a> {
    destinations: Range<usize>,
    /// The most stations in a finished row.
    pub(super) kept: usize,
    rows: Mutex<Vec<Vec<Entry>>>,
    growth: &'a Growth,
}

impl<'a> Table<'a> {
    /// In a list that grows by doubling.
    pub(super) const BYTES_PER_PAIR: usize = 2 * size_of::<Entry>();

    pub(super) fn new(destinations: Range<usize>, kept: usize, growth: &'a Growth) -> Self {
        Self { rows: Mutex::new(vec![Vec::new(); destinations.len()]), destinations, kept, growth }
    }

    /// Sets all the `stations` of the batch's `row`th destination.
    pub(super) fn set_row(&self, row: usize, stations: &mut Vec<Entry>) -> Result<()> {
        keep_nearest(stations, self.kept);
        self.growth.add(size_of_val(&stations[..]))?;
        let stations = stations.clone();
        lock(&self.rows)[row] = stations;
        Ok(())
    }

    /// Adds one station to some `rows`.
    pub(super) fn add_station(&self, station: u32, rows: &[Entry]) -> Result<()> {
        let (mut all, mut grown) = (lock(&self.rows), 0);
        for &(distance, row) in rows {
            let row = &mut all[row as usize];
            if row.len() == 2 * self.kept {
                keep_nearest(row, self.kept);
            }
            let before = row.capacity();
            row.push((distance, station));
            grown += row.capacity() - before;
        }
        drop(all);
        self.growth.add(grown * size_of::<Entry>())
    }

    pub(super) fn into_rows(self, control: &Control) -> Result<Vec<MatrixRow>> {
        let finish = |(mut entries, destination): (Vec<Entry>, usize)| {
            control.check()?;
            keep_nearest(&mut entries, self.kept);
            entries.sort_unstable_by(nearest_first);
            if entries.last().is_some_and(|last| last.0 >= f64::MAX) {
                let remedy = "use smaller costs or cell_size";
                let message =
                    format!("a distance in the matrix is too large for a double; {remedy}");
                return Err(Error::OutOfRange(message));
            }
            let (distances, stations) = entries.into_iter().unzip();
            Ok(MatrixRow { destination: destination as u32, stations, distances })
        };
        let rows = std::mem::take(&mut *lock(&self.rows));
        rows.into_par_iter().zip(self.destinations.clone()).with_min_len(16).map(finish).collect()
    }
}
