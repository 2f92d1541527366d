//! Lengths on maps, against the places that their projections give.

use std::f64::consts::{PI, SQRT_2};

use super::*;
use crate::{
    grid::Shape,
    solver::{
        CellSize,
        ground::{Change, Effect, Map, geodesic},
    },
};

type Projection = fn(f64, f64) -> Option<[f64; 2]>;

/// On 90 x 180 cells.
fn mollweide(row: f64, col: f64) -> Option<[f64; 2]> {
    let angle = ((44.5 - row) / 45.0).asin();
    let longitude = 180.0 * (col - 89.5) / 90.0 / angle.cos();
    let latitude = ((2.0 * angle + (2.0 * angle).sin()) / PI).asin().to_degrees();
    (longitude.abs() <= 180.0).then_some([latitude, longitude])
}

fn sinusoidal(row: f64, col: f64) -> Option<[f64; 2]> {
    let latitude = 55.0 - row / 20.0;
    Some([latitude, (60.0 + col / 20.0) / latitude.to_radians().cos()])
}

/// Stereographic, with the pole inside.
fn polar(row: f64, col: f64) -> Option<[f64; 2]> {
    let (x, y) = ((col - 80.2) / 100.0, (row - 40.0) / 100.0);
    Some([90.0 - 2.0 * (x.hypot(y) / 2.0).atan().to_degrees(), x.atan2(y).to_degrees()])
}

fn mercator(row: f64, col: f64) -> Option<[f64; 2]> {
    Some([((60.0 - row) * PI / 90.0).sinh().atan().to_degrees(), 2.0 * col - 179.0])
}

/// Its first rows are past the pole, and one is centred on it.
fn degrees(row: f64, col: f64) -> Option<[f64; 2]> {
    Some([92.0 - row, 170.0 + col / 2.0]).filter(|[latitude, _]| *latitude <= 90.0)
}

/// The north-west, out past the Earth's edge, where cells lean most.
fn mollweide_edge(row: f64, col: f64) -> Option<[f64; 2]> {
    mollweide(10.0 + row / 16.0, 26.0 + col / 16.0)
}

const PROJECTIONS: [Projection; 5] = [mollweide_edge, sinusoidal, polar, mercator, degrees];

fn point([latitude, longitude]: [f64; 2]) -> [f64; 3] {
    let ((sin, cos), east) = (latitude.to_radians().sin_cos(), longitude.to_radians());
    let normal = 6_378_137.0 / (1.0 - 0.006_694_38 * sin * sin).sqrt();
    [normal * cos * east.cos(), normal * cos * east.sin(), normal * (1.0 - 0.006_694_38) * sin]
}

fn on(projection: Projection, metric: Metric) -> Request {
    let mut request = Request::new(Grid::sparse(90, 180, 0.0, []).unwrap());
    request.map = Map::measure(request.city.shape(), None, projection, &Control::new()).ok();
    (request.costs, request.metric) = (Grid::sparse(90, 180, 1.0, []).ok(), metric);
    request
}

#[test]
fn geodesics_have_their_tabulated_lengths() {
    for (from, to, metres, tolerance) in [
        ([45.0, 0.0], [45.0, 1.0], 78_846.3, 1e-5),
        ([-0.5, 0.0], [0.5, 0.0], 110_574.3, 1e-5),
        ([0.0, 0.0], [90.0, 0.0], 10_001_965.7, 2e-3),
        ([0.0, 0.0], [0.0, 180.0], 20_003_931.5, 2e-3),
        ([-90.0, 0.0], [90.0, 0.0], 20_003_931.5, 2e-3),
    ] {
        assert!((geodesic(point(from), point(to)) / metres - 1.0).abs() < tolerance, "{to:?}");
    }
}

#[test]
fn centres_and_steps_are_true_in_any_projection() {
    for (number, projection) in PROJECTIONS.into_iter().enumerate() {
        let ground = ground(&on(projection, Metric::Euclidean));
        let (map, graph) = (ground.globe().unwrap(), Graph::new(&ground, &Control::new()).unwrap());
        assert_eq!((map.is_cylindrical(), map.wraps()), (number >= 3, number == 3));
        for cell in (0..ground.shape.cells()).step_by(7) {
            let (at, [row, col]) = (ground.shape.position(cell), graph.point(cell));
            assert_eq!(
                ground.obstacles.contains(cell),
                projection(row, col).is_none(),
                "{number}: {at}"
            );
            // A step's length near a pole depends on the line that it is taken to follow.
            let Some(place) = projection(row, col).filter(|place| place[0].abs() < 65.0) else {
                continue;
            };
            assert!(geodesic(map.centre(at), point(place)) < 2e-3 * ground.size_at(at).width);
            graph.visit_steps(cell, false, |to, length| {
                let [row, col] = graph.point(to);
                let Some(end) = projection(row, col) else { return };
                let off = length / geodesic(point(place), point(end)) - 1.0;
                assert!(off.abs() < 0.01, "{number}: {at} to {row}, {col}: {off}");
            });
        }
    }
}

