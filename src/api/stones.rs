//! SpreadStones.

use super::{Job, grid, v1};
use crate::{
    Result,
    grid::Shape,
    solver::{Control, Limits, stones},
};

pub(crate) struct StonesJob {
    problem: Box<stones::Problem>,
    shape: Shape,
    /// Whether `stones` came packed, as the potentials then go.
    packed: bool,
    /// The most that the response takes beside the solution.
    response_bytes: u64,
}

impl Job for StonesJob {
    type Request = v1::SpreadStonesRequest;
    type Output = v1::SpreadStonesResponse;

    fn cells_to_check(message: &Self::Request) -> u64 {
        grid::claimed_cells(message.stones.as_ref())
    }

    fn check(message: Self::Request, limits: Limits, control: &Control) -> Result<Self> {
        let packed = message.stones.as_ref().is_some_and(|stones| stones.packed.is_some());
        let request = stones::Request {
            stones: grid::required("stones", message.stones)?,
            target: grid::optional("target", message.target)?,
            at_least: grid::optional("at_least", message.at_least)?,
            at_most: grid::optional("at_most", message.at_most)?,
            obstacles: grid::optional("obstacles", message.obstacles)?,
            include_transfers: message.include_transfers,
            include_potentials: message.include_potentials,
            limits,
        };
        let shape = request.stones.shape();
        let cell_bytes = usize::from(request.include_transfers) * size_of::<v1::Transfer>()
            + usize::from(request.include_potentials && !packed) * size_of::<f64>();
        let response_bytes = shape.cells().saturating_mul(cell_bytes) as u64;
        Ok(Self {
            problem: Box::new(stones::Problem::check(request, control)?),
            shape,
            packed,
            response_bytes,
        })
    }

    fn shape(&self) -> Shape {
        self.shape
    }

    fn memory(&self) -> u64 {
        self.problem.memory().saturating_add(self.response_bytes)
    }

    fn is_tiny(&self) -> bool {
        self.problem.is_tiny()
    }

    fn run(self, control: &Control) -> Result<Self::Output> {
        let solution = self.problem.solve(control)?;
        let transfers = solution.transfers.into_iter().map(|transfer| v1::Transfer {
            source: Some(transfer.source.into()),
            destination: Some(transfer.destination.into()),
            stones: transfer.stones,
            steps: transfer.steps as i32,
        });
        Ok(v1::SpreadStonesResponse {
            total_moves: Some(solution.total_moves),
            transfers: transfers.collect(),
            potentials: solution.potentials.map(|potentials| grid::answer(potentials, self.packed)),
        })
    }
}
