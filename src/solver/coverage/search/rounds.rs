//! Takes the waiting blocks in rounds, nearest first, and passes offers between them.
//!
//! A round's blocks are searched on all threads, each writing only its own cells. Which blocks they
//! are, and the order in which their offers are then delivered, depend on the request alone. So do
//! the labels, therefore, even where they tie.

use std::{cmp::Reverse, collections::BinaryHeap, mem, sync::Mutex};

use bytemuck::cast;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{
    block::{BACKUP, Block, CROSSING, Offer, RISES, SEED},
    blocks::{Blocks, Slot},
    moves::{moves, own_places},
    queue::Lists,
    steps::{Step, StepCost},
    tiling::Tiling,
    visit::Visit,
};
use crate::{
    Result,
    grid::{Position, Sealed},
    solver::{
        Control,
        coverage::{lanes::Distance, tuning::Tuning},
        ground::{Ground, Stretch, crossing_cost},
    },
    sync::lock,
};

/// A round takes this share of the waiting blocks. More would search many before their time.
const SHARE: usize = 4;
pub(super) const MAX_ROUND: usize = 256;
/// Fewer blocks are searched sooner than another thread would wake.
const MIN_PARALLEL: usize = 3;
/// A block that is not yet made keeps one offer for this many of its places.
const PLACES_PER_KEPT_OFFER: usize = 8;
/// The blocks whose step costs a search that is alone keeps.
pub(super) const MAX_LOADED: usize = 16;

pub(super) struct Search<'a, S: StepCost<'a>, const LABELS: usize> {
    pub(super) blocks: Blocks<S::Distance>,
    shared: Shared<'a, S>,
    /// Slots by the bits of their nearest waiting label. An entry that differs is out of date.
    heap: BinaryHeap<Reverse<(<S::Distance as Distance>::Bits, u32)>>,
    waiting_blocks: usize,
}

/// What every visit reads.
struct Shared<'a, S: StepCost<'a>> {
    ground: &'a Ground,
    tiling: Tiling,
    level: Level,
    limit: S::Distance,
    /// Whether it is one of many that each stay on their own thread.
    is_alone: bool,
    /// The distance that each cell starts with, if not the mark.
    ceiling: Option<&'a [S::Distance]>,
    /// One for each thread that has visited.
    spare: Mutex<Vec<Scratch<S>>>,
}

struct Scratch<S> {
    /// Step costs that are loaded, each with its block.
    loaded: Vec<(usize, S)>,
    lists: Lists,
}

/// A block's turn on a thread, for which its slot is taken out of the list.
struct Task<D> {
    index: usize,
    slot: Slot<D>,
    /// The least distance that the turn leaves waiting, or the mark.
    nearest: D,
    /// The offers to other blocks, by block.
    outbox: Vec<(usize, Vec<Offer<D>>)>,
}

