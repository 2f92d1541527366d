//! Turns a request into a problem that cannot be invalid.

use std::fmt::Display;

use fearless_simd::Level;

use super::{
    CellSize, Metric, Request, bands::Coverage, city::City, costs::Costs, layout::Layout,
    separable, wavefront,
};
use crate::{
    Error, Result,
    grid::{CellType, Position, Shape, Window},
    solver::{Control, Limit, Limits},
};

/// Choices that change the speed and the cut into tiles, but never a cell. Tests vary them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tuning {
    /// The vector instructions to use.
    pub(super) level: Level,
    /// The most bytes of cells in a tile: half of the contract's limit on a message.
    pub(super) tile_bytes: usize,
    /// A packed city's stations are listed if it has this many cells for each of them.
    pub(super) cells_per_listed_station: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { level: Level::new(), tile_bytes: 1 << 20, cells_per_listed_station: 1 << 13 }
    }
}

/// The parts of the answer that are wanted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    /// Never `Bit`.
    pub(crate) distances: Option<CellType>,
    pub(crate) nearest: bool,
    pub(super) station_loads: bool,
    /// Whether distances are written past the cache.
    pub(super) bypasses_cache: bool,
}

impl Output {
    /// The bytes that one cell takes in a tile's distances.
    pub(crate) fn distance_bytes(self) -> usize {
        self.distances.map_or(0, |cell_type| cell_type.row_bytes(1))
    }

    /// The bytes that one cell takes in a tile's `nearest`.
    pub(crate) fn nearest_bytes(self) -> usize {
        usize::from(self.nearest) * size_of::<i32>()
    }

    /// Whether stations must be told apart.
    pub(super) fn is_numbered(self) -> bool {
        self.nearest || self.station_loads
    }
}

#[derive(Debug)]
pub(crate) struct Problem {
    pub(super) city: City,
    /// The request's own list, which is numbered first.
    pub(super) stations: Vec<Position>,
    pub(super) costs: Option<Costs>,
    pub(super) metric: Metric,
    pub(super) cell_size: CellSize,
    pub(super) cut_corners: bool,
    /// Infinite if there is none.
    pub(super) distance_limit: f64,
    pub(super) output: Output,
    pub(super) tuning: Tuning,
    /// The most cells in a band.
    pub(super) band_cells: usize,
    window: Window,
}

impl Problem {
    pub(crate) fn check(request: Request, control: &Control) -> Result<Self> {
        Self::check_tuned(request, Tuning::default(), control)
    }

    pub(super) fn check_tuned(request: Request, tuning: Tuning, control: &Control) -> Result<Self> {
        let shape = request.city.shape();
        let window = check_window(request.window.clone(), shape)?;
        let cell_size =
            request.cell_size.unwrap_or(CellSize::UNIT).check("cell_size", request.metric)?;
        let distance_limit = check_distance_limit(request.distance_limit)?;
        check_distance_type(&request)?;
        if let Some(costs) = &request.costs {
            costs.check_shape("costs", "city", shape)?;
        }
        request.limits.check(Limit::CoverageCells, window.cells() as u64)?;

        let most_listed = separable::most_listed(shape, request.metric, tuning);
        let city = City::read(&request.city, most_listed, tuning.level, control)?;
        let costs =
            request.costs.map(|costs| Costs::check(costs, &city.obstacles, tuning.level, control));
        let output = Output {
            distances: (!request.omit_distances).then_some(request.distance_type),
            nearest: request.include_nearest,
            station_loads: request.include_station_loads,
            bypasses_cache: false,
        };
        // Beside doubles, `nearest` may be sent as doubles too.
        let nearest_bytes =
            output.nearest_bytes() << u8::from(request.distance_type == CellType::Float64);
        let problem = Self {
            city,
            stations: request.stations,
            costs: costs.transpose()?,
            metric: request.metric,
            cell_size,
            cut_corners: request.cut_corners,
            distance_limit,
            output,
            tuning,
            band_cells: (tuning.tile_bytes / (output.distance_bytes() + nearest_bytes).max(2))
                .max(1),
            window,
        };
        problem.check_metric()?;
        problem.check_limits(request.limits)?;
        problem.check_stations(control)?;
        let search = if problem.is_open_ground() { 0 } else { wavefront::work(shape) };
        control.begin(search + problem.window.cells() as u64);
        Ok(problem)
    }

    fn check_metric(&self) -> Result<()> {
        if self.metric != Metric::Euclidean || self.is_open_ground() {
            return Ok(());
        }
        let cause = match self.city.obstacles.next(0, true) {
            Some(cell) => format!("the obstacle at {}", self.shape().position(cell)),
            None => "costs".to_owned(),
        };
        let message = format!(
            "METRIC_EUCLIDEAN is a straight line, so it cannot heed {cause}; use METRIC_OCTILE"
        );
        Err(Error::invalid("metric", message))
    }

