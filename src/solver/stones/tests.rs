//! The stated memory, which the public interface does not show.

use super::{Masses, Problem, Request, samples::noise};
use crate::{
    grid::Grid,
    solver::{Control, Metric},
};

const SHAPES: [(usize, usize); 12] = [
    (1, 1),
    (3, 3),
    (1, 3000),
    (3, 999),
    (7, 53),
    (53, 15),
    (8, 17),
    (8, 501),
    (257, 17),
    (31, 53),
    (33, 33),
    (129, 65),
];

/// The counter sees only its own thread, so that is the whole pool.
fn assert_within_memory(request: Request, what: &str) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| {
        let control = Control::new();
        let problem = Problem::check(request, &control).unwrap();
        let (stated, shape) = (problem.memory(), problem.shape());
        let used = allocation_counter::measure(|| drop(problem.solve(&control).unwrap())).bytes_max;
        assert!(used <= stated, "{what} on {shape} took {used} bytes of {stated}");
    });
}

#[test]
fn a_plain_request_stays_within_its_stated_memory() {
    for shape in SHAPES {
        for (slack, pillars) in [(0, 0.0), (1, 0.0), (0, 0.01), (1, 1.0)] {
            for include_transfers in [false, true] {
                let request = noise(1, shape, slack, pillars);
                let request = Request { include_transfers, include_potentials: true, ..request };
                assert_within_memory(request, "plain");
            }
        }
    }
}

#[test]
fn any_other_request_stays_within_its_stated_memory() {
    fn cycling(request: &Request, values: &[f64]) -> Option<Grid> {
        let shape = request.stones.shape();
        let cells = values.iter().copied().cycle().take(shape.cells()).collect();
        Grid::new(shape.rows(), shape.cols(), cells).ok()
    }
    fn priced(request: &mut Request) {
        request.add_prices = cycling(request, &[0.5, 2.0, 0.1]);
        request.remove_prices = cycling(request, &[0.2, 3.0]);
    }
    fn fenced(request: &mut Request) {
        priced(request);
        request.obstacles = cycling(request, &[0.0, 1.0]);
        request.stones = cycling(request, &[3.0, 0.0, 1.0, 0.0]).unwrap();
        (request.target, request.at_least, request.at_most) = (None, None, None);
    }
    type Change = fn(&mut Request);
    let kinds: [(&str, Metric, f64, Change); 10] = [
        ("amounts", Metric::Manhattan, 0.0, |_| ()),
        ("obstacles", Metric::Manhattan, 1.0, |_| ()),
        ("prices", Metric::Manhattan, 0.0, priced),
        ("many regions", Metric::Manhattan, 0.0, fenced),
        ("diagonals", Metric::Octile, 0.0, |_| ()),
        ("costs", Metric::Octile, 0.5, |request| {
            request.costs = cycling(request, &[1.0, 4.0, 2.0])
        }),
        ("legs", Metric::Euclidean, 0.5, |_| ()),
        ("lines", Metric::Euclidean, 0.0, |_| ()),
        ("lines and prices", Metric::Euclidean, 0.0, priced),
        ("squares", Metric::Euclidean, 0.0, |request| request.squared = true),
    ];
    for (what, metric, pillars, change) in kinds {
        for shape in [(1, 1), (3, 3), (2, 601), (33, 35)] {
            for (slack, is_full) in [(0, false), (0, true), (300, false), (300, true)] {
                let mut request = noise(1, shape, slack, pillars);
                (request.masses, request.metric) = (Masses::Amounts, metric);
                (request.include_transfers, request.include_potentials) = (is_full, is_full);
                change(&mut request);
                assert_within_memory(request, what);
            }
        }
    }
}

#[test]
fn pricing_by_borders_stays_within_the_stated_memory() {
    for (shape, slack) in [((2, 2001), 0), ((65, 67), 0), ((65, 67), 3)] {
        for metric in [Metric::Manhattan, Metric::Octile] {
            let costs = Grid::new(shape.0, shape.1, vec![2.0; shape.0 * shape.1]).ok();
            assert_within_memory(Request { costs, metric, ..noise(1, shape, slack, 0.0) }, "costs");
        }
    }
}

#[test]
fn the_potentials_of_empty_cells_stay_within_the_stated_memory() {
    let heap =
        |at: usize| Grid::new(150, 150, (0..22_500).map(|cell| u8::from(cell == at)).collect());
    for squared in [false, true] {
        let request = Request {
            target: heap(900).ok(),
            metric: Metric::Euclidean,
            squared,
            include_potentials: true,
            ..Request::new(heap(7).unwrap())
        };
        assert_within_memory(request, "two points");
    }
}

#[test]
fn a_batch_stays_within_its_stated_memory() {
    for (side, heaps, count) in [(1, 1, 50), (8, 64, 6), (100, 2, 30)] {
        let picture = |seed: usize| {
            let cells =
                (0..side * side).map(|cell| f64::from((cell + seed) % (side * side) < heaps));
            Grid::new(side, side, cells.collect()).unwrap()
        };
        let request = Request::for_batch((0..count).map(picture).collect(), vec![]).unwrap();
        assert_within_memory(Request { metric: Metric::Euclidean, ..request }, "a batch");
    }
}

#[test]
fn a_large_picture_stays_within_its_stated_memory() {
    let (masses, metric) = (Masses::Amounts, Metric::Euclidean);
    let picture = |step: usize| {
        Grid::new(75, 75, (0..5625).map(|cell| 1.0 + (cell * step % 5625) as f64).collect())
    };
    let (stones, target) = (picture(1013).unwrap(), picture(2027).ok());
    let request = Request { target, masses, metric, squared: true, ..Request::new(stones) };
    assert_within_memory(request, "squares");
}
