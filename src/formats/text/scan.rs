//! Goes through the fields of a text without holding it, however long its lines are.

use anyhow::{Result, ensure};

use super::number::Number;
use crate::formats::{options::Separator, source::Source};

const BLOCK: usize = 1 << 18;

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    /// As it stands between its separators. Quotes protect none of those.
    pub(super) bytes: &'a [u8],
    pub(super) line: usize,
    pub(super) ends_line: bool,
}

impl Field<'_> {
    /// Its value if it is only digits, as most are.
    #[inline]
    pub(super) fn digits(self) -> Option<Number> {
        if !(1..=18).contains(&self.bytes.len()) {
            return None;
        }
        let add =
            |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
        self.bytes.iter().try_fold(0, add).map(Number::Whole)
    }
}

/// Gives `visit` every field from `first_line` on, the empty ones too.
pub(super) fn scan(
    source: &Source,
    separator: Separator,
    first_line: usize,
    mut visit: impl FnMut(Field) -> Result<()>,
) -> Result<()> {
    let main = separator.character() as u8;
    let other = if separator == Separator::Space { b'\t' } else { main };
    let (mut stream, mut block) = (source.stream()?, vec![0; BLOCK.min(source.len() + 2)]);
    let (mut held, mut line, mut is_first) = (0, 1, true);
    loop {
        ensure!(held < block.len(), "line {line} has a field of more than {BLOCK} bytes");
        let mut end = held + stream.read(&mut block[held..])?;
        let is_last = end == held;
        if is_last {
            // It ends the last line, or else makes an empty one.
            block[end] = b'\n';
            end += 1;
        }
        let has_mark = std::mem::take(&mut is_first) && block.starts_with("\u{feff}".as_bytes());
        let mut start = if has_mark { 3 } else { 0 };
        for (at, &byte) in block[..end].iter().enumerate().skip(held) {
            if byte == main || byte == other || byte == b'\n' {
                let (bytes, ends_line) = (&block[start..at], byte == b'\n');
                if line >= first_line {
                    let bytes = if ends_line { bytes.trim_ascii_end() } else { bytes };
                    visit(Field { bytes, line, ends_line })?;
                }
                (start, line) = (at + 1, line + usize::from(ends_line));
            }
        }
        if is_last {
            return Ok(());
        }
        block.copy_within(start..end, 0);
        held = end - start;
    }
}
