//! The search on every kind of ground, against a plain version and against the contract's promises.

mod maps;
mod plain;
mod random;
mod refusals;

use rand::RngExt;

use self::{
    plain::{Plain, spot},
    random::Random,
};
use super::{
    Field, Probe,
    rounds::Search,
    steps::{Legs, StepCost, Weighted},
};
use crate::{
    grid::{Grid, Position},
    solver::{
        Control, Metric,
        coverage::{Request, Solution, Trip, plan::Plan, solve::solve_planned, tuning::Tuning},
        ground::{Graph, Ground, Spot},
    },
};

const METRICS: [Metric; 6] = [
    Metric::Euclidean,
    Metric::Octile,
    Metric::Euclidean,
    Metric::Manhattan,
    Metric::Euclidean,
    Metric::Chessboard,
];

fn plan(request: &Request, tuning: Tuning) -> Plan {
    Plan::tuned(request.clone(), tuning, &Control::new()).unwrap()
}

fn ground(request: &Request) -> Ground {
    plan(request, Tuning::default()).problem.ground
}

fn solve(request: &Request, tuning: Tuning) -> Solution {
    solve_planned(plan(request, tuning), &Control::new()).unwrap()
}

fn distances(request: &Request, tuning: Tuning) -> Vec<f64> {
    solve(request, tuning).distances.unwrap().to_vec()
}

fn plain(request: &Request) -> Plain<'_> {
    let ground = ground(request);
    let sizes = (0..ground.shape.rows()).map(|row| ground.size_at(Position::new(row, 0)));
    Plain::new(request, sizes.collect(), ground.wraps())
}

/// Requests with stations, each with its own source of more choices.
fn cases(count: u64, metrics: &[Metric]) -> impl Iterator<Item = (Request, Random, u64)> {
    (0..count).zip(metrics.iter().cycle()).filter_map(|(seed, &metric)| {
        let mut random = Random::new(seed);
        let mut request = random.ground(metric);
        request.stations = random.places(&plain(&request), request.city.shape());
        (!request.stations.is_empty()).then_some((request, random, seed))
    })
}

/// A bicycle's factor has about seven digits.
fn close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 1e-6 * a.min(b)
}

/// The distance at the end of a trip's route, which must be one that can be taken.
fn follow(request: &Request, plain: &Plain, field: &Field, trip: &Trip) -> f64 {
    let station = trip.station.unwrap() as usize;
    let turns = field.waypoints(trip.position, &Control::new()).unwrap();
    let turns: Vec<Spot> = turns.map(|point| point.map(|at| (2.0 * at) as isize)).collect();
    let (mut at, mut distance) = (spot(request.stations[station]), request.delays[station]);
    assert_eq!(turns[0], at);
    for &turn in &turns[1..] {
        let [down, right] = [turn[0] - at[0], turn[1] - at[1]];
        let is_along =
            |by: &Spot| by[0] * right == by[1] * down && by[0] * down + by[1] * right > 0;
        let by = plain.moves().into_iter().find(is_along).expect("a turn is some moves away");
        while at != turn {
            distance += plain.cost(at, by).expect("a route's moves can be taken");
            at = [at[0] + by[0], at[1] + by[1]];
        }
    }
    assert_eq!(
        [at[0], at[1].rem_euclid(2 * request.city.shape().cols() as isize)],
        spot(trip.position)
    );
    distance
}

#[test]
fn distances_backup_and_routes_match_a_plain_dijkstra() {
    for (mut request, mut random, seed) in cases(150, &METRICS) {
        let shape = request.city.shape();
        request.delays = request.stations.iter().map(|_| random.pick(&[0.0, 0.0, 0.3])).collect();
        let bare = distances(&request, random.tuning());
        request.destinations =
            (0..6).map(|_| shape.position(random.0.random_range(0..shape.cells()))).collect();
        (request.include_nearest, request.include_routes) = (true, true);
        request.include_backup = random.0.random();
        let (tuning, labels) = (random.tuning(), 1 + usize::from(request.include_backup));
        let (plain, solution) = (plain(&request), solve(&request, tuning));
        let field =
            Field::search(&plan(&request, tuning).problem, labels, &Control::new()).unwrap();
        let expected = plain.distances();
        assert_eq!(bare, solution.distances.unwrap().to_vec::<f64>(), "seed {seed}");
        let nearest = solution.nearest.unwrap().to_vec::<i32>();
        let backup = solution.backup_distances.map(|grid| grid.to_vec::<f64>());
        for (cell, &found) in bare.iter().enumerate() {
            let mut ranked: Vec<_> = expected.iter().map(|of_station| of_station[cell]).collect();
            ranked.push(f64::INFINITY);
            ranked.sort_by(f64::total_cmp);
            assert!(close(found, ranked[0]), "seed {seed}, cell {cell}: {found}, not {ranked:?}");
            let of_nearest =
                expected.get(nearest[cell] as usize).map_or(f64::INFINITY, |all| all[cell]);
            assert!(close(found, of_nearest), "seed {seed}, cell {cell}");
            assert!(
                backup.iter().all(|all| close(all[cell], ranked[1])),
                "seed {seed}, cell {cell}"
            );
        }
        for trip in solution.trips.iter().filter(|trip| trip.distance.is_some()) {
            assert!(
                close(follow(&request, &plain, &field, trip), bare[shape.index(trip.position)]),
                "seed {seed}"
            );
        }
        let open = (0..shape.cells()).filter(|&cell| plain.is_open(shape.position(cell))).count();
        assert_eq!(ground(&request).obstacles.count(), shape.cells() - open, "seed {seed}");
    }
}

