//! Counts steps along a row straight from its bits, where stations are not numbered.
//!
//! A table gives each cell the nearest station in its own word, and two scalar passes give each word
//! the nearest on either side. Nothing branches on the bits, so every city takes the same time.

use std::hint::select_unpredictable;

use fearless_simd::{i8x32, prelude::*, u8x32};

use super::packing::{Packing, Sweep, Word};
use crate::solver::coverage::lanes::{Key, MAX_LANES};

pub(super) const BYTES_PER_COLUMN: usize = 2;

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

pub(super) struct BitScan<K> {
    packing: Packing,
    /// The cells in a row.
    width: usize,
    /// Each cell's steps to the nearest station in its word, or -1.
    inside: Vec<[i8; MAX_LANES]>,
    /// For each word, the key of the cell that follows it, by the stations from there on.
    after: Vec<K>,
    /// Each cell's key, if a station stood just before its word, and if one stood just after.
    ramps: [[K; MAX_LANES]; 2],
}

impl<K: Key> BitScan<K> {
    pub(super) fn new(packing: Packing, width: usize) -> Self {
        let words = width.div_ceil(MAX_LANES);
        let ramps = [
            std::array::from_fn(|cell| packing.key(cell + 1, 0)),
            std::array::from_fn(|cell| packing.key(MAX_LANES - cell, 0)),
        ];
        let (inside, after) = (vec![[0; MAX_LANES]; words], vec![K::FAR; words]);
        Self { packing, width, inside, after, ramps }
    }

    /// Overwrites `keys` with the least of a step from `next`, the steps to the row's `stations`, and
    /// those from the sides: `left` is the key of the column before the first, `right` of the last.
    #[inline(always)]
    pub(super) fn sweep<S: Simd>(
        &mut self,
        simd: S,
        stations: &[Word],
        [left, right]: [K; 2],
        keys: &mut [K],
        next: &[K],
    ) {
        let (lanes, step) = (K::Vector::<S>::LEN, u64::from(self.packing.chamfer.straight));
        let widen = |key: K| if key == K::FAR { NO_STATION } else { key.into() };
        let pass = |carried: u64, word: Word, steps: u32| {
            let over = carried.wrapping_add(MAX_LANES as u64 * step);
            select_unpredictable(word == 0, over, u64::from(steps) * step)
        };

        // This may wrap below 0, which is `FAR` to the last word and is undone in passing over it.
        let mut carried = widen(right).wrapping_sub((keys.len() + 1 - self.width) as u64 * step);
        let words = self.inside.iter_mut().zip(&mut self.after).zip(stations);
        for ((inside, after), &word) in words.rev() {
            let mut steps = u8x32::splat(simd, u8::MAX);
            for (index, byte) in word.to_le_bytes().into_iter().enumerate() {
                let row = &STEPS.0[usize::from(byte)][ORIGIN - 8 * index..][..MAX_LANES];
                steps = steps.min(u8x32::from_slice(simd, row));
            }
            steps.bitcast::<i8x32<S>>().store_slice(inside);
            *after = K::saturating(carried);
            carried = pass(carried, word, word.trailing_zeros());
        }

        let (sweep, ramps) = (Sweep::<S, K>::new(simd, self.packing), self.ramps);
        let scale = K::Vector::<S>::splat(simd, self.packing.key(1, 0));
        let far = K::Vector::<S>::splat(simd, K::FAR);
        let mut carried = widen(left);
        let words = self.inside.iter().zip(&self.after).zip(stations);
        let runs = keys.as_chunks_mut::<MAX_LANES>().0.iter_mut().zip(words);
        for (index, (keys, ((inside, &after), &word))) in runs.enumerate() {
            let before = K::Vector::<S>::splat(simd, K::saturating(carried));
            let after = K::Vector::<S>::splat(simd, after);
            for (part, keys) in keys.chunks_exact_mut(lanes).enumerate() {
                let cells = part * lanes..(part + 1) * lanes;
                let inside = &inside[cells.clone()];
                let mut own = K::Vector::<S>::from_fn(simd, |lane| K::sign_extended(inside[lane]));
                if step != 1 {
                    own = own.simd_eq(far).select(far, own * scale);
                }
                let rising = K::Vector::<S>::from_slice(simd, &ramps[0][cells.clone()]);
                let falling = K::Vector::<S>::from_slice(simd, &ramps[1][cells]);
                let outside = before.saturating_add(rising).min(after.saturating_add(falling));
                let swept = sweep.step(next, index * MAX_LANES + part * lanes);
                own.min(outside).min(swept).store_slice(keys);
            }
            carried = pass(carried, word, word.leading_zeros());
        }

        if right != K::FAR {
            for (key, steps) in keys[..self.width].iter_mut().rev().zip(0..MAX_LANES as u64) {
                *key = Ord::min(*key, K::saturating(right.into() + steps * step));
            }
        }
    }
}
