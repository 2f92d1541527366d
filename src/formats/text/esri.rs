//! Esri ASCII grids.

use std::{collections::HashMap, iter::Peekable};

use anyhow::{Context, Result, bail, ensure};

use super::{Decimal, filled_lines, number::Numbers};
use crate::{
    formats::{
        Notes, counted,
        crs::Crs,
        georeference::Georeference,
        quoted,
        raster::Raster,
        read::{ReadOptions, check_holds},
    },
    grid::Shape,
};

const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];

/// The format's nodata where the header gives none.
const DEFAULT_NODATA: f64 = -9999.0;

fn header_field(line: &str) -> Option<(&'static str, &str)> {
    let (key, value) = line.split_once(char::is_whitespace)?;
    Some((KEYS.into_iter().find(|known| key.eq_ignore_ascii_case(known))?, value.trim()))
}

pub(super) fn recognises(text: &str) -> bool {
    filled_lines(text).take(8).filter_map(|(_, line)| header_field(line)).count() > 1
}

pub(super) fn read(text: &str, options: &ReadOptions, notes: &mut Notes) -> Result<Raster> {
    let mut lines = filled_lines(text).peekable();
    let header = Header::read(&mut lines, notes)?;
    let shape = options.shape(header.count("nrows")?, header.count("ncols")?)?;
    check_holds(shape, 2 * shape.cells() as u64, text.len())?;
    let place = header.place(shape)?;
    check_lengths(lines.clone(), shape)?;

    let has_commas = lines.clone().any(|(_, text)| text.contains(','));
    let decimal =
        options.decimal.unwrap_or(if has_commas { Decimal::Comma } else { Decimal::Point });
    let mut numbers = Numbers::new();
    for (line, text) in lines {
        for (column, field) in (1..).zip(text.split_whitespace()) {
            numbers.push(decimal.read(field, line, column)?);
        }
    }
    let nodata = header.get("nodata_value").unwrap_or(DEFAULT_NODATA);
    Ok(Raster { georeference: Some(place), ..numbers.finish(shape)?.with_nodata(Some(nodata)) })
}

fn check_lengths<'a>(
    lines: impl Iterator<Item = (usize, &'a str)> + Clone,
    shape: Shape,
) -> Result<()> {
    // The format lets rows wrap. But with a line to a row, a short one would shift all that follow.
    let lengths = lines.map(|(line, text)| (line, text.split_whitespace().count()));
    if lengths.clone().count() == shape.rows()
        && let Some((line, length)) = lengths.clone().find(|&(_, length)| length != shape.cols())
    {
        bail!("line {line} has {}, but ncols is {}", counted(length, "value"), shape.cols());
    }
    let total: usize = lengths.map(|(_, length)| length).sum();
    ensure!(total == shape.cells(), "its header claims {shape} cells, but the file holds {total}");
    Ok(())
}

/// The value of each of the [`KEYS`] that the file gives.
struct Header(HashMap<&'static str, f64>);

impl Header {
    /// Takes the header, and any titles above it, from the start of `lines`.
    fn read<'a>(
        lines: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let mut header = HashMap::new();
        while let Some((line, text)) =
            lines.next_if(|(_, text)| header.is_empty() || header_field(text).is_some())
        {
            let Some((key, value)) = header_field(text) else {
                notes.skipped(&[line], &format!("the title {}", quoted(text)));
                continue;
            };
            // A header never groups thousands, so a comma is a decimal mark.
            let value = Decimal::Point.read(&value.replace(',', "."), line, 2)?.real();
            ensure!(header.insert(key, value).is_none(), "line {line}: {key} is given twice");
        }
        Ok(Self(header))
    }

    fn get(&self, key: &str) -> Option<f64> {
        self.0.get(key).copied()
    }

    fn count(&self, key: &str) -> Result<u64> {
        let count = self.get(key).filter(|count| *count >= 0.0 && count.fract() == 0.0);
        Ok(count.with_context(|| format!("its header needs {key}, a whole number"))? as u64)
    }

    fn place(&self, shape: Shape) -> Result<Georeference> {
        let size = |key| {
            self.get(key)
                .or(self.get("cellsize"))
                .filter(|size| *size > 0.0)
                .context("its header needs a cellsize above 0")
        };
        let (width, height) = (size("dx")?, size("dy")?);
        let edge = |corner, centre, size: f64| {
            self.get(corner)
                .or(self.get(centre).map(|at| at - size / 2.0))
                .with_context(|| format!("its header needs {corner} or {centre}"))
        };
        let (west, south) =
            (edge("xllcorner", "xllcenter", width)?, edge("yllcorner", "yllcenter", height)?);
        let north = south + height * shape.rows() as f64;
        Georeference::new([west, north], [width, -height], Crs::Unknown)
    }
}
