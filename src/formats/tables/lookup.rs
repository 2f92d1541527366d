//! Small tables that are read by the names of their columns, such as a speed for each class.

use anyhow::{Context, Result, bail, ensure};

use super::{reading::Reading, workbook};
use crate::formats::{
    Notes, counted,
    options::{Decimal, ReadOptions, Separator},
    source::Source,
    text::{
        decode,
        headings::{TOP_LINES, of_row, only, simplified, top_rows, words},
        number::is_number,
        table::{Row, note_titles, skip_comments},
    },
};

const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    /// Its possible headings, best first.
    names: &'static [&'static str],
    is_number: bool,
    is_required: bool,
}

impl Column {
    pub(crate) const fn number(names: &'static [&'static str]) -> Self {
        Self { names, is_number: true, is_required: true }
    }

    pub(crate) const fn text(names: &'static [&'static str]) -> Self {
        Self { is_number: false, ..Self::number(names) }
    }

    /// The table may lack it, and a row may leave it blank.
    pub(crate) const fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }

    /// Where it is among `headings`: under one of its names, or else as a word of just one.
    fn among(&self, headings: &[String]) -> Option<usize> {
        let exact = |name: &&str| headings.iter().position(|it| simplified(it) == simplified(name));
        let as_word = |name: &&str| only(headings, |it| words(it).contains(&simplified(name)));
        self.names.iter().find_map(exact).or_else(|| self.names.iter().find_map(as_word))
    }
}

#[derive(Debug)]
pub(crate) struct Lookup {
    /// Of each of the columns that were asked for, as written, if the table has it. A unit from a
    /// row of units follows in brackets.
    pub(crate) headings: Vec<Option<String>>,
    pub(crate) records: Vec<Record>,
}

/// A row, with a field for each of the columns that were asked for.
#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) line: usize,
    fields: Vec<(String, Option<f64>)>,
}

impl Record {
    /// `None` only in a column that is optional.
    pub(crate) fn number(&self, column: usize) -> Option<f64> {
        self.fields[column].1
    }

    pub(crate) fn text(&self, column: usize) -> &str {
        &self.fields[column].0
    }
}

/// Where each of the columns is, if all that are required are there and apart.
fn positions(columns: &[Column], headings: &[String]) -> Option<Vec<Option<usize>>> {
    let mut found = Vec::new();
    for column in columns {
        let position = column.among(headings).filter(|&at| !found.contains(&Some(at)));
        found.push(if column.is_required { Some(position?) } else { position });
    }
    Some(found)
}

/// Which of the first `rows` names the `columns`.
fn find_header(rows: &[Row], separator: Separator, columns: &[Column]) -> Option<usize> {
    let names_them = |row: &Row| positions(columns, &of_row(row, separator)).is_some();
    let top = &rows[..rows.len().min(TOP_LINES)];
    // A title may have the same words.
    top.iter()
        .take_while(|row| 2 * row.numbers() < row.filled.len())
        .enumerate()
        .filter(|(_, row)| names_them(row))
        .map(|(index, _)| index)
        .last()
}

