//! A grid in brackets: JSON's nested arrays, a Python list, or a matrix as NumPy prints it.
//!
//! A JSON parser would not do: NumPy leaves out commas and writes `1.`, `nan` and `True`.

use anyhow::{Result, bail, ensure};

use super::numbers::Numbers;
use crate::formats::{
    Notes, counted,
    options::{Decimal, ReadOptions},
    quoted,
    raster::Raster,
};

pub(super) fn recognises(text: &str) -> bool {
    let text = text.trim();
    let nests = text.split('[').skip(1).any(|between| between.trim().is_empty());
    // A table may have a title in brackets, which close on its line and not at the end.
    let is_bracketed = text.strip_prefix('[').is_some_and(|rest| {
        text.ends_with(']') || !rest.lines().next().is_some_and(|line| line.contains(']'))
    });
    nests || is_bracketed || text.starts_with('{')
}

pub(super) fn read(text: &str, options: &ReadOptions, notes: &mut Notes) -> Result<Raster> {
    let mut scanner = Scanner { rest: text, line: 1 };
    let before = scanner.take_until_bracket();
    ensure!(!scanner.rest.is_empty(), "it holds no nested arrays, such as [[2,0],[0,1]]");
    let mut rows = Rows { numbers: Numbers::new(0, options)?, count: 0, first: None };
    let opening = scanner;
    scanner.eat('[');
    let is_nested = scanner.peek() == Some('[');
    if !is_nested {
        ensure!(
            !before.contains('{'),
            "line {}: a grid is nested arrays, such as [[2,0],[0,1]], not a flat one",
            scanner.line
        );
        scanner = opening;
    }
    while scanner.eat('[') {
        rows.read_one(&mut scanner)?;
        scanner.eat(',');
    }
    if is_nested && !scanner.eat(']') {
        return Err(scanner.unexpected("a row or ]"));
    }
    let after = scanner.take_until_bracket();
    ensure!(
        scanner.rest.is_empty(),
        "line {}: a second array starts here; keep one grid in a file",
        scanner.line
    );
    skip_outside(before.trim(), "before", notes)?;
    skip_outside(after.trim(), "after", notes)?;
    let cols = rows.first.map_or(0, |(_, cols)| cols);
    rows.numbers.finish(options.shape(rows.count, cols as u64)?)
}

/// Notes the `text` on one `side` of the brackets, or refuses it if it looks like more cells.
fn skip_outside(text: &str, side: &str, notes: &mut Notes) -> Result<()> {
    let is_data = |line: &&str| {
        line.trim_start_matches([' ', ',']).starts_with(|c: char| c.is_ascii_digit())
            && !line.contains(char::is_alphabetic)
    };
    if let Some(line) = text.lines().find(is_data) {
        bail!("{} stands outside the brackets, {side} the grid", quoted(line));
    }
    if text.contains(char::is_alphanumeric) {
        notes.add(format!("skipped {} {side} the grid", quoted(text)));
    }
    Ok(())
}

/// The rows that have been read.
struct Rows {
    numbers: Numbers,
    count: u64,
    /// The first row's line and length.
    first: Option<(usize, usize)>,
}

impl Rows {
    /// Reads from just inside a row's opening bracket to just past its closing one.
    fn read_one(&mut self, scanner: &mut Scanner) -> Result<()> {
        let (line, mut length, mut commas) = (scanner.line, 0, None);
        while !scanner.eat(']') {
            let word = scanner.word();
            if word.is_empty() {
                return Err(scanner.unexpected("a number or ]"));
            }
            length += 1;
            self.numbers.push(Decimal::Point.read(
                word.trim_matches(['"', '\'']),
                scanner.line,
                length,
            )?)?;
            let comma = scanner.eat(',');
            ensure!(
                matches!(scanner.peek(), Some(']') | None) || *commas.get_or_insert(comma) == comma,
                "line {}: some numbers are separated by commas and others by spaces",
                scanner.line
            );
        }
        let (first_line, cols) = *self.first.get_or_insert((line, length));
        ensure!(
            length == cols,
            "line {line}: row {} has {}, but row 0 (line {first_line}) has {cols}",
            self.count,
            counted(length, "value")
        );
        self.count += 1;
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Scanner<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Scanner<'a> {
    fn take_until(&mut self, end: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(end).unwrap_or(self.rest.len()));
        self.line += taken.matches('\n').count();
        taken
    }

    fn take_until_bracket(&mut self) -> &'a str {
        self.take_until(|c| c == '[')
    }

    /// The next character that is not white space or in a comment.
    fn peek(&mut self) -> Option<char> {
        self.take_until(|c| !c.is_whitespace());
        while self.rest.starts_with("//") || self.rest.starts_with("# ") {
            self.take_until(|c| c == '\n');
            self.take_until(|c| !c.is_whitespace());
        }
        self.rest.chars().next()
    }

    fn eat(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(wanted);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    /// The next word, unless it is NumPy's ellipsis.
    fn word(&mut self) -> &'a str {
        let is_ellipsis = self.rest.starts_with("...");
        self.take_until(|c| is_ellipsis || c.is_whitespace() || "[],".contains(c))
    }

    fn unexpected(&self, wanted: &str) -> anyhow::Error {
        let cause = match self.rest.lines().next() {
            None => "the text ends before its brackets close".into(),
            Some(rest) if rest.starts_with("...") => {
                "NumPy has left cells out (...); save the array with numpy.save".into()
            }
            Some(rest) if rest.starts_with('[') => {
                "arrays are nested three deep, but a grid has two dimensions".into()
            }
            Some(rest) => format!("expected {wanted}, but found {}", quoted(rest)),
        };
        anyhow::anyhow!("line {}: {cause}", self.line)
    }
}
