//! Places in CSV and its like, with their coordinates in two columns.

use anyhow::{Context, Result, bail, ensure};

use super::{
    features::{Feature, Features, Fields, NO_PLACES},
    list::Columns,
};
use crate::formats::{
    Notes, counted,
    crs::Crs,
    options::{Decimal, ReadOptions, Separator},
    quoted,
    text::{
        headings::{self, Axes, Headings, find_header, find_separator},
        labels::is_total,
        number::is_number,
        table::{Row, note_titles, skip_comments},
    },
};

pub(super) fn read(
    text: &str,
    columns: &Columns,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Features> {
    let found = || find_separator(text).unwrap_or_else(|| Separator::detect(text));
    let separator = options.separator.unwrap_or_else(found);
    let mut rows = separator.rows(text, notes)?;
    let headings = take_headings(&mut rows, separator, columns, notes)?;
    let Headings { axes, coordinates, .. } = headings;
    if coordinates.iter().all(|&column| is_unit(rows[0].get(column))) {
        notes.skipped(&[rows.remove(0).line], "units");
    }
    check_lengths(&rows, headings.all.len(), separator)?;
    let decimal = options.decimal.map_or_else(|| find_decimal(&rows, &headings, separator), Ok)?;
    let has_marks =
        rows.iter().any(|row| coordinates.iter().any(|&at| row.get(at).contains(['.', ','])));

    let (mut list, mut sums) = (Vec::with_capacity(rows.len()), None);
    for row in rows {
        let [across, down] =
            coordinates.map(|column| coordinate(&row, column, decimal, &headings.all[column]));
        let geometry = match [across?, down?] {
            [Some(across), Some(down)] => {
                let [x, y] = sums.unwrap_or([0.0; 2]);
                let is_sum = sums.is_some() && (x - across).hypot(y - down) <= 1e-5 * x.hypot(y);
                sums = Some([x + across, y + down]);
                // Without the sums, "Total" is a name like any other.
                if is_sum && is_total(row.get(row.filled.start)) {
                    Err("holds totals".into())
                } else {
                    Ok(vec![[across, down]])
                }
            }
            [across, _] => {
                let column = coordinates[usize::from(across.is_some())];
                Err(format!("has no {}", quoted(&headings.all[column])))
            }
        };
        list.push(Feature { line: row.line, geometry, fields: Fields::Row(row) });
    }
    Ok(Features {
        coordinates: coordinates.to_vec(),
        axes,
        counted_in: "line",
        decimal: options.decimal.or(has_marks.then_some(decimal)),
        points_may_group: separator == Separator::Semicolon,
        ..Features::new(headings.all, list, Crs::Unknown)
    })
}

/// Takes the titles, the header and the comments out of `rows`, and leaves one row or more.
fn take_headings(
    rows: &mut Vec<Row>,
    separator: Separator,
    columns: &Columns,
    notes: &mut Notes,
) -> Result<Headings> {
    let header = find_header(rows, separator);
    let wordy = rows.iter().take_while(|row| row.numbers() == 0 || row.is_comment()).count();
    let above: Vec<_> = rows.drain(..header.map_or(wordy, |header| header + 1)).collect();
    note_titles(&above[..above.len() - usize::from(header.is_some())], notes);
    skip_comments(rows, notes);
    let first = rows.first().context(NO_PLACES)?;

    let (preference, flag) = (columns.preference(), columns.headings_flag);
    let all = match above.last() {
        _ if !columns.headings.is_empty() => columns.headings.to_vec(),
        Some(row) if header.is_some() || row.filled.len() >= first.filled.len() => {
            headings::of_row(row, separator)
        }
        _ => assume(first, preference[0], flag, notes)?,
    };
    let Some(headings) = Headings::find(&all, preference) else {
        bail!(
            "its columns, {}, include none of: row and col, x and y, lat and lon; \
             name them with {flag}",
            quoted(&all.join(", "))
        );
    };
    headings.check_distinct(flag).map(|()| headings)
}

/// A table with no header has two coordinates, after a name if it has three columns.
fn assume(first: &Row, preferred: Axes, flag: &str, notes: &mut Notes) -> Result<Vec<String>> {
    let pair = if preferred == Axes::Cells { ["row", "col"] } else { ["x", "y"] };
    let headings = match first.filled.end {
        2 => pair.to_vec(),
        3 if !is_number(first.get(2)) => vec![pair[0], pair[1], "name"],
        3 => vec!["name", pair[0], pair[1]],
        _ => bail!("line {}: there is no header; name the columns with {flag}", first.line),
    };
    notes.add(format!(
        "there is no header, so the columns were taken as {}; {flag} names them",
        headings.join(",")
    ));
    Ok(headings.into_iter().map(str::to_owned).collect())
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
/// So a row may be short only if all rows are, and never in spaced text.
pub(super) fn check_lengths(rows: &[Row], columns: usize, separator: Separator) -> Result<()> {
    let are_even = rows.iter().all(|row| row.len() == rows[0].len());
    let fewest = if separator == Separator::Space { columns } else { 0 };
    for row in rows {
        ensure!(
            (fewest..=columns).contains(&row.filled.end) && (row.len() >= columns || are_even),
            "line {} has {}, but there are {}",
            row.line,
            counted(row.filled.end, "field"),
            counted(columns, "column")
        );
    }
    Ok(())
}

fn is_unit(field: &str) -> bool {
    let unit = field.trim_matches(['(', ')', '[', ']']).to_lowercase();
    unit.starts_with("deg")
        || unit.starts_with('°')
        || ["-", "m", "metres", "meters", "ft", "feet", "cells"].contains(&unit.as_str())
}

/// Whether `field` is one of the ways in which people and spreadsheets leave a value out.
pub(super) fn is_blank(field: &str) -> bool {
    ["", "-", "?", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"]
        .iter()
        .any(|blank| field.eq_ignore_ascii_case(blank))
}

fn coordinate(row: &Row, column: usize, decimal: Decimal, heading: &str) -> Result<Option<f64>> {
    let (line, field) = (row.line, row.get(column));
    if is_blank(field) {
        return Ok(None);
    }
    let value = decimal.read(field, line, column + 1)?.real();
    ensure!(
        value.is_finite(),
        "line {line}: {} is {}, which is no place",
        quoted(heading),
        quoted(field)
    );
    Ok(Some(value))
}
