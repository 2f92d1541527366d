//! A grid in CSV, TSV or space-separated text.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::{
    labels::{self, Body},
    numbers::Numbers,
    table::Row,
};
use crate::formats::{
    Notes, counted,
    options::{Decimal, ReadOptions, Separator},
    raster::Raster,
};

/// How a sheet's grid is laid out in its text.
pub(super) struct Layout {
    pub(super) separator: Separator,
    /// `None` if no number has a mark.
    pub(super) decimal: Option<Decimal>,
    pub(super) first_line: usize,
    pub(super) first_column: usize,
    /// The column before the first holds labels.
    pub(super) has_index: bool,
}

pub(super) fn read(
    text: &str,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<(Raster, Layout)> {
    let separator = options.separator.unwrap_or_else(|| Separator::detect(text));
    // A "#" in a field of its own heads a column of row numbers.
    let is_comment = |row: &Row| {
        row.is_comment()
            && (separator == Separator::Space || row.get(0) != "#" || row.filled.len() == 1)
    };
    let (comments, rows): (Vec<_>, Vec<_>) =
        separator.rows(text, notes)?.into_iter().partition(is_comment);
    notes.skipped(&comments.iter().map(|row| row.line).collect::<Vec<_>>(), "comment");

    let Body { rows, columns, has_index } = labels::find_body(&rows, separator, options, notes)?;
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
    let mut numbers = Numbers::new(shape.cells(), options)?;
    for (row, column) in cells() {
        numbers.push(decimal.read(row.get(column), row.line, column + 1)?)?;
    }
    let has_marks = cells().any(|(row, column)| row.get(column).contains(['.', ',']));
    let layout = Layout {
        separator,
        decimal: (has_marks || options.decimal.is_some()).then_some(decimal),
        first_line: rows[0].line,
        first_column: columns.start,
        has_index,
    };
    Ok((numbers.finish(shape)?, layout))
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
