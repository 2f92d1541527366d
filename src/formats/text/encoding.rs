//! From a file's bytes to its text.

use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::formats::Notes;

/// A file's text, with every line ended by `\n` alone and in its place.
pub(crate) fn decode(bytes: &[u8], notes: &mut Notes) -> Result<String> {
    let (text, encoding, _) = guess(bytes).decode(bytes);
    ensure!(
        !text.contains('\0'),
        "it has bytes that are not text, and is in no format that is read; if it is text, save it as UTF-8"
    );
    if encoding.output_encoding() != UTF_8 {
        notes.add(format!("it is not UTF-8, so it was read as {}", encoding.name()));
    }
    // A second byte-order mark, and the mark with which DOS ends a file.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    // A Windows program that writes "\r\n" in text mode ends its lines with "\r\r\n".
    let mut text = text.replace("\r\r\n", "\n");
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
        text = text.replace('\r', "\n");
    }
    if text.trim_start().starts_with("```") {
        notes.add("skipped the code fence around it");
        let lines =
            text.lines().map(|line| if line.trim_start().starts_with("```") { "" } else { line });
        text = lines.collect::<Vec<_>>().join("\n");
    }
    ensure!(!text.trim().is_empty(), "it is empty");
    Ok(text)
}

/// The encoding of `bytes`, as a browser would guess it. Where they leave doubt, it is Western.
pub(crate) fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The bytes may be only the top of a file, and end within a character.
    detector.feed(bytes, false);
    detector.guess(Some(b"fr"), Utf8Detection::Allow)
}

/// The lines of `text` that are not blank, trimmed, with their numbers.
pub(crate) fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}
