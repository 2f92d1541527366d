//! The search inside one block, for some way ahead of its nearest waiting label.

use std::{array, hint::select_unpredictable, mem};

use fearless_simd::Simd;

use super::{
    block::{BACKUP, Block, Offer, RISES, View, WAITING},
    neighbours::holding,
    queue::{Lists, Order, Queue, SECOND},
    steps::{Step, StepCost},
};
use crate::{
    grid::{Sealed, cell_set::set_bits},
    solver::{Metric, ground::Lattice},
};

pub(super) struct Visit<'v, S, D> {
    pub(super) lattice: Lattice,
    pub(super) block: &'v mut Block<D>,
    /// Loaded with the block.
    pub(super) steps: &'v S,
    pub(super) lists: &'v mut Lists,
    /// No place takes a greater distance.
    pub(super) limit: D,
    /// Gets each offer that the rim takes, in order.
    pub(super) outbox: &'v mut Vec<Offer<D>>,
}

impl<'a, S: StepCost<'a>> Visit<'_, S, S::Distance> {
    /// Searches on from the waiting labels, of which the nearest is at `nearest`. Gives the number
    /// that it searched from, or 0 where steps are counted, since little work is then ever undone.
    #[inline(always)]
    pub(super) fn run<V: Simd, const LABELS: usize>(
        self,
        simd: V,
        nearest: S::Distance,
        is_exact: bool,
    ) -> usize {
        let waiting = || self.block.waiting().map(|(place, _)| place);
        let order = match is_exact {
            true => Order::Exact,
            false => Order::Buckets { per_unit: self.steps.buckets_per_unit(waiting()) },
        };
        let (mut queue, places) =
            (Queue::new(self.lists, order, nearest.real()), self.block.places());
        for (place, layer) in self.block.waiting() {
            queue.push(self.block.distances[layer * places + place].real(), place, layer);
        }
        if let Some(metric) = self.steps.counted_metric().filter(|_| LABELS == 0) {
            match metric {
                Metric::Manhattan => self.breadth_first(nearest, [1, 3, 4, 6]),
                _ => self.breadth_first(nearest, [0, 1, 2, 3, 4, 5, 6, 7]),
            }
            return 0;
        }

        let Self { lattice, block, steps, limit, outbox, .. } = self;
        let (stride, offsets) = (lattice.stride(), offsets(lattice));
        let (mut block, mut batch, mut searched) = (block.view::<LABELS>(), Vec::new(), 0);
        while queue.take(&mut batch) {
            if LABELS < 2 {
                keep_waiting(&mut batch, block.marks);
            }
            for &entry in &batch {
                let from = usize::from(if LABELS == 2 { entry & !SECOND } else { entry });
                // A second label never goes ahead of the first.
                let layers = if LABELS == 2 && entry & SECOND != 0 { 2 } else { 1 };
                for (layer, waiting) in WAITING.into_iter().enumerate().take(layers) {
                    if LABELS == 2 && block.marks[from] & waiting == 0 {
                        continue;
                    }
                    block.marks[from] &= !waiting;
                    searched += usize::from(layer == 0);
                    let label = layer * places + from;
                    let distance = block.distances[label];
                    let number = if LABELS == 0 { 0 } else { block.numbers[label] };
                    let tried = steps.try_all(simd, from, distance);
                    let gains =
                        may_gain::<V, S, LABELS>(simd, &tried, &block, (from, stride), number);
                    let moves = if S::HAS_CORNERS { u64::MAX } else { block.moves[from].into() };
                    for direction in set_bits(gains & moves) {
                        let to = from.wrapping_add_signed(offsets[direction % 16]);
                        let after =
                            steps.after_trying::<V>(&tried, Step { from, to, direction }, distance);
                        if after > limit {
                            continue;
                        }
                        let via = direction as u8
                            | (RISES * u8::from(after > distance))
                            | (BACKUP * layer as u8);
                        let offer = Offer { distance: after, number, place: to as u16, via };
                        let anew = block.offer::<LABELS>(to, offer);
                        if anew == 0 {
                            continue;
                        }
                        // A step leads to a place that has moves, unless it is on the rim.
                        if block.moves[to] == 0 {
                            block.marks[to] &= !(WAITING[0] | WAITING[1]);
                            outbox.push(offer);
                            continue;
                        }
                        if LABELS < 2 || anew & WAITING[0] != 0 {
                            queue.push(after.real(), to, 0);
                        }
                        if LABELS == 2 && anew & WAITING[1] != 0 {
                            queue.push(block.distances[places + to].real(), to, 1);
                        }
                    }
                }
            }
        }
        if steps.counted_metric().is_some() { 0 } else { searched }
    }

    /// The same where steps are counted and there are no labels. A bucket is then one level, which
    /// leads only to the next, so its steps in `directions` are taken without a branch.
    #[inline(always)]
    fn breadth_first<const N: usize>(self, mut level: S::Distance, directions: [usize; N]) {
        let Self { lattice, block, steps, lists, limit, outbox } = self;
        let (View { distances, moves, marks, .. }, offsets) = (block.view::<0>(), offsets(lattice));
        let mut room = vec![0_u16; 2 * (moves.len() + N)];
        let ((mut front, mut next), mut len) = (room.split_at_mut(moves.len() + N), 0);
        let mut leave =
            |place: u16, distance| outbox.push(Offer { distance, number: 0, place, via: 0 });
        for bucket in lists.buckets.iter_mut() {
            // One that has been reached sooner since was in the front then.
            for place in bucket.drain(..).filter(|&place| distances[usize::from(place)] == level) {
                front[len] = place;
                len += 1;
            }
            let after = steps.after(Step { from: 0, to: 0, direction: 0 }, level);
            let (allowed, mut count) = (if after <= limit { u8::MAX } else { 0 }, 0);
            for &place in &front[..len] {
                let from = usize::from(place);
                marks[from] = 0;
                if moves[from] == 0 {
                    leave(place, level);
                    continue;
                }
                for direction in directions {
                    let to = from.wrapping_add_signed(offsets[direction]);
                    let gains =
                        ((moves[from] & allowed) >> direction & 1 != 0) & (after < distances[to]);
                    distances[to] = select_unpredictable(gains, after, distances[to]);
                    next[count] = to as u16;
                    count += usize::from(gains);
                }
            }
            mem::swap(&mut front, &mut next);
            (len, level) = (count, after);
        }
        for &place in &front[..len] {
            match moves[usize::from(place)] {
                0 => leave(place, level),
                _ => marks[usize::from(place)] = WAITING[0],
            }
        }
    }
}

