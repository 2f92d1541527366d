//! Lists of items as CSV or as a JSON array. An item's record has a value for each column.

use std::{
    borrow::Borrow,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Result, bail};
use csv::{QuoteStyle, WriterBuilder};
use serde_json::Value;

use super::{draft::Draft, format::Format, staging::Staging};

/// A heading, and its value for a `T`.
pub(crate) struct Column<'a, T> {
    pub(crate) heading: String,
    value: Box<dyn Fn(&T) -> Value + 'a>,
}

impl<'a, T> Column<'a, T> {
    /// The heading is the program's own, and is not quoted in CSV.
    pub(crate) fn new<V: Into<Value>>(heading: &str, value: impl Fn(&T) -> V + 'a) -> Self {
        Self { heading: heading.to_owned(), value: Box::new(move |item| value(item).into()) }
    }

    pub(crate) fn of(&self, item: &T) -> Value {
        (self.value)(item)
    }
}

/// A name or an id, which is `null` if it is empty.
pub(crate) fn text_or_null(text: &str) -> Value {
    Some(text).filter(|text| !text.is_empty()).into()
}

/// A CSV, TSV or JSON file that takes its items as they come.
pub(crate) struct TableFile<'a, T> {
    columns: Vec<Column<'a, T>>,
    out: Encoder,
}

enum Encoder {
    Csv(Box<csv::Writer<BufWriter<Draft>>>),
    Json { out: BufWriter<Draft>, is_empty: bool },
}

impl<'a, T> TableFile<'a, T> {
    pub(crate) fn create(
        path: &Path,
        staging: &Staging,
        columns: Vec<Column<'a, T>>,
    ) -> Result<Self> {
        let mut out = staging.create(path)?;
        let out = match Format::of(path) {
            Some(Format::Delimited(separator)) => {
                let headings: Vec<_> =
                    columns.iter().map(|column| column.heading.as_str()).collect();
                writeln!(out, "{}", headings.join(&char::from(separator).to_string()))?;
                let mut csv = WriterBuilder::new();
                csv.delimiter(separator).quote_style(QuoteStyle::NonNumeric);
                Encoder::Csv(Box::new(csv.from_writer(out)))
            }
            Some(Format::Json) => {
                write!(out, "[")?;
                Encoder::Json { out, is_empty: true }
            }
            _ => bail!("a table cannot be written to {}", path.display()),
        };
        Ok(Self { columns, out })
    }

    pub(crate) fn write(&mut self, item: &T) -> Result<()> {
        match &mut self.out {
            Encoder::Csv(csv) => {
                Ok(csv.write_record(self.columns.iter().map(|column| match column.of(item) {
                    Value::Null => String::new(),
                    Value::String(text) => inert(text),
                    number => number.to_string(),
                }))?)
            }
            Encoder::Json { out, is_empty } => {
                write!(out, "{}", if std::mem::take(is_empty) { "" } else { ",\n" })?;
                write_object(out, &self.columns, item)
            }
        }
    }

    pub(crate) fn finish(self) -> Result<()> {
        Ok(match self.out {
            Encoder::Csv(mut csv) => csv.flush(),
            Encoder::Json { mut out, .. } => writeln!(out, "]").and_then(|()| out.flush()),
        }?)
    }
}

/// Writes the whole CSV, TSV or JSON file `path`.
pub(crate) fn write_file<T>(
    path: &Path,
    staging: &Staging,
    columns: Vec<Column<T>>,
    items: impl IntoIterator<Item: Borrow<T>>,
) -> Result<()> {
    let mut file = TableFile::create(path, staging, columns)?;
    items.into_iter().try_for_each(|item| file.write(item.borrow()))?;
    file.finish()
}

/// `text` such that a spreadsheet shows it and does not run it, which a number needs no help
/// with. One that splits at semicolons ignores the quotes around a field, so each piece after one is
/// guarded too.
fn inert(text: String) -> String {
    let is_numeral = |c: char| c.is_ascii_digit() || "+-.eE".contains(c);
    if text.chars().all(is_numeral) && text.parse::<f64>().is_ok() {
        return text;
    }
    let guard = |piece: &str| {
        let start =
            piece.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{piece}", if is_formula { "'" } else { "" })
    };
    text.split_inclusive([';', '\t', '\n']).map(guard).collect()
}

/// Writes `items` as an array of objects, one to a line.
pub(crate) fn write_json<T>(
    out: &mut impl Write,
    columns: &[Column<T>],
    items: impl IntoIterator<Item: Borrow<T>>,
) -> Result<()> {
    write!(out, "[")?;
    for (index, item) in items.into_iter().enumerate() {
        write!(out, "{}", if index == 0 { "" } else { ",\n" })?;
        write_object(out, columns, item.borrow())?;
    }
    Ok(write!(out, "]")?)
}

/// Writes one item as an object, with its members in the order of the `columns`.
pub(super) fn write_object<T>(out: &mut impl Write, columns: &[Column<T>], item: &T) -> Result<()> {
    let member =
        |column: &Column<T>| format!("{}:{}", Value::from(&*column.heading), column.of(item));
    Ok(write!(out, "{{{}}}", columns.iter().map(member).collect::<Vec<_>>().join(","))?)
}
