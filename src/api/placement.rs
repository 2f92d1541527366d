//! Placements to and from their messages.

use super::v1;
use crate::geo::Placement;

impl From<v1::Placement> for Placement {
    fn from(message: v1::Placement) -> Self {
        let v1::Placement { crs, left, top, cell_width, cell_height } = message;
        Self { crs, left, top, cell_width, cell_height }
    }
}

impl From<Placement> for v1::Placement {
    fn from(placement: Placement) -> Self {
        let Placement { crs, left, top, cell_width, cell_height } = placement;
        Self { crs, left, top, cell_width, cell_height }
    }
}
