//! Turns a request into a problem that cannot be invalid.

mod catchments;
mod city;
mod demand;
mod facts;
mod numbering;
mod output;
mod places;
mod siting;

use std::mem;

pub(super) use self::{
    city::City,
    demand::{Population, runs, with_slack},
    siting::Choice,
};
pub(crate) use self::{facts::learn, output::Output, places::PlaceList};
use self::{numbering::Numbering, places::Placer};
use super::{
    request::{Access, Assignment, Matrix, Request, Siting},
    solution::Sites,
    tuning::Tuning,
};
use crate::{
    Error, Result,
    grid::{CellType, Position, Shape, Window, cell_set::CellSet},
    solver::{
        Control, Limit, Limits, Metric,
        ground::{Ground, Parts, Survey},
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
    /// Empty, or one for each of `stations`. Infinity is no limit.
    capacities: Vec<f64>,
    pub(super) destinations: Vec<Position>,
    pub(super) numbers: Numbers,
    /// Infinite if there is none.
    pub(super) distance_limit: f64,
    /// It has no cells if only the destinations are wanted.
    pub(super) window: Window,
    pub(super) output: Output,
    /// `None` unless demand is reported.
    pub(super) population: Option<Population>,
    /// `None` once the sites have joined `stations`.
    pub(super) siting: Option<Choice>,
    /// Empty, or one for each of siting's candidates.
    candidate_capacities: Vec<f64>,
    pub(super) matrix: Option<Matrix>,
    /// The radii of these two have their slack.
    pub(super) assignment: Option<Assignment>,
    pub(super) access: Option<Access>,
    pub(super) limits: Limits,
    pub(super) tuning: Tuning,
    /// False where every distance is a function of two positions.
    pub(super) needs_search: bool,
}

/// The request's numbers for its places.
#[derive(Clone, Debug, Default)]
pub(super) struct Numbers {
    pub(super) stations: Numbering,
    pub(super) destinations: Numbering,
    candidates: Numbering,
    skip_misplaced: bool,
}

impl Numbers {
    /// How many places were left out, if that was allowed.
    pub(super) fn misplaced(&self) -> Option<usize> {
        let lists = [&self.stations, &self.destinations, &self.candidates];
        self.skip_misplaced.then(|| lists.map(Numbering::misplaced).iter().sum())
    }
}

impl Problem {
    pub(super) fn check(mut request: Request, tuning: Tuning, control: &Control) -> Result<Self> {
        let (shape, limits) = (request.city.shape(), request.limits);
        let output = Output::check(&request)?;
        let window = match request.destinations_only {
            true => Window { rows: 0..0, cols: 0..0 },
            false => check_window(request.window.clone(), shape)?,
        };
        let distance_limit = check_from_zero("distance_limit", request.distance_limit)?;
        let snap_distance = check_from_zero("snap_distance", request.snap_distance)?;
        check_lists(&mut request)?;
        check_shapes(&request)?;
        limits.check(Limit::CoverageCells, window.cells() as u64)?;

        let most_listed = tuning.most_listed(shape, request.metric);
        let (mut city, obstacles) = City::read(&request.city, most_listed, tuning.level, control)?;
        catchments::check(&mut request, &city)?;
        let (survey, has_delays) = (Survey { level: tuning.level, control }, request.has_delays());
        let ground = Ground::new(ground_parts(&mut request, obstacles), survey)?;
        let needs_search = needs_search(&ground, has_delays || request.include_backup);
        let has_catchments =
            request.siting.is_some() || request.assignment.is_some() || request.access.is_some();
        if needs_search || has_catchments {
            // Steps and cells are then counted in `u32`.
            let coverage_cells = limits.coverage_cells.min(u32::MAX.into());
            Limits { coverage_cells, ..limits }
                .check(Limit::CoverageCells, shape.cells() as u64)?;
        }

        let population = Population::check(&mut request, &window, survey)?;
        request.delays.resize(if has_delays { request.stations.len() } else { 0 }, 0.0);
        let skip_misplaced = request.skip_misplaced;
        let placer = Placer { ground: &ground, snap_distance, skip_misplaced, control };
        let numbers = place(&mut request, &mut city, placer)?;
        let candidate_capacities =
            request.siting.as_mut().map(|siting| mem::take(&mut siting.capacities));
        let choice = |siting| Choice::new(siting, &ground, limits, control);
        let problem = Self {
            city,
            siting: request.siting.map(choice).transpose()?,
            candidate_capacities: candidate_capacities.unwrap_or_default(),
            ground,
            stations: request.stations,
            delays: request.delays,
            has_delays,
            capacities: request.capacities,
            destinations: request.destinations,
            numbers,
            distance_limit: distance_limit.unwrap_or(f64::INFINITY),
            window,
            output,
            population,
            matrix: request.matrix,
            assignment: request.assignment,
            access: request.access,
            limits,
            tuning,
            needs_search,
        };
        if problem.has_numbers() || problem.assignment.is_some() || problem.access.is_some() {
            // Their numbers are `i32`.
            let stations = limits.stations.min(i32::MAX as u64);
            Limits { stations, ..limits }
                .check(Limit::Stations, problem.numbered_stations() as u64)?;
        }
        Ok(problem)
    }

    /// Appends the chosen `sites` to the stations, and gives them the request's numbers.
    pub(super) fn add_sites(&mut self, choice: &Choice, sites: &mut Sites) {
        let chosen = sites.candidate_indices.iter();
        if self.has_delays {
            self.delays.extend(chosen.clone().map(|&index| choice.delay(index)));
        }
        if !self.candidate_capacities.is_empty() {
            self.capacities.resize(self.stations.len(), f64::INFINITY);
            self.capacities.extend(chosen.map(|&index| self.candidate_capacities[index]));
        }
        self.stations.extend(&sites.positions);
        self.numbers.stations.append(sites.positions.len());
        for index in &mut sites.candidate_indices {
            *index = self.numbers.candidates.number(*index);
        }
    }

    pub(super) fn delay(&self, station: usize) -> f64 {
        self.delays.get(station).copied().unwrap_or(0.0)
    }

    /// Infinite if the station has none.
    pub(super) fn capacity(&self, station: usize) -> f64 {
        self.capacities.get(station).copied().unwrap_or(f64::INFINITY)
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

    /// The same with the misplaced ones.
    pub(super) fn numbered_stations(&self) -> usize {
        self.station_count() + self.numbers.stations.misplaced()
    }

    /// Every station that is not misplaced, in order.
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
            + self.ground.bytes()
            + (self.listed_count() + self.destinations.len()) * size_of::<Position>()
            + (self.delays.len() + self.capacities.len() + zones) * size_of::<f64>()
            + self.numbers.misplaced().unwrap_or(0) * Numbering::BYTES_PER_MISPLACED
    }

    /// What siting starts from: the whole city's distances, as doubles, from the stations that
    /// there are. Those past `limit` do not matter to it.
    pub(super) fn before_siting(&self, limit: f64) -> Self {
        Self {
            city: self.city.clone(),
            ground: self.ground.clone(),
            stations: self.stations.clone(),
            delays: self.delays.clone(),
            capacities: Vec::new(),
            destinations: Vec::new(),
            numbers: Numbers::default(),
            distance_limit: limit,
            window: Window::whole(self.shape()),
            output: Output { distances: Some(CellType::Float64), ..Output::default() },
            population: None,
            siting: None,
            candidate_capacities: Vec::new(),
            matrix: None,
            assignment: None,
            access: None,
            ..*self
        }
    }
}

/// The lengths of the lists of places, and what goes with each place.
fn check_lists(request: &mut Request) -> Result<()> {
    let Request { stations, delays, capacities, destinations, siting, limits, .. } = request;
    limits.check(Limit::Destinations, destinations.len() as u64)?;
    PlaceList::Stations.check_delays(delays, stations.len())?;
    PlaceList::Stations.check_capacities(capacities, stations.len())?;
    let Some(Siting { candidates, delays, capacities, .. }) = siting else { return Ok(()) };
    limits.check(Limit::Candidates, candidates.len() as u64)?;
    PlaceList::Candidates.check_delays(delays, candidates.len())?;
    PlaceList::Candidates.check_capacities(capacities, candidates.len())
}

/// Puts every place on its cell, and drops the misplaced with their delays and capacities.
fn place(request: &mut Request, city: &mut City, placer: Placer) -> Result<Numbers> {
    let mut stations = placer.place(PlaceList::Stations, &mut request.stations)?;
    stations.retain(&mut request.delays);
    stations.retain(&mut request.capacities);
    placer.place_in_city(&mut city.stations, &mut stations)?;
    let destinations = placer.place(PlaceList::Destinations, &mut request.destinations)?;
    let mut candidates = Numbering::default();
    if let Some(siting) = &mut request.siting {
        candidates = placer.place(PlaceList::Candidates, &mut siting.candidates)?;
        candidates.retain(&mut siting.delays);
        candidates.retain(&mut siting.capacities);
        // An empty list would stand for every open cell.
        if siting.candidates.is_empty() && candidates.misplaced() > 0 {
            let message = "every one of siting.candidates is off the grid or on an obstacle";
            return Err(Error::invalid("siting.candidates", message));
        }
    }
    Ok(Numbers { stations, destinations, candidates, skip_misplaced: placer.skip_misplaced })
}

fn check_shapes(request: &Request) -> Result<()> {
    let slope = request.slope.as_ref();
    let grids = [
        ("costs", request.costs.as_ref()),
        ("land_cover.classes", request.land_cover.as_ref().map(|cover| &cover.classes)),
        ("slope.elevations", slope.map(|slope| &slope.elevations)),
        ("slope.exempt", slope.and_then(|slope| slope.exempt.as_ref())),
        ("weights", request.weights.as_ref()),
        ("zones", request.zones.as_ref()),
    ];
    let mut grids = grids.into_iter().filter_map(|(field, grid)| Some((field, grid?)));
    grids.try_for_each(|(field, grid)| grid.check_shape(field, "city", request.city.shape()))
}

fn ground_parts(request: &mut Request, obstacles: CellSet) -> Parts {
    Parts {
        shape: request.city.shape(),
        metric: request.metric,
        cut_corners: request.cut_corners,
        obstacles,
        costs: request.costs.take(),
        land_cover: request.land_cover.take(),
        slope: request.slope.take(),
        changes: mem::take(&mut request.changes),
        cell_size: request.cell_size,
        row_sizes: mem::take(&mut request.row_sizes),
        map: request.map.take(),
    }
}

/// Whether a request takes a search. On open ground only Euclid can do without one for delays, for
/// backup or on a curved map.
fn needs_search(ground: &Ground, has_delays_or_backup: bool) -> bool {
    let is_plain = !has_delays_or_backup && ground.has_one_size();
    !(ground.is_open() && (is_plain || ground.metric == Metric::Euclidean))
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
