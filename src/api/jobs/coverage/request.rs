//! Reads ComputeCoverage's message. The solver checks all that it can see.

use std::ops::Range;

use tonic::Status;

use crate::{
    Error, Result,
    api::{
        grid,
        jobs::context::{Context, metric, missing, unknown},
        v1,
    },
    grid::{CellType, Grid, Position, Shape, Window},
    solver::coverage::{
        Access, AccessBand, Assignment, Goal, List, Matrix, Request, Siting, Slope, SlopeFactor,
    },
};

pub(super) fn read(
    message: v1::ComputeCoverageRequest,
    context: &Context,
) -> Result<Request, Status> {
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
    let skips = message.skip_misplaced;
    let stations = message.stations.iter().map(|at| (at.row, at.col));
    let destinations = message.destinations.iter().map(|at| (at.row(), at.col()));
    Ok(Request {
        city,
        stations: positions(List::Stations, stations, shape, skips)?,
        delays: delays(&message.stations),
        capacities: capacities(List::Stations, &message.stations)?,
        metric: metric(message.metric)?,
        costs,
        land_cover: None,
        changes: Vec::new(),
        map: None,
        slope,
        cell_size: message.cell_size.map(Into::into),
        row_sizes: message.row_sizes.into_iter().map(Into::into).collect(),
        cut_corners: message.cut_corners,
        distance_limit: message.distance_limit,
        snap_distance: message.snap_distance,
        skip_misplaced: skips,
        window: message.window.map(|message| window(message, shape)).transpose()?,
        distance_type: distance_type.unwrap_or(CellType::Float64),
        omit_distances: message.omit_distances,
        include_nearest: message.include_nearest,
        include_station_loads: message.include_station_loads,
        include_backup: message.include_backup,
        destinations: positions(List::Destinations, destinations, shape, skips)?,
        include_routes: message.include_routes,
        matrix: message.matrix.map(matrix).transpose()?,
        destinations_only: message.destinations_only,
        weights,
        thresholds: message.thresholds,
        zones,
        siting: message.siting.map(|message| siting(message, shape, skips)).transpose()?,
        assignment: message.assignment.map(assignment).transpose()?,
        access: message.access.map(access),
        limits: context.limits,
        reads_rows: false,
        reads_nearest: false,
    })
}

pub(super) fn distance_type(number: i32) -> Result<Option<CellType>> {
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
    skips: bool,
) -> Result<Vec<Position>> {
    let position = |(number, (row, col)): (usize, (i32, i32))| match row < 0 || col < 0 {
        true if skips => Ok(Position::new(usize::MAX, usize::MAX)),
        true => Err(list.outside(number, format!("row {row}, column {col}"), city)),
        false => Ok(Position::new(row as usize, col as usize)),
    };
    cells.enumerate().map(position).collect()
}

/// Empty if none has one.
fn delays(stations: &[v1::Station]) -> Vec<f64> {
    let delays = stations.iter().map(|station| station.delay);
    if delays.clone().any(|delay| delay != 0.0) { delays.collect() } else { Vec::new() }
}

/// Empty if none has one.
fn capacities(list: List, stations: &[v1::Station]) -> Result<Vec<f64>> {
    let capacity = |(number, station): (usize, &v1::Station)| match station.capacity {
        Some(f64::INFINITY) => {
            Err(list.refuse(number, "has an infinite capacity; leave it unset for no limit"))
        }
        capacity => Ok(capacity.unwrap_or(f64::INFINITY)),
    };
    match stations.iter().any(|station| station.capacity.is_some()) {
        true => stations.iter().enumerate().map(capacity).collect(),
        false => Ok(Vec::new()),
    }
}

fn matrix(message: v1::Matrix) -> Result<Matrix> {
    Ok(Matrix { nearest: count("matrix.nearest", message.nearest)? })
}

fn assignment(message: v1::Assignment) -> Result<Assignment> {
    message.radius.map(Assignment::new).ok_or_else(|| missing("assignment.radius"))
}

fn access(message: v1::Access) -> Access {
    let band = |band: v1::AccessBand| AccessBand::new(band.radius, band.factor.unwrap_or(1.0));
    Access::new(message.bands.into_iter().map(band).collect())
}

/// `None` for 0, which is how a number is left unset.
fn count(field: &str, number: i32) -> Result<Option<usize>> {
    let refuse = |_| Error::invalid(field, format!("{field} is {number}; it must be at least 1"));
    Ok(Some(usize::try_from(number).map_err(refuse)?).filter(|&count| count > 0))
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

fn siting(message: v1::Siting, city: Shape, skips: bool) -> Result<Siting> {
    let goal = v1::Goal::try_from(message.goal).map_err(|_| unknown("siting.goal", message.goal));
    let candidates = message.candidates.iter().map(|at| (at.row, at.col));
    Ok(Siting {
        count: count("siting.count", message.count)?.unwrap_or(0),
        goal: match goal? {
            v1::Goal::Unspecified | v1::Goal::MostCovered => Goal::MostCovered,
            v1::Goal::LeastDistance => Goal::LeastDistance,
            v1::Goal::FewestSites => Goal::FewestSites,
            v1::Goal::LeastRadius => Goal::LeastRadius,
        },
        radius: message.radius.ok_or_else(|| missing("siting.radius"))?,
        candidates: positions(List::Candidates, candidates, city, skips)?,
        delays: delays(&message.candidates),
        capacities: capacities(List::Candidates, &message.candidates)?,
        spacing: count("siting.spacing", message.spacing)?,
        share: message.share,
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
