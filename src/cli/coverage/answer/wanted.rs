//! What to print, write and draw, checked against the question; and the request for all of that.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{
    flags::{AnswerFlags, ListFiles, Noun},
    question::Question,
};
use crate::{
    api::v1,
    cli::{console, output::PictureFlags},
    formats::{picture::Orientation, shortened, write::Format},
    grid::{CellType, Position, Shape, Window},
};

/// One of a tile's grids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Distances,
    Nearest,
    BackupDistances,
    Backup,
    Served,
    Access,
}

impl Kind {
    /// Its name in the contract.
    pub(super) fn key(self) -> &'static str {
        ["distances", "nearest", "backup_distances", "backup", "served", "access"][self as usize]
    }

    pub(super) fn holds_stations(self) -> bool {
        matches!(self, Self::Nearest | Self::Backup)
    }
}

/// Where one grid goes.
pub(super) struct WantedGrid {
    pub(super) kind: Kind,
    pub(super) file: Option<PathBuf>,
    pub(super) picture: Option<PathBuf>,
    /// On standard output, as JSON or as a table.
    pub(super) is_printed: bool,
    pub(super) is_in_json_file: bool,
}

pub(super) struct Wanted {
    pub(super) window: Window,
    /// The window's.
    pub(super) shape: Shape,
    pub(super) orientation: Orientation,
    /// Those that go anywhere.
    pub(super) grids: Vec<WantedGrid>,
    pub(super) distance_type: CellType,
    pub(super) is_type_chosen: bool,
    pub(super) prints_json: bool,
    pub(super) json_file: Option<PathBuf>,
    /// Whether the user seems to expect a grid on the screen that is too large for it.
    pub(super) misses_grid: bool,
    pub(super) prints_loads: bool,
    /// Whether the summary and JSON tell of loads.
    pub(super) reports_loads: bool,
    /// Whether more is needed of the loads than the busiest station.
    pub(super) keeps_loads: bool,
    /// Whether stations may be moved or left out, which only their loads tell.
    tracks_stations: bool,
    pub(super) has_backup: bool,
    pub(super) lists: ListFiles,
    matrix_nearest: i32,
    pub(super) destinations_only: bool,
    pub(super) pictures: PictureFlags,
    pub(super) noun: Noun,
    pub(super) unit_name: Option<String>,
}

pub(super) fn is_geojson(path: &Path) -> bool {
    Format::of(path) == Some(Format::GeoJson)
}

impl Wanted {
    pub(super) fn new(flags: &AnswerFlags, question: &Question) -> Result<Self> {
        check(flags, question)?;
        let (request, window) = (&question.request, question.window()?);
        let shape = Shape::new(window.rows.len(), window.cols.len())?;
        let json_file = flags.output.clone().filter(|path| Format::of(path) == Some(Format::Json));
        let distance_file = flags.output.clone().filter(|_| json_file.is_none());
        let prints = flags.json || console::fits(shape);
        let grids = [
            (Kind::Distances, true, &distance_file, &flags.picture),
            (Kind::Nearest, flags.nearest, &flags.nearest_file, &flags.nearest_picture),
            (Kind::BackupDistances, flags.backup, &flags.backup_file, &None),
            (Kind::Backup, flags.nearest && flags.backup, &None, &None),
            (Kind::Served, request.assignment.is_some(), &flags.served_file, &flags.served_picture),
            (Kind::Access, request.access.is_some(), &flags.access_file, &flags.access_picture),
        ];
        let grids = grids.into_iter().map(|(kind, is_asked, file, picture)| {
            let is_asked = is_asked && !flags.destinations_only;
            WantedGrid {
                kind,
                file: file.clone(),
                picture: picture.clone(),
                is_printed: is_asked && prints && (kind.holds_stations() || !flags.omit_distances),
                is_in_json_file: is_asked && json_file.is_some(),
            }
        });
        let grids = grids.filter(|grid| {
            grid.file.is_some() || grid.picture.is_some() || grid.is_printed || grid.is_in_json_file
        });

        let has_backup = flags.backup || flags.backup_file.is_some();
        let wants_loads = flags.station_loads
            || has_backup
            || request.siting.is_some()
            || question.has_capacities();
        let asks_for_other = flags.omit_distances
            || wants_loads
            || !flags.files().is_empty()
            || (request.weights.is_some() || request.zones.is_some())
            || !(request.thresholds.is_empty() && request.destinations.is_empty());
        let usual_type =
            if question.has_whole_distances() { CellType::Int32 } else { CellType::Float64 };
        let has_table = question.has_station_table && !flags.destinations_only;
        let may_move = (request.snap_distance.is_some() || request.skip_misplaced)
            && !request.stations.is_empty();
        let keeps_loads = wants_loads
            || (has_table && (flags.json || json_file.is_some()))
            || (flags.lists.station_loads_file.is_some()
                || flags.lists.service_areas_file.is_some());
        Ok(Self {
            orientation: question.extent.orientation(&window, request.cell_size),
            grids: grids.collect(),
            distance_type: flags.distance_type.map_or(usual_type, Into::into),
            is_type_chosen: flags.distance_type.is_some(),
            prints_json: flags.json,
            json_file,
            misses_grid: !prints && (flags.nearest || !asks_for_other),
            prints_loads: flags.station_loads,
            reports_loads: wants_loads || has_table,
            keeps_loads,
            tracks_stations: may_move && !flags.destinations_only,
            has_backup,
            lists: flags.lists.clone(),
            matrix_nearest: flags.matrix_nearest.unwrap_or(0),
            destinations_only: flags.destinations_only,
            pictures: flags.pictures.clone(),
            noun: flags.station_noun.clone().unwrap_or_default(),
            unit_name: flags.unit_name.as_deref().map(|name| shortened(name, 30)),
            window,
            shape,
        })
    }

