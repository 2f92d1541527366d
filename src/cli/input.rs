//! Opens the files that a command names, as the user has said that they are to be read.

use std::{
    cell::Cell,
    io,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches, builder::BoolishValueParser};

use super::{
    classes::Values,
    console::{self, is_stdin, name},
};
use crate::formats::{
    Notes,
    crs::Crs,
    memory::TooLarge,
    options::{Band, Decimal, ReadOptions, Separator, Setting},
    raster::Raster,
    read::{read, shell_word},
    source::{Sidecars, Source},
    tables::{
        self, Places, Reading,
        lookup::{self, Column, Lookup},
    },
    write::Staging,
};

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub(super) struct InputFlags {
    /// The band to read, counted from 1: of the first raster, or of FILE
    #[arg(long, value_name = "[FILE=]N", value_parser = for_file(str::parse::<NonZeroUsize>))]
    band: Vec<ForFile<NonZeroUsize>>,
    /// More values that mark no data, such as -9999 or ..0, or none: in every raster, or in FILE
    #[arg(long, value_name = "[FILE=]VALUES", allow_hyphen_values = true)]
    #[arg(value_parser = for_file(parse_nodata))]
    nodata: Vec<ForFile<Values>>,
    /// The coordinate system of files that state none, or of FILE whatever it states: a name such
    /// as EPSG:3857, or degrees, metres or feet
    #[arg(long, value_name = "[FILE=]SYSTEM", value_parser = for_file(parse_crs))]
    crs: Vec<ForFile<Crs>>,
    /// The sheet, layer or member to read of a workbook, a GeoPackage or an archive
    #[arg(long, value_name = "[FILE=]NAME", value_parser = for_file(str::parse::<String>))]
    layer: Vec<ForFile<String>>,
    /// What separates a table's fields [default: found from the text]
    #[arg(long, value_name = "NAME")]
    separator: Option<Separator>,
    /// The decimal mark [default: found from the text]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// Whether a grid's first row holds labels [default: found from the text]
    #[arg(long, value_name = "[FILE=]yes|no", value_parser = for_file(parse_yes))]
    header: Vec<ForFile<bool>>,
    /// Whether a grid's first column holds labels [default: found from the text]
    #[arg(long, value_name = "[FILE=]yes|no", value_parser = for_file(parse_yes))]
    index: Vec<ForFile<bool>>,
    /// Refuse a file with more cells than this
    #[arg(long, value_name = "N", default_value = "2^30")]
    #[arg(value_parser = crate::server::parse_count)]
    max_file_cells: u64,
    #[command(flatten)]
    budget: Budget,
}

/// A flag's value, which may be for one file alone.
#[derive(Clone)]
struct ForFile<T> {
    file: Option<PathBuf>,
    value: T,
}

fn for_file<T, E: ToString>(
    parse: impl Fn(&str) -> Result<T, E> + Clone,
) -> impl Fn(&str) -> Result<ForFile<T>, String> + Clone {
    move |text| {
        // A PROJ string and well-known text have such signs of their own.
        let is_system = text.starts_with('+') || text.contains("[\"");
        let named =
            text.match_indices('=').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
        let (file, value) = match named.clone().find(|(file, _)| file.exists() || is_stdin(file)) {
            Some((file, value)) => (Some(file.into()), value),
            None if is_system || !text.contains('=') => (None, text),
            None => return Err("there is no such file".into()),
        };
        Ok(ForFile { file, value: parse(value).map_err(|error| error.to_string())? })
    }
}

/// The last of the `values` that is for the file `path` alone, or with no path for any file.
fn only_for<'a, T>(values: &'a [ForFile<T>], path: Option<&Path>) -> Option<&'a T> {
    let is_for = |it: &&ForFile<T>| match (it.file.as_deref(), path) {
        (Some(file), Some(path)) if file != path => {
            same_file::is_same_file(file, path).unwrap_or(false)
        }
        (file, path) => file == path,
    };
    values.iter().rfind(is_for).map(|it| &it.value)
}

fn applying_to<'a, T>(values: &'a [ForFile<T>], path: &Path) -> Option<&'a T> {
    only_for(values, Some(path)).or_else(|| only_for(values, None))
}

