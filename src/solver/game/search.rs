//! The game on three or more rows and columns: branch and bound over the first robot's paths.
//!
//! After the same number of steps both robots stand on the same anti-diagonal, so the second
//! loses a cell's points exactly when the two meet there. The search extends the first robot's
//! path a step at a time, and carries the second's best score for each cell of the diagonal.
//!
//! A branch ends where the [`Outlook`] is exact, which it is at the latest in the last row or
//! column. So even with no pruning there are fewer forks than paths.

use super::{FIELD, Solution, frame::Frame, outlook::Outlook};
use crate::{
    Result,
    grid::{Grid, Shape},
    solver::{Control, counts},
};

/// The score in a lane that cannot be reached yet. Adding all the points leaves it negative.
const OFF_GRID: i64 = -counts::TOTAL_LIMIT;

/// What a fork or a prospect costs beyond its one step for each lane.
const OVERHEAD_STEPS: u64 = 8;

pub(super) struct Search {
    points: Grid,
    frame: Frame,
}

impl Search {
    /// The work if nothing is pruned, saturated: a fork for each path, and the outlook.
    pub(super) fn steps(shape: Shape) -> u64 {
        let frame = Frame::new(shape);
        let forks = frame.paths().saturating_add((frame.slots() as u64).saturating_mul(4));
        forks.saturating_mul(frame.lanes as u64 + OVERHEAD_STEPS)
    }

    pub(super) fn check(points: Grid, control: &Control) -> Result<Self> {
        counts::total(&points, FIELD, control)?;
        Ok(Self { frame: Frame::new(points.shape()), points })
    }

    pub(super) fn memory(&self) -> u64 {
        // Points and scores, and for each diagonal a branch and a place in each of three paths.
        let words = 2 * self.frame.slots() + 6 * self.frame.diagonals();
        (words * size_of::<i64>()) as u64 + Outlook::memory(self.frame)
    }

    pub(super) fn solve(self, control: &Control) -> Result<Solution> {
        let Self { points, frame } = self;
        let points = frame.read(&points, control)?;
        let outlook = Outlook::new(frame, &points, control)?;
        let mut scores = vec![0; frame.slots()];
        scores[1..frame.lanes].fill(OFF_GRID);
        let mut game = Game { frame, points, outlook, scores, control };

        let opening = game.best_opening()?;
        let first = game.play_out(opening)?;
        let second = game.best_reply()?;
        Ok(Solution {
            second_robot_points: game.scores[frame.slots() - 1],
            first_robot: frame.down_at(&first),
            second_robot: frame.down_at(&second),
        })
    }
}

/// A step of the first robot, and the least that the second can end with after it.
#[derive(Clone, Copy)]
struct Branch {
    diagonal: usize,
    lane: usize,
    bound: i64,
}

struct Game<'a> {
    frame: Frame,
    /// By diagonal and lane.
    points: Vec<i64>,
    outlook: Outlook,
    /// By diagonal and lane: the second robot's best against the first's path so far.
    scores: Vec<i64>,
    control: &'a Control,
}

impl Game<'_> {
    /// Fills in the scores on `diagonal`, as if the first robot took nothing there.
    #[inline]
    fn advance(&mut self, diagonal: usize) {
        let lanes = self.frame.lanes;
        let (before, after) =
            self.scores[(diagonal - 1) * lanes..][..2 * lanes].split_at_mut(lanes);
        let points = &self.points[diagonal * lanes..][..lanes];
        let mut beside = OFF_GRID;
        for ((score, &behind), points) in after.iter_mut().zip(&*before).zip(points) {
            *score = behind.max(beside) + points;
            beside = behind;
        }
    }

    /// Fills in the scores on `diagonal`, with the first robot in `lane`.
    #[inline]
    fn step(&mut self, diagonal: usize, lane: usize) {
        self.advance(diagonal);
        let slot = diagonal * self.frame.lanes + lane;
        self.scores[slot] -= self.points[slot];
    }

    /// The first robot's steps from `lane` onto `diagonal`, the more promising last.
    #[inline]
    fn fork(&mut self, diagonal: usize, lane: usize, cutoff: i64) -> [Branch; 2] {
        self.advance(diagonal);
        let start = diagonal * self.frame.lanes;
        let scores = &mut self.scores[start..][..self.frame.lanes];
        let [stay, cross] = self.frame.steps_onto(diagonal, lane).map(|lane| {
            scores[lane] -= self.points[start + lane];
            let bound = self.outlook.bound(scores, start + lane, cutoff);
            scores[lane] += self.points[start + lane];
            Branch { diagonal, lane, bound }
        });
        if stay.bound <= cross.bound { [cross, stay] } else { [stay, cross] }
    }

    /// A best path for the first robot, as far as a cell where the outlook is exact.
    fn best_opening(&mut self) -> Result<Vec<usize>> {
        let diagonals = self.frame.diagonals();
        let mut path = vec![0; diagonals];
        let (mut best, mut best_path) = (i64::MAX, Vec::with_capacity(diagonals));
        // How much of `path` is the same as `best_path`, which saves copying it again.
        let mut shared = 0;
        let mut branches = Vec::with_capacity(diagonals);
        branches.push(Branch { diagonal: 0, lane: 0, bound: 0 });
        while let Some(Branch { diagonal, lane, bound }) = branches.pop() {
            if bound >= best {
                continue;
            }
            self.control.check()?;
            path[diagonal] = lane;
            shared = shared.min(diagonal);
            if self.outlook.is_exact(diagonal * self.frame.lanes + lane) {
                best_path.truncate(shared);
                best_path.extend_from_slice(&path[shared..=diagonal]);
                (best, shared) = (bound, diagonal + 1);
                continue;
            }
            if diagonal > 0 {
                self.step(diagonal, lane);
            }
            branches.extend(self.fork(diagonal + 1, lane, best));
        }
        Ok(best_path)
    }

    /// Completes the first robot's `path`, and leaves the scores against it.
    fn play_out(&mut self, mut path: Vec<usize>) -> Result<Vec<usize>> {
        for diagonal in 1..self.frame.diagonals() {
            self.control.check()?;
            if diagonal == path.len() {
                let [_, best] = self.fork(diagonal, path[diagonal - 1], i64::MAX);
                path.push(best.lane);
            }
            self.step(diagonal, path[diagonal]);
        }
        Ok(path)
    }

    /// The second robot's path, traced back through the scores.
    fn best_reply(&self) -> Result<Vec<usize>> {
        let lanes = self.frame.lanes;
        let mut path = vec![lanes - 1; self.frame.diagonals()];
        for (diagonal, scores) in self.scores.chunks_exact(lanes).enumerate().rev().skip(1) {
            self.control.check()?;
            let lane = path[diagonal + 1];
            let is_on = self.frame.lanes_on(diagonal).contains(&lane);
            let crossed = !is_on || (lane > 0 && scores[lane - 1] > scores[lane]);
            path[diagonal] = lane - usize::from(crossed);
        }
        Ok(path)
    }
}