/// Drops the entries whose labels have been searched from since, without a branch.
#[inline(always)]
fn keep_waiting(batch: &mut Vec<u16>, marks: &mut [u8]) {
    let mut kept = 0;
    for index in 0..batch.len() {
        let entry = batch[index];
        let marks = &mut marks[usize::from(entry)];
        batch[kept] = entry;
        kept += usize::from(*marks & WAITING[0] != 0);
        *marks &= !WAITING[0];
    }
    batch.truncate(kept);
}

/// What the step in each direction adds to a place.
#[inline(always)]
fn offsets(lattice: Lattice) -> [isize; 16] {
    array::from_fn(|direction| {
        lattice.steps().get(direction).map_or(0, |&step| lattice.offset(step))
    })
}

/// A bit for each neighbour that might take a label of station `number` from `place`.
#[inline(always)]
fn may_gain<'a, V: Simd, S: StepCost<'a>, const LABELS: usize>(
    simd: V,
    tried: &S::Tried<V>,
    block: &View<S::Distance>,
    (place, stride): (usize, usize),
    number: i32,
) -> u64 {
    let nearer = S::may_improve::<V, false>(simd, tried, block.distances, (place, stride));
    if LABELS == 0 {
        return nearer;
    }
    let same = holding(simd, block.numbers, (place, stride, S::HAS_CORNERS), number);
    let last = (LABELS - 1) * block.moves.len() + place;
    nearer | !same & S::may_improve::<V, true>(simd, tried, block.distances, (last, stride))
}
