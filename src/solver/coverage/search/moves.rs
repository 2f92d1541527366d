//! The steps that may be taken from each place, so that the search tests neither edges nor walls.

use fearless_simd::{prelude::*, u8x64};

use super::tiling::Tiling;
use crate::solver::{
    Metric,
    ground::{Ground, STEPS, Stretch},
};

const STRAIGHT: u8 = 0b0101_1010;
/// A vector holds a whole row of a block.
const LANES: usize = 64;

/// A bit for each step from each place of `block`. The rim has none, nor has a place beyond the city.
#[inline(always)]
pub(super) fn moves<V: Simd>(simd: V, ground: &Ground, tiling: Tiling, block: usize) -> Vec<u8> {
    let splat = |byte: u8| u8x64::splat(simd, byte);
    // All ones in an open cell.
    let (lattice, mut words) = (tiling.lattice, Vec::new());
    let mut open = vec![0_u8; lattice.places() + LANES];
    for Stretch { cells, places, .. } in ground.stretches(lattice, tiling.origin(block)) {
        ground.obstacles.read(cells, &mut words);
        for (start, &blocked) in places.clone().step_by(LANES).zip(&words) {
            let inside = u64::MAX >> (LANES - LANES.min(places.end - start));
            let is_open = <u8x64<V> as SimdBase<V>>::Mask::from_bitmask(simd, inside & !blocked);
            let lanes = &mut open[start..][..LANES];
            is_open.select(splat(u8::MAX), u8x64::from_slice(simd, lanes)).store_slice(lanes);
        }
    }
    let kinds = if ground.metric == Metric::Manhattan { STRAIGHT } else { u8::MAX };
    let unhindered = if ground.cut_corners { u8::MAX } else { STRAIGHT };
    let (mut moves, offsets) = (vec![0; lattice.places()], STEPS.map(|step| lattice.offset(step)));
    for Stretch { places, .. } in tiling.rows(block) {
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

/// A leg that meets an obstacle has an infinite cost, so these only tell the block's own places
/// from its rim.
pub(super) fn own_places(ground: &Ground, tiling: Tiling, block: usize) -> Vec<u8> {
    let (mut moves, to_corner) = (vec![0; tiling.lattice.places()], tiling.lattice.offset([1, 1]));
    for Stretch { first, places, .. } in tiling.rows(block) {
        moves[places.clone()].fill(u8::MAX);
        let is_place =
            |col: usize| ground.inside([first.row, col].map(|at| 2 * at as isize + 1)).is_some();
        let on_edge = usize::from(!is_place(first.col + places.len() - 1));
        let corners = if is_place(first.col) { places.len() - on_edge } else { 0 };
        moves[places.start + to_corner as usize..][..corners].fill(u8::MAX);
    }
    moves
}
