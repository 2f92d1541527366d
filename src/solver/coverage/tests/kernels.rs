//! Inputs made for the row kernels and the limits of their lanes, which random cities seldom strain.

use super::*;
use crate::{
    grid::Shape,
    solver::coverage::ruler::{Offset, Ruler},
};

/// Stations along some straight roads, and in some solid blocks.
fn roads_and_blocks(random: &mut Random, rows: usize, cols: usize) -> Grid {
    let (shape, mut cells) = (Shape::new(rows, cols).unwrap(), vec![0_u8; rows * cols]);
    for _ in 0..random.pick(&[1, 2]) {
        let Window { rows, cols } = random.window(shape);
        let (steps, is_rising) = (rows.len().max(cols.len()), random.0.random());
        for step in 0..steps {
            let down = step * rows.len() / steps;
            let row = if is_rising { rows.end - 1 - down } else { rows.start + down };
            cells[shape.index(Position::new(row, cols.start + step * cols.len() / steps))] = 1;
        }
    }
    for _ in 0..random.pick(&[0, 1]) {
        let Window { rows, cols } = random.window(shape);
        for row in rows.take(2) {
            cols.clone().take(70).for_each(|col| cells[shape.index(Position::new(row, col))] = 1);
        }
    }
    Grid::new(rows, cols, cells).unwrap()
}

#[test]
fn stations_along_roads_and_in_blocks_are_right() {
    for (mut random, case) in seeds(48) {
        let (rows, cols) = random.pick(&[(4, 300), (20, 97), (140, 16), (70, 33)]);
        let city = roads_and_blocks(&mut random, rows, cols);
        let city = random.pick(&forms(&city));
        let mut request = random.options(city, &METRICS);
        request.window = random.0.random_bool(0.3).then(|| random.window(request.city.shape()));
        request.distance_limit = random.0.random_bool(0.2).then_some(9.0);
        assert_right(&request, random.tuning(), &case);
    }
}

#[test]
fn a_long_strip_is_right_across_its_checkpoints() {
    for (mut random, case) in seeds(12) {
        let (rows, cols) = random.pick(&[(70_000, 1), (35_000, 3), (2, 70_000)]);
        let mut cells = vec![0_u8; rows * cols];
        (0..random.pick(&[2, 30])).for_each(|_| cells[random.0.random_range(0..rows * cols)] = 1);
        let mut request = random.options(Grid::new(rows, cols, cells).unwrap(), &METRICS);
        let mut span = |side: usize| {
            let start = random.0.random_range(0..=side.saturating_sub(1100));
            start..side.min(start + 1100)
        };
        request.window = Some(Window { rows: span(rows), cols: span(cols) });
        assert_right(&request, Tuning { tile_bytes: 1 << 20, ..random.tuning() }, &case);
    }
}

#[test]
fn keys_are_wide_enough_for_the_longest_gap_between_stations() {
    // Beside 16 numbers, the narrowest keys count up to 4,094 steps.
    for gap in (4090..4100).chain([6000]) {
        for (rows, cols) in [(16 * gap, 1), (1, 16 * gap)] {
            let cells = (0..16 * gap).map(|cell| u8::from(cell % gap == 0)).collect();
            let mut request = Request::new(Grid::new(rows, cols, cells).unwrap());
            let [rows, cols] = [rows, cols].map(|side| side.saturating_sub(20)..side);
            (request.window, request.include_nearest) = (Some(Window { rows, cols }), true);
            assert_right(&request, Tuning::default(), &format!("a gap of {gap}"));
        }
    }
}

#[test]
fn euclid_is_exact_on_both_sides_of_the_end_of_each_float() {
    // Squares end at 2^24 in singles. In doubles they end at 2^53, less the 4 bits of 16 numbers.
    let ends = [(4096, false), (94_906_266, false), (23_726_567, true)];
    for (mut random, case) in seeds(4) {
        for ((end, include_nearest), level) in
            ends.into_iter().flat_map(|end| levels().into_iter().map(move |level| (end, level)))
        {
            let mut request = Request::new(Grid::sparse(2 * end, 2 * end, 0.0, []).unwrap());
            (request.metric, request.include_nearest) = (Metric::Euclidean, include_nearest);
            // From so far, the stations of one row are all but equally near.
            let station = |_| Position::new(0, end + random.0.random_range(0..50));
            request.stations = (0..16).map(station).collect();
            request.window = Some(Window { rows: end - 3..end + 3, cols: end + 5..end + 45 });
            assert_right(
                &request,
                Tuning { level, ..Tuning::default() },
                &format!("{case}, {end}"),
            );
        }
    }
}

#[test]
fn a_band_is_exact_as_its_rows_pass_the_end_of_each_float() {
    for (mut random, case) in seeds(36) {
        let (end, cols) = (random.pick(&[4096, 23_726_567, 94_906_266]), random.pick(&[5, 16, 32]));
        let mut request = Request::new(Grid::sparse(2 * end, cols, 0.0, []).unwrap());
        (request.metric, request.include_nearest) = (Metric::Euclidean, random.0.random());
        let station = |_| Position::new(0, random.0.random_range(0..cols));
        request.stations = (0..16).map(station).collect();
        let (rows, cols) = (end - 300..end + 300, random.pick(&[0..cols, 1..cols - 1]));
        request.window = Some(Window { rows, cols });
        assert_right(&request, Tuning { tile_bytes: 1 << 20, ..random.tuning() }, &case);
    }
}

