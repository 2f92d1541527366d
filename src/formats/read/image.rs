//! What the readers of binary files share.

use anyhow::{Result, bail, ensure};

use super::foreign::Foreign;
use crate::{
    formats::{
        crs::Crs,
        georeference::Georeference,
        options::{Holds, ReadOptions, Setting},
        raster::Raster,
    },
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

/// The band to read, counted from 0. Unless the user picks one, the first `colours` of the `bands`
/// must each be `like_first`, as in a grey picture that was saved as colour.
pub(super) fn pick_band(
    [bands, colours]: [usize; 2],
    options: &ReadOptions,
    like_first: impl Fn(usize) -> Result<bool>,
) -> Result<usize> {
    if let Some(band) = options.band.among(bands)? {
        return Ok(band);
    }
    for band in 1..colours {
        ensure!(
            like_first(band)?,
            "it has {colours} bands or colours that differ; pick one as in {}",
            Setting::Band
        );
    }
    Ok(0)
}

/// What the indices of a `palette` of red, green and blue stand for. A grey one gives its levels,
/// and any other its indices, as does one whose band the user has picked.
pub(super) fn through_palette(
    indices: Raster,
    palette: &[[u8; 3]],
    options: &ReadOptions,
) -> Result<Raster> {
    if palette.is_empty() || options.band.among(1)?.is_some() {
        return Ok(indices);
    }
    let entry = |index: f64| palette.get(index as usize).copied().unwrap_or_default();
    let any = |test: fn(f64, [u8; 3]) -> bool| {
        indices.position(|index| index.is_some_and(|index| test(index, entry(index)))).is_some()
    };
    if any(|_, [red, green, blue]| red != green || red != blue) {
        ensure!(
            options.holds != Holds::Shades,
            "its values are indices in a palette of colours, and no amounts; \
             save it in grey, or read the indices with {}",
            Setting::Band
        );
        return Ok(indices);
    }
    if !any(|index, [grey, ..]| index != f64::from(grey)) {
        return Ok(indices);
    }
    if indices.georeference.is_some() {
        let what = format!(
            "it may mean its palette's indices, which {} reads, or their grey levels",
            Setting::Band
        );
        bail!(Foreign::new(what).by("gdal_translate -expand gray "));
    }
    let levels = indices.map(|index| index.map_or(-1, |index| i16::from(entry(index)[0])))?;
    let nodata = indices.nodata.map(|_| -1.0);
    Ok(Raster { grid: Raster::new(indices.shape(), levels)?.grid, nodata, ..indices })
}

/// Refuses to pick cells by a grey level that so few `bits` cannot hold.
pub(super) fn check_depth(bits: usize, options: &ReadOptions) -> Result<()> {
    if let (..8, Holds::Picks(greatest)) = (bits, options.holds) {
        let most = (1_u8 << bits) - 1;
        ensure!(
            greatest <= most.into(),
            "it is a {bits}-bit image, so its values run from 0 to {most}, not to {greatest}"
        );
    }
    Ok(())
}

/// From GDAL's six numbers: x of the corner and its changes per column and per row, then y's.
pub(super) fn place_by_affine([x, dx, skew_x, y, skew_y, dy]: [f64; 6]) -> Result<Georeference> {
    let is_upright = skew_x.abs() <= dx.abs() * 1e-9 && skew_y.abs() <= dy.abs() * 1e-9;
    ensure!(is_upright, Foreign::new("the raster is rotated").by("gdalwarp "));
    Georeference::new([x, y], [dx, dy], Crs::Unknown)
}

/// Whether an item of a raster's metadata with this `name` gives the unit of its values.
pub(super) fn names_unit(name: &str) -> bool {
    ["unit", "units", "unittype"].iter().any(|known| name.eq_ignore_ascii_case(known))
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
