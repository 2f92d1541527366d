//! Many comparisons in one request.

use gridsolve::{
    Error,
    grid::Grid,
    solver::{
        Control, Limit, Metric,
        stones::{self, Masses, Request, Solution},
    },
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// Pictures of 60 stones in so many heaps.
fn pictures(seed: u64, count: usize, side: usize, heaps: i64) -> Vec<Grid> {
    let mut random = StdRng::seed_from_u64(seed);
    let picture = |_| {
        let mut cells = vec![0; side * side];
        (0..heaps).for_each(|_| cells[random.random_range(0..side * side)] += 60 / heaps);
        Grid::new(side, side, cells).unwrap()
    };
    (0..count).map(picture).collect()
}

fn on_threads(threads: usize, request: &Request) -> Result<Solution, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| stones::solve(request.clone(), &Control::new()))
}

#[test]
fn each_entry_is_that_pair_solved_alone() {
    let options: [fn(&mut Request); 5] = [
        |_| (),
        |request| (request.masses, request.metric) = (Masses::Shares, Metric::Euclidean),
        |request| (request.metric, request.squared) = (Metric::Euclidean, true),
        |request| (request.masses, request.metric) = (Masses::Amounts, Metric::Octile),
        |request| {
            let shape = request.stones.shape();
            let prices = |step| (0..shape.cells()).map(|cell| (cell % step) as f64).collect();
            request.add_prices = Grid::new::<f64>(shape.rows(), shape.cols(), prices(3)).ok();
            request.remove_prices = Grid::new::<f64>(shape.rows(), shape.cols(), prices(7)).ok();
        },
    ];
    for (side, heaps, targets) in [(6, 30, 0), (6, 30, 3), (40, 3, 0), (40, 3, 2)] {
        let (stones, targets) = (pictures(1, 4, side, heaps), pictures(2, targets, side, heaps));
        for set in options {
            let mut request = Request::for_batch(stones.clone(), targets.clone()).unwrap();
            set(&mut request);
            let batch = stones::solve(request, &Control::new()).unwrap();
            let mut costs = batch.total_costs.unwrap().to_vec::<f64>().into_iter();
            for one in &stones {
                for other in if targets.is_empty() { &stones } else { &targets } {
                    let mut request = Request::new(one.clone());
                    request.target = Some(other.clone());
                    set(&mut request);
                    let alone = stones::solve(request, &Control::new()).unwrap();
                    let expected = alone.total_cost.unwrap_or(alone.total_moves as f64);
                    let allowed = batch.error_bound.unwrap() + alone.error_bound.unwrap_or(0.0);
                    assert!((costs.next().unwrap() - expected).abs() <= allowed && allowed < 1e-6);
                }
            }
            assert_eq!((costs.next(), batch.total_cost), (None, None));
        }
    }
}

#[test]
fn neither_the_costs_nor_the_pair_that_is_blamed_depend_on_the_threads() {
    let mut grids = pictures(3, 12, 7, 30);
    let mut request = Request::for_batch(grids.clone(), vec![]).unwrap();
    request.metric = Metric::Euclidean;
    assert_eq!(on_threads(1, &request).unwrap(), on_threads(5, &request).unwrap());

    for wrong in [9, 10] {
        grids[wrong] = Grid::sparse(7, 7, 1.0, []).unwrap();
    }
    let request = Request::for_batch(grids.clone(), grids).unwrap();
    let message = "batch.stones[0] against batch.targets[9]: stones totals 60, but target totals \
                   49: 11 too many, and remove_prices takes none";
    for threads in [1, 5] {
        let expected = Error::Invalid { field: "batch".into(), message: message.into() };
        assert_eq!(on_threads(threads, &request), Err(expected));
    }
}

#[test]
fn pairs_times_cells_count_against_the_limit() {
    let mut request = Request::for_batch(pictures(4, 3, 10, 30), pictures(5, 2, 10, 30)).unwrap();
    request.limits.batch_cells = 600;
    assert!(stones::solve(request.clone(), &Control::new()).is_ok());
    request.limits.batch_cells = 599;
    let refusal = Error::TooLarge { limit: Limit::BatchCells, asked: 600, allowed: 599 };
    assert_eq!(stones::solve(request, &Control::new()), Err(refusal));
}
