//! From either engine's rows to tiles and totals, in one pass.

mod census;
mod ledger;
mod loads;
mod sink;
mod tally;
mod tile;

pub(super) use self::{
    ledger::{Ledgers, MAX_BAND_CELLS},
    loads::Load,
    sink::{Sink, rows_at_once},
};
pub(crate) use self::{tally::Tally, tile::Cells};
