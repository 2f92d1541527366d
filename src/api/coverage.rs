//! The request of ComputeCoverage.

use std::ops::Range;

use super::{Bands, Job, grid, tiles::Form, v1};
use crate::{
    Error, Result,
    grid::{CellType, Position, Shape, Window},
    solver::{
        Control, Limits,
        coverage::{CellSize, Metric, Problem, Request},
    },
};

/// The contract's size of window from which a stream opens and closes with progress.
const PROGRESS_CELLS: u64 = 1 << 20;

pub(crate) struct CoverageJob {
    /// Boxed, since a job is passed from future to future by value.
    problem: Box<Problem>,
    form: Form,
}

impl CoverageJob {
    pub(crate) fn wants_progress(&self) -> bool {
        self.cells() >= PROGRESS_CELLS
    }

    /// The most bytes that each band takes until it is sent, beyond [`Job::memory`].
    pub(crate) fn band_memory(&self) -> u64 {
        let tile = self.problem.tile_memory();
        let copy = match self.form {
            // `nearest` becomes twice as wide.
            Form::Values => 2 * tile,
            Form::Packed => 0,
            Form::Narrow => tile / 2,
        };
        self.problem.scratch_memory() + tile + copy
    }
}

impl Job for CoverageJob {
    type Request = v1::ComputeCoverageRequest;
    type Output = Bands;

    fn check(message: Self::Request, limits: Limits, control: &Control) -> Result<Self> {
        let city = grid::required("city", message.city)?;
        let shape = city.shape();
        let distance_type = distance_type(message.distance_type)?;
        let request = Request {
            city,
            stations: stations(&message.stations, shape)?,
            metric: metric(message.metric)?,
            costs: costs(message.costs)?,
            cell_size: message
                .cell_size
                .map(|size| CellSize { width: size.width, height: size.height }),
            cut_corners: message.cut_corners,
            distance_limit: message.distance_limit,
            window: message.window.map(|message| window(message, shape)).transpose()?,
            distance_type: distance_type.unwrap_or(CellType::Float64),
            omit_distances: message.omit_distances,
            include_nearest: message.include_nearest,
            include_station_loads: message.include_station_loads,
            limits,
        };
        let form = match distance_type {
            None => Form::Values,
            Some(_) if message.narrow_tiles && request.has_whole_distances() => Form::Narrow,
            Some(_) => Form::Packed,
        };
        Ok(Self { problem: Box::new(Problem::check(request, control)?), form })
    }

    fn shape(&self) -> Shape {
        self.problem.shape()
    }

    fn cells(&self) -> u64 {
        self.problem.window().cells() as u64
    }

    fn memory(&self) -> u64 {
        self.problem.memory()
    }

    fn is_tiny(&self) -> bool {
        self.problem.is_tiny()
    }

    fn run(self, control: &Control) -> Result<Bands> {
        Ok(Bands::new(self.problem.prepare(control)?, self.form))
    }
}

fn unknown(field: &str, number: i32) -> Error {
    Error::invalid(field, format!("{field} has the unknown value {number}"))
}

fn metric(number: i32) -> Result<Metric> {
    Ok(match v1::Metric::try_from(number).map_err(|_| unknown("metric", number))? {
        v1::Metric::Unspecified | v1::Metric::Manhattan => Metric::Manhattan,
        v1::Metric::Chessboard => Metric::Chessboard,
        v1::Metric::Octile => Metric::Octile,
        v1::Metric::Euclidean => Metric::Euclidean,
    })
}

fn distance_type(number: i32) -> Result<Option<CellType>> {
    let known = || grid::cell_type(number).ok_or_else(|| unknown("distance_type", number));
    (number != v1::CellType::Unspecified as i32).then(known).transpose()
}

fn stations(stations: &[v1::Station], city: Shape) -> Result<Vec<Position>> {
    let position = |(number, &v1::Station { row, col }): (usize, &v1::Station)| match (
        usize::try_from(row),
        usize::try_from(col),
    ) {
        (Ok(row), Ok(col)) => Ok(Position::new(row, col)),
        _ => Err(Problem::station_outside(number, format!("row {row}, column {col}"), city)),
    };
    stations.iter().enumerate().map(position).collect()
}

fn costs(costs: Option<v1::Grid>) -> Result<Option<crate::grid::Grid>> {
    let sparse = costs.as_ref().and_then(|costs| costs.sparse.as_ref());
    if sparse.is_some_and(|sparse| sparse.fill.is_none()) {
        let message = "costs is sparse, so it must set fill: the cost of the cells not listed";
        return Err(Error::invalid("costs", message));
    }
    grid::optional("costs", costs)
}

/// The solver checks that the window lies inside the city.
fn window(window: v1::Window, city: Shape) -> Result<Window> {
    let span = |name: &str, start: i32, length: Option<i32>, side: usize| -> Result<Range<usize>> {
        let refuse = |message: String| Error::invalid("window", message);
        let start = usize::try_from(start).ok().filter(|&start| start < side).ok_or_else(|| {
            refuse(format!("window.{name} is {start}, which is outside the {city} city"))
        })?;
        match length {
            None => Ok(start..side),
            Some(length @ 1..) => Ok(start..start + length as usize),
            Some(length) => {
                Err(refuse(format!("window.{name}s is {length}; it must be at least 1")))
            }
        }
    };
    Ok(Window {
        rows: span("row", window.row, window.rows, city.rows())?,
        cols: span("col", window.col, window.cols, city.cols())?,
    })
}
