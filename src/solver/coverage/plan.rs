//! The one place that picks a problem's engine, its bands and its memory.

use super::{
    banding::Banding,
    catchment_report::CatchmentReport,
    catchments::{self, siting},
    problem::{Choice, Output, Problem, with_slack},
    report::{DemandTotals, MAX_BAND_CELLS, rows_at_once},
    request::Request,
    search,
    straight::{STRIP_ROWS, Straight},
    transform::{self, Method, StationTree},
    tuning::Tuning,
};
use crate::{
    Result,
    grid::{Shape, Window},
    solver::Control,
};

/// Rows are padded to whole vectors, so this bounds the transform's scratch in a narrow band.
const MAX_BAND_ROWS: usize = 1 << 12;
/// A taller band saves little more.
const TALL_BAND_ROWS: usize = 1 << 6;
/// Each row of the city can put a station at either side of a band, so a band has this many columns
/// for each.
const COLS_PER_CITY_ROW: usize = 1 << 5;
/// The most that one message of trips, loads or zones takes, as it is built and encoded.
const MESSAGE_BYTES: usize = 8 << 20;
/// One of its entries takes up to 512 bytes, in a list that holds three times that as it doubles.
const ENTRY_BYTES: usize = 3 * 512;

/// Which engine is to run, and how.
#[derive(Clone, Copy, Debug)]
pub(super) enum Approach {
    Transform(Method),
    /// The transform's trips, with no window.
    TripsOnly,
    Straight,
    /// Trips that the matrix has found, with no window.
    MatrixOnly,
    /// Each cell keeps so many labels.
    Search {
        labels: usize,
    },
}

/// A checked problem, and how it is to be solved.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(super) problem: Problem,
    pub(super) approach: Approach,
    pub(super) banding: Banding,
    /// For siting, the plan for the distances from the stations that there are.
    pub(super) before: Option<Box<Plan>>,
}

impl Plan {
    /// Checks `request`, and tells `control` how much work it is.
    pub(crate) fn new(request: Request, control: &Control) -> Result<Self> {
        Self::tuned(request, Tuning::default(), control)
    }

    pub(super) fn tuned(request: Request, tuning: Tuning, control: &Control) -> Result<Self> {
        let plan = Self::of(Problem::check(request, tuning, control)?);
        catchments::check(&plan.problem)?;
        control.begin(plan.work());
        Ok(plan)
    }

    fn of(problem: Problem) -> Self {
        let (approach, banding) = choose_approach(&problem);
        let radius = problem.siting.as_ref().map(|siting| with_slack(siting.radius));
        let before = radius.map(|radius| Box::new(Self::of(problem.before_siting(radius))));
        Self { problem, approach, banding, before }
    }

    fn siting(&self) -> Option<(&Choice, &Self)> {
        self.problem.siting.as_ref().zip(self.before.as_deref())
    }

    fn work(&self) -> u64 {
        let is_search = matches!(self.approach, Approach::Search { .. });
        let search = if is_search { search::work(self.shape()) } else { 0 };
        let siting =
            self.siting().map_or(0, |(_, before)| before.work() + siting::work(&self.problem));
        let reported = self.window().cells() + self.problem.destinations.len();
        siting + search + catchments::work(&self.problem) + reported as u64
    }

    pub(crate) fn shape(&self) -> Shape {
        self.problem.shape()
    }

    pub(crate) fn window(&self) -> &Window {
        &self.problem.window
    }

    pub(crate) fn output(&self) -> Output {
        self.problem.output
    }

    /// Whether the whole answer takes less time than handing it to another thread.
    pub(crate) fn is_tiny(&self) -> bool {
        let Problem { stations, destinations, siting, matrix, assignment, access, .. } =
            &self.problem;
        let has_catchments =
            siting.is_some() || matrix.is_some() || assignment.is_some() || access.is_some();
        self.shape().cells() <= 256 && stations.len() + destinations.len() <= 64 && !has_catchments
    }

    /// The most bytes that the problem and all that bands share take, beyond the request's own.
    pub(crate) fn memory(&self) -> u64 {
        let problem = &self.problem;
        let engine = match self.approach {
            Approach::Transform(method) => transform::memory(problem, method, &self.banding),
            Approach::TripsOnly => StationTree::memory(problem),
            Approach::Straight => Straight::memory(problem),
            Approach::MatrixOnly => 0,
            Approach::Search { labels } => search::memory(problem, labels),
        };
        let loads = usize::from(problem.output.station_loads) * problem.numbered_stations();
        let solving = engine
            + loads * 2 * size_of::<u64>()
            + DemandTotals::memory(problem)
            + CatchmentReport::memory(problem);
        let siting = self.siting().map_or(0, |(choice, before)| {
            let bands = rayon::current_num_threads() as u64 * before.scratch_memory();
            let most = (before.memory() + bands).max(siting::memory(problem, choice));
            most.saturating_add((self.shape().cells() * size_of::<f64>()) as u64)
        });
        siting
            .max((solving + self.report_memory(loads)) as u64 + catchments::memory(problem))
            .saturating_add(problem.bytes() as u64)
    }

