//! Reads a grid from a file of any format, which is told by its content and never by its name.

mod geotiff;
mod npy;
mod pgm;
mod png;

use std::num::NonZeroUsize;

use anyhow::{Result, bail, ensure};
use bytes::Bytes;

use super::{
    Notes, counted,
    raster::Raster,
    text::{self, Decimal, Separator},
};
use crate::grid::{Shape, unpack};

/// The most that deflate can expand its input.
pub(super) const DEFLATE_RATIO: u64 = 1032;

/// What the user has said about a file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReadOptions {
    pub(crate) band: Band,
    pub(crate) separator: Option<Separator>,
    pub(crate) decimal: Option<Decimal>,
    /// Whether a table's first row holds labels.
    pub(crate) header: Option<bool>,
    /// Whether a table's first column holds labels.
    pub(crate) index: Option<bool>,
    /// No cell can be above 3, which tells labels from data.
    pub(crate) holds_legend: bool,
    pub(crate) max_cells: u64,
}

impl ReadOptions {
    pub(crate) fn new(max_cells: u64) -> Self {
        Self {
            band: Band::default(),
            separator: None,
            decimal: None,
            header: None,
            index: None,
            holds_legend: false,
            max_cells,
        }
    }

    /// Checks the size that a header claims.
    pub(super) fn shape(&self, rows: u64, cols: u64) -> Result<Shape> {
        ensure!(
            rows.saturating_mul(cols) <= self.max_cells,
            "its {rows} x {cols} cells are past the limit of {}, which --max-file-cells raises",
            self.max_cells
        );
        Ok(Shape::from_signed(rows.into(), cols.into())?)
    }
}

/// The band of a file that is to be read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Band {
    /// Counted from 1, which is the default.
    pub(crate) number: Option<NonZeroUsize>,
    /// The flag that picks this file's band, if there is one.
    pub(crate) flag: Option<&'static str>,
}

impl Band {
    /// Its index among a file's `bands`, counted from 0.
    fn among(self, bands: usize, notes: &mut Notes) -> Result<usize> {
        if self.number.is_none() && bands > 1 {
            let advice = self.flag.map(|flag| format!("; {flag} picks another"));
            notes.add(format!("read band 1 of {bands}{}", advice.unwrap_or_default()));
        }
        let number = self.number.map_or(1, usize::from);
        ensure!(number <= bands, "there is no band {number}: it has {}", counted(bands, "band"));
        Ok(number - 1)
    }
}

/// Refuses a header whose cells take `needs` bytes at the least, in a file that `has` fewer.
pub(super) fn check_holds(shape: Shape, needs: u64, has: usize) -> Result<()> {
    ensure!(
        needs <= has as u64,
        "its header claims {shape} cells, more than the file holds; it may have been cut short"
    );
    Ok(())
}

/// Refuses unsigned 64-bit `cells` that would change if they were taken as signed.
fn check_fit_signed(cells: &[u8]) -> Result<()> {
    ensure!(unpack::<i64>(cells).all(|cell| cell >= 0), "it holds a value of 2^63 or more");
    Ok(())
}

/// The sample at `index` in a row of big-endian samples that are 1, 2, 4, 8 or 16 `bits` wide.
fn sample(row: &[u8], index: usize, bits: usize) -> u16 {
    let (byte, skipped) = (index * bits / 8, index * bits % 8);
    match bits {
        16 => u16::from_be_bytes([row[byte], row[byte + 1]]),
        _ => (row[byte] << skipped >> (8 - bits)).into(),
    }
}

/// Reads the grid in a file's `bytes`.
pub(crate) fn read(bytes: Vec<u8>, options: &ReadOptions, notes: &mut Notes) -> Result<Raster> {
    match bytes.as_slice() {
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => {
            geotiff::read(&bytes, options, notes)
        }
        [0x89, b'P', b'N', b'G', ..] => png::read(&bytes, options, notes),
        other => {
            options.band.among(1, notes)?;
            match other {
                [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::read(Bytes::from(bytes), options),
                [b'P', b'2' | b'5', space, ..] if space.is_ascii_whitespace() => {
                    pgm::read(&bytes, options, notes)
                }
                [b'P', b'1' | b'3' | b'4' | b'6', b'\n', ..] => {
                    bail!("it is a PBM or PPM image; save it as PGM or PNG")
                }
                _ => text::read_grid(&text::decode(&bytes, notes)?, options, notes),
            }
        }
    }
}

/// Runs `bytes` through every parser, for the fuzzer.
#[cfg(fuzzing)]
pub fn fuzz_readers(bytes: &[u8]) {
    use text::points::{self, Axes, Columns};

    let (options, notes) = (ReadOptions::new(1 << 10), &mut Notes::default());
    if let Ok(raster) = read(bytes.to_vec(), &options, notes) {
        assert!(raster.shape().cells() as u64 <= options.max_cells);
        if let Some(place) = &raster.georeference {
            let _ = (place.scale(raster.shape(), notes), place.crs.projection());
        }
    }
    if let Ok(text) = text::decode(bytes, notes) {
        let preference = [Axes::Cells, Axes::Map, Axes::Degrees];
        let columns = Columns { preference, headings: &[], name: None };
        let _ = points::read(&text, &columns, &options, notes);
    }
}
