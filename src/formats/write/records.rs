//! Lists of items as CSV or as a JSON array. An item's record has a value for each column.

use std::{borrow::Borrow, io::Write, path::Path};

use anyhow::{Result, bail};
use csv::{QuoteStyle, WriterBuilder};
use serde_json::Value;

use super::{format::Format, staging::Staging};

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

/// Writes the CSV, TSV or JSON file `path`.
pub(crate) fn write_file<T>(
    path: &Path,
    staging: &Staging,
    columns: &[Column<T>],
    items: impl IntoIterator<Item: Borrow<T>>,
) -> Result<()> {
    let mut out = staging.create(path)?;
    match Format::of(path) {
        Some(Format::Delimited(separator)) => write_csv(&mut out, separator, columns, items)?,
        Some(Format::Json) => {
            write_json(&mut out, columns, items)?;
            writeln!(out)?;
        }
        _ => bail!("a table cannot be written to {}", path.display()),
    }
    Ok(out.flush()?)
}

fn write_csv<T>(
    out: &mut impl Write,
    separator: u8,
    columns: &[Column<T>],
    items: impl IntoIterator<Item: Borrow<T>>,
) -> Result<()> {
    let headings: Vec<_> = columns.iter().map(|column| column.heading.as_str()).collect();
    writeln!(out, "{}", headings.join(&char::from(separator).to_string()))?;
    let mut csv = WriterBuilder::new()
        .delimiter(separator)
        .quote_style(QuoteStyle::NonNumeric)
        .from_writer(out);
    for item in items {
        csv.write_record(columns.iter().map(|column| match column.of(item.borrow()) {
            Value::Null => String::new(),
            Value::String(text) => inert(&text),
            number => number.to_string(),
        }))?;
    }
    Ok(csv.flush()?)
}

/// `text` such that a spreadsheet shows it and does not run it. One that splits at semicolons
/// ignores the quotes around a field, so each piece after one is guarded too.
fn inert(text: &str) -> String {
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
