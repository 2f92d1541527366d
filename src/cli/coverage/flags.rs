//! The flags of `gridsolve coverage`.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    str::FromStr,
};

use clap::{ArgGroup, Args, ValueEnum};

use crate::{
    api::current,
    cli::{
        classes::Values,
        input::InputFlags,
        output::{grid_file, picture_file, table_file},
        service::ServiceFlags,
    },
    grid::{CellType, Position, Shape},
};

pub(in crate::cli) const EXAMPLES: &str = "\
Examples:
  echo '[[2,0,1],[0,2,0],[1,0,2]]' | gridsolve coverage -
  gridsolve coverage city.csv --picture city.png
  gridsolve coverage landcover.tif --station-values 11 --metric euclidean -o to-water.tif
  gridsolve coverage --costs friction.asc --stations clinics.csv --metric octile -o cost.asc
  gridsolve coverage --stations firehouses.csv --cell-size 100 --station-loads";

#[derive(Args)]
#[command(group = ground_group())]
pub(in crate::cli) struct Flags {
    /// The city: 0 is empty land, 1 a station, 2 a building and 3 an obstacle; - is standard input
    pub(super) file: Option<PathBuf>,
    /// How distance is measured
    #[arg(long, default_value = "manhattan", ignore_case = true)]
    pub(super) metric: Metric,
    /// The cost of crossing each cell, per unit of length; no data is an obstacle
    #[arg(long, value_name = "FILE")]
    pub(super) costs: Option<PathBuf>,
    /// The band of --costs to read [default: 1, or --band if there is no city]
    #[arg(long, value_name = "N", requires = "costs")]
    pub(super) costs_band: Option<NonZeroUsize>,
    /// A cell's side, or WIDTHxHEIGHT; in metres for a grid laid over latitudes and longitudes
    /// [default: the raster's, or 1]
    #[arg(long, value_name = "SIZE", value_parser = parse_cell_size)]
    pub(super) cell_size: Option<[f64; 2]>,
    /// Let a diagonal step pass an obstacle's corner
    #[arg(long)]
    pub(super) cut_corners: bool,
    /// Count cells farther than this as not reached
    #[arg(long, value_name = "DISTANCE")]
    pub(super) distance_limit: Option<f64>,
    /// Report only the rectangle that starts at ROW,COL [default size: to the far corner]
    #[arg(long, value_name = "ROW,COL[,ROWS,COLS]", value_parser = parse_window)]
    pub(super) window: Option<current::Window>,
    /// An empty city of this size, in place of FILE
    #[arg(long, value_name = "ROWSxCOLS", value_parser = parse_shape)]
    #[arg(conflicts_with_all = ["file", "costs"])]
    pub(super) shape: Option<Shape>,

    #[command(flatten)]
    pub(super) classes: ClassFlags,
    #[command(flatten)]
    pub(super) listed: StationFlags,
    #[command(flatten)]
    pub(super) answer: AnswerFlags,
    #[command(flatten)]
    pub(super) input: InputFlags,
    #[command(flatten)]
    pub(super) service: ServiceFlags,
}

/// The arguments that can give the city its shape. One or more is needed.
fn ground_group() -> ArgGroup {
    let arguments = ["file", "costs", "stations", "shape"];
    ArgGroup::new("ground").args(arguments).multiple(true).required(true)
}

#[derive(Args)]
#[command(next_help_heading = "Classes")]
pub(super) struct ClassFlags {
    /// The values of FILE that are stations, such as 11,21..24,100..,nodata
    #[arg(long, value_name = "VALUES", requires = "file", allow_hyphen_values = true)]
    pub(super) station_values: Option<Values>,
    /// The values of FILE that are obstacles
    #[arg(long, value_name = "VALUES", requires = "file", allow_hyphen_values = true)]
    pub(super) obstacle_values: Option<Values>,
    /// The values of FILE that are buildings
    #[arg(long, value_name = "VALUES", requires = "file", allow_hyphen_values = true)]
    pub(super) building_values: Option<Values>,
}

#[derive(Args)]
#[command(next_help_heading = "Stations")]
pub(super) struct StationFlags {
    /// A table of stations, by row and col, x and y, or lat and lon, and perhaps with names
    #[arg(long, value_name = "FILE")]
    pub(super) stations: Option<PathBuf>,
    /// One more station; may be repeated
    #[arg(long, value_name = "ROW,COL", value_parser = parse_position)]
    pub(super) station: Vec<Position>,
    /// Name the table's columns in order, such as name,lat,lon
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "stations")]
    pub(super) station_columns: Vec<String>,
    /// The column that holds the stations' names [default: found from the header]
    #[arg(long, value_name = "NAME", requires = "stations")]
    pub(super) name_column: Option<String>,
    /// Leave out the table's stations that are off the grid or on an obstacle
    #[arg(long, requires = "stations")]
    pub(super) skip_misplaced: bool,
    /// How far a grid laid over the stations reaches beyond them [default: 0]
    #[arg(long, value_name = "DISTANCE", value_parser = parse_margin)]
    #[arg(conflicts_with_all = ["file", "costs", "shape"])]
    pub(super) margin: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Answer")]
