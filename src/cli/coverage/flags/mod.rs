//! The flags of `gridsolve coverage`.

mod values;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, value_parser};

use super::answer::AnswerFlags;
use crate::{
    api::v1,
    cli::{
        classes::Values,
        input::InputFlags,
        map::{Filter, GroundFlags, parse_mode},
        measure::{Metric, parse_distance},
        service::ServiceFlags,
    },
    grid::Shape,
};
pub(super) use values::{Goal, Spot};
use values::{parse_factor, parse_shape, parse_share, parse_window};

pub(in crate::cli) const EXAMPLES: &str = "\
Examples:
  echo '[[2,0,1],[0,2,0],[1,0,2]]' | gridsolve coverage -
  gridsolve coverage city.csv --picture city.png
  gridsolve coverage landcover.tif --station-values 11 -o to-water.tif
  gridsolve coverage --costs friction.tif --station 14.15N,16.07W --thresholds 30,60 \\
    --isochrones-file reach.geojson
  gridsolve coverage --stations firehouses.csv --cell-size 100 --station-loads
  gridsolve coverage --land-cover cover.tif --speeds speeds.csv --stations clinics.csv \\
    --weights people.tif --thresholds 30,60 --new-stations 3 --radius 60 --picture plan.png";

#[derive(Args)]
#[command(group = ground_group(), group = siting_group())]
pub(in crate::cli) struct Flags {
    /// The city: 0 is empty land, 1 a station, 2 a building and 3 an obstacle; - is standard input,
    /// and name:NAME a grid of the server's
    pub(super) file: Option<PathBuf>,
    /// How distance is measured [default: euclidean, or manhattan on a bare grid of numbers]
    #[arg(long, ignore_case = true)]
    pub(super) metric: Option<Metric>,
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
    pub(super) ground: GroundFlags,
    #[command(flatten)]
    pub(super) slope: SlopeFlags,
    #[command(flatten)]
    pub(super) listed: PlaceFlags,
    #[command(flatten)]
    pub(super) demand: DemandFlags,
    #[command(flatten)]
    pub(super) capacity: CapacityFlags,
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
    let rasters = ["file", "costs", "land_cover", "elevations", "weights", "shape"];
    let group = ArgGroup::new("ground").args(rasters).args(["stations", "station", "study_area"]);
    group.multiple(true).required(true)
}

