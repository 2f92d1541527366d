//! The steps that may be taken from each cell, so that the search tests neither edges nor walls.

use fearless_simd::{prelude::*, u8x64};

use super::tiling::Tiling;
use crate::solver::{Metric, ground::Ground};

const STRAIGHT: u8 = 0b0101_1010;
/// A vector holds a whole row of a block.
const LANES: usize = 64;

/// A bit for each step from each place of `block`. The rim has none, nor has a place beyond the city.
#[inline(always)]
pub(super) fn moves<V: Simd>(simd: V, ground: &Ground, tiling: Tiling, block: usize) -> Vec<u8> {
    let splat = |byte: u8| u8x64::splat(simd, byte);
    // All ones in an open cell.
    let (mut open, mut words) = (vec![0_u8; tiling.places() + LANES], Vec::new());
    for (cell, places) in tiling.rows(block, 1) {
        ground.obstacles.read(cell..cell + places.len(), &mut words);
        for (start, &blocked) in places.clone().step_by(LANES).zip(&words) {
            let inside = u64::MAX >> (LANES - LANES.min(places.end - start));
            let is_open = <u8x64<V> as SimdBase<V>>::Mask::from_bitmask(simd, inside & !blocked);
            is_open.select(splat(u8::MAX), splat(0)).store_slice(&mut open[start..][..LANES]);
        }
    }
    let kinds = if ground.metric == Metric::Manhattan { STRAIGHT } else { u8::MAX };
    let unhindered = if ground.cut_corners { u8::MAX } else { STRAIGHT };
    let (mut moves, offsets) = (vec![0; tiling.places()], tiling.offsets());
    for (_, places) in tiling.rows(block, 0) {
        let mut beside = [splat(0); 8];
        for (cells, offset) in beside.iter_mut().zip(offsets) {
            *cells =
                u8x64::from_slice(simd, &open[places.start.wrapping_add_signed(offset)..][..LANES]);
        }
        let [up_left, up, up_right, left, right, down_left, down, down_right] = beside;
        let straight = up & 2 | left & 8 | right & 16 | down & 64;
        let diagonal = up_left & 1 | up_right & 4 | down_left & 32 | down_right & 128;
        let clear = up & (left & 1 | right & 4) | down & (left & 32 | right & 128);
        let here = u8x64::from_slice(simd, &open[places.start..][..LANES]);
        let row = here & kinds & (straight | diagonal) & (clear | unhindered);
        moves[places.clone()].copy_from_slice(&row.as_slice()[..places.len()]);
    }
    moves
}
