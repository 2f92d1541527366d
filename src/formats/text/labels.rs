//! Tells a sheet's numbers from the titles above them, and from the labels of rows and columns.
//!
//! Whatever is set aside gets a note. What could as well be data is kept, with a warning, or
//! refused if it is too long to be chance.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use super::{Separator, number::is_number, table::Row};
use crate::formats::{Notes, read::ReadOptions};

/// The shortest run 0, 1, 2, ... that is more likely labels than data.
const TELLING_RUN: usize = 5;

/// What pandas, R and people call a column of row numbers.
const INDEX_NAMES: [&str; 6] = ["unnamed: 0", "index", "id", "row", "idx", "#"];

/// The part of a sheet that is the grid.
pub(super) struct Body<'a> {
    pub(super) rows: &'a [Row],
    pub(super) columns: Range<usize>,
}

pub(super) fn find_body<'a>(
    all: &'a [Row],
    separator: Separator,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Body<'a>> {
    let last = all.iter().rfind(|row| row.numbers() > 0).context("it holds no numbers")?;
    let titles = all.iter().take_while(|row| row.line < last.line && is_heading(row, last)).count();
    let (above, mut rows) = all.split_at(titles);
    let mut header = above.last().filter(|row| names_columns(row, rows, separator));
    if options.header == Some(false)
        && let Some(row) = header
    {
        bail!("line {}: {} is not a row of numbers", row.line, row.quoted());
    }
    for title in &above[..titles - usize::from(header.is_some())] {
        notes.skipped(&[title.line], &format!("the title {}", title.quoted()));
    }
    if header.is_none()
        && let [first, rest @ ..] = rows
        && !rest.is_empty()
    {
        let is_header = match options.header {
            Some(said) => said,
            None => numbers_columns(first, rest, separator, options, notes)?,
        };
        if is_header {
            (header, rows) = (Some(first), rest);
        }
    }

    let start = rows.iter().map(|row| row.filled.start).min().unwrap_or(0);
    let mut columns = start..rows.iter().map(|row| row.filled.end).max().unwrap_or(0);
    if let Some(header) = header {
        notes.skipped(&[header.line], &format!("the header {}", header.quoted()));
        ensure!(
            !is_total(header.get(header.filled.end - 1)),
            "line {}: the last column holds totals; remove it",
            header.line
        );
        // A column with a name and no values is not a margin.
        if separator != Separator::Space {
            columns = start.min(header.filled.start)..columns.end.max(header.filled.end);
        }
    }
    if columns.start > 0 {
        notes.add(format!("skipped the empty fields before column {}", columns.start + 1));
    }
    let has_index = match options.index {
        Some(said) => said,
        None => columns.len() > 1 && has_index(header, rows, &columns, separator, options, notes)?,
    };
    if has_index {
        if let Some(row) = rows.iter().find(|row| is_total(row.get(columns.start))) {
            bail!("line {} holds totals; remove it", row.line);
        }
        columns.start += 1;
        notes.add(format!("skipped column {}: the index, or row labels", columns.start));
    }
    Ok(Body { rows, columns })
}

pub(super) fn is_total(label: &str) -> bool {
    ["total", "totals", "sum", "grand total"].contains(&label.to_lowercase().trim_end_matches(':'))
}

/// Whether `field` is a number, or looks like a failed attempt at one.
fn is_cell(field: &str) -> bool {
    is_number(field)
        || field.eq_ignore_ascii_case("n/a")
        || field.starts_with(|c: char| c.is_ascii_digit() || "#-+$?".contains(c))
}

/// Whether `row` is a title or a header in words, in a sheet that has `data` among its rows.
fn is_heading(row: &Row, data: &Row) -> bool {
    let (fields, numbers) = (row.fields().filter(|field| !field.is_empty()).count(), row.numbers());
    let opens_with_word = !is_number(row.get(row.filled.start));
    if row.filled != data.filled {
        let is_labelled_data = !is_number(data.get(data.filled.start)) && numbers > 0;
        return numbers < fields
            && (opens_with_word || 2 * numbers < fields)
            && 2 * numbers <= fields + 1
            && !is_labelled_data;
    }
    opens_with_word && 2 * row.fields().filter(|field| is_cell(field)).count() < fields
}

