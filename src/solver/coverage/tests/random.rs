//! Seeded requests that reach every option.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::{
    grid::{Cell, CellType, Grid, Position, Shape, Window, with_cell_type},
    solver::{
        coverage::{CellSize, Metric, Request, Slope, SlopeFactor, tuning::Tuning},
        levels,
    },
};

pub(super) const METRICS: [Metric; 4] =
    [Metric::Manhattan, Metric::Chessboard, Metric::Octile, Metric::Euclidean];

/// The same cells in every form that can hold them.
pub(super) fn forms(grid: &Grid) -> Vec<Grid> {
    fn packed<T: Cell>(grid: &Grid) -> Grid {
        Grid::new(grid.shape().rows(), grid.shape().cols(), grid.to_vec::<T>()).unwrap()
    }
    let (shape, cells) = (grid.shape(), grid.to_vec::<f64>());
    let bits = || {
        let bytes = cells.chunks(shape.cols()).flat_map(|row| row.chunks(8)).map(|eight| {
            // The padding is set, since it must be ignored.
            (0..8).fold(0, |byte, bit| byte << 1 | u8::from(eight.get(bit) != Some(&0.0)))
        });
        Grid::packed(shape.rows(), shape.cols(), CellType::Bit, bytes.collect()).unwrap()
    };
    let sparse = |fill: f64| {
        let listed = (0..cells.len()).rev().filter(|&cell| cells[cell] != fill || cell % 7 == 0);
        Grid::sparse(
            shape.rows(),
            shape.cols(),
            fill,
            listed.map(|cell| (shape.position(cell), cells[cell])),
        )
        .unwrap()
    };
    use CellType::*;
    let dense = [Bit, Uint8, Uint16, Uint32, Int16, Int32, Int64, Float32, Float64]
        .map(|cell_type| with_cell_type!(cell_type, T => packed::<T>(grid), Bit => bits()));
    let same = |form: &Grid| {
        form.to_vec::<f64>().iter().zip(&cells).all(|(a, b)| a.to_bits() == b.to_bits())
    };
    dense.into_iter().filter(same).chain([0.0, 1.0, 2.0, 3.0].map(sparse)).collect()
}

pub(super) struct Random(pub(super) StdRng);

