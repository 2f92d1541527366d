//! The game on three or more rows and columns: branch and bound over the first robot's paths.
//!
//! After the same number of steps both robots stand on the same anti-diagonal, so the second
//! loses a cell's points exactly when the two meet there. The search extends the first robot's
//! path a step at a time, and carries the second's best score for each cell of the diagonal.
//!
//! The bound comes from an easier game, in which the first robot sees each step of the second
//! before it takes its own. It can only do better there, so that game's value is never too high.
//! Once the first robot reaches the last row or column it has no choice left and the bound is
//! exact, so the search has one leaf for each path and one fork fewer than that.
//!
//! A cell of a diagonal is named by its lane: its row, or its column if the grid is taller than
//! it is wide. A step either stays in its lane or moves to the next.

use std::ops::RangeInclusive;

use super::{FIELD, Solution};
use crate::{
    Result,
    grid::{Grid, Position, Shape},
    solver::{Control, counts},
};

/// The score in a lane that a diagonal does not have. Adding all the points leaves it negative,
/// and adding two of it does not wrap.
const OFF_GRID: i64 = -counts::TOTAL_LIMIT;

/// What a fork of the search costs beyond its one step for each lane.
const STEPS_PER_FORK: u64 = 8;

pub(super) struct Search {
    points: Grid,
    frame: Frame,
}

impl Search {
    /// The work if nothing is pruned, saturated.
    pub(super) fn steps(shape: Shape) -> u64 {
        let Frame { lanes, length, .. } = Frame::new(shape);
        let mut paths = 1_u128;
        for lane in 1..lanes as u128 {
            paths = paths * (length as u128 - 1 + lane) / lane;
            if paths > u64::MAX.into() {
                return u64::MAX;
            }
        }
        let bounds = ((lanes + length) * lanes * lanes) as u128;
        let steps = (paths + bounds) * u128::from(lanes as u64 + STEPS_PER_FORK);
        steps.try_into().unwrap_or(u64::MAX)
    }

    pub(super) fn check(points: Grid, control: &Control) -> Result<Self> {
        counts::total(&points, FIELD, control)?;
        Ok(Self { frame: Frame::new(points.shape()), points })
    }

    pub(super) fn memory(&self) -> u64 {
        let lanes = self.frame.lanes;
        // For each diagonal: bounds; points, scores and a block being read; forks and paths.
        (self.frame.diagonals() * (lanes * lanes + 3 * lanes + 8) * size_of::<i64>()) as u64
    }

    pub(super) fn solve(self, control: &Control) -> Result<Solution> {
        let game = Game::new(&self.points, self.frame, control)?;
        let first = game.best_path(control)?;
        let (second_robot_points, second) = game.best_reply(&first, control)?;
        Ok(Solution {
            second_robot_points,
            first_robot: self.frame.down_at(&first),
            second_robot: self.frame.down_at(&second),
        })
    }
}

/// The grid's shape in lanes and diagonals. A path is its lane on each diagonal.
#[derive(Clone, Copy)]
struct Frame {
    lanes: usize,
    length: usize,
    lanes_are_rows: bool,
}

impl Frame {
    fn new(shape: Shape) -> Self {
        let (rows, cols) = (shape.rows(), shape.cols());
        Self { lanes: rows.min(cols), length: rows.max(cols), lanes_are_rows: rows <= cols }
    }

    fn diagonals(self) -> usize {
        self.lanes + self.length - 1
    }

    fn lanes_on(self, diagonal: usize) -> RangeInclusive<usize> {
        diagonal.saturating_sub(self.length - 1)..=diagonal.min(self.lanes - 1)
    }

    /// The lanes that one step from `lane` can reach on `diagonal`.
    fn steps_onto(self, diagonal: usize, lane: usize) -> RangeInclusive<usize> {
        let (first, last) = self.lanes_on(diagonal).into_inner();
        first.max(lane)..=last.min(lane + 1)
    }

    fn down_at(self, path: &[usize]) -> Vec<u32> {
        let rows = if self.lanes_are_rows { self.lanes } else { self.length };
        let mut down_at = Vec::with_capacity(rows - 1);
        for (diagonal, step) in path.windows(2).enumerate() {
            if (step[0] != step[1]) == self.lanes_are_rows {
                down_at.push((diagonal - down_at.len()) as u32);
            }
        }
        down_at
    }
}

/// A step that the search has yet to try.
struct Branch {
    diagonal: usize,
    lane: usize,
    bound: i64,
}

struct Game {
    frame: Frame,
    /// By diagonal and lane.
    points: Vec<i64>,
    /// By diagonal, the first robot's lane and the second's: what the second robot collects after
    /// that diagonal in the easier game.
    bounds: Vec<i64>,
}

