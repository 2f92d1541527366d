//! The steps that may be taken from each cell, so that the search tests neither edges nor walls.

use super::tiling::Tiling;
use crate::solver::{Metric, coverage::problem::Terrain};

const STRAIGHT: u8 = 0b0101_1010;

/// A bit for each step from each place of `block`. The rim has none, nor has a place beyond the city.
#[inline(always)]
pub(super) fn moves(terrain: &Terrain, tiling: Tiling, block: usize) -> Vec<u8> {
    // All ones in an open cell.
    let (mut open, mut words) = (vec![0_u8; tiling.places()], Vec::new());
    for (cell, places) in tiling.rows(block, 1) {
        terrain.obstacles.read(cell..cell + places.len(), &mut words);
        for (run, &blocked) in open[places].chunks_mut(64).zip(&words) {
            for (bit, open) in run.iter_mut().enumerate() {
                *open = ((blocked >> bit & 1) as u8).wrapping_sub(1);
            }
        }
    }
    let kinds = if terrain.metric == Metric::Manhattan { STRAIGHT } else { u8::MAX };
    let unhindered = if terrain.cut_corners { u8::MAX } else { STRAIGHT };
    let mut moves = vec![0; tiling.places()];
    for (_, places) in tiling.rows(block, 0) {
        let beside =
            |offset: isize| &open[places.start.wrapping_add_signed(offset)..][..places.len()];
        let (here, [up_left, up, up_right, left, right, down_left, down, down_right]) =
            (beside(0), tiling.offsets().map(beside));
        for (i, moves) in moves[places.clone()].iter_mut().enumerate() {
            let straight = up[i] & 2 | left[i] & 8 | right[i] & 16 | down[i] & 64;
            let diagonal =
                up_left[i] & 1 | up_right[i] & 4 | down_left[i] & 32 | down_right[i] & 128;
            let clear =
                up[i] & (left[i] & 1 | right[i] & 4) | down[i] & (left[i] & 32 | right[i] & 128);
            *moves = here[i] & kinds & (straight | diagonal) & (clear | unhindered);
        }
    }
    moves
}
