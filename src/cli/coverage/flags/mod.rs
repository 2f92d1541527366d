//! The flags of `gridsolve coverage`.

mod values;

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use clap::{ArgGroup, Args, value_parser};

use crate::{
    api::v1,
    cli::{
        classes::Values,
        input::InputFlags,
        measure::{Metric, parse_cell_size, parse_distance},
        output::{grid_file, map_table_file, picture_file, table_file},
        service::ServiceFlags,
    },
    grid::{Position, Shape},
};
pub(super) use values::Goal;
use values::{
    DistanceType, parse_picture_size, parse_position, parse_shape, parse_share, parse_window,
};

pub(in crate::cli) const EXAMPLES: &str = "\
Examples:
  echo '[[2,0,1],[0,2,0],[1,0,2]]' | gridsolve coverage -
  gridsolve coverage city.csv --picture city.png
  gridsolve coverage landcover.tif --station-values 11 --metric euclidean -o to-water.tif
  gridsolve coverage --costs friction.asc --stations clinics.csv --metric octile -o cost.asc
  gridsolve coverage --stations firehouses.csv --cell-size 100 --station-loads
  gridsolve coverage --land-cover cover.tif --speeds speeds.csv --stations clinics.csv \\
    --weights people.tif --thresholds 30,60 --new-stations 3 --radius 60 --picture plan.png";

#[derive(Args)]
#[command(group = ground_group())]
pub(in crate::cli) struct Flags {
    /// The city: 0 is empty land, 1 a station, 2 a building and 3 an obstacle; - is standard input,
    /// and name:NAME a grid of the server's
    pub(super) file: Option<PathBuf>,
    /// How distance is measured [default: manhattan, or octile with --land-cover]
    #[arg(long, ignore_case = true)]
    pub(super) metric: Option<Metric>,
    /// The cost of crossing each cell, per unit of length; no data is an obstacle
    #[arg(long, value_name = "FILE")]
    pub(super) costs: Option<PathBuf>,
    /// The band of --costs to read [default: 1, or --band if there is no city]
    #[arg(long, value_name = "N", requires = "costs")]
    pub(super) costs_band: Option<NonZeroUsize>,
    /// A cell's side, or WIDTHxHEIGHT; in metres with --speeds, and for a grid laid over latitudes
    /// and longitudes [default: the raster's, or 1]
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
    pub(super) window: Option<v1::Window>,
    /// An empty city of this size, in place of FILE
    #[arg(long, value_name = "ROWSxCOLS", value_parser = parse_shape)]
    #[arg(conflicts_with_all = ["file", "costs", "land_cover", "elevations"])]
    pub(super) shape: Option<Shape>,

    #[command(flatten)]
    pub(super) classes: ClassFlags,
    #[command(flatten)]
    pub(super) travel: TravelFlags,
    #[command(flatten)]
    pub(super) listed: PlaceFlags,
    #[command(flatten)]
    pub(super) demand: DemandFlags,
    #[command(flatten)]
    pub(super) siting: SitingFlags,
    #[command(flatten)]
    pub(super) answer: AnswerFlags,
    #[command(flatten)]
    pub(super) input: InputFlags,
    #[command(flatten)]
    pub(super) service: ServiceFlags,
}

