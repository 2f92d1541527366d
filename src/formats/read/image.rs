//! What the readers of binary files share.

use anyhow::{Result, ensure};

use crate::{
    formats::{Notes, crs::Crs, options::ReadOptions, raster::Raster},
    grid::{Grid, unpack},
};

/// One band as its file holds it, before the files beside it have their say.
pub(super) struct Image {
    pub(super) raster: Raster,
    /// Counted from 0.
    pub(super) band: usize,
    /// 0 where there is no data.
    pub(super) mask: Option<Grid>,
    /// The same, but it counts only if there is neither a mask nor a nodata value.
    pub(super) alpha: Option<Grid>,
    /// The system that the file names, which it may do without having a place.
    pub(super) crs: Crs,
}

impl From<Raster> for Image {
    fn from(raster: Raster) -> Self {
        Self { raster, band: 0, mask: None, alpha: None, crs: Crs::Unknown }
    }
}

/// Warns if the indices of a `palette` of red, green and blue could be taken for its grey levels.
pub(super) fn note_palette(palette: &[[u8; 3]], notes: &mut Notes) {
    const LISTED: usize = 4;
    // Unused entries at the end are black.
    let used = palette.iter().rposition(|colour| *colour != [0; 3]).map_or(0, |last| last + 2);
    let entries = || palette.iter().enumerate();
    if entries().all(|(_, [red, green, blue])| red == green && red == blue)
        && entries().take(used - usize::from(used > 2)).any(|(at, grey)| at != usize::from(grey[0]))
    {
        let listed = entries().take(used.min(LISTED));
        let listed: Vec<_> = listed.map(|(at, grey)| format!("{at} is {}", grey[0])).collect();
        notes.add(format!(
            "warning: its values are a palette's indices, not grey levels: {}{}",
            listed.join(", "),
            if used.min(palette.len()) > LISTED { ", ..." } else { "" }
        ));
    }
}

/// Says that grey of so few `bits` is not from 0 to 255, if cells are picked by value.
pub(super) fn note_depth(bits: usize, options: &ReadOptions, notes: &mut Notes) {
    if bits < 8 && options.picks_values {
        let most = (1 << bits) - 1;
        notes.add(format!("it is a {bits}-bit image, so its values run from 0 to {most}, not 255"));
    }
}

/// Refuses unsigned 64-bit `cells` that would change if they were taken as signed.
pub(super) fn check_fit_signed(cells: &[u8]) -> Result<()> {
    ensure!(unpack::<i64>(cells).all(|cell| cell >= 0), "it holds a value of 2^63 or more");
    Ok(())
}

/// The sample at `index` in a row of big-endian samples that are 1, 2, 4, 8 or 16 `bits` wide.
pub(super) fn sample(row: &[u8], index: usize, bits: usize) -> u16 {
    let (byte, skipped) = (index * bits / 8, index * bits % 8);
    match bits {
        16 => u16::from_be_bytes([row[byte], row[byte + 1]]),
        _ => (row[byte] << skipped >> (8 - bits)).into(),
    }
}
