//! The solver's service: each method checks its request, reserves what solving takes, and solves.

pub(super) mod coverage;

use std::sync::Arc;

use prost::Message;
use tonic::{Request, Response, Status};

pub(crate) use stub::solver_service_server::{SERVICE_NAME, SolverService, SolverServiceServer};

use super::{
    call::{CALL_OVERHEAD, Call, IN_PLACE_BYTES},
    wire::{HEAVY_BYTES, oversize},
};
use crate::api::{
    jobs::{GameJob, Job, StonesJob},
    v1,
};

#[allow(unreachable_pub, clippy::all)]
mod stub {
    include!(concat!(env!("OUT_DIR"), "/server/gridsolve.v1.rs"));
}

/// Longer responses are not compressed, since nothing can stop tonic once it has begun.
const MAX_COMPRESSED: u64 = 8 << 20;

pub(crate) struct Solver;

#[tonic::async_trait]
impl SolverService for Solver {
    type ComputeCoverageStream = coverage::Events;

    async fn spread_stones(
        &self,
        request: Request<Box<v1::SpreadStonesRequest>>,
    ) -> Result<Response<Box<v1::SpreadStonesResponse>>, Status> {
        unary::<StonesJob>(open(request)?).await
    }

    async fn compute_coverage(
        &self,
        request: Request<Box<v1::ComputeCoverageRequest>>,
    ) -> Result<Response<coverage::Events>, Status> {
        coverage::stream(open(request)?).await.map(Response::new)
    }

    async fn play_grid_game(
        &self,
        request: Request<Box<v1::PlayGridGameRequest>>,
    ) -> Result<Response<Box<v1::PlayGridGameResponse>>, Status> {
        unary::<GameJob>(open(request)?).await
    }
}

/// The call and its message.
pub(crate) fn open<M>(request: Request<M>) -> Result<(Arc<Call>, M), Status> {
    Ok((Call::of(request.extensions())?, request.into_inner()))
}

pub(crate) async fn unary<J: Job<Output: Message>>(
    (call, request): (Arc<Call>, Box<J::Request>),
) -> Result<Response<Box<J::Output>>, Status> {
    let job = call.check::<J>(request).await?;
    let (settings, cells) = (&call.resources.settings, job.cells());
    // The job's memory covers the reply and its encoding, but not a compressed copy of that.
    let room = call.resources.budget.largest().saturating_sub(call.reservation.held());
    let copy = if settings.compress_replies { job.memory().min(MAX_COMPRESSED) } else { 0 };
    let copy = copy.min(room.saturating_sub(job.memory()));
    let memory = job.memory().saturating_add(copy);
    call.reserve(call.reservation.held().saturating_add(memory)).await?;
    call.reservation.settle();

    let turn = call.turn(job.is_tiny()).await?;
    let solve =
        |control: &_| job.run(control).map(|reply| (reply.encoded_len() as u64, Box::new(reply)));
    let (len, reply) = call.solve(turn, solve).await??;
    if len > settings.max_response_size {
        let limit = settings.max_response_size;
        return Err(oversize("the response is", len, limit, "--max-response-size"));
    }
    call.work().cells_solved = cells;

    // The request is gone. Giving memory back never waits, and is never refused.
    call.reserve(CALL_OVERHEAD + memory).await?;
    let compress = settings.compress_replies && len <= copy;
    call.set_heavy_reply(len >= if compress { IN_PLACE_BYTES } else { HEAVY_BYTES });
    let mut response = Response::new(reply);
    if !compress {
        response.disable_compression();
    }
    Ok(response)
}
