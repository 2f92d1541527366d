//! The search inside one block, by Dial's buckets, for some way ahead of its nearest waiting cell.

use std::mem;

use super::{
    block::{BACKUP, Block, Offer, RISES, WAITING},
    steps::{Step, StepCost},
    tiling::{DIRECTIONS, Tiling, around},
};
use crate::grid::{Cell, Sealed, cell_set::set_bits};

/// Farther ahead, more of the work would be undone from other blocks; less far, more would go into
/// loading the block.
const BUCKETS: usize = 128;
/// An entry of a bucket is a place, with this bit for its second label.
const SECOND: u16 = 1 << 15;

/// The entries that a visit's buckets hold in all, for each place. It is a few at most times.
pub(super) const BYTES_PER_PLACE: usize = 32 * size_of::<u16>();

/// Empty between visits.
pub(super) struct Buckets(Vec<Vec<u16>>);

impl Default for Buckets {
    fn default() -> Self {
        Self(vec![Vec::new(); BUCKETS])
    }
}

pub(super) struct Visit<'v, S, D> {
    pub(super) tiling: Tiling,
    pub(super) block: &'v mut Block<D>,
    /// Loaded with the block.
    pub(super) steps: &'v S,
    pub(super) buckets: &'v mut Buckets,
    /// No cell takes a greater distance.
    pub(super) limit: D,
    /// Gets each offer that the rim takes, in order.
    pub(super) outbox: &'v mut Vec<Offer<D>>,
}

impl<'a, S: StepCost<'a>> Visit<'_, S, S::Distance> {
    /// Searches on from the waiting labels, of which the nearest is at `nearest`.
    #[inline(always)]
    pub(super) fn run<const LABELS: usize>(self, nearest: S::Distance) {
        let Self { tiling, block, steps, buckets: Buckets(buckets), limit, outbox } = self;
        let (stride, offsets, places) = (tiling.stride(), tiling.offsets(), block.places());
        let scale = steps.buckets_per_unit(block.waiting().map(|(place, _)| place));
        let bucket_of =
            |distance: S::Distance| ((distance.real() - nearest.real()) * scale) as u32 as usize;
        // A label beyond the last bucket goes on waiting, for a later visit.
        let push = |buckets: &mut [Vec<u16>], bucket: usize, place: usize, layer: usize| {
            if let Some(bucket) = buckets.get_mut(bucket) {
                bucket.push(place as u16 | (layer as u16 * SECOND));
            }
        };
        for (place, layer) in block.waiting() {
            push(buckets, bucket_of(block.distances[layer * places + place]), place, layer);
        }

        let mut batch = Vec::new();
        for bucket in 0..BUCKETS {
            while !buckets[bucket].is_empty() {
                mem::swap(&mut batch, &mut buckets[bucket]);
                for entry in batch.drain(..) {
                    let from = usize::from(entry & !SECOND);
                    // A second label never goes ahead of the first.
                    let layers = if LABELS == 2 && entry & SECOND != 0 { 2 } else { 1 };
                    for (layer, waiting) in WAITING.into_iter().enumerate().take(layers) {
                        if block.marks[from] & waiting == 0 {
                            continue;
                        }
                        block.marks[from] &= !waiting;
                        let distance = block.distances[layer * places + from];
                        let number =
                            if LABELS == 0 { 0 } else { block.numbers[layer * places + from] };
                        // All eight steps are tried without a branch, and the few that may gain are kept.
                        let bounds = steps.bounds(from, distance);
                        let gains = may_gain::<_, LABELS>(block, from, stride, bounds, number);
                        for direction in set_bits((gains & block.moves[from]).into()) {
                            let direction = direction % DIRECTIONS;
                            let to = from.wrapping_add_signed(offsets[direction]);
                            let after = steps.after(
                                Step { from, to, direction },
                                distance,
                                bounds[direction],
                            );
                            let Some(after) = after.filter(|&after| after <= limit) else {
                                continue;
                            };
                            let via = direction as u8
                                | (RISES * u8::from(after > distance))
                                | (BACKUP * layer as u8);
                            let offer = Offer { distance: after, number, place: to as u16, via };
                            let anew = block.offer::<LABELS>(offer);
                            if anew == 0 {
                                continue;
                            }
                            // A step leads to a cell that has moves, unless it is on the rim.
                            if block.moves[to] == 0 {
                                block.marks[to] &= !(WAITING[0] | WAITING[1]);
                                outbox.push(offer);
                                continue;
                            }
                            if LABELS < 2 || anew & WAITING[0] != 0 {
                                push(buckets, bucket_of(after).max(bucket), to, 0);
                            }
                            if LABELS == 2 && anew & WAITING[1] != 0 {
                                push(
                                    buckets,
                                    bucket_of(block.distances[places + to]).max(bucket),
                                    to,
                                    1,
                                );
                            }
                        }
                    }
                }
            }
        }
    }
}

/// A bit for each neighbour that might take a label from station `number` at its bound or beyond.
#[inline(always)]
fn may_gain<D: Cell, const LABELS: usize>(
    block: &Block<D>,
    place: usize,
    stride: usize,
    bounds: [D; DIRECTIONS],
    number: i32,
) -> u8 {
    let first = around(&block.distances, place, stride);
    let nearer = bits(|step| bounds[step] < first[step]);
    if LABELS == 0 {
        return nearer;
    }
    let numbers = around(&block.numbers, place, stride);
    let last = around(&block.distances, (LABELS - 1) * block.moves.len() + place, stride);
    nearer | bits(|step| numbers[step] != number) & bits(|step| bounds[step] <= last[step])
}

#[inline(always)]
fn bits(test: impl Fn(usize) -> bool) -> u8 {
    (0..DIRECTIONS).fold(0, |bits, step| bits | u8::from(test(step)) << step)
}
