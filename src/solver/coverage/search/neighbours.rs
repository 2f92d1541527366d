//! The neighbours of a place, as the lanes of a few vectors.

use std::array;

use fearless_simd::{i32x4, prelude::*};

use crate::solver::ground::{LEGS, Spot};

/// A cell's neighbours as three vectors: from its left in the row above, in its own row and in the
/// row below. Each has a fourth lane that is of no account.
#[inline(always)]
pub(super) fn three_rows<T>(cells: &[T], place: usize, stride: usize) -> [&[T]; 3] {
    // A stride that is known to be small spares all but one check of bounds.
    let stride = usize::from(stride as u8);
    let cells = &cells[place - stride - 1..][..2 * stride + 4];
    [&cells[..4], &cells[stride..stride + 4], &cells[2 * stride..]]
}

/// A bit for each direction, from one for each lane of each of the [`three_rows`].
#[inline(always)]
pub(super) fn by_step(row: impl Fn(usize) -> u64) -> u64 {
    let lanes = row(0) | row(1) << 4 | row(2) << 8;
    lanes & 0b111 | lanes >> 1 & 0b1000 | lanes >> 2 & 0b1_0000 | lanes >> 3 & 0b1110_0000
}

/// The places that legs reach from one place, in a lattice with corners.
#[derive(Clone, Copy)]
pub(super) struct Near<'a, T> {
    places: &'a [T],
    half_stride: usize,
}

impl<'a, T: Copy> Near<'a, T> {
    #[inline(always)]
    pub(super) fn new(places: &'a [T], place: usize, stride: usize) -> Self {
        let half_stride = usize::from(stride as u8) / 2;
        Self { places: &places[place - 3 * half_stride - 2..][..6 * half_stride + 5], half_stride }
    }

    #[inline(always)]
    pub(super) fn at(self, [down, right]: Spot) -> T {
        self.places[(down + 3) as usize * self.half_stride + ((down + right) / 2 + 2) as usize]
    }

    /// The far ends of one group of four legs.
    #[inline(always)]
    pub(super) fn ends(self, group: usize) -> [T; 4] {
        array::from_fn(
            #[inline(always)]
            |lane| self.at(LEGS[4 * group + lane]),
        )
    }
}

/// A bit for each direction, from one for each leg of each group.
#[inline(always)]
pub(super) fn by_leg(group: impl Fn(usize) -> u64) -> u64 {
    group(0) | group(1) << 4 | group(2) << 8 | group(3) << 12
}

/// A bit for each direction in which the neighbour of `place` holds `number`.
#[inline(always)]
pub(super) fn holding<V: Simd>(
    simd: V,
    numbers: &[i32],
    (place, stride, has_corners): (usize, usize, bool),
    number: i32,
) -> u64 {
    if has_corners {
        let near = Near::new(numbers, place, stride);
        by_leg(
            #[inline(always)]
            |group| i32x4::from_slice(simd, &near.ends(group)).simd_eq(number).to_bitmask(),
        )
    } else {
        let rows = three_rows(numbers, place, stride);
        by_step(
            #[inline(always)]
            |row| i32x4::from_slice(simd, rows[row]).simd_eq(number).to_bitmask(),
        )
    }
}
