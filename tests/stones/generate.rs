//! Seeded requests of every kind.

use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

use crate::case::Case;

/// A way to say what is wanted.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Goal {
    OneEach,
    Target,
    AtLeast,
    AtMost,
    Between,
}

pub(crate) const GOALS: [Goal; 5] =
    [Goal::OneEach, Goal::Target, Goal::AtLeast, Goal::AtMost, Goal::Between];

/// A request that has a plan: it draws a legal end, and then scatters each region's stones.
pub(crate) fn solvable(
    random: &mut StdRng,
    (rows, cols): (usize, usize),
    obstacles: Option<Vec<i64>>,
    goal: Goal,
) -> Case {
    let cells = rows * cols;
    let mut case = Case { obstacles, ..Case::new(cols, &vec![0; cells]) };
    let most = *[1, 4, 1000, (1 << 60) / (cells * cells) as i64].choose(random).unwrap();
    let density = *[0.1, 0.5, 1.0].choose(random).unwrap();
    let draw =
        |random: &mut StdRng| random.random_range(0..=most) * random.random_bool(density) as i64;
    let end: Vec<_> = (0..cells)
        .map(|cell| {
            case.is_open(cell) as i64 * if let Goal::OneEach = goal { 1 } else { draw(random) }
        })
        .collect();

    let mut is_seen = vec![false; cells];
    for start in 0..cells {
        let (mut region, mut stack) = (Vec::new(), vec![start]);
        while let Some(cell) = stack.pop() {
            if !std::mem::replace(&mut is_seen[cell], true) {
                region.push(cell);
                stack.extend(case.neighbours(cell));
            }
        }
        let share = *[1, 1, 3, 50].choose(random).unwrap();
        let heaps = &region[..region.len().div_ceil(share)];
        for &cell in &region {
            case.stones[*heaps.choose(random).unwrap()] += end[cell];
        }
    }

    let tightness = *[1, 2, 20].choose(random).unwrap();
    if let Goal::AtLeast | Goal::Between = goal {
        case.at_least =
            Some(end.iter().map(|end| (end - draw(random) / tightness).max(0)).collect());
    }
    if let Goal::AtMost | Goal::Between = goal {
        case.at_most = Some(end.iter().map(|end| end + draw(random) / tightness).collect());
    }
    case.target = matches!(goal, Goal::Target).then_some(end);
    case
}

/// No obstacles, or a few, or enough to cut the grid into regions.
pub(crate) fn scattered_obstacles(random: &mut StdRng, cells: usize) -> Option<Vec<i64>> {
    let share = (*[None, None, Some(0.1), Some(0.3), Some(0.5)].choose(random).unwrap())?;
    Some((0..cells).map(|_| random.random_bool(share) as i64).collect())
}

/// A maze with an odd `side` and winding corridors, in which a share `gaps` of walls is missing.
pub(crate) fn maze(random: &mut StdRng, side: usize, gaps: f64) -> Vec<i64> {
    let mut walls = vec![1; side * side];
    let mut trail = vec![(0_usize, 0_usize)];
    while let Some(&(row, col)) = trail.last() {
        walls[row * side + col] = 0;
        let mut ways = vec![
            (row.wrapping_sub(2), col),
            (row + 2, col),
            (row, col.wrapping_sub(2)),
            (row, col + 2),
        ];
        ways.retain(|&(row, col)| row < side && col < side && walls[row * side + col] == 1);
        if let Some(&next) = ways.choose(random) {
            walls[(row + next.0) / 2 * side + (col + next.1) / 2] = 0;
            trail.push(next);
        } else {
            trail.pop();
        }
    }
    walls.into_iter().map(|wall| wall * !random.random_bool(gaps) as i64).collect()
}
