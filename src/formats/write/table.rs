//! Lists of records, as CSV or as a JSON array.

use std::{
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result};
use csv::{QuoteStyle, WriterBuilder};
use serde_json::Value;

use super::{Format, Staging, staging::failure};

/// A file of records that is waiting for them.
pub(crate) struct TableFile {
    out: BufWriter<std::fs::File>,
    separator: Option<u8>,
    failure: String,
}

impl TableFile {
    pub(crate) fn create(path: &Path, staging: &Staging) -> Result<Self> {
        let separator = match Format::of(path) {
            Some(Format::Delimited(separator)) => Some(separator),
            _ => None,
        };
        Ok(Self { out: BufWriter::new(staging.create(path)?), separator, failure: failure(path) })
    }

    /// Writes `records`, each of which has a value for each of the `headings`.
    pub(crate) fn write(
        mut self,
        headings: &[&str],
        records: impl Iterator<Item = Vec<Value>>,
    ) -> Result<()> {
        let written = match self.separator {
            Some(separator) => write_delimited(&mut self.out, separator, headings, records),
            None => write_json(&mut self.out, headings, records),
        };
        written.and_then(|()| Ok(self.out.flush()?)).context(self.failure)
    }
}

fn write_delimited(
    out: &mut impl Write,
    separator: u8,
    headings: &[&str],
    records: impl Iterator<Item = Vec<Value>>,
) -> Result<()> {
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
