//! Seeded requests with every option. Small whole numbers make many ties.

use gridsolve::solver::{CellSize, Metric, stones::Masses};
use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

use super::case::Priced;
use crate::{
    case::Case,
    generate::{GOALS, Goal},
};

const NONE: f64 = f64::INFINITY;

fn pick<T: Copy>(random: &mut StdRng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

/// A request that may have no plan, if it has regions or lacks a price.
pub(crate) fn any(random: &mut StdRng, (rows, cols): (usize, usize)) -> Priced {
    let cells = rows * cols;
    let metrics = [
        Metric::Manhattan,
        Metric::Chessboard,
        Metric::Octile,
        Metric::Euclidean,
        Metric::Euclidean,
    ];
    let metric = pick(random, &metrics);
    let is_straight = metric == Metric::Euclidean && random.random_bool(0.6);
    let mut case =
        Priced { metric, squared: is_straight && random.random(), unit: 1.0, ..Priced::default() };
    let width = pick(random, &[1.0, 1.0, 0.3, 30.0]);
    let height =
        if metric == Metric::Chessboard { width } else { pick(random, &[width, width, 2.5]) };
    case.cell_size = Some(CellSize { width, height });

    let goal = pick(random, &[&GOALS[..], &[Goal::Target; 3]].concat());
    case.masses = pick(random, &[Masses::Counts, Masses::Amounts, Masses::Shares]);
    if case.masses == Masses::Shares && !matches!(goal, Goal::Target) {
        case.masses = Masses::Amounts;
    }
    if case.masses != Masses::Counts && !matches!(goal, Goal::OneEach) {
        case.unit = pick(random, &[1.0, 0.125, 0.1, 1e-300, 1e300]);
    }
    // Where sums round, a vast price would be paid on what is rounded.
    let vast = if [1.0, 0.125].contains(&case.unit) { 1e15 } else { 40.0 };
    let draw = |random: &mut StdRng, palettes: &[&[f64]]| {
        let palette = pick(random, palettes);
        let value =
            |_| pick(random, palette).abs() * if palette[0] < 0.0 { random.random() } else { 1.0 };
        (0..cells).map(value).collect::<Vec<f64>>()
    };
    if !is_straight && random.random_bool(0.5) {
        let palettes: [&[f64]; 4] =
            [&[1.0, 2.0], &[-9.0], &[0.0, 0.0, 1.0, 3.0, NONE], &[1e-3, 1.0, 1.0, 1.0, vast]];
        case.costs = Some(draw(random, &palettes));
    }
    let rare = [NONE, NONE, NONE, NONE, NONE, 0.0, 2.0];
    let palettes: [&[f64]; 7] =
        [&[0.0], &[1.0], &[vast], &[-5.0], &[0.0, 1.0, vast], &rare, &[NONE]];
    case.add_prices = random.random_bool(0.4).then(|| draw(random, &palettes));
    case.remove_prices = random.random_bool(0.4).then(|| draw(random, &palettes));

    case.counts = Case::new(cols, &vec![0; cells]);
    if !is_straight && random.random_bool(0.4) {
        let share = pick(random, &[0.1, 0.4]);
        case.counts.obstacles =
            Some((0..cells).map(|_| random.random_bool(share).into()).collect());
    }
    fill(random, &mut case, goal);
    case
}

/// Draws a legal end, scatters its stones, and then spoils the totals if prices may make up for that.
fn fill(random: &mut StdRng, case: &mut Priced, goal: Goal) {
    let cells = case.cells();
    let open: Vec<_> = (0..cells).filter(|&cell| case.is_open(cell)).collect();
    let (most, density) = (pick(random, &[1, 3, 50]), pick(random, &[0.2, 0.6, 1.0]));
    let draw = |random: &mut StdRng| {
        random.random_range(0..=most) * i64::from(random.random_bool(density))
    };
    let (mut end, mut stones) = (vec![0; cells], vec![0; cells]);
    let has_prices = case.add_prices.is_some() || case.remove_prices.is_some();
    let is_spoilt = (has_prices || case.masses == Masses::Shares) && random.random();
    let stays = pick(random, &[0.0, 0.0, 0.8]);
    for &cell in &open {
        end[cell] = if let Goal::OneEach = goal { 1 } else { draw(random) };
        let from = if random.random_bool(stays) { cell } else { pick(random, &open) };
        stones[from] += if is_spoilt { draw(random) } else { end[cell] };
    }
    if case.masses == Masses::Shares && [&end, &stones].iter().any(|g| g.iter().all(|&n| n == 0)) {
        case.masses = Masses::Amounts;
    }
    let counts = &mut case.counts;
    if let Goal::AtLeast | Goal::Between = goal {
        counts.at_least = Some(end.iter().map(|end| (end - draw(random) / 2).max(0)).collect());
    }
    if let Goal::AtMost | Goal::Between = goal {
        counts.at_most = Some(end.iter().map(|end| end + draw(random) / 2).collect());
    }
    (counts.stones, counts.target) = (stones, matches!(goal, Goal::Target).then_some(end));
}
