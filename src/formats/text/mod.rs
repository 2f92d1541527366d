//! Grids and tables in text, as people and their programs save them.

pub(super) mod encoding;
mod esri;
mod grass;
mod grid;
pub(super) mod headings;
pub(super) mod labels;
mod long_sheet;
mod moving_ai;
mod nested;
pub(super) mod number;
mod numbers;
mod scan;
mod sheet;
mod spaced;
pub(super) mod table;
mod xyz;

pub(crate) use encoding::decode;
pub(super) use grid::read_grid;
