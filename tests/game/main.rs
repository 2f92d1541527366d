//! The grid game, against its definition.

use gridsolve::{
    Error,
    grid::{CellType, Grid, Position},
    solver::{
        Control, Limit,
        game::{self, Request, Solution},
    },
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

fn play(points: Grid) -> Result<Solution, Error> {
    game::solve(Request::new(points), &Control::new())
}

fn filled(rows: usize, cols: usize, fill: f64) -> Grid {
    Grid::sparse(rows, cols, fill, []).unwrap()
}

/// Every path, in order of where it steps down.
fn paths(rows: usize, cols: usize) -> Vec<Vec<u32>> {
    (1..rows).fold(vec![vec![]], |paths, _| {
        let longer = |path: &Vec<u32>| {
            let cols = path.last().copied().unwrap_or(0)..cols as u32;
            cols.map(|col| [path, &[col][..]].concat()).collect::<Vec<_>>()
        };
        paths.iter().flat_map(longer).collect()
    })
}

fn cells_on(path: &[u32], cols: usize) -> Vec<usize> {
    let turns = [&[0], path, &[cols as u32 - 1]].concat();
    assert!(turns.is_sorted(), "{path:?} is not a path");
    let row = |(row, turn): (usize, &[u32])| {
        row * cols + turn[0] as usize..=row * cols + turn[1] as usize
    };
    turns.windows(2).enumerate().flat_map(row).collect()
}

fn collected(points: &[i64], cols: usize, first: &[u32], second: &[u32]) -> i64 {
    let mut left = points.to_vec();
    cells_on(first, cols).into_iter().for_each(|cell| left[cell] = 0);
    cells_on(second, cols).into_iter().map(|cell| left[cell]).sum()
}

fn random_points(random: &mut StdRng, cells: usize) -> Vec<i64> {
    let most = [1, 3, 100, (1 << 62) / (cells as i64 + 1)][random.random_range(0..4)];
    let density = [0.2, 0.6, 1.0][random.random_range(0..3)];
    (0..cells).map(|_| random.random_range(0..=most) * random.random_bool(density) as i64).collect()
}

#[test]
fn play_equals_trying_every_pair_of_paths() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..600 {
        let (rows, cols) = (random.random_range(1..=7), random.random_range(1..=7));
        if rows + cols > 10 {
            continue;
        }
        let points = random_points(&mut random, rows * cols);
        let play = play(Grid::new(rows, cols, points.clone()).unwrap()).unwrap();
        let paths = paths(rows, cols);
        let replies = |first| {
            paths.iter().map(|second| collected(&points, cols, first, second)).collect::<Vec<_>>()
        };
        let values: Vec<_> =
            paths.iter().map(|first| *replies(first).iter().max().unwrap()).collect();
        let best = *values.iter().min().unwrap();

        let case = format!("{rows} x {cols}: {points:?}");
        let number = |path| paths.iter().position(|other| other == path).expect(&case);
        let (first, second) = (number(&play.first_robot), number(&play.second_robot));
        let replies = replies(&play.first_robot);
        assert_eq!([play.second_robot_points, values[first], replies[second]], [best; 3], "{case}");
        if rows == 2 {
            assert!(!values[..first].contains(&best), "first is not leftmost in {case}");
            assert!(!replies[..second].contains(&best), "second is not leftmost in {case}");
        }
    }
}

#[test]
fn pruning_loses_nothing_on_larger_grids() {
    let mut random = StdRng::seed_from_u64(2);
    for (rows, cols) in [(7, 7), (3, 40), (40, 3), (5, 11), (9, 6)].repeat(4) {
        let points = random_points(&mut random, rows * cols);
        let best_reply = |first: &Vec<u32>| {
            let mut left = points.clone();
            cells_on(first, cols).into_iter().for_each(|cell| left[cell] = 0);
            let mut scores = vec![0; cols + 1];
            for (cell, points) in left.iter().enumerate() {
                scores[cell % cols + 1] = points + scores[cell % cols].max(scores[cell % cols + 1]);
            }
            scores[cols]
        };
        let best = paths(rows, cols).iter().map(best_reply).min().unwrap();
        let play = play(Grid::new(rows, cols, points.clone()).unwrap()).unwrap();
        assert_eq!((play.second_robot_points, best_reply(&play.first_robot)), (best, best));
        assert_eq!(collected(&points, cols, &play.first_robot, &play.second_robot), best);
    }
}

