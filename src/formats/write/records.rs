//! Lists of records, as CSV or as a JSON array. A record has a value for each heading.

use std::{io::Write, path::Path};

use anyhow::{Result, bail};
use csv::{QuoteStyle, WriterBuilder};
use serde_json::Value;

use super::{Format, Staging};

/// Writes the CSV or TSV file `path`.
pub(crate) fn write_table(
    path: &Path,
    staging: &Staging,
    headings: &[&str],
    records: impl Iterator<Item = Vec<Value>>,
) -> Result<()> {
    let Some(Format::Delimited(separator)) = Format::of(path) else {
        bail!("a table cannot be written to {}", path.display());
    };
    let mut out = staging.create(path)?;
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
    headings: &[&str],
    records: impl Iterator<Item = Vec<Value>>,
) -> Result<()> {
    write!(out, "[")?;
    for (index, record) in records.enumerate() {
        let members: Vec<_> =
            headings.iter().zip(record).map(|(key, value)| format!("\"{key}\":{value}")).collect();
        write!(out, "{}{{{}}}", if index == 0 { "" } else { ",\n" }, members.join(","))?;
    }
    Ok(write!(out, "]")?)
}
