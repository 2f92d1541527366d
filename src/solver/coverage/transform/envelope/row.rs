//! What a row's envelope is made of.

use crate::solver::coverage::transform::list::Station;

/// One row of a band.
pub(crate) struct Row<'a, K> {
    /// The row in the city.
    pub(crate) index: usize,
    /// The first of the swept columns.
    pub(crate) first_col: usize,
    /// Each one's nearest station, padded with `FAR` to whole vectors.
    pub(crate) keys: &'a [K],
    /// The stations beyond the swept columns that may matter, by column.
    pub(crate) left: &'a [Station],
    pub(crate) right: &'a [Station],
}

/// A column's nearest station.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) col: u32,
    /// Its distance from the row.
    pub(super) rows: u32,
    pub(super) number: u32,
}

/// The nearest to `row` in each column of `stations`.
pub(super) fn candidates(stations: &[Station], row: usize) -> impl Iterator<Item = Candidate> {
    stations.chunk_by(|a, b| a.col == b.col).filter_map(move |column| {
        let seen = column.iter().map(|station| (station.row.abs_diff(row as u32), station.number));
        seen.min().map(|(rows, number)| Candidate { col: column[0].col, rows, number })
    })
}

/// Where a row is written. Both have room to be overrun by [`Self::SPARE`] cells.
pub(super) struct Out<'a> {
    pub(super) distances: &'a mut [f64],
    /// Empty unless stations are numbered.
    pub(super) numbers: &'a mut [i32],
}

impl Out<'_> {
    pub(super) const SPARE: usize = 16;
}
