//! From either engine's rows to tiles and totals, in one pass.

mod bypass;
mod demand;
mod sink;
mod tally;

pub(super) use self::{
    bypass::LARGE_BYTES,
    demand::{Ledgers, MAX_BAND_CELLS},
    sink::{Load, Sink},
};
pub(crate) use self::{sink::Cells, tally::Tally};