/// The arguments that can give the city its shape. One or more is needed.
fn ground_group() -> ArgGroup {
    let arguments = ["file", "costs", "land_cover", "elevations", "weights", "stations", "shape"];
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
#[command(next_help_heading = "Travel")]
pub(super) struct TravelFlags {
    /// Each cell's class, for --speeds; distances are then minutes
    #[arg(long, value_name = "FILE", requires = "speeds", conflicts_with = "costs")]
    pub(super) land_cover: Option<PathBuf>,
    /// A table of class, speed in km/h and perhaps mode; MOTORIZED is exempt from slope
    #[arg(long, value_name = "TABLE", requires = "land_cover")]
    pub(super) speeds: Option<PathBuf>,
    /// Each cell's height, in the unit of the cell size, so that slopes slow travel
    #[arg(long, value_name = "FILE")]
    pub(super) elevations: Option<PathBuf>,
    /// Travel is to the stations, as a patient's is, and not from them
    #[arg(long)]
    pub(super) toward_stations: bool,
    /// A table of gradient and factor [default: Tobler's rule for walking]
    #[arg(long, value_name = "TABLE", requires = "elevations")]
    pub(super) slope_factors: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Stations and other places")]
pub(super) struct PlaceFlags {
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
    /// The column that holds the stations' ids [default: found from the header]
    #[arg(long, value_name = "NAME", requires = "stations")]
    pub(super) id_column: Option<String>,
    /// The column that holds each station's or candidate's delay, in the unit of distances
    #[arg(long, value_name = "NAME")]
    pub(super) delay_column: Option<String>,
    /// A table of places, each to be reported with its nearest station and its route
    #[arg(long, value_name = "TABLE")]
    pub(super) destinations: Option<PathBuf>,
    /// Name the columns of the destinations, the candidates and a table of weights
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(super) place_columns: Vec<String>,
    /// Move a place on an obstacle to open ground this near, in the unit of the cell size
    #[arg(long, value_name = "DISTANCE", value_parser = parse_distance)]
    pub(super) snap_distance: Option<f64>,
    /// Leave out places with no coordinates or off the grid, and stations on an obstacle
    #[arg(long)]
    pub(super) skip_misplaced: bool,
    /// How far a grid laid over the places reaches beyond them [default: 0]
    #[arg(long, value_name = "DISTANCE", value_parser = parse_distance)]
    #[arg(conflicts_with_all = ["file", "costs", "shape"])]
    pub(super) margin: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Who is served")]
pub(super) struct DemandFlags {
    /// The people in each cell: a raster, or a table of places [default: 1 for each open cell]
    #[arg(long, value_name = "FILE")]
    pub(super) weights: Option<PathBuf>,
    /// The column that holds the weight of each place [default: 1 each]
    #[arg(long, value_name = "NAME", requires = "weights")]
    pub(super) weight_column: Option<String>,
    /// What the weights count, for sentences and legends [default: people, or places if 1 each]
    #[arg(long, value_name = "NOUN", requires = "weights")]
    pub(super) weight_unit: Option<String>,
    /// Report the weight within each of these rising distances, such as 30,60,120
    #[arg(long, value_name = "DISTANCES", value_delimiter = ',', value_parser = parse_distance)]
    pub(super) thresholds: Vec<f64>,
    /// Each cell's district, as a whole number
    #[arg(long, value_name = "FILE")]
    pub(super) zones: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "New stations")]
pub(super) struct SitingFlags {
    /// Choose places for this many new stations
    #[arg(long, value_name = "K", requires = "radius", value_parser = value_parser!(i32).range(1..))]
    pub(super) new_stations: Option<i32>,
    /// The distance that --goal looks at
    #[arg(long, value_name = "R", requires = "new_stations", value_parser = parse_distance)]
    pub(super) radius: Option<f64>,
    /// What makes one choice better than another
    #[arg(long, default_value = "most-covered", requires = "new_stations", ignore_case = true)]
    pub(super) goal: Goal,
    /// A table of the places to choose from [default: every open cell]
    #[arg(long, value_name = "TABLE", requires = "new_stations")]
    pub(super) candidates: Option<PathBuf>,
    /// Choose only among the cells of every Nth row and column
    #[arg(long, value_name = "N", requires = "new_stations", conflicts_with = "candidates")]
    #[arg(value_parser = value_parser!(i32).range(1..))]
    pub(super) spacing: Option<i32>,
    /// Stop once the choice is proved this near the best, such as 0.01 or 1% [default: 0]
    #[arg(long, value_name = "SHARE", requires = "new_stations", value_parser = parse_share)]
    pub(super) max_gap: Option<f64>,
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
    /// Draw the distances as a heat map, or in bands between --thresholds (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file())]
    pub(super) picture: Option<PathBuf>,
    /// The pictures' title
    #[arg(long, value_name = "TEXT")]
    pub(super) picture_title: Option<String>,
    /// The most pixels that a picture's map takes: a side, or WIDTHxHEIGHT [default: 900x760]
    #[arg(long, value_name = "SIZE", value_parser = parse_picture_size)]
    pub(super) picture_size: Option<[usize; 2]>,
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
    /// Also find each cell's second station, and so what each station's closing would do
    #[arg(long)]
    pub(super) backup: bool,
    /// Write the distances to the second station (.csv, .tsv, .json, .npy, .asc, .tif)
    #[arg(long, value_name = "FILE", value_parser = grid_file())]
    pub(super) backup_file: Option<PathBuf>,
    /// Also print what each station serves
    #[arg(long)]
    pub(super) station_loads: bool,
    /// Write those loads (.csv, .tsv, .json, .geojson)
    #[arg(long, value_name = "FILE", value_parser = map_table_file())]
    pub(super) station_loads_file: Option<PathBuf>,
    /// Write the trips to the destinations (.csv, .tsv), or their routes too (.json, .geojson)
    #[arg(long, value_name = "FILE", value_parser = map_table_file(), requires = "destinations")]
    pub(super) trips_file: Option<PathBuf>,
    /// Write the report on each zone (.csv, .tsv, .json)
    #[arg(long, value_name = "FILE", value_parser = table_file(), requires = "zones")]
    pub(super) zones_file: Option<PathBuf>,
    /// Write the places of the new stations (.csv, .tsv, .json, .geojson)
    #[arg(long, value_name = "FILE", value_parser = map_table_file(), requires = "new_stations")]
    pub(super) sites_file: Option<PathBuf>,
}

impl AnswerFlags {
    /// The files to write.
    pub(super) fn files(&self) -> Vec<&Path> {
        let files = [
            &self.output,
            &self.picture,
            &self.nearest_file,
            &self.nearest_picture,
            &self.backup_file,
            &self.station_loads_file,
            &self.trips_file,
            &self.zones_file,
            &self.sites_file,
        ];
        files.into_iter().filter_map(Option::as_deref).collect()
    }

    pub(super) fn needs_backup(&self) -> bool {
        self.backup || self.backup_file.is_some()
    }
}

impl Flags {
    pub(super) fn metric(&self) -> Metric {
        let default = if self.is_timed() { Metric::Octile } else { Metric::Manhattan };
        self.metric.unwrap_or(default)
    }

    /// Whether distances are minutes.
    pub(super) fn is_timed(&self) -> bool {
        self.travel.land_cover.is_some()
    }

    /// Whether a step costs anything other than its length.
    pub(super) fn has_costs(&self) -> bool {
        self.costs.is_some() || self.is_timed() || self.travel.elevations.is_some()
    }

    /// Whether the printed answer tells of loads. With a table of stations it always does.
    pub(super) fn reports_loads(&self) -> bool {
        self.answer.station_loads
            || self.listed.stations.is_some()
            || self.answer.needs_backup()
            || self.siting.new_stations.is_some()
    }

    /// Whether the answer has `demand`.
    pub(super) fn reports_demand(&self) -> bool {
        self.demand.weights.is_some()
            || !self.demand.thresholds.is_empty()
            || self.demand.zones.is_some()
            || self.answer.needs_backup()
            || self.siting.new_stations.is_some()
    }
}