pub(super) struct AnswerFlags {
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    /// Write the distances (.csv, .tsv, .npy, .asc, .tif) or the whole answer (.json)
    #[arg(short, long, value_name = "FILE", value_parser = grid_file())]
    pub(super) output: Option<PathBuf>,
    /// Draw the distances as a heat map (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file())]
    pub(super) picture: Option<PathBuf>,
    /// The type of the distances [default: float64, or int32 for whole ones in a GeoTIFF]
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    pub(super) distance_type: Option<DistanceType>,
    /// Do not print the distances
    #[arg(long)]
    pub(super) omit_distances: bool,
    /// Also print the service areas: the number of each cell's nearest station
    #[arg(long)]
    pub(super) nearest: bool,
    /// Write the service areas (.csv, .tsv, .json, .npy, .asc, .tif)
    #[arg(long, value_name = "FILE", value_parser = grid_file())]
    pub(super) nearest_file: Option<PathBuf>,
    /// Draw the service areas (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file())]
    pub(super) nearest_picture: Option<PathBuf>,
    /// Also print the cells and buildings that each station serves
    #[arg(long)]
    pub(super) station_loads: bool,
    /// Write those loads (.csv, .tsv, .json)
    #[arg(long, value_name = "FILE", value_parser = table_file())]
    pub(super) station_loads_file: Option<PathBuf>,
}

impl AnswerFlags {
    /// The files to write.
    pub(super) fn files(&self) -> Vec<&Path> {
        let files = [
            &self.output,
            &self.picture,
            &self.nearest_file,
            &self.nearest_picture,
            &self.station_loads_file,
        ];
        files.into_iter().filter_map(Option::as_deref).collect()
    }
}

impl Flags {
    /// Whether the printed answer tells of loads. With a table of stations it always does.
    pub(super) fn reports_loads(&self) -> bool {
        self.answer.station_loads || self.listed.stations.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Metric {
    /// Steps up, down, left and right
    Manhattan,
    /// Diagonal steps too, as long as straight ones; needs square cells
    Chessboard,
    /// Diagonal steps too, as long as the cell's diagonal
    Octile,
    /// The straight line; takes no obstacles or costs
    Euclidean,
}

impl From<Metric> for current::Metric {
    fn from(metric: Metric) -> Self {
        match metric {
            Metric::Manhattan => Self::Manhattan,
            Metric::Chessboard => Self::Chessboard,
            Metric::Octile => Self::Octile,
            Metric::Euclidean => Self::Euclidean,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum DistanceType {
    Uint8,
    Uint16,
    Uint32,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
}

impl From<DistanceType> for CellType {
    fn from(distance_type: DistanceType) -> Self {
        match distance_type {
            DistanceType::Uint8 => Self::Uint8,
            DistanceType::Uint16 => Self::Uint16,
            DistanceType::Uint32 => Self::Uint32,
            DistanceType::Int16 => Self::Int16,
            DistanceType::Int32 => Self::Int32,
            DistanceType::Int64 => Self::Int64,
            DistanceType::Float32 => Self::Float32,
            DistanceType::Float64 => Self::Float64,
        }
    }
}

/// The numbers in `text`, or none if any is not one.
fn numbers<T: FromStr>(text: &str, separators: &[char]) -> Vec<T> {
    text.split(separators)
        .map(|number| number.trim().parse().ok())
        .collect::<Option<_>>()
        .unwrap_or_default()
}

/// A comma is no separator here, since 0,5 may be meant as a half.
fn parse_cell_size(text: &str) -> Result<[f64; 2], &'static str> {
    let size = match numbers::<f64>(text, &['x'])[..] {
        [side] => Some([side; 2]),
        [width, height] => Some([width, height]),
        _ => None,
    };
    size.filter(|size| size.iter().all(|side| side.is_finite() && *side > 0.0))
        .ok_or("expected a size above 0, such as 100, 0.05 or 30x20")
}

fn parse_margin(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|margin| (0.0..f64::INFINITY).contains(margin))
        .ok_or("expected a distance from 0 up")
}

fn parse_window(text: &str) -> Result<current::Window, &'static str> {
    match numbers(text, &[','])[..] {
        [row @ 0..=i32::MAX, col @ 0..=i32::MAX] => {
            Ok(current::Window { row, col, rows: None, cols: None })
        }
        [row @ 0..=i32::MAX, col @ 0..=i32::MAX, rows, cols] => {
            Ok(current::Window { row, col, rows: Some(rows), cols: Some(cols) })
        }
        _ => Err("expected two or four whole numbers, such as 100,200,50,50"),
    }
}

fn parse_shape(text: &str) -> Result<Shape, String> {
    match numbers(text, &['x', ','])[..] {
        [rows, cols] => Shape::new(rows, cols).map_err(|error| error.to_string()),
        _ => Err("expected rows and columns, such as 2000x3000".into()),
    }
}

fn parse_position(text: &str) -> Result<Position, &'static str> {
    match numbers(text, &[','])[..] {
        [row, col] => Ok(Position::new(row, col)),
        _ => Err("expected a row and a column from 0 up, such as 12,30"),
    }
}
