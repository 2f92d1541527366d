//! The game on three or more rows and columns: branch and bound over the first robot's paths.
//!
//! After the same number of steps both robots stand on the same anti-diagonal, so the second
//! loses a cell's points exactly when the two meet there. The search extends the first robot's
//! path a step at a time, and carries the second's best score for each cell of the diagonal.
//!
//! A branch ends where the [`LowerBounds`] are exact, which they are at the latest in the last row or
//! column. So even with no pruning there are fewer forks than paths.

use super::{
    diagonals::Layout,
    lower_bounds::LowerBounds,
    request::{FIELD, Solution},
};
use crate::{
    Result,
    grid::{Grid, Shape},
    solver::{Control, counts},
};

/// The score at an offset that cannot be reached yet. Adding all the points leaves it negative.
const OFF_GRID: i64 = -counts::TOTAL_LIMIT;

/// What a fork or a vector of bounds costs beyond its one step for each offset.
const OVERHEAD_STEPS: u64 = 8;

pub(super) struct Search {
    points: Grid,
    layout: Layout,
}

impl Search {
    /// The work if nothing is pruned, saturated: a fork for each path, and the bounds.
    pub(super) fn steps(shape: Shape) -> u64 {
        let layout = Layout::new(shape);
        let forks = layout.paths().saturating_add((layout.slots() as u64).saturating_mul(4));
        forks.saturating_mul(layout.width as u64 + OVERHEAD_STEPS)
    }

    pub(super) fn check(points: Grid, control: &Control) -> Result<Self> {
        counts::total(&points, FIELD, control)?;
        Ok(Self { layout: Layout::new(points.shape()), points })
    }

    pub(super) fn memory(&self) -> u64 {
        // Points and scores, and for each diagonal a branch and a place in each of three paths.
        let words = 2 * self.layout.slots() + 6 * self.layout.diagonals();
        (words * size_of::<i64>()) as u64 + LowerBounds::memory(self.layout)
    }

    pub(super) fn solve(self, control: &Control) -> Result<Solution> {
        let Self { points, layout } = self;
        let points = layout.read(&points, control)?;
        let bounds = LowerBounds::new(layout, &points, control)?;
        let mut scores = vec![0; layout.slots()];
        scores[1..layout.width].fill(OFF_GRID);
        let mut game = Game { layout, points, bounds, scores, control };

        let opening = game.best_opening()?;
        let first = game.play_out(opening)?;
        let second = game.best_reply()?;
        Ok(Solution {
            second_robot_points: game.scores[layout.slots() - 1],
            first_robot: layout.down_at(&first),
            second_robot: layout.down_at(&second),
        })
    }
}

/// A step of the first robot, and the least that the second can end with after it.
#[derive(Clone, Copy)]
struct Branch {
    diagonal: usize,
    offset: usize,
    bound: i64,
}

struct Game<'a> {
    layout: Layout,
    /// By diagonal and offset.
    points: Vec<i64>,
    bounds: LowerBounds,
    /// By diagonal and offset: the second robot's best against the first's path so far.
    scores: Vec<i64>,
    control: &'a Control,
}

impl Game<'_> {
    /// Fills in the scores on `diagonal`, as if the first robot took nothing there.
    #[inline]
    fn advance(&mut self, diagonal: usize) {
        let width = self.layout.width;
        let (before, after) =
            self.scores[(diagonal - 1) * width..][..2 * width].split_at_mut(width);
        let points = &self.points[diagonal * width..][..width];
        let mut beside = OFF_GRID;
        for ((score, &behind), points) in after.iter_mut().zip(&*before).zip(points) {
            *score = behind.max(beside) + points;
            beside = behind;
        }
    }

    /// Fills in the scores on `diagonal`, with the first robot at `offset`.
    #[inline]
    fn step(&mut self, diagonal: usize, offset: usize) {
        self.advance(diagonal);
        let slot = diagonal * self.layout.width + offset;
        self.scores[slot] -= self.points[slot];
    }

    /// The first robot's steps from `offset` onto `diagonal`, the more promising last.
    #[inline]
    fn fork(&mut self, diagonal: usize, offset: usize, cutoff: i64) -> [Branch; 2] {
        self.advance(diagonal);
        let start = diagonal * self.layout.width;
        let scores = &mut self.scores[start..][..self.layout.width];
        let [stay, cross] = self.layout.steps_onto(diagonal, offset).map(|offset| {
            scores[offset] -= self.points[start + offset];
            let bound = self.bounds.bound(scores, start + offset, cutoff);
            scores[offset] += self.points[start + offset];
            Branch { diagonal, offset, bound }
        });
        if stay.bound <= cross.bound { [cross, stay] } else { [stay, cross] }
    }

    /// A best path for the first robot, as far as a cell where the bound is exact.
    fn best_opening(&mut self) -> Result<Vec<usize>> {
        let diagonals = self.layout.diagonals();
        let mut path = vec![0; diagonals];
        let (mut best, mut best_path) = (i64::MAX, Vec::with_capacity(diagonals));
        // How much of `path` is the same as `best_path`, which saves copying it again.
        let mut shared = 0;
        let mut branches = Vec::with_capacity(diagonals);
        branches.push(Branch { diagonal: 0, offset: 0, bound: 0 });
        while let Some(Branch { diagonal, offset, bound }) = branches.pop() {
            if bound >= best {
                continue;
            }
            self.control.check()?;
            path[diagonal] = offset;
            shared = shared.min(diagonal);
            if self.bounds.is_exact(diagonal * self.layout.width + offset) {
                best_path.truncate(shared);
                best_path.extend_from_slice(&path[shared..=diagonal]);
                (best, shared) = (bound, diagonal + 1);
                continue;
            }
            if diagonal > 0 {
                self.step(diagonal, offset);
            }
            branches.extend(self.fork(diagonal + 1, offset, best));
        }
        Ok(best_path)
    }

    /// Completes the first robot's `path`, and leaves the scores against it.
    fn play_out(&mut self, mut path: Vec<usize>) -> Result<Vec<usize>> {
        for diagonal in 1..self.layout.diagonals() {
            self.control.check()?;
            if diagonal == path.len() {
                let [_, best] = self.fork(diagonal, path[diagonal - 1], i64::MAX);
                path.push(best.offset);
            }
            self.step(diagonal, path[diagonal]);
        }
        Ok(path)
    }

    /// The second robot's path, traced back through the scores.
    fn best_reply(&self) -> Result<Vec<usize>> {
        let width = self.layout.width;
        let mut path = vec![width - 1; self.layout.diagonals()];
        for (diagonal, scores) in self.scores.chunks_exact(width).enumerate().rev().skip(1) {
            self.control.check()?;
            let offset = path[diagonal + 1];
            let is_on = self.layout.offsets_on(diagonal).contains(&offset);
            let crossed = !is_on || (offset > 0 && scores[offset - 1] > scores[offset]);
            path[diagonal] = offset - usize::from(crossed);
        }
        Ok(path)
    }
}
