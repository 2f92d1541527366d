//! What the cells of a city hold.

pub(crate) const EMPTY: u8 = 0;
pub(crate) const STATION: u8 = 1;
pub(crate) const BUILDING: u8 = 2;
pub(crate) const OBSTACLE: u8 = 3;
