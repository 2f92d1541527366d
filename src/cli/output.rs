//! Where an answer goes: standard output, and files that appear only if the command succeeds.

use std::{
    cell::Cell,
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::Context;
use clap::builder::{PathBufValueParser, TypedValueParser};

use super::{console, failure::Failure, signals::interruption};
use crate::{
    formats::{
        georeference::{Georeference, ToDegrees},
        write::{self, Format, Layer, Sink, Staging},
    },
    grid::Shape,
};

pub(super) struct Output {
    pub(super) files: Staging,
    is_closed: Rc<Cell<bool>>,
}

impl Output {
    /// Runs `command`, and gives its files their names if it succeeds.
    pub(super) async fn deliver(
        command: impl AsyncFnOnce(&Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let output = Self { files: Staging::default(), is_closed: Rc::default() };
        let (files, signal) = (output.files.clone(), interruption()?);
        // On a thread of the runtime's, so that it works while this one waits for input or output.
        tokio::spawn(async move {
            let number = signal.await;
            let _no_more_files = files.discard();
            std::process::exit(128 + number);
        });
        let outcome = command(&output).await.and_then(|()| Ok(output.files.commit()?));
        output.files.discard();
        outcome
    }

    /// Starts the grid file `path`.
    pub(super) fn grid(&self, path: &Path, layer: Layer) -> anyhow::Result<Box<dyn Sink>> {
        console::about(path, |notes| write::create(path, layer, &self.files, notes))
    }

    /// Standard output. Flush it to learn whether it could be written.
    pub(super) fn stdout(&self) -> BufWriter<Stdout> {
        BufWriter::new(Stdout { is_closed: self.is_closed.clone() })
    }

    /// Whether the pipe has closed and no file waits for the rest of the answer.
    pub(super) fn is_unwanted(&self) -> bool {
        self.is_closed.get() && self.files.is_empty()
    }
}

/// Standard output, on which a closed pipe is no error.
pub(super) struct Stdout {
    is_closed: Rc<Cell<bool>>,
}

impl Stdout {
    fn attempt(&self, action: impl FnOnce(io::Stdout) -> io::Result<()>) -> io::Result<()> {
        if self.is_closed.get() {
            return Ok(());
        }
        match action(io::stdout()) {
            Ok(()) => Ok(()),
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                self.is_closed.set(true);
                Ok(())
            }
            Err(error) => {
                let message = format!("cannot write to standard output: {error}");
                Err(io::Error::new(error.kind(), message))
            }
        }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|mut out| out.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|mut out| out.flush())
    }
}

/// The degrees of the cells of a grid at `place`, which the GeoJSON file `path` cannot do without.
pub(super) fn degrees_for_geojson(
    path: &Path,
    place: Option<&Georeference>,
    shape: Shape,
) -> anyhow::Result<ToDegrees> {
    console::about(path, |notes| {
        let place = place.context("the grid has no place on the map, and no coordinate system");
        let to_degrees = place.and_then(|place| place.cell_to_degrees(shape, notes));
        to_degrees.context("GeoJSON is in longitude and latitude, so write a CSV")
    })
}

/// A flag's parser for the name of a file in a format that is `allowed`, which `expected` lists.
fn file_in(
    allowed: fn(Format) -> bool,
    expected: &'static str,
) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| match Format::of(&path) {
        Some(format) if allowed(format) => Ok(path),
        _ => Err(format!("the name must end in {expected}")),
    })
}

pub(super) fn grid_file() -> impl TypedValueParser<Value = PathBuf> {
    file_in(
        |format| !matches!(format, Format::Png | Format::GeoJson),
        ".csv, .tsv, .json, .npy, .asc or .tif",
    )
}

pub(super) fn table_file() -> impl TypedValueParser<Value = PathBuf> {
    file_in(|format| matches!(format, Format::Delimited(_) | Format::Json), ".csv, .tsv or .json")
}

pub(super) fn map_table_file() -> impl TypedValueParser<Value = PathBuf> {
    let is_table = |format| matches!(format, Format::Delimited(_) | Format::Json | Format::GeoJson);
    file_in(is_table, ".csv, .tsv, .json or .geojson")
}

pub(super) fn picture_file() -> impl TypedValueParser<Value = PathBuf> {
    file_in(|format| format == Format::Png, ".png")
}
