//! Splits text into rows of fields, finding the separator if need be.

use std::ops::Range;

use anyhow::{Result, ensure};
use csv::{ReaderBuilder, StringRecord};

use super::{encoding::filled_lines, number::is_number};
use crate::formats::{Notes, options::Separator, quoted};

impl Separator {
    /// In order of preference: a file with tabs may have commas in its fields, but not the reverse.
    const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Pipe, Self::Comma, Self::Space];

    pub(crate) fn character(self) -> char {
        match self {
            Self::Tab => '\t',
            Self::Semicolon => ';',
            Self::Pipe => '|',
            Self::Comma => ',',
            Self::Space => ' ',
        }
    }

    /// Those that occur in `text`, in order of preference.
    pub(crate) fn found_in(text: &str) -> impl DoubleEndedIterator<Item = Self> {
        Self::ALL.into_iter().filter(|separator| text.contains(separator.character()))
    }

    /// The separator that a first line such as `sep=;` announces to Excel.
    fn announced(text: &str) -> Option<Self> {
        let line = text.lines().next()?.trim_matches('"');
        let character = line.strip_prefix("sep=")?.chars().next()?;
        Self::ALL.into_iter().find(|separator| separator.character() == character)
    }

    /// The separator under which the largest share of the first fields are numbers.
    pub(crate) fn detect(text: &str) -> Self {
        let lines = filled_lines(text).filter(|(_, line)| !line.starts_with("# ")).take(200);
        let sample: Vec<_> =
            lines.map(|(_, line)| &line[..line.floor_char_boundary(2000)]).collect();
        let sample = sample.join("\n");
        let score = |separator: Self| {
            let (mut numbers, mut fields) = (0, 1);
            for row in separator.rows(&sample, &mut Notes::default()).unwrap_or_default() {
                let filled = row.fields().filter(|field| !field.is_empty());
                fields += filled.clone().count();
                if filled.clone().count() > 1 {
                    numbers += filled.filter(|field| is_number(field)).count();
                }
            }
            numbers * 1_000_000 / fields
        };
        let best = || Self::found_in(&sample).rev().max_by_key(|&separator| score(separator));
        Self::announced(text).or_else(best).unwrap_or(Self::Comma)
    }

    fn split(self, text: &str, mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let spaced;
        let text = match self {
            Self::Space => {
                spaced = text.replace(['\t', '\u{3000}'], " ");
                &spaced
            }
            _ => text,
        };
        let mut reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.character() as u8)
            .from_reader(text.as_bytes());
        let mut record = StringRecord::new();
        let (mut start, mut line) = (0, 1);
        while reader.read_record(&mut record)? {
            let end = reader.position().byte() as usize;
            // The reader passes over empty lines without counting them.
            let raw = text[start..end].trim_start_matches('\n');
            line += end - start - raw.len();
            ensure!(!self.has_stray_quote(raw, &record), "line {line}: a quote is not closed");
            let fields = record.iter().filter(|field| self != Self::Space || !field.is_empty());
            visit(Row::new(line, fields.map(unquoted).collect(), raw))?;
            (start, line) = (end, line + raw.matches('\n').count());
        }
        Ok(())
    }

    /// Whether a quote in the `raw` text of a `record` has swallowed the rows that follow it.
    fn has_stray_quote(self, raw: &str, record: &StringRecord) -> bool {
        let is_row = |line: &str| line.matches(self.character()).count() + 1 >= record.len();
        // An address may end in a line of its own with "(latitude, longitude)".
        let holds_rows = |field: &str| !field.ends_with(')') && field.lines().skip(1).any(is_row);
        raw.trim_end().contains('\n')
            && (raw.matches('"').count() % 2 == 1 || record.iter().any(holds_rows))
    }

    /// The rows of `text` that are not blank.
    pub(crate) fn rows(self, text: &str, notes: &mut Notes) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        let keep = |row| {
            rows.push(row);
            Ok(())
        };
        self.for_each_row(text, notes, keep).map(|()| rows)
    }

    /// Visits those rows without holding them.
    pub(crate) fn for_each_row(
        self,
        text: &str,
        notes: &mut Notes,
        mut visit: impl FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let first = 1 + usize::from(Self::announced(text).is_some());
        self.split(text, |row| match row.line < first || row.filled.is_empty() {
            true => Ok(()),
            false => visit(row),
        })?;
        let lines = (1..).zip(text.trim_end().lines());
        let blank = lines.filter(|(_, line)| {
            line.chars().all(|c| c.is_whitespace() || c == '"' || c == self.character())
        });
        notes.skipped(&blank.map(|(number, _)| number).collect::<Vec<_>>(), "blank");
        Ok(())
    }
}

