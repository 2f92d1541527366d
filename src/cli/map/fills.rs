//! Values that stand for no data in a raster that does not say so.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::{
    cli::console,
    formats::{Notes, counted, raster::Raster, read::shell_word},
    grid::Position,
};

/// Whether programs fill with `value`, and no cost, height or amount has it.
pub(in crate::cli) fn is_fill(value: f64) -> bool {
    const LOW: [f64; 10] = [
        -999.0,
        -9999.0,
        -9_999.900_390_625,
        -9999.9,
        -32767.0,
        -32768.0,
        -99999.0,
        -999_999.0,
        -2_147_483_647.0,
        -2_147_483_648.0,
    ];
    // The ends of single and double precision, and netCDF's default.
    const VAST: [[f64; 2]; 3] =
        [[3.399e38, 3.403e38], [1.79e308, f64::MAX], [9.9692e36, 9.9693e36]];
    !(-998.0..1e36).contains(&value)
        && (LOW.contains(&value)
            || VAST.iter().any(|&[low, high]| (low..=high).contains(&value.abs())))
}

/// Whether programs fill with `value`, though it could be data. A raster that `has_nodata` of its
/// own is believed about round numbers, but not about the ends of types.
fn is_doubtful(value: f64, has_nodata: bool) -> bool {
    const ROUND: [f64; 4] = [255.0, 9999.0, 99999.0, 999_999.0];
    const ENDS: [f64; 4] = [32767.0, 65535.0, 2_147_483_647.0, 4_294_967_295.0];
    value >= ROUND[0] && (ENDS.contains(&value) || (!has_nodata && ROUND.contains(&value)))
}

fn how_to_say(path: &Path, value: f64) -> String {
    let file = shell_word(path);
    format!("give --nodata {file}={value} if that marks no data, or --nodata {file}=none if not")
}

/// Takes what can only be a fill value for no data, and refuses what may be one.
pub(super) fn settle(raster: Raster, path: &Path) -> Result<Raster> {
    // In a small grid that someone typed, a large number is meant.
    let (is_map, has_nodata) = (raster.georeference.is_some(), raster.nodata.is_some());
    let is_doubted = |value| is_map && is_doubtful(value, has_nodata);
    let is_either = |value| is_fill(value) || is_doubted(value);
    if raster.position(|value| value.is_some_and(is_either)).is_none() {
        return Ok(raster);
    }
    console::about(path, |notes| {
        let raster = without_fills(raster, notes)?;
        if let Some(value) = lone_greatest(&raster).filter(|&value| is_doubted(value)) {
            bail!("it holds {value}, far above all its other values; {}", how_to_say(path, value));
        }
        Ok(raster)
    })
}

fn without_fills(raster: Raster, notes: &mut Notes) -> Result<Raster> {
    let Some(first) = raster.position(|value| value.is_some_and(is_fill)) else {
        return Ok(raster);
    };
    let cells = counted(raster.count(|value| value.is_some_and(is_fill)), "cell");
    let fill = raster.grid.get(first).unwrap_or_default();
    notes.add(format!("{cells} with a fill value, such as {fill:?}, taken as no data"));
    raster.without(is_fill)
}

/// The greatest value, if it stands apart. A mask of 0 and 255 has no such value.
fn lone_greatest(raster: &Raster) -> Option<f64> {
    let (mut greatest, mut next) = (0.0, 0.0);
    for value in raster.values().flatten() {
        if value > greatest {
            (next, greatest) = (greatest, value);
        } else if value > next && value < greatest {
            next = value;
        }
    }
    let apart = if greatest == 255.0 { 4.0 } else { 1.5 };
    (next > 0.0 && greatest > apart * next).then_some(greatest)
}

/// Refuses `costs` that seem to have been padded with zeros, along which travel would be free.
pub(super) fn check_border(costs: &Raster, path: &Path) -> Result<()> {
    let (rows, cols) = (costs.shape().rows(), costs.shape().cols());
    if rows.min(cols) < 3 {
        return Ok(());
    }
    let ends = (0..cols).flat_map(|col| [0, rows - 1].map(|row| Position::new(row, col)));
    let sides = (1..rows - 1).flat_map(|row| [0, cols - 1].map(|col| Position::new(row, col)));
    let zeros = ends.chain(sides).filter(|&at| costs.value(at) == Some(0.0)).count();
    let padding = if costs.georeference.is_some() { rows.min(cols) } else { 2 * (rows + cols - 2) };
    ensure!(
        zeros < padding || costs.position(|cost| cost > Some(0.0)).is_none(),
        "{}: {zeros} cells of its border cost 0, and so are free to cross; {}",
        console::name(path),
        how_to_say(path, 0.0)
    );
    Ok(())
}