pub(crate) fn read(
    source: Source,
    columns: &[Column],
    reading: &Reading,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Lookup> {
    ensure!(source.len() <= MAX_BYTES, "it is past the limit of 16 MiB for such a table");
    let bytes = source.into_bytes()?;
    if !workbook::recognises(&bytes) {
        return read_text(&decode(&bytes, notes)?, columns, options, notes);
    }
    let has_header = |text: &str| {
        let rows = Separator::Tab.rows(&top_rows(text), &mut Notes::default()).unwrap_or_default();
        find_header(&rows, Separator::Tab, columns).is_some()
    };
    let text = workbook::sheet(&bytes, reading, has_header, notes)?;
    ensure!(text.len() <= MAX_BYTES, "its sheet is past the limit of 16 MiB for such a table");
    read_text(&text, columns, &ReadOptions { separator: Some(Separator::Tab), ..*options }, notes)
}

fn read_text(
    text: &str,
    columns: &[Column],
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Lookup> {
    let top = top_rows(text);
    let shows_header = |&separator: &Separator| {
        let rows = separator.rows(&top, &mut Notes::default()).unwrap_or_default();
        find_header(&rows, separator, columns).is_some_and(|header| {
            rows[header..].iter().any(|row| row.numbers() > 0 && row.filled.len() > 1)
        })
    };
    let found = || Separator::found_in(&top).find(shows_header);
    let separator = options.separator.or_else(found).unwrap_or_else(|| Separator::detect(text));
    let mut rows = separator.rows(text, notes)?;
    let (headings, positions) = take_header(&mut rows, separator, columns, notes)?;
    skip_comments(&mut rows, notes);
    ensure!(!rows.is_empty(), "it has no rows below its header");

    let numeric = columns.iter().zip(&positions).filter(|(column, _)| column.is_number);
    let numeric: Vec<_> = numeric.filter_map(|(_, &position)| position).collect();
    let fields = rows.iter().flat_map(|row| numeric.iter().map(move |&at| (row.line, row.get(at))));
    let detect = || Decimal::detect(fields, separator == Separator::Semicolon);
    let decimal = options.decimal.map_or_else(detect, Ok)?;

    let read_row = |row: &Row| {
        let line = row.line;
        ensure!(
            row.filled.end <= headings.len(),
            "line {line} has {}, but there are {}",
            counted(row.filled.end, "field"),
            counted(headings.len(), "column")
        );
        let read_field = |(column, &position): (&Column, &Option<usize>)| {
            let Some(at) = position else { return Ok((String::new(), None)) };
            let field = row.get(at);
            let number = (column.is_number && !field.is_empty())
                .then(|| decimal.read(field, line, at + 1))
                .transpose()?
                .map(|number| number.real())
                .filter(|number| !number.is_nan());
            let is_given = if column.is_number { number.is_some() } else { !field.is_empty() };
            ensure!(is_given || !column.is_required, "line {line} has no {}", column.names[0]);
            Ok((field.to_owned(), number))
        };
        let fields = columns.iter().zip(&positions).map(read_field).collect::<Result<_>>()?;
        Ok(Record { line, fields })
    };
    let records = rows.iter().map(read_row).collect::<Result<_>>()?;
    let headings = positions.iter().map(|at| at.map(|at| headings[at].clone())).collect();
    Ok(Lookup { headings, records })
}

/// Takes the titles and the header out of `rows`, and gives the headings and each column's place.
fn take_header(
    rows: &mut Vec<Row>,
    separator: Separator,
    columns: &[Column],
    notes: &mut Notes,
) -> Result<(Vec<String>, Vec<Option<usize>>)> {
    let header = find_header(rows, separator, columns);
    let wordy = rows.iter().take_while(|row| row.numbers() == 0 || row.is_comment()).count();
    let mut above: Vec<_> = rows.drain(..header.map_or(wordy, |header| header + 1)).collect();
    let header = header.and_then(|_| above.pop());
    let names: Vec<_> = columns.iter().map(|column| column.names[0].to_owned()).collect();
    let width = rows.iter().map(|row| row.filled.end).max().unwrap_or(0);
    let required = columns.iter().filter(|column| column.is_required).count();
    let mut headings = match (&header, above.last()) {
        (Some(header), _) => of_row(header, separator),
        (None, Some(last)) if !last.is_comment() && last.filled.len() >= required => {
            bail!("line {}: the columns are {}, not {}", last.line, last.quoted(), names.join(", "))
        }
        _ => {
            ensure!(
                (required..=names.len()).contains(&width),
                "it has no header that names the columns {}",
                names.join(", ")
            );
            let names = &names[..width];
            notes.add(format!(
                "there is no header, so the columns were taken as {}",
                names.join(",")
            ));
            names.to_vec()
        }
    };
    note_titles(&above, notes);
    let positions = positions(columns, &headings).context("its columns cannot be told apart")?;
    let is_unit = |row: &Row| !row.is_comment() && !row.fields().any(is_number);
    if header.is_some() && rows.len() > 1 && is_unit(&rows[0]) {
        let units = rows.remove(0);
        units.add_units_to(&mut headings);
    }
    Ok((headings, positions))
}