#[test]
fn euclid_keeps_its_promises_on_any_map() {
    for (seed, projection) in (0..).zip(PROJECTIONS) {
        let mut request = on(projection, Metric::Euclidean);
        request.stations = vec![Position::new(80, 60), Position::new(30, 170)];
        let far = distances(&request, Tuning::default());
        let line = |from: &Position| {
            let [a, b] =
                [*from, Position::new(65, 130)].map(|at| projection(at.row as f64, at.col as f64));
            geodesic(point(a.unwrap()), point(b.unwrap()))
        };
        let ratio =
            far[65 * 180 + 130] / request.stations.iter().map(line).fold(f64::MAX, f64::min);
        assert!((0.99..1.08).contains(&ratio), "{seed}: {ratio}");
        // Random requests have cylindrical maps, but none that leans.
        if seed == 0 {
            assert_promises(request, Tuning::default, seed);
        }
    }
}

#[test]
fn a_route_across_the_seam_goes_on_past_the_last_column() {
    let mut request = on(mercator, Metric::Euclidean);
    (request.stations, request.include_routes) = (vec![Position::new(60, 178)], true);
    request.destinations = vec![Position::new(60, 2)];
    let trip = solve(&request, Tuning::default()).trips.remove(0);
    assert_eq!(trip.legs, [[60.0, 178.0], [60.0, 182.0]]);
    assert!((trip.distance.unwrap() / (8.0 * 111_319.5) - 1.0).abs() < 1e-6);
}

#[test]
fn paths_cross_the_edge_of_the_earth_in_mollweide() {
    for (metric, row, ends) in
        [(Metric::Euclidean, 44, [2, 177]), (Metric::Manhattan, 30, [173, 6])]
    {
        let (mut request, [from, to]) =
            (on(mollweide, metric), ends.map(|col| Position::new(row, col)));
        (request.stations, request.destinations) = (vec![from, Position::new(44, 90)], vec![to]);
        let (problem, control) = (plan(&request, Tuning::default()).problem, Control::new());
        let field = Field::search(&problem, 2, &control).unwrap();
        let (station, distance) = field.nearest(&problem, to).unwrap();
        let [a, b] = ends.map(|col| point(mollweide(row as f64, col as f64).unwrap()));
        assert!(station == 0 && (distance / geodesic(a, b) - 1.0).abs() < 0.01, "{distance}");
        let beyond = to.col as f64 + if from < to { -180.0 } else { 180.0 };
        assert_eq!(field.waypoints(to, &control).unwrap().last(), Some([row as f64, beyond]));

        let (shape, graph) = (problem.shape(), Graph::new(&problem.ground, &control).unwrap());
        let [first, last] = problem.ground.crossings.ends(row).unwrap().map(|at| shape.index(at));
        let mut crossed = 0;
        graph.visit_steps(last, true, |to, _| crossed += usize::from(to == first));
        assert_eq!(crossed, 1);
    }
}

#[test]
fn no_change_opens_a_cell_that_is_off_the_earth() {
    let mut request = on(mollweide, Metric::Octile);
    let before = ground(&request).obstacles.count();
    request.changes = vec![Change::new(vec![(0, 0..180)], Effect::Cost(1.0))];
    assert_eq!(ground(&request).obstacles.count(), before);
    assert!((before as f64 / (90.0 * 180.0) - (1.0 - PI / 4.0)).abs() < 0.01);
}

#[test]
fn a_map_keeps_its_own_size_only_if_that_is_true() {
    let (shape, control) = (Shape::new(40, 50).unwrap(), Control::new());
    let locate = |row: f64, col: f64| Some([(20.0 - row) / 110.574, col / 111.319]);
    for (side, is_true) in
        [(1000.0, true), (1008.0, true), (1012.0, false), (1000.0 * SQRT_2, false)]
    {
        let own = CellSize { width: side, height: side };
        let map = Map::measure(shape, Some(own), locate, &control).unwrap();
        assert_eq!(map.cell_size(), is_true.then_some(own));
    }
}

#[test]
fn a_vast_map_is_measured_or_refused_at_once() {
    let (shape, control) = (Shape::new(180_000_001, 360_000_000).unwrap(), Control::new());
    let locate = |row: f64, col: f64| Some([90.0 - row * 1e-6, col * 1e-6 - 180.0]);
    let map = Map::measure(shape, None, locate, &control).unwrap();
    let centre = map.centre(Position::new(38_500_000, 359_999_999));
    assert!(map.wraps() && geodesic(centre, point([51.5, 179.999_999])) < 0.01);

    let locate = |row: f64, col: f64| mollweide(row / 2e6, col / 2e6);
    let refusal = Map::measure(shape, None, locate, &control).unwrap_err().to_string();
    assert!(refusal.contains("past the Earth's edge"), "{refusal}");
}