#[test]
fn long_lanes_match_prefix_sums_in_every_form_and_on_their_side() {
    let mut random = StdRng::seed_from_u64(3);
    for (length, marks) in [(8192, 3), (8193, 9000), (16_384, 2), (30_000, 5), (600_000, 12)] {
        let mut points = vec![0_i64; 2 * length];
        (0..marks)
            .for_each(|_| points[random.random_range(0..2 * length)] = random.random_range(1..4));
        let (top, bottom) = points.split_at(length);
        let (mut ahead, mut behind, mut best) = (top.iter().sum::<i64>(), 0, (i64::MAX, 0));
        for col in 0..length {
            ahead -= top[col];
            best = best.min((ahead.max(behind), col as u32));
            behind += bottom[col];
        }
        let turned: Vec<_> = top.iter().zip(bottom).flat_map(|(&a, &b)| [a, b]).collect();
        for (rows, cols, points) in [(2, length, &points), (length, 2, &turned)] {
            let listed = points.iter().enumerate().filter(|cell| *cell.1 > 0);
            let listed = listed.map(|(at, &n)| (Position::new(at / cols, at % cols), n as f64));
            let grids = [
                Grid::new(rows, cols, points.iter().map(|&n| n as u32).collect()),
                Grid::new(rows, cols, points.iter().map(|&n| n as f32).collect()),
                Grid::sparse(rows, cols, 0.0, listed),
            ];
            let [play, others @ ..] = grids.map(|grid| play(grid.unwrap()).unwrap());
            assert!(others.iter().all(|other| *other == play));
            assert_eq!(play.second_robot_points, best.0);
            assert_eq!(collected(points, cols, &play.first_robot, &play.second_robot), best.0);
            let in_first_column = play.first_robot.iter().filter(|&&col| col == 0).count() as u32;
            assert_eq!(if rows == 2 { play.first_robot[0] } else { in_first_column }, best.1);
        }
    }
}

#[test]
fn bits_are_points() {
    let bits = Grid::packed(2, 3, CellType::Bit, vec![0b0111_1111, 0b1100_0000].into()).unwrap();
    assert_eq!(play(bits), play(Grid::new(2, 3, vec![0, 1, 1, 1, 1, 0]).unwrap()));
}

#[test]
fn a_sparse_game_is_never_expanded() {
    assert_eq!(play(filled(2, 1 << 30, 1.0)).unwrap().second_robot_points, 1 << 29);
}

#[test]
fn the_default_limit_admits_the_promised_shapes() {
    for (rows, cols) in [(16, 16), (6, 100), (100, 6), (3, 5000), (5000, 3)] {
        assert_eq!(play(filled(rows, cols, 0.0)).unwrap().second_robot_points, 0);
    }
}

#[test]
fn a_small_request_cannot_buy_a_long_search_or_long_paths() {
    for (rows, cols) in [(17, 17), (200, 200), (3, 1 << 30), (1 << 30, 2), (1 << 30, 1)] {
        let error = play(filled(rows, cols, 1.0)).unwrap_err();
        assert!(matches!(error, Error::TooLarge { limit: Limit::GameSteps, .. }), "{error}");
    }
    let mut request = Request::new(filled(1 << 30, 1 << 30, 0.0));
    request.limits.game_steps = u64::MAX;
    assert!(matches!(game::solve(request, &Control::new()), Err(Error::TooLarge { .. })));
}

#[test]
fn the_first_bad_cell_is_named() {
    let mut points = vec![1_i32; 2_000_000];
    (points[400_000], points[999_999]) = (-4, -5);
    let error = play(Grid::new(2, 1_000_000, points).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "points at row 0, column 400000 is -4; counts start at 0");
    let error = play(filled(3, 3, 0.5)).unwrap_err();
    assert_eq!(error.to_string(), "points at row 0, column 0 is 0.5; counts are whole numbers");
}

#[test]
fn points_must_total_less_than_two_to_the_62() {
    for (rows, cols) in [(1, 12), (2, 6), (6, 2), (3, 4)] {
        let with = |one, rest| {
            let mut points = vec![rest; 12];
            points[5] = one;
            play(Grid::new(rows, cols, points).unwrap())
        };
        assert!(with((1_i64 << 62) - 12, 1).is_ok());
        assert!(matches!(with((1 << 62) - 11, 1), Err(Error::OutOfRange(_))));
        assert!(matches!(with(i64::MAX, i64::MAX), Err(Error::OutOfRange(_))));
    }
}

#[test]
fn a_search_that_would_take_years_can_be_stopped() {
    let mut random = StdRng::seed_from_u64(4);
    let points = (0..900).map(|_| random.random_range(900..1000)).collect::<Vec<i32>>();
    let mut request = Request::new(Grid::new(30, 30, points).unwrap());
    request.limits.game_steps = u64::MAX;
    let control = Control::new();
    std::thread::scope(|scope| {
        let search = scope.spawn(|| game::solve(request, &control));
        std::thread::sleep(std::time::Duration::from_millis(50));
        control.stop();
        assert_eq!(search.join().unwrap(), Err(Error::Stopped));
    });
}