/// Whether a row of words has one for each column, the index perhaps aside.
fn names_columns(row: &Row, rows: &[Row], separator: Separator) -> bool {
    let (data, names) = (&rows[0], row.filled.len());
    if names + 1 != data.filled.len() {
        return names == data.filled.len()
            || (names > data.filled.len() && separator != Separator::Space);
    }
    let has_empty_corner = row.filled.end == data.filled.end;
    let has_no_corner = row.is_set_off && row.len() < data.len() && row.numbers() == 0;
    names > 1 && (has_empty_corner || has_no_corner)
}

/// Where a run of two or more consecutive whole numbers starts, if it does at 0 or 1.
fn counts_from<'a>(fields: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    fields.clone().nth(1)?;
    (0..=1)
        .find(|&start| fields.clone().zip(start..).all(|(field, count)| field.parse() == Ok(count)))
}

/// Whether `first` is the header that pandas writes for columns that have no names.
fn numbers_columns(
    first: &Row,
    rest: &[Row],
    separator: Separator,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<bool> {
    let data = rest[0].filled.clone();
    let corner = first.get(data.start);
    let labels = || rest.iter().map(|row| row.get(data.start));
    let has_labels = labels().all(|label| !is_cell(label))
        || labels()
            .map(|label| label.parse::<u64>().ok())
            .is_sorted_by(|a, b| a.is_some() && a < b);

    // A header over an index: its corner is empty, a name, or left out.
    if !is_number(corner) && first.filled.end == data.end {
        let names = (data.start + 1..data.end).map(|column| first.get(column));
        let counts = counts_from(names.clone()).is_some() || (corner.is_empty() && names.eq(["0"]));
        return Ok(counts && has_labels && !is_cell(corner));
    }
    let start = counts_from(first.fields());
    if first.len() + 1 == rest[0].len() && first.filled.end + 1 == data.end {
        return Ok(start.is_some() && has_labels && first.is_set_off);
    }
    if start != Some(0) {
        return Ok(false);
    }
    let what = format!("line {} counts 0, 1, ... like the header that pandas writes", first.line);
    settle(&what, "header", first.filled.len(), separator, options, notes)
}

fn has_index(
    header: Option<&Row>,
    rows: &[Row],
    columns: &Range<usize>,
    separator: Separator,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<bool> {
    let labels = rows.iter().map(|row| row.get(columns.start));
    if labels.clone().all(|label| !label.is_empty() && !is_cell(label)) {
        // A header such as "region,2023,2024" looks like any other labelled row.
        if header.is_none() && options.header.is_none() && rows.len() > 1 {
            notes.add(format!(
                "warning: line {} was read as data; --header yes skips it",
                rows[0].line
            ));
        }
        return Ok(header.is_some() || rows.len() > 1);
    }
    if let Some(header) = header {
        let corner = header.get(columns.start).to_lowercase();
        let is_unnamed = corner.is_empty() || header.filled.end + 1 == columns.end;
        let heads_numbers = !is_number(&corner) && header.numbers() + 1 == header.filled.len();
        // Labels differ from each other, where a column that has lost its name need not.
        let distinct: std::collections::HashSet<_> = labels.clone().collect();
        if (is_unnamed || heads_numbers || INDEX_NAMES.contains(&corner.as_str()))
            && distinct.len() == rows.len()
        {
            return Ok(true);
        }
    }
    // People number rows from 1, but not without a header.
    let Some(start) = counts_from(labels).filter(|&start| start == 0 || header.is_some()) else {
        return Ok(false);
    };
    let what = format!(
        "from line {} down, the first column counts up from {start} like an index",
        rows[0].line
    );
    settle(&what, "index", rows.len(), separator, options, notes)
}

/// Whether a `run` of 0, 1, 2, ... with nothing else to mark it is labels.
fn settle(
    what: &str,
    flag: &str,
    run: usize,
    separator: Separator,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<bool> {
    if run >= TELLING_RUN && options.legend {
        return Ok(true);
    }
    ensure!(
        run < TELLING_RUN || separator == Separator::Space,
        "{what}; give --{flag} yes to skip it, or --{flag} no if it is data"
    );
    notes.add(format!(
        "warning: {what}, but was read as data; --{flag} yes skips it, and --{flag} no keeps it"
    ));
    Ok(false)
}
