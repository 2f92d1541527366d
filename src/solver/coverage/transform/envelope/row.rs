//! What a row's envelope is made of.

use fearless_simd::prelude::*;

use crate::{
    grid::cell_set::set_bits,
    solver::coverage::{
        lanes::Key,
        ruler::Offset,
        transform::{list::Station, packing::Packing},
    },
};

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

impl<K: Key> Row<'_, K> {
    /// Visits the candidates by column, but for the swept columns whose keys reach `too_far`.
    #[inline(always)]
    pub(super) fn for_each_candidate<S: Simd>(
        &self,
        simd: S,
        packing: Packing,
        too_far: K,
        mut visit: impl FnMut(Candidate),
    ) {
        candidates(self.left, self.index).for_each(&mut visit);
        let (lanes, too_far) = (K::Vector::<S>::LEN, K::Vector::<S>::splat(simd, too_far));
        for (first, keys) in (self.first_col..).step_by(64).zip(self.keys.chunks(64)) {
            let mut near = 0;
            for (part, keys) in keys.chunks_exact(lanes).enumerate() {
                let is_near = K::Vector::<S>::from_slice(simd, keys).simd_lt(too_far);
                near |= is_near.to_bitmask() << (part * lanes);
            }
            for offset in set_bits(near) {
                let (key, col) = (keys[offset], (first + offset) as u32);
                let rows = (key.into() >> packing.number_bits) as u32;
                visit(Candidate { col, rows, number: packing.number(key) });
            }
        }
        candidates(self.right, self.index).for_each(visit);
    }
}

/// A column's nearest station.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) col: u32,
    /// Its distance from the row.
    pub(super) rows: u32,
    pub(super) number: u32,
}

impl Candidate {
    /// Its offset from the row's cell in `col`.
    #[inline(always)]
    pub(super) fn offset(&self, col: u32) -> Offset {
        Offset { cols: self.col.abs_diff(col), rows: self.rows }
    }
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
