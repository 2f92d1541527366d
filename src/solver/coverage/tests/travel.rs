//! Delays, slope, row sizes, backup, trips, routes and snapping, against the definitions.

use std::collections::HashSet;

use super::*;
use crate::grid::Shape;

fn limit(request: &Request) -> f64 {
    request.distance_limit.unwrap_or(f64::INFINITY)
}

/// Whether `found` is `distance`, or the mark if that is past the limit.
fn is_right(request: &Request, found: f64, distance: f64) -> bool {
    let on_the_limit = !request.has_whole_distances() && close(distance, limit(request));
    close(found, distance) && (found <= limit(request) || found.is_infinite())
        || found.is_infinite() && (distance > limit(request) || on_the_limit)
}

fn assert_backup(plain: &Plain, solution: &Solution, case: &str) {
    let distances = solution.backup_distances.as_ref().unwrap().to_vec::<f64>();
    let [nearest, backup] =
        [&solution.nearest, &solution.backup].map(|grid| grid.as_ref().map(Grid::to_vec::<i32>));
    assert_eq!(nearest.is_some(), backup.is_some(), "{case}");
    for (cell, at) in plain.cells().enumerate() {
        let mut ranked: Vec<_> = (0..plain.stations.len())
            .map(|number| (plain.distance(number, at), number as i32))
            .collect();
        ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let (found, (second, lowest)) =
            (distances[cell], ranked.get(1).copied().unwrap_or((f64::INFINITY, -1)));
        assert!(
            is_right(plain.request, found, second),
            "{case}: backup {found} at {at}, not {second}"
        );
        let (Some(nearest), Some(backup)) = (&nearest, &backup) else { continue };
        match backup[cell] {
            number if found.is_infinite() => assert_eq!(number, -1, "{case}: at {at}"),
            number if plain.request.has_whole_distances() => {
                assert_eq!(number, lowest, "{case}: at {at}")
            }
            number => assert!(
                number != nearest[cell] && close(plain.distance(number as usize, at), found),
                "{case}: at {at}"
            ),
        }
    }
}

/// The distance at the end of a trip's route, which must be one that can be taken.
fn follow(plain: &Plain, trip: &Trip, case: &str) -> f64 {
    let station = trip.station.unwrap() as usize;
    assert_eq!(
        (trip.route[0], trip.route.last()),
        (plain.stations[station], Some(&trip.position)),
        "{case}"
    );
    if plain.request.metric == Metric::Euclidean {
        assert!(trip.route.len() <= 2, "{case}");
        return plain.straight(trip.route[0], trip.position);
    }
    let (mut at, mut distance, mut last) = (trip.route[0], plain.delay(station), (0, 0));
    let mut passed = HashSet::from([at]);
    for turn in &trip.route[1..] {
        let (down, right) =
            (turn.row as isize - at.row as isize, turn.col as isize - at.col as isize);
        assert!(down * right == 0 || down.abs() == right.abs(), "{case}: {:?}", trip.route);
        let step = (down.signum(), right.signum());
        assert!(
            step != std::mem::replace(&mut last, step) && step != (0, 0),
            "{case}: no turn at {at}"
        );
        while at != *turn {
            let to = Position::new(
                at.row.wrapping_add_signed(step.0),
                at.col.wrapping_add_signed(step.1),
            );
            distance += plain.step(at, to).unwrap_or_else(|| panic!("{case}: no step to {to}"));
            assert!(passed.insert(to), "{case}: {to} is passed twice");
            at = to;
        }
    }
    distance
}

fn assert_trips(plain: &Plain, solution: &Solution, tuning: Tuning, case: &str) {
    let request = plain.request;
    let whole = Request { window: None, include_nearest: true, ..request.clone() };
    let (distances, nearest) = cells_of(&solve_tuned(&whole, tuning).unwrap());
    assert_eq!(solution.trips.len(), request.destinations.len(), "{case}");
    for (trip, (number, &at)) in solution.trips.iter().zip((0..).zip(&request.destinations)) {
        let (cell, distance) =
            (request.city.shape().index(at), trip.distance.unwrap_or(f64::INFINITY));
        assert_eq!((trip.number, trip.position), (number, at), "{case}");
        assert!(is_right(request, distance, plain.nearest(at).0), "{case}: {trip:?}");
        assert_eq!(distance.to_bits(), distances[cell], "{case}: {trip:?}");
        assert_eq!(
            trip.station.map_or(-1, |station| station as i32),
            nearest.as_ref().unwrap()[cell],
            "{case}: {trip:?}"
        );
        match trip.distance {
            Some(distance) if request.include_routes => {
                assert!(close(follow(plain, trip, case), distance), "{case}: {trip:?}")
            }
            _ => assert!(trip.route.is_empty(), "{case}"),
        }
    }
}

fn assert_travel(request: &Request, tuning: Tuning, case: &str) {
    assert_right(request, tuning, case);
    let (plain, solution) = (Plain::new(request), solve_tuned(request, tuning).unwrap());
    assert_eq!(solution.backup_distances.is_some(), request.include_backup, "{case}");
    if request.include_backup {
        assert_backup(&plain, &solution, case);
    }
    assert_trips(&plain, &solution, tuning, case);
}

#[test]
fn every_option_of_the_search_matches_a_plain_dijkstra() {
    for (mut random, case) in seeds(300) {
        assert_travel(&random.travel(150, false), random.tuning(), &case);
    }
}