/// Either asks for new stations.
fn siting_group() -> ArgGroup {
    ArgGroup::new("siting").args(["new_stations", "goal"]).multiple(true).requires("radius")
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
#[command(next_help_heading = "Slope")]
pub(super) struct SlopeFlags {
    /// Each cell's height, so that slopes slow travel
    #[arg(long, value_name = "FILE")]
    pub(super) elevations: Option<PathBuf>,
    /// The unit of the heights, such as m or ft [default: the file's, or that of the cell size]
    #[arg(long, value_name = "UNIT", requires = "elevations")]
    pub(super) height_unit: Option<String>,
    /// Travel is to the stations, as a patient's is, and not from them
    #[arg(long)]
    pub(super) toward_stations: bool,
    /// walking, bicycling or motorized, for the classes that --speeds gives no mode
    #[arg(long, value_name = "MODE", requires = "speeds", value_parser = parse_mode)]
    pub(super) travel_mode: Option<v1::TravelMode>,
    /// A table of gradient and factor [default: Tobler's rule for walking]
    #[arg(long, value_name = "TABLE", requires = "elevations")]
    pub(super) slope_factors: Option<PathBuf>,
    /// ratio, percent or degrees [default: the heading's, or ratio]
    #[arg(long, value_name = "UNIT", requires = "slope_factors")]
    pub(super) gradient_unit: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Stations and other places")]
pub(super) struct PlaceFlags {
    /// A table of stations, by row and col, x and y, or lat and lon, and perhaps with names
    #[arg(long, value_name = "TABLE")]
    pub(super) stations: Option<PathBuf>,
    /// One more station: ROW,COL, or a place such as 14.15N,16.07W or lat=14.15,lon=-16.07
    #[arg(long, value_name = "WHERE")]
    pub(super) station: Vec<Spot>,
    /// Keep only the stations that pass this test, such as type=Hospital,Clinic or 'beds>=20'
    #[arg(long, value_name = "TEST", requires = "stations")]
    pub(super) stations_where: Vec<Filter>,
    /// Name the table's columns in order, such as name,lat,lon
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "stations")]
    pub(super) station_columns: Vec<String>,
    /// The column that holds the stations' names [default: found from the header]
    #[arg(long, value_name = "NAME", requires = "stations")]
    pub(super) name_column: Option<String>,
    /// The column that holds the stations' ids [default: found from the header]
    #[arg(long, value_name = "NAME", requires = "stations")]
    pub(super) id_column: Option<String>,
    /// The column that holds each station's or candidate's delay
    #[arg(long, value_name = "NAME")]
    pub(super) delay_column: Option<String>,
    /// The unit of the delays, such as s or min [default: the heading's, or that of distances]
    #[arg(long, value_name = "UNIT", requires = "delay_column")]
    pub(super) delay_unit: Option<String>,
    /// A table of places to report one by one [default for a matrix: the stations]
    #[arg(long, value_name = "TABLE")]
    pub(super) destinations: Option<PathBuf>,
    /// Keep only the destinations that pass this test
    #[arg(long, value_name = "TEST")]
    pub(super) destinations_where: Vec<Filter>,
    /// Name the columns of the destinations, the candidates and a table of weights
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(super) place_columns: Vec<String>,
    /// Move a place on an obstacle to open ground this near, in the unit of the cell size
    #[arg(long, value_name = "DISTANCE", value_parser = parse_distance)]
    pub(super) snap_distance: Option<f64>,
    /// Leave out places that lack coordinates, stray or are off the grid, and stations on obstacles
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
    /// The people: a raster on any grid, or a table of places [default: 1 for each open cell]
    #[arg(long, value_name = "FILE")]
    pub(super) weights: Option<PathBuf>,
    /// The column that holds each place's weight, or 1 [default: the one of people, or 1 each]
    #[arg(long, value_name = "NAME", requires = "weights")]
    pub(super) weight_column: Option<String>,
    /// Keep only the weights' places that pass this test
    #[arg(long, value_name = "TEST", requires = "weights")]
    pub(super) weights_where: Vec<Filter>,
    /// What the raster's numbers are for each of: km2, ha or cell [default: the file's, or cell]
    #[arg(long, value_name = "AREA", requires = "weights")]
    pub(super) weights_per: Option<String>,
    /// What the weights count, for sentences and legends [default: people, or places if 1 each]
    #[arg(long, value_name = "NOUN", requires = "weights")]
    pub(super) weight_unit: Option<String>,
    /// Report the weight within each of these rising distances, such as 30,60,120
    #[arg(long, value_name = "DISTANCES", value_delimiter = ',', value_parser = parse_distance)]
    pub(super) thresholds: Vec<f64>,
    /// The districts to report on: polygons, or a raster of whole numbers
    #[arg(long, value_name = "FILE")]
    pub(super) zones: Option<PathBuf>,
    /// The column that gives each polygon's zone; those that share a value are one
    #[arg(long, value_name = "NAME", requires = "zones")]
    pub(super) zone_column: Option<String>,
    /// Keep only the zones' polygons that pass this test
    #[arg(long, value_name = "TEST", requires = "zones")]
    pub(super) zones_where: Vec<Filter>,
    /// Polygons outside which cells can be crossed, but are not counted, drawn or chosen
    #[arg(long, value_name = "FILE")]
    pub(super) study_area: Option<PathBuf>,
    /// Keep only the study area's polygons that pass this test
    #[arg(long, value_name = "TEST", requires = "study_area")]
    pub(super) study_area_where: Vec<Filter>,
}

#[derive(Args)]
#[command(next_help_heading = "Capacity and access")]
pub(super) struct CapacityFlags {
    /// The column that holds the most weight that each station or candidate can serve
    #[arg(long, value_name = "NAME")]
    pub(super) capacity_column: Option<String>,
    /// The capacity of each station or candidate that no column gives one [default: no limit]
    #[arg(long, value_name = "N", value_parser = parse_distance)]
    pub(super) capacity: Option<f64>,
    /// Serve as much weight as the capacities allow, from no farther than this
    #[arg(long, value_name = "DISTANCE", value_parser = parse_distance)]
    pub(super) assign_within: Option<f64>,
    /// Score access by floating catchments, in these rising bands: 60 for 2SFCA, or 20,40,60
    #[arg(long, value_name = "DISTANCES", value_delimiter = ',', value_parser = parse_distance)]
    pub(super) access_within: Vec<f64>,
    /// How much each band counts, such as 1,0.68,0.22; needed for more than one
    #[arg(long, value_name = "FACTORS", value_delimiter = ',', value_parser = parse_factor)]
    #[arg(requires = "access_within")]
    pub(super) access_factors: Vec<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "New stations")]
