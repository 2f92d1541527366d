//! Demand against sums over the grid of distances, which other tests hold to the definitions.

use std::collections::BTreeSet;

use super::*;

/// One cell's weight, its distance, which is `None` on an obstacle, and its position.
type Weighed = (f64, Option<f64>, Position);

fn assert_demand(found: &Demand, cells: &[Weighed], thresholds: &[f64], case: &str) {
    let sum = |test: &dyn Fn(Option<f64>) -> bool| -> f64 {
        cells.iter().filter(|cell| test(cell.1)).fold(0.0, |sum, cell| sum + cell.0)
    };
    let within = |limit: f64| sum(&|distance| distance.is_some_and(|distance| distance <= limit));
    let moments = cells.iter().filter_map(|&(weight, distance, _)| {
        Some(weight * distance.filter(|distance| distance.is_finite())?)
    });
    let (reached, moment) = (within(f64::MAX), moments.sum::<f64>());
    let expected = [sum(&|_| true), sum(&|distance| distance.is_none()), reached].into_iter();
    let expected: Vec<_> = expected
        .chain((reached > 0.0).then(|| moment / reached))
        .chain(thresholds.iter().map(|threshold| within(threshold * (1.0 + 1e-12))))
        .collect();
    let sums =
        [found.total, found.on_obstacles, found.reached].into_iter().chain(found.mean_distance);
    let sums: Vec<_> = sums.chain(found.within.iter().copied()).collect();
    let agree =
        sums.len() == expected.len() && sums.iter().zip(&expected).all(|(&a, &b)| close(a, b));
    assert!(agree, "{case}: {sums:?}, not {expected:?}");

    let counted = cells.iter().filter(|cell| cell.0 > 0.0);
    let farthest = counted
        .filter_map(|&(_, distance, at)| Some((distance.filter(|it| it.is_finite())?, at)))
        .reduce(|first, next| if next.0 > first.0 { next } else { first });
    assert_eq!((found.max_distance, found.farthest), farthest.unzip(), "{case}");
}

fn with_demand(random: &mut Random) -> Request {
    let open_ground = random.0.random();
    let mut request = random.travel(700, open_ground);
    let shape = request.city.shape();
    request.weights =
        random.0.random_bool(0.7).then(|| random.grid(shape, &[0.0, 0.0, 1.0, 2.5, 4e9]));
    request.thresholds =
        random.pick(&[vec![], vec![0.0], vec![0.3, 2.0, 7.0], (1..=256).map(f64::from).collect()]);
    let stripes = (0..shape.cells()).map(|cell| (cell % shape.cols() / 40) as i64 * (1 << 55) - 1);
    let stripes = Grid::new(
        shape.rows(),
        shape.cols(),
        stripes.map(|zone| zone.max(-1) as f64 as i64).collect(),
    );
    let patches = random.grid(shape, &[-7.0, 0.0, 0.0, 0.0, 3.0, 70_000.0]);
    request.zones = random.pick(&[None, stripes.ok(), Some(patches)]);
    (request.include_nearest, request.include_station_loads) = (true, random.0.random());
    request
}

