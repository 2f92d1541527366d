//! What only a solver that misbehaves can show.

use tokio::sync::Notify;
use tonic::{Code, Request, Response, Status};

use super::{
    Server, Settings,
    solve::{Solver, SolverService, coverage, open, unary},
    supervise::{Service, routes},
};
use crate::{
    api::{
        jobs::{Context, GameJob, Job},
        v1::{self, solver_service_client::SolverServiceClient},
    },
    grid::{Grid, Shape},
    solver::Control,
};

/// A game that panics if it has one row: in place if it has one cell, and else on a pool. With
/// three rows, it keeps every thread of its pool until it is stopped.
struct Fragile(GameJob);

impl Job for Fragile {
    type Request = v1::PlayGridGameRequest;
    type Output = v1::PlayGridGameResponse;

    fn check(request: Self::Request, context: &Context, control: &Control) -> Result<Self, Status> {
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
        let hold = |_: rayon::BroadcastContext<'_>| {
            while self.shape().rows() == 3 && control.check().is_ok() {
                HOLDING.notify_one();
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        };
        rayon::broadcast(hold);
        self.0.run(control)
    }
}

static HOLDING: Notify = Notify::const_new();

struct FragileSolver;

#[tonic::async_trait]
impl SolverService for FragileSolver {
    type ComputeCoverageStream = coverage::Events;

    async fn spread_stones(
        &self,
        request: Request<Box<v1::SpreadStonesRequest>>,
    ) -> Result<Response<Box<v1::SpreadStonesResponse>>, Status> {
        Solver.spread_stones(request).await
    }

    async fn compute_coverage(
        &self,
        _: Request<Box<v1::ComputeCoverageRequest>>,
    ) -> Result<Response<coverage::Events>, Status> {
        Ok(Response::new(Box::pin(futures_util::stream::poll_fn(|_| panic!("a bug")))))
    }

    async fn play_grid_game(
        &self,
        request: Request<Box<v1::PlayGridGameRequest>>,
    ) -> Result<Response<Box<v1::PlayGridGameResponse>>, Status> {
        unary::<Fragile>(open(request)?).await
    }
}

#[tokio::test]
async fn a_call_that_panics_or_keeps_every_thread_harms_no_other() {
    let listen = vec!["127.0.0.1:0".parse().unwrap()];
    let settings = Settings { listen, threads: 1.try_into().ok(), ..Settings::default() };
    let mut service = Service::new(settings, Vec::new(), None).unwrap();
    service.routes =
        routes::build(&service.resources.settings, FragileSolver, service.draining.clone());
    let server = Server::bind_service(service).await.unwrap();
    let url = format!("http://{}", server.addresses()[0]);

    let calls = async {
        let mut client = SolverServiceClient::connect(url).await.unwrap();
        let mut stream =
            client.compute_coverage(v1::ComputeCoverageRequest::default()).await.unwrap();
        assert_eq!(stream.get_mut().message().await.unwrap_err().code(), Code::Internal);

        let play = async |rows, cols| {
            let points = Some(Grid::new(rows, cols, vec![1_u8; rows * cols]).unwrap().into());
            client.clone().play_grid_game(v1::PlayGridGameRequest { points }).await
        };
        assert_eq!(play(1, 1).await.unwrap_err().code(), Code::Internal);
        assert_eq!(play(1, 2).await.unwrap_err().code(), Code::Internal);
        tokio::select! {
            held = play(3, 3) => panic!("{held:?}"),
            reply = async {
                HOLDING.notified().await;
                play(2, 2).await
            } => assert_eq!(reply.unwrap().get_ref().second_robot_points, Some(1)),
        }
    };
    server.serve(calls).await;
}
