//! Inputs made for the shortcuts, which random cities seldom strain.

use super::{super::transform::Transform, *};

#[test]
fn rings_are_right_up_to_their_reach_and_leave_the_rest_to_the_sweeps() {
    let (mut by_rings, mut by_sweeps, mut farthest) = (0, 0, 0.0_f64);
    for (mut random, case) in seeds(60) {
        let (rows, cols) = random.pick(&[
            (1, 600),
            (5, 34),
            (5, 35),
            (16, 64),
            (17, 98),
            (48, 16),
            (70, 33),
            (99, 1),
        ]);
        let mut cells = vec![0_u8; rows * cols];
        // Corners of squares make the longest ways, and a missing one may end the shortcut.
        let (corner, missing) = (random.pick(&[0, 15]), random.pick(&[0.0, 0.0, 0.1]));
        let scattered = random.pick(&[0.0, 0.0, 0.02]);
        for (cell, class) in cells.iter_mut().enumerate() {
            let is_corner = |at: usize, side: usize| {
                at % 16 == corner || (!side.is_multiple_of(16) && at == side - 1)
            };
            let wanted = is_corner(cell / cols, rows) && is_corner(cell % cols, cols);
            let chance = if wanted { 1.0 - missing } else { scattered };
            *class = if random.0.random_bool(chance) { 1 } else { random.pick(&[0, 0, 2]) };
        }
        let mut request = random.options(Grid::new(rows, cols, cells).unwrap(), &METRICS[..2]);
        request.cell_size = request.cell_size.filter(|size| size.is_square());
        (request.include_nearest, request.include_station_loads) = (false, false);
        request.window = random.0.random_bool(0.3).then(|| random.window(request.city.shape()));
        request.distance_limit = random.0.random_bool(0.2).then_some(7.0);
        let tile_bytes = random.pick(&[48, 5000, 5000, 1 << 20]);
        let tuning = Tuning { cells_per_listed_station: usize::MAX, tile_bytes, ..random.tuning() };
        assert_right(&request, tuning, &case);

        let plan = Plan::tuned(request.clone(), tuning, &Control::new()).unwrap();
        let plan::Engine::Transform(method) = plan.engine else { panic!("{case} is open ground") };
        let engine =
            Transform::prepare(&plan.problem, method, &plan.layout, &Control::new()).unwrap();
        if matches!(engine, Transform::Rings(_)) {
            let plain = Request { cell_size: None, ..request };
            let max = solve_tuned(&plain, tuning).unwrap().summary.cells.max_distance;
            (by_rings, farthest) = (by_rings + 1, farthest.max(max.unwrap_or(0.0)));
        } else {
            by_sweeps += 1;
        }
    }
    assert!(by_rings >= 20 && by_sweeps >= 5, "{by_rings} by rings, {by_sweeps} by sweeps");
    assert_eq!(farthest, 30.0);
}

#[test]
fn cones_are_right_when_many_stations_share_a_row() {
    for (mut random, case) in seeds(30) {
        let (rows, cols) = (random.pick(&[3, 8]), random.pick(&[150, 257]));
        let mut request = Request::new(Grid::sparse(rows, cols, 0.0, []).unwrap());
        let row = random.0.random_range(0..rows);
        for _ in 0..random.pick(&[4, 12, 50]) {
            let row = if random.0.random_bool(0.7) { row } else { random.0.random_range(0..rows) };
            request.stations.push(Position::new(row, random.0.random_range(0..cols)));
        }
        request.include_nearest = random.0.random();
        request.window = random.0.random_bool(0.5).then(|| random.window(request.city.shape()));
        assert_right(&request, random.tuning(), &case);
    }
}

#[test]
fn bypassing_the_cache_does_not_change_the_answer() {
    for (mut random, case) in seeds(30) {
        let (request, tuning, control) =
            (random.request(1500, true), random.tuning(), Control::new());
        let mut problem = Plan::tuned(request.clone(), tuning, &control).unwrap();
        problem.problem.output.bypasses_cache = true;
        assert_eq!(solve_planned(problem, &control), solve_tuned(&request, tuning), "{case}");
    }
}
