//! Grids and points in text, as people and their programs save them.

mod esri;
mod labels;
mod moving_ai;
mod nested;
mod number;
pub(crate) mod points;
mod sheet;
mod table;

use anyhow::{Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub(crate) use number::Decimal;
pub(crate) use table::Separator;

use super::{Notes, raster::Raster, read::ReadOptions};

/// Reads the grid in `text`, which comes from [`decode`].
pub(super) fn read_grid(text: &str, options: &ReadOptions, notes: &mut Notes) -> Result<Raster> {
    if esri::recognises(text) {
        esri::read(text, options, notes)
    } else if moving_ai::recognises(text) {
        moving_ai::read(text, options)
    } else if nested::recognises(text) {
        nested::read(text, options, notes)
    } else {
        sheet::read(text, options, notes)
    }
}

/// A file's text, with every line ended by `\n` alone and in its place.
pub(crate) fn decode(bytes: &[u8], notes: &mut Notes) -> Result<String> {
    let foreign = match bytes {
        [b'P', b'K', 3, 4, ..] => {
            Some("a workbook or a zip archive; save the sheet as CSV, or unpack the archive")
        }
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Some("an Excel workbook; save the sheet as CSV"),
        [0x1F, 0x8B, ..] => Some("compressed with gzip; unpack it first"),
        [0xFF, 0xD8, 0xFF, ..] => Some("a JPEG, which does not keep exact values; use PNG or TIFF"),
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32; save it as UTF-8"),
        _ => None,
    };
    if let Some(what) = foreign {
        bail!("it is {what}");
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let text = match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
        Some(text) => text,
        None if encoding == UTF_8 && !bytes.contains(&0) => {
            notes.add("it is not UTF-8, so it was read as Windows-1252");
            WINDOWS_1252.decode_without_bom_handling(&bytes[mark..]).0
        }
        None => "\0".into(),
    };
    ensure!(
        !text.contains('\0'),
        "it has bytes that are not text, and is not a .npy, PNG, PGM or TIFF file"
    );

    // A Windows program that writes "\r\n" in text mode ends its lines with "\r\r\n".
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    let mut text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    if text.trim_start().starts_with("```") {
        notes.add("skipped the code fence around it");
        let lines =
            text.lines().map(|line| if line.trim_start().starts_with("```") { "" } else { line });
        text = lines.collect::<Vec<_>>().join("\n");
    }
    ensure!(!text.trim().is_empty(), "it is empty");
    Ok(text)
}

/// The lines of `text` that are not blank, trimmed, with their numbers.
fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}
