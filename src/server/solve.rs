//! The solver's service: each method checks its request, reserves what solving takes, and solves.

use std::sync::Arc;

use prost::Message;
use tonic::{Request, Response, Status};

pub(super) use stub::solver_service_server::{SERVICE_NAME, SolverService, SolverServiceServer};

use super::{
    admission::Lane,
    call::{CALL_OVERHEAD, Call, IN_PLACE_BYTES},
    coverage,
    wire::{self, HEAVY_BYTES},
};
use crate::api::{Context, CoverageJob, GameJob, Job, StonesJob, current};

#[allow(unreachable_pub, clippy::all)]
mod stub {
    include!(concat!(env!("OUT_DIR"), "/server/gridsolve.v1.rs"));
}

/// Longer responses are not compressed, since nothing can stop tonic once it has begun.
const MAX_COMPRESSED: u64 = 8 << 20;
/// A job that takes more memory than this is not quick, whatever its cells.
const QUICK_MEMORY: u64 = 8 << 20;

pub(super) struct Solver;

#[tonic::async_trait]
impl SolverService for Solver {
    type ComputeCoverageStream = coverage::Events;

    async fn spread_stones(
        &self,
        request: Request<current::SpreadStonesRequest>,
    ) -> Result<Response<current::SpreadStonesResponse>, Status> {
        unary::<StonesJob>(open(request)?).await
    }

    async fn compute_coverage(
        &self,
        request: Request<current::ComputeCoverageRequest>,
    ) -> Result<Response<coverage::Events>, Status> {
        coverage::stream(open(request)?).await.map(Response::new)
    }

    async fn play_grid_game(
        &self,
        request: Request<current::PlayGridGameRequest>,
    ) -> Result<Response<current::PlayGridGameResponse>, Status> {
        unary::<GameJob>(open(request)?).await
    }
}

/// What the server needs to know of a job, beyond how to check it and run it.
pub(super) trait Served: Job {
    /// Where it runs unless it is quick.
    const LANE: Lane;

    /// Whether it has so few cells that it takes some milliseconds at most.
    fn has_few_cells(&self) -> bool;

    /// `None` if it is to run in place.
    fn lane(&self) -> Option<Lane> {
        let is_quick = || self.has_few_cells() && self.memory() <= QUICK_MEMORY;
        (!self.is_tiny()).then(|| if is_quick() { Lane::Quick } else { Self::LANE })
    }
}

impl Served for StonesJob {
    const LANE: Lane = Lane::Stones;

    fn has_few_cells(&self) -> bool {
        self.cells() <= 64 * 64
    }
}

impl Served for CoverageJob {
    const LANE: Lane = Lane::Coverage;

    fn has_few_cells(&self) -> bool {
        self.cells() <= 256 * 256
    }
}

impl Served for GameJob {
    const LANE: Lane = Lane::Game;

    fn has_few_cells(&self) -> bool {
        let is_linear = self.shape().rows().min(self.shape().cols()) <= 2;
        self.cells() <= if is_linear { 1 << 20 } else { 8 * 8 }
    }
}

/// The call and its message, which is boxed or every future that it passes would copy it.
fn open<M>(request: Request<M>) -> Result<(Arc<Call>, Box<M>), Status> {
    Ok((Call::of(request.extensions())?, Box::new(request.into_inner())))
}

/// Checks a request, within the memory that the gate has reserved for it.
pub(super) async fn check<J: Job>(call: &Call, request: Box<J::Request>) -> Result<J, Status> {
    let context = Context { limits: call.service.settings.limits(), ..Context::default() };
    let size = J::cells_to_check(&request, &context).max(call.reservation.held() - CALL_OVERHEAD);
    let check = move |control: &_| J::check(*request, &context, control);
    let job = call.scan(size, check).await??;
    call.work().shape = Some(job.shape());
    Ok(job)
}

