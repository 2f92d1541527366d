//! The request of ComputeCoverage.

use std::ops::Range;

use tonic::Status;

use super::{
    context::{Context, metric, missing, unknown},
    job::Job,
    tiles::{Bands, Form},
};
use crate::{
    Error, Result,
    api::{grid, v1},
    grid::{CellType, Grid, Position, Shape, Window},
    solver::{
        Control,
        coverage::{Coverage, Goal, List, Plan, Request, Siting, Slope, SlopeFactor},
    },
};

/// The contract's size of window from which a stream opens and closes with progress.
const PROGRESS_CELLS: u64 = 1 << 20;

pub(crate) struct CoverageJob {
    /// Boxed, since a job is passed from future to future by value.
    plan: Box<Plan>,
    form: Form,
}

impl CoverageJob {
    pub(crate) fn wants_progress(&self) -> bool {
        self.cells() >= PROGRESS_CELLS
    }

    /// The most bytes that each band takes until it is sent, beyond [`Job::memory`].
    pub(crate) fn band_memory(&self) -> u64 {
        let tile = self.plan.tile_memory();
        let copy = match self.form {
            // `nearest` becomes twice as wide.
            Form::Values => 2 * tile,
            Form::Packed => 0,
            Form::Narrow => tile / 2,
        };
        self.plan.scratch_memory() + tile + copy
    }
}

impl Job for CoverageJob {
    type Request = v1::ComputeCoverageRequest;
    type Output = Bands;

    /// Checking reads a bit for each cell of a named grid, and for some options every cell.
    fn cells_to_check(message: &Self::Request, context: &Context) -> u64 {
        let slope = message.slope.as_ref().map(|slope| [&slope.elevations, &slope.exempt]);
        let grids = [&message.city, &message.costs, &message.weights, &message.zones];
        let grids = grids.into_iter().chain(slope.into_iter().flatten()).flatten();
        let cells = grids.clone().map(|grid| context.claimed_cells(Some(grid))).max().unwrap_or(0);
        let has_named_zones = message.zones.as_ref().is_some_and(|zones| !zones.name.is_empty());
        if message.siting.is_some() || message.snap_distance.is_some() || has_named_zones {
            cells
        } else if grids.clone().count() > 1 || grids.into_iter().any(|grid| !grid.name.is_empty()) {
            cells / 64
        } else {
            0
        }
    }

    fn check(message: Self::Request, context: &Context, control: &Control) -> Result<Self, Status> {
        super::unbuilt::in_coverage(&message)?;
        let city = context.optional("city", message.city)?;
        let costs = context.filled("costs", "cost", message.costs, f64::INFINITY)?;
        let slope = message.slope.map(|message| slope(message, context)).transpose()?;
        let weights = context.optional("weights", message.weights)?;
        let zones = context.filled("zones", "zone", message.zones, -1.0)?;
        let city = match city {
            Some(city) => city,
            None => empty_land([
                ("costs", costs.as_ref()),
                ("slope.elevations", slope.as_ref().map(|slope| &slope.elevations)),
                ("weights", weights.as_ref()),
            ])?,
        };
        let shape = city.shape();
        let distance_type = distance_type(message.distance_type)?;
        let (stations, delays) = stations(List::Stations, &message.stations, shape)?;
        let destinations = message.destinations.iter().map(|at| (at.row(), at.col()));
        let request = Request {
            city,
            stations,
            delays,
            metric: metric(message.metric)?,
            costs,
            slope,
            cell_size: message.cell_size.map(Into::into),
            row_sizes: message.row_sizes.into_iter().map(Into::into).collect(),
            cut_corners: message.cut_corners,
            distance_limit: message.distance_limit,
            snap_distance: message.snap_distance,
            window: message.window.map(|message| window(message, shape)).transpose()?,
            distance_type: distance_type.unwrap_or(CellType::Float64),
            omit_distances: message.omit_distances,
            include_nearest: message.include_nearest,
            include_station_loads: message.include_station_loads,
            include_backup: message.include_backup,
            destinations: positions(List::Destinations, destinations, shape)?,
            include_routes: message.include_routes,
            weights,
            thresholds: message.thresholds,
            zones,
            siting: message.siting.map(|message| siting(message, shape)).transpose()?,
            limits: context.limits,
        };
        let form = match distance_type {
            None => Form::Values,
            Some(_) if message.narrow_tiles && request.has_whole_distances() => Form::Narrow,
            Some(_) => Form::Packed,
        };
        Ok(Self { plan: Box::new(Plan::new(request, control)?), form })
    }

    fn shape(&self) -> Shape {
        self.plan.shape()
    }

    fn cells(&self) -> u64 {
        self.plan.window().cells() as u64
    }

    fn memory(&self) -> u64 {
        self.plan.memory()
    }

    fn is_tiny(&self) -> bool {
        self.plan.is_tiny()
    }

    fn run(self, control: &Control) -> Result<Bands> {
        Ok(Bands::new(Coverage::prepare(*self.plan, control)?, self.form))
    }
}

