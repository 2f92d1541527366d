//! Seeded requests on every kind of ground.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::plain::Plain;
use crate::{
    grid::{Grid, Position, Shape},
    solver::{
        CellSize, Control, Metric,
        coverage::{Request, tuning::Tuning},
        ground::{Change, ClassSpeed, Effect, LandCover, Map, Slope, SlopeFactor, TravelMode},
        levels,
    },
};

pub(super) struct Random(pub(super) StdRng);

impl Random {
    pub(super) fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).unwrap().clone()
    }

    pub(super) fn tuning(&mut self) -> Tuning {
        let (level, block_side) = (self.pick(&levels()), self.pick(&[1, 2, 5, 64]));
        Tuning { level, block_side, ..Tuning::default() }
    }

    fn grid(&mut self, shape: Shape, palette: &[f64]) -> Grid {
        let cells = (0..shape.cells()).map(|_| self.pick(palette)).collect();
        Grid::new(shape.rows(), shape.cols(), cells).unwrap()
    }

    /// Ground that is not open, with no stations yet.
    pub(super) fn ground(&mut self, metric: Metric) -> Request {
        let (rows, cols) = self.pick(&[(1, 9), (8, 1), (2, 3), (7, 8), (9, 11), (3, 66), (66, 3)]);
        let shape = Shape::new(rows, cols).unwrap();
        let palette = self.pick(&[&[0.0][..], &[0.0, 0.0, 3.0], &[0.0, 0.0, 0.0, 0.0, 0.0, 3.0]]);
        let mut request = Request::new(self.grid(shape, palette));
        (request.metric, request.cut_corners) = (metric, self.0.random());
        let side = self.lengths(&mut request);

        let factor = Effect::CostFactor(self.pick(&[0.25, 3.0]));
        let effects = if self.0.random() {
            let values = self.pick(&[[0, 1, 2, 3, 4], [-7, 1 << 40, 11, 0, 5]]);
            let modes = [TravelMode::Walking, TravelMode::Bicycling, TravelMode::Motorized];
            let speeds = values.iter().zip([0.0, 5.0, 12.0, 25.0, 80.0]);
            let speeds = speeds
                .map(|(&value, speed)| ClassSpeed::new(value, speed, Some(self.pick(&modes))));
            let (speeds, held) = (speeds.collect(), self.0.random_range(0..2));
            let classes = self.grid(shape, &values.map(|value| value as f64)[held..]);
            request.land_cover = Some(LandCover::new(classes, speeds));
            [Effect::Close, factor, Effect::LandClass(values[0]), Effect::LandClass(values[3])]
        } else {
            let palette =
                self.pick(&[&[1.0][..], &[0.0, 1.0, 1.5], &[0.1, 1.0, 2.0, 40.0, f64::INFINITY]]);
            request.costs = self.0.random_bool(0.8).then(|| self.grid(shape, palette));
            [Effect::Close, factor, Effect::Cost(0.0), Effect::Cost(0.7)]
        };
        let least = usize::from(request.costs.is_none() && request.land_cover.is_none());
        for _ in 0..self.pick(&[least, 1, 5]) {
            let run = |random: &mut Self| {
                let start = random.0.random_range(0..cols);
                (random.0.random_range(0..rows), start..random.0.random_range(start + 1..=cols))
            };
            let cells = (0..self.0.random_range(1..5)).map(|_| run(self)).collect();
            request.changes.push(Change::new(cells, self.pick(&effects)));
        }
        if self.0.random_bool(0.4) {
            let heights =
                [0.0, 0.013, 0.071, 0.29, self.pick(&[0.1, 2.37])].map(|height| height * side);
            let mut slope = Slope::new(self.grid(shape, &heights));
            let table = [(-0.9, 0.0), (0.0, 1.1), (0.6, 4.0)]
                .map(|(at, factor)| SlopeFactor::new(at, factor));
            slope.factors = if self.0.random() { table.to_vec() } else { Vec::new() };
            slope.exempt = self.0.random_bool(0.3).then(|| self.grid(shape, &[0.0, 0.0, 1.0]));
            slope.toward_stations = self.0.random();
            request.slope = Some(slope);
        }
        request
    }

    /// Sets one size, row sizes or a map in degrees, and gives about the side of a cell.
    fn lengths(&mut self, request: &mut Request) -> f64 {
        let shape = request.city.shape();
        let size = |(width, height)| CellSize { width, height };
        match self.0.random_range(0..4) {
            _ if request.metric == Metric::Chessboard => request.cell_size = Some(size((2.0, 2.0))),
            0 => request.cell_size = Some(size(self.pick(&[(1.0, 1.0), (3.0, 1.1)]))),
            1 => {
                let sizes = [(1.0, 1.0), (1.3, 0.9), (2.1, 1.7)];
                request.row_sizes = (0..shape.rows()).map(|_| size(self.pick(&sizes))).collect();
            }
            kind => {
                let across = if kind == 2 { 360.0 / shape.cols() as f64 } else { 1.0 };
                let locate = move |row: f64, col: f64| Some([70.0 - 2.0 * row, col * across]);
                request.map = Map::measure(shape, None, locate, &Control::new()).ok();
                return 2e5;
            }
        }
        1.0
    }

    /// Up to four open cells.
    pub(super) fn places(&mut self, plain: &Plain, shape: Shape) -> Vec<Position> {
        let cells = (0..4).map(|_| shape.position(self.0.random_range(0..shape.cells())));
        cells.filter(|&at| plain.is_open(at)).collect()
    }
}
