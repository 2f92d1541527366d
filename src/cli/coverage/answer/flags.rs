//! The flags that say what to print, write and draw.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, value_parser};

use crate::{
    cli::output::{
        PictureFlags, grid_file, map_table_file, matrix_file, picture_file, shapes_file, table_file,
    },
    formats::shortened,
    grid::CellType,
};

#[derive(Args)]
#[command(next_help_heading = "Answer")]
pub(in crate::cli) struct AnswerFlags {
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    /// Write the distances (.csv, .tsv, .npy, .asc, .tif) or the whole answer (.json)
    #[arg(short, long, value_name = "FILE", value_parser = grid_file())]
    pub(super) output: Option<PathBuf>,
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
    /// Also find each cell's second station, and so what each station's closing would do
    #[arg(long)]
    pub(super) backup: bool,
    /// Write the distances to the second station, as a grid
    #[arg(long, value_name = "FILE", value_parser = grid_file())]
    pub(super) backup_file: Option<PathBuf>,
    /// Write each cell's weight that --assign-within serves, as a grid
    #[arg(long, value_name = "FILE", value_parser = grid_file())]
    pub(super) served_file: Option<PathBuf>,
    /// Write each cell's score by --access-within, as a grid
    #[arg(long, value_name = "FILE", value_parser = grid_file())]
    pub(super) access_file: Option<PathBuf>,
    /// Also print what each station serves
    #[arg(long)]
    pub(super) station_loads: bool,
    #[command(flatten)]
    pub(super) lists: ListFiles,
    /// Keep only each destination's K nearest stations in --matrix-file
    #[arg(long, value_name = "K", requires = "matrix_file", value_parser = value_parser!(i32).range(1..))]
    pub(super) matrix_nearest: Option<i32>,
    /// Report only on the destinations, and search no farther than they need
    #[arg(long)]
    pub(super) destinations_only: bool,
    /// What a station is called, such as clinic, or NOUN,PLURAL
    #[arg(long, value_name = "NOUN", value_parser = Noun::parse)]
    pub(super) station_noun: Option<Noun>,
    /// What the unit of distances is called, such as minutes; nothing is converted
    #[arg(long, value_name = "NAME")]
    pub(super) unit_name: Option<String>,

    /// Draw the distances as a heat map, or in bands between --thresholds (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file(), help_heading = "Pictures")]
    pub(super) picture: Option<PathBuf>,
    /// Draw the service areas (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file(), help_heading = "Pictures")]
    pub(super) nearest_picture: Option<PathBuf>,
    /// Draw the share of each cell's weight that --assign-within serves (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file(), help_heading = "Pictures")]
    pub(super) served_picture: Option<PathBuf>,
    /// Draw the scores by --access-within (.png)
    #[arg(long, value_name = "FILE", value_parser = picture_file(), help_heading = "Pictures")]
    pub(super) access_picture: Option<PathBuf>,
    #[command(flatten)]
    pub(super) pictures: PictureFlags,
}

/// The files that hold a list or shapes.
#[derive(Args, Clone)]
pub(super) struct ListFiles {
    /// Write what each station serves (.csv, .tsv, .json, .geojson)
    #[arg(long, value_name = "FILE", value_parser = map_table_file())]
    pub(super) station_loads_file: Option<PathBuf>,
    /// Write the report on each zone (.csv, .tsv, .json)
    #[arg(long, value_name = "FILE", value_parser = table_file(), requires = "zones")]
    pub(super) zones_file: Option<PathBuf>,
    /// Write the places of the new stations (.csv, .tsv, .json, .geojson)
    #[arg(long, value_name = "FILE", value_parser = map_table_file())]
    pub(super) sites_file: Option<PathBuf>,
    /// Write the area within each of --thresholds, as polygons (.geojson)
    #[arg(long, value_name = "FILE", value_parser = shapes_file(), requires = "thresholds")]
    pub(super) isochrones_file: Option<PathBuf>,
    /// Write the area that each station is nearest to, as polygons (.geojson)
    #[arg(long, value_name = "FILE", value_parser = shapes_file())]
    pub(super) service_areas_file: Option<PathBuf>,
    /// Write the trips to the destinations (.csv, .tsv), or their routes too (.json, .geojson)
    #[arg(long, value_name = "FILE", value_parser = map_table_file(), requires = "destinations")]
    pub(super) trips_file: Option<PathBuf>,
    /// Write the distance between every station and every destination, or else between the stations
    /// (.csv, .tsv, .json, .npy)
    #[arg(long, value_name = "FILE", value_parser = matrix_file())]
    pub(super) matrix_file: Option<PathBuf>,
}

impl AnswerFlags {
    pub(in crate::cli) fn wants_matrix(&self) -> bool {
        self.lists.matrix_file.is_some()
    }

    /// The files to write.
    pub(in crate::cli) fn files(&self) -> Vec<&Path> {
        let files = [
            &self.output,
            &self.nearest_file,
            &self.backup_file,
            &self.served_file,
            &self.access_file,
            &self.picture,
            &self.nearest_picture,
            &self.served_picture,
            &self.access_picture,
            &self.lists.station_loads_file,
            &self.lists.zones_file,
            &self.lists.sites_file,
            &self.lists.isochrones_file,
            &self.lists.service_areas_file,
            &self.lists.trips_file,
            &self.lists.matrix_file,
        ];
        files.into_iter().filter_map(Option::as_deref).collect()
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

/// What a station is called.
#[derive(Clone)]
pub(super) struct Noun {
    pub(super) one: String,
    pub(super) many: String,
}

impl Default for Noun {
    fn default() -> Self {
        Self { one: "station".into(), many: "stations".into() }
    }
}

impl Noun {
    /// A plural that is not given is made as in English.
    fn parse(text: &str) -> Result<Self, &'static str> {
        let (one, many) = text.split_once(',').unwrap_or((text, ""));
        let [one, many] = [one, many].map(|noun| shortened(noun.trim(), 40));
        let before_y = one.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']));
        let many = match before_y {
            _ if one.is_empty() => return Err("expected a noun, such as clinic or bus,buses"),
            _ if !many.is_empty() => many,
            Some(stem) => format!("{stem}ies"),
            None if ["s", "x", "ch", "sh"].iter().any(|end| one.ends_with(end)) => {
                format!("{one}es")
            }
            None => format!("{one}s"),
        };
        Ok(Self { one, many })
    }

    pub(super) fn of(&self, count: usize) -> &str {
        if count == 1 { &self.one } else { &self.many }
    }

    /// As it opens a sentence.
    pub(super) fn capitalised(&self) -> String {
        let mut letters = self.one.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }
}
