//! The files beside a raster that readers take to be about it.

use std::path::{Path, PathBuf};

use super::format::Format;

/// Statistics, overviews and masks, named by adding to the whole name. They have one owner.
const APPENDED: [&str; 5] = ["aux.xml", "ovr", "ovr.aux.xml", "msk", "msk.ovr"];
/// What has its coordinate system in a `.prj` file: shapefiles, bare grids, and images that are
/// placed by a world file.
const PRJ_OWNERS: [&str; 10] =
    ["shp", "asc", "bil", "flt", "grd", "tfw", "tifw", "pgw", "jgw", "wld"];
const IMAGES: [&str; 7] = ["tif", "tiff", "png", "pgm", "jpg", "img", "asc"];

/// Those of `path`'s side files that are there, and would describe a new file of its name wrongly.
pub(super) fn stale(path: &Path) -> Vec<PathBuf> {
    let format = Format::of(path);
    // These are named for the stem, so without the file they are another's, or the user's own.
    let own: &[&str] = match format {
        Some(Format::Esri) => &["prj"],
        Some(Format::GeoTiff) if path.exists() => &["tfw", "tifw", "wld", "prj", "aux", "rrd"],
        Some(Format::Png) if path.exists() => &["pgw", "pngw", "wld"],
        _ => &[],
    };
    let is_shared = |side: &str| {
        let owners: &[&str] = match side {
            "prj" => &PRJ_OWNERS,
            "wld" | "aux" | "rrd" => &IMAGES,
            _ => &[],
        };
        sibling(path, owners.iter().filter(|owner| !own.contains(owner))).is_some()
    };
    let appended = APPENDED.iter().flat_map(|side| in_either_case(side));
    let replacing =
        own.iter().filter(|side| !is_shared(side)).flat_map(|side| in_either_case(side));
    (appended.map(|side| path.with_added_extension(side)))
        .chain(replacing.map(|side| path.with_extension(side)))
        .filter(|side| side.is_file())
        .collect()
}

/// The `.prj` file that goes with `path`, if that is an Esri ASCII grid.
pub(super) fn prj(path: &Path) -> Option<PathBuf> {
    (Format::of(path) == Some(Format::Esri)).then(|| path.with_extension("prj"))
}

/// Another file whose `.prj` file has the same name as `path`'s.
pub(super) fn sharing_prj(path: &Path) -> Option<PathBuf> {
    sibling(path, PRJ_OWNERS.iter())
}

/// A file that differs from `path` only in having one of `extensions`.
fn sibling<'a>(path: &Path, extensions: impl Iterator<Item = &'a &'a str>) -> Option<PathBuf> {
    let own = path.extension().unwrap_or_default();
    let others = extensions.filter(|other| !own.eq_ignore_ascii_case(other));
    let names = others.flat_map(|other| in_either_case(other));
    names.map(|other| path.with_extension(other)).find(|other| other.is_file())
}

fn in_either_case(extension: &str) -> [String; 2] {
    [extension.to_owned(), extension.to_uppercase()]
}
