//! Sends each tile to every place that wants it, as it arrives.

use anyhow::{Context, Result, ensure};

use super::{
    Flags, Problem, flags::AnswerFlags, json::JsonAnswer, pictures, report::Report, words,
};
use crate::{
    api::current::{self, compute_coverage_response::Event},
    cli::{
        Failure,
        console::{self, Progress},
        output::Output,
        reply::{self, position},
        service::{Client, Service},
    },
    formats::{
        picture::Reduced,
        write::{Format, Layer, Sink},
    },
    grid::CellType,
};

/// The contract's `nearest` where no station is reached.
const NO_STATION: f64 = -1.0;

/// The places that one of the answer's two grids goes to.
struct Destinations {
    file: Option<Box<dyn Sink>>,
    picture: Option<Reduced>,
    /// The cells, if they are few and are to be printed.
    table: Option<Vec<f64>>,
}

impl Destinations {
    fn is_wanted(&self) -> bool {
        self.file.is_some() || self.picture.is_some() || self.table.is_some()
    }

    fn write(&mut self, cells: &[f64]) -> Result<()> {
        self.table.iter_mut().for_each(|table| table.extend(cells));
        self.picture.iter_mut().try_for_each(|picture| picture.write(cells))?;
        self.file.iter_mut().try_for_each(|file| file.write(cells))
    }

    fn finish(&mut self) -> Result<()> {
        self.file.iter_mut().try_for_each(|file| file.finish())
    }
}

/// An answer on its way in.
pub(super) struct Answer<'a> {
    flags: &'a Flags,
    problem: &'a Problem,
    output: &'a Output,
    /// The distances as the server sends them.
    distance_layer: Layer,
    distances: Destinations,
    nearest: Destinations,
    /// For `-o FILE.json` and for `--json`, which hold both grids.
    json: Vec<JsonAnswer>,
    loads: Vec<current::StationLoad>,
    cells_received: usize,
}

impl<'a> Answer<'a> {
    pub(super) fn open(flags: &'a Flags, problem: &'a Problem, output: &'a Output) -> Result<Self> {
        let wanted = &flags.answer;
        let nodata = problem.ground.city.nodata;
        let layer =
            |cell_type| Layer::new(problem.shape, cell_type, problem.georeference(), nodata);
        let distance_layer = layer(distance_type(flags, problem));
        let nearest_layer = Layer { blank: NO_STATION, ..layer(CellType::Int32) };
        let json = open_json(wanted, &distance_layer, &nearest_layer, output)?;

        let prints = !wanted.json && console::fits(problem.shape);
        let reduced = |_| Reduced::new(pictures::frame(problem));
        let distances = Destinations {
            file: open_distance_file(wanted, &distance_layer, output)?,
            picture: wanted.picture.as_ref().map(reduced),
            table: (prints && !wanted.omit_distances).then(Vec::new),
        };
        let nearest_file = wanted.nearest_file.as_ref();
        let nearest = Destinations {
            file: nearest_file.map(|path| output.grid(path, nearest_layer)).transpose()?,
            picture: wanted.nearest_picture.as_ref().map(reduced),
            table: (prints && wanted.nearest).then(Vec::new),
        };
        Ok(Self {
            flags,
            problem,
            output,
            distance_layer,
            distances,
            nearest,
            json,
            loads: Vec::new(),
            cells_received: 0,
        })
    }

    fn wants_distances(&self) -> bool {
        self.distances.is_wanted() || self.json.iter().any(JsonAnswer::has_distances)
    }

    fn wants_nearest(&self) -> bool {
        self.nearest.is_wanted() || self.json.iter().any(JsonAnswer::has_nearest)
    }

    fn request(&self) -> current::ComputeCoverageRequest {
        let flags = self.flags;
        current::ComputeCoverageRequest {
            distance_type: current::CellType::from(self.distance_layer.cell_type).into(),
            omit_distances: !self.wants_distances(),
            include_nearest: self.wants_nearest(),
            include_station_loads: flags.reports_loads()
                || flags.answer.station_loads_file.is_some(),
            ..self.problem.request(flags)
        }
    }

