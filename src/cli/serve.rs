//! `gridsolve serve`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::{
    failure::Failure,
    input::{InputFlags, Reader},
};
use crate::{
    formats::raster::Raster,
    grid::CellType,
    server::{self, NamedGrid, Settings},
};

pub(super) const EXAMPLES: &str = "\
Examples:
  gridsolve serve
  gridsolve serve --grid land=friction.tif --grid people=population.tif
  gridsolve serve --listen 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem --token-file tokens";

#[derive(Args)]
pub(super) struct Flags {
    /// Read FILE at the start, as a grid that requests can name. Repeat it, or use commas, for several
    #[arg(long, env = "GRIDSOLVE_GRID", value_name = "NAME=FILE", value_parser = parse_grids)]
    grid: Vec<NamedFiles>,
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

pub(super) async fn run(flags: Flags) -> Result<(), Failure> {
    let files = flags.grid.concat();
    // Reading can take a while, so what can be refused without it is refused first.
    server::prepare(&flags.settings)?;
    server::check_names(&files.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>())?;
    let grids = read_grids(files, &flags.input).map_err(Failure::bad_input)?;
    Ok(server::run(flags.settings, grids).await?)
}

fn read_grids(files: NamedFiles, input: &InputFlags) -> Result<Vec<NamedGrid>> {
    let reader = Reader::new(input, Vec::new());
    let read = |(name, path): (String, PathBuf)| {
        let raster = reader.raster(&path, &reader.options).and_then(Raster::into_amounts);
        let raster = raster.with_context(|| format!("--grid {name}"))?;
        // A real number that marks no data is often spelt inexactly, so its cells become NaN.
        Ok(match (raster.nodata, raster.cell_type()) {
            (None, _) => NamedGrid::new(name, raster.grid),
            (Some(_), CellType::Float32) => NamedGrid::new(name, raster.filled(f32::NAN)?),
            (Some(_), CellType::Float64) => NamedGrid::new(name, raster.filled(f64::NAN)?),
            (Some(nodata), _) => NamedGrid::new(name, raster.grid).with_nodata(nodata),
        })
    };
    files.into_iter().map(read).collect()
}
