//! The header of an Esri ASCII grid.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::{
    encoding::filled_lines,
    spaced::{Head, read_header},
};
use crate::{
    formats::{
        Notes,
        crs::Crs,
        georeference::Georeference,
        options::{Decimal, ReadOptions},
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

pub(super) fn head(text: &str, options: &ReadOptions, notes: &mut Notes) -> Result<Head> {
    // A header never groups thousands, so a comma is a decimal mark.
    let number =
        |value: &str, line| Ok(Decimal::Point.read(&value.replace(',', "."), line, 2)?.real());
    let (values, first_line) = read_header(text, header_field, number, notes)?;
    let header = Header(values);
    let shape = options.shape(header.count("nrows")?, header.count("ncols")?)?;
    Ok(Head {
        shape,
        place: header.place(shape)?,
        nodata: Some(header.get("nodata_value").unwrap_or(DEFAULT_NODATA)),
        null: None,
        multiplier: None,
        cols_key: "ncols",
        first_line,
    })
}

/// The value of each of the [`KEYS`] that the file gives.
struct Header(HashMap<&'static str, f64>);

impl Header {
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
