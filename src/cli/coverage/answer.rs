//! Sends each tile to every output that wants it, as it arrives.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{
    flags::{AnswerFlags, Flags},
    json::JsonAnswer,
    pictures,
    problem::Problem,
    report::{Lists, Report},
    tables, warnings, words,
};
use crate::{
    api::v1::{self, compute_coverage_response::Event},
    cli::{
        console::{self, Progress},
        failure::Failure,
        output::Output,
        reply::{self, position},
        service::{Client, Service},
    },
    formats::{
        picture::Reduced,
        write::{Format, Layer, Sink},
    },
    grid::{CellType, Grid},
};

/// The contract's `nearest` where no station is reached.
const NO_STATION: f64 = -1.0;

/// One of the answer's grids, and the outputs that it goes to.
struct AnswerGrid {
    /// Its name in the contract.
    key: &'static str,
    /// The grid as the server sends it.
    layer: Layer,
    file: Option<Box<dyn Sink>>,
    picture: Option<Reduced>,
    /// The cells, if they are few and are to be printed.
    table: Option<Vec<f64>>,
}

impl AnswerGrid {
    fn new(key: &'static str, layer: &Layer, is_printed: bool) -> Self {
        Self {
            key,
            layer: layer.clone(),
            file: None,
            picture: None,
            table: is_printed.then(Vec::new),
        }
    }

    /// Whether any output but the file wants it.
    fn is_shown(&self, json: &[JsonAnswer]) -> bool {
        self.picture.is_some() || self.table.is_some() || json.iter().any(|json| json.has(self.key))
    }

    fn is_wanted(&self, json: &[JsonAnswer]) -> bool {
        self.file.is_some() || self.is_shown(json)
    }

    fn write(&mut self, tile: &Grid, json: &mut [JsonAnswer]) -> Result<()> {
        self.file.iter_mut().try_for_each(|file| file.write_grid(tile))?;
        if !self.is_shown(json) {
            return Ok(());
        }
        let (mut cells, mark) = (tile.to_vec::<f64>(), self.layer.blank);
        cells.iter_mut().filter(|cell| **cell == mark).for_each(|cell| *cell = f64::INFINITY);
        self.table.iter_mut().for_each(|table| table.extend(&cells));
        self.picture.iter_mut().try_for_each(|picture| picture.write(&cells))?;
        json.iter_mut().try_for_each(|json| json.write(self.key, &cells))
    }
}

/// An answer on its way in.
pub(super) struct Answer<'a> {
    flags: &'a Flags,
    problem: &'a Problem,
    output: &'a Output,
    /// In the order of a tile's fields.
    grids: [AnswerGrid; 4],
    /// For `-o FILE.json` and for `--json`, which hold several grids.
    json: Vec<JsonAnswer>,
    lists: Lists,
    cells_received: usize,
}

impl<'a> Answer<'a> {
    pub(super) fn open(flags: &'a Flags, problem: &'a Problem, output: &'a Output) -> Result<Self> {
        let wanted = &flags.answer;
        let nodata = problem.ground.city.nodata;
        let layer =
            |cell_type| Layer::new(problem.shape, cell_type, problem.georeference(), nodata);
        let lengths = layer(distance_type(flags, problem));
        let numbers = Layer { blank: NO_STATION, ..layer(CellType::Int32) };

        // Which of the grids an answer has, with or without distances.
        let has = |distances: bool| {
            [distances, wanted.nearest, distances && wanted.backup, wanted.nearest && wanted.backup]
        };
        let prints = !wanted.json && console::fits(problem.shape);
        let is_printed = has(!wanted.omit_distances).map(|has| has && prints);
        let mut grids = [
            AnswerGrid::new("distances", &lengths, is_printed[0]),
            AnswerGrid::new("nearest", &numbers, is_printed[1]),
            AnswerGrid::new("backup_distances", &lengths, is_printed[2]),
            AnswerGrid::new("backup", &numbers, is_printed[3]),
        ];
        let layers = |distances| {
            let present = grids.iter().zip(has(distances)).filter(|&(_, has)| has);
            present.map(|(grid, _)| (grid.key, &grid.layer))
        };
        let is_json = |path: &&Path| Format::of(path) == Some(Format::Json);
        let mut json = Vec::new();
        if let Some(path) = wanted.output.as_deref().filter(is_json) {
            json.push(JsonAnswer::new(Box::new(output.files.create(path)?), layers(true))?);
        }
        if wanted.json {
            json.push(JsonAnswer::new(Box::new(output.stdout()), layers(!wanted.omit_distances))?);
        }

        let [distances, nearest, backup_distances, _] = &mut grids;
        let open = |path: &Path| open_distance_file(path, wanted, &lengths, output);
        let reduced = |_| Reduced::new(pictures::frame(problem, flags));
        distances.file =
            wanted.output.as_deref().filter(|path| !is_json(path)).map(open).transpose()?;
        distances.picture = wanted.picture.as_ref().map(reduced);
        nearest.file =
            wanted.nearest_file.as_ref().map(|path| output.grid(path, numbers)).transpose()?;
        nearest.picture = wanted.nearest_picture.as_ref().map(reduced);
        backup_distances.file = wanted.backup_file.as_deref().map(open).transpose()?;
        Ok(Self { flags, problem, output, grids, json, lists: Lists::default(), cells_received: 0 })
    }

