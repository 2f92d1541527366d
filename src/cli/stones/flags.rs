//! The flags of `gridsolve stones`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::answer::AnswerFlags;
use crate::{
    api::v1,
    cli::{
        classes::Values,
        input::InputFlags,
        map::{Filter, GroundFlags},
        measure::Metric,
        service::ServiceFlags,
    },
};

pub(in crate::cli) const EXAMPLES: &str = "\
Examples:
  echo '[[3,0,0],[0,1,1],[0,2,2]]' | gridsolve stones -
  gridsolve stones before.csv --target after.csv -o plan.csv --picture plan.png
  gridsolve stones docks.csv --count bikes --at-least 3 --at-most capacity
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
    pub(super) ground: GroundFlags,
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
    /// How the length of a move is measured [default: euclidean for places with coordinates, or
    /// manhattan]
    #[arg(long, ignore_case = true)]
    pub(super) metric: Option<Metric>,
    /// Pay the square of the length, under the euclidean metric
    #[arg(long)]
    pub(super) squared: bool,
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
    /// Keep only the places that pass this test, such as status=open or 'capacity>0'
    #[arg(long = "where", value_name = "TEST", requires = "count")]
    pub(super) filters: Vec<Filter>,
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
    /// Leave out the places that lack coordinates, stray, or are off the grid or on an obstacle
    #[arg(long, requires = "count")]
    pub(super) skip_misplaced: bool,
}

impl From<Masses> for v1::Masses {
    fn from(masses: Masses) -> Self {
        match masses {
            Masses::Counts => Self::Counts,
            Masses::Amounts => Self::Amounts,
            Masses::Shares => Self::Shares,
        }
    }
}

impl Flags {
    /// The file of stones or places, or the first of a batch.
    pub(super) fn main_file(&self) -> &Path {
        self.file.as_ref().or(self.batch.first()).expect("clap requires one of the two")
    }

    pub(super) fn targets_of_batch(&self) -> &[PathBuf] {
        if self.batch_targets.is_empty() { &self.batch } else { &self.batch_targets }
    }

    /// The flags that give a number for each cell or place, with their values.
    pub(super) fn quantities(&self) -> [(&'static str, Option<&Path>); 5] {
        [
            ("--target", self.target.as_deref()),
            ("--at-least", self.at_least.as_deref()),
            ("--at-most", self.at_most.as_deref()),
            ("--add-prices", self.cost.add_prices.as_deref()),
            ("--remove-prices", self.cost.remove_prices.as_deref()),
        ]
    }

    /// The files that may be grids of the server's.
    pub(super) fn rasters(&self) -> impl Iterator<Item = &Path> {
        let files =
            self.file.iter().chain(&self.obstacles).chain(&self.batch).chain(&self.batch_targets);
        let quantities = self.quantities().into_iter().filter_map(|(_, value)| value);
        files.map(PathBuf::as_path).chain(quantities).chain(self.ground.raster())
    }

    /// Whether any flag asks for a cost, and not for a number of moves.
    pub(super) fn measures(&self) -> bool {
        let CostFlags { metric, squared, add_prices, remove_prices } = &self.cost;
        (add_prices.is_some() || remove_prices.is_some() || metric.is_some() || *squared)
            || (self.masses.is_some() || self.ground.has_costs() || self.ground.cell_size.is_some())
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
        ensure!(
            !self.cost.squared || !(self.obstacles.is_some() || self.ground.has_costs()),
            "--squared is for straight lines, and takes no obstacles, costs or changes"
        );
        ensure!(
            self.masses != Some(Masses::Shares) || self.target.is_some() || !self.batch.is_empty(),
            "--masses shares needs --target"
        );
        Ok(())
    }
}
