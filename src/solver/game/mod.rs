//! The grid game.
//!
//! Two robots go from the top left cell to the bottom right one, moving right or down. The first
//! empties the cells on its path so as to leave the second as little as it can; the second then
//! takes the best path that is left.
//!
//! A grid of at most two rows or two columns takes one pass. Any other takes a search over the
//! first robot's paths, whose worst case is known from the shape alone and is held to
//! [`Limits::game_steps`](super::Limits::game_steps).

mod diagonals;
mod lower_bounds;
mod narrow;
mod request;
mod search;

pub use request::{Request, Solution};

use self::{narrow::Narrow, search::Search};
use super::{Control, Limit};
use crate::Result;

/// The steps that each row is charged for its place in the two paths. It is far more than their
/// time, so that the limit bounds their memory too.
const STEPS_PER_ROW: u64 = 64;

/// A game of this many steps takes some tens of microseconds at most.
const TINY_STEPS: u64 = 1 << 12;

/// Plays the game perfectly.
///
/// ```
/// use gridsolve::{grid::Grid, solver::{Control, game}};
///
/// let points = Grid::new(2, 3, vec![2, 5, 4, 1, 5, 1])?;
/// let play = game::solve(game::Request::new(points), &Control::new())?;
/// assert_eq!((play.second_robot_points, play.first_robot), (4, vec![1]));
/// # Ok::<(), gridsolve::Error>(())
/// ```
pub fn solve(request: Request, control: &Control) -> Result<Solution> {
    Problem::check(request, control)?.solve(control)
}

/// A game that is valid and within its limit.
pub(crate) struct Problem {
    method: Method,
    rows: u64,
    steps: u64,
}

enum Method {
    Narrow(Narrow),
    Search(Search),
}

impl Problem {
    pub(crate) fn check(request: Request, control: &Control) -> Result<Self> {
        let Request { points, mut limits } = request;
        let shape = points.shape();
        let rows = shape.rows() as u64;
        let is_narrow = shape.rows().min(shape.cols()) <= 2;
        let work = if is_narrow { shape.cells() as u64 } else { Search::steps(shape) };
        let steps = work.saturating_add(rows * STEPS_PER_ROW);
        // A count that has saturated is past any limit.
        limits.game_steps = limits.game_steps.min(u64::MAX - 1);
        limits.check(Limit::GameSteps, steps)?;
        let method = if is_narrow {
            Method::Narrow(Narrow::check(points, control)?)
        } else {
            Method::Search(Search::check(points, control)?)
        };
        Ok(Self { method, rows, steps })
    }

    /// The most bytes that solving holds at once, the solution included.
    pub(crate) fn memory(&self) -> u64 {
        let paths = 2 * self.rows * size_of::<u32>() as u64;
        paths
            + match &self.method {
                Method::Narrow(narrow) => narrow.memory(),
                Method::Search(search) => search.memory(),
            }
    }

    /// Whether solving takes some tens of microseconds at most, on the calling thread.
    pub(crate) fn is_tiny(&self) -> bool {
        self.steps <= TINY_STEPS
    }

    pub(crate) fn solve(self, control: &Control) -> Result<Solution> {
        match self.method {
            Method::Narrow(narrow) => narrow.solve(control),
            Method::Search(search) => search.solve(control),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Grid;

    #[test]
    fn solving_stays_within_its_stated_memory() {
        let shapes = [
            (1, 1),
            (2, 3),
            (2, 20_000),
            (20_000, 2),
            (9000, 1),
            (3, 3),
            (3, 300),
            (90, 4),
            (10, 10),
        ];
        for (rows, cols) in shapes {
            let points = (0..rows * cols).map(|cell| 1000 + (cell * cell % 97) as i32).collect();
            let request = Request::new(Grid::new(rows, cols, points).unwrap());
            let control = Control::new();
            let problem = Problem::check(request, &control).unwrap();
            let stated = problem.memory();
            let used =
                allocation_counter::measure(|| drop(problem.solve(&control).unwrap())).bytes_max;
            assert!(used <= stated, "{rows} x {cols} took {used} bytes of {stated}");
        }
    }
}
