//! Files to grids, grids to files, and pictures.
//!
//! [`read`] turns a file's bytes into a [`raster::Raster`], with the help of [`text`] for every
//! format that is text. [`tables`] reads places and shapes. [`mod@write`] and [`picture`] take
//! an answer's cells as they arrive.

pub(crate) mod crs;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
pub(crate) mod georeference;
pub(crate) mod legend;
pub(crate) mod memory;
mod notes;
pub(crate) mod options;
pub(crate) mod picture;
pub(crate) mod raster;
pub(crate) mod read;
pub(crate) mod source;
pub(crate) mod tables;
pub(crate) mod text;
mod tiff_codec;
mod words;
pub(crate) mod write;
mod xml;

pub(crate) use notes::Notes;
pub(crate) use words::{counted, grouped, printable, quoted, rounded, shortened, with_unit};