async fn unary<J: Served<Output: Message>>(
    (call, request): (Arc<Call>, Box<J::Request>),
) -> Result<Response<J::Output>, Status> {
    let job = check::<J>(&call, request).await?;
    let (memory, cells) = (job.memory(), job.cells());
    call.reserve(call.reservation.held().saturating_add(memory)).await?;
    call.reservation.settle();

    let turn = call.turn(job.lane()).await?;
    let solve = |control: &_| job.run(control).map(|reply| (reply.encoded_len() as u64, reply));
    let (len, reply) = call.solve(turn, solve).await?;
    let settings = &call.service.settings;
    if len > settings.max_response_size {
        let limit = settings.max_response_size;
        return Err(wire::oversize("the response is", len, limit, "--max-response-size"));
    }
    call.work().cells_solved = cells;

    // The request is gone, and the reply is within the job's memory. Its encoding is not.
    let compress = settings.compress_replies && len <= MAX_COMPRESSED;
    call.reserve(CALL_OVERHEAD + memory + len + if compress { len } else { 0 }).await?;
    call.set_heavy_reply(len >= if compress { IN_PLACE_BYTES } else { HEAVY_BYTES });
    let mut response = Response::new(reply);
    if !compress {
        response.disable_compression();
    }
    Ok(response)
}

#[cfg(test)]
mod tests {
    use tonic::Code;

    use super::*;
    use crate::{
        grid::{Grid, Shape},
        server::{Server, Settings, routes, service::Service},
        solver::Control,
    };
    use current::solver_service_client::SolverServiceClient;

    /// A game that panics if it has one row: in place if it has one cell, and else on a thread.
    struct Fragile(GameJob);

    impl Job for Fragile {
        type Request = current::PlayGridGameRequest;
        type Output = current::PlayGridGameResponse;

        fn check(
            request: Self::Request,
            context: &Context,
            control: &Control,
        ) -> crate::Result<Self> {
            GameJob::check(request, context, control).map(Self)
        }
        fn shape(&self) -> Shape {
            self.0.shape()
        }
        fn memory(&self) -> u64 {
            self.0.memory()
        }
        fn is_tiny(&self) -> bool {
            self.cells() == 1
        }
        fn run(self, control: &Control) -> crate::Result<Self::Output> {
            assert!(self.shape().rows() > 1, "a bug");
            self.0.run(control)
        }
    }

    impl Served for Fragile {
        const LANE: Lane = Lane::Game;

        fn has_few_cells(&self) -> bool {
            false
        }
    }

    struct FragileSolver;

    #[tonic::async_trait]
    impl SolverService for FragileSolver {
        type ComputeCoverageStream = coverage::Events;

        async fn spread_stones(
            &self,
            request: Request<current::SpreadStonesRequest>,
        ) -> Result<Response<current::SpreadStonesResponse>, Status> {
            Solver.spread_stones(request).await
        }

        async fn compute_coverage(
            &self,
            _: Request<current::ComputeCoverageRequest>,
        ) -> Result<Response<coverage::Events>, Status> {
            Ok(Response::new(Box::pin(futures_util::stream::poll_fn(|_| panic!("a bug")))))
        }

        async fn play_grid_game(
            &self,
            request: Request<current::PlayGridGameRequest>,
        ) -> Result<Response<current::PlayGridGameResponse>, Status> {
            unary::<Fragile>(open(request)?).await
        }
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_call_alone_and_frees_its_thread() {
        let listen = vec!["127.0.0.1:0".parse().unwrap()];
        let settings = Settings { listen, threads: 1.try_into().ok(), ..Settings::default() };
        let mut service = Service::new(settings, None).unwrap();
        service.routes = routes::build(&service.settings, FragileSolver).0;
        let server = Server::bind_service(service).await.unwrap();
        let url = format!("http://{}", server.addresses()[0]);

        let calls = async {
            let mut client = SolverServiceClient::connect(url).await.unwrap();
            let mut stream =
                client.compute_coverage(current::ComputeCoverageRequest::default()).await.unwrap();
            assert_eq!(stream.get_mut().message().await.unwrap_err().code(), Code::Internal);

            let mut play = async |rows, cols| {
                let points = Some(Grid::new(rows, cols, vec![1_u8; rows * cols]).unwrap().into());
                client.play_grid_game(current::PlayGridGameRequest { points }).await
            };
            assert_eq!(play(1, 1).await.unwrap_err().code(), Code::Internal);
            assert_eq!(play(1, 2).await.unwrap_err().code(), Code::Internal);
            assert_eq!(play(2, 2).await.unwrap().get_ref().second_robot_points, Some(1));
        };
        server.serve(calls).await;
    }
}
