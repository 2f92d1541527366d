//! Seeded requests for the tests of the parts.

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{
    check,
    lattice::{Instance, Room},
    request::Request,
    sites::Comparison,
};
use crate::{grid::Grid, solver::Control};

/// A plain request with a target or a most, as the lattice solver takes it.
pub(super) fn instance_of(request: &Request) -> Instance {
    let control = Control::new();
    let ground = check::ground(request, &control).unwrap();
    let sites = Comparison::of(request, &ground).sites(0, &control).unwrap();
    let room = if request.at_most.is_some() { Room::Each(()) } else { Room::None };
    let is_open = |cell| !ground.obstacles.contains(cell);
    Instance::new(ground.shape, is_open, sites, room, &control).unwrap().unwrap()
}

/// Noise with a target, or with `slack` around that. Its obstacles are lone pillars.
pub(super) fn noise(seed: u64, (rows, cols): (usize, usize), slack: i64, pillars: f64) -> Request {
    let mut random = StdRng::seed_from_u64(seed);
    let is_pillar =
        |cell| cell / cols % 2 == 1 && cell % cols % 2 == 1 && random.random_bool(pillars);
    let walls: Vec<_> = (0..rows * cols).map(is_pillar).map(i64::from).collect();
    let open: Vec<_> = (0..rows * cols).filter(|&cell| walls[cell] == 0).collect();
    let (mut stones, mut end) = (vec![0; rows * cols], vec![0; rows * cols]);
    for &cell in &open {
        stones[cell] = random.random_range(0..1000);
        end[open[random.random_range(0..open.len())]] += stones[cell];
    }
    let grid = |cells| Grid::new(rows, cols, cells).unwrap();
    let shifted = |by: i64| Some(grid(end.iter().map(|end| (end + by).max(0)).collect()));
    let mut request = Request::new(grid(stones));
    request.obstacles = (pillars > 0.0).then(|| grid(walls));
    if slack == 0 {
        request.target = shifted(0);
    } else {
        request.at_least = Some(grid(end.iter().map(|end| (end - slack).max(0)).collect()));
        request.at_most = shifted(slack);
    }
    request
}
