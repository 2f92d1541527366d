//! Straight lines with delays, with backup and on curved maps, against trying every station.

use super::*;
use crate::{
    grid::Shape,
    solver::{
        coverage::straight::{Discs, Lines},
        ground::{Map, geodesic},
    },
};

/// In degrees, from the top left corner of the top left cell.
fn in_degrees(shape: Shape, [top, left]: [f64; 2], [height, width]: [f64; 2]) -> Map {
    let locate =
        move |row: f64, col: f64| Some([top - (row + 0.5) * height, left + (col + 0.5) * width]);
    Map::measure(shape, None, locate, &Control::new()).unwrap()
}

/// A country, the whole Earth, a sinusoidal map with corners off the Earth, and the North Pole.
fn maps() -> Vec<(Shape, Map)> {
    let shape = |rows, cols| Shape::new(rows, cols).unwrap();
    let sinusoidal = |row: f64, col: f64| {
        let latitude = 90.0 - (row + 0.5) * 7.5;
        let longitude = ((col + 0.5) * 7.5 - 180.0) / latitude.to_radians().cos();
        (longitude.abs() <= 180.0).then_some([latitude, longitude])
    };
    let polar = |row: f64, col: f64| {
        let (y, x) = (row - 17.0, col - 20.0);
        Some([90.0 - y.hypot(x), x.atan2(y).to_degrees()])
    };
    let control = Control::new();
    vec![
        (shape(37, 70), in_degrees(shape(37, 70), [60.0, -10.0], [0.5, 0.25])),
        (shape(36, 72), in_degrees(shape(36, 72), [90.0, -180.0], [5.0, 5.0])),
        (shape(24, 48), Map::measure(shape(24, 48), None, sinusoidal, &control).unwrap()),
        (shape(35, 41), Map::measure(shape(35, 41), None, polar, &control).unwrap()),
    ]
}

/// Stations that are scattered, along a road or heaped in a few cells, with any of the options.
fn with_stations(random: &mut Random, shape: Shape, map: Option<Map>) -> Request {
    let mut request = random.options(Grid::zeros(shape), &[Metric::Euclidean]);
    let anywhere = |random: &mut Random| shape.position(random.0.random_range(0..shape.cells()));
    let (pattern, heap) = (random.0.random_range(0..3), anywhere(random));
    for index in 0..random.pick(&[0, 1, 2, 9, 70]) {
        request.stations.push(match pattern {
            0 => anywhere(random),
            1 => Position::new((heap.row + index / 3) % shape.rows(), index % shape.cols()),
            _ => Position::new(heap.row, (heap.col + index % 3) % shape.cols()),
        });
    }
    let mut unit = request.cell_size.map_or(1.0, |size| size.width.max(size.height));
    if let Some(map) = map {
        request.stations.retain(|&at| !map.centre(at)[0].is_nan());
        (request.map, request.cell_size, unit) = (Some(map), None, 300e3);
    }
    if random.0.random_bool(0.6) {
        let delays = random.pick(&[[0.0, 1.0, 2.0], [0.1, 7.3, 40.0], [5.0, 5.0, 1e9]]);
        request.delays = request.stations.iter().map(|_| random.pick(&delays) * unit).collect();
    }
    request.include_backup = random.0.random();
    request.window = random.0.random_bool(0.4).then(|| random.window(shape));
    request.distance_limit =
        random.0.random_bool(0.3).then(|| random.pick(&[0.0, 5.0, 20.0]) * unit);
    request.destinations = (0..5).map(|_| anywhere(random)).collect();
    request.include_routes = true;
    request
}

