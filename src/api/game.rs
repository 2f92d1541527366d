//! PlayGridGame.

use super::{Job, grid, v1};
use crate::{
    Result,
    grid::Shape,
    solver::{Control, Limits, game},
};

pub(crate) struct GameJob {
    problem: game::Problem,
    shape: Shape,
}

impl Job for GameJob {
    type Request = v1::PlayGridGameRequest;
    type Output = v1::PlayGridGameResponse;

    fn cells_to_check(message: &Self::Request) -> u64 {
        grid::claimed_cells(message.points.as_ref())
    }

    fn check(message: Self::Request, limits: Limits, control: &Control) -> Result<Self> {
        let points = grid::required("points", message.points)?;
        let shape = points.shape();
        Ok(Self {
            problem: game::Problem::check(game::Request { points, limits }, control)?,
            shape,
        })
    }

    fn shape(&self) -> Shape {
        self.shape
    }

    fn memory(&self) -> u64 {
        self.problem.memory()
    }

    fn is_tiny(&self) -> bool {
        self.problem.is_tiny()
    }

    fn run(self, control: &Control) -> Result<Self::Output> {
        let solution = self.problem.solve(control)?;
        // Columns are below 2^30, so they read the same when signed.
        let path = |down_at: Vec<u32>| Some(v1::RobotPath { down_at: bytemuck::cast_vec(down_at) });
        Ok(v1::PlayGridGameResponse {
            second_robot_points: Some(solution.second_robot_points),
            first_robot: path(solution.first_robot),
            second_robot: path(solution.second_robot),
        })
    }
}
