//! Catchments from their definition: one whole grid of distances for each station.

use gridsolve::{
    grid::{Grid, Position},
    solver::coverage::Request,
};

use crate::solve;

pub(crate) fn cells(request: &Request) -> impl Iterator<Item = Position> + Clone + use<> {
    let (rows, cols) = (request.city.shape().rows(), request.city.shape().cols());
    (0..rows * cols).map(move |cell| Position::new(cell / cols, cell % cols))
}

pub(crate) fn is_open(request: &Request, at: Position) -> bool {
    let cost = request.costs.as_ref().and_then(|costs| costs.get(at));
    request.city.get(at) != Some(3.0) && cost != Some(f64::INFINITY)
}

/// 0 on obstacles.
pub(crate) fn weights(request: &Request) -> Vec<f64> {
    let weight = |at| match &request.weights {
        _ if !is_open(request, at) => 0.0,
        Some(weights) => weights.get(at).unwrap(),
        None => 1.0,
    };
    cells(request).map(weight).collect()
}

pub(crate) fn is_within(distance: f64, radius: f64) -> bool {
    distance <= radius * (1.0 + 1e-12)
}

/// The whole city's distances from the stations that there are.
pub(crate) fn distances(request: &Request) -> Vec<f64> {
    let mut whole = request.clone();
    (whole.window, whole.distance_limit, whole.destinations_only) = (None, None, false);
    (whole.siting, whole.matrix, whole.assignment, whole.access) = (None, None, None, None);
    solve(whole).unwrap().distances.unwrap().to_vec()
}

/// The same from each of `places` alone, with its delay if there are any.
pub(crate) fn from_each(request: &Request, places: &[Position], delays: &[f64]) -> Vec<Vec<f64>> {
    let (mut alone, shape) = (request.clone(), request.city.shape());
    let land = request.city.to_vec::<u8>().into_iter().map(|cell| if cell == 1 { 0 } else { cell });
    alone.city = Grid::new(shape.rows(), shape.cols(), land.collect()).unwrap();
    alone.capacities.clear();
    let from = |(index, &at): (usize, &Position)| {
        alone.stations = vec![at];
        alone.delays = delays.get(index).copied().into_iter().collect();
        distances(&alone)
    };
    places.iter().enumerate().map(from).collect()
}

/// By the stations' numbers.
pub(crate) fn from_each_station(request: &Request) -> Vec<Vec<f64>> {
    let in_city = cells(request).filter(|&at| request.city.get(at) == Some(1.0));
    let stations: Vec<_> = request.stations.iter().copied().chain(in_city).collect();
    from_each(request, &stations, &request.delays)
}
