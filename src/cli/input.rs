//! Opens the files that a command names.

use std::{
    cell::Cell,
    io::{self, ErrorKind},
    num::NonZeroUsize,
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches, builder::BoolishValueParser};

use super::console::{self, is_stdin, name};
use crate::formats::{
    Notes,
    lookup::{self, Column, Record},
    memory::TooLarge,
    options::{Band, Decimal, ReadOptions, Separator, Setting},
    places::{self, Columns, Places},
    raster::Raster,
    read::read,
    source::{Sidecars, Source},
    text,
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
    #[command(flatten)]
    budget: Budget,
}

/// The `--memory-budget` that a command has for its service, which also bounds a grid in text.
struct Budget(Option<u64>);

impl Args for Budget {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl FromArgMatches for Budget {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.try_get_one("memory_budget").ok().flatten().copied()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|budget| *self = budget)
    }
}

/// What a file holds that may hold either.
pub(super) enum Content {
    Raster(Raster),
    Places(Places),
}

/// Reads a command's files.
pub(super) struct Reader<'a> {
    /// For every file, except that `band` is for the main one.
    pub(super) options: ReadOptions,
    /// The files that the command will write.
    outputs: Vec<&'a Path>,
    has_read_stdin: Cell<bool>,
}

/// The name of a server's grid, if `path` is like `name:land`.
pub(super) fn named_grid(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("name:").filter(|_| !path.exists())
}

impl<'a> Reader<'a> {
    pub(super) fn new(flags: &InputFlags, outputs: Vec<&'a Path>) -> Self {
        let &InputFlags { band, separator, decimal, header, index, max_file_cells, .. } = flags;
        let options = ReadOptions {
            band: Band { number: band, flag: Some("--band") },
            separator,
            decimal,
            header,
            index,
            memory_budget: flags.budget.0,
            ..ReadOptions::new(max_file_cells)
        };
        Self { options, outputs, has_read_stdin: Cell::new(false) }
    }

    pub(super) fn for_files(flags: &InputFlags, _files: &crate::formats::write::Staging) -> Self {
        Self::new(flags, Vec::new())
    }

    /// Gives a file and those beside it to `parse`, and its name to the notes and errors.
    fn with_file<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(Source, Sidecars, &mut Notes) -> Result<T>,
    ) -> Result<T> {
        let source = self.source(path).with_context(|| format!("cannot read {}", name(path)))?;
        let read = |path: &Path| {
            self.sidecar(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let sidecars =
            if is_stdin(path) { Sidecars::none() } else { Sidecars { path, read: &read } };
        console::about(path, |notes| {
            parse(source, sidecars, notes).map_err(|error| match error.is::<TooLarge>() {
                true => error,
                false => anyhow::anyhow!(with_flags(&format!("{error:#}"))),
            })
        })
    }

    fn source(&self, path: &Path) -> Result<Source> {
        if is_stdin(path) {
            ensure!(!self.has_read_stdin.replace(true), "only one file can be -");
            return Ok(Source::drain(io::stdin())?);
        }
        if named_grid(path).is_some() {
            bail!("a server's named grid needs --server, and a flag that takes one; give a file");
        }
        self.check_not_output(path)?;
        Ok(Source::open(path)?)
    }

    /// Only a plain file is one, since a device or a pipe may have no end.
    fn sidecar(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        if !path.is_file() {
            return Ok(None);
        }
        self.check_not_output(path)?;
        match Source::open(path) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                console::tell(&format!("warning: {} was ignored: {error}", path.display()));
                Ok(None)
            }
            source => source?.into_bytes().map(Some),
        }
    }

    fn check_not_output(&self, path: &Path) -> Result<()> {
        let real = path.canonicalize().ok();
        ensure!(
            real.is_none() || self.outputs.iter().all(|output| output.canonicalize().ok() != real),
            "an output would replace it"
        );
        Ok(())
    }

    pub(super) fn raster(&self, path: &Path, options: &ReadOptions) -> Result<Raster> {
        self.with_file(path, |source, sidecars, notes| read(source, sidecars, options, notes))
    }

    pub(super) fn places(&self, path: &Path, columns: &Columns) -> Result<Places> {
        self.with_file(path, |source, sidecars, notes| {
            places::read(source, sidecars, columns, &self.options, notes)
        })
    }

    /// Places if the file shows that it holds them, and otherwise a raster.
    pub(super) fn raster_or_places(
        &self,
        path: &Path,
        options: &ReadOptions,
        columns: &Columns,
    ) -> Result<Content> {
        self.with_file(path, |source, sidecars, notes| {
            if places::recognises(&source, options)? {
                return places::read(source, sidecars, columns, options, notes)
                    .map(Content::Places);
            }
            read(source, sidecars, options, notes).map(Content::Raster)
        })
    }

    /// Reads a small table by the names of its `columns`.
    pub(super) fn lookup(&self, path: &Path, columns: &[Column]) -> Result<Vec<Record>> {
        self.with_file(path, |source, _, notes| {
            lookup::read(
                &text::decode(&source.into_bytes()?, notes)?,
                columns,
                &self.options,
                notes,
            )
        })
    }
}

/// Refuses two rasters, each with its file, whose cells are not the same.
pub(super) fn check_line_up(one: (&Path, &Raster), other: (&Path, &Raster)) -> Result<()> {
    let names = || format!("{} and {} do not line up", name(one.0), name(other.0));
    one.1.check_lines_up(other.1).with_context(names)
}

/// A reader's `message`, with the flag for each setting that it points to.
fn with_flags(message: &str) -> String {
    let flags = [
        (Setting::Band, "--band"),
        (Setting::Crs, "--crs"),
        (Setting::Decimal, "--decimal"),
        (Setting::Header, "--header"),
        (Setting::Headings, "--place-columns"),
        (Setting::Index, "--index"),
        (Setting::Layer, "--layer"),
        (Setting::MaxCells, "--max-file-cells"),
        (Setting::MemoryBudget, "--memory-budget"),
        (Setting::Separator, "--separator"),
    ];
    flags.iter().fold(message.into(), |text, (mark, flag)| text.replace(&mark.to_string(), flag))
}
