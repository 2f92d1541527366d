//! Files to grids, grids to files, and pictures.
//!
//! [`read`] turns a file's bytes into a [`raster::Raster`], with the help of [`text`] for every
//! format that is text. [`mod@write`] and [`picture`] take an answer's cells as they arrive.

pub(crate) mod crs;
pub(crate) mod georeference;
mod notes;
pub(crate) mod picture;
pub(crate) mod raster;
pub(crate) mod read;
pub(crate) mod text;
mod tiff_codec;
mod words;
pub(crate) mod write;

pub(crate) use notes::Notes;
pub(crate) use words::{counted, printable, quoted, rounded, shortened};