/// The `csv` crate keeps the quotes of a field that has a space before them.
pub(crate) fn unquoted(field: &str) -> &str {
    let inner =
        field.strip_prefix(' ').and_then(|field| field.trim().strip_prefix('"')?.strip_suffix('"'));
    inner.unwrap_or(field).trim()
}

/// Says that these rows were skipped as titles.
pub(crate) fn note_titles(titles: &[Row], notes: &mut Notes) {
    for row in titles {
        notes.skipped(&[row.line], &format!("the title {}", row.quoted()));
    }
}

/// Takes the comments out of `rows`, with a note.
pub(crate) fn skip_comments(rows: &mut Vec<Row>, notes: &mut Notes) {
    let comments = rows.extract_if(.., |row| row.is_comment());
    notes.skipped(&comments.map(|row| row.line).collect::<Vec<_>>(), "comment");
}

/// One row of a table, its fields trimmed.
pub(crate) struct Row {
    /// Where it starts, counted from 1.
    pub(crate) line: usize,
    fields: StringRecord,
    /// From the first field that is not empty to the last.
    pub(crate) filled: Range<usize>,
    /// It starts with a space or a quote, as the headers that pandas prints and R writes do.
    pub(crate) is_set_off: bool,
}

impl Row {
    fn new(line: usize, fields: StringRecord, raw: &str) -> Self {
        let is_filled = |index: &usize| !fields[*index].is_empty();
        let start = (0..fields.len()).find(is_filled).unwrap_or(0);
        let end = (0..fields.len()).rfind(is_filled).map_or(0, |last| last + 1);
        Self { line, fields, filled: start..end, is_set_off: raw.starts_with([' ', '"']) }
    }

    pub(crate) fn len(&self) -> usize {
        self.fields.len()
    }

    /// A field, which is empty past the row's end.
    pub(crate) fn get(&self, column: usize) -> &str {
        self.fields.get(column).unwrap_or_default()
    }

    /// The fields from the first that is not empty to the last.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> + Clone {
        self.filled.clone().map(|column| self.get(column))
    }

    pub(crate) fn numbers(&self) -> usize {
        self.fields().filter(|field| is_number(field)).count()
    }

    /// Whether it is a comment, and not data that starts with a spreadsheet's error or "#1".
    pub(crate) fn is_comment(&self) -> bool {
        let Some(rest) = self.get(0).strip_prefix('#') else { return false };
        let is_error = rest.ends_with(['!', '?']) || rest == "N/A";
        rest.is_empty() || rest.starts_with(' ') || (self.numbers() == 0 && !is_error)
    }

    /// Whether it has a number, or an angle such as 14°30'S.
    pub(crate) fn has_coordinates(&self) -> bool {
        let is_angle = |field: &str| {
            let digits = field.trim_matches(['N', 'S', 'E', 'W', ' ', '-']);
            digits.starts_with(|c: char| c.is_ascii_digit())
                && (field.contains('°') || (digits.contains('.') && is_number(digits)))
        };
        self.fields().any(|field| is_number(field) || is_angle(field))
    }

    /// Whether it is a row of HXL tags, such as `#geo+lat`.
    pub(crate) fn has_only_tags(&self) -> bool {
        let is_tag = |tag: &str| tag.starts_with(|c: char| c.is_ascii_lowercase());
        self.fields().all(|it| it.is_empty() || it.strip_prefix('#').is_some_and(is_tag))
    }

    /// Puts each unit in this row after its column's heading, in brackets.
    pub(crate) fn add_units_to(&self, headings: &mut [String]) {
        for (column, heading) in headings.iter_mut().enumerate() {
            match self.get(column).trim_matches(['(', ')', '[', ']', '-']) {
                unit if unit.is_empty() || unit.starts_with('#') => {}
                unit => *heading += &format!(" ({unit})"),
            }
        }
    }

    /// Its start, for a message.
    pub(crate) fn quoted(&self) -> String {
        quoted(&self.fields().take(20).collect::<Vec<_>>().join(" "))
    }
}
