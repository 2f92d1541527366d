//! The labels that wait in one block, in the order in which a visit takes them.

use std::{cmp::Reverse, collections::BinaryHeap, mem};

use crate::solver::{coverage::lanes::to_whole, reals::least};

/// Farther ahead, more of the work would be undone from other blocks; less far, more would go into
/// loading the block.
pub(super) const BUCKETS: usize = 128;
/// The labels that a visit in exact order takes, which is about a road across the block and its verges.
const EXACT_LABELS: usize = 160;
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
    /// The bucket that is being taken, or the labels that have been in exact order.
    position: usize,
}

impl<'a> Queue<'a> {
    #[inline(always)]
    pub(super) fn new(lists: &'a mut Lists, order: Order, nearest: f64) -> Self {
        Self { lists, order, nearest, position: 0 }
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
            self.position += 1;
            if self.position > EXACT_LABELS {
                self.lists.heap.clear();
            }
            batch.extend(self.lists.heap.pop().map(|entry| entry.0 as u16));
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