/// The distances must be those of `Lines` to the last digit, and its lengths near the `true_length`.
fn assert_nearest_of_all(
    request: &Request,
    tuning: Tuning,
    (true_length, tolerance): (impl Fn(Position, Position) -> f64, f64),
    case: &str,
) {
    let problem = Plan::tuned(request.clone(), tuning, &Control::new()).unwrap().problem;
    assert!(!problem.needs_search, "{case}");
    let (lines, solution) = (Lines::new(&problem.ground), solve_tuned(request, tuning).unwrap());
    let points: Vec<_> = request.stations.iter().map(|&at| lines.point(at)).collect();
    let ranked = |at: Position| {
        let point = lines.point(at);
        let distance = |number| lines.between(points[number], point) + problem.delay(number);
        let mut ranked: Vec<_> = (0..points.len()).map(|it| (distance(it), it as i32)).collect();
        ranked.retain(|&(distance, _)| distance <= problem.distance_limit.min(f64::MAX));
        ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
        ranked
    };
    // Chords that differ in their last digits may have one length.
    let has_exact_ties = problem.has_delays || request.cell_size.is_none() && request.map.is_none();
    let layers =
        [(&solution.distances, &solution.nearest), (&solution.backup_distances, &solution.backup)];
    let layers = layers.map(|(distances, numbers)| {
        (distances.as_ref().map(Grid::to_vec::<f64>), numbers.as_ref().map(Grid::to_vec::<i32>))
    });
    assert_eq!(layers[1].0.is_some(), request.include_backup, "{case}");
    let Window { rows, cols } = problem.window.clone();
    let cells = rows.flat_map(|row| cols.clone().map(move |col| Position::new(row, col)));
    for (cell, at) in cells.enumerate() {
        let ranked = ranked(at);
        for (layer, (distances, numbers)) in layers.iter().enumerate() {
            let (distance, lowest) = ranked.get(layer).copied().unwrap_or((f64::INFINITY, -1));
            assert!(distances.iter().all(|found| found[cell] == distance), "{case}: at {at}");
            let is_right = |found: i32| {
                found == lowest || !has_exact_ties && ranked.contains(&(distance, found))
            };
            assert!(numbers.iter().all(|found| is_right(found[cell])), "{case}: at {at}");
        }
        if let Some(&(_, number)) = ranked.last() {
            let from = request.stations[number as usize];
            let (found, truth) =
                (lines.between(lines.point(from), lines.point(at)), true_length(from, at));
            assert!((found - truth).abs() <= tolerance * truth, "{case}: {found}, not {truth}");
        }
    }

    for (trip, &at) in solution.trips.iter().zip(&request.destinations) {
        let ranked = ranked(at);
        assert_eq!(trip.distance, ranked.first().map(|best| best.0), "{case}: {trip:?}");
        let Some((distance, station)) = trip.distance.zip(trip.station) else { continue };
        assert!(ranked.contains(&(distance, station as i32)), "{case}: {trip:?}");
        let mut ends = vec![request.stations[station as usize], at];
        ends.dedup();
        assert_eq!((&trip.route, trip.legs.len()), (&ends, 0), "{case}");
        if let Some(nearest) = layers[0].1.as_ref().filter(|_| request.window.is_none()) {
            assert_eq!(nearest[problem.shape().index(at)], station as i32, "{case}: {trip:?}");
        }
    }
}

fn flat_length(request: &Request) -> impl Fn(Position, Position) -> f64 {
    let size = request.cell_size.unwrap_or(CellSize::UNIT);
    move |a, b| {
        let [rows, cols] = [a.row.abs_diff(b.row), a.col.abs_diff(b.col)].map(|it| it as f64);
        (rows * size.height).hypot(cols * size.width)
    }
}

#[test]
fn delays_and_backup_on_open_ground_are_straight_lines() {
    for (mut random, case) in seeds(150) {
        let (rows, cols) = random.pick(&[(1, 300), (90, 1), (35, 9), (33, 70)]);
        let request = with_stations(&mut random, Shape::new(rows, cols).unwrap(), None);
        assert_nearest_of_all(&request, random.tuning(), (flat_length(&request), 1e-12), &case);
    }
}

#[test]
fn a_window_of_a_vast_city_has_the_backup_of_all_its_stations() {
    for (mut random, case) in seeds(40) {
        let request =
            Request { metric: Metric::Euclidean, include_backup: true, ..random.vast_request() };
        // Past 2^26 cells a square is rounded, and ties with it.
        let cell_size = request.cell_size.or(Some(CellSize::UNIT));
        let request = Request { cell_size, ..request };
        assert_nearest_of_all(&request, random.tuning(), (flat_length(&request), 1e-12), &case);
    }
}