/// The promises of Euclid, which need no plain version.
fn assert_promises(mut request: Request, mut tuning: impl FnMut() -> Tuning, seed: u64) {
    let (shape, stations) = (request.city.shape(), request.stations.clone());
    let all = distances(&request, tuning());
    let from = |at| Request { stations: vec![at], ..request.clone() };
    let single: Vec<_> = stations.iter().map(|&at| distances(&from(at), tuning())).collect();
    for (cell, &distance) in all.iter().enumerate() {
        let least = single.iter().map(|one| one[cell]).fold(f64::INFINITY, f64::min);
        assert_eq!(distance, least, "seed {seed}, cell {cell}");
    }
    request.slope.iter_mut().for_each(|slope| slope.toward_stations ^= true);
    let back = distances(&Request { stations: vec![stations[0]], ..request.clone() }, tuning());
    for (&at, there) in stations.iter().zip(&single) {
        assert!(close(there[shape.index(stations[0])], back[shape.index(at)]), "seed {seed}");
    }
    if request.slope.is_none() {
        let octile = distances(&Request { metric: Metric::Octile, ..request }, tuning());
        let is_within = |(legs, octile): (&f64, &f64)| *legs <= octile * (1.0 + 1e-12);
        assert!(all.iter().zip(&octile).all(is_within), "seed {seed}");
        assert!(
            all.iter().zip(&octile).all(|(a, b)| a.is_finite() == b.is_finite()),
            "seed {seed}"
        );
    }
}

#[test]
fn euclid_is_the_least_of_single_stations_the_same_both_ways_and_never_above_octile() {
    for (request, mut random, seed) in cases(60, &[Metric::Euclidean]) {
        assert_promises(request, || random.tuning(), seed);
    }
}

#[test]
fn euclid_on_one_cost_is_at_most_three_percent_above_the_straight_line() {
    let mut request = Request::new(Grid::sparse(150, 140, 0.0, []).unwrap());
    request.costs = Grid::sparse(150, 140, 2.0, []).ok();
    (request.metric, request.stations) = (Metric::Euclidean, vec![Position::new(70, 66)]);
    for (cell, distance) in distances(&request, Tuning::default()).into_iter().enumerate() {
        let line = 2.0 * ((cell / 140) as f64 - 70.0).hypot((cell % 140) as f64 - 66.0);
        assert!((line * (1.0 - 1e-12)..=line * 1.03).contains(&distance), "cell {cell}");
    }
}

/// Searching ahead through its walls is undone at each turn.
#[test]
fn a_serpentine_with_dear_walls_goes_over_to_exact_order() {
    let (rows, cols) = (48, 66);
    let is_road =
        |row: usize, col: usize| row.is_multiple_of(2) || col == (1 - row / 2 % 2) * (cols - 1);
    let costs =
        (0..rows * cols).map(|cell| if is_road(cell / cols, cell % cols) { 1.0 } else { 999.0 });
    let mut request = Request::new(Grid::sparse(rows, cols, 0.0, []).unwrap());
    request.costs = Grid::new(rows, cols, costs.collect()).ok();
    request.stations = vec![Position::new(0, 0)];
    let problem = plan(&request, Tuning::default()).problem;
    let Ok(Field::Lengths(blocks)) = Field::search(&problem, 0, &Control::new()) else {
        panic!("costs give lengths")
    };
    assert!(blocks.slots.iter().any(|slot| slot.needs_exact_order()));
    assert_eq!(blocks.label(Position::new(rows - 2, 0), 0).0, (rows / 2 * (cols + 1) - 2) as f64);
}

#[test]
fn a_block_with_barriers_goes_over_to_exact_order_after_one_sweep() {
    for (wall, is_barrier) in [(100.0, false), (9999.0, true), (f64::INFINITY, false)] {
        let mut request = Request::new(Grid::sparse(9, 9, 0.0, []).unwrap());
        request.costs = Grid::sparse(9, 9, 1.0, [(Position::new(4, 4), wall)]).ok();
        let ground = ground(&request);
        let mut search = Search::<Weighted, 0>::new(&ground, Tuning::default(), f64::MAX).unwrap();
        search.seed(Position::new(0, 0), 0.0, 0);
        search.blocks.slots[0].work = search.blocks.tiling.lattice.places();
        search.take_round(&Control::new()).unwrap();
        assert_eq!(search.blocks.slots[0].needs_exact_order(), is_barrier, "{wall}");
    }
}

