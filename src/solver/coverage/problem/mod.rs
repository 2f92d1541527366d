//! Turns a request into a problem that cannot be invalid.

mod city;
mod demand;
mod facts;
mod output;
mod places;
mod siting;

use self::places::on_obstacle;
pub(super) use self::{
    city::City,
    demand::{Population, with_slack},
    siting::Choice,
};
pub(crate) use self::{facts::learn, output::Output, places::List};
use super::{request::Request, tuning::Tuning};
use crate::{
    Error, Result,
    grid::{CellType, Position, Shape, Window},
    solver::{
        Control, Limit, Limits, Metric,
        ground::{Ground, Survey},
    },
};

#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub(super) city: City,
    pub(super) ground: Ground,
    /// The request's own list, on open cells, which is numbered first.
    pub(super) stations: Vec<Position>,
    /// Empty if no station and no candidate has a delay, and otherwise one for each of `stations`.
    pub(super) delays: Vec<f64>,
    /// Whether a station or a candidate has a delay.
    pub(super) has_delays: bool,
    pub(super) destinations: Vec<Position>,
    /// Infinite if there is none.
    pub(super) distance_limit: f64,
    pub(super) window: Window,
    pub(super) output: Output,
    /// `None` unless demand is reported.
    pub(super) population: Option<Population>,
    /// `None` once the sites have joined `stations`.
    pub(super) siting: Option<Choice>,
    pub(super) limits: Limits,
    pub(super) tuning: Tuning,
    /// False on open ground, where a distance follows from the rows and columns between two cells.
    pub(super) needs_search: bool,
}

impl Problem {
    pub(super) fn check(mut request: Request, tuning: Tuning, control: &Control) -> Result<Self> {
        let (shape, limits) = (request.city.shape(), request.limits);
        let window = check_window(request.window.clone(), shape)?;
        let distance_limit = check_from_zero("distance_limit", request.distance_limit)?;
        let snap_distance = check_from_zero("snap_distance", request.snap_distance)?;
        List::Stations.check_delays(&mut request.delays, request.stations.len())?;
        let output = Output::check(&request)?;
        check_shapes(&request)?;
        limits.check(Limit::CoverageCells, window.cells() as u64)?;
        limits.check(Limit::Destinations, request.destinations.len() as u64)?;

        let most_listed = tuning.most_listed(shape, request.metric);
        let (city, obstacles) = City::read(&request.city, most_listed, tuning.level, control)?;
        let first_obstacle = obstacles.next(0, true).map(|cell| shape.position(cell));
        let needs_search = check_search(&request, first_obstacle)?;
        if needs_search || request.siting.is_some() {
            // Steps and cells are then counted in `u32`.
            let coverage_cells = limits.coverage_cells.min(u32::MAX.into());
            Limits { coverage_cells, ..limits }
                .check(Limit::CoverageCells, shape.cells() as u64)?;
        }

        let (survey, has_delays) = (Survey { level: tuning.level, control }, request.has_delays());
        let ground = Ground::check(&mut request, obstacles, survey)?;
        let population = Population::check(&mut request, &window, survey)?;
        let Request { mut stations, mut delays, mut destinations, siting, .. } = request;
        delays.resize(if has_delays { stations.len() } else { 0 }, 0.0);
        List::Stations.settle(&mut stations, &ground, snap_distance, control)?;
        List::Destinations.settle(&mut destinations, &ground, snap_distance, control)?;
        let choice = |siting| Choice::check(siting, &ground, snap_distance, limits, control);
        let problem = Self {
            city,
            siting: siting.map(choice).transpose()?,
            ground,
            stations,
            delays,
            has_delays,
            destinations,
            distance_limit: distance_limit.unwrap_or(f64::INFINITY),
            window,
            output,
            population,
            limits,
            tuning,
            needs_search,
        };
        problem.check_stations(control)?;
        Ok(problem)
    }

    fn check_stations(&self, control: &Control) -> Result<()> {
        if self.has_numbers() {
            // Their numbers are `i32`.
            let stations = self.limits.stations.min(i32::MAX as u64);
            Limits { stations, ..self.limits }
                .check(Limit::Stations, self.station_count() as u64)?;
        }
        let Ground { obstacles, shape, .. } = &self.ground;
        if obstacles.by_cost.is_empty() {
            return Ok(());
        }
        let Some(cell) = obstacles.first_among(&self.city.stations, true, control)? else {
            return Ok(());
        };
        let number = self.stations.len() + self.city.stations.count_before(cell);
        let fault = on_obstacle(&self.ground, shape.position(cell), None);
        Err(Error::invalid("city", format!("station {number} {fault}")))
    }

