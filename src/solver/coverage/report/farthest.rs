//! The worst served cell of a set.

use crate::grid::{Position, Shape};

/// The largest distance so far, and the index of the first cell that has it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Farthest {
    /// Negative while there is no cell.
    pub(super) distance: f64,
    pub(super) cell: usize,
}

impl Default for Farthest {
    fn default() -> Self {
        Self { distance: -1.0, cell: 0 }
    }
}

impl Farthest {
    #[inline(always)]
    pub(super) fn is_passed_by(self, Self { distance, cell }: Self) -> bool {
        distance > self.distance || (distance == self.distance && cell < self.cell)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        if self.is_passed_by(other) {
            *self = other;
        }
    }

    pub(super) fn get(self, city: Shape) -> Option<(f64, Position)> {
        (self.distance >= 0.0).then(|| (self.distance, city.position(self.cell)))
    }
}