fn parse_yes(text: &str) -> Result<bool, &'static str> {
    let parser = BoolishValueParser::new();
    clap::builder::TypedValueParser::parse_ref(&parser, &Command::new(""), None, text.as_ref())
        .or(Err("expected yes or no"))
}

fn parse_nodata(text: &str) -> Result<Values, String> {
    if text.eq_ignore_ascii_case("none") { Ok(Values::default()) } else { text.parse() }
}

fn parse_crs(text: &str) -> Result<Crs> {
    let local = |unit: &str| Crs::Wkt(format!("LOCAL_CS[\"Local\",UNIT[{unit}]]"));
    Ok(match &*text.to_lowercase() {
        "degrees" => Crs::wgs_84(),
        "metres" | "meters" => local("\"metre\",1"),
        "feet" => local("\"foot\",0.3048"),
        code if code.parse::<u32>().is_ok() => Crs::parse(&format!("EPSG:{code}"))?,
        _ => Crs::parse(text)?,
    })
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

/// Reads a command's files, and refuses any that it will write.
pub(super) struct Reader<'a> {
    flags: &'a InputFlags,
    /// For every file, except that `band` is for the first raster.
    pub(super) options: ReadOptions,
    files: Staging,
    /// What follows the refusal of a table of places as a grid.
    pub(super) places_advice: &'static str,
    has_read_stdin: Cell<bool>,
}

/// The name of a server's grid, if `path` is like `name:land`.
pub(super) fn named_grid(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix("name:").filter(|_| !path.exists())
}

impl<'a> Reader<'a> {
    pub(super) fn for_files(flags: &'a InputFlags, files: &Staging) -> Self {
        let options = ReadOptions {
            band: Band { number: only_for(&flags.band, None).copied(), is_shared: false },
            separator: flags.separator,
            decimal: flags.decimal,
            memory_budget: flags.budget.0,
            ..ReadOptions::new(flags.max_file_cells)
        };
        let has_read_stdin = Cell::new(false);
        Self { flags, options, files: files.clone(), places_advice: "", has_read_stdin }
    }

    /// Whether the user has said what marks no data in a file.
    pub(super) fn has_nodata(&self, path: &Path) -> bool {
        applying_to(&self.flags.nodata, path).is_some()
    }

    /// Whether the user has named the coordinate system of this very file.
    pub(super) fn has_own_crs(&self, path: &Path) -> bool {
        only_for(&self.flags.crs, Some(path)).is_some()
    }

