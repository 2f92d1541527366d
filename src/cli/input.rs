//! Opens the files that a command names.

use std::{
    cell::Cell,
    fs,
    io::{self, Read},
    num::NonZeroUsize,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, builder::BoolishValueParser};

use super::console::{self, name};
use crate::formats::{
    Notes,
    crs::Crs,
    raster::Raster,
    read::{Band, ReadOptions, read},
    text::{self, Decimal, Separator},
};

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub(super) struct InputFlags {
    /// The band of FILE to read, counted from 1 [default: 1]
    #[arg(long, value_name = "N")]
    band: Option<NonZeroUsize>,
    /// What separates a table's fields [default: found from the text]
    #[arg(long, value_name = "NAME")]
    separator: Option<Separator>,
    /// The decimal mark [default: found from the text]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// Whether a grid's first row holds labels [default: found from the text]
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = BoolishValueParser::new())]
    header: Option<bool>,
    /// Whether a grid's first column holds labels [default: found from the text]
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = BoolishValueParser::new())]
    index: Option<bool>,
    /// Refuse a file with more cells than this
    #[arg(long, value_name = "N", default_value = "2^30", value_parser = crate::server::parse_count)]
    max_file_cells: u64,
}

/// Reads a command's files.
pub(super) struct Reader<'a> {
    /// For every file, except that `band` is for the main one.
    pub(super) options: ReadOptions,
    /// The files that the command will write.
    outputs: Vec<&'a Path>,
    has_read_stdin: Cell<bool>,
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl<'a> Reader<'a> {
    pub(super) fn new(flags: &InputFlags, outputs: Vec<&'a Path>) -> Self {
        let &InputFlags { band, separator, decimal, header, index, max_file_cells } = flags;
        let options = ReadOptions {
            band: Band { number: band, flag: Some("--band") },
            separator,
            decimal,
            header,
            index,
            ..ReadOptions::new(max_file_cells)
        };
        Self { options, outputs, has_read_stdin: Cell::new(false) }
    }

    /// Gives a file's bytes to `parse`, and its name to the notes and errors.
    pub(super) fn open<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(Vec<u8>, &mut Notes) -> Result<T>,
    ) -> Result<T> {
        let bytes = self.bytes(path).with_context(|| format!("cannot read {}", name(path)))?;
        console::about(path, |notes| parse(bytes, notes))
    }

    fn bytes(&self, path: &Path) -> Result<Vec<u8>> {
        if is_stdin(path) {
            ensure!(!self.has_read_stdin.replace(true), "only one file can be -");
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes)?;
            return Ok(bytes);
        }
        let real = path.canonicalize().ok();
        ensure!(
            real.is_none() || self.outputs.iter().all(|output| output.canonicalize().ok() != real),
            "an output would replace it"
        );
        Ok(fs::read(path)?)
    }

    pub(super) fn raster(&self, path: &Path, options: &ReadOptions) -> Result<Raster> {
        self.open(path, |bytes, notes| {
            let mut raster = read(bytes, options, notes)?;
            if let Some(place) =
                raster.georeference.as_mut().filter(|place| place.crs == Crs::Unknown)
            {
                place.crs = sidecar(path).unwrap_or(Crs::Unknown);
            }
            Ok(raster)
        })
    }

    /// Reads a raster that must line up with `main`, which was read from `main_path`.
    pub(super) fn raster_over(
        &self,
        path: &Path,
        band: Band,
        main: &Raster,
        main_path: &Path,
    ) -> Result<Raster> {
        let raster = self.raster(path, &ReadOptions { band, ..self.options })?;
        main.check_lines_up(&raster)
            .with_context(|| format!("{} and {} do not line up", name(main_path), name(path)))?;
        Ok(raster)
    }
}

/// The coordinate system in the `.prj` file beside a raster.
fn sidecar(path: &Path) -> Option<Crs> {
    let bytes = ["prj", "PRJ"]
        .into_iter()
        .find_map(|extension| fs::read(path.with_extension(extension)).ok())?;
    let text = text::decode(&bytes, &mut Notes::default()).ok()?;
    text.contains('[').then(|| Crs::Wkt(text.lines().map(str::trim).collect()))
}
