//! Reads ComputeCoverage's message. The solver checks all that it can see.

use std::ops::Range;

use tonic::Status;

use crate::{
    Error, Result,
    api::{
        grid,
        jobs::{
            context::{Context, metric, missing, unknown},
            locate::{Locator, Placing},
        },
        v1,
    },
    grid::{CellType, Grid, Position, Shape, Window},
    solver::{
        Control, Metric,
        coverage::{
            Access, AccessBand, Assignment, Goal, Matrix, PlaceList, Request, Siting, Slope,
            SlopeFactor,
        },
    },
};

/// Each grid of a request with its field, the main one first.
pub(super) fn grids(
    message: &v1::ComputeCoverageRequest,
) -> [(&'static str, Option<&v1::Grid>); 7] {
    let (land_cover, slope) = (message.land_cover.as_ref(), message.slope.as_ref());
    [
        ("city", message.city.as_ref()),
        ("costs", message.costs.as_ref()),
        ("land_cover.classes", land_cover.and_then(|cover| cover.classes.as_ref())),
        ("slope.elevations", slope.and_then(|slope| slope.elevations.as_ref())),
        ("slope.exempt", slope.and_then(|slope| slope.exempt.as_ref())),
        ("weights", message.weights.as_ref()),
        ("zones", message.zones.as_ref()),
    ]
}

pub(super) fn locate(
    message: &mut v1::ComputeCoverageRequest,
    context: &Context,
    control: &Control,
) -> Result<Locator, Status> {
    let placing = Placing {
        placement: message.placement.take(),
        has_sizes: message.cell_size.is_some() || !message.row_sizes.is_empty(),
        skip_misplaced: message.skip_misplaced,
        grids: &grids(message),
        placed_by: |_| true,
        whole_earth: false,
    };
    Locator::new(context, placing, control)
}

pub(super) fn read(
    message: v1::ComputeCoverageRequest,
    context: &Context,
    locator: &mut Locator,
    control: &Control,
) -> Result<Request, Status> {
    let city = locator.amounts(context, "city", message.city, control)?;
    let costs = context.filled("costs", "cost", message.costs, f64::INFINITY)?;
    let land_cover = context.land_cover(message.land_cover)?;
    let slope = message.slope.map(|it| slope(it, context, locator, control)).transpose()?;
    let weights = locator.amounts(context, "weights", message.weights, control)?;
    let zones = context.filled("zones", "zone", message.zones, -1.0)?;
    let city = city.or(locator.shape().map(Grid::zeros)).ok_or_else(|| missing("city"))?;
    let shape = city.shape();
    let is_on_ground = locator.is_placed() || land_cover.is_some();
    Ok(Request {
        city,
        stations: positions(locator.stations("stations", &message.stations, control)?),
        delays: delays(&message.stations),
        capacities: capacities(PlaceList::Stations, &message.stations)?,
        metric: match message.metric == v1::Metric::Unspecified as i32 && is_on_ground {
            true => Metric::Euclidean,
            false => metric(message.metric)?,
        },
        costs,
        land_cover,
        changes: locator.changes(message.changes, control)?,
        map: locator.lengths(),
        slope,
        cell_size: message.cell_size.map(Into::into).or(locator.cell_size()),
        row_sizes: message.row_sizes.into_iter().map(Into::into).collect(),
        cut_corners: message.cut_corners,
        distance_limit: message.distance_limit,
        snap_distance: message.snap_distance,
        skip_misplaced: message.skip_misplaced,
        window: message.window.map(|message| window(message, shape)).transpose()?,
        distance_type: distance_type(message.distance_type)?.unwrap_or(CellType::Float64),
        omit_distances: message.omit_distances,
        include_nearest: message.include_nearest,
        include_station_loads: message.include_station_loads,
        include_backup: message.include_backup,
        destinations: positions(locator.destinations(&message.destinations, control)?),
        include_routes: message.include_routes,
        matrix: message.matrix.map(matrix).transpose()?,
        destinations_only: message.destinations_only,
        weights,
        thresholds: message.thresholds,
        zones,
        siting: message.siting.map(|message| siting(message, locator, control)).transpose()?,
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

/// The solver leaves out a place that is off the grid, wherever that is.
fn positions(cells: Vec<Option<Position>>) -> Vec<Position> {
    cells.into_iter().map(|at| at.unwrap_or(Position::new(usize::MAX, usize::MAX))).collect()
}

/// Empty if none has one.
fn delays(stations: &[v1::Station]) -> Vec<f64> {
    let delays = stations.iter().map(|station| station.delay);
    if delays.clone().any(|delay| delay != 0.0) { delays.collect() } else { Vec::new() }
}

/// Empty if none has one.
fn capacities(list: PlaceList, stations: &[v1::Station]) -> Result<Vec<f64>> {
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

fn slope(
    message: v1::Slope,
    context: &Context,
    locator: &mut Locator,
    control: &Control,
) -> Result<Slope, Status> {
    const FIELD: &str = "slope.elevations";
    let elevations = context.with_gaps(FIELD, message.elevations, f64::NAN)?;
    let factor =
        |point: v1::SlopeFactor| SlopeFactor { gradient: point.gradient, factor: point.factor };
    Ok(Slope {
        elevations: elevations.ok_or_else(|| missing(FIELD))?,
        factors: message.factors.into_iter().map(factor).collect(),
        exempt: locator.amounts(context, "slope.exempt", message.exempt, control)?,
        toward_stations: message.toward_stations,
    })
}

fn siting(message: v1::Siting, locator: &Locator, control: &Control) -> Result<Siting> {
    let goal = v1::Goal::try_from(message.goal).map_err(|_| unknown("siting.goal", message.goal));
    let candidates = locator.stations("siting.candidates", &message.candidates, control)?;
    Ok(Siting {
        count: count("siting.count", message.count)?.unwrap_or(0),
        goal: match goal? {
            v1::Goal::Unspecified | v1::Goal::MostCovered => Goal::MostCovered,
            v1::Goal::LeastDistance => Goal::LeastDistance,
            v1::Goal::FewestSites => Goal::FewestSites,
            v1::Goal::LeastRadius => Goal::LeastRadius,
        },
        radius: message.radius.ok_or_else(|| missing("siting.radius"))?,
        candidates: positions(candidates),
        delays: delays(&message.candidates),
        capacities: capacities(PlaceList::Candidates, &message.candidates)?,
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
