//! Counts steps along a row straight from its bits, where stations are not numbered.
//!
//! Between two words that have stations, the keys rise from the one and fall to the other. Inside
//! such a word, a table gives each cell the nearest of its stations.

use fearless_simd::{prelude::*, u8x32, u32x16};

use super::packing::{Packing, Sweep, Word};
use crate::solver::coverage::lanes::{Key, MAX_LANES};

pub(super) const BYTES_PER_WORD: usize = size_of::<u32>();

/// The place in a row of the table that stands for a byte's lowest bit.
const ORIGIN: usize = MAX_LANES - 8;
/// Beyond every sum of steps, and far from overflowing.
const NO_STATION: u64 = 1 << 62;

#[repr(align(64))]
struct Table([[u8; 64]; 256]);

/// For each byte, the steps from each place to the nearest of its set bits, or all ones.
static STEPS: Table = {
    let (mut table, mut entry) = ([[u8::MAX; 64]; 256], 0);
    while entry < 256 * 64 * 8 {
        let (byte, place, bit): (usize, usize, usize) = (entry >> 9, entry >> 3 & 63, entry & 7);
        let steps = place.abs_diff(ORIGIN + bit) as u8;
        if byte >> bit & 1 == 1 && steps < table[byte][place] {
            table[byte][place] = steps;
        }
        entry += 1;
    }
    Table(table)
};

pub(super) struct BitScan<S: Simd, K: Key> {
    simd: S,
    sweep: Sweep<S, K>,
    /// What one straight step adds to a key.
    step: u64,
    /// The cells in a row.
    width: usize,
    /// Each cell's key, if a station stood just before its word, and if one stood just after.
    rising: [K; MAX_LANES],
    falling: [K; MAX_LANES],
}

impl<S: Simd, K: Key> BitScan<S, K> {
    #[inline(always)]
    pub(super) fn new(simd: S, packing: Packing, width: usize) -> Self {
        let rising = std::array::from_fn(|cell| packing.key(cell + 1, 0));
        let falling = std::array::from_fn(|cell| packing.key(MAX_LANES - cell, 0));
        let (sweep, step) = (Sweep::new(simd, packing), packing.chamfer.straight.into());
        Self { simd, sweep, step, width, rising, falling }
    }

    /// Overwrites `keys` with the least of a step from `next`, the steps to the row's `stations`, and
    /// those from the sides: `left` is the key of the column before the first, `right` of the last.
    /// `room` has an entry for each word.
    #[inline(always)]
    pub(super) fn sweep(
        &self,
        stations: &[Word],
        [left, right]: [K; 2],
        (keys, next): (&mut [K], &[K]),
        room: &mut [u32],
    ) {
        let (simd, step, lanes) = (self.simd, self.step, K::Vector::<S>::LEN);
        let widen = |key: K| if key == K::FAR { NO_STATION } else { key.into() };
        // Keys that fall to a station reach 0 at this sum of steps from the first column.
        let mut occupied = list_occupied(simd, stations, room).iter();
        let beyond = widen(right) + (self.width - 1) as u64 * step;
        let mut next_station = || {
            occupied.next().map_or(beyond, |&index| {
                let bit = stations[index as usize].trailing_zeros();
                (u64::from(index) * MAX_LANES as u64 + u64::from(bit)) * step
            })
        };

        let (mut steps, word_steps) = (self.sweep.steps_from(next), MAX_LANES as u64 * step);
        let (mut before, mut ahead, mut end) =
            (K::Vector::<S>::splat(simd, left), next_station(), 0);
        let zero = K::Vector::<S>::splat(simd, K::zeroed());
        let over = K::Vector::<S>::splat(simd, K::saturating(word_steps));
        for (keys, &word) in keys.as_chunks_mut::<MAX_LANES>().0.iter_mut().zip(stations) {
            end += word_steps;
            // Only `beyond` can come before a word's end. It then wraps to `FAR`, and is added below.
            if word == 0 {
                let after = K::Vector::<S>::splat(simd, K::saturating(ahead.wrapping_sub(end)));
                for (part, keys) in keys.chunks_exact_mut(lanes).enumerate() {
                    self.outside(part, before, after).min(steps.take()).store_slice(keys);
                }
                before = before.saturating_add(over);
            } else if word == Word::MAX {
                for keys in keys.chunks_exact_mut(lanes) {
                    zero.min(steps.take()).store_slice(keys);
                }
                (before, ahead) = (zero, next_station());
            } else {
                ahead = next_station();
                let after = K::Vector::<S>::splat(simd, K::saturating(ahead.wrapping_sub(end)));
                let inside = steps_inside(simd, word);
                for (part, keys) in keys.chunks_exact_mut(lanes).enumerate() {
                    let own =
                        K::Vector::<S>::from_fn(simd, |lane| inside[part * lanes + lane].into());
                    let own = if step == 1 { own } else { own * K::saturating(step) };
                    own.min(self.outside(part, before, after)).min(steps.take()).store_slice(keys);
                }
                let behind = u64::from(word.leading_zeros()) * step;
                before = K::Vector::<S>::splat(simd, K::saturating(behind));
            }
        }

        if right != K::FAR {
            for (key, steps) in keys[..self.width].iter_mut().rev().zip(0..MAX_LANES as u64) {
                *key = Ord::min(*key, K::saturating(right.into() + steps * step));
            }
        }
    }

    /// The keys in one vector of a word, given those of the cells just `before` and `after` the word.
    #[inline(always)]
    fn outside(&self, part: usize, before: K::Vector<S>, after: K::Vector<S>) -> K::Vector<S> {
        let cells = part * K::Vector::<S>::LEN..(part + 1) * K::Vector::<S>::LEN;
        let rising = K::Vector::<S>::from_slice(self.simd, &self.rising[cells.clone()]);
        let falling = K::Vector::<S>::from_slice(self.simd, &self.falling[cells]);
        before.saturating_add(rising).min(after.saturating_add(falling))
    }
}

/// The indices of the words that have a station.
#[inline(always)]
fn list_occupied<'a, S: Simd>(simd: S, stations: &[Word], room: &'a mut [u32]) -> &'a [u32] {
    let ((runs, rest), mut count) = (stations.as_chunks::<16>(), 0);
    let mut indices = u32x16::from_fn(simd, |lane| lane as u32);
    for run in runs {
        let is_occupied = u32x16::from_slice(simd, run).simd_ne(0);
        indices.compress(is_occupied).store_slice(&mut room[count..count + 16]);
        count += is_occupied.to_bitmask().count_ones() as usize;
        indices += 16;
    }
    for (index, &word) in (16 * runs.len() as u32..).zip(rest) {
        room[count] = index;
        count += usize::from(word != 0);
    }
    &room[..count]
}

/// Each cell's steps to the nearest station in its `word`, which has one.
#[inline(always)]
fn steps_inside<S: Simd>(simd: S, word: Word) -> [u8; MAX_LANES] {
    let mut steps = u8x32::splat(simd, u8::MAX);
    for (index, byte) in word.to_le_bytes().into_iter().enumerate() {
        let row = &STEPS.0[usize::from(byte)][ORIGIN - 8 * index..][..MAX_LANES];
        steps = steps.min(u8x32::from_slice(simd, row));
    }
    steps.to_array()
}
