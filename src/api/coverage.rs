//! The request of ComputeCoverage.

use std::ops::Range;

use super::{
    Bands, Context, Job,
    context::{metric, unknown},
    current, grid,
    tiles::Form,
};
use crate::{
    Error, Result,
    grid::{CellType, Position, Shape, Window},
    solver::{
        Control,
        coverage::{Problem, Request},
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
    type Request = current::ComputeCoverageRequest;
    type Output = Bands;

    fn check(message: Self::Request, context: &Context, control: &Control) -> Result<Self> {
        super::context::refuse_unbuilt(&[
            ("weights", message.weights.is_some()),
            ("thresholds", !message.thresholds.is_empty()),
            ("zones", message.zones.is_some()),
            ("destinations", !message.destinations.is_empty()),
            ("include_routes", message.include_routes),
            ("include_backup", message.include_backup),
            ("slope", message.slope.is_some()),
            ("row_sizes", !message.row_sizes.is_empty()),
            ("snap_distance", message.snap_distance.is_some()),
            ("siting", message.siting.is_some()),
            ("stations.delay", message.stations.iter().any(|station| station.delay != 0.0)),
        ])?;
        let city = context.required("city", message.city)?;
        let shape = city.shape();
        let distance_type = distance_type(message.distance_type)?;
        let request = Request {
            city,
            stations: stations(&message.stations, shape)?,
            metric: metric(message.metric)?,
            costs: context.filled("costs", message.costs, f64::INFINITY)?,
            cell_size: message.cell_size.map(Into::into),
            cut_corners: message.cut_corners,
            distance_limit: message.distance_limit,
            window: message.window.map(|message| window(message, shape)).transpose()?,
            distance_type: distance_type.unwrap_or(CellType::Float64),
            omit_distances: message.omit_distances,
            include_nearest: message.include_nearest,
            include_station_loads: message.include_station_loads,
            limits: context.limits,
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

fn distance_type(number: i32) -> Result<Option<CellType>> {
    let known = || grid::cell_type(number).ok_or_else(|| unknown("distance_type", number));
    (number != current::CellType::Unspecified as i32).then(known).transpose()
}

fn stations(stations: &[current::Station], city: Shape) -> Result<Vec<Position>> {
    let position = |(number, &current::Station { row, col, .. }): (usize, &current::Station)| match (
        usize::try_from(row),
        usize::try_from(col),
    ) {
        (Ok(row), Ok(col)) => Ok(Position::new(row, col)),
        _ => Err(Problem::station_outside(number, format!("row {row}, column {col}"), city)),
    };
    stations.iter().enumerate().map(position).collect()
}

/// The solver checks that the window lies inside the city.
fn window(window: current::Window, city: Shape) -> Result<Window> {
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
