//! The flags of `gridsolve stones`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};

use crate::{
    api::v1,
    cli::{
        classes::Values,
        input::InputFlags,
        measure::{Metric, parse_cell_size},
        output::{grid_file, picture_file},
        service::ServiceFlags,
    },
    formats::write::Format,
};

pub(in crate::cli) const EXAMPLES: &str = "\
Examples:
  echo '[[3,0,0],[0,1,1],[0,2,2]]' | gridsolve stones -
  gridsolve stones before.csv --target after.csv -o plan.csv --picture plan.png
  gridsolve stones docks.csv --count bikes --at-least 3 --at-most capacity --metric euclidean
  gridsolve stones heights.tif --masses amounts --target 130 --add-prices pit.tif --remove-prices 40
  gridsolve stones --batch a.png b.png c.png --masses shares --metric euclidean --squared";

#[derive(Args)]
pub(in crate::cli) struct Flags {
    /// The stones in each cell now, or with --count a table of places; - is standard input
    #[arg(required_unless_present = "batch")]
    pub(super) file: Option<PathBuf>,
    /// The stones that each open cell must end with [default: 1, if no bound is given]
    #[arg(long, value_name = "FILE|N", conflicts_with_all = ["at_least", "at_most"])]
    #[arg(allow_negative_numbers = true)]
    pub(super) target: Option<PathBuf>,
    /// The fewest stones that each open cell may end with
    #[arg(long, value_name = "FILE|N", allow_negative_numbers = true)]
    pub(super) at_least: Option<PathBuf>,
    /// The most stones that each open cell may end with
    #[arg(long, value_name = "FILE|N", allow_negative_numbers = true)]
    pub(super) at_most: Option<PathBuf>,
    /// What the stones, the target and the bounds are [default: counts]
    #[arg(long, value_name = "KIND", ignore_case = true)]
    pub(super) masses: Option<Masses>,
    /// The cells that no stone may enter
    #[arg(long, value_name = "FILE")]
    pub(super) obstacles: Option<PathBuf>,
    /// The values of --obstacles that block, such as 11,21..24,nodata [default: all but 0]
    #[arg(long, value_name = "VALUES", requires = "obstacles", allow_hyphen_values = true)]
    pub(super) obstacle_values: Option<Values>,
    /// Find the cost between each two of these files
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = [
        "file", "target", "at_least", "at_most", "count", "picture", "potentials",
        "potentials_file", "target_potentials_file", "transfers_as_columns",
    ])]
    pub(super) batch: Vec<PathBuf>,
    /// Find the cost from each of --batch to each of these instead
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "batch", conflicts_with = "file")]
    pub(super) batch_targets: Vec<PathBuf>,

    #[command(flatten)]
    pub(super) cost: CostFlags,
    #[command(flatten)]
    pub(super) places: PlaceFlags,
    #[command(flatten)]
    pub(super) answer: AnswerFlags,
    #[command(flatten)]
    pub(super) input: InputFlags,
    #[command(flatten)]
    pub(super) service: ServiceFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Masses {
    /// Whole stones, which are never split
    Counts,
    /// Real amounts
    Amounts,
    /// Real amounts, with the stones and the target each divided by their own total
    Shares,
}

#[derive(Args)]
#[command(next_help_heading = "Costs")]
pub(super) struct CostFlags {
    /// How the length of a move is measured [default: manhattan]
    #[arg(long, ignore_case = true)]
    pub(super) metric: Option<Metric>,
    /// Pay the square of the length; needs --metric euclidean
    #[arg(long)]
    pub(super) squared: bool,
    /// A cell's side, or WIDTHxHEIGHT [default: the raster's own, or 1]
    #[arg(long, value_name = "SIZE", value_parser = parse_cell_size)]
    pub(super) cell_size: Option<[f64; 2]>,
    /// The cost of crossing each cell, per unit of length; nodata is an obstacle
    #[arg(long, value_name = "FILE")]
    pub(super) costs: Option<PathBuf>,
    /// The price of a new stone in each cell; there are none where it has no data
    #[arg(long, value_name = "FILE|N", allow_negative_numbers = true)]
    pub(super) add_prices: Option<PathBuf>,
    /// The price of discarding a stone in each cell; none may be where it has no data
    #[arg(long, value_name = "FILE|N", allow_negative_numbers = true)]
    pub(super) remove_prices: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Places")]
pub(super) struct PlaceFlags {
    /// Read FILE as places, with their stones in this column. Targets, bounds and prices are then
    /// columns or numbers
    #[arg(long, value_name = "COLUMN")]
    pub(super) count: Option<String>,
    /// Name the table's columns in order, such as name,lat,lon,bikes
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    #[arg(requires = "count")]
    pub(super) place_columns: Vec<String>,
    /// The column that holds the places' names [default: found from the header]
    #[arg(long, value_name = "NAME", requires = "count")]
    pub(super) name_column: Option<String>,
    /// The column that holds their ids [default: found from the header]
    #[arg(long, value_name = "NAME", requires = "count")]
    pub(super) id_column: Option<String>,
    /// Leave out the places that lack coordinates, or are off the grid or on an obstacle
    #[arg(long, requires = "count")]
    pub(super) skip_misplaced: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Answer")]
pub(super) struct AnswerFlags {
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    /// Write the transfers (.csv, .tsv, .geojson), a batch's costs (.csv, .tsv, .npy), or the whole
    /// answer (.json)
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
    /// Draw surplus, shortage and where stones move (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file())]
    pub(super) picture: Option<PathBuf>,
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
}

impl Flags {
    /// The file of stones or places, or the first of a batch.
    pub(super) fn main_file(&self) -> &Path {
        self.file.as_ref().or(self.batch.first()).expect("clap requires one of the two")
    }

