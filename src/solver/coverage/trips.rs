//! What is told of each destination: its trip, and its row of the matrix.

use std::{iter, sync::Arc};

use super::{
    prepared::{Coverage, Engine},
    solution::{MatrixRow, Trip},
    transform::straight_route,
};
use crate::{
    Error, Result,
    grid::Position,
    solver::{Control, Metric},
    sync::lock,
};

/// Where a route starts, turns and ends, as a row and a column each. A cell's centre is at whole
/// numbers, and columns go on across a map's seam.
pub(crate) type Route = Box<dyn Iterator<Item = [f64; 2]> + Send>;

/// What the routes of one answer are made of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RouteKind {
    /// Straight lines between cells' centres.
    Cells,
    /// Straight lines between centres and corners.
    Legs,
    /// The geodesic between two cells' centres.
    Geodesic,
}

impl Coverage {
    /// With the misplaced ones.
    pub(crate) fn destination_count(&self) -> usize {
        self.problem.destinations.len() + self.problem.numbers.destinations.misplaced()
    }

    pub(crate) fn route_kind(&self) -> RouteKind {
        match self.problem.ground.metric {
            Metric::Euclidean if self.problem.needs_search => RouteKind::Legs,
            Metric::Euclidean if self.problem.ground.globe().is_some() => RouteKind::Geodesic,
            _ => RouteKind::Cells,
        }
    }

    pub(crate) fn is_toward_stations(&self) -> bool {
        self.problem.ground.relief.as_ref().is_some_and(|relief| relief.toward_stations)
    }

    /// The trip to one destination. Its route comes apart from it, since it may be long, and is
    /// empty unless both this call and the request ask for it.
    pub(crate) fn trip(
        &self,
        number: usize,
        with_route: bool,
        control: &Control,
    ) -> Result<(Trip, Route)> {
        control.check()?;
        let (problem, with_route) = (&self.problem, with_route && self.problem.output.routes);
        let mut trip = Trip { number: number as u32, ..Trip::default() };
        let mut route: Route = Box::new(iter::empty());
        let (index, position) = match problem.numbers.destinations.index(number) {
            Ok(index) => (index, problem.destinations[index]),
            Err(position) => return Ok((Trip { position, is_misplaced: true, ..trip }, route)),
        };
        let centre = |at: Position| [at.row as f64, at.col as f64];
        let nearest = match &self.engine {
            Engine::Search(field) => {
                let nearest = field.nearest(problem, position);
                if nearest.is_some() && with_route {
                    route = field.waypoints(position, control)?;
                }
                nearest
            }
            Engine::Straight(straight) => {
                straight.nearest(problem, position).inspect(|&(station, _)| {
                    if with_route {
                        route = Box::new(straight.route(problem, station, position).into_iter());
                    }
                })
            }
            Engine::Matrix(nearest) => nearest[index],
            Engine::Transform(_, tree) => {
                tree.nearest(problem, position).map(|(station, at, distance)| {
                    if with_route {
                        let turns = straight_route(problem.ground.metric, at, position);
                        route = Box::new(turns.into_iter().map(centre));
                    }
                    (station, distance)
                })
            }
        };
        if let Some((station, distance)) = nearest {
            if distance == f64::MAX {
                return Err(Error::OutOfRange(format!(
                    "the distance at {position} is too large for a double; use smaller costs or cell_size"
                )));
            }
            trip.station = Some(problem.numbers.stations.number(station as usize) as u32);
            trip.distance = Some(distance);
        }
        control.advance(1);
        Ok((Trip { position, ..trip }, route))
    }

    /// Every destination's row of the matrix, computed as they are taken. Only the first call
    /// gives any.
    pub(crate) fn matrix_rows(
        self: Arc<Self>,
        control: Control,
    ) -> impl Iterator<Item = Result<MatrixRow>> + Send {
        let (mut batches, mut batch) = (lock(&self.matrix).take(), Vec::new().into_iter());
        let count = if batches.is_some() { self.destination_count() } else { 0 };
        (0..count).map(move |number| {
            let (numbers, mut row) = (&self.problem.numbers, MatrixRow::default());
            if let (Ok(_), Some(batches)) = (numbers.destinations.index(number), &mut batches) {
                if batch.as_slice().is_empty() {
                    // One batch is freed before the next is made.
                    batch = Vec::new().into_iter();
                    batch = batches.next(&self.problem, &control)?.unwrap_or_default().into_iter();
                }
                let lost = || Error::Internal(format!("the matrix has no row {number}"));
                row = batch.next().ok_or_else(lost)?;
            }
            for station in &mut row.stations {
                *station = numbers.stations.number(*station as usize) as u32;
            }
            Ok(MatrixRow { destination: number as u32, ..row })
        })
    }

    /// A trip with its route in it.
    pub(super) fn whole_trip(&self, number: usize, control: &Control) -> Result<Trip> {
        let (trip, route) = self.trip(number, true, control)?;
        let cols = self.problem.shape().cols() as f64;
        let cell =
            |[row, col]: [f64; 2]| Position::new(row as usize, col.rem_euclid(cols) as usize);
        Ok(match self.route_kind() {
            RouteKind::Legs => Trip { legs: route.collect(), ..trip },
            _ => Trip { route: route.map(cell).collect(), ..trip },
        })
    }
}