    /// One message's worth of trips, matrix rows, loads or zones on their way out.
    fn report_memory(&self, loads: usize) -> usize {
        let Problem { destinations, numbers, population, output, .. } = &self.problem;
        let (zones, demand) = population.as_ref().map_or((0, 0), |population| {
            (population.zone_numbers.len(), 16 * population.thresholds.len() + 256)
        });
        let route = usize::from(output.routes) * 24 * self.shape().cells().min(MESSAGE_BYTES);
        let row = self.problem.matrix.map_or(0, |_| 96 * self.problem.station_count());
        let trips = (destinations.len() + numbers.destinations.misplaced())
            .saturating_mul(ENTRY_BYTES + route.max(row));
        trips.max(loads.max(zones) * (ENTRY_BYTES + 2 * demand)).min(MESSAGE_BYTES)
    }

    /// The most bytes that computing one band takes, its tile aside.
    pub(crate) fn scratch_memory(&self) -> u64 {
        let (problem, band) = (&self.problem, self.banding.largest());
        if band.cells() == 0 {
            return 0;
        }
        let engine = match self.approach {
            Approach::Transform(method) => transform::scratch_memory(problem, method, &band),
            Approach::TripsOnly | Approach::MatrixOnly => 0,
            Approach::Straight => Straight::scratch_memory(problem, &band),
            Approach::Search { .. } => 12 * band.cols.len(),
        };
        // The report holds up to four rows of doubles and one of numbers, and as many again for demand.
        let cells = rows_at_once(problem, &band) * band.cols.len();
        let rows = 40 * (1 + usize::from(problem.population.is_some())) * cells;
        let thresholds =
            problem.population.as_ref().map_or(0, |population| population.thresholds.len());
        let entries = DemandTotals::bytes_per_band_cell(problem) * band.cells() + 16 * thresholds;
        (engine + rows + entries) as u64
    }

    pub(crate) fn band_cells(&self) -> u64 {
        self.banding.largest().cells() as u64
    }

    /// The most bytes in one tile.
    pub(crate) fn tile_memory(&self) -> u64 {
        let output = self.output();
        let cell_bytes = output.layers() * (output.distance_bytes() + output.nearest_bytes())
            + output.catchment_bytes();
        self.band_cells() * cell_bytes as u64
    }
}

fn choose_approach(problem: &Problem) -> (Approach, Banding) {
    let (Problem { window, output, .. }, band_cells) = (problem, band_cells(problem));
    // A tile is either whole rows, or a piece of one.
    let banding = |rows: usize, cols: usize| {
        let is_one_row = output.has_tiles() && cols < window.cols.len();
        Banding::new(window.clone(), if is_one_row { 1 } else { rows }, cols)
    };
    let filled = |cols: usize| banding(band_cells / cols.min(window.cols.len()).max(1), cols);
    if output.destinations_only && !output.routes && catchments::matrix_gives_trips(problem) {
        (Approach::MatrixOnly, banding(1, 1))
    } else if problem.needs_search {
        let labels = usize::from(problem.has_numbers()) * output.layers();
        (Approach::Search { labels }, filled(band_cells))
    } else if problem.has_delays || output.backup || problem.ground.globe().is_some() {
        let rows = if output.has_tiles() { 1 } else { STRIP_ROWS.min(window.rows.len()) };
        (Approach::Straight, filled(band_cells.div_ceil(rows.max(1))))
    } else if output.destinations_only {
        (Approach::TripsOnly, banding(1, 1))
    } else {
        let cols = transform_band_cols(problem, band_cells);
        let method = Method::choose(problem, cols);
        let swept = method.swept_cols(problem.shape(), &banding(1, cols).largest()).len();
        (Approach::Transform(method), banding(MAX_BAND_ROWS.min(band_cells / swept), cols))
    }
}

/// The most cells in a band.
fn band_cells(problem: &Problem) -> usize {
    let output = problem.output;
    let nearest_bytes = output.nearest_bytes() << u8::from(output.has_wide_numbers);
    let cell_bytes =
        output.layers() * (output.distance_bytes() + nearest_bytes) + output.catchment_bytes();
    let most = match DemandTotals::bytes_per_band_cell(problem) {
        0 => usize::MAX,
        _ => MAX_BAND_CELLS,
    };
    // A band of one row takes far more scratch than tile, so it is held to what doubles would fill.
    let is_one_row = problem.window.cols.len() > problem.tuning.widest_band();
    let least_bytes = match is_one_row {
        true => size_of::<f64>(),
        // Without tiles, nothing favours a band whose keys outgrow the cache.
        false if !output.has_tiles() && !problem.needs_search => 4,
        false => 2,
    };
    (problem.tuning.tile_bytes / cell_bytes.max(least_bytes)).clamp(1, most)
}

/// The most columns in a band on open ground. Each band pays for the rows above and below it, so
/// where no tile ties it to whole rows, a wide city's bands are cut narrower and taller.
fn transform_band_cols(problem: &Problem, band_cells: usize) -> usize {
    let widest = band_cells.min(problem.tuning.widest_band());
    if problem.output.has_tiles() {
        return widest;
    }
    let for_height = band_cells / problem.window.rows.len().min(TALL_BAND_ROWS);
    widest.min(for_height.max(COLS_PER_CITY_ROW * problem.shape().rows()))
}
