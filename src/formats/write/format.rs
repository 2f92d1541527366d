//! The format that the name of a file to write asks for.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// With this separator.
    Delimited(u8),
    Json,
    GeoJson,
    Npy,
    Esri,
    GeoTiff,
    Png,
}

impl Format {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
            "csv" => Self::Delimited(b','),
            "tsv" => Self::Delimited(b'\t'),
            "json" => Self::Json,
            "geojson" => Self::GeoJson,
            "npy" => Self::Npy,
            "asc" => Self::Esri,
            "tif" | "tiff" => Self::GeoTiff,
            "png" => Self::Png,
            _ => return None,
        })
    }
}
