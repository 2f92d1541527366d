//! Tells a sheet's numbers from the titles above them, and from the labels of rows and columns.
//!
//! Whatever is set aside gets a note. What could as well be data is refused.

use std::{collections::HashSet, ops::Range};

use anyhow::{Context, Result, bail, ensure};

use super::{
    number::is_number,
    table::{Row, note_titles},
};
use crate::formats::{
    Notes,
    options::{Holds, ReadOptions, Separator, Setting},
};

/// The shortest run 0, 1, 2, ... that no city can hold.
const TELLING_RUN: usize = 5;

/// What pandas, R and people call a column of row numbers.
const INDEX_NAMES: [&str; 6] = ["unnamed: 0", "index", "id", "row", "idx", "#"];

/// The part of a sheet that is the grid.
pub(super) struct Body<'a> {
    pub(super) rows: &'a [Row],
    pub(super) columns: Range<usize>,
    /// The column before those holds labels.
    pub(super) has_index: bool,
}

pub(super) fn find_body<'a>(
    all: &'a [Row],
    separator: Separator,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Body<'a>> {
    let mut finder = Finder { separator, options, notes };
    let (header, rows) = finder.split_rows(all)?;
    let mut columns = finder.filled_columns(header, rows)?;
    let has_index = match options.index {
        Some(said) => said,
        None => columns.len() > 1 && finder.has_index(header, rows, &columns)?,
    };
    if has_index {
        if let Some(row) = rows.iter().find(|row| is_total(row.get(columns.start))) {
            bail!("line {} holds totals; remove it", row.line);
        }
        columns.start += 1;
        notes.add(format!("skipped column {}: the index, or row labels", columns.start));
    }
    Ok(Body { rows, columns, has_index })
}

/// What every judgement of labels goes by, and where it leaves its notes.
struct Finder<'a> {
    separator: Separator,
    options: &'a ReadOptions,
    notes: &'a mut Notes,
}

