//! Tables of places, in any format, which is told by the content and never by the name.
//!
//! Each format gives [`features::Features`], and those become [`Places`] in one way.

mod features;
mod json;
mod kml;
mod list;
mod one_column;
mod shapefile;
mod table;

use anyhow::Result;

pub(crate) use list::{Columns, Place, Places, Placing};

pub(crate) use super::text::headings::Axes;
use super::{
    Notes, memory,
    options::ReadOptions,
    source::{Sidecars, Source},
    text::{decode, headings::Headings},
};

pub(crate) fn read(
    source: Source,
    sidecars: Sidecars,
    columns: &Columns,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Places> {
    /// What a byte of the file may take while it is held as rows or as a tree.
    const HELD_BYTES: usize = 12;
    memory::check(HELD_BYTES * source.len(), None)?;
    let bytes = source.into_bytes()?;
    if shapefile::recognises(&bytes) {
        return shapefile::read(&bytes, sidecars, columns, notes)?.into_places(columns, notes);
    }
    let text = decode(&bytes, notes)?;
    let features = if json::recognises(&text) {
        json::read(&text, columns)?
    } else if kml::recognises(&text) {
        kml::read(&text)?
    } else {
        let mut found = Notes::default();
        let in_two = table::read(&text, columns, options, &mut found);
        match in_two.is_err().then(|| one_column::find(&text, options)).flatten() {
            Some(first) if Headings::at_top_of(&text, options).is_none() => {
                one_column::read(&text, first, columns, options, notes)?
            }
            _ => {
                found.iter().for_each(|note| notes.add(note));
                in_two?
            }
        }
    };
    features.into_places(columns, notes)
}

/// Whether `source` shows that it holds places, and not a grid.
pub(crate) fn recognises(source: &Source, options: &ReadOptions) -> Result<bool> {
    let mut top = source.head(1 << 16)?;
    if shapefile::recognises(&top) {
        return Ok(true);
    }
    if top.len() < source.len() {
        // Not within a character, in UTF-8 or UTF-16.
        top.truncate(top.iter().rposition(|&byte| byte == b',' || byte == b'\n').unwrap_or(0) & !1);
    }
    let Ok(text) = decode(&top, &mut Notes::default()) else { return Ok(false) };
    if json::recognises(&text) {
        // A grid may be the one member of an object.
        return Ok(text.matches('{').count() > 1
            || text.contains("\"coordinates\"")
            || text.trim_start().starts_with('['));
    }
    Ok(kml::recognises(&text)
        || Headings::at_top_of(&text, options).is_some()
        || one_column::find(&text, options).is_some_and(|found| found.is_plain()))
}
