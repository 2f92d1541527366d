//! What a person at a terminal sees: notes, progress and small tables.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tokio::task::JoinHandle;

use crate::{
    formats::{Notes, printable},
    grid::Shape,
};

/// Writes a line on standard error, if anyone is there to read it.
pub(super) fn tell(message: &str) {
    // On a terminal, the line may hold a progress bar.
    let clear = if io::stderr().is_terminal() { "\r\x1b[2K" } else { "" };
    writeln!(io::stderr(), "{clear}gridsolve: {}", printable(message)).ok();
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file's name in messages.
pub(super) fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

/// Runs `work` on the file `path`, and puts the file's name before its notes and its error.
pub(super) fn about<T>(path: &Path, work: impl FnOnce(&mut Notes) -> Result<T>) -> Result<T> {
    let (name, mut notes) = (name(path), Notes::default());
    let result = work(&mut notes);
    notes.iter().for_each(|note| tell(&format!("{name}: {note}")));
    result.context(name)
}

/// Whether a grid is small enough to print.
pub(super) fn fits(shape: Shape) -> bool {
    shape.rows() <= 40 && shape.cols() <= 30
}

/// Prints `cells`, `cols` to a line and aligned right, and then a blank line.
pub(super) fn print_grid(out: &mut impl Write, cells: &[String], cols: usize) -> io::Result<()> {
    let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
    for row in cells.chunks(cols) {
        let row: Vec<_> = row.iter().map(|cell| format!("{cell:>width$}")).collect();
        writeln!(out, "{}", row.join(" ").trim_end())?;
    }
    writeln!(out)
}

/// Prints `rows` under `headings`. All columns are aligned right but the last, which is for names
/// and is left out if no row has one.
pub(super) fn print_table(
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

/// Shows on a terminal's standard error that work goes on, once it has taken a while. Dropping it
/// clears the line.
pub(super) struct Progress {
    bar: ProgressBar,
    ticker: JoinHandle<()>,
}

impl Progress {
    pub(super) fn start() -> Self {
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden())
            .with_style(style("{spinner} solving, {elapsed}"));
        let shown = bar.clone();
        let ticker = tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(400)).await;
            shown.set_draw_target(ProgressDrawTarget::stderr());
            loop {
                shown.tick();
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        });
        Self { bar, ticker }
    }

    pub(super) fn set(&self, done: u64, total: u64) {
        if self.bar.length().is_none() {
            self.bar.set_style(style("{bar:40} {percent:>3}%, {eta} left"));
        }
        self.bar.set_length(total);
        self.bar.set_position(done);
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are fixed and valid")
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.ticker.abort();
        self.bar.finish_and_clear();
    }
}
