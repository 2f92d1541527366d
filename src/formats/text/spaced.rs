//! What Esri and GRASS ASCII grids share: a header of keys and values, and spaced cells below it.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::{encoding::filled_lines, number::Number, numbers::Numbers, scan::scan};
use crate::{
    formats::{
        Notes, counted,
        georeference::Georeference,
        options::{Decimal, ReadOptions, Separator, check_holds},
        quoted,
        raster::Raster,
        source::Source,
    },
    grid::Shape,
};

/// What a header says.
pub(super) struct Head {
    pub(super) shape: Shape,
    pub(super) place: Georeference,
    pub(super) nodata: Option<f64>,
    /// A word that stands for no data.
    pub(super) null: Option<String>,
    pub(super) multiplier: Option<f64>,
    /// What it calls the number of columns.
    pub(super) cols_key: &'static str,
    /// Where the cells start.
    pub(super) first_line: usize,
}

/// Reads the header at the top of `text`, past any titles. `split` tells its lines, and gives each
/// one's key and value, which `parse` gets with the line. Also gives the cells' first line.
pub(super) fn read_header<'a, T>(
    text: &'a str,
    split: fn(&str) -> Option<(&'static str, &str)>,
    parse: impl Fn(&'a str, usize) -> Result<T>,
    notes: &mut Notes,
) -> Result<(HashMap<&'static str, T>, usize)> {
    let mut header = HashMap::new();
    for (line, text) in filled_lines(text) {
        match split(text) {
            Some((key, value)) => {
                let earlier = header.insert(key, parse(value, line)?);
                ensure!(earlier.is_none(), "line {line}: {key} is given twice");
            }
            None if header.is_empty() => {
                notes.skipped(&[line], &format!("the title {}", quoted(text)))
            }
            None => return Ok((header, line)),
        }
    }
    Ok((header, usize::MAX))
}

pub(super) fn read(source: &Source, head: Head, options: &ReadOptions) -> Result<Raster> {
    check_holds(head.shape, 2 * head.shape.cells() as u64, source.len())?;
    let has_commas = check_lengths(source, &head)?;
    let decimal =
        options.decimal.unwrap_or(if has_commas { Decimal::Comma } else { Decimal::Point });
    let (mut numbers, mut column) = (Numbers::new(head.shape.cells(), options)?, 0);
    scan(source, Separator::Space, head.first_line, |field| {
        if !field.bytes.is_empty() {
            column += 1;
            numbers.push(match field.digits() {
                Some(number) => number,
                None if head.null.as_ref().is_some_and(|null| null.as_bytes() == field.bytes) => {
                    Number::Real(f64::NAN)
                }
                None => decimal.read(&String::from_utf8_lossy(field.bytes), field.line, column)?,
            })?;
        }
        column *= usize::from(!field.ends_line);
        Ok(())
    })?;
    let rescale = head.multiplier.map(|multiplier| [multiplier, 0.0]);
    let raster = numbers.finish(head.shape)?.with_nodata(head.nodata);
    // Unlike a GeoTIFF's scale, GRASS's multiplier is part of every value.
    Raster { georeference: Some(head.place), rescale, ..raster }.into_amounts()
}

/// Checks the number of values, and says whether any has a comma.
fn check_lengths(source: &Source, head: &Head) -> Result<bool> {
    let shape = head.shape;
    let (mut lines, mut total, mut length, mut odd, mut has_commas) = (0, 0, 0, None, false);
    scan(source, Separator::Space, head.first_line, |field| {
        length += usize::from(!field.bytes.is_empty());
        has_commas |= field.bytes.contains(&b',');
        if field.ends_line && length > 0 {
            odd = odd.or((length != shape.cols()).then_some((field.line, length)));
            (lines, total, length) = (lines + 1, total + length, 0);
        }
        Ok(())
    })?;
    // The format lets rows wrap. But with a line to a row, a short one would shift all that follow.
    if let Some((line, length)) = odd.filter(|_| lines == shape.rows()) {
        let (values, key) = (counted(length, "value"), head.cols_key);
        bail!("line {line} has {values}, but {key} is {}", shape.cols());
    }
    ensure!(total == shape.cells(), "its header claims {shape} cells, but the file holds {total}");
    Ok(has_commas)
}
