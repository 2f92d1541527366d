//! Hands a band's finished keys to the report, as distances and numbers.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};
use fearless_simd::dispatch;

use super::packing::Packing;
use crate::solver::coverage::{
    lanes::{CacheLine, Key, MAX_LANES, aligned},
    problem::Problem,
    report::BandReport,
};

/// The most memory for each cell that is reported at once.
pub(super) const BYTES_PER_CELL: usize = 24;

pub(super) struct Reporter<K: Key> {
    packing: Packing,
    /// The keys in a row, and those among them that lie in the window.
    stride: usize,
    reported: Range<usize>,
    /// Several rows without their padding.
    joined: Vec<K>,
    sums: Vec<K::Steps>,
    numbers: Vec<i32>,
    distances: Vec<CacheLine>,
}

impl<K: Key> Reporter<K> {
    pub(super) fn new(packing: Packing, stride: usize, reported: Range<usize>) -> Self {
        let (joined, sums, numbers, distances) = Default::default();
        Self { packing, stride, reported, joined, sums, numbers, distances }
    }

    /// `rows` are as many as the report takes at once, or fewer.
    pub(super) fn report(&mut self, problem: &Problem, rows: &[K], report: &mut BandReport) {
        let (level, chamfer, width) =
            (problem.tuning.level, self.packing.chamfer, self.reported.len());
        let keys = if rows.len() == self.stride {
            &rows[self.reported.clone()]
        } else {
            // The report takes several rows only if they are whole.
            let cells = rows.len() / self.stride * width;
            self.joined.resize(cells + MAX_LANES, K::FAR);
            let (joined, stride) = (&mut self.joined[..], self.stride);
            dispatch!(level, _ => join(rows, stride, width, joined));
            &self.joined[..cells]
        };

        let sums = if !problem.output.is_numbered() && size_of::<K>() == size_of::<K::Steps>() {
            cast_slice(keys)
        } else {
            self.sums.resize(keys.len(), K::Steps::zeroed());
            self.numbers.resize(keys.len(), 0);
            let unpacked = self.sums.iter_mut().zip(&mut self.numbers);
            dispatch!(level, _ => {
                let packing = self.packing;
                for ((sum, number), &key) in unpacked.zip(keys) {
                    (*sum, *number) = (key.steps(packing.number_bits), packing.number(key) as i32);
                }
            });
            &self.sums[..]
        };
        if chamfer.counts_steps() {
            return report.push_steps(sums, &self.numbers);
        }
        let distances = aligned(&mut self.distances, sums.len());
        dispatch!(level, simd => chamfer.measure(simd, problem.ground.cell_size, sums, distances));
        report.push(distances, &self.numbers);
    }
}

/// Copies `rows` end to end, each over the padding of the one before.
#[inline(always)]
fn join<K: Key>(rows: &[K], stride: usize, width: usize, joined: &mut [K]) {
    let (mut cell, mut col) = (0, 0);
    for keys in rows.as_chunks::<MAX_LANES>().0 {
        joined[cell + col..][..MAX_LANES].copy_from_slice(keys);
        col += MAX_LANES;
        if col == stride {
            (cell, col) = (cell + width, 0);
        }
    }
}