impl<'a, S: StepCost<'a>, const LABELS: usize> Search<'a, S, LABELS> {
    pub(super) fn new(ground: &'a Ground, tuning: Tuning, limit: S::Distance) -> Result<Self> {
        let (tiling, level) = (Tiling::new(ground, tuning.block_side), tuning.level);
        let spare = Mutex::default();
        Ok(Self {
            blocks: Blocks::new(tiling, ground.crossings.clone())?,
            shared: Shared { ground, tiling, level, limit, is_alone: false, ceiling: None, spare },
            heap: BinaryHeap::new(),
            waiting_blocks: 0,
        })
    }

    /// One that takes a block at a time, on its caller's thread.
    pub(super) fn alone(
        ground: &'a Ground,
        tuning: Tuning,
        ceiling: Option<&'a [S::Distance]>,
    ) -> Result<Self> {
        let mut search = Self::new(ground, tuning, S::Distance::MARK)?;
        (search.shared.is_alone, search.shared.ceiling) = (true, ceiling);
        Ok(search)
    }

    /// Forgets all that it has found, and its blocks too if there are more than `most_kept`.
    pub(super) fn restart(&mut self, limit: S::Distance, most_kept: usize) {
        self.blocks.reset(most_kept);
        self.heap.clear();
        (self.waiting_blocks, self.shared.limit) = (0, limit);
    }

    pub(super) fn seed(&mut self, at: Position, distance: S::Distance, number: i32) {
        if distance <= self.shared.limit {
            let (block, place) = self.shared.tiling.locate(at);
            self.deliver(block, Offer { distance, number, place: place as u16, via: SEED | RISES });
        }
    }

    #[inline]
    fn deliver(&mut self, block: usize, offer: Offer<S::Distance>) {
        let index = self.blocks.enter(block);
        let slot = &mut self.blocks.slots[index];
        if !slot.is_made() {
            // It is made on its first visit, which any thread may pay for.
            slot.inbox.push(offer);
            if slot.inbox.len() * PLACES_PER_KEPT_OFFER >= self.shared.tiling.lattice.places() {
                self.shared.make::<LABELS>(slot);
            }
        } else if slot.cells.offer::<LABELS>(offer) == 0 {
            return;
        }
        self.wait(index, offer.distance);
    }

    #[inline]
    fn wait(&mut self, index: usize, distance: S::Distance) {
        let slot = &mut self.blocks.slots[index];
        if distance < slot.nearest {
            self.waiting_blocks += usize::from(slot.nearest == S::Distance::MARK);
            (slot.nearest, slot.is_touched) = (distance, true);
            self.heap.push(Reverse((cast(distance), index as u32)));
        }
    }

    /// The least distance that waits. No label below it can change any more.
    pub(super) fn nearest_waiting(&mut self) -> Option<S::Distance> {
        let slots = &self.blocks.slots;
        let is_current = |&Reverse((bits, index)): &Reverse<(_, u32)>| {
            slots[index as usize].nearest == cast::<<S::Distance as Distance>::Bits, _>(bits)
        };
        if self.heap.len() > 2 * self.waiting_blocks + MAX_ROUND {
            self.heap.retain(is_current);
        }
        while !is_current(self.heap.peek()?) {
            self.heap.pop();
        }
        self.heap.peek().map(|&Reverse((bits, _))| cast(bits))
    }

    /// The blocks that have been entered, and in which nothing waits.
    pub(super) fn finished_blocks(&self) -> usize {
        self.blocks.slots.len() - self.waiting_blocks
    }

    /// Visits some of the nearest blocks.
    pub(super) fn take_round(&mut self, control: &Control) -> Result<()> {
        let is_alone = self.shared.is_alone;
        let most = if is_alone { 1 } else { (self.waiting_blocks / SHARE).clamp(1, MAX_ROUND) };
        let mut round = Vec::with_capacity(most);
        while round.len() < most && self.nearest_waiting().is_some() {
            let Some(&Reverse((_, index))) = self.heap.peek() else { break };
            if !round.is_empty() && self.blocks.slots[index as usize].needs_exact_order() {
                break;
            }
            self.heap.pop();
            round.push(self.take_out(index as usize));
            self.waiting_blocks -= 1;
        }
        let is_shared = round.len() >= MIN_PARALLEL && rayon::current_num_threads() > 1;
        let outboxes = self.run(round, is_shared, Shared::visit::<LABELS>, control)?;

        // Taking offers touches cells that are out of the cache, so the threads share that too.
        let mut addressed = Vec::new();
        for (block, offers) in outboxes.into_iter().flat_map(|task| task.outbox) {
            let index = self.blocks.enter(block);
            let slot = &mut self.blocks.slots[index];
            if !slot.is_made() {
                offers.into_iter().for_each(|offer| self.deliver(block, offer));
            } else if slot.inbox.is_empty() {
                slot.inbox = offers;
                addressed.push(index);
            } else {
                slot.inbox.extend(offers);
            }
        }
        let addressed = addressed.into_iter().map(|index| self.take_out(index)).collect();
        let receive = |_: &_, task: &mut Task<_>| task.nearest = task.slot.take_offers::<LABELS>();
        self.run(addressed, is_shared, receive, control).map(drop)
    }

    fn take_out(&mut self, index: usize) -> Task<S::Distance> {
        let slot = mem::replace(&mut self.blocks.slots[index], Slot::new(0));
        Task { index, slot, nearest: S::Distance::MARK, outbox: Vec::new() }
    }

    /// Gives each task its turn, and puts its slot back.
    fn run(
        &mut self,
        mut tasks: Vec<Task<S::Distance>>,
        is_shared: bool,
        turn: impl Fn(&Shared<'a, S>, &mut Task<S::Distance>) + Sync,
        control: &Control,
    ) -> Result<Vec<Task<S::Distance>>> {
        let shared = &self.shared;
        let turn = |task: &mut Task<_>| control.check().map(|()| turn(shared, task));
        match is_shared {
            true => tasks.par_iter_mut().with_max_len(1).try_for_each(turn)?,
            false => tasks.iter_mut().try_for_each(turn)?,
        }
        for task in &mut tasks {
            mem::swap(&mut self.blocks.slots[task.index], &mut task.slot);
            self.wait(task.index, task.nearest);
        }
        Ok(tasks)
    }
}