    fn wanted_grids(&self) -> [bool; 4] {
        self.grids.each_ref().map(|grid| grid.is_wanted(&self.json))
    }

    fn request(&self) -> v1::ComputeCoverageRequest {
        let (flags, wanted) = (self.flags, &self.flags.answer);
        let [distances, nearest, backup_distances, _] = self.wanted_grids();
        let draws = wanted.picture.is_some() || wanted.nearest_picture.is_some();
        let writes_routes = wanted.trips_file.as_deref().and_then(Format::of);
        let writes_routes = matches!(writes_routes, Some(Format::Json | Format::GeoJson));
        v1::ComputeCoverageRequest {
            distance_type: v1::CellType::from(self.grids[0].layer.cell_type).into(),
            narrow_tiles: true,
            omit_distances: !distances && !backup_distances,
            include_nearest: nearest,
            include_backup: wanted.needs_backup(),
            include_routes: !self.problem.destinations.is_empty()
                && (draws || writes_routes || !self.json.is_empty()),
            // Loads also tell where stations were moved to.
            include_station_loads: flags.reports_loads()
                || wanted.station_loads_file.is_some()
                || flags.listed.snap_distance.is_some(),
            ..self.problem.request(flags)
        }
    }

    /// Takes in the whole stream and gives its summary, unless nobody is left to read it.
    pub(super) async fn receive(
        &mut self,
        service: &Service,
    ) -> Result<Option<v1::CoverageSummary>, Failure> {
        let progress = Progress::start();
        let is_new = self.problem.is_new(self.flags);
        let mut stream = service.call(&self.request(), is_new, Client::compute_coverage).await?;
        while !self.output.is_unwanted() {
            let message = stream.message().await?;
            match message.context("the server's answer ended before its summary")?.event {
                Some(Event::Tile(tile)) => self.add_tile(tile)?,
                Some(Event::Progress(report)) => {
                    progress.set(report.done() as u64, report.total as u64)
                }
                Some(Event::Sites(sites)) => self.lists.sites = Some(sites),
                Some(Event::Trips(list)) => {
                    list.trips.into_iter().for_each(|trip| self.lists.add_trip(trip))
                }
                Some(Event::StationLoads(list)) => self.lists.loads.extend(list.stations),
                Some(Event::ZoneReports(list)) => self.lists.zones.extend(list.zones),
                Some(Event::Summary(summary)) => return Ok(Some(summary)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn add_tile(&mut self, tile: v1::Tile) -> Result<()> {
        let start =
            self.problem.in_window(position(tile.origin)).map(|at| self.problem.shape.index(at));
        ensure!(start == Some(self.cells_received), "the server sent a tile out of order");
        let parts = [tile.distances, tile.nearest, tile.backup_distances, tile.backup];
        let mut length = 0;
        for (grid, part) in self.grids.iter_mut().zip(parts) {
            if grid.is_wanted(&self.json) {
                let part = reply::grid(part)?;
                grid.write(&part, &mut self.json)?;
                length = part.shape().cells();
            }
        }
        self.cells_received += length;
        Ok(())
    }

    /// Completes the files, and prints what comes after the tiles.
    pub(super) fn finish(self, summary: v1::CoverageSummary) -> Result<()> {
        ensure!(
            self.wanted_grids() == [false; 4] || self.cells_received == self.problem.shape.cells(),
            "the server's tiles do not cover the grid"
        );
        let Self { flags, problem, output, mut grids, json, lists, .. } = self;
        let report = Report::new(flags, problem, summary, lists);
        warnings::after_call(&report);
        grids.iter_mut().flat_map(|grid| &mut grid.file).try_for_each(|file| file.finish())?;
        tables::write_files(&report, &output.files)?;

        let (wanted, [distances, nearest, ..]) = (&flags.answer, &grids);
        if let Some((path, distances)) = wanted.picture.as_ref().zip(distances.picture.as_ref()) {
            output.files.write(path, &pictures::distances(&report, distances)?)?;
        }
        if let Some((path, nearest)) = wanted.nearest_picture.as_ref().zip(nearest.picture.as_ref())
        {
            output.files.write(path, &pictures::service_areas(&report, nearest)?)?;
        }
        json.into_iter().try_for_each(|json| json.finish(&report))?;
        if !wanted.json {
            words::write(output.stdout(), &report, grids.map(|grid| grid.table))?;
        }
        Ok(())
    }
}

fn distance_type(flags: &Flags, problem: &Problem) -> CellType {
    match flags.answer.distance_type {
        Some(asked) => asked.into(),
        None if problem.has_whole_distances(flags) => CellType::Int32,
        None => CellType::Float64,
    }
}

fn open_distance_file(
    path: &Path,
    wanted: &AnswerFlags,
    layer: &Layer,
    output: &Output,
) -> Result<Box<dyn Sink>> {
    let layer = match Format::of(path) {
        // With no nodata to declare, these are safest as real numbers, which have an infinity.
        Some(Format::Npy | Format::Delimited(_)) if wanted.distance_type.is_none() => {
            Layer::new(layer.shape, CellType::Float64, None, None)
        }
        _ => layer.clone(),
    };
    output.grid(path, layer)
}
