//! Seeded requests that reach every option that siting depends on.

use gridsolve::{
    grid::{Grid, Position, Window},
    solver::coverage::{CellSize, Goal, Metric, Request, Siting, Slope},
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::plain::is_open;

pub(crate) struct Random(StdRng);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).unwrap().clone()
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    /// Its first cell has the first value.
    fn grid(&mut self, (rows, cols): (usize, usize), values: &[f64]) -> Grid {
        let cell = |cell| if cell == 0 { values[0] } else { self.pick(values) };
        Grid::new(rows, cols, (0..rows * cols).map(cell).collect()).unwrap()
    }

    fn ground(&mut self, shape: (usize, usize), is_searched: bool) -> Request {
        let mut classes = vec![0.0; 60];
        classes.extend(self.pick(&[&[][..], &[1.0, 2.0]]));
        classes.extend(vec![3.0; usize::from(is_searched) * self.pick(&[0, 5, 25])]);
        let mut request = Request::new(self.grid(shape, &classes));
        let metrics = [Metric::Manhattan, Metric::Chessboard, Metric::Octile, Metric::Euclidean];
        request.metric = self.pick(&metrics[..4 - usize::from(is_searched)]);
        request.cut_corners = self.chance(0.5);
        let is_square = request.metric == Metric::Chessboard;
        let sizes = [(1.2, 1.2), (0.1, 0.1), (0.5, 2.0), (1.3, 0.7)];
        let size = |random: &mut Self| {
            let (width, height) = random.pick(&sizes[..if is_square { 2 } else { 4 }]);
            CellSize { width, height }
        };
        if is_searched && !is_square && self.chance(0.2) {
            request.row_sizes = (0..shape.0).map(|_| size(self)).collect();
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
            let land =
                request.city.to_vec::<u8>().into_iter().map(|cell| cell & 2 | cell >> 1 & cell);
            request.city = Grid::new(shape.0, shape.1, land.collect()).unwrap();
        }
        if is_searched && self.chance(0.3) {
            let mut slope = Slope::new(self.grid(shape, &[0.0, 0.0, 0.1, 0.2, 0.3, 3.0]));
            slope.exempt = self.chance(0.5).then(|| self.grid(shape, &[0.0, 0.0, 1.0]));
            slope.toward_stations = self.chance(0.5);
            request.slope = Some(slope);
        }
        request
    }

    /// A request with few enough candidates to try every subset.
    pub(crate) fn request(&mut self) -> Request {
        let shape = self.pick(&[(1, 1), (1, 14), (13, 1), (3, 4), (7, 9), (10, 10), (3, 140)]);
        let is_searched = self.chance(0.6);
        let mut request = self.ground(shape, is_searched);
        let cells =
            (0..shape.0 * shape.1).map(|cell| Position::new(cell / shape.1, cell % shape.1));
        let open: Vec<_> = cells.filter(|&at| is_open(&request, at)).collect();
        let places = |random: &mut Self, count: usize| {
            let places: Vec<_> = (0..count).map(|_| random.pick(&open)).collect();
            let delayed = if is_searched && random.chance(0.3) { count } else { 0 };
            (places, (0..delayed).map(|_| random.pick(&[0.0, 0.5, 2.0, 50.0])).collect())
        };
        let count = self.pick(&[0, 0, 1, 3]);
        (request.stations, request.delays) = places(self, count);
        let weights =
            self.pick(&[&[0.0, 1.0, 2.0][..], &[0.1, 0.7, 0.0, 13.37], &[0.0], &[1e-6, 1.0, 1e6]]);
        request.weights = self.chance(0.8).then(|| self.grid(shape, weights));
        request.distance_limit = self.chance(0.2).then_some(1.0);
        request.window = self.chance(0.2).then_some(Window { rows: 0..1, cols: 0..1 });

        let mut siting =
            Siting::new(1, self.pick(&[0.0, 0.3, 1.0, 2.0, 2.5, 3.0, 3.6, 6.0, 30.0, 1e12]));
        siting.goal = self.pick(&[Goal::MostCovered, Goal::LeastDistance]);
        let spacing =
            (1..).find(|&step| shape.0.div_ceil(step) * shape.1.div_ceil(step) <= 14).unwrap();
        let spaced = open.iter().filter(|at| at.row % spacing == 0 && at.col % spacing == 0);
        let mut candidates = spaced.count();
        if self.chance(0.7) {
            candidates = self.0.random_range(1..=12);
            (siting.candidates, siting.delays) = places(self, candidates);
        } else if spacing > 1 {
            siting.spacing = Some(spacing);
        }
        siting.count = self.0.random_range(1..=candidates.min(4));
        request.siting = Some(siting);
        request
    }

    /// Rough ground with people on it, and every open cell as a candidate.
    pub(crate) fn region(&mut self, side: usize, siting: Siting) -> Request {
        let mut request = Request::shaped_like(&self.grid((side, side), &[0.0]));
        request.costs = Some(self.grid((side, side), &[0.4, 1.0, 1.3, 2.9]));
        request.weights = Some(self.grid((side, side), &[0.0, 0.3, 1.1, 7.7]));
        (request.metric, request.siting) = (Metric::Octile, Some(siting));
        request
    }
}
