//! A sheet that is too long to hold as text. Its first lines are read as any sheet is, and all the
//! others must be laid out as those are.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    labels::is_total,
    number::{Number, is_number},
    numbers::Numbers,
    scan::{Field, scan},
    sheet::{self, Layout},
    table::unquoted,
};
use crate::formats::{
    Notes, counted,
    options::{Decimal, ReadOptions, Separator, Setting},
    quoted,
    raster::Raster,
    source::Source,
};

/// Reads the sheet in `source`, whose text starts with `top`.
pub(super) fn read(
    source: &Source,
    top: &str,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Raster> {
    let sample = sample(top);
    let (_, layout) = sheet::read(&sample, options, notes)?;
    let (mut cells, mut cursor) = (0, Cursor::default());
    scan(source, layout.separator, layout.first_line, |field| {
        let column = cursor.advance(field, layout.separator);
        cells += usize::from(column >= layout.first_column && !field.bytes.is_empty());
        Ok(())
    })?;

    let mut body = Body {
        numbers: Numbers::new(cells.min(options.max_cells as usize), options)?,
        labels: options.index.is_none().then(HashSet::new),
        hasher: RandomState::new(),
        layout,
        first: None,
        rows: 0,
        last_line: 0,
        length: 0,
        has_label: false,
        blank_lines: Vec::new(),
    };
    scan(source, body.layout.separator, body.layout.first_line, |field| {
        let column = cursor.advance(field, body.layout.separator);
        if !field.bytes.is_empty() {
            body.add(field, column)?;
        }
        if field.ends_line { body.end_line(field.line, options) } else { Ok(()) }
    })?;
    // The first lines have had their note.
    let unsampled = sample.lines().count() + 1..body.last_line;
    body.blank_lines.retain(|line| unsampled.contains(line));
    notes.skipped(&body.blank_lines, "blank");
    let (_, cols) = body.first.context("it holds no numbers")?;
    body.numbers.finish(options.shape(body.rows, cols as u64)?)
}

/// Enough lines to show the layout. If few fit in `top`, the start of the first stands for them.
fn sample(top: &str) -> String {
    let ends = top.match_indices('\n').map(|(at, _)| at).take(64).enumerate().skip(2);
    let enough = ends.clone().find(|&(lines, end)| lines >= 7 && end > 1 << 17);
    if let Some((_, end)) = enough.or(ends.last()) {
        return top[..end].to_owned();
    }
    let line = top.lines().next().unwrap_or_default();
    let start = &line[..line.floor_char_boundary(2000)];
    let start = &start[..start.rfind([',', ';', '\t', '|', ' ']).unwrap_or(start.len())];
    format!("{start}\n{start}")
}

/// Counts the columns of a line from 0.
#[derive(Default)]
struct Cursor(usize);

impl Cursor {
    #[inline]
    fn advance(&mut self, field: Field, separator: Separator) -> usize {
        let column = self.0;
        let counts = separator != Separator::Space || !field.bytes.is_empty();
        self.0 = if field.ends_line { 0 } else { column + usize::from(counts) };
        column
    }
}

/// The rows that have been read.
struct Body {
    layout: Layout,
    numbers: Numbers,
    /// Hashes of the labels that are numbers, unless the user has said that they are labels.
    labels: Option<HashSet<u64>>,
    hasher: RandomState,
    /// The first row's line and length.
    first: Option<(usize, usize)>,
    rows: u64,
    /// That of the last row.
    last_line: usize,
    /// The values on this line so far.
    length: usize,
    has_label: bool,
    blank_lines: Vec<usize>,
}

impl Body {
    #[inline]
    fn add(&mut self, field: Field, column: usize) -> Result<()> {
        let is_next = column == self.layout.first_column + self.length;
        let number = match field.digits() {
            Some(number) if is_next => number,
            _ => {
                let text = String::from_utf8_lossy(field.bytes);
                let text = unquoted(&text);
                let text =
                    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text);
                if text.is_empty() {
                    return Ok(());
                }
                if column < self.layout.first_column {
                    return self.add_label(text, field.line, column);
                }
                let gap = self.layout.first_column + self.length + 1;
                ensure!(is_next, "line {}, column {gap}: the cell is empty", field.line);
                self.parse(text, field.line, column)?
            }
        };
        self.length += 1;
        self.numbers.push(number)
    }

    /// The first number that has a mark settles which it is.
    fn parse(&mut self, text: &str, line: usize, column: usize) -> Result<Number> {
        if self.layout.decimal.is_none() && text.contains(['.', ',']) {
            let may_group = self.layout.separator == Separator::Semicolon;
            self.layout.decimal = Some(Decimal::detect([(line, text)].into_iter(), may_group)?);
        }
        self.layout.decimal.unwrap_or(Decimal::Point).read(text, line, column + 1)
    }

    fn add_label(&mut self, text: &str, line: usize, column: usize) -> Result<()> {
        ensure!(!is_total(text), "line {line} holds totals; remove it");
        let is_label = self.layout.has_index && column + 1 == self.layout.first_column;
        ensure!(
            is_label && !text.starts_with('#') && !text.contains(['"', '\r']),
            "line {line}: {} stands before the numbers",
            quoted(text)
        );
        if let Some(labels) = self.labels.as_mut().filter(|_| is_number(text)) {
            ensure!(
                labels.insert(self.hasher.hash_one(text)),
                "line {line}: the first column repeats {}; give {index} yes or {index} no",
                quoted(text),
                index = Setting::Index
            );
        }
        self.has_label = true;
        Ok(())
    }

    fn end_line(&mut self, line: usize, options: &ReadOptions) -> Result<()> {
        let length = std::mem::take(&mut self.length);
        if !std::mem::take(&mut self.has_label) && length == 0 {
            self.blank_lines.push(line);
            return Ok(());
        }
        let (first_line, cols) = *self.first.get_or_insert((line, length));
        if length != cols {
            let [odd, usual] = [length, cols].map(|count| counted(count, "value"));
            bail!("line {line} has {odd}, but line {first_line} has {usual}");
        }
        self.rows += 1;
        self.last_line = line;
        options.shape(self.rows, cols as u64).map(drop)
    }
}