#[test]
fn trips_on_open_ground_agree_with_the_tiles() {
    for (mut random, case) in seeds(150) {
        assert_travel(&random.travel(600, true), random.tuning(), &case);
    }
}

/// Each distance of a few units is lost in a step of 10^17, so labels outlive their distances.
#[test]
fn routes_lead_to_the_nearest_station_where_rounding_makes_ties() {
    for (mut random, case) in seeds(60) {
        let shape = Shape::new(9, 11).unwrap();
        let costs = random.grid(shape, &[0.0, 0.0, 1.0, 3.0, 1e17, 1e17]);
        let mut request = random.options(Grid::zeros(shape), &METRICS[..3]);
        request.stations =
            (0..4).map(|_| shape.position(random.0.random_range(0..shape.cells()))).collect();
        request.destinations = (0..shape.cells()).map(|cell| shape.position(cell)).collect();
        (request.costs, request.include_routes, request.include_backup) =
            (Some(costs), true, random.0.random());
        assert_travel(&request, random.tuning(), &case);
    }
}

#[test]
fn neither_threads_nor_the_window_change_a_bit_of_a_search() {
    let pools =
        [1, 4].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for (mut random, case) in seeds(60) {
        let request = Request { window: None, include_nearest: true, ..random.travel(900, false) };
        let tuning = Tuning { block_side: random.pick(&[2, 4]), ..random.tuning() };
        let [alone, shared] =
            pools.each_ref().map(|pool| pool.install(|| solve_tuned(&request, tuning)).unwrap());
        assert_eq!(alone, shared, "{case}");

        let window = random.window(request.city.shape());
        let part =
            solve_tuned(&Request { window: Some(window.clone()), ..request }, tuning).unwrap();
        assert_eq!(part.trips, alone.trips, "{case}");
        let grids = |solution: Solution| {
            [solution.distances, solution.nearest, solution.backup_distances, solution.backup]
        };
        for (part, whole) in
            grids(part).into_iter().flatten().zip(grids(alone).into_iter().flatten())
        {
            let cells = window
                .rows
                .clone()
                .flat_map(|row| window.cols.clone().map(move |col| Position::new(row, col)));
            assert_eq!(
                part.to_vec::<f64>(),
                cells.map(|at| whole.get(at).unwrap()).collect::<Vec<_>>(),
                "{case}"
            );
        }
    }
}

#[test]
fn a_search_without_tiles_has_the_same_summary_and_loads() {
    for (mut random, case) in seeds(100) {
        let distance_limit = Some(random.pick(&[0.0, 3.0, 12.0]));
        let request = Request { distance_limit, ..random.request(400, false) };
        let bare = Request { omit_distances: true, include_nearest: false, ..request.clone() };
        let tuning = random.tuning();
        let [full, mut bare] =
            [request, bare].map(|request| solve_tuned(&request, tuning).unwrap());
        for (found, expected) in [
            (&mut bare.summary.cells, &full.summary.cells),
            (&mut bare.summary.buildings, &full.summary.buildings),
        ] {
            let [a, b] =
                [found.mean_distance, expected.mean_distance].map(|mean| mean.unwrap_or(0.0));
            assert!(close(a, b), "{case}");
            found.mean_distance = expected.mean_distance;
        }
        assert_eq!(
            (bare.summary, bare.station_loads),
            (full.summary, full.station_loads),
            "{case}"
        );
    }
}

#[test]
fn places_snap_to_the_first_of_the_nearest_open_cells() {
    for (mut random, case) in seeds(200) {
        let shape = Shape::new(random.pick(&[1, 7, 20]), random.pick(&[1, 9, 150])).unwrap();
        let palette = [vec![0.0], vec![3.0; random.pick(&[1, 10, 300])]].concat();
        let mut request = Request::new(random.grid(shape, &palette));
        let (width, height) = random.pick(&[(1.0, 1.0), (3.0, 4.0), (0.5, 8.0)]);
        let within = random.pick(&[0.0, 1.0, 5.0, 12.0, f64::INFINITY]);
        (request.cell_size, request.snap_distance) =
            (Some(CellSize { width, height }), Some(within));
        let at = shape.position(random.0.random_range(0..shape.cells()));
        let square = |to: &Position| {
            (to.col.abs_diff(at.col) as f64 * width).powi(2)
                + (to.row.abs_diff(at.row) as f64 * height).powi(2)
        };
        let open = (0..shape.cells())
            .map(|cell| shape.position(cell))
            .filter(|&to| request.city.get(to) == Some(0.0));
        let expected =
            open.min_by_key(|to| square(to).to_bits()).filter(|to| square(to) <= within * within);

        let visited =
            solve(Request { destinations: vec![at], ..request.clone() }, &Control::new()).unwrap();
        assert_eq!(visited.trips[0].position, expected.unwrap_or(at), "{case}");
        let served = solve(
            Request { stations: vec![at], include_station_loads: true, ..request },
            &Control::new(),
        );
        assert_eq!(
            served.ok().map(|solution| solution.station_loads[0].position),
            expected,
            "{case}"
        );
    }
}

#[test]
fn a_backup_distance_that_does_not_fit_its_type_is_refused() {
    let mut request = Request::new(Grid::sparse(1, 300, 0.0, []).unwrap());
    request.stations = vec![Position::new(0, 0), Position::new(0, 299)];
    request.distance_type = CellType::Uint8;
    assert!(solve(request.clone(), &Control::new()).is_ok());
    request.include_backup = true;
    assert!(matches!(solve(request, &Control::new()), Err(Error::OutOfRange(_))));
}