    /// The question's request, with all that it is to report.
    pub(super) fn request(&self, question: &Question) -> v1::ComputeCoverageRequest {
        let (request, lists) = (&question.request, &self.lists);
        let has_grid =
            |of_stations| self.grids.iter().any(|grid| grid.kind.holds_stations() == of_stations);
        let draws = self.grids.iter().any(|grid| grid.picture.is_some());
        let writes_json = self.prints_json
            || self.json_file.is_some()
            || lists.trips_file.as_deref().and_then(Format::of) == Some(Format::Json);
        let features = v1::Features {
            isochrones: lists.isochrones_file.is_some(),
            service_areas: lists.service_areas_file.is_some(),
            routes: lists.trips_file.as_deref().is_some_and(is_geojson),
        };
        v1::ComputeCoverageRequest {
            distance_type: v1::CellType::from(self.distance_type).into(),
            narrow_tiles: true,
            omit_distances: !has_grid(false),
            include_nearest: has_grid(true),
            include_backup: self.has_backup,
            include_routes: !request.destinations.is_empty() && (draws || writes_json),
            include_station_loads: self.reports_loads || self.keeps_loads || self.tracks_stations,
            matrix: lists.matrix_file.as_ref().map(|_| v1::Matrix { nearest: self.matrix_nearest }),
            destinations_only: self.destinations_only,
            features: Some(features).filter(|features| *features != v1::Features::default()),
            ..request.clone()
        }
    }

    /// A cell's place in the window, if it is there.
    pub(super) fn in_window(&self, at: Position) -> Option<Position> {
        let origin = self.window.origin();
        self.window.contains(at).then(|| Position::new(at.row - origin.row, at.col - origin.col))
    }

    /// The grid's cell that is `at` in the window.
    pub(super) fn in_grid(&self, at: Position) -> Position {
        Position::new(self.window.rows.start + at.row, self.window.cols.start + at.col)
    }
}

/// Refuses, before anything is solved, the outputs that this question cannot have.
fn check(flags: &AnswerFlags, question: &Question) -> Result<()> {
    let (request, lists) = (&question.request, &flags.lists);
    for (flag, file, needed, is_there) in [
        ("--sites-file", &lists.sites_file, "--new-stations or --goal", request.siting.is_some()),
        ("--served-file", &flags.served_file, "--assign-within", request.assignment.is_some()),
        (
            "--served-picture",
            &flags.served_picture,
            "--assign-within",
            request.assignment.is_some(),
        ),
        ("--access-file", &flags.access_file, "--access-within", request.access.is_some()),
        ("--access-picture", &flags.access_picture, "--access-within", request.access.is_some()),
    ] {
        ensure!(file.is_none() || is_there, "{flag} needs {needed}");
    }
    let files = flags.files();
    if flags.destinations_only {
        ensure!(!request.destinations.is_empty(), "--destinations-only needs --destinations");
        let whole = flags.output.as_deref().filter(|path| Format::of(path) == Some(Format::Json));
        let possible = [lists.trips_file.as_deref(), lists.matrix_file.as_deref(), whole];
        let other = files.iter().find(|&&path| !possible.contains(&Some(path)));
        let other = other
            .map(|path| path.display().to_string())
            .or(flags.nearest.then(|| "--nearest".into()));
        ensure!(
            other.is_none(),
            "--destinations-only leaves nothing for {}",
            other.unwrap_or_default()
        );
    }
    let shapes = [&lists.isochrones_file, &lists.service_areas_file]
        .into_iter()
        .filter_map(Option::as_deref);
    if let Some(path) = shapes.chain(files.into_iter().filter(|path| is_geojson(path))).next() {
        question.extent.map().map(drop).with_context(|| path.display().to_string())?;
    }
    Ok(())
}