pub(super) struct SitingFlags {
    /// Choose places for this many new stations
    #[arg(long, value_name = "K", value_parser = value_parser!(i32).range(1..))]
    pub(super) new_stations: Option<i32>,
    /// What makes one choice better than another [default: most-covered]
    #[arg(long, ignore_case = true)]
    pub(super) goal: Option<Goal>,
    /// The distance that --goal looks at
    #[arg(long, value_name = "R", requires = "siting", value_parser = parse_distance)]
    pub(super) radius: Option<f64>,
    /// The share of the weight to cover, such as 90%, for fewest-sites and least-radius
    /// [default: all that can be]
    #[arg(long, value_name = "SHARE", requires = "goal", value_parser = parse_share)]
    pub(super) share: Option<f64>,
    /// A table of the places to choose from [default: every open cell]
    #[arg(long, value_name = "TABLE", requires = "siting")]
    pub(super) candidates: Option<PathBuf>,
    /// Keep only the candidates that pass this test
    #[arg(long, value_name = "TEST", requires = "candidates")]
    pub(super) candidates_where: Vec<Filter>,
    /// Choose only among the cells of every Nth row and column
    #[arg(long, value_name = "N", requires = "siting", conflicts_with = "candidates")]
    #[arg(value_parser = value_parser!(i32).range(1..))]
    pub(super) spacing: Option<i32>,
    /// Stop once the choice is proved this near the best, such as 0.01 or 1% [default: 0]
    #[arg(long, value_name = "SHARE", requires = "siting", value_parser = parse_share)]
    pub(super) max_gap: Option<f64>,
}

impl Flags {
    /// The files that may be grids of the server's.
    pub(super) fn rasters(&self) -> impl Iterator<Item = &Path> {
        let paths = [&self.file, &self.slope.elevations, &self.demand.weights, &self.demand.zones];
        paths.into_iter().filter_map(Option::as_deref).chain(self.ground.raster())
    }

    /// Refuses, before any file is read, what `clap` cannot.
    pub(super) fn check(&self) -> Result<()> {
        let Self { listed, capacity, .. } = self;
        let has_table = listed.stations.is_some() || self.siting.candidates.is_some();
        let columns = [("delay", &listed.delay_column), ("capacity", &capacity.capacity_column)];
        for (what, column) in columns {
            ensure!(
                has_table || column.is_none(),
                "--{what}-column needs --stations or --candidates"
            );
        }
        let lists = [
            ("--thresholds", &self.demand.thresholds),
            ("--access-within", &capacity.access_within),
        ];
        for (flag, distances) in lists {
            let rises = distances.is_sorted_by(|a, b| a < b);
            ensure!(rises, "{flag} must rise, as in 30,60,120, with a point for decimals");
        }
        let has_own_matrix = self.answer.wants_matrix() && listed.stations.is_some();
        ensure!(
            listed.destinations_where.is_empty() || listed.destinations.is_some() || has_own_matrix,
            "--destinations-where needs --destinations"
        );
        capacity.check()?;
        self.siting.check()
    }
}

impl CapacityFlags {
    fn check(&self) -> Result<()> {
        let (bands, factors) = (self.access_within.len(), self.access_factors.len());
        ensure!(
            bands == factors || (bands, factors) == (1, 0),
            "--access-factors must give one factor for each band of --access-within, \
             as in 1,0.68,0.22"
        );
        let has_capacities = self.capacity_column.is_some() || self.capacity.is_some();
        ensure!(
            bands == 0 || has_capacities,
            "--access-within needs --capacity-column or --capacity"
        );
        ensure!(
            !has_capacities || bands > 0 || self.assign_within.is_some(),
            "capacities count only with --assign-within or --access-within"
        );
        Ok(())
    }
}

impl SitingFlags {
    fn check(&self) -> Result<()> {
        let finds_count = self.goal == Some(Goal::FewestSites);
        match self.new_stations {
            Some(_) => ensure!(
                !finds_count,
                "--goal fewest-sites finds the number, so leave out --new-stations"
            ),
            None => ensure!(finds_count || self.goal.is_none(), "this --goal needs --new-stations"),
        }
        if let Some(share) = self.share {
            ensure!(
                finds_count || self.goal == Some(Goal::LeastRadius),
                "--share is for --goal fewest-sites and least-radius"
            );
            ensure!(
                share > 0.0 && share <= 1.0,
                "--share is above 0 and up to 1, such as 0.9 or 90%"
            );
        }
        Ok(())
    }
}
