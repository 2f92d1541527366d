//! Grids and points in text, as people and their programs save them.

mod encoding;
mod esri;
mod labels;
mod moving_ai;
mod nested;
mod number;
pub(crate) mod points;
mod sheet;
mod table;

use anyhow::Result;

pub(crate) use encoding::decode;
pub(crate) use number::Decimal;
pub(crate) use table::Separator;

use super::{Notes, raster::Raster, read::ReadOptions};

/// Reads the grid in `text`, which comes from [`decode`].
pub(super) fn read_grid(text: &str, options: &ReadOptions, notes: &mut Notes) -> Result<Raster> {
    if esri::recognises(text) {
        esri::read(text, options, notes)
    } else if moving_ai::recognises(text) {
        moving_ai::read(text, options)
    } else if nested::recognises(text) {
        nested::read(text, options, notes)
    } else {
        sheet::read(text, options, notes)
    }
}

/// The lines of `text` that are not blank, trimmed, with their numbers.
fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}
