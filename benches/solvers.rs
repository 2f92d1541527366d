//! Times the three solvers on seeded inputs. `benches/peers/run` sets them beside other libraries.

use std::time::Duration;

use criterion::Criterion;
use gridsolve::{
    grid::{Cell, Grid, Position},
    solver::{
        Control,
        coverage::{self, Metric},
        game, stones,
    },
};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

fn grid<T: Cell>(rows: usize, cols: usize, cell: impl FnMut(usize) -> T) -> Grid {
    Grid::new(rows, cols, (0..rows * cols).map(cell).collect()).expect("the shape is valid")
}

/// A square city with stations along straight roads, each from one side to the opposite one.
fn roads(side: usize, count: usize, random: &mut SmallRng) -> Grid {
    let mut cells = vec![0_u8; side * side];
    for road in 0..count {
        let (from, to) = (random.random_range(0..side), random.random_range(0..side));
        for along in 0..side {
            let across = (from * (side - along) + to * along) / side;
            cells[if road % 2 == 0 { along * side + across } else { across * side + along }] = 1;
        }
    }
    grid(side, side, |cell| cells[cell])
}

fn time_coverage<T: Cell>(criterion: &mut Criterion, name: &str, request: &coverage::Request) {
    let cells = request.city.shape().cells();
    let mut distances = vec![T::zeroed(); cells];
    let mut nearest = vec![0; if request.include_nearest { cells } else { 0 }];
    criterion.bench_function(&format!("coverage/{name}"), |bencher| {
        bencher.iter(|| {
            coverage::solve_into(request.clone(), &mut distances, &mut nearest, &Control::new())
                .expect("the request is valid")
        });
    });
}

fn coverage(criterion: &mut Criterion, random: &mut SmallRng) {
    for density in [0.0001, 0.1] {
        let mut request =
            coverage::Request::new(grid(8192, 8192, |_| u8::from(random.random_bool(density))));
        time_coverage::<u16>(criterion, &format!("manhattan/8192/{density}"), &request);
        request.include_nearest = true;
        time_coverage::<u16>(criterion, &format!("nearest/8192/{density}"), &request);
        (request.metric, request.include_nearest) = (Metric::Euclidean, false);
        time_coverage::<f32>(criterion, &format!("euclidean/8192/{density}"), &request);
    }

    let mut request = coverage::Request::new(roads(4096, 60, random));
    for metric in [Metric::Manhattan, Metric::Octile, Metric::Euclidean] {
        request.metric = metric;
        time_coverage::<f32>(criterion, &format!("roads/4096/{metric:?}"), &request);
    }
    for (rows, cols) in [(16, 1_000_000), (1_000_000, 16)] {
        let city = grid(rows, cols, |_| u8::from(random.random_bool(0.01)));
        time_coverage::<u16>(
            criterion,
            &format!("strip/{rows}x{cols}"),
            &coverage::Request::new(city),
        );
    }

    let mut request =
        coverage::Request::new(grid(
            2048,
            2048,
            |_| if random.random_bool(0.2) { 3_u8 } else { 0 },
        ));
    let places = std::iter::repeat_with(|| {
        Position::new(random.random_range(0..2048), random.random_range(0..2048))
    });
    request.stations = places.filter(|&at| request.city.get(at) == Some(0.0)).take(50).collect();
    time_coverage::<u16>(criterion, "obstacles/2048", &request);
    request.city = grid(2048, 2048, |_| 0_u8);
    request.costs = Some(grid(2048, 2048, |_| random.random_range(1.0..10.0_f64)));
    request.metric = Metric::Octile;
    time_coverage::<f64>(criterion, "costs/2048", &request);
}

fn stones(criterion: &mut Criterion, random: &mut SmallRng) {
    for side in [3, 256] {
        // Rough hills, to be moved to their own mirror image.
        let mut height = |cell: usize| {
            let (row, col) =
                ((cell / side) as f64 / side as f64, (cell % side) as f64 / side as f64);
            (1000.0 * (2.0 + (7.0 * row).sin() * (5.0 * col).cos())) as u32
                + random.random_range(0..200)
        };
        let heights: Vec<u32> = (0..side * side).map(&mut height).collect();
        let mut request = stones::Request::new(grid(side, side, |cell| heights[cell]));
        request.target = Some(grid(side, side, |cell| heights[side * side - 1 - cell]));
        criterion.bench_function(&format!("stones/{side}"), |bencher| {
            bencher.iter(|| {
                stones::solve(request.clone(), &Control::new()).expect("the totals are equal")
            });
        });
    }
}

fn game(criterion: &mut Criterion, random: &mut SmallRng) {
    for (rows, cols) in [(2, 3), (2, 50_000_000), (12, 12)] {
        let request = game::Request::new(grid(rows, cols, |_| random.random_range(1..100_000_i32)));
        criterion.bench_function(&format!("game/{rows}x{cols}"), |bencher| {
            bencher.iter(|| {
                game::solve(request.clone(), &Control::new())
                    .expect("the grid is within the limits")
            });
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    let mut random = SmallRng::seed_from_u64(1);
    coverage(&mut criterion, &mut random);
    stones(&mut criterion, &mut random);
    game(&mut criterion, &mut random);
}
