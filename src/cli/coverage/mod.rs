//! `gridsolve coverage`: sends each tile to every place that wants it, as it arrives.

mod city;
mod flags;
mod json;
mod problem;
mod report;
mod stations;

use std::io::{BufWriter, Write};

use anyhow::{Context, Result, ensure};

pub(super) use flags::{EXAMPLES, Flags};

use super::{
    Failure,
    connection::{Client, Service},
    console::{self, Progress, noting},
    input,
    output::{self, Output, position},
};
use crate::{
    api::v1::{self, compute_coverage_response::Event},
    formats::{
        picture::{Frame, Reduced},
        write::{self, Format, Layer, Sink, table::TableFile},
    },
    grid::{CellType, Sealed, with_cell_type},
};
use json::JsonAnswer;
use problem::Problem;
use report::Report;

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    let problem = Problem::load(flags).map_err(Failure::bad_input)?;
    let mut answer = Answer::open(flags, &problem, output)?;
    let request = v1::ComputeCoverageRequest {
        distance_type: v1::CellType::from(answer.distance_type).into(),
        omit_distances: !answer.wants_distances(),
        include_nearest: answer.wants_nearest(),
        include_station_loads: flags.loads
            || flags.loads_file.is_some()
            || flags.stations.is_some(),
        ..problem.request(flags)
    };
    match flags
        .service
        .with(async |service| answer.receive(&service, &request, output).await)
        .await?
    {
        Some(summary) => Ok(answer.finish(flags, summary, output)?),
        None => Ok(()),
    }
}

/// The places that one of the answer's two grids goes to.
#[derive(Default)]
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
}

/// An answer on its way in.
struct Answer<'a> {
    problem: &'a Problem,
    distance_type: CellType,
    frame: Frame,
    distances: Destinations,
    nearest: Destinations,
    json: Vec<JsonAnswer>,
    loads: Vec<v1::StationLoad>,
    loads_file: Option<TableFile>,
    cells_received: usize,
}

impl<'a> Answer<'a> {
    fn open(flags: &Flags, problem: &'a Problem, output: &Output) -> Result<Self> {
        let usual_type = if problem.has_whole_distances(flags.metric) {
            CellType::Int32
        } else {
            CellType::Float64
        };
        let distance_type = flags.distance_type.map_or(usual_type, CellType::from);
        let layer = |cell_type| {
            Layer::new(problem.shape, cell_type, problem.georeference(), problem.city.nodata)
        };
        let nearest_layer = Layer { blank: -1.0, ..layer(CellType::Int32) };
        let create = |path, layer| {
            noting(&input::name(path), |notes| write::create(path, layer, &output.files, notes))
        };
        let frame = Frame::new(
            problem.shape,
            problem.scale.map_or(1.0, |scale| scale.height / scale.width),
        );
        let reduced = |path| output.files.check(path).map(|()| Reduced::new(frame));
        let prints = !flags.json && console::fits(problem.shape);

        let mut json = Vec::new();
        let mut add_json = |out: Box<dyn Write>, has_distances: bool| {
            let answer = JsonAnswer::new(
                out,
                has_distances.then(|| layer(distance_type)),
                flags.nearest.then(|| nearest_layer.clone()),
            );
            answer.map(|answer| json.push(answer))
        };
        let file = match flags.output.as_deref().map(|path| (path, Format::of(path))) {
            Some((path, Some(Format::Json))) => {
                add_json(Box::new(BufWriter::new(output.files.create(path)?)), true)
                    .map(|()| None)?
            }
            // With no nodata to declare, these are safest as real numbers, which have an infinity.
            Some((path, Some(Format::Npy | Format::Delimited(_))))
                if flags.distance_type.is_none() =>
            {
                Some(create(path, layer(CellType::Float64))?)
            }
            Some((path, _)) => Some(create(path, layer(distance_type))?),
            None => None,
        };
        let distances = Destinations {
            file,
            picture: flags.picture.as_deref().map(reduced).transpose()?,
            table: (prints && !flags.omit_distances).then(Vec::new),
        };
        let nearest = Destinations {
            file: flags
                .nearest_file
                .as_deref()
                .map(|path| create(path, nearest_layer.clone()))
                .transpose()?,
            picture: flags.nearest_picture.as_deref().map(reduced).transpose()?,
            table: (prints && flags.nearest).then(Vec::new),
        };
        let loads_file = flags
            .loads_file
            .as_deref()
            .map(|path| TableFile::create(path, &output.files))
            .transpose()?;
        if flags.json {
            add_json(Box::new(output.stdout()), !flags.omit_distances)?;
        }
        Ok(Self {
            problem,
            distance_type,
            frame,
            distances,
            nearest,
            json,
            loads: Vec::new(),
            loads_file,
            cells_received: 0,
        })
    }