#[test]
fn demand_is_the_sum_over_the_cells_of_the_window_each_zone_and_each_station() {
    for (mut random, case) in seeds(200) {
        let (request, tuning) = (with_demand(&mut random), random.tuning());
        let solution = solve_tuned(&request, tuning).unwrap();
        let is_wanted = request.weights.is_some()
            || request.zones.is_some()
            || !request.thresholds.is_empty()
            || request.include_backup;
        assert_eq!(solution.summary.demand.is_some(), is_wanted, "{case}");
        let Some(demand) = &solution.summary.demand else {
            assert!(solution.zones.is_empty(), "{case}");
            assert!(solution.station_loads.iter().all(|load| load.demand.is_none()), "{case}");
            continue;
        };

        let plain = Plain::new(&request);
        let cells = |grid: &Option<Grid>, test: &dyn Fn(usize, Position) -> bool| -> Vec<Weighed> {
            let distances = grid.as_ref().unwrap().to_vec::<f64>();
            let served = |(cell, at): (usize, Position)| {
                let is_open = plain.cost(at).is_finite();
                let weight = request
                    .weights
                    .as_ref()
                    .map_or(f64::from(is_open), |weights| weights.get(at).unwrap());
                (weight, is_open.then_some(distances[cell]), at)
            };
            plain.cells().enumerate().filter(|&(cell, at)| test(cell, at)).map(served).collect()
        };
        let check = |found: &Demand, cells: Vec<Weighed>| {
            assert_demand(found, &cells, &request.thresholds, &case)
        };
        check(demand, cells(&solution.distances, &|_, _| true));

        let zone_of =
            |at: Position| request.zones.as_ref().map_or(-1, |zones| zones.get(at).unwrap() as i64);
        let zones: BTreeSet<_> = plain.cells().map(zone_of).filter(|&zone| zone >= 0).collect();
        assert!(solution.zones.iter().map(|report| report.zone).eq(zones), "{case}");
        for report in &solution.zones {
            check(&report.demand, cells(&solution.distances, &|_, at| zone_of(at) == report.zone));
        }

        let nearest = solution.nearest.as_ref().unwrap().to_vec::<i32>();
        for (number, of_station) in (0..12).zip(&solution.station_loads) {
            let serves = |cell: usize, _| nearest[cell] == number;
            check(of_station.demand.as_ref().unwrap(), cells(&solution.distances, &serves));
            assert_eq!(of_station.if_closed.is_some(), request.include_backup, "{case}");
            if let Some(if_closed) = &of_station.if_closed {
                check(if_closed, cells(&solution.backup_distances, &serves));
            }
        }

        let bare = Request { omit_distances: true, include_nearest: false, ..request.clone() };
        check(
            &solve_tuned(&bare, tuning).unwrap().summary.demand.unwrap(),
            cells(&solution.distances, &|_, _| true),
        );
    }
}

#[test]
fn threads_and_instruction_sets_do_not_change_a_bit_of_demand() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for (mut random, case) in seeds(20) {
        let (mut request, tuning) = (with_demand(&mut random), random.tuning());
        request.weights = Some(random.grid(request.city.shape(), &[0.1, 1.0 / 3.0, 1e7 / 7.0]));
        let expected = solve_tuned(&request, tuning);
        for level in levels() {
            assert_eq!(
                pool.install(|| solve_tuned(&request, Tuning { level, ..tuning })),
                expected,
                "{case}"
            );
        }
    }
}

#[test]
fn weights_that_total_more_than_a_double_are_refused() {
    for weight in [f64::MAX, 1e306] {
        let mut request =
            Request::new(Grid::sparse(1, 100, 0.0, [(Position::new(0, 0), 1.0)]).unwrap());
        request.weights = Some(Grid::sparse(1, 100, weight, []).unwrap());
        assert!(matches!(solve(request, &Control::new()), Err(Error::OutOfRange(_))), "{weight}");
    }
}

#[test]
fn a_search_that_reports_only_what_it_reached_counts_the_rest() {
    for (mut random, case) in seeds(100) {
        let distance_limit = Some(random.pick(&[0.0, 3.0, 12.0]));
        let tiled = Request { distance_limit, thresholds: vec![2.0], ..random.travel(400, false) };
        let bare = Request { omit_distances: true, include_nearest: false, ..tiled.clone() };
        let tuning = random.tuning();
        let [tiled, bare] = [tiled, bare].map(|request| {
            let Summary { cells, buildings, demand, .. } =
                solve_tuned(&request, tuning).unwrap().summary;
            // Only the order of these sums differs.
            let counts = [cells, buildings].map(|reach| Reach { mean_distance: None, ..reach });
            (counts, demand.map(|demand| Demand { mean_distance: None, ..demand }))
        });
        assert_eq!(bare, tiled, "{case}");
    }
}
