//! Both engines against the definitions, on every vector path that the processor has.

mod demand;
mod kernels;
mod memory;
mod misplaced;
mod plain;
mod random;
mod straight;
mod travel;

use rand::RngExt;

use self::{
    plain::Plain,
    random::{METRICS, Random, forms},
};
use super::{solve::solve_planned, tuning::Tuning, *};
use crate::{
    Error, Result,
    grid::{CellType, Grid, Position, Window},
    solver::{Control, levels},
};

fn solve_tuned(request: &Request, tuning: Tuning) -> Result<Solution> {
    let control = Control::new();
    let solution = solve_planned(Plan::tuned(request.clone(), tuning, &control)?, &control)?;
    assert_eq!(control.progress().done, control.progress().total);
    Ok(solution)
}

fn close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-12 * a.min(b)
}

/// Checks the cells, the summary and the loads against the definitions.
fn assert_right(request: &Request, tuning: Tuning, case: &str) {
    let case = format!("{case}, {:?} {:?} {tuning:?}", request.metric, request.cell_size);
    let solution = solve_tuned(request, tuning).unwrap_or_else(|error| panic!("{case}: {error}"));
    let plain = Plain::new(request);
    let distances = solution.distances.as_ref().unwrap().to_vec::<f64>();
    let nearest = solution.nearest.as_ref().map(Grid::to_vec::<i32>);
    let limit = request.distance_limit.unwrap_or(f64::INFINITY);
    let whole = request.has_whole_distances();
    let exact_ties = whole || plain.is_open_ground() && request.cell_size.is_none();

    assert_eq!(distances.len(), plain.window.cells());
    for (cell, at) in plain.cells().enumerate() {
        let (found, (distance, lowest)) = (distances[cell], plain.nearest(at));
        let on_the_limit =
            !whole && close(distance, limit) && (found.is_infinite() || close(found, limit));
        let expected = if distance <= limit { distance } else { f64::INFINITY };
        assert!(close(found, expected) || on_the_limit, "{case}: {found} at {at}, not {expected}");
        match nearest.as_ref().map(|nearest| nearest[cell]) {
            None => {}
            Some(number) if found.is_infinite() => assert_eq!(number, -1, "{case}: at {at}"),
            Some(number) if exact_ties => {
                assert_eq!(Some(number as usize), lowest, "{case}: at {at}")
            }
            Some(number) => {
                assert!(close(plain.distance(number as usize, at), distance), "{case}: at {at}")
            }
        }
    }

    let open: Vec<(usize, Position)> =
        plain.cells().enumerate().filter(|&(_, at)| plain.cost(at).is_finite()).collect();
    let buildings: Vec<_> =
        open.iter().copied().filter(|&(_, at)| request.city.get(at) == Some(2.0)).collect();
    assert_eq!(solution.summary.stations, plain.stations.len() as u64, "{case}");
    for (reach, cells) in
        [(&solution.summary.cells, &open), (&solution.summary.buildings, &buildings)]
    {
        let reached: Vec<_> = cells
            .iter()
            .map(|&(cell, at)| (distances[cell], at))
            .filter(|cell| cell.0.is_finite())
            .collect();
        let farthest = reached
            .iter()
            .copied()
            .reduce(|first, next| if next.0 > first.0 { next } else { first });
        assert_eq!(
            (reach.count, reach.reached),
            (cells.len() as u64, reached.len() as u64),
            "{case}"
        );
        assert_eq!((reach.max_distance, reach.farthest), farthest.unzip(), "{case}");
        let mean = reached.iter().map(|cell| cell.0).sum::<f64>() / reached.len() as f64;
        assert!(
            reach.mean_distance.map_or(reached.is_empty(), |found| close(found, mean)),
            "{case}"
        );
    }
    if let (true, Some(nearest)) = (request.include_station_loads, &nearest) {
        let loads = (0..).zip(&plain.stations).map(|(number, &position)| {
            let served = |cells: &[(usize, Position)]| {
                cells.iter().filter(|cell| nearest[cell.0] == number as i32).count() as u64
            };
            (number, position, served(&open), served(&buildings))
        });
        let found = solution.station_loads.iter();
        let found = found.map(|load| (load.number, load.position, load.cells, load.buildings));
        assert_eq!(found.collect::<Vec<_>>(), loads.collect::<Vec<_>>(), "{case}");
    }
}