    /// Gives a file and those beside it to `parse`, and its name to the notes and errors.
    /// `headings_flag` is how the user can name its columns.
    fn with_file<T>(
        &self,
        path: &Path,
        headings_flag: &str,
        parse: impl FnOnce(Source, Sidecars, &mut Notes) -> Result<T>,
    ) -> Result<T> {
        let source = self.source(path).with_context(|| format!("cannot read {}", name(path)))?;
        let read = |path: &Path| {
            self.sidecar(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let sidecars =
            if is_stdin(path) { Sidecars::none() } else { Sidecars { path, read: &read } };
        let reword = |text: &str| self.with_flags(text, path, headings_flag);
        console::about(path, |notes| {
            let mut found = Notes::default();
            let outcome = parse(source, sidecars, &mut found);
            found.iter().for_each(|note| notes.add(reword(note)));
            outcome.map_err(|error| match reword(&format!("{error:#}")) {
                message if error.is::<TooLarge>() => TooLarge(message).into(),
                message => anyhow!(message),
            })
        })
    }

    /// A reader's `message` on the file `path`, with a flag for each setting that it points to.
    fn with_flags(&self, message: &str, path: &Path, headings_flag: &str) -> String {
        let file = shell_word(path);
        let flags = [
            (Setting::Band, &*format!("--band {file}=1")),
            (Setting::Crs, "--crs"),
            (Setting::Decimal, "--decimal"),
            (Setting::Header, "--header"),
            (Setting::Headings, headings_flag),
            (Setting::Index, "--index"),
            (Setting::Layer, &format!("--layer {file}=NAME")),
            (Setting::MaxCells, "--max-file-cells"),
            (Setting::MemoryBudget, "--memory-budget"),
            (Setting::Places, self.places_advice),
            (Setting::Separator, "--separator"),
        ];
        flags
            .iter()
            .fold(message.into(), |text, (mark, flag)| text.replace(&mark.to_string(), flag))
    }

    fn source(&self, path: &Path) -> Result<Source> {
        if is_stdin(path) {
            ensure!(!self.has_read_stdin.replace(true), "only one file can be -");
            self.files.note_stdin()?;
            return Source::drain(io::stdin());
        }
        if named_grid(path).is_some() {
            bail!("a server's named grid needs --server, and a flag that takes one; give a file");
        }
        self.files.note_input(path)?;
        Source::open(path)
    }

    /// Only a plain file is one, since a device or a pipe may have no end.
    fn sidecar(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        if !path.is_file() {
            return Ok(None);
        }
        self.files.note_input(path)?;
        Source::open(path)?.into_bytes().map(Some)
    }

    /// `options`, with what the user has said of the file `path` alone.
    fn options_for(&self, path: &Path, options: &ReadOptions) -> ReadOptions {
        let InputFlags { band, header, index, crs, .. } = self.flags;
        let own_band = only_for(band, Some(path)).copied();
        ReadOptions {
            band: own_band.map_or(options.band, |it| Band { number: Some(it), is_shared: false }),
            header: applying_to(header, path).copied(),
            index: applying_to(index, path).copied(),
            has_crs: applying_to(crs, path).is_some(),
            ..*options
        }
    }

    /// The user's system for the file `path`, where that counts. One that is for any file does not
    /// if the file `states` its own.
    fn crs(&self, path: &Path, states: bool) -> Option<Crs> {
        applying_to(&self.flags.crs, path).filter(|_| !states || self.has_own_crs(path)).cloned()
    }

    fn finish_raster(&self, mut raster: Raster, path: &Path) -> Result<Raster> {
        if let Some(place) = &mut raster.georeference
            && let Some(crs) = self.crs(path, place.crs != Crs::Unknown)
        {
            place.crs = crs;
        }
        let Some(marks) = applying_to(&self.flags.nodata, path) else { return Ok(raster) };
        let marks = marks.in_raster(&raster);
        raster.without(|value| marks.contains(Some(value)))
    }

    fn finish_places(&self, mut places: Places, path: &Path) -> Places {
        let states = places.crs != Crs::Unknown || places.axes != tables::Axes::Map;
        if let Some(crs) = self.crs(path, states).filter(|_| places.axes != tables::Axes::Cells) {
            (places.crs, places.axes) = (crs, tables::Axes::Map);
        }
        places
    }

    pub(super) fn raster(&self, path: &Path, options: &ReadOptions) -> Result<Raster> {
        self.with_file(path, "", |source, sidecars, notes| {
            self.finish_raster(
                read(source, sidecars, &self.options_for(path, options), notes)?,
                path,
            )
        })
    }

    /// Places, or with the `options` for one a raster, unless the file shows that it holds places.
    pub(super) fn content(
        &self,
        path: &Path,
        (reading, headings_flag): (Reading, &str),
        options: Option<&ReadOptions>,
    ) -> Result<Content> {
        let layer = applying_to(&self.flags.layer, path).map(String::as_str);
        let (reading, may_be_raster) = (Reading { layer, ..reading }, options.is_some());
        let options = self.options_for(path, options.unwrap_or(&self.options));
        self.with_file(path, headings_flag, |source, sidecars, notes| {
            if may_be_raster && !tables::recognises(&source, &options)? {
                let raster = read(source, sidecars, &options, notes)?;
                return self.finish_raster(raster, path).map(Content::Raster);
            }
            let places = tables::read(source, sidecars, &reading, &options, notes)?;
            Ok(Content::Places(self.finish_places(places, path)))
        })
    }

    /// Reads a small table by the names of its `columns`.
    pub(super) fn lookup(&self, path: &Path, columns: &[Column]) -> Result<Lookup> {
        let layer = applying_to(&self.flags.layer, path).map(String::as_str);
        self.with_file(path, "a header", |source, _, notes| {
            lookup::read(
                source,
                columns,
                &Reading { layer, ..Reading::default() },
                &self.options,
                notes,
            )
        })
    }
}