fn distance_type(number: i32) -> Result<Option<CellType>> {
    let known = || grid::cell_type(number).ok_or_else(|| unknown("distance_type", number));
    (number != v1::CellType::Unspecified as i32).then(known).transpose()
}

/// The city of a request that has none, in the shape of its other `grids`.
fn empty_land(grids: [(&str, Option<&Grid>); 3]) -> Result<Grid> {
    let mut grids = grids.into_iter().filter_map(|(field, grid)| Some((field, grid?)));
    let Some((main, first)) = grids.next() else {
        return Err(missing("city"));
    };
    grids.try_for_each(|(field, grid)| grid.check_shape(field, main, first.shape()))?;
    Ok(Grid::zeros(first.shape()))
}

/// The solver checks the other two sides of the city.
fn positions(
    list: List,
    cells: impl Iterator<Item = (i32, i32)>,
    city: Shape,
) -> Result<Vec<Position>> {
    let position = |(number, (row, col)): (usize, (i32, i32))| match row < 0 || col < 0 {
        true => Err(list.outside(number, format!("row {row}, column {col}"), city)),
        false => Ok(Position::new(row as usize, col as usize)),
    };
    cells.enumerate().map(position).collect()
}

/// Their positions, and their delays if any has one.
fn stations(
    list: List,
    stations: &[v1::Station],
    city: Shape,
) -> Result<(Vec<Position>, Vec<f64>)> {
    let delays = stations.iter().map(|station| station.delay);
    let delays =
        if delays.clone().any(|delay| delay != 0.0) { delays.collect() } else { Vec::new() };
    Ok((positions(list, stations.iter().map(|station| (station.row, station.col)), city)?, delays))
}

fn slope(message: v1::Slope, context: &Context) -> Result<Slope, Status> {
    const FIELD: &str = "slope.elevations";
    let elevations = context.with_gaps(FIELD, message.elevations, f64::NAN)?;
    let factor =
        |point: v1::SlopeFactor| SlopeFactor { gradient: point.gradient, factor: point.factor };
    Ok(Slope {
        elevations: elevations.ok_or_else(|| missing(FIELD))?,
        factors: message.factors.into_iter().map(factor).collect(),
        exempt: context.optional("slope.exempt", message.exempt)?,
        toward_stations: message.toward_stations,
    })
}

fn siting(message: v1::Siting, city: Shape) -> Result<Siting> {
    let whole = |field: &str, number: i32| {
        usize::try_from(number).map_err(|_| {
            Error::invalid(field, format!("{field} is {number}; it must be at least 1"))
        })
    };
    let goal = v1::Goal::try_from(message.goal).map_err(|_| unknown("siting.goal", message.goal));
    let (candidates, delays) = stations(List::Candidates, &message.candidates, city)?;
    Ok(Siting {
        count: whole("siting.count", message.count)?,
        goal: match goal? {
            v1::Goal::Unspecified | v1::Goal::MostCovered => Goal::MostCovered,
            v1::Goal::LeastDistance => Goal::LeastDistance,
            v1::Goal::FewestSites | v1::Goal::LeastRadius => {
                return Err(unknown("siting.goal", message.goal));
            }
        },
        radius: message.radius.ok_or_else(|| missing("siting.radius"))?,
        candidates,
        delays,
        spacing: Some(whole("siting.spacing", message.spacing)?).filter(|&spacing| spacing > 0),
        max_gap: message.max_gap,
    })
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

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    /// A list that has just doubled holds the most for its length.
    #[test]
    fn the_stated_memory_covers_the_lists_and_their_encoding() {
        let control = Control::new();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        for (cols, list) in [513, 1025, 4097].into_iter().flat_map(|n| [(n, 0), (n, 1), (n, 2)]) {
            let row = |cells: Vec<u32>| Some(Grid::new(1, cols, cells).unwrap().into());
            let message = v1::ComputeCoverageRequest {
                city: row((0..cols).map(|col| u32::from(list == 0 || col == 0)).collect()),
                include_station_loads: list == 0,
                zones: row((0..cols as u32).collect()).filter(|_| list == 1),
                destinations: vec![v1::Position::default(); if list == 2 { cols } else { 0 }],
                omit_distances: true,
                ..Default::default()
            };
            let job = CoverageJob::check(message, &Context::default(), &control).unwrap();
            let stated = job.memory() + job.band_memory();
            let answer = || {
                let bands = job.run(&control).unwrap();
                let mut totals = bands.totals();
                for index in 0..bands.count() {
                    totals.add(bands.compute(index, &control).unwrap());
                }
                totals
                    .finish(control.clone())
                    .for_each(|event| drop(event.unwrap().encode_to_vec()));
            };
            let used = pool.install(|| allocation_counter::measure(answer).bytes_max);
            assert!(used <= stated, "list {list} of {cols} took {used} bytes of {stated}");
        }
    }
}
