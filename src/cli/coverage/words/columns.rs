//! Small tables, as they are printed.

use std::io::{self, Write};

use crate::formats::printable;

/// Prints `rows` under `headings`. All columns are aligned right but the last, which is for names
/// and is left out if no row has one.
pub(super) fn print(
    out: &mut impl Write,
    headings: Vec<String>,
    rows: impl Iterator<Item = (Vec<String>, String)>,
) -> io::Result<()> {
    let mut rows: Vec<_> = rows.collect();
    let has_names = rows.iter().any(|(_, name)| !name.is_empty());
    let columns = headings.len();
    rows.insert(0, (headings, if has_names { "name".into() } else { String::new() }));
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|(cells, _)| cells.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..columns).map(width).collect();
    for (cells, name) in &rows {
        let cells = cells.iter().zip(&widths).map(|(cell, &width)| format!("{cell:>width$}  "));
        writeln!(out, "{}", printable(&(cells.collect::<String>() + name)).trim_end())?;
    }
    Ok(())
}

/// A row of cells, from anything that can be shown.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(super) use cells;
