//! Rows of reals, in runs that each fill a vector.

use fearless_simd::{f32x16, prelude::*};

pub(super) const LANES: usize = 16;

/// Consecutive cells of a row.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, values: f32x16<S>) {
        values.store_array(&mut self.0);
    }

    pub(super) fn scale(&mut self, factor: f32) {
        self.0.iter_mut().for_each(|value| *value *= factor);
    }
}

/// The runs in a row of `cols` cells, with room for one more beyond its end.
pub(super) fn width(cols: usize) -> usize {
    cols / LANES + 1
}
