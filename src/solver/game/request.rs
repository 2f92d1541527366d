//! What is asked, and what is answered.

use crate::{grid::Grid, solver::Limits};

/// The request's only grid, as errors name it.
pub(super) const FIELD: &str = "points";

/// A game to play.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The points in each cell: whole numbers from 0 up that total less than 2^62.
    pub points: Grid,
    /// Only [`Limits::game_steps`] applies.
    pub limits: Limits,
}

impl Request {
    /// The game on `points`, under the default limits.
    pub fn new(points: Grid) -> Self {
        Self { points, limits: Limits::default() }
    }
}

/// Perfect play. A path lists, for each row but the last, the column in which it steps down.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// What the second robot collects.
    pub second_robot_points: i64,
    /// A best path for the first robot; on two rows, the leftmost to step down.
    pub first_robot: Vec<u32>,
    /// The second robot's best reply; on two rows, the leftmost to step down.
    pub second_robot: Vec<u32>,
}
