//! Lists of records, as CSV or as a JSON array. A record has a value for each heading.

use std::{io::Write, path::Path};

use anyhow::{Result, bail};
use csv::{QuoteStyle, WriterBuilder};
use serde_json::Value;

use super::{Format, Staging};

/// Writes the CSV or TSV file `path`. The headings are the program's own, and are not quoted.
pub(crate) fn write_table(
    path: &Path,
    staging: &Staging,
    headings: &[impl AsRef<str>],
    records: impl Iterator<Item = Vec<Value>>,
) -> Result<()> {
    let Some(Format::Delimited(separator)) = Format::of(path) else {
        bail!("a table cannot be written to {}", path.display());
    };
    let mut out = staging.create(path)?;
    let headings: Vec<_> = headings.iter().map(AsRef::as_ref).collect();
    writeln!(out, "{}", headings.join(&char::from(separator).to_string()))?;
    let mut csv = WriterBuilder::new()
        .delimiter(separator)
        .quote_style(QuoteStyle::NonNumeric)
        .from_writer(out);
    for record in records {
        csv.write_record(record.iter().map(|value| match value {
            Value::Null => String::new(),
            Value::String(text) => inert(text),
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

/// Writes `records` as an array of objects, one to a line.
pub(crate) fn write_json(
    out: &mut impl Write,
    headings: &[impl AsRef<str>],
    records: impl Iterator<Item = Vec<Value>>,
) -> Result<()> {
    write!(out, "[")?;
    for (index, record) in records.enumerate() {
        write!(out, "{}", if index == 0 { "" } else { ",\n" })?;
        write_object(out, headings, &record)?;
    }
    Ok(write!(out, "]")?)
}

/// Writes one record as an object, with its members in the order of `headings`.
pub(super) fn write_object(
    out: &mut impl Write,
    headings: &[impl AsRef<str>],
    record: &[Value],
) -> Result<()> {
    let member = |(key, value): (&str, &Value)| format!("{}:{value}", Value::from(key));
    let members: Vec<_> = headings.iter().map(AsRef::as_ref).zip(record).map(member).collect();
    Ok(write!(out, "{{{}}}", members.join(","))?)
}
