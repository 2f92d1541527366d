//! From either engine's rows to tiles and totals, in one pass.

mod demand;
mod sink;
mod tally;

pub(super) use self::{
    demand::{Ledgers, MAX_BAND_CELLS},
    sink::{Load, Sink, rows_at_once},
};
pub(crate) use self::{sink::Cells, tally::Tally};