#[test]
fn a_curved_map_has_geodesics_across_its_seam_and_its_poles() {
    let maps = maps();
    for (mut random, case) in seeds(80) {
        let (shape, map) = random.pick(&maps);
        let request = with_stations(&mut random, shape, Some(map.clone()));
        let length = |a, b| geodesic(map.centre(a), map.centre(b));
        assert_nearest_of_all(&request, random.tuning(), (length, 0.004), &case);
    }
}

#[test]
fn geodesics_have_their_known_lengths() {
    let length = |map: Map, shape, from, to| {
        let mut request = Request::new(Grid::zeros(shape));
        (request.metric, request.map, request.destinations_only) =
            (Metric::Euclidean, Some(map), true);
        (request.stations, request.destinations) = (vec![from], vec![to]);
        solve(request, &Control::new()).unwrap().trips[0].distance.unwrap()
    };
    // One degree along the equator, and from it along a meridian.
    let shape = Shape::new(2, 2).unwrap();
    let map = in_degrees(shape, [1.5, -0.5], [1.0, 1.0]);
    for (to, metres) in [(Position::new(1, 1), 111_319.491), (Position::new(0, 0), 110_574.389)] {
        assert!((length(map.clone(), shape, Position::new(1, 0), to) - metres).abs() < 0.05);
    }
    // Antipodes on the equator are half a meridian apart, and the seam is one degree wide.
    let shape = Shape::new(181, 360).unwrap();
    let map = in_degrees(shape, [90.5, -180.0], [1.0, 1.0]);
    for (col, metres) in [(180, 20_003_931.5), (359, 111_319.5)] {
        let found = length(map.clone(), shape, Position::new(90, 0), Position::new(90, col));
        assert!((found / metres - 1.0).abs() < 0.0017, "{found}");
    }
}

#[test]
fn discs_hold_every_cell_within_their_radius_once_and_in_order() {
    let mut grounds: Vec<_> = maps().into_iter().map(|(shape, map)| (shape, Some(map))).collect();
    grounds.extend([(9, 50), (40, 7)].map(|(rows, cols)| (Shape::new(rows, cols).unwrap(), None)));
    for (mut random, case) in seeds(60) {
        let (shape, map) = random.pick(&grounds);
        let metrics = if map.is_some() { &METRICS[3..] } else { &METRICS };
        let mut request = random.options(Grid::zeros(shape), metrics);
        let radius = random.pick(&[0.0, 1.0, 6.0, 1e9]) * if map.is_some() { 500e3 } else { 1.0 };
        request.cell_size = request.cell_size.filter(|_| map.is_none());
        request.map = map;
        let control = Control::new();
        let ground = Plan::new(request, &control).unwrap().problem.ground;
        let (lines, discs) = (Lines::new(&ground), Discs::new(&ground, &control).unwrap());
        let from = shape.position(random.0.random_range(0..shape.cells()));

        let mut found = Vec::new();
        let visit = |first, distances: &[f64]| found.extend((first..).zip(distances.to_vec()));
        discs.within(from, radius, &control, visit).unwrap();
        let all = (0..shape.cells()).map(|cell| {
            (cell, lines.between(lines.point(from), lines.point(shape.position(cell))))
        });
        found.retain(|&(_, distance)| distance <= radius);
        assert_eq!(found, all.filter(|it| it.1 <= radius).collect::<Vec<_>>(), "{case}");
    }
}

#[test]
fn a_place_snaps_across_the_seam() {
    let shape = Shape::new(3, 36).unwrap();
    let land = [(Position::new(1, 35), 0.0), (Position::new(1, 3), 0.0)];
    let mut request = Request::new(Grid::sparse(3, 36, 3.0, land).unwrap());
    request.map = Some(in_degrees(shape, [15.0, -180.0], [10.0, 10.0]));
    request.destinations = vec![Position::new(1, 0), Position::new(1, 2), Position::new(1, 20)];
    request.snap_distance = Some(1200e3);
    let trips = solve(request, &Control::new()).unwrap().trips;
    assert!(trips.iter().map(|trip| trip.position.col).eq([35, 3, 20]));
}
