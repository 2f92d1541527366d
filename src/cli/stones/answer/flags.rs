//! The flags that say what to print, write and draw.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::question::Question;
use crate::{
    api::v1,
    cli::output::{PictureFlags, grid_file, picture_file},
    formats::write::Format,
};

#[derive(Args)]
#[command(next_help_heading = "Answer")]
pub(in crate::cli) struct AnswerFlags {
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    /// Write the transfers (.csv, .tsv, .geojson), a batch's costs (.csv, .tsv, .npy), or the whole
    /// answer (.json)
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
    /// Find only the number of moves, or the cost
    #[arg(long, conflicts_with_all = ["output", "picture"])]
    pub(super) omit_transfers: bool,
    /// Give JSON a list for each field of the transfers, in place of an object for each transfer
    #[arg(long, conflicts_with = "omit_transfers")]
    pub(super) transfers_as_columns: bool,
    /// Also print the potentials, which prove that no plan is better
    #[arg(long)]
    pub(super) potentials: bool,
    /// Write the potentials (.csv, .tsv, .json, .npy, .asc, .tif)
    #[arg(long, value_name = "FILE", value_parser = grid_file())]
    pub(super) potentials_file: Option<PathBuf>,
    /// Write the second grid of potentials, which a plan with a cost has
    #[arg(long, value_name = "FILE", value_parser = grid_file(), conflicts_with = "count")]
    pub(super) target_potentials_file: Option<PathBuf>,
    /// Draw surplus, shortage and where stones move (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file(), help_heading = "Pictures")]
    pub(super) picture: Option<PathBuf>,
    /// What the picture calls the stones, such as bikes
    #[arg(long, value_name = "PLURAL", requires = "picture", help_heading = "Pictures")]
    pub(super) stone_noun: Option<String>,
    #[command(flatten)]
    pub(super) pictures: PictureFlags,
}

impl AnswerFlags {
    /// The files to write.
    pub(in crate::cli) fn files(&self) -> Vec<&Path> {
        let files =
            [&self.output, &self.picture, &self.potentials_file, &self.target_potentials_file];
        files.into_iter().filter_map(Option::as_deref).collect()
    }

    /// Refuses, before anything is solved, the outputs that this question cannot have.
    pub(super) fn check(&self, question: &Question) -> Result<()> {
        match (self.output.as_deref().map(|path| (path, Format::of(path))), &question.request.batch)
        {
            (None | Some((_, Some(Format::Delimited(_) | Format::Json))), _)
            | (Some((_, Some(Format::Npy))), Some(_)) => {}
            (Some((path, Some(Format::GeoJson))), None) => {
                question.extent.map().map(drop).with_context(|| path.display().to_string())?
            }
            (_, None) => bail!("--output: the name must end in .csv, .tsv, .json or .geojson"),
            (_, Some(_)) => bail!("--output: the name must end in .csv, .tsv, .json or .npy"),
        }
        let potentials = self.potentials_file.as_deref().and_then(Format::of);
        ensure!(
            question.places.is_empty()
                || matches!(potentials, None | Some(Format::Delimited(_) | Format::Json)),
            "--potentials-file: the potentials of places are a table, in .csv, .tsv or .json"
        );
        ensure!(
            self.target_potentials_file.is_none() || !question.is_plain(),
            "--target-potentials-file: a number of moves has only one grid of potentials"
        );
        Ok(())
    }

    /// Adds to `request` all that it is to report.
    pub(super) fn add_to(&self, request: &mut v1::SpreadStonesRequest) {
        request.include_transfers = !self.omit_transfers && request.batch.is_none();
        request.transfers_as_columns = request.include_transfers;
        request.include_potentials = self.potentials
            || self.potentials_file.is_some()
            || self.target_potentials_file.is_some();
    }
}
