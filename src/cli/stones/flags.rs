//! The flags of `gridsolve stones`.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::cli::{
    classes::Values,
    input::InputFlags,
    output::{grid_file, picture_file, table_file},
    service::ServiceFlags,
};

pub(in crate::cli) const EXAMPLES: &str = "\
Examples:
  echo '[[3,0,0],[0,1,1],[0,2,2]]' | gridsolve stones -
  gridsolve stones before.csv --target after.csv -o plan.csv --picture plan.png
  gridsolve stones bikes.csv --at-least 2 --at-most docks.csv --obstacles river.png";

#[derive(Args)]
pub(in crate::cli) struct Flags {
    /// The stones in each cell now; - is standard input
    pub(super) file: PathBuf,
    /// The stones that each open cell must end with [default: 1, if no bound is given]
    #[arg(long, value_name = "FILE|N", conflicts_with_all = ["at_least", "at_most"])]
    pub(super) target: Option<PathBuf>,
    /// The fewest stones that each open cell may end with
    #[arg(long, value_name = "FILE|N")]
    pub(super) at_least: Option<PathBuf>,
    /// The most stones that each open cell may end with
    #[arg(long, value_name = "FILE|N")]
    pub(super) at_most: Option<PathBuf>,
    /// The cells that no stone may enter
    #[arg(long, value_name = "FILE")]
    pub(super) obstacles: Option<PathBuf>,
    /// The values of --obstacles that block, such as 11,21..24,nodata [default: all but 0]
    #[arg(long, value_name = "VALUES", requires = "obstacles", allow_hyphen_values = true)]
    pub(super) obstacle_values: Option<Values>,

    #[command(flatten)]
    pub(super) answer: AnswerFlags,
    #[command(flatten)]
    pub(super) input: InputFlags,
    #[command(flatten)]
    pub(super) service: ServiceFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Answer")]
pub(super) struct AnswerFlags {
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    /// Write the transfers (.csv, .tsv) or the whole answer (.json)
    #[arg(short, long, value_name = "FILE", value_parser = table_file())]
    pub(super) output: Option<PathBuf>,
    /// Draw surplus, shortage and where stones move (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file())]
    pub(super) picture: Option<PathBuf>,
    /// Find only the number of moves
    #[arg(long, conflicts_with_all = ["output", "picture"])]
    pub(super) omit_transfers: bool,
    /// Also print the potentials, which prove that no plan is shorter
    #[arg(long)]
    pub(super) potentials: bool,
    /// Write the potentials (.csv, .tsv, .json, .npy, .asc, .tif)
    #[arg(long, value_name = "FILE", value_parser = grid_file())]
    pub(super) potentials_file: Option<PathBuf>,
}

impl AnswerFlags {
    /// The files to write.
    pub(super) fn files(&self) -> Vec<&Path> {
        let files = [&self.output, &self.picture, &self.potentials_file];
        files.into_iter().filter_map(Option::as_deref).collect()
    }
}