    /// Beyond the caller's limits, station numbers are `i32` and a search's cells are `u32`.
    fn check_limits(&self, mut limits: Limits) -> Result<()> {
        if !self.is_open_ground() {
            limits.coverage_cells = limits.coverage_cells.min(u32::MAX.into());
            limits.check(Limit::CoverageCells, self.shape().cells() as u64)?;
        }
        if self.output.is_numbered() {
            limits.stations = limits.stations.min(i32::MAX as u64);
            limits.check(Limit::Stations, self.station_count() as u64)?;
        }
        Ok(())
    }

    fn check_stations(&self, control: &Control) -> Result<()> {
        let shape = self.shape();
        let blocked_by_cost =
            |at: Position| self.costs.as_ref().is_some_and(|costs| costs.is_obstacle(at));
        let on_obstacle = |field: String, number: usize, at: Position| {
            let cause = if blocked_by_cost(at) { ", since its cost is infinite" } else { "" };
            let message = format!(
                "station {number} at {at} stands on an obstacle{cause}; move it to an open cell"
            );
            Err(Error::invalid(field, message))
        };
        for (number, &at) in self.stations.iter().enumerate() {
            control.check()?;
            if !shape.contains(at) {
                return Err(Self::station_outside(number, at, shape));
            }
            if self.city.obstacles.contains(shape.index(at)) || blocked_by_cost(at) {
                return on_obstacle(format!("stations[{number}]"), number, at);
            }
        }
        let Some(costs) = self.costs.as_ref().filter(|costs| costs.blocks) else { return Ok(()) };
        match costs.first_obstacle_among(&self.city.stations, control)? {
            Some(cell) => {
                let number = self.stations.len() + self.city.stations.count_before(cell);
                on_obstacle("city".into(), number, shape.position(cell))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn station_outside(number: usize, at: impl Display, city: Shape) -> Error {
        let message = format!("station {number} at {at} is outside the {city} city");
        Error::invalid(format!("stations[{number}]"), message)
    }

    pub(crate) fn shape(&self) -> Shape {
        self.city.shape
    }

    pub(crate) fn window(&self) -> &Window {
        &self.window
    }

    pub(super) fn station_count(&self) -> usize {
        self.stations.len() + self.city.stations.count()
    }

    pub(super) fn is_open_ground(&self) -> bool {
        self.costs.is_none() && self.city.obstacles.is_empty()
    }

    /// Whether every step is equally long, so that a distance is a count of steps times that.
    pub(super) fn counts_steps(&self) -> bool {
        matches!(self.metric, Metric::Manhattan | Metric::Chessboard)
            && self.costs.is_none()
            && self.cell_size.is_square()
    }

    pub(super) fn layout(&self) -> Layout {
        let max_rows =
            if self.is_open_ground() { separable::max_band_rows(self) } else { usize::MAX };
        Layout::new(self.window.clone(), self.band_cells, max_rows)
    }

    pub(crate) fn is_tiny(&self) -> bool {
        self.shape().cells() <= 256 && self.stations.len() <= 64
    }

    /// The most bytes that the problem and [`Self::prepare`] hold.
    pub(crate) fn memory(&self) -> u64 {
        let city =
            self.city.stations.bytes() + self.city.buildings.bytes() + self.city.obstacles.bytes();
        let engine =
            if self.is_open_ground() { separable::memory(self) } else { wavefront::memory(self) };
        // Two counters a station, and one message's worth of loads on their way out.
        let loads = if self.output.station_loads {
            16 * self.station_count() + 128 * self.station_count().min(1 << 14)
        } else {
            0
        };
        (city + size_of_val(&self.stations[..]) + engine + loads) as u64
    }

    /// The most bytes that computing one band takes, its tile aside.
    pub(crate) fn scratch_memory(&self) -> u64 {
        let engine = if self.is_open_ground() { separable::scratch_memory(self) } else { 0 };
        // The sink holds up to four rows of doubles and one of numbers.
        (engine + 40 * self.layout().band(0).cols.len()) as u64
    }

    /// The most bytes in one tile.
    pub(crate) fn tile_memory(&self) -> u64 {
        (self.layout().band(0).cells()
            * (self.output.distance_bytes() + self.output.nearest_bytes())) as u64
    }

    /// Does the work that all bands share.
    pub(crate) fn prepare(self, control: &Control) -> Result<Coverage> {
        Coverage::prepare(self, control)
    }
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

fn check_distance_limit(limit: Option<f64>) -> Result<f64> {
    match limit.unwrap_or(f64::INFINITY) {
        limit if limit >= 0.0 => Ok(limit.abs()),
        limit => Err(Error::invalid(
            "distance_limit",
            format!("distance_limit is {limit:?}; limits start at 0"),
        )),
    }
}

fn check_distance_type(request: &Request) -> Result<()> {
    let rule = match request.distance_type {
        CellType::Bit => "a bit cannot hold a distance",
        cell_type if cell_type.is_real() || request.has_whole_distances() => return Ok(()),
        _ => {
            "distances are whole only under Manhattan or chessboard with neither costs nor cell_size, so use FLOAT32 or FLOAT64"
        }
    };
    let name = request.distance_type.name();
    Err(Error::invalid("distance_type", format!("distance_type is {name}; {rule}")))
}