impl Finder<'_> {
    /// Skips the titles, and gives the header, if there is one, and the rows below it.
    fn split_rows<'a>(&mut self, all: &'a [Row]) -> Result<(Option<&'a Row>, &'a [Row])> {
        let last = all.iter().rfind(|row| row.numbers() > 0).context("it holds no numbers")?;
        let titles =
            all.iter().take_while(|row| row.line < last.line && is_heading(row, last)).count();
        let (above, rows) = all.split_at(titles);
        let header = above.last().filter(|row| names_columns(row, rows, self.separator));
        if self.options.header == Some(false)
            && let Some(row) = header
        {
            bail!("line {}: {} is not a row of numbers", row.line, row.quoted());
        }
        note_titles(&above[..titles - usize::from(header.is_some())], self.notes);
        if header.is_none()
            && let [first, rest @ ..] = rows
            && !rest.is_empty()
            && self.options.header.map_or_else(|| self.numbers_columns(first, rest), Ok)?
        {
            return Ok((Some(first), rest));
        }
        Ok((header, rows))
    }

    /// The columns between the empty margins.
    fn filled_columns(&mut self, header: Option<&Row>, rows: &[Row]) -> Result<Range<usize>> {
        let start = rows.iter().map(|row| row.filled.start).min().unwrap_or(0);
        let mut columns = start..rows.iter().map(|row| row.filled.end).max().unwrap_or(0);
        if let Some(header) = header {
            self.notes.skipped(&[header.line], &format!("the header {}", header.quoted()));
            ensure!(
                !is_total(header.get(header.filled.end - 1)),
                "line {}: the last column holds totals; remove it",
                header.line
            );
            // A column with a name and no values is not a margin.
            if self.separator != Separator::Space {
                columns = start.min(header.filled.start)..columns.end.max(header.filled.end);
            }
        }
        if columns.start > 0 {
            self.notes.add(format!("skipped the empty fields before column {}", columns.start + 1));
        }
        Ok(columns)
    }

    /// Whether `first` is the header that pandas writes for columns that have no names.
    fn numbers_columns(&mut self, first: &Row, rest: &[Row]) -> Result<bool> {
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
            let counts =
                counts_from(names.clone()).is_some() || (corner.is_empty() && names.eq(["0"]));
            return Ok(counts && has_labels && !is_cell(corner));
        }
        let start = counts_from(first.fields());
        if first.len() + 1 == rest[0].len() && first.filled.end + 1 == data.end {
            return Ok(start.is_some() && has_labels && first.is_set_off);
        }
        if start != Some(0) {
            return Ok(false);
        }
        let what =
            format!("line {} counts 0, 1, ... like the header that pandas writes", first.line);
        self.settle(&what, Setting::Header, [first.filled.len(), 1 + rest.len()])
    }

    /// Whether the first of the `columns` holds the rows' names or numbers.
    fn has_index(
        &mut self,
        header: Option<&Row>,
        rows: &[Row],
        columns: &Range<usize>,
    ) -> Result<bool> {
        let labels = rows.iter().map(|row| row.get(columns.start));
        if labels.clone().all(|label| !label.is_empty() && !is_cell(label)) {
            let first = (columns.start + 1..columns.end).map(|at| rows[0].get(at).parse().ok());
            let rises = first.clone().all(|number| number.is_some())
                && first.is_sorted_by(|a: &Option<u64>, b| a < b);
            ensure!(
                !rises || header.is_some() || self.options.header.is_some() || rows.len() == 1,
                "line {} may be a header, as \"region,2023,2024\" is; {}",
                rows[0].line,
                how_to_say(Setting::Header)
            );
            return Ok(header.is_some() || rows.len() > 1);
        }
        if let Some(header) = header {
            let corner = header.get(columns.start).to_lowercase();
            let is_unnamed = corner.is_empty() || header.filled.end + 1 == columns.end;
            let heads_numbers = !is_number(&corner) && header.numbers() + 1 == header.filled.len();
            // Labels differ from each other, where a column that has lost its name need not.
            let distinct: HashSet<_> = labels.clone().collect();
            if (is_unnamed || heads_numbers || INDEX_NAMES.contains(&corner.as_str()))
                && distinct.len() == rows.len()
            {
                return Ok(true);
            }
        }
        // People number rows from 1, but not without a header.
        let Some(start) = counts_from(labels).filter(|&start| start == 0 || header.is_some())
        else {
            return Ok(false);
        };
        let what = format!(
            "from line {} down, the first column counts up from {start} like an index",
            rows[0].line
        );
        // Two rows that start with 0 and 1 are in every other small grid.
        Ok((rows.len() > 2 || header.is_some())
            && self.settle(&what, Setting::Index, [rows.len(), columns.len()])?)
    }

    /// Whether a `run` of 0, 1, 2, ... with nothing else to mark it is labels, in a grid that has
    /// so many cells `across` it. `what` describes it, and `setting` is how the user can say.
    fn settle(&self, what: &str, setting: Setting, [run, across]: [usize; 2]) -> Result<bool> {
        if run >= TELLING_RUN && self.options.holds == Holds::Legend {
            return Ok(true);
        }
        // No program writes labels for a grid of two cells.
        ensure!(run * across <= 4, "{what}; {}", how_to_say(setting));
        Ok(false)
    }
}

fn how_to_say(setting: Setting) -> String {
    format!("give {setting} yes to skip it, or {setting} no if it is data")
}

pub(crate) fn is_total(label: &str) -> bool {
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
    if row.filled == data.filled {
        // As wide as the data, so it is data itself unless it is mostly words.
        return opens_with_word && 2 * row.fields().filter(|field| is_cell(field)).count() < fields;
    }
    // A title may hold a number, as in "Stock in 2024", but so does a short row with a label.
    let is_labelled_data = !is_number(data.get(data.filled.start)) && numbers > 0;
    let is_mostly_words = 2 * numbers < fields;
    let is_about_half_words = numbers < fields && 2 * numbers <= fields + 1;
    !is_labelled_data && (is_mostly_words || (opens_with_word && is_about_half_words))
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
