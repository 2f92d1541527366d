//! `skip_misplaced` and `destinations_only`, against the same request without them.

use super::*;

/// `list` with some misplaced entries among it, and the numbers that its own entries then have.
fn mixed<T: Clone>(list: &[T], extra: &[(usize, T)]) -> (Vec<T>, Vec<usize>) {
    let mut all: Vec<_> = list.iter().cloned().map(|entry| (entry, true)).collect();
    for (place, entry) in extra {
        all.insert(place % (all.len() + 1), (entry.clone(), false));
    }
    let numbers = (0..all.len()).filter(|&number| all[number].1).collect();
    (all.into_iter().map(|entry| entry.0).collect(), numbers)
}

#[test]
fn misplaced_places_keep_their_numbers_and_change_nothing_else() {
    for (mut random, case) in seeds(120) {
        let open_ground = random.0.random_bool(0.3);
        let mut clean = random.travel(200, open_ground);
        (clean.include_nearest, clean.include_station_loads) = (true, true);
        clean.thresholds = vec![3.0];
        let (shape, tuning) = (clean.city.shape(), random.tuning());
        let off_grid = Position::new(shape.rows(), 0);
        let obstacle = clean.city.to_vec::<u8>().iter().position(|&class| class == 3);
        let bad = [off_grid, obstacle.map_or(off_grid, |cell| shape.position(cell))];
        let places = [(); 3].map(|()| random.0.random_range(0..100));

        let mut request = Request { skip_misplaced: true, ..clean.clone() };
        let (stations, destinations);
        let extra = places.map(|place| (place, random.pick(&bad)));
        (request.stations, stations) = mixed(&clean.stations, &extra);
        if clean.has_delays() {
            request.delays = mixed(&clean.delays, &places.map(|place| (place, 0.5))).0;
        } else {
            request.delays.clear();
        }
        (request.destinations, destinations) = mixed(&clean.destinations, &[(places[0], off_grid)]);
        let number = |index: usize| stations.get(index).copied().unwrap_or(index + extra.len());

        let refusal = solve_tuned(&Request { skip_misplaced: false, ..request.clone() }, tuning);
        assert!(matches!(refusal, Err(Error::Invalid { .. })), "{case}");
        let [mut expected, mut found] =
            [clean, request].map(|it| solve_tuned(&it, tuning).unwrap());
        for grid in [&mut expected.nearest, &mut expected.backup].into_iter().flatten() {
            let renumber = |old: i32| usize::try_from(old).map_or(-1, |old| number(old) as i32);
            let cells = grid.to_vec::<i32>().into_iter().map(renumber).collect();
            *grid = Grid::new(grid.shape().rows(), grid.shape().cols(), cells).unwrap();
        }
        for load in &mut expected.station_loads {
            load.number = number(load.number as usize) as u32;
        }
        for trip in &mut expected.trips {
            trip.number = destinations[trip.number as usize] as u32;
            trip.station = trip.station.map(|station| number(station as usize) as u32);
        }
        (expected.summary.stations, expected.summary.misplaced) =
            (expected.summary.stations + 3, Some(4));

        assert!((0..).zip(&found.station_loads).all(|(number, load)| load.number == number));
        let idle: Vec<_> = found.station_loads.extract_if(.., |load| load.is_misplaced).collect();
        let totals = idle.iter().map(|load| (load.cells, load.demand.as_ref().unwrap().total));
        assert!(totals.eq([(0, 0.0); 3]), "{case}");
        let lost = found.trips.extract_if(.., |trip| trip.is_misplaced).map(|trip| trip.station);
        assert!(lost.eq([None]), "{case}");
        assert_eq!(found, expected, "{case}");
    }
}

#[test]
fn chosen_sites_are_numbered_between_the_listed_stations_and_the_citys() {
    let at = |col| Position::new(0, col);
    let mut request = Request::new(Grid::new(1, 9, vec![1_u8, 1, 0, 0, 0, 0, 0, 0, 0]).unwrap());
    request.costs = Some(Grid::sparse(1, 9, 1.0, [(at(0), f64::INFINITY)]).unwrap());
    request.stations = vec![at(99)];
    request.siting =
        Some(Siting { candidates: vec![at(0), at(2), at(99), at(7)], ..Siting::new(1, 1.0) });
    (request.skip_misplaced, request.include_nearest, request.include_station_loads) =
        (true, true, true);
    let solution = solve(request.clone(), &Control::new()).unwrap();
    assert_eq!(solution.sites.unwrap().candidate_indices, [3]);
    assert_eq!(solution.nearest.unwrap().to_vec::<i32>(), [-1, 3, 3, 3, 1, 1, 1, 1, 1]);
    let loads = solution.station_loads.iter().map(|load| (load.position.col, load.is_misplaced));
    assert!(loads.eq([(99, true), (7, false), (0, true), (1, false)]));
    assert_eq!((solution.summary.stations, solution.summary.misplaced), (4, Some(4)));

    request.siting = Some(Siting { candidates: vec![at(0)], ..Siting::new(1, 1.0) });
    let refusal = solve(request, &Control::new()).unwrap_err();
    assert!(matches!(refusal, Error::Invalid { field, .. } if field == "siting.candidates"));
}

#[test]
fn destinations_only_gives_the_same_trips_and_nothing_else() {
    for (mut random, case) in seeds(100) {
        let open_ground = random.0.random();
        let whole = Request {
            window: None,
            include_nearest: false,
            include_station_loads: false,
            include_backup: false,
            ..random.travel(300, open_ground)
        };
        let (only, tuning) =
            (Request { destinations_only: true, ..whole.clone() }, random.tuning());
        let [whole, only] = [whole, only].map(|request| solve_tuned(&request, tuning).unwrap());
        assert_eq!(only.trips, whole.trips, "{case}");
        assert_eq!((only.distances, only.summary.cells.count), (None, 0), "{case}");
    }
}
