//! A table of named points: by row and column, by x and y, or by latitude and longitude.

mod headings;

use anyhow::{Context, Result, ensure};

use super::{Decimal, Separator, labels::is_total, table::Row};
use crate::formats::{Notes, counted, quoted, read::ReadOptions};
use headings::{Headings, find_header};

/// How far down a header is looked for.
const TOP_LINES: usize = 50;
const NO_STATIONS: &str = "it lists no stations";

/// What a table's two coordinates are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axes {
    /// Column and row.
    Cells,
    /// x and y.
    Map,
    /// Longitude and latitude.
    Degrees,
}

/// How to pick a table's columns.
#[derive(Clone, Debug)]
pub(crate) struct Columns<'a> {
    /// The coordinates to use if the table has several kinds, best first.
    pub(crate) preference: [Axes; 3],
    /// Headings to use in place of the table's own.
    pub(crate) headings: &'a [String],
    /// The heading of the names.
    pub(crate) name: Option<&'a str>,
}

#[derive(Debug)]
pub(crate) struct Points {
    pub(crate) axes: Axes,
    pub(crate) list: Vec<Point>,
}

#[derive(Debug)]
pub(crate) struct Point {
    pub(crate) line: usize,
    /// Across, and then up or down.
    pub(crate) at: [f64; 2],
    /// Empty if it has none.
    pub(crate) name: String,
}

pub(crate) fn read(
    text: &str,
    columns: &Columns,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Points> {
    let separator = options.separator.unwrap_or_else(|| find_separator(text, columns));
    let mut rows = separator.rows(text, notes)?;
    let headings = take_headings(&mut rows, separator, columns, notes)?;
    if headings.coordinates.iter().all(|&column| is_unit(rows[0].get(column))) {
        notes.skipped(&[rows.remove(0).line], "units");
    }
    let names = headings.names(columns.name, rows.first().context(NO_STATIONS)?)?;
    let decimal = options.decimal.map_or_else(|| find_decimal(&rows, &headings, separator), Ok)?;

    let are_even = rows.iter().all(|row| row.len() == rows[0].len());
    let read_row = |row: &Row| {
        check_length(row, headings.all.len(), separator, are_even)?;
        ensure!(!is_total(row.get(row.filled.start)), "line {} holds totals; remove it", row.line);
        let [across, down] = headings
            .coordinates
            .map(|column| coordinate(row, column, decimal, &headings.all[column]));
        let name = names.map_or("", |column| row.get(column)).to_owned();
        let point = Point { line: row.line, at: [across?, down?], name };
        check_range(&point, headings.axes).map(|()| point)
    };
    Ok(Points { axes: headings.axes, list: rows.iter().map(read_row).collect::<Result<_>>()? })
}

/// The separator under which there is a header with numbers below it, or else the likeliest.
fn find_separator(text: &str, columns: &Columns) -> Separator {
    let top = text.lines().take(TOP_LINES).collect::<Vec<_>>().join("\n");
    let shows_header = |&separator: &Separator| {
        let Ok(rows) = separator.rows(&top, &mut Notes::default()) else { return false };
        find_header(&rows, separator, columns)
            .is_some_and(|header| rows[header..].iter().any(|row| row.numbers() > 1))
    };
    Separator::found_in(&top).find(shows_header).unwrap_or_else(|| Separator::detect(text))
}

/// Takes the titles, the header and the comments out of `rows`, and leaves one row or more.
fn take_headings(
    rows: &mut Vec<Row>,
    separator: Separator,
    columns: &Columns,
    notes: &mut Notes,
) -> Result<Headings> {
    let header = find_header(rows, separator, columns);
    let wordy = rows.iter().take_while(|row| row.numbers() == 0 || row.is_comment()).count();
    let above: Vec<_> = rows.drain(..header.map_or(wordy, |header| header + 1)).collect();
    for row in &above[..above.len() - usize::from(header.is_some())] {
        notes.skipped(&[row.line], &format!("the title {}", row.quoted()));
    }
    // "#1 Main Street" is a name, and so is a "#" in a column of its own.
    let comments: Vec<_> =
        rows.extract_if(.., |row| row.is_comment()).map(|row| row.line).collect();
    notes.skipped(&comments, "comment");
    let first = rows.first().context(NO_STATIONS)?;

    let all = match above.last() {
        _ if !columns.headings.is_empty() => columns.headings.to_vec(),
        Some(row) if header.is_some() || row.filled.len() >= first.filled.len() => {
            headings::of_row(row, separator)
        }
        _ => headings::assume(first, columns.preference[0], notes)?,
    };
    Headings::new(all, columns.preference)
}

fn find_decimal(rows: &[Row], headings: &Headings, separator: Separator) -> Result<Decimal> {
    let fields =
        rows.iter().flat_map(|row| headings.coordinates.map(|column| (row.line, row.get(column))));
    // Degrees are too small to have their thousands grouped.
    let are_degrees = headings.axes == Axes::Degrees;
    if are_degrees && fields.clone().any(|(_, field)| field.contains(',')) {
        return Ok(Decimal::Comma);
    }
    Decimal::detect(fields, separator == Separator::Semicolon && !are_degrees)
}

/// A separator inside a name, or a field left out, would shift the coordinates to other columns.
/// So a row may be short only if all rows `are_even`, and never in spaced text.
fn check_length(row: &Row, columns: usize, separator: Separator, are_even: bool) -> Result<()> {
    let fewest = if separator == Separator::Space { columns } else { 0 };
    ensure!(
        (fewest..=columns).contains(&row.filled.end) && (row.len() >= columns || are_even),
        "line {} has {}, but there are {}",
        row.line,
        counted(row.filled.end, "field"),
        counted(columns, "column")
    );
    Ok(())
}

fn is_unit(field: &str) -> bool {
    let unit = field.trim_matches(['(', ')', '[', ']']).to_lowercase();
    unit.starts_with("deg")
        || unit.starts_with('°')
        || ["-", "m", "metres", "meters", "ft", "feet", "cells"].contains(&unit.as_str())
}

fn coordinate(row: &Row, column: usize, decimal: Decimal, heading: &str) -> Result<f64> {
    let (line, field) = (row.line, row.get(column));
    ensure!(!field.is_empty(), "line {line} has no {}", quoted(heading));
    let value = decimal.read(field, line, column + 1)?.real();
    ensure!(
        value.is_finite(),
        "line {line}: {} is {}, which is no place",
        quoted(heading),
        quoted(field)
    );
    Ok(value)
}

fn check_range(&Point { line, at: [across, down], .. }: &Point, axes: Axes) -> Result<()> {
    match axes {
        Axes::Cells => ensure!(
            [across, down].iter().all(|at| *at >= 0.0 && at.fract() == 0.0),
            "line {line}: row {down}, column {across} is no cell; \
             both are whole numbers from 0 up"
        ),
        Axes::Degrees => ensure!(
            down.abs() <= 90.0 && (-180.0..=360.0).contains(&across),
            "line {line}: latitude {down}, longitude {across} is not on the globe"
        ),
        Axes::Map => {}
    }
    Ok(())
}
