//! The assignment against a plain minimum-cost flow.

use gridsolve::{
    Error,
    grid::{Grid, Position},
    solver::{
        Limit,
        coverage::{Assignment, Request},
    },
};

use crate::{plain, random::Random, solve, solve_on};

/// A residual network. An arc's twin is at its index with the last bit flipped.
#[derive(Default)]
struct Network(Vec<(usize, usize, f64, f64)>);

impl Network {
    fn join(&mut self, from: usize, to: usize, room: f64, cost: f64) {
        self.0.extend([(from, to, room, cost), (to, from, 0.0, -cost)]);
    }

    /// The most flow from node 0 to node 1 and its least cost, by successive shortest paths.
    fn flow(mut self, nodes: usize) -> (f64, f64) {
        let (mut sent, mut paid) = (0.0, 0.0);
        loop {
            let (mut labels, mut has_changed) = (vec![(f64::INFINITY, 0); nodes], true);
            labels[0].0 = 0.0;
            while std::mem::take(&mut has_changed) {
                for (index, &(from, to, room, cost)) in self.0.iter().enumerate() {
                    if room > 0.0 && labels[from].0 + cost < labels[to].0 - 1e-10 {
                        (labels[to], has_changed) = ((labels[from].0 + cost, index), true);
                    }
                }
            }
            if labels[1].0.is_infinite() {
                return (sent, paid);
            }
            let back =
                |&arc: &usize| Some(self.0[arc].0).filter(|&it| it > 0).map(|it| labels[it].1);
            let path: Vec<_> = std::iter::successors(Some(labels[1].1), back).collect();
            let amount = path.iter().map(|&arc| self.0[arc].2).fold(f64::INFINITY, f64::min);
            for arc in path {
                self.0[arc].2 -= amount;
                self.0[arc ^ 1].2 += amount;
                paid += amount * self.0[arc].3;
            }
            sent += amount;
        }
    }
}

fn check(mut request: Request, seed: u64) {
    (request.window, request.include_station_loads) = (None, true);
    let (weights, from) = (plain::weights(&request), plain::from_each_station(&request));
    let capacity = |station: usize| request.capacities.get(station).map_or(f64::INFINITY, |&it| it);
    let (mut network, first_cell) = (Network::default(), 2 + from.len());
    for (cell, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
        network.join(0, first_cell + cell, weight, 0.0);
        for (station, distances) in from.iter().enumerate() {
            if plain::is_within(distances[cell], request.assignment.unwrap().radius) {
                network.join(first_cell + cell, 2 + station, f64::INFINITY, distances[cell]);
            }
        }
    }
    (0..from.len()).for_each(|station| network.join(2 + station, 1, capacity(station), 0.0));
    let (most, least) = network.flow(first_cell + weights.len());

    let solution = solve(request.clone()).unwrap();
    let (served, cells) =
        (solution.summary.served.unwrap(), solution.served.unwrap().to_vec::<f64>());
    let case = format!("seed {seed}: {served:?}, where {most} can be served for {least}");
    let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-9 * a.max(b) + 1e-9;
    assert!(is_near(served.weight, most), "{case}");
    assert!(is_near(served.weight * served.mean_distance.unwrap_or(0.0), least), "{case}");
    assert!(is_near(cells.iter().sum(), most), "{case}");
    assert!(
        cells.iter().zip(&weights).all(|(served, weight)| *served <= weight * (1.0 + 1e-15)),
        "{case}"
    );
    for (station, load) in solution.station_loads.iter().enumerate() {
        assert!(load.served.unwrap().weight <= capacity(station) * (1.0 + 1e-12), "{case}");
    }
}

/// Capacities that are too small in all, about enough, or ample.
fn give_capacities(random: &mut Random, request: &mut Request) {
    let fair = plain::weights(request).iter().sum::<f64>() / request.stations.len().max(1) as f64;
    let scale = fair * random.pick(&[0.4, 1.0, 1.0, 2.0]);
    let parts = random.pick(&[&[1.0][..], &[0.3, 0.9, 1.9], &[0.0, 0.5, 1.0, 1.5, f64::INFINITY]]);
    let capacity = |_| if scale > 0.0 { scale * random.pick(parts) } else { 1.0 };
    request.capacities = request.stations.iter().map(capacity).collect();
}

#[test]
fn it_serves_the_most_and_then_travels_the_least() {
    for seed in 0..200 {
        let mut random = Random::new(seed);
        let stations = random.pick(&[0, 1, 2, 5, 9]);
        let mut request = random.city(stations);
        if request.city.shape().cells() <= 100 {
            give_capacities(&mut random, &mut request);
            request.assignment = Some(Assignment::new(random.pick(&[0.0, 1.0, 2.5, 6.0, 1e300])));
            check(request, seed);
        }
    }
}

fn district(seed: u64, side: usize, stations: usize, radius: f64) -> Request {
    let mut random = Random::new(seed);
    let mut request = random.rough(side, side);
    request.stations = random.places(&request, stations).0;
    give_capacities(&mut random, &mut request);
    request.assignment = Some(Assignment::new(radius));
    request
}

#[test]
fn prices_from_a_sample_lead_to_the_optimum_too() {
    for seed in 0..10 {
        let mut request =
            district(seed, 22, 2 + seed as usize % 4, [9.0, 100.0][seed as usize % 2]);
        // Whole distances tie over wide areas.
        if seed % 3 == 0 {
            (request.costs, request.metric) = (None, Default::default());
        }
        check(request, seed);
    }
}

#[test]
fn the_assignment_does_not_depend_on_the_threads() {
    let request = district(1, 70, 25, 20.0);
    assert_eq!(solve_on(1, &request), solve_on(3, &request));
}

/// The first station is the nearer to the first two cells, and the other cannot reach the first.
fn two_stations(weights: [f64; 4], capacities: [f64; 2]) -> Request {
    let mut request = Request::new(Grid::sparse(1, 4, 0.0, []).unwrap());
    request.weights = Some(Grid::new(1, 4, weights.to_vec()).unwrap());
    request.stations = vec![Position::new(0, 1), Position::new(0, 3)];
    (request.capacities, request.assignment) = (capacities.to_vec(), Some(Assignment::new(2.0)));
    request
}

#[test]
fn a_cell_goes_farther_so_that_another_can_be_served() {
    let solution = solve(two_stations([4.0, 6.0, 0.0, 0.0], [5.0, 9.0])).unwrap();
    let served = solution.summary.served.unwrap();
    assert_eq!((served.weight, served.mean_distance), (10.0, Some(1.4)));
}

#[test]
fn what_rounding_would_hide_is_refused() {
    let vast_weight = two_stations([4.0, 6.0, 0.0, 1e30], [5.0, f64::INFINITY]);
    assert!(
        matches!(solve(vast_weight), Err(Error::OutOfRange(text)) if text.contains("capacity"))
    );

    let mut vast_cost = two_stations([4.0, 6.0, 1.0, 1.0], [5.0, 9.0]);
    vast_cost.costs = Some(Grid::new(1, 4, vec![1e20, 1.0, 1.0, 1.0]).unwrap());
    vast_cost.assignment = Some(Assignment::new(1e30));
    assert!(matches!(solve(vast_cost), Err(Error::OutOfRange(text)) if text.contains("radius")));
}

#[test]
fn too_many_pairs_are_refused() {
    let mut request = two_stations([4.0, 6.0, 0.0, 0.0], [5.0, 9.0]);
    request.limits.assignment_pairs = 2;
    let refusal = Error::TooLarge { limit: Limit::AssignmentPairs, asked: 3, allowed: 2 };
    assert_eq!(solve(request), Err(refusal));
}
