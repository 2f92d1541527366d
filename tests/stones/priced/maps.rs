//! Stones on the Earth: geodesics, the seam, land cover and changes.

use geographiclib_rs::{Geodesic, InverseGeodesic};
use gridsolve::{
    Error,
    grid::{Grid, Position},
    solver::{
        CellSize, Control, Metric,
        ground::{Change, ClassSpeed, Effect, LandCover, Map},
        stones::{self, Request, Solution},
    },
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// The whole Earth in so many rows, and twice as many columns.
#[derive(Clone, Copy)]
struct Earth(usize);

const FINE: Earth = Earth(18_000_000);

impl Earth {
    fn degrees(self, row: f64, col: f64) -> [f64; 2] {
        let side = 180.0 / self.0 as f64;
        [90.0 - (row + 0.5) * side, (col + 0.5) * side - 180.0]
    }

    fn cell(self, [lat, lon]: [f64; 2]) -> Position {
        let side = 180.0 / self.0 as f64;
        Position::new(
            ((90.0 - lat) / side) as usize,
            ((lon + 180.0).rem_euclid(360.0) / side) as usize,
        )
    }

    fn geodesic(self, from: Position, to: Position) -> f64 {
        let [[lat, lon], [to_lat, to_lon]] =
            [from, to].map(|at| self.degrees(at.row as f64, at.col as f64));
        Geodesic::wgs84().inverse(lat, lon, to_lat, to_lon)
    }

    fn grid(self, fill: f64, value: f64, cells: &[Position]) -> Grid {
        Grid::sparse(self.0, 2 * self.0, fill, cells.iter().map(|&at| (at, value))).unwrap()
    }

    /// One stone in each of `sources`, and one wanted in each of `targets`.
    fn request(self, sources: &[Position], targets: &[Position]) -> Request {
        let mut request = Request::new(self.grid(0.0, 1.0, sources));
        let locate =
            move |row, col| Some(self.degrees(row, col)).filter(|[lat, _]| lat.abs() <= 90.0);
        request.map =
            Some(Map::measure(request.stones.shape(), None, locate, &Control::new()).unwrap());
        (request.target, request.metric) = (Some(self.grid(0.0, 1.0, targets)), Metric::Euclidean);
        request
    }
}

fn solve(request: &Request) -> Result<Solution, Error> {
    stones::solve(request.clone(), &Control::new())
}

fn cost(request: &Request) -> f64 {
    solve(request).unwrap().total_cost.unwrap()
}

/// Within `spread` degrees of a place.
fn scattered(random: &mut StdRng, count: usize, around: [f64; 2], spread: f64) -> Vec<Position> {
    let place = |_| around.map(|degrees| degrees + random.random_range(-spread..spread));
    (0..count).map(place).map(|[lat, lon]| FINE.cell([lat.clamp(-89.9, 89.9), lon])).collect()
}

#[test]
fn a_unit_on_open_ground_costs_its_geodesic() {
    let (mut random, mut request) = (StdRng::seed_from_u64(1), FINE.request(&[], &[]));
    for spread in [0.01, 1.0, 6.0, 90.0].repeat(50) {
        let [lat, lon] = [random.random_range(-80.0..80.0), random.random_range(-180.0..180.0)];
        let from = scattered(&mut random, 1, [lat, lon], spread)[0];
        for (around, allowed) in [([lat, lon], 1e-4), ([-lat, lon + 180.0], 3.5e-3)] {
            let to = scattered(&mut random, 1, around, spread)[0];
            (request.stones, request.target) =
                (FINE.grid(0.0, 1.0, &[from]), Some(FINE.grid(0.0, 1.0, &[to])));
            let error = cost(&request) / FINE.geodesic(from, to) - 1.0;
            assert!(
                error.abs() <= if spread < 10.0 { allowed } else { 3.5e-3 },
                "{error} from {from} to {to}"
            );
        }
    }
}

#[test]
fn the_proof_of_geodesics_holds_for_every_pair() {
    let places = [
        ([51.5, 0.0], [51.5, 0.0], 0.1),
        ([-17.0, 180.0], [-17.0, -179.0], 2.0),
        ([88.0, 0.0], [88.0, 170.0], 1.5),
        ([40.0, -4.0], [-40.0, 176.0], 0.3),
        ([50.0, 10.0], [-25.0, 135.0], 10.0),
        ([0.0, 0.0], [0.0, 180.0], 89.0),
    ];
    let mut random = StdRng::seed_from_u64(2);
    for (squared, (from, to, spread)) in
        [false, true].into_iter().flat_map(|it| places.map(|at| (it, at)))
    {
        let [sources, targets] =
            [from, to].map(|around| scattered(&mut random, 70, around, spread));
        let mut request = FINE.request(&sources, &targets);
        (request.squared, request.include_potentials) = (squared, true);
        let solution = solve(&request).unwrap();

        // A batch of single stones gives each pair's cost with no search among tiles.
        let singles =
            |cells: &[Position]| cells.iter().map(|&at| FINE.grid(0.0, 1.0, &[at])).collect();
        let mut batch = Request::for_batch(singles(&sources), singles(&targets)).unwrap();
        (batch.map, batch.metric, batch.squared) = (request.map, request.metric, squared);
        let costs = solve(&batch).unwrap().total_costs.unwrap().to_vec::<f64>();
        let slack = 1e-10 * costs.iter().copied().fold(0.0, f64::max);
        let [p, q] = [(&solution.potentials, &sources), (&solution.target_potentials, &targets)]
            .map(|(grid, cells)| {
                cells.iter().map(|&at| grid.as_ref().unwrap().get(at).unwrap()).collect::<Vec<_>>()
            });
        for (pair, cost) in costs.iter().enumerate() {
            assert!(p[pair / 70] - q[pair % 70] <= cost + slack, "pair {pair} from {from:?}");
        }
        let proven = p.iter().sum::<f64>() - q.iter().sum::<f64>();
        assert!((proven - solution.total_cost.unwrap()).abs() <= 70.0 * slack);
    }
}

#[test]
fn steps_and_regions_cross_the_seam() {
    let earth = Earth(18);
    let [west, east] = [0, 35].map(|col| Position::new(8, col));
    let mut request = earth.request(&[west], &[east]);
    let wall: Vec<_> = (0..18).map(|row| Position::new(row, 20)).collect();
    for metric in [Metric::Manhattan, Metric::Octile, Metric::Euclidean] {
        for obstacles in [None, Some(earth.grid(0.0, 1.0, &wall))] {
            (request.metric, request.obstacles) = (metric, obstacles);
            assert!((cost(&request) / earth.geodesic(west, east) - 1.0).abs() < 0.01);
        }
    }
    request.metric = Metric::Chessboard;
    assert!(matches!(solve(&request), Err(Error::Invalid { .. })));
}

#[test]
fn a_stone_is_discarded_across_the_seam() {
    let (earth, at) = (Earth(180), Position::new);
    let mut request = earth.request(&[at(89, 0)], &[]);
    request.remove_prices =
        Some(earth.grid(0.0, 1e9, &[at(89, 0), at(88, 0), at(90, 0), at(89, 1)]));
    request.include_transfers = true;
    assert_eq!(solve(&request).unwrap().transfers[0].destination, at(89, 359));
}

#[test]
fn land_cover_gives_minutes_and_changes_apply_in_order() {
    let row = |cells: [u8; 3]| Grid::new(1, 3, cells.to_vec()).unwrap();
    let mut request = Request::new(row([1, 0, 0]));
    (request.target, request.cell_size) =
        (Some(row([0, 0, 1])), Some(CellSize { width: 1e3, height: 1e3 }));
    let speeds = vec![ClassSpeed::new(1, 60.0, None), ClassSpeed::new(2, 6.0, None)];
    request.land_cover = Some(LandCover::new(row([1, 2, 1]), speeds));
    assert!((cost(&request) - 11.0).abs() < 1e-12);

    let change = |effect| Change::new(vec![(0, 1..2)], effect);
    request.changes = vec![change(Effect::Close)];
    assert!(matches!(solve(&request), Err(Error::Invalid { field, .. }) if field == "target"));
    request.changes.extend([change(Effect::LandClass(1)), change(Effect::CostFactor(3.0))]);
    assert!((cost(&request) - 4.0).abs() < 1e-12);
}

#[test]
fn regions_join_across_the_curved_edge_of_a_sinusoidal_map() {
    let (earth, at) = (Earth(90), Position::new);
    let locate = move |row, col| {
        let [lat, across] = earth.degrees(row, col);
        let lon = across / lat.to_radians().cos();
        (lat.abs() < 90.0 && lon.abs() <= 180.0).then_some([lat, lon])
    };
    // At 49 degrees north, these lie at 175 degrees west and east: 730 km apart.
    let mut request = earth.request(&[at(20, 32)], &[at(20, 147)]);
    request.map =
        Some(Map::measure(request.stones.shape(), None, locate, &Control::new()).unwrap());
    let wall: Vec<_> = (0..90).map(|row| at(row, 90)).collect();
    (request.metric, request.obstacles) = (Metric::Manhattan, Some(earth.grid(0.0, 1.0, &wall)));
    assert!((6.5e5..8e5).contains(&cost(&request)));
}