impl Game {
    fn new(grid: &Grid, frame: Frame, control: &Control) -> Result<Self> {
        let lanes = frame.lanes;
        let mut points = vec![0; frame.diagonals() * lanes];
        for block in counts::blocks(grid.shape().cells()) {
            control.check()?;
            let mut run = vec![0; block.len()];
            grid.read_counts(FIELD, block.start, &mut run)?;
            for (index, count) in block.zip(run) {
                let Position { row, col } = grid.shape().position(index);
                points[(row + col) * lanes + if frame.lanes_are_rows { row } else { col }] = count;
            }
        }

        let mut bounds = vec![0; frame.diagonals() * lanes * lanes];
        for next in (1..frame.diagonals()).rev() {
            control.check()?;
            let (before, after) = bounds.split_at_mut(next * lanes * lanes);
            let gain = |first: usize, second: usize| {
                let here = if first == second { 0 } else { points[next * lanes + second] };
                here + after[first * lanes + second]
            };
            for first in frame.lanes_on(next - 1) {
                let (stay, cross) = frame.steps_onto(next, first).into_inner();
                let answered = |second| gain(stay, second).min(gain(cross, second));
                for second in frame.lanes_on(next - 1) {
                    let (one, other) = frame.steps_onto(next, second).into_inner();
                    before[((next - 1) * lanes + first) * lanes + second] =
                        answered(one).max(answered(other));
                }
            }
        }
        Ok(Self { frame, points, bounds })
    }

    /// The second robot's scores, by diagonal and lane, with only the start filled in.
    fn start(&self) -> Vec<i64> {
        let mut scores = vec![0; self.points.len()];
        scores[1..self.frame.lanes].fill(OFF_GRID);
        scores
    }

    /// Fills in the scores on `diagonal`, as if the first robot took nothing there.
    #[inline]
    fn advance<'a>(&self, scores: &'a mut [i64], diagonal: usize) -> &'a mut [i64] {
        let lanes = self.frame.lanes;
        let (before, after) = scores[(diagonal - 1) * lanes..][..2 * lanes].split_at_mut(lanes);
        let points = &self.points[diagonal * lanes..][..lanes];
        let mut beside = OFF_GRID;
        for ((score, &behind), points) in after.iter_mut().zip(&*before).zip(points) {
            *score = behind.max(beside) + points;
            beside = behind;
        }
        after
    }

    /// Lets the first robot empty its cell on `diagonal`.
    #[inline]
    fn take(&self, scores: &mut [i64], diagonal: usize, lane: usize) {
        let cell = diagonal * self.frame.lanes + lane;
        scores[cell] -= self.points[cell];
    }

    /// The least that the second robot ends with if the first steps into `lane`, given the
    /// `scores` from [`Self::advance`].
    #[inline]
    fn bound(&self, scores: &mut [i64], diagonal: usize, lane: usize) -> i64 {
        let cell = diagonal * self.frame.lanes + lane;
        let bounds = &self.bounds[cell * self.frame.lanes..][..self.frame.lanes];
        scores[lane] -= self.points[cell];
        let bound =
            scores.iter().zip(bounds).fold(0, |most, (so_far, rest)| most.max(so_far + rest));
        scores[lane] += self.points[cell];
        bound
    }

    fn best_path(&self, control: &Control) -> Result<Vec<usize>> {
        let frame = self.frame;
        let mut scores = self.start();
        let mut path = vec![0; frame.diagonals()];
        let (mut best, mut best_path) = (i64::MAX, Vec::with_capacity(frame.diagonals()));
        // How much of `path` is the same as `best_path`, which saves copying it again.
        let mut shared = 0;
        let mut branches = Vec::with_capacity(frame.diagonals());
        branches.push(Branch { diagonal: 0, lane: 0, bound: 0 });
        while let Some(Branch { diagonal, lane, bound }) = branches.pop() {
            if bound >= best {
                continue;
            }
            control.check()?;
            path[diagonal] = lane;
            shared = shared.min(diagonal);
            if diagonal > 0 {
                self.advance(&mut scores, diagonal);
                self.take(&mut scores, diagonal, lane);
            }
            let diagonal = diagonal + 1;
            if frame.steps_onto(diagonal, lane) != (lane..=lane + 1) {
                best = bound;
                best_path.truncate(shared);
                best_path.extend_from_slice(&path[shared..diagonal]);
                shared = diagonal;
                continue;
            }
            let next = self.advance(&mut scores, diagonal);
            let [stay, cross] = [lane, lane + 1].map(|lane| Branch {
                diagonal,
                lane,
                bound: self.bound(next, diagonal, lane),
            });
            branches.extend(if stay.bound <= cross.bound { [cross, stay] } else { [stay, cross] });
        }
        for diagonal in best_path.len()..frame.diagonals() {
            best_path.push(*frame.steps_onto(diagonal, best_path[diagonal - 1]).start());
        }
        Ok(best_path)
    }

    /// The second robot's points and path against the path `first`.
    fn best_reply(&self, first: &[usize], control: &Control) -> Result<(i64, Vec<usize>)> {
        let lanes = self.frame.lanes;
        let mut scores = self.start();
        for (diagonal, &lane) in first.iter().enumerate().skip(1) {
            control.check()?;
            self.advance(&mut scores, diagonal);
            self.take(&mut scores, diagonal, lane);
        }
        let mut path = vec![lanes - 1; first.len()];
        for (diagonal, scores) in scores.chunks_exact(lanes).enumerate().rev().skip(1) {
            let lane = path[diagonal + 1];
            let is_on = self.frame.lanes_on(diagonal).contains(&lane);
            let crossed = !is_on || (lane > 0 && scores[lane - 1] > scores[lane]);
            path[diagonal] = lane - usize::from(crossed);
        }
        Ok((scores[scores.len() - 1], path))
    }
}
