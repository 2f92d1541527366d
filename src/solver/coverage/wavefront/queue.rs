//! A radix queue of cells (Ahuja, Mehlhorn, Orlin and Tarjan 1990), a byte to a level.
//!
//! Distances that differ by less than the shortest step cannot improve one another, so they may
//! share a key and be settled in any order (Dinitz 1978). Most cells then go straight into the
//! bucket that they leave from. Where steps are free or vary too widely, the key is the distance's
//! own bits.

use std::mem;

const BUCKETS: usize = 8 * 256;
/// A drained bucket keeps its memory up to this many cells.
const KEPT: usize = 64;
pub(super) const BASE_BYTES: usize = BUCKETS * (size_of::<Vec<u32>>() + KEPT * size_of::<u32>());

pub(super) struct Queue {
    /// Keys to one unit of distance, or `None` to use the bits.
    scale: Option<f64>,
    /// The key that was last taken. No waiting key is lower.
    last: u64,
    /// A cell waits under the highest byte in which its key differs from `last`.
    buckets: Vec<Vec<u32>>,
    occupied: [u64; BUCKETS / 64],
}

impl Queue {
    pub(super) fn new(shortest_step: f64, longest_path: f64) -> Self {
        // Below 2^40, rounding stays far inside the margin that keeps a step more than one key.
        let scale = 1.001 / shortest_step;
        let scale =
            (scale.is_normal() && longest_path * scale < (1_u64 << 40) as f64).then_some(scale);
        Self { scale, last: 0, buckets: vec![Vec::new(); BUCKETS], occupied: [0; BUCKETS / 64] }
    }

    #[inline(always)]
    fn key(&self, distance: f64) -> u64 {
        self.scale.map_or(distance.to_bits(), |scale| (distance * scale) as i64 as u64)
    }

    /// A cell may be pushed again at a shorter distance.
    #[inline(always)]
    pub(super) fn push(&mut self, cell: u32, distance: f64) {
        let key = self.key(distance);
        let level = ((key ^ self.last) | 1).ilog2() as usize / 8;
        let bucket = level * 256 + (key >> (8 * level)) as usize % 256;
        self.buckets[bucket].push(cell);
        self.occupied[bucket / 64] |= 1 << (bucket % 64);
    }

    /// Replaces `cells` with those under the lowest key, or returns false if there are none. Some
    /// may be settled already. `waiting` gives the distance of a cell that is not.
    pub(super) fn pop_nearest(
        &mut self,
        cells: &mut Vec<u32>,
        waiting: impl Fn(u32) -> Option<f64>,
    ) -> bool {
        while let Some(word) = self.occupied.iter().position(|&word| word != 0) {
            let bucket = word * 64 + self.occupied[word].trailing_zeros() as usize;
            self.occupied[word] &= self.occupied[word] - 1;
            cells.clear();
            cells.shrink_to(KEPT);
            mem::swap(cells, &mut self.buckets[bucket]);
            if bucket < 256 {
                self.last = self.last & !255 | bucket as u64;
                return true;
            }
            // All lower buckets are empty, so a cell that still waits has its best key in this one.
            let waiting = || cells.iter().filter_map(|&cell| Some((cell, waiting(cell)?)));
            if let Some(lowest) = waiting().map(|(_, distance)| self.key(distance)).min() {
                self.last = lowest;
                waiting().for_each(|(cell, distance)| self.push(cell, distance));
            }
        }
        false
    }
}
