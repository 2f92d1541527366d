//! The plan's memory, against what is really allocated.

use std::sync::{Arc, Mutex};

use super::*;
use crate::{grid::Shape, solver::Allowance, sync::lock};

/// Counts what a solver reserves as it goes.
impl Allowance for Mutex<u64> {
    fn grow(&self, bytes: u64, _: &Control) -> Result<()> {
        *lock(self) += bytes;
        Ok(())
    }
}

/// A city with stations in one cell of `spacing`, and as many obstacles if it is `walled`.
fn city(rows: usize, cols: usize, spacing: usize, walled: bool) -> Request {
    let class = |cell: usize| match (cell.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20) % spacing {
        0 => 1_u8,
        1 if walled => 3,
        _ => 0,
    };
    Request::new(Grid::new(rows, cols, (0..rows * cols).map(class).collect()).unwrap())
}

/// The most that one band at a time really takes, and what is planned or reserved for that.
fn used_and_planned(request: Request, tuning: Tuning) -> (u64, u64) {
    let reserved = Arc::new(Mutex::new(0_u64));
    let control = Control::with_allowance(reserved.clone());
    let plan = Plan::tuned(request, tuning, &control).unwrap();
    let planned = plan.memory() + plan.scratch_memory();
    let used = allocation_counter::measure(|| {
        let coverage = Coverage::prepare(plan, &control).unwrap();
        let mut totals = Totals::new(coverage.clone());
        for band in 0..coverage.banding().count() {
            totals.add(&coverage.compute(band, TileCells::default(), None, &control).unwrap());
        }
        for number in 0..coverage.destination_count() {
            assert!(coverage.trip(number, true, &control).unwrap().1.count() < 1 << 20);
        }
    });
    (used.bytes_max, planned + *lock(&reserved))
}

#[test]
fn no_shape_takes_more_memory_than_is_planned() {
    // The counter sees only its own thread.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (mut random, case) in seeds(60) {
        let (rows, cols) =
            random.pick(&[(1, 20_011), (20_011, 1), (3, 7001), (6007, 3), (65, 257), (130, 129)]);
        let mut request = city(rows, cols, random.pick(&[2, 10, 9000]), random.0.random_bool(0.4));
        let shape = Shape::new(rows, cols).unwrap();
        let is_open = !request.city.to_vec::<u8>().contains(&3) && random.0.random_bool(0.7);
        request.metric = random.pick(if is_open { &METRICS } else { &METRICS[..3] });
        request.omit_distances = true;
        request.include_station_loads = random.0.random();
        request.destinations = vec![shape.position(shape.cells() - 1); random.pick(&[0, 1])];
        request.include_routes = true;
        request.zones = random.0.random_bool(0.3).then(|| random.grid(shape, &[0.0, 1.0, 2.0]));
        request.window = random.0.random_bool(0.3).then(|| random.window(shape));
        request.include_backup = random.0.random_bool(0.4);
        if !is_open {
            request.costs =
                random.0.random_bool(0.5).then(|| random.grid(shape, &[0.0, 1.0, 50.0]));
            request.slope =
                random.0.random_bool(0.2).then(|| Slope::new(random.grid(shape, &[0.0, 1.0])));
            request.distance_limit = random.0.random_bool(0.3).then_some(20.0);
        }
        let tuning = Tuning { tile_bytes: random.pick(&[1 << 14, 1 << 20]), ..Tuning::default() };
        let (used, planned) = pool.install(|| used_and_planned(request, tuning));
        assert!(used <= planned + (4 << 10), "{case}: {rows} x {cols} took {used} of {planned}");
    }
}

#[test]
fn a_packed_city_plans_no_more_memory_for_being_wide() {
    for metric in METRICS {
        for include_nearest in [false, true] {
            let planned = |rows, cols| {
                let request = Request { metric, include_nearest, ..city(rows, cols, 10, false) };
                let plan = Plan::new(request, &Control::new()).unwrap();
                plan.memory() + plan.scratch_memory() + plan.tile_memory()
            };
            let (narrow, wide) = (planned(3, 131_072), planned(2, 200_001));
            assert!(wide < narrow + narrow / 8, "{metric:?}: {wide} against {narrow}");
        }
    }
}

#[test]
fn a_search_plans_for_what_it_can_reach() {
    let mut request =
        Request::new(Grid::sparse(8192, 8192, 0.0, [(Position::new(9, 9), 1.0)]).unwrap());
    request.costs = Some(Grid::sparse(8192, 8192, 2.0, []).unwrap());
    request.include_nearest = true;
    let planned = |request| Plan::new(request, &Control::new()).unwrap().memory();
    assert!(planned(Request { distance_limit: Some(200.0), ..request.clone() }) < 4 << 20);
    assert!(planned(request) < 16 * 8192 * 8192);
}
