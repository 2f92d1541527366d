//! Seeded requests that reach every option that catchments depend on.

use gridsolve::{
    grid::{Grid, Position, Window},
    solver::{
        Control,
        coverage::{CellSize, Goal, Metric, Request, Siting, Slope},
        ground::Map,
    },
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::plain::{cells, is_open};

pub(crate) struct Random(StdRng);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).unwrap().clone()
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    /// Its first cell has the first value.
    fn grid(&mut self, (rows, cols): (usize, usize), values: &[f64]) -> Grid {
        let cell = |cell| if cell == 0 { values[0] } else { self.pick(values) };
        Grid::new(rows, cols, (0..rows * cols).map(cell).collect()).unwrap()
    }

    pub(crate) fn without_stations(&self, city: &Grid) -> Grid {
        let land = city.to_vec::<u8>().into_iter().map(|cell| if cell == 1 { 0 } else { cell });
        Grid::new(city.shape().rows(), city.shape().cols(), land.collect()).unwrap()
    }

    /// Cells of about a metre: far north, skewed, or all round the pole so that the edges join.
    fn map(&mut self, request: &Request) -> Map {
        let (shape, kind) = (request.city.shape(), self.pick(&[0, 1, 2]));
        let locate = move |row: f64, col: f64| match kind {
            0 => Some([60.0 - 1.1e-5 * row, 10.0 + 1.7e-5 * col]),
            1 => Some([40.0 - 1e-5 * row + 3e-6 * col, 1e-5 * col * (1.0 + 0.03 * row)]),
            _ => Some([90.0 - 1e-5 * (row + 1.0), 360.0 * (col + 0.5) / shape.cols() as f64]),
        };
        Map::measure(shape, None, locate, &Control::new()).unwrap()
    }

    fn ground(&mut self, shape: (usize, usize), is_searched: bool) -> Request {
        let mut classes = vec![0.0; 60];
        classes.extend(self.pick(&[&[][..], &[1.0, 2.0]]));
        classes.extend(vec![3.0; usize::from(is_searched) * self.pick(&[0, 5, 25])]);
        let mut request = Request::new(self.grid(shape, &classes));
        let metrics = [Metric::Manhattan, Metric::Chessboard, Metric::Octile, Metric::Euclidean];
        request.metric = self.pick(&metrics);
        request.cut_corners = self.chance(0.5);
        let is_square = request.metric == Metric::Chessboard;
        let sizes = [(1.2, 1.2), (0.1, 0.1), (0.5, 2.0), (1.3, 0.7)];
        let size = |random: &mut Self| {
            let (width, height) = random.pick(&sizes[..if is_square { 2 } else { 4 }]);
            CellSize { width, height }
        };
        if is_searched && !is_square && self.chance(0.2) {
            request.row_sizes = (0..shape.0).map(|_| size(self)).collect();
        } else if !is_square && self.chance(0.3) {
            request.map = Some(self.map(&request));
        } else if self.chance(0.4) {
            request.cell_size = Some(size(self));
        }
        if is_searched && self.chance(0.5) {
            let costs = self.pick(&[
                &[1.0, 2.0, 0.5][..],
                &[0.0, 1.0, 3.0],
                &[0.3, 1.7, 1.1, f64::INFINITY],
            ]);
            request.costs = Some(self.grid(shape, costs));
            // No station of the city may stand on an infinite cost.
            request.city = self.without_stations(&request.city);
        }
        if is_searched && self.chance(0.3) {
            let mut slope = Slope::new(self.grid(shape, &[0.0, 0.0, 0.1, 0.2, 0.3, 3.0]));
            slope.exempt = self.chance(0.5).then(|| self.grid(shape, &[0.0, 0.0, 1.0]));
            slope.toward_stations = self.chance(0.5);
            request.slope = Some(slope);
        }
        request
    }

    /// Open cells, and at times their delays.
    pub(crate) fn places(&mut self, request: &Request, count: usize) -> (Vec<Position>, Vec<f64>) {
        let open: Vec<_> = cells(request).filter(|&at| is_open(request, at)).collect();
        let places = (0..count).map(|_| self.pick(&open)).collect();
        let delayed = if self.chance(0.25) { count } else { 0 };
        (places, (0..delayed).map(|_| self.pick(&[0.0, 0.5, 2.0, 50.0])).collect())
    }

    /// A small city on any ground, with so many listed stations.
    pub(crate) fn city(&mut self, stations: usize) -> Request {
        let shape = self.pick(&[(1, 1), (1, 14), (13, 1), (3, 4), (7, 9), (10, 10), (3, 140)]);
        let is_searched = self.chance(0.6);
        let mut request = self.ground(shape, is_searched);
        (request.stations, request.delays) = self.places(&request, stations);
        let weights =
            self.pick(&[&[0.0, 1.0, 2.0][..], &[0.1, 0.7, 0.0, 13.37], &[0.0], &[1e-6, 1.0, 1e6]]);
        request.weights = self.chance(0.8).then(|| self.grid(shape, weights));
        request.distance_limit = self.chance(0.2).then_some(1.0);
        request.window = self.chance(0.2).then_some(Window { rows: 0..1, cols: 0..1 });
        request
    }

    /// A siting with few enough candidates to try every subset.
    pub(crate) fn siting(&mut self) -> Request {
        let stations = self.pick(&[0, 0, 1, 3]);
        let mut request = self.city(stations);
        let shape = (request.city.shape().rows(), request.city.shape().cols());
        let mut siting =
            Siting::new(1, self.pick(&[0.0, 0.3, 1.0, 2.0, 2.5, 3.0, 3.6, 6.0, 30.0, 1e12]));
        siting.goal = self.pick(&[
            Goal::MostCovered,
            Goal::LeastDistance,
            Goal::FewestSites,
            Goal::LeastRadius,
        ]);
        let spacing =
            (1..).find(|&step| shape.0.div_ceil(step) * shape.1.div_ceil(step) <= 14).unwrap();
        let spaced = cells(&request).filter(|at| at.row % spacing == 0 && at.col % spacing == 0);
        let mut candidates = spaced.filter(|&at| is_open(&request, at)).count();
        if self.chance(0.7) {
            candidates = self.0.random_range(1..=12);
            (siting.candidates, siting.delays) = self.places(&request, candidates);
        } else if spacing > 1 {
            siting.spacing = Some(spacing);
        }
        siting.count = self.0.random_range(1..=candidates.min(4));
        if siting.goal == Goal::FewestSites {
            siting.count = 0;
        }
        if matches!(siting.goal, Goal::FewestSites | Goal::LeastRadius) {
            siting.share = self.pick(&[None, None, Some(0.1), Some(0.5), Some(0.8), Some(1.0)]);
        }
        request.siting = Some(siting);
        request
    }

    /// Rough ground with people on it.
    pub(crate) fn rough(&mut self, rows: usize, cols: usize) -> Request {
        let mut request = Request::shaped_like(&self.grid((rows, cols), &[0.0]));
        request.costs = Some(self.grid((rows, cols), &[0.4, 1.0, 1.3, 2.9]));
        request.weights = Some(self.grid((rows, cols), &[0.0, 0.3, 1.1, 7.7]));
        request.metric = Metric::Octile;
        request
    }

    /// The same, with every cell as a candidate.
    pub(crate) fn region(&mut self, side: usize, siting: Siting) -> Request {
        let mut request = self.rough(side, side);
        request.siting = Some(siting);
        request
    }
}
