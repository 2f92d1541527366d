//! SpreadStones.

use super::{Context, Job, current, grid};
use crate::{
    Result,
    grid::Shape,
    solver::{Control, stones},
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
    type Request = current::SpreadStonesRequest;
    type Output = current::SpreadStonesResponse;

    fn cells_to_check(message: &Self::Request, context: &Context) -> u64 {
        context.claimed_cells(message.stones.as_ref())
    }

    fn check(message: Self::Request, context: &Context, control: &Control) -> Result<Self> {
        super::context::refuse_unbuilt(&[
            ("masses", message.masses > 1 || message.masses < 0),
            ("metric", message.metric > 1 || message.metric < 0),
            ("squared", message.squared),
            ("cell_size", message.cell_size.is_some()),
            ("costs", message.costs.is_some()),
            ("add_prices", message.add_prices.is_some()),
            ("remove_prices", message.remove_prices.is_some()),
            ("batch", message.batch.is_some()),
            ("transfers_as_columns", message.transfers_as_columns),
        ])?;
        let is_packed = |stones: &current::Grid| stones.packed.is_some() || !stones.name.is_empty();
        let packed = message.stones.as_ref().is_some_and(is_packed);
        let request = stones::Request {
            stones: context.required("stones", message.stones)?,
            target: context.optional("target", message.target)?,
            at_least: context.optional("at_least", message.at_least)?,
            at_most: context.optional("at_most", message.at_most)?,
            obstacles: context.optional("obstacles", message.obstacles)?,
            include_transfers: message.include_transfers,
            include_potentials: message.include_potentials,
            limits: context.limits,
        };
        let shape = request.stones.shape();
        let cell_bytes = usize::from(request.include_transfers) * size_of::<current::Transfer>()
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
        let transfers = solution.transfers.into_iter().map(|transfer| current::Transfer {
            source: Some(transfer.source.into()),
            destination: Some(transfer.destination.into()),
            stones: transfer.stones,
            steps: transfer.steps as i32,
            ..Default::default()
        });
        Ok(current::SpreadStonesResponse {
            total_moves: Some(solution.total_moves),
            transfers: transfers.collect(),
            potentials: solution.potentials.map(|potentials| grid::answer(potentials, self.packed)),
            ..Default::default()
        })
    }
}
