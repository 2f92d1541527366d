//! `gridsolve serve`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::{
    failure::Failure,
    input::{InputFlags, Reader},
    map::held,
};
use crate::{
    formats::write::Staging,
    server::{self, NamedGrid, Settings},
};

pub(super) const EXAMPLES: &str = "\
Examples:
  gridsolve serve
  gridsolve serve --grid land=friction.tif --grid people=population.tif
  gridsolve serve --listen 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem --token-file tokens";

#[derive(Args)]
pub(super) struct Flags {
    /// Read FILE at the start, as a grid that requests can name. Repeat it or use commas for
    /// several
    #[arg(long, env = "GRIDSOLVE_GRID", value_name = "NAME=FILE", value_parser = parse_grids)]
    grid: Vec<NamedFiles>,
    /// The unit of a grid's numbers, such as land=min/km or people=people/ha [default: its file's]
    #[arg(long, env = "GRIDSOLVE_GRID_UNIT", value_name = "NAME=UNIT", value_delimiter = ',')]
    #[arg(value_parser = parse_unit)]
    grid_unit: Vec<(String, String)>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    input: InputFlags,
}

type NamedFiles = Vec<(String, PathBuf)>;

/// A comma belongs to a file's name unless `NAME=` follows it.
fn parse_grids(text: &str) -> Result<NamedFiles, &'static str> {
    let mut files = NamedFiles::new();
    for piece in text.split(',') {
        match (piece.split_once('='), files.last_mut()) {
            (Some((name, path)), last) if last.is_none() || server::is_name(name) => {
                files.push((name.into(), path.into()));
            }
            (_, Some((_, path))) => path.as_mut_os_string().push(format!(",{piece}")),
            (_, None) => return Err("expected NAME=FILE, such as land=friction.tif"),
        }
    }
    Ok(files)
}

fn parse_unit(text: &str) -> Result<(String, String), &'static str> {
    let (name, unit) = text.split_once('=').ok_or("expected NAME=UNIT, such as land=min/km")?;
    Ok((name.into(), unit.into()))
}

pub(super) async fn run(flags: Flags) -> Result<(), Failure> {
    let files = flags.grid.concat();
    // Reading can take a while, so what can be refused without it is refused first.
    server::prepare(&flags.settings)?;
    server::check_names(&files.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>())?;
    let grids = read_grids(&files, &flags).map_err(Failure::bad_input)?;
    Ok(server::run(flags.settings, grids).await?)
}

fn read_grids(files: &NamedFiles, flags: &Flags) -> Result<Vec<NamedGrid>> {
    for (name, _) in &flags.grid_unit {
        ensure!(
            files.iter().any(|file| file.0 == *name),
            "--grid-unit: no --grid is called {name:?}"
        );
    }
    let reader = Reader::for_files(&flags.input, &Staging::default());
    let read = |(name, path): &(String, PathBuf)| {
        let unit = flags.grid_unit.iter().rfind(|unit| unit.0 == *name).map(|unit| &*unit.1);
        held::read(name, path, unit, &reader).with_context(|| format!("--grid {name}"))
    };
    files.iter().map(read).collect()
}