/// `GRIDSOLVE_TEST_ROUNDS` multiplies the seeds, for a longer hunt.
fn seeds(count: u64) -> impl Iterator<Item = (Random, String)> {
    let rounds = std::env::var("GRIDSOLVE_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    (0..count * rounds).map(|seed| (Random::new(seed), format!("seed {seed}")))
}

/// Distances as bits, and numbers: equal only if they are the same to the last digit.
fn cells_of(solution: &Solution) -> (Vec<u64>, Option<Vec<i32>>) {
    let distances = solution.distances.as_ref().unwrap().to_vec::<f64>();
    (distances.into_iter().map(f64::to_bits).collect(), solution.nearest.as_ref().map(Grid::to_vec))
}

#[test]
fn open_ground_is_the_minimum_over_all_stations() {
    for (mut random, case) in seeds(500) {
        assert_right(&random.request(1500, true), random.tuning(), &case);
    }
}

#[test]
fn obstacles_and_costs_match_a_plain_dijkstra() {
    for (mut random, case) in seeds(300) {
        assert_right(&random.request(400, false), random.tuning(), &case);
    }
}

#[test]
fn searches_that_cross_many_blocks_match_a_plain_dijkstra() {
    for (mut random, case) in seeds(6) {
        let (rows, cols) = (130, 135);
        let wall = |_| if random.0.random_bool(0.25) { 3_u8 } else { 0 };
        let mut city: Vec<u8> = (0..rows * cols).map(wall).collect();
        city[random.0.random_range(0..rows * cols)] = 1;
        city[63 * cols + 64] = 1;
        let mut request = random.options(Grid::new(rows, cols, city).unwrap(), &METRICS[..3]);
        let palette = random.pick(&[[1.0, 4.0, 10.0], [0.0, 0.1, 50.0], [1e-6, 1.0, 1e6]]);
        request.costs = Some(
            Grid::new(rows, cols, (0..rows * cols).map(|_| random.pick(&palette)).collect())
                .unwrap(),
        );
        request.window = random.0.random_bool(0.5).then(|| random.window(request.city.shape()));
        assert_right(&request, random.tuning(), &case);
    }
}

#[test]
fn a_window_of_a_vast_city_heeds_the_stations_around_it() {
    for (mut random, case) in seeds(300) {
        assert_right(&random.vast_request(), random.tuning(), &case);
    }
}

#[test]
fn dense_stations_around_a_clearing_are_right() {
    for (mut random, case) in seeds(24) {
        let (rows, cols) = random.pick(&[(3, 330), (135, 7), (9, 140)]);
        let clearing = random.window(crate::grid::Shape::new(rows, cols).unwrap());
        let density = random.pick(&[0.03, 0.3, 1.0]);
        let cell = |cell: usize| {
            !clearing.contains(Position::new(cell / cols, cell % cols))
                && random.0.random_bool(density)
        };
        let city =
            Grid::new(rows, cols, (0..rows * cols).map(cell).map(u8::from).collect()).unwrap();
        let city = random.pick(&forms(&city));
        let mut request = random.options(city, &METRICS);
        request.window = random.0.random_bool(0.5).then(|| random.window(request.city.shape()));
        assert_right(&request, random.tuning(), &case);
    }
}

#[test]
fn every_width_is_right_with_every_instruction_set() {
    let mut random = Random::new(1);
    for level in levels() {
        for cols in (1..=34).chain(63..=66).chain(127..=129) {
            let mut request = Request::new(Grid::sparse(2, cols, 0.0, []).unwrap());
            for (metric, include_nearest) in
                METRICS.into_iter().flat_map(|it| [(it, false), (it, true)])
            {
                request.stations =
                    [0, 1].map(|row| Position::new(row, random.0.random_range(0..cols))).into();
                (request.metric, request.include_nearest) = (metric, include_nearest);
                assert_right(
                    &request,
                    Tuning { level, ..Tuning::default() },
                    &format!("{cols} wide"),
                );
            }
        }
    }
}

#[test]
fn every_form_of_a_grid_gives_the_same_answer() {
    for (mut random, case) in seeds(40) {
        let open_ground = random.0.random();
        let request = random.request(400, open_ground);
        let expected = solve_tuned(&request, Tuning::default()).unwrap();
        let cities =
            forms(&request.city).into_iter().map(|city| Request { city, ..request.clone() });
        let costs = request
            .costs
            .iter()
            .flat_map(forms)
            .map(|costs| Request { costs: Some(costs), ..request.clone() });
        for other in cities.chain(costs) {
            assert_eq!(solve_tuned(&other, Tuning::default()).unwrap(), expected, "{case}");
        }
    }
}

#[test]
fn a_window_equals_that_part_of_the_whole_to_the_last_digit() {
    for (mut random, case) in seeds(300) {
        // The size of the blocks decides ties, and is the same in every call.
        let block_side = random.tuning().block_side;
        let open_ground = random.0.random_bool(0.7);
        let mut request = Request { window: None, ..random.request(1500, open_ground) };
        let (distances, nearest) =
            cells_of(&solve_tuned(&request, Tuning { block_side, ..random.tuning() }).unwrap());
        let shape = request.city.shape();
        let window = random.window(shape);
        let inside = || (0..shape.cells()).filter(|&cell| window.contains(shape.position(cell)));
        let part = (
            inside().map(|cell| distances[cell]).collect(),
            nearest.map(|nearest| inside().map(|cell| nearest[cell]).collect()),
        );
        request.window = Some(window.clone());
        assert_eq!(
            cells_of(&solve_tuned(&request, Tuning { block_side, ..random.tuning() }).unwrap()),
            part,
            "{case}"
        );
    }
}

#[test]
fn threads_and_instruction_sets_do_not_change_the_answer() {
    let pools =
        [1, 5].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for (mut random, case) in seeds(60) {
        let open_ground = random.0.random();
        let (request, tuning) = (random.request(1500, open_ground), random.tuning());
        let expected = pools[0].install(|| solve_tuned(&request, tuning)).unwrap();
        for level in levels() {
            assert_eq!(
                pools[1].install(|| solve_tuned(&request, Tuning { level, ..tuning })).unwrap(),
                expected,
                "{case}"
            );
        }
    }
}

/// The last 40 cells of a strip whose only station is at its start, `farthest` from its end.
fn strip_end(farthest: usize, upright: bool) -> Request {
    let (along, across) = (farthest - 39..farthest + 1, 0..1);
    let window = if upright {
        Window { rows: along, cols: across }
    } else {
        Window { rows: across, cols: along }
    };
    let mut request =
        Request::new(Grid::sparse(window.rows.end, window.cols.end, 0.0, []).unwrap());
    (request.stations, request.window) = (vec![Position::new(0, 0)], Some(window));
    request
}

#[test]
fn distances_around_the_end_of_each_type_fit_or_are_refused() {
    let types = [(CellType::Uint8, 255), (CellType::Int16, 32_767), (CellType::Uint16, 65_535)];
    for ((distance_type, mark), upright) in
        types.into_iter().flat_map(|end| [(end, false), (end, true)])
    {
        for (farthest, metric) in (mark - 4..=mark + 2)
            .flat_map(|end| [(end, Metric::Manhattan), (end, Metric::Chessboard)])
        {
            let request = Request { distance_type, metric, ..strip_end(farthest, upright) };
            let distances = |request: &Request| {
                solve_tuned(request, Tuning::default())
                    .map(|solution| solution.distances.unwrap().to_vec::<u32>())
            };
            let expected: Vec<u32> =
                (farthest - 39..=farthest).map(|distance| distance.min(mark) as u32).collect();
            match distances(&request) {
                Ok(found) => assert!(farthest < mark && found == expected, "{farthest}: {found:?}"),
                Err(error) => assert!(
                    farthest >= mark && matches!(error, Error::OutOfRange(_)),
                    "{farthest}: {error}"
                ),
            }
            let limited = Request { distance_limit: Some(mark as f64 - 1.0), ..request };
            assert_eq!(distances(&limited).unwrap(), expected);
        }
    }
}

#[test]
fn keys_around_the_end_of_each_lane_type_do_not_saturate() {
    for (stations, end) in
        [(1, 1 << 16), (2, 1 << 15), (3, 1 << 14), (4, 1 << 14), (8, 1 << 29), (5, (1 << 30) - 4)]
    {
        for (farthest, upright) in
            (end - 5..end + 3).flat_map(|farthest| [(farthest, false), (farthest, true)])
        {
            let mut request = Request { include_nearest: true, ..strip_end(farthest, upright) };
            request.stations.resize(stations, Position::new(0, 0));
            // The highest number is the nearest, which makes the highest keys.
            request.stations[stations - 1] = Position::new(upright.into(), (!upright).into());
            for level in levels() {
                assert_right(
                    &request,
                    Tuning { level, ..Tuning::default() },
                    &format!("{stations} stations, {farthest}"),
                );
            }
        }
    }
}

#[test]
fn extreme_cell_sizes_are_right_or_out_of_range() {
    let city = Grid::new(3, 3, vec![1_u8, 0, 0, 0, 0, 1, 0, 0, 0]).unwrap();
    for metric in [Metric::Manhattan, Metric::Octile, Metric::Euclidean] {
        let sized = |width, height| Request {
            metric,
            cell_size: Some(CellSize { width, height }),
            ..Request::new(city.clone())
        };
        for (width, height) in [(1e200, 3e200), (1e-200, 3e-200), (1e-300, 1e200), (1e200, 1e-300)]
        {
            assert_right(&sized(width, height), Tuning::default(), "extreme");
        }
        for request in [
            sized(1e308, 1e308),
            sized(1e308, 1.5e308),
            Request { distance_type: CellType::Float32, ..sized(1e39, 1e39) },
        ] {
            assert!(matches!(solve(request, &Control::new()), Err(Error::OutOfRange(_))));
        }
    }
    let costly =
        Request { costs: Some(Grid::sparse(3, 3, f64::MAX, []).unwrap()), ..Request::new(city) };
    assert!(matches!(solve(costly, &Control::new()), Err(Error::OutOfRange(_))));
}

#[test]
fn a_vast_city_full_of_stations_is_not_expanded() {
    let side = 1_000_000;
    let clearing = (0..25).map(|cell| (Position::new(500 + cell / 5, 700 + cell % 5), 0.0));
    let mut request = Request::new(Grid::sparse(side, side, 1.0, clearing).unwrap());
    request.window = Some(Window { rows: 502..503, cols: 699..706 });
    let solution = solve(request, &Control::new()).unwrap();
    assert_eq!(solution.distances.unwrap().to_vec::<u8>(), [0, 1, 2, 3, 2, 1, 0]);
    assert_eq!(solution.summary.stations, (side * side - 25) as u64);
}

#[test]
fn a_stopped_solver_gives_no_answer() {
    for obstacle in [0.0, 3.0] {
        let city =
            Grid::sparse(9, 9, 0.0, [(Position::new(0, 0), 1.0), (Position::new(4, 4), obstacle)])
                .unwrap();
        let control = Control::new();
        let problem = Plan::new(Request::new(city), &control).unwrap();
        control.stop();
        assert_eq!(solve_planned(problem, &control), Err(Error::Stopped));
    }
}

#[test]
fn an_answer_larger_than_memory_is_an_error() {
    let mut request = Request::new(Grid::sparse(1 << 28, 1 << 28, 0.0, []).unwrap());
    request.limits.coverage_cells = u64::MAX;
    assert!(matches!(solve(request, &Control::new()), Err(Error::OutOfRange(_))));
}

#[test]
fn a_search_stops_at_the_limit_or_once_its_window_is_settled() {
    let city =
        Grid::sparse(300, 300, 0.0, [(Position::new(0, 0), 1.0), (Position::new(1, 1), 3.0)])
            .unwrap();
    for metric in [Metric::Manhattan, Metric::Octile] {
        let whole = Request { metric, ..Request::new(city.clone()) };
        let limited = Request { distance_limit: Some(5.0), ..whole.clone() };
        let corner = Request { window: Some(Window { rows: 0..3, cols: 0..3 }), ..whole.clone() };
        let made = [whole, limited, corner].map(|request| {
            let plan = Plan::new(request, &Control::new()).unwrap();
            search::Field::search(&plan.problem, 0, &Control::new()).unwrap().blocks_made()
        });
        assert_eq!(made, [25, 1, 1]);
    }
}

#[test]
fn a_large_city_is_read_alike_however_its_stations_are_spread() {
    let (rows, cols) = (3, 400_000);
    let few = [5, 700_000, 1_199_999];
    for (crowd, metric) in
        [(0, Metric::Manhattan), (0, Metric::Chessboard), (9000, Metric::Manhattan)]
    {
        let stations = (600_000..600_000 + crowd).chain(few);
        let mut cells = vec![0_u8; rows * cols];
        stations.clone().for_each(|cell| cells[cell] = 1);
        let request = Request { metric, ..Request::new(Grid::new(rows, cols, cells).unwrap()) };
        let problem = Plan::new(request, &Control::new()).unwrap().problem;
        let mut expected: Vec<_> = stations.collect();
        expected.sort_unstable();
        assert_eq!(problem.city.stations.iter(true).collect::<Vec<_>>(), expected);
        assert_eq!(problem.city.stations.is_bits(), crowd > 0 || metric == Metric::Chessboard);
    }
}