    /// Takes in the whole stream and gives its summary, unless nobody is left to read it.
    pub(super) async fn receive(
        &mut self,
        service: &Service,
    ) -> Result<Option<current::CoverageSummary>, Failure> {
        let progress = Progress::start();
        let mut stream = service.call(&self.request(), Client::compute_coverage).await?;
        while !self.output.is_unwanted() {
            let message = stream.message().await?;
            match message.context("the server's answer ended before its summary")?.event {
                Some(Event::Tile(tile)) => self.add_tile(tile)?,
                Some(Event::Progress(report)) => {
                    progress.set(report.done() as u64, report.total as u64)
                }
                Some(Event::StationLoads(loads)) => self.loads.extend(loads.stations),
                Some(Event::Summary(summary)) => return Ok(Some(summary)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn add_tile(&mut self, tile: current::Tile) -> Result<()> {
        let start =
            self.problem.in_window(position(tile.origin)).map(|at| self.problem.shape.index(at));
        ensure!(start == Some(self.cells_received), "the server sent a tile out of order");
        let mut length = 0;
        if self.wants_distances() {
            let cells = cells(tile.distances, self.distance_layer.blank)?;
            self.distances.write(&cells)?;
            self.json.iter_mut().try_for_each(|json| json.write_distances(&cells))?;
            length = cells.len();
        }
        if self.wants_nearest() {
            let cells = cells(tile.nearest, NO_STATION)?;
            self.nearest.write(&cells)?;
            self.json.iter_mut().try_for_each(|json| json.write_nearest(&cells))?;
            length = cells.len();
        }
        self.cells_received += length;
        Ok(())
    }

    /// Completes the files, and prints what comes after the tiles.
    pub(super) fn finish(mut self, summary: current::CoverageSummary) -> Result<()> {
        let has_tiles = self.wants_distances() || self.wants_nearest();
        ensure!(
            !has_tiles || self.cells_received == self.problem.shape.cells(),
            "the server's tiles do not cover the grid"
        );
        if summary.stations() == 0 {
            console::tell(
                "warning: there is no station, so no cell is reached; \
                 see --station-values and --stations",
            );
        }
        self.distances.finish()?;
        self.nearest.finish()?;

        let Self { flags, problem, output, distances, nearest, json, loads, .. } = self;
        let report = Report { flags, problem, summary, loads };
        if let Some(path) = &flags.answer.station_loads_file {
            report.write_loads_file(path, &output.files)?;
        }
        if let Some((path, distances)) = flags.answer.picture.as_ref().zip(distances.picture) {
            output.files.write(path, &pictures::heat_map(&report, &distances)?)?;
        }
        if let Some((path, nearest)) = flags.answer.nearest_picture.as_ref().zip(nearest.picture) {
            output.files.write(path, &pictures::service_areas(&report, &nearest)?)?;
        }
        json.into_iter().try_for_each(|json| json.finish(&report))?;
        if !flags.answer.json {
            words::write(output.stdout(), &report, distances.table, nearest.table)?;
        }
        Ok(())
    }
}

fn distance_type(flags: &Flags, problem: &Problem) -> CellType {
    match flags.answer.distance_type {
        Some(asked) => asked.into(),
        None if problem.has_whole_distances(flags.metric) => CellType::Int32,
        None => CellType::Float64,
    }
}

/// The answers for `-o FILE.json` and then for `--json`, as far as they are `wanted`.
fn open_json(
    wanted: &AnswerFlags,
    distances: &Layer,
    nearest: &Layer,
    output: &Output,
) -> Result<Vec<JsonAnswer>> {
    let nearest = wanted.nearest.then_some(nearest);
    let mut answers = Vec::new();
    if let Some(path) = wanted.output.as_ref().filter(|path| Format::of(path) == Some(Format::Json))
    {
        let file = Box::new(output.files.create(path)?);
        answers.push(JsonAnswer::new(file, Some(distances), nearest)?);
    }
    if wanted.json {
        let distances = (!wanted.omit_distances).then_some(distances);
        answers.push(JsonAnswer::new(Box::new(output.stdout()), distances, nearest)?);
    }
    Ok(answers)
}

/// The file of `-o`, if it holds only the distances.
fn open_distance_file(
    wanted: &AnswerFlags,
    layer: &Layer,
    output: &Output,
) -> Result<Option<Box<dyn Sink>>> {
    let Some(path) = &wanted.output else { return Ok(None) };
    let layer = match Format::of(path) {
        Some(Format::Json) => return Ok(None),
        // With no nodata to declare, these are safest as real numbers, which have an infinity.
        Some(Format::Npy | Format::Delimited(_)) if wanted.distance_type.is_none() => {
            Layer::new(layer.shape, CellType::Float64, None, None)
        }
        _ => layer.clone(),
    };
    output.grid(path, layer).map(Some)
}

/// A tile's cells, with infinity in place of the `mark` for "not reached".
fn cells(grid: Option<current::Grid>, mark: f64) -> Result<Vec<f64>> {
    let mut cells = reply::grid(grid)?.to_vec::<f64>();
    cells.iter_mut().filter(|cell| **cell == mark).for_each(|cell| *cell = f64::INFINITY);
    Ok(cells)
}
