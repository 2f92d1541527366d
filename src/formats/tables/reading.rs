//! What the user has said of a table, and how a refusal asks for more.

use std::path::Path;

use anyhow::{Result, bail};

use crate::formats::{
    counted, options::Setting, printable, quoted, shortened, text::headings::Axes,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading<'a> {
    /// Which coordinates to take from a table that has several pairs.
    pub(crate) preference: [Axes; 3],
    /// In place of the table's own, unless empty.
    pub(crate) headings: &'a [String],
    /// The sheet of a workbook, the layer of a GeoPackage, the file of an archive or a list in JSON.
    pub(crate) layer: Option<&'a str>,
}

impl Default for Reading<'_> {
    fn default() -> Self {
        Self { preference: Axes::ON_THE_GLOBE, headings: &[], layer: None }
    }
}

impl Reading<'_> {
    /// Which of the `names` of a file's parts to read. There is at least one.
    pub(super) fn choose(&self, noun: &str, names: &[impl AsRef<str>]) -> Result<usize> {
        let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        if names.len() == 1 {
            return Ok(0);
        }
        let (all, setting) = (shortened(&names.join(", "), 200), Setting::Layer);
        let Some(asked) = self.layer else {
            bail!("it has {}: {all}; pick one with {setting}", counted(names.len(), noun));
        };
        let is_alike = |name: &&str| {
            let stem = Path::new(name).file_stem().unwrap_or_default();
            name.eq_ignore_ascii_case(asked) || stem.eq_ignore_ascii_case(asked)
        };
        let alike: Vec<_> = (0..names.len()).filter(|&at| is_alike(&names[at])).collect();
        match (names.iter().position(|&name| name == asked), &alike[..]) {
            (Some(index), _) | (None, &[index]) => Ok(index),
            _ => bail!("it has no {noun} {}, only: {all}", quoted(asked)),
        }
    }
}

/// The command that makes a file of places one that is read.
pub(super) fn conversion(path: &Path) -> String {
    let path = printable(&path.to_string_lossy()).replace('\'', r"'\''");
    format!("convert it with: ogr2ogr -t_srs EPSG:4326 places.geojson '{path}'")
}
