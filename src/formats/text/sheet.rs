//! A grid in CSV, TSV or space-separated text.

use anyhow::{Result, bail, ensure};

use super::{Decimal, Separator, labels, number::Numbers, table::Row};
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

    let body = labels::find_body(&rows, separator, options, notes)?;
    let (rows, columns) = (body.rows, body.columns);
    let shape = options.shape(rows.len() as u64, columns.len() as u64)?;
    if let Some((short, long)) = rows
        .iter()
        .find(|row| row.len() < columns.end)
        .zip(rows.iter().find(|row| row.filled.end == columns.end))
    {
        let values = |row: &Row| counted(row.filled.end.saturating_sub(columns.start), "value");
        ensure!(
            short.numbers() > 0,
            "line {}: {} is not a row of numbers",
            short.line,
            short.quoted()
        );
        let mut pair = [short, long];
        // The odd one out comes first.
        if rows.iter().filter(|row| row.filled.end == columns.end).count() * 2 <= rows.len()
            && long.line != rows[0].line
        {
            pair.reverse();
        }
        let [odd, usual] = pair;
        bail!(
            "line {} has {}, but line {} has {}",
            odd.line,
            values(odd),
            usual.line,
            values(usual)
        );
    }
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