#[test]
fn oblong_cells_get_the_rulers_choice_to_the_last_bit_near_and_far() {
    for (mut random, case) in seeds(240) {
        // The first three make ties, or all but, between stations that lie differently.
        let (width, height) = random.pick(&[(3.0, 4.0), (0.3, 0.4), (0.2, 0.1), (30.0, 29.9)]);
        let (size, far) = (CellSize { width, height }, random.pick(&[0, 0, 0, 3 << 20, 1 << 28]));
        let mut request = Request::new(Grid::sparse(far + 30, far + 70, 0.0, []).unwrap());
        let metric = random.pick(&[Metric::Manhattan, Metric::Octile, Metric::Euclidean]);
        (request.metric, request.cell_size) = (metric, Some(size));
        let count = random.pick(&[2, 5, 40]);
        let station = |_| Position::new(random.0.random_range(0..30), random.0.random_range(0..70));
        request.stations = (0..count).map(station).collect();
        // A road at this slope ties all along it under Manhattan, on cells of 0.2 by 0.1.
        let road = (0..random.pick(&[0, 15])).map(|step| Position::new(2 * step, 30 + step));
        request.stations.extend(road);
        let window = Window { rows: far..far + 30, cols: random.pick(&[0..70, 21..53]) };
        (request.window, request.include_nearest) = (Some(window), random.0.random());

        let solution = solve_tuned(&request, random.tuning()).unwrap();
        let ruler = Ruler::new(metric, size);
        let (numbers, distances): (Vec<_>, Vec<_>) = (Plain::new(&request).cells())
            .map(|at| {
                let mut stations: Vec<_> = (0..).zip(&request.stations).collect();
                // Without numbers, an exact tie goes to the left.
                stations
                    .sort_by_key(|(_, station)| (!request.include_nearest).then_some(station.col));
                let offsets =
                    stations.into_iter().map(|(number, &it)| (number, Offset::between(at, it)));
                let nearest = offsets.min_by(|a, b| ruler.compare(a.1, b.1));
                nearest.map(|(number, offset)| (number, ruler.length(offset))).unwrap()
            })
            .unzip();
        assert_eq!(solution.distances.unwrap().to_vec::<f64>(), distances, "{case}");
        let expected = request.include_nearest.then_some(numbers);
        assert_eq!(solution.nearest.as_ref().map(Grid::to_vec::<i32>), expected, "{case}");
    }
}

#[test]
fn a_packed_strip_is_right_around_the_end_of_its_keys() {
    // In a strip, an octile step counts 2.
    for (metric, end) in [(Metric::Manhattan, 1 << 16), (Metric::Octile, 1 << 15)] {
        for (cols, level) in (end - 4..end + 1).zip(levels().into_iter().cycle()) {
            let mut cells = vec![0_u8; 2 * cols];
            cells[0] = 1;
            let mut request =
                Request { metric, ..Request::new(Grid::new(2, cols, cells).unwrap()) };
            request.window = Some(Window { rows: 0..2, cols: cols - 40..cols });
            let tuning =
                Tuning { level, cells_per_listed_station: usize::MAX, ..Tuning::default() };
            assert_right(&request, tuning, &format!("{cols} wide"));
        }
    }
}

#[test]
fn a_summary_alone_is_that_of_the_tiles_though_its_bands_are_rectangles() {
    let mut rectangles = 0;
    for (mut random, case) in seeds(40) {
        let (rows, cols) = random.pick(&[(2, 2300), (5, 1500), (7, 900)]);
        let density = random.pick(&[0.001, 0.02, 0.5]);
        let cell = |_| if random.0.random_bool(density) { 1_u8 } else { random.pick(&[0, 2]) };
        let city = Grid::new(rows, cols, (0..rows * cols).map(cell).collect()).unwrap();
        let mut request = random.options(city, &METRICS);
        request.window = random.0.random_bool(0.3).then(|| random.window(request.city.shape()));
        let tuning = Tuning { tile_bytes: 6000, ..random.tuning() };
        let expected = solve_tuned(&request, tuning).unwrap();

        (request.omit_distances, request.include_nearest) = (true, false);
        let plan = Plan::tuned(request.clone(), tuning, &Control::new()).unwrap();
        let band = plan.banding.band(0);
        rectangles += usize::from(band.rows.len() > 1 && band.cols != plan.window().cols);
        let found = solve_tuned(&request, tuning).unwrap();
        assert_eq!(found.station_loads, expected.station_loads, "{case}");
        let [found, expected] =
            [found.summary, expected.summary].map(|it| [it.cells, it.buildings]);
        for (found, expected) in found.into_iter().zip(expected) {
            let means =
                [found.mean_distance, expected.mean_distance].map(Option::unwrap_or_default);
            assert!(close(means[0], means[1]), "{case}");
            assert_eq!(
                Reach { mean_distance: expected.mean_distance, ..found },
                expected,
                "{case}"
            );
        }
    }
    assert!(rectangles >= 20, "{rectangles}");
}

#[test]
fn the_farthest_cell_is_the_first_by_rows_though_a_later_rectangle_has_it() {
    let holes = [Position::new(1, 10), Position::new(0, 2000)];
    let mut request = Request::new(Grid::sparse(2, 2300, 1.0, holes.map(|at| (at, 0.0))).unwrap());
    request.omit_distances = true;
    let solution = solve_tuned(&request, Tuning { tile_bytes: 6000, ..Tuning::default() }).unwrap();
    assert_eq!(solution.summary.cells.farthest, Some(holes[1]));
}
