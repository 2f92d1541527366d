//! From a file's bytes to its text.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::formats::Notes;

/// A file's text, with every line ended by `\n` alone and in its place.
pub(crate) fn decode(bytes: &[u8], notes: &mut Notes) -> Result<String> {
    if let Some(what) = foreign_format(bytes) {
        bail!("it is {what}");
    }
    let text = characters(bytes, notes)
        .filter(|text| !text.contains('\0'))
        .context("it has bytes that are not text, and is not a .npy, PNG, PGM or TIFF file")?;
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

/// What `bytes` are and what to do about it, if they are in a common format that is not read.
fn foreign_format(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [b'P', b'K', 3, 4, ..] => {
            Some("a workbook or a zip archive; save the sheet as CSV, or unpack the archive")
        }
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Some("an Excel workbook; save the sheet as CSV"),
        [b'S', b'Q', b'L', b'i', b't', b'e', b' ', b'f', ..] => Some(
            "a GeoPackage or another database; convert it with ogr2ogr or gdal_translate, \
             or use gridsolve.gis in Python",
        ),
        [0, 0, 0x27, 0x0A, ..] => Some("a shapefile, which holds places and not a grid"),
        [3, _, 1..=12, 1..=31, _, _, _, 0, ..] => {
            Some("a dBASE table; of a shapefile, give the .shp file")
        }
        [0x1F, 0x8B, ..] => Some("compressed with gzip; unpack it first"),
        [0xFF, 0xD8, 0xFF, ..] => Some("a JPEG, which does not keep exact values; use PNG or TIFF"),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32; save it as UTF-8"),
        _ => None,
    }
}

fn characters<'a>(bytes: &'a [u8], notes: &mut Notes) -> Option<Cow<'a, str>> {
    // No detector knows UTF-16 without its mark.
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let bytes = &bytes[mark..];
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    if text.is_some() || encoding != UTF_8 || bytes.contains(&0) {
        return text;
    }
    let encoding = guess(bytes);
    notes.add(format!("it is not UTF-8, so it was read as {}", encoding.name()));
    Some(encoding.decode_without_bom_handling(bytes).0)
}

/// The encoding of `bytes`, as a browser would guess it. Where they leave doubt, it is Western.
pub(crate) fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(Some(b"fr"), Utf8Detection::Allow)
}

/// The lines of `text` that are not blank, trimmed, with their numbers.
pub(crate) fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}
