//! PlayGridGame.

use prost::encoding::encoded_len_varint;
use tonic::Status;

use super::{context::Context, job::Job};
use crate::{
    Result,
    api::v1,
    grid::Shape,
    solver::{Control, game},
};

/// What a reply's encoding takes besides the columns of its paths.
const MAX_FRAMING: u64 = 64;

pub(crate) struct GameJob {
    problem: game::Problem,
    shape: Shape,
}

impl Job for GameJob {
    type Request = v1::PlayGridGameRequest;
    type Output = v1::PlayGridGameResponse;

    fn cells_to_check(message: &Self::Request, context: &Context) -> u64 {
        context.claimed_cells(message.points.as_ref())
    }

    fn check(message: Self::Request, context: &Context, control: &Control) -> Result<Self, Status> {
        let points = context.required("points", message.points)?;
        let shape = points.shape();
        let request = game::Request { points, limits: context.limits };
        Ok(Self { problem: game::Problem::check(request, control)?, shape })
    }

    fn shape(&self) -> Shape {
        self.shape
    }

    fn memory(&self) -> u64 {
        // Two paths, each with a column for every row.
        let encoding = 2 * self.shape.rows() * encoded_len_varint(self.shape.cols() as u64);
        self.problem.memory() + encoding as u64 + MAX_FRAMING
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