    pub(super) fn shape(&self) -> Shape {
        self.ground.shape
    }

    /// The request's own stations, with the sites that are still to be chosen.
    pub(super) fn listed_count(&self) -> usize {
        self.stations.len() + self.siting.as_ref().map_or(0, |siting| siting.count)
    }

    pub(super) fn station_count(&self) -> usize {
        self.listed_count() + self.city.stations.count()
    }

    /// Every station, by number.
    pub(super) fn all_stations(&self) -> impl Iterator<Item = Position> {
        let of_city = self.city.stations.iter(true).map(|cell| self.shape().position(cell));
        self.stations.iter().copied().chain(of_city)
    }

    /// Whether any part of the answer tells stations apart.
    pub(super) fn has_numbers(&self) -> bool {
        self.output.is_numbered() || self.output.backup || !self.destinations.is_empty()
    }

    /// Whether a distance is a count of steps times the width of a cell.
    pub(super) fn counts_steps(&self) -> bool {
        self.ground.has_equal_steps() && !self.has_delays
    }

    /// The memory that it holds beyond the request's.
    pub(super) fn bytes(&self) -> usize {
        let zones = self.population.as_ref().map_or(0, |population| population.zone_numbers.len());
        self.city.stations.bytes()
            + self.city.buildings.bytes()
            + self.ground.obstacles.bytes()
            + (self.listed_count() + self.destinations.len()) * size_of::<Position>()
            + (self.delays.len() + zones) * size_of::<f64>()
    }

    /// What siting starts from: the whole city's distances, as doubles, from the stations that
    /// there are. Those past `limit` do not matter to it.
    pub(super) fn before_siting(&self, limit: f64) -> Self {
        Self {
            city: self.city.clone(),
            ground: self.ground.clone(),
            stations: self.stations.clone(),
            delays: self.delays.clone(),
            destinations: Vec::new(),
            distance_limit: limit,
            window: Window::whole(self.shape()),
            output: Output { distances: Some(CellType::Float64), ..Output::default() },
            population: None,
            siting: None,
            ..*self
        }
    }
}

fn check_shapes(request: &Request) -> Result<()> {
    let slope = request.slope.as_ref();
    let grids = [
        ("costs", request.costs.as_ref()),
        ("slope.elevations", slope.map(|slope| &slope.elevations)),
        ("slope.exempt", slope.and_then(|slope| slope.exempt.as_ref())),
        ("weights", request.weights.as_ref()),
        ("zones", request.zones.as_ref()),
    ];
    let mut grids = grids.into_iter().filter_map(|(field, grid)| Some((field, grid?)));
    grids.try_for_each(|(field, grid)| grid.check_shape(field, "city", request.city.shape()))
}

/// Whether the request takes a search, which no straight line can.
fn check_search(request: &Request, first_obstacle: Option<Position>) -> Result<bool> {
    let options = [
        ("costs", request.costs.is_some()),
        ("row_sizes", !request.row_sizes.is_empty()),
        ("slope", request.slope.is_some()),
        ("delays", request.has_delays()),
        ("include_backup", request.include_backup),
    ];
    let option = options.into_iter().find(|option| option.1).map(|option| option.0);
    let cause = match (first_obstacle, option) {
        (None, None) => return Ok(false),
        _ if request.metric != Metric::Euclidean => return Ok(true),
        (Some(at), _) => format!("the obstacle at {at}"),
        (None, Some(option)) => option.to_owned(),
    };
    let message = format!(
        "METRIC_EUCLIDEAN is a straight line, so it cannot heed {cause}; use METRIC_OCTILE"
    );
    Err(Error::invalid("metric", message))
}

fn check_window(window: Option<Window>, city: Shape) -> Result<Window> {
    let window = window.unwrap_or_else(|| Window::whole(city));
    for (name, span, side) in
        [("row", &window.rows, city.rows()), ("column", &window.cols, city.cols())]
    {
        if span.is_empty() {
            return Err(Error::invalid(
                "window",
                format!("window has no {name}s; it needs at least 1"),
            ));
        }
        if span.end > side {
            let message =
                format!("window reaches {name} {}, which is outside the {city} city", span.end - 1);
            return Err(Error::invalid("window", message));
        }
    }
    Ok(window)
}

fn check_from_zero(field: &str, limit: Option<f64>) -> Result<Option<f64>> {
    match limit {
        Some(limit) if limit < 0.0 || limit.is_nan() => {
            Err(Error::invalid(field, format!("{field} is {limit:?}; limits start at 0")))
        }
        limit => Ok(limit.map(f64::abs)),
    }
}
