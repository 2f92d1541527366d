//! Which calls run now, which wait and which are turned away.

mod budget;
mod pools;
mod queue;
mod turns;

pub(super) use budget::{Budget, Reservation};
pub(super) use pools::Pools;
pub(super) use queue::{Queue, STREAM_WINDOW};
pub(super) use turns::{TIME_SLICES, Turns};
