//! Rasters that only GDAL reads. Each is refused with the command that converts it.

use std::path::Path;

/// A file in a form that is not read here.
#[derive(Debug, thiserror::Error)]
#[error("{what}")]
pub(super) struct Foreign {
    what: String,
    /// The command, up to where the file's name goes.
    tool: &'static str,
}

impl Foreign {
    const TRANSLATE: &str = "gdal_translate ";

    pub(super) fn new(what: impl Into<String>) -> Self {
        Self { what: what.into(), tool: Self::TRANSLATE }
    }

    pub(super) fn by(self, tool: &'static str) -> Self {
        Self { tool, ..self }
    }

    /// The format of a file that starts with `head`, if it is a known one that is not read.
    pub(super) fn of(head: &[u8], extension: &str) -> Option<Self> {
        /// Cells with no header, which could pass for anything, and GDAL's other usual formats.
        const EXTENSIONS: [&str; 18] = [
            "adf", "bil", "bip", "bmp", "bsq", "ecw", "ers", "flt", "gif", "grb", "grib2", "hdr",
            "hgt", "img", "jp2", "rst", "sdat", "webp",
        ];
        let holds = |text: &[u8]| head.windows(text.len()).any(|window| window == text);
        let it_is = |what: &str| Self::new(format!("it is {what}"));
        Some(match head {
            [b'P', b'K', 3, 4, ..] => it_is("a zip archive").by("gdal_translate /vsizip/"),
            [0x1F, 0x8B, ..] => it_is("compressed with gzip").by("gdal_translate /vsigzip/"),
            [b'C', b'D', b'F', 1 | 2 | 5, ..]
            | [0x89, b'H', b'D', b'F', ..]
            | [14, 3, 19, 1, ..] => it_is("NetCDF or HDF, whose variables gdalinfo lists"),
            [0xFF, 0xD8, 0xFF, ..] => it_is("a JPEG, which does not keep exact values"),
            [b'P', b'1' | b'3' | b'4' | b'6', b'\n', ..] => it_is("a PBM or PPM image"),
            _ if head.starts_with(b"SQLite format") => it_is("a GeoPackage"),
            _ if head.starts_with(b"DSAA") || head.starts_with(b"DSBB") => it_is("a Surfer grid"),
            _ if head.starts_with(b"[general]") => it_is("the header of a raster of R's"),
            _ if holds(b"<VRTDataset") => it_is("a VRT"),
            _ if EXTENSIONS.contains(&extension) => Self::unknown(),
            _ => return None,
        })
    }

    pub(super) fn unknown() -> Self {
        Self::new("it is not text, and not a GeoTIFF, PNG, PGM or .npy file")
    }

    /// The refusal of the file at `path`.
    pub(super) fn refusal(&self, path: &Path) -> anyhow::Error {
        let path = if path.as_os_str().is_empty() { Path::new("FILE") } else { path };
        let is_tiff = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("tif"));
        let converted = path.with_extension(if is_tiff { "converted.tif" } else { "tif" });
        let [from, to] = [path, &converted].map(shell_word);
        anyhow::anyhow!("{self}; convert it with: {}{from} {to}", self.tool)
    }
}

/// A file's name as a shell takes it.
pub(crate) fn shell_word(path: &Path) -> String {
    let name = path.to_string_lossy();
    match name.chars().all(|c| c.is_alphanumeric() || "/._-+:".contains(c)) {
        true => name.into(),
        false => format!("'{}'", name.replace('\'', r"'\''")),
    }
}
