//! From any engine's rows to tiles and totals, in one pass.

mod band;
mod demand;
mod farthest;
mod loads;
mod sums;
mod tally;
mod tile;

pub(crate) use self::{band::RowReader, tally::Tally, tile::TileCells};
pub(super) use self::{
    band::{BandReport, rows_at_once},
    loads::Load,
    sums::{DemandTotals, MAX_BAND_CELLS},
    tally::count_open,
};
