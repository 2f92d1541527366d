//! The labels that wait in one block, in the order in which a visit takes them.

use std::{cmp::Reverse, collections::BinaryHeap, mem};

use crate::solver::{coverage::lanes::to_whole, reals::least};

/// Farther ahead, more of the work would be undone from other blocks; less far, more would go into
/// loading the block.
pub(super) const BUCKETS: usize = 128;
/// A visit in exact order takes two [`Run`]s, such as a road across the block and then its dear verges.
/// What lies beyond those may well be reached sooner from another block.
const RUNS: usize = 2;
/// The fewest labels from which a run's span is judged, and the most that a visit takes of one.
const SHORTEST_RUN: usize = 8;
const LONGEST_RUN: usize = 640;
/// An entry is a place, with this bit for its second label.
pub(super) const SECOND: u16 = 1 << 15;

/// The entries that a visit holds in all, for each place. It is a few at most times.
pub(super) const BYTES_PER_PLACE: usize = 32 * size_of::<u16>();

/// How a visit orders its labels, and where it stops. Labels that it does not reach go on waiting.
#[derive(Clone, Copy)]
pub(super) enum Order {
    /// By Dial's buckets, of which a unit of distance spans so many, up to the last.
    Buckets { per_unit: f64 },
    /// Dijkstra's, for a few labels.
    Exact,
}

/// Empty between visits.
pub(super) struct Lists {
    pub(super) buckets: Box<[Vec<u16>; BUCKETS]>,
    /// The leading bits of a distance, above an entry.
    heap: BinaryHeap<Reverse<u64>>,
}

impl Default for Lists {
    fn default() -> Self {
        Self { buckets: Box::new([const { Vec::new() }; BUCKETS]), heap: BinaryHeap::new() }
    }
}

pub(super) struct Queue<'a> {
    lists: &'a mut Lists,
    order: Order,
    nearest: f64,
    /// The bucket that is being taken.
    position: usize,
    run: Run,
}

/// Labels that have been taken in exact order, up to a gap that is wider than they span.
#[derive(Default)]
struct Run {
    /// The runs before it in this visit.
    index: usize,
    labels: usize,
    /// How far ahead its first and its last label are.
    first: f64,
    last: f64,
}

impl Run {
    /// Counts the next label, unless the visit is to end before it.
    #[inline(always)]
    fn admits(&mut self, ahead: f64) -> bool {
        if self.labels >= SHORTEST_RUN && ahead - self.last > self.last - self.first {
            *self = Self { index: self.index + 1, labels: 0, first: ahead, last: ahead };
        }
        (self.labels, self.last) = (self.labels + 1, ahead);
        self.index < RUNS && self.labels <= LONGEST_RUN
    }
}

impl<'a> Queue<'a> {
    #[inline(always)]
    pub(super) fn new(lists: &'a mut Lists, order: Order, nearest: f64) -> Self {
        Self { lists, order, nearest, position: 0, run: Run::default() }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, distance: f64, place: usize, layer: usize) {
        let (ahead, entry) = (distance - self.nearest, place as u16 | (layer as u16 * SECOND));
        match self.order {
            Order::Buckets { per_unit } => {
                let bucket = to_whole(least(ahead * per_unit, 1e9)) as usize;
                if let Some(bucket) = self.lists.buckets.get_mut(bucket.max(self.position)) {
                    bucket.push(entry);
                }
            }
            Order::Exact => {
                self.lists.heap.push(Reverse(ahead.to_bits() >> 16 << 16 | u64::from(entry)))
            }
        }
    }

    /// Replaces `batch` with the next entries, unless the visit is over.
    #[inline(always)]
    pub(super) fn take(&mut self, batch: &mut Vec<u16>) -> bool {
        batch.clear();
        if let Order::Exact = self.order {
            match self.lists.heap.pop() {
                Some(Reverse(entry)) if self.run.admits(f64::from_bits(entry >> 16 << 16)) => {
                    batch.push(entry as u16)
                }
                _ => self.lists.heap.clear(),
            }
            return !batch.is_empty();
        }
        while let Some(bucket) = self.lists.buckets.get_mut(self.position) {
            if !bucket.is_empty() {
                mem::swap(batch, bucket);
                return true;
            }
            self.position += 1;
        }
        false
    }
}
