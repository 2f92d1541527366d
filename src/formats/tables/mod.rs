//! Tables of places, and small tables of numbers, in any format. That is told by the content and
//! never by the name. Nothing here knows a grid: coordinates are given as the file states them.

mod archive;
mod columns;
mod coordinates;
mod degrees;
mod delimited;
mod geopackage;
mod json;
mod kml;
pub(crate) mod lookup;
mod places;
mod reading;
mod shapefile;
mod shapes;
#[cfg(test)]
mod tests;
mod workbook;

use anyhow::{Context, Result, bail, ensure};

use self::archive::{Archive, contains};
pub(crate) use self::{places::Places, reading::Reading};
pub(crate) use super::text::headings::Axes;
use super::{
    Notes, memory,
    options::{ReadOptions, Separator},
    source::{Sidecars, Source},
    text::decode,
};

/// A file of places may have this many bytes, and so may all that an archive unpacks to.
const MAX_BYTES: usize = 1 << 30;
/// What a byte of the file takes at most, as text and as a table beside it.
const HELD_BYTES: usize = 5;

pub(crate) fn read(
    source: Source,
    sidecars: Sidecars,
    reading: &Reading,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Places> {
    let (bytes, conversion) = (bytes_of(source)?, reading::conversion(sidecars.path));
    let mut places = match archive::recognises(&bytes) && !workbook::recognises(&bytes) {
        true => read_archive(&bytes, reading, options, notes)?,
        false => read_file(bytes, sidecars, reading, options, notes)?,
    };
    ensure!(places.len() > 0, places::NONE_LISTED);
    places.set_aside_impossible();
    places.conversion = conversion;
    Ok(places)
}

/// Whether `source` shows that it holds places or shapes, and not a grid.
pub(crate) fn recognises(source: &Source, options: &ReadOptions) -> Result<bool> {
    let top = source.head(1 << 16)?;
    let has = |marks: &[&str]| marks.iter().any(|mark| contains(&top, mark));
    if geopackage::recognises(&top) {
        return Ok(!has(&["tile_data"]));
    } else if archive::recognises(&top) {
        return Ok(!has(&[".tif", ".TIF", ".asc", ".img", ".bil", ".hgt", ".npy"]));
    } else if shapefile::recognises(&top) || workbook::recognises(&top) {
        return Ok(true);
    }
    let Ok(text) = decode(&top, &mut Notes::default()) else { return Ok(false) };
    if json::recognises(&text) {
        // A grid may be the one member of an object.
        return Ok(text.matches('{').count() > 1
            || text.contains("\"coordinates\"")
            || text.trim_start().starts_with('['));
    }
    Ok(kml::recognises(&text) || delimited::recognises(&text, options))
}

fn bytes_of(source: Source) -> Result<Vec<u8>> {
    ensure!(source.len() <= MAX_BYTES, "it is past the limit of 1 GiB for a table");
    memory::check(HELD_BYTES * source.len(), None)?;
    source.into_bytes()
}

fn read_file(
    bytes: Vec<u8>,
    sidecars: Sidecars,
    reading: &Reading,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Places> {
    if shapefile::recognises(&bytes) {
        return shapefile::read(&bytes, sidecars, notes);
    }
    if geopackage::recognises(&bytes) {
        return geopackage::read(bytes, sidecars, reading);
    }
    if workbook::recognises(&bytes) {
        let options = ReadOptions { separator: Some(Separator::Tab), ..*options };
        let holds_places = |text: &str| delimited::recognises(text, &options);
        let text = workbook::sheet(&bytes, reading, holds_places, notes)?;
        let mut places = delimited::read(&text, reading, &options, notes)?;
        places.counted_in = "row";
        return Ok(places);
    }
    ensure!(sidecars.extension() != "dbf", "it is a shapefile's table; give the .shp file");
    let to_geojson = || reading::conversion(sidecars.path);
    if is_foreign(&bytes) {
        bail!("places are not read from its format; {}", to_geojson());
    }
    let text = decode(&bytes, notes)?;
    drop(bytes);
    if json::recognises(&text) {
        json::read(&text, sidecars, reading, options, notes)
    } else if kml::recognises(&text) {
        kml::read(&text)
    } else if text.trim_start().starts_with("<?xml") {
        bail!("it is XML, but not KML or GPX; {}", to_geojson())
    } else {
        delimited::read(&text, reading, options, notes)
    }
}

/// FlatGeobuf, Parquet, Arrow, and OpenStreetMap's PBF.
fn is_foreign(bytes: &[u8]) -> bool {
    [&b"fgb"[..], b"PAR1", b"ARROW1"].iter().any(|magic| bytes.starts_with(magic))
        || bytes.get(6..15) == Some(b"OSMHeader")
}

/// Reads the one file of a zip archive that holds places, with those beside it.
fn read_archive(
    bytes: &[u8],
    reading: &Reading,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Places> {
    const MAPS: [&str; 5] = ["shp", "kml", "gpkg", "geojson", "gpx"];
    const TABLES: [&str; 7] = ["csv", "tsv", "txt", "json", "xlsx", "xls", "ods"];
    let archive = Archive::open(bytes, MAX_BYTES)?;
    let mut names = archive.names_ending_in(&MAPS);
    if names.is_empty() || reading.layer.is_some() {
        for name in archive.names_ending_in(&TABLES) {
            if recognises(&Source::Bytes(archive.head(name, 1 << 16)?), options)? {
                names.push(name);
            }
        }
    }
    ensure!(!names.is_empty(), "the archive holds no shapefile, KML or other file of places");
    let name = names[reading.choose("file", &names)?];
    // The layer has been spent on the file, unless there was no other.
    let reading = Reading { layer: reading.layer.filter(|_| names.len() == 1), ..*reading };
    let sidecars = Sidecars { path: name.as_ref(), read: &|path| archive.read(path) };
    let bytes = bytes_of(Source::Bytes(archive.read(sidecars.path)?.unwrap_or_default()))?;
    read_file(bytes, sidecars, &reading, options, notes)
        .with_context(|| format!("in {}", super::quoted(name)))
}