    pub(super) fn targets_of_batch(&self) -> &[PathBuf] {
        if self.batch_targets.is_empty() { &self.batch } else { &self.batch_targets }
    }

    /// Whether any flag asks for a cost, and not for a number of moves.
    pub(super) fn measures(&self) -> bool {
        let CostFlags { metric, squared, cell_size, costs, add_prices, remove_prices } = &self.cost;
        [costs, add_prices, remove_prices].iter().any(|file| file.is_some())
            || (self.masses.is_some() || metric.is_some() || *squared || cell_size.is_some())
            || (!self.batch.is_empty() || self.places.count.is_some())
    }

    pub(super) fn counts_whole_stones(&self) -> bool {
        self.masses.is_none_or(|masses| masses == Masses::Counts)
    }

    /// Whether each open cell is to end with one stone, for want of anything else.
    pub(super) fn wants_one_each(&self) -> bool {
        [&self.target, &self.at_least, &self.at_most].iter().all(|flag| flag.is_none())
            && self.masses != Some(Masses::Shares)
            && self.batch.is_empty()
    }

    /// Refuses what clap cannot.
    pub(super) fn check(&self) -> Result<()> {
        let is_straight = self.cost.metric == Some(Metric::Euclidean);
        ensure!(is_straight || !self.cost.squared, "--squared needs --metric euclidean");
        ensure!(
            !is_straight || (self.obstacles.is_none() && self.cost.costs.is_none()),
            "--metric euclidean takes no --obstacles or --costs; --metric octile is the nearest that does"
        );
        ensure!(
            self.masses != Some(Masses::Shares) || self.target.is_some() || !self.batch.is_empty(),
            "--masses shares needs --target"
        );
        match (self.answer.output.as_deref().map(Format::of), self.batch.is_empty()) {
            (None | Some(Some(Format::Delimited(_) | Format::Json)), _)
            | (Some(Some(Format::GeoJson)), true)
            | (Some(Some(Format::Npy)), false) => {}
            (_, true) => bail!("--output: the name must end in .csv, .tsv, .json or .geojson"),
            (_, false) => bail!("--output: the name must end in .csv, .tsv, .json or .npy"),
        }
        let potentials = self.answer.potentials_file.as_deref().and_then(Format::of);
        ensure!(
            self.places.count.is_none()
                || matches!(potentials, None | Some(Format::Delimited(_) | Format::Json)),
            "--potentials-file: the potentials of places are a table, in .csv, .tsv or .json"
        );
        Ok(())
    }

    /// A request with all that takes no file.
    pub(super) fn request(&self) -> v1::SpreadStonesRequest {
        let AnswerFlags { potentials, potentials_file, target_potentials_file, .. } = &self.answer;
        let masses = self.masses.map_or(v1::Masses::Unspecified, |masses| match masses {
            Masses::Counts => v1::Masses::Counts,
            Masses::Amounts => v1::Masses::Amounts,
            Masses::Shares => v1::Masses::Shares,
        });
        let include_transfers = !self.answer.omit_transfers && self.batch.is_empty();
        v1::SpreadStonesRequest {
            masses: masses.into(),
            metric: self.cost.metric.map_or(v1::Metric::Unspecified, Into::into).into(),
            squared: self.cost.squared,
            include_transfers,
            // They decode faster, but release 0.1 lacks them.
            transfers_as_columns: include_transfers && self.measures(),
            include_potentials: *potentials
                || potentials_file.is_some()
                || target_potentials_file.is_some(),
            ..Default::default()
        }
    }
}

impl AnswerFlags {
    /// The files to write.
    pub(super) fn files(&self) -> Vec<&Path> {
        let files =
            [&self.output, &self.picture, &self.potentials_file, &self.target_potentials_file];
        files.into_iter().filter_map(Option::as_deref).collect()
    }
}