impl<'a, S: StepCost<'a>> Shared<'a, S> {
    /// Gives a slot its cells, and them the offers that it has kept.
    fn make<const LABELS: usize>(&self, slot: &mut Slot<S::Distance>) {
        let Self { ground, tiling, .. } = *self;
        let moves = match S::HAS_CORNERS {
            true => own_places(ground, tiling, slot.block),
            false => dispatch!(self.level, simd => moves(simd, ground, tiling, slot.block)),
        };
        slot.cells = Block::new(moves, LABELS);
        if let Some(ceiling) = self.ceiling {
            self.lower_to(ceiling, slot.block, &mut slot.cells.distances);
            slot.ceilings.clone_from(&slot.cells.distances);
        }
        slot.take_offers::<LABELS>();
    }

    /// A corner has no ceiling of its own, but the old stations reach it by way of its cell.
    fn lower_to(&self, ceiling: &[S::Distance], block: usize, distances: &mut [S::Distance]) {
        const DOWN_RIGHT: usize = 3;
        let Self { ground, tiling, .. } = *self;
        for Stretch { cells, places, .. } in ground.stretches(tiling.lattice, tiling.origin(block))
        {
            distances[places].copy_from_slice(&ceiling[cells]);
        }
        if S::HAS_CORNERS {
            let mut scratch = self.take_scratch();
            let steps = self.load(block, &mut scratch.loaded);
            for from in tiling.rows(block).flat_map(|row| row.places) {
                let to = from + tiling.lattice.offset([1, 1]) as usize;
                if distances[from] != S::Distance::MARK {
                    distances[to] =
                        steps.after(Step { from, to, direction: DOWN_RIGHT }, distances[from]);
                }
            }
            lock(&self.spare).push(scratch);
        }
    }

    fn take_scratch(&self) -> Scratch<S> {
        let spare = lock(&self.spare).pop();
        spare.unwrap_or_else(|| Scratch { loaded: Vec::new(), lists: Lists::default() })
    }

    fn visit<const LABELS: usize>(
        &self,
        Task { slot, nearest, outbox, .. }: &mut Task<S::Distance>,
    ) {
        if !slot.is_made() {
            self.make::<LABELS>(slot);
        }
        let (mut scratch, mut offers) = (self.take_scratch(), Vec::new());
        let (tiling, lattice) = (self.tiling, self.tiling.lattice);
        let is_exact = slot.needs_exact_order();
        dispatch!(self.level, simd => {
            let steps = self.load(slot.block, &mut scratch.loaded);
            let (block, lists) = (&mut slot.cells, &mut scratch.lists);
            let visit = Visit { lattice, block, steps, lists, limit: self.limit, outbox: &mut offers };
            let from = mem::replace(&mut slot.nearest, S::Distance::MARK);
            let searched = visit.run::<_, LABELS>(simd, from, is_exact);
            slot.add_work(searched, |moves| steps.has_barriers(moves));
            *nearest = slot.cells.nearest_waiting();
        });
        lock(&self.spare).push(scratch);

        let origin = tiling.origin(slot.block);
        let over_the_rim = offers.into_iter().filter_map(|offer| {
            let [row, col] = lattice.spot(offer.place.into());
            let spot = [2 * origin.row as isize + row, 2 * origin.col as isize + col];
            Some((self.ground.inside(spot)?, offer))
        });
        for (spot, offer) in over_the_rim.chain(self.crossing_offers::<LABELS>(slot)) {
            let (block, place) = tiling.locate_spot(spot);
            let known = outbox.iter().position(|entry| entry.0 == block);
            let entry = known.unwrap_or_else(|| {
                outbox.push((block, Vec::with_capacity(lattice.stride())));
                outbox.len() - 1
            });
            outbox[entry].1.push(Offer { place: place as u16, ..offer });
        }
    }

    /// What a block's cells offer across the Earth's edge, and to which spots.
    fn crossing_offers<const LABELS: usize>(
        &self,
        slot: &Slot<S::Distance>,
    ) -> Vec<([usize; 2], Offer<S::Distance>)> {
        let (crossings, area, mut offers) =
            (&self.ground.crossings, self.tiling.area(slot.block), Vec::new());
        let ends = area.rows.clone().filter_map(|row| crossings.ends(row));
        for [from, to] in ends.flat_map(|[first, last]| [[first, last], [last, first]]) {
            let cost = area.contains(from).then(|| crossing_cost(self.ground, [from, to]));
            let (Some(Some(cost)), (_, place)) = (cost, self.tiling.locate(from)) else { continue };
            for layer in 0..LABELS.max(1) {
                let label = layer * slot.cells.places() + place;
                let before = slot.cells.distances[label];
                let distance = S::Distance::from_real((before.real() + cost).min(f64::MAX));
                let is_reached =
                    before < slot.ceilings.get(place).copied().unwrap_or(S::Distance::MARK);
                if is_reached && distance <= self.limit {
                    let via =
                        CROSSING | (RISES * u8::from(distance > before)) | (BACKUP * layer as u8);
                    let number = slot.cells.numbers.get(label).copied().unwrap_or(0);
                    offers.push((
                        [2 * to.row, 2 * to.col],
                        Offer { distance, number, place: 0, via },
                    ));
                }
            }
        }
        offers
    }

    /// The step costs of `block`. Searches that are alone come back to the same few blocks, so they
    /// keep those that they used last.
    #[inline(always)]
    fn load<'s>(&self, block: usize, loaded: &'s mut Vec<(usize, S)>) -> &'s S {
        let most = if self.is_alone { MAX_LOADED } else { 1 };
        let mut last = match loaded.iter().position(|entry| entry.0 == block) {
            Some(index) => loaded.remove(index),
            None if loaded.len() < most => (usize::MAX, S::new(self.ground, self.tiling.lattice)),
            None => loaded.remove(0),
        };
        if mem::replace(&mut last.0, block) != block {
            last.1.load(self.tiling.origin(block));
        }
        loaded.push(last);
        &loaded[loaded.len() - 1].1
    }
}