#[test]
fn exact_order_changes_no_digit() {
    fn labels<'a, S: StepCost<'a, Distance = f64>>(
        ground: &'a Ground,
        stations: &[Position],
        work: usize,
    ) -> Vec<[f64; 2]> {
        let mut search = Search::<S, 2>::new(ground, Tuning::default(), f64::MAX).unwrap();
        (0..).zip(stations).for_each(|(number, &at)| search.seed(at, 0.0, number));
        while search.nearest_waiting().is_some() {
            search.blocks.slots.iter_mut().for_each(|slot| slot.work = work);
            search.take_round(&Control::new()).unwrap();
        }
        let cells = (0..ground.shape.cells()).map(|cell| ground.shape.position(cell));
        cells.map(|at| [0, 1].map(|layer| search.blocks.label(at, layer).0)).collect()
    }
    for (request, _, seed) in cases(30, &METRICS) {
        let ground = ground(&request);
        let [ahead, exact] = [0, 1 << 40].map(|work| match ground.has_corners() {
            true => labels::<Legs>(&ground, &request.stations, work),
            false => labels::<Weighted>(&ground, &request.stations, work),
        });
        assert_eq!(ahead, exact, "seed {seed}");
    }
}

#[test]
fn a_window_and_a_limit_change_no_digit() {
    for (request, mut random, seed) in cases(60, &METRICS) {
        let (shape, whole) = (request.city.shape(), distances(&request, random.tuning()));
        let (at, limit) =
            (shape.position(random.0.random_range(0..shape.cells())), random.pick(&whole));
        let window =
            Some(crate::grid::Window { rows: at.row..at.row + 1, cols: at.col..at.col + 1 });
        let part = distances(&Request { window, ..request.clone() }, random.tuning());
        assert_eq!(part, [whole[shape.index(at)]], "seed {seed}");
        let near = distances(&Request { distance_limit: Some(limit), ..request }, random.tuning());
        let within =
            whole.iter().map(|&distance| if distance <= limit { distance } else { f64::INFINITY });
        assert_eq!(near, within.collect::<Vec<_>>(), "seed {seed}");
    }
}

#[test]
fn the_graph_has_the_plain_steps() {
    for (request, _, seed) in cases(60, &METRICS) {
        let (ground, plain) = (ground(&request), plain(&request));
        let (graph, cols) =
            (Graph::new(&ground, &Control::new()).unwrap(), 2 * ground.shape.cols());
        let spot_of = |place| graph.point(place).map(|at| (2.0 * at) as isize);
        let (mut all, mut forward) = (0, 0);
        for place in 0..graph.places() {
            let (from, mut found) = (spot_of(place), Vec::new());
            graph.visit_steps(place, false, |to, cost| found.push((spot_of(to), cost)));
            graph.visit_steps(place, true, |_, _| forward += 1);
            all += found.len();
            for by in plain.moves() {
                let Some(cost) = plain.cost(from, by) else { continue };
                let to = [from[0] + by[0], (from[1] + by[1]).rem_euclid(cols as isize)];
                let same = found.iter().position(|step| step.0 == to && close(step.1, cost));
                found
                    .swap_remove(same.unwrap_or_else(|| panic!("seed {seed}: {from:?} by {by:?}")));
            }
            assert_eq!(found, [], "seed {seed}: from {from:?}");
        }
        assert!(request.slope.is_some() || all == 2 * forward, "seed {seed}");
    }
}

#[test]
fn a_probe_visits_just_the_cells_that_its_station_would_serve_better() {
    for (request, mut random, seed) in cases(90, &METRICS) {
        let (ground, control, tuning) = (ground(&request), Control::new(), random.tuning());
        // A delay makes every distance a running sum, as a probe's are.
        let from = |at| Request { stations: vec![at], delays: vec![0.5], ..request.clone() };
        let old = distances(&from(request.stations[0]), tuning);
        let ceiling = random.0.random_bool(0.6).then_some(&old[..]);
        let mut probe = Probe::on(&ground, tuning, ceiling).unwrap();
        for &at in &request.stations {
            let (new, abandoned) = (distances(&from(at), tuning), random.pick(&request.stations));
            probe.start(abandoned, 0.0, f64::INFINITY);
            probe.advance(&control).unwrap();

            let radius = random.pick(&new);
            let is_better = |&(cell, distance): &(usize, f64)| {
                distance <= radius && distance < ceiling.map_or(f64::INFINITY, |old| old[cell])
            };
            let expected: Vec<_> = new.iter().copied().enumerate().filter(is_better).collect();
            probe.start(at, 0.5, radius);
            while let Some(frontier) = probe.advance(&control).unwrap() {
                for &(cell, distance) in expected.iter().filter(|cell| cell.1 <= frontier) {
                    assert_eq!(
                        probe.distance(ground.shape.position(cell)),
                        distance,
                        "seed {seed}"
                    );
                }
            }
            let mut found = Vec::new();
            probe.visit_cells(|cell, distance| found.push((cell, distance)));
            found.sort_by_key(|&(cell, _)| cell);
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}
