//! A grid in CSV, TSV or space-separated text.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::{
    Decimal, Separator,
    labels::{self, Body},
    number::Numbers,
    table::Row,
};
use crate::formats::{Notes, counted, raster::Raster, read::ReadOptions};

pub(super) fn read(text: &str, options: &ReadOptions, notes: &mut Notes) -> Result<Raster> {
    let separator = options.separator.unwrap_or_else(|| Separator::detect(text));
    // A "#" in a field of its own heads a column of row numbers.
    let is_comment = |row: &Row| {
        row.is_comment()
            && (separator == Separator::Space || row.get(0) != "#" || row.filled.len() == 1)
    };
    let (comments, rows): (Vec<_>, Vec<_>) =
        separator.rows(text, notes)?.into_iter().partition(is_comment);
    notes.skipped(&comments.iter().map(|row| row.line).collect::<Vec<_>>(), "comment");

    let Body { rows, columns } = labels::find_body(&rows, separator, options, notes)?;
    let shape = options.shape(rows.len() as u64, columns.len() as u64)?;
    check_rectangular(rows, &columns)?;
    if rows.iter().any(|row| row.len() > columns.end) {
        notes.add(format!("skipped the empty fields after column {}", columns.end));
    }

    let cells = || rows.iter().flat_map(|row| columns.clone().map(move |column| (row, column)));
    let decimal = match options.decimal {
        Some(decimal) => decimal,
        None => Decimal::detect(
            cells().map(|(row, column)| (row.line, row.get(column))),
            separator == Separator::Semicolon,
        )?,
    };
    let mut numbers = Numbers::new();
    for (row, column) in cells() {
        numbers.push(decimal.read(row.get(column), row.line, column + 1)?);
    }
    numbers.finish(shape)
}

/// Refuses rows that end before the last of the `columns`, and names the odd one out first.
fn check_rectangular(rows: &[Row], columns: &Range<usize>) -> Result<()> {
    let full = || rows.iter().filter(|row| row.filled.end == columns.end);
    let short = rows.iter().find(|row| row.len() < columns.end);
    let Some((short, long)) = short.zip(full().next()) else { return Ok(()) };
    ensure!(short.numbers() > 0, "line {}: {} is not a row of numbers", short.line, short.quoted());

    let is_long_odd = 2 * full().count() <= rows.len() && long.line != rows[0].line;
    let (odd, usual) = if is_long_odd { (long, short) } else { (short, long) };
    let values = |row: &Row| counted(row.filled.end.saturating_sub(columns.start), "value");
    bail!("line {} has {}, but line {} has {}", odd.line, values(odd), usual.line, values(usual))
}