    fn wants_distances(&self) -> bool {
        self.distances.is_wanted() || self.json.iter().any(JsonAnswer::has_distances)
    }

    fn wants_nearest(&self) -> bool {
        self.nearest.is_wanted() || self.json.iter().any(JsonAnswer::has_nearest)
    }

    /// Takes in the whole stream and gives its summary, unless nobody is left to read it.
    async fn receive(
        &mut self,
        service: &Service,
        request: &v1::ComputeCoverageRequest,
        output: &Output,
    ) -> Result<Option<v1::CoverageSummary>, Failure> {
        let progress = Progress::start();
        let mut stream = service.call(request, Client::compute_coverage).await?;
        while !output.is_unwanted() {
            match stream
                .message()
                .await?
                .context("the server's answer ended before its summary")?
                .event
            {
                Some(Event::Tile(tile)) => self.add_tile(tile)?,
                Some(Event::Progress(report)) => {
                    progress.set(report.done() as u64, report.total as u64)
                }
                Some(Event::StationLoads(loads)) => self.loads.extend(loads.stations),
                Some(Event::Summary(summary)) => return Ok(Some(summary)),
                None => {}
            }
        }
        Ok(None)
    }

    fn add_tile(&mut self, tile: v1::Tile) -> Result<()> {
        let start =
            self.problem.in_window(position(tile.origin)).map(|at| self.problem.shape.index(at));
        ensure!(start == Some(self.cells_received), "the server sent a tile out of order");
        let mut length = 0;
        if self.wants_distances() {
            let mark = with_cell_type!(self.distance_type, T => T::MARK.real(), Bit => 1.0);
            let cells = cells(tile.distances, mark)?;
            self.distances.write(&cells)?;
            self.json.iter_mut().try_for_each(|json| json.write_distances(&cells))?;
            length = cells.len();
        }
        if self.wants_nearest() {
            let cells = cells(tile.nearest, -1.0)?;
            self.nearest.write(&cells)?;
            self.json.iter_mut().try_for_each(|json| json.write_nearest(&cells))?;
            length = cells.len();
        }
        self.cells_received += length;
        Ok(())
    }

    fn finish(
        mut self,
        flags: &Flags,
        summary: v1::CoverageSummary,
        output: &Output,
    ) -> Result<()> {
        let has_tiles = self.wants_distances() || self.wants_nearest();
        ensure!(
            !has_tiles || self.cells_received == self.problem.shape.cells(),
            "the server's tiles do not cover the grid"
        );
        if summary.stations() == 0 {
            console::tell(
                "warning: there is no station, so no cell is reached; see --station-values and --stations",
            );
        }
        [&mut self.distances.file, &mut self.nearest.file]
            .into_iter()
            .flatten()
            .try_for_each(|file| file.finish())?;

        let report = Report { flags, problem: self.problem, summary, loads: self.loads };
        if let Some(file) = self.loads_file {
            file.write(&report.load_headings(), report.load_records())?;
        }
        if flags.picture.is_some() || flags.nearest_picture.is_some() {
            let scene = report.scene(self.frame);
            if let Some((path, distances)) = flags.picture.as_ref().zip(self.distances.picture) {
                output.files.write(path, &report.heat_map(&scene, &distances)?)?;
            }
            if let Some((path, nearest)) = flags.nearest_picture.as_ref().zip(self.nearest.picture)
            {
                output.files.write(path, &scene.service_areas(&nearest, &report.caption())?)?;
            }
        }
        self.json.into_iter().try_for_each(|json| json.finish(&report))?;
        if !flags.json {
            report.write_words(output.stdout(), self.distances.table, self.nearest.table)?;
        }
        Ok(())
    }
}

/// A tile's cells, with infinity in place of the `mark` for "not reached".
fn cells(grid: Option<v1::Grid>, mark: f64) -> Result<Vec<f64>> {
    let mut cells = output::grid(grid)?.to_vec::<f64>();
    cells.iter_mut().filter(|cell| **cell == mark).for_each(|cell| *cell = f64::INFINITY);
    Ok(cells)
}