impl Random {
    pub(super) fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).unwrap().clone()
    }

    /// Small tiles, so that small cities have many bands and rows in pieces.
    pub(super) fn tuning(&mut self) -> Tuning {
        Tuning {
            level: self.pick(&levels()),
            tile_bytes: self.pick(&[48, 400, 3000, 1 << 20]),
            cells_per_listed_station: self.pick(&[1, usize::MAX]),
            block_side: self.pick(&[1, 2, 5, 64]),
        }
    }

    pub(super) fn window(&mut self, city: Shape) -> Window {
        let mut span = |side: usize| {
            let start = self.0.random_range(0..side);
            start..self.0.random_range(start + 1..=side)
        };
        Window { rows: span(city.rows()), cols: span(city.cols()) }
    }

    /// Any options that open ground allows, on `city`.
    pub(super) fn options(&mut self, city: Grid, metrics: &[Metric]) -> Request {
        let mut request = Request::new(city);
        request.metric = self.pick(metrics);
        let (width, height) = self.pick(&[
            (2.0, 2.0),
            (0.1, 0.1),
            (0.1, 0.3),
            (30.0, 29.9),
            (7.0, 0.01),
            (1e-9, 5.0),
        ]);
        let height = if request.metric == Metric::Chessboard { width } else { height };
        request.cell_size = self.0.random_bool(0.4).then_some(CellSize { width, height });
        request.cut_corners = self.0.random();
        request.include_nearest = self.0.random_bool(0.5);
        request.include_station_loads = request.include_nearest && self.0.random();
        request
    }

    /// A city of up to about `cells` cells: square, a strip, or about as wide as some vectors.
    pub(super) fn request(&mut self, cells: usize, open_ground: bool) -> Request {
        let cols = self.pick(&[1_usize, 2, 4, 8, 16, 32, 64, 96, 128, 200, 384, 600])
            + self.0.random_range(0..3)
            - 1;
        let cols = cols.max(1);
        let rows = if self.0.random_bool(0.1) {
            1
        } else {
            self.0.random_range(1..=(cells / cols).clamp(1, 200))
        };
        let shape = Shape::new(rows, cols).unwrap();
        let stations = self.pick(&[0.0, 1.0, 3.0, 10.0, if open_ground { 60.0 } else { 6.0 }])
            / shape.cells() as f64;
        let buildings = self.pick(&[0.0, 0.0, 0.01, 0.4]);
        let obstacles = if open_ground { 0.0 } else { self.pick(&[0.0, 0.05, 0.3]) };
        let mut cell = || {
            [(1, stations), (3, obstacles), (2, buildings)]
                .into_iter()
                .find(|class| self.0.random_bool(class.1.min(0.9)))
        };
        let city: Vec<u8> = (0..shape.cells()).map(|_| cell().map_or(0, |class| class.0)).collect();

        let metrics = if open_ground { &METRICS[..] } else { &METRICS[..3] };
        let mut request = self.options(Grid::new(rows, cols, city.clone()).unwrap(), metrics);
        let listed: Vec<usize> = (0..self.pick(&[0, 1, 5]))
            .map(|_| self.0.random_range(0..shape.cells()))
            .filter(|&cell| city[cell] != 3)
            .collect();
        request.stations =
            listed.iter().chain(listed.first()).map(|&cell| shape.position(cell)).collect();
        if !open_ground && (obstacles == 0.0 || self.0.random_bool(0.3)) {
            let palette = self.pick(&[
                &[1.0, 2.0, 5.0, 10.0][..],
                &[0.0, 1.0],
                &[0.0, 0.3, 7.5, f64::INFINITY],
                &[1e-9, 1.0, 1e9],
                &[1.0, 900.0, f64::INFINITY],
            ]);
            let costs = (0..shape.cells()).map(|cell| match city[cell] {
                3 => self.pick(&[f64::NAN, -9999.0, 1.0]),
                class if class == 1 || listed.contains(&cell) => palette[0],
                _ => self.pick(palette),
            });
            let costs = Grid::new(rows, cols, costs.collect()).unwrap();
            request.costs = Some(self.pick(&forms(&costs)));
        }
        request.city = self.pick(&forms(&request.city));
        request.window = self.0.random_bool(0.5).then(|| self.window(shape));
        request.distance_limit =
            self.0.random_bool(0.3).then(|| self.pick(&[0.0, 1.0, 2.5, 7.0, 40.0, f64::INFINITY]));
        request
    }

    /// Cells that are each one of `palette`, in any form.
    pub(super) fn grid(&mut self, shape: Shape, palette: &[f64]) -> Grid {
        let cells = (0..shape.cells()).map(|_| self.pick(palette)).collect::<Vec<_>>();
        self.pick(&forms(&Grid::new(shape.rows(), shape.cols(), cells).unwrap()))
    }

    /// The same with destinations, and unless on open ground any of the search's options.
    pub(super) fn travel(&mut self, cells: usize, open_ground: bool) -> Request {
        let is_bare = open_ground || self.0.random_bool(0.25);
        let mut request = self.request(cells, is_bare);
        let shape = request.city.shape();
        request.destinations = (0..self.pick(&[0, 3, 30]))
            .map(|_| shape.position(self.0.random_range(0..shape.cells())))
            .collect();
        request.include_routes = self.0.random_bool(0.8);
        if open_ground {
            return request;
        }
        if request.metric == Metric::Euclidean {
            request.metric = Metric::Octile;
        }
        request.include_backup = self.0.random();
        if self.0.random_bool(0.3) {
            request.delays =
                request.stations.iter().map(|_| self.pick(&[0.0, 1.0, 2.5, 1e9])).collect();
        }
        if request.metric != Metric::Chessboard && self.0.random_bool(0.3) {
            let size =
                |_| CellSize { width: self.pick(&[0.5, 1.0, 3.0]), height: self.pick(&[1.0, 1.1]) };
            (request.row_sizes, request.cell_size) = ((0..shape.rows()).map(size).collect(), None);
        }
        if self.0.random_bool(0.4) {
            let heights = self.pick(&[[0.0, 0.25, 0.5, 1.0], [0.0, 0.0, 2.0, 5.0]]);
            let mut slope = Slope::new(self.grid(shape, &heights));
            let table = self.pick(&[
                &[][..],
                &[(-1.0, 2.5), (-0.125, 0.75), (0.0, 1.0), (1.0, 7.0)],
                &[(-3.0, 0.0), (0.0, 0.0), (0.5, 4.0)],
            ]);
            slope.factors =
                table.iter().map(|&(gradient, factor)| SlopeFactor { gradient, factor }).collect();
            slope.exempt = self.0.random_bool(0.4).then(|| self.grid(shape, &[0.0, 0.0, 1.0, 7.0]));
            slope.toward_stations = self.0.random();
            request.slope = Some(slope);
        }
        request
    }

    /// A small window of a vast city, whose stations are scattered, in a line or on a circle.
    pub(super) fn vast_request(&mut self) -> Request {
        let side = self.pick(&[3_000, 70_000, Shape::MAX_SIDE]);
        let mut request = self.options(Grid::sparse(side, side, 0.0, []).unwrap(), &METRICS);
        let (rows, cols) = self.pick(&[(1, 150), (150, 1), (40, 3), (12, 12)]);
        let middle = side / 2;
        request.window = Some(Window { rows: middle..middle + rows, cols: middle..middle + cols });
        let radius = self.pick(&[20.0, 200.0, middle as f64 - 1.0]);
        let pattern = self.0.random_range(0..5);
        for _ in 0..self.pick(&[1, 20, 400]) {
            let (a, b): (f64, f64) =
                (self.0.random_range(-1.0..1.0), self.0.random_range(-1.0..1.0));
            let (down, right) =
                [(a, b), (a, -1.0), (1.0, a), (a, a.abs() - 1.0), (a * 3.2).sin_cos()][pattern];
            let place = |offset: f64| (middle as f64 + offset * radius) as usize;
            request.stations.push(Position::new(place(down), place(right)));
        }
        request
    }
}
