//! A server on a loopback port, and cases written as protobuf JSON.

// Each test program uses a part of it.
#![allow(dead_code)]

use gridsolve::{
    api::v1::{self, compute_coverage_response::Event, solver_service_client::SolverServiceClient},
    grid::Grid,
    server::{Server, Settings},
};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};
use serde_json::Value;
use std::sync::LazyLock;
use tonic::{Status, transport::Channel};

/// Has the default limits, as a newcomer's client would.
pub(crate) type Client = SolverServiceClient<Channel>;

/// Starts a server that lasts as long as the test's runtime.
pub(crate) async fn client() -> Client {
    let mut settings = Settings::default();
    settings.listen = vec!["127.0.0.1:0".parse().unwrap()];
    let server = Server::bind(settings).await.unwrap();
    let url = format!("http://{}", server.addresses()[0]);
    tokio::spawn(server.serve(std::future::pending()));
    Client::connect(url).await.unwrap()
}

pub(crate) fn request<M: Message + Default>(rpc: &str, json: &Value) -> M {
    static POOL: LazyLock<DescriptorPool> =
        LazyLock::new(|| DescriptorPool::decode(v1::FILE_DESCRIPTOR_SET).unwrap());
    let descriptor = POOL.get_message_by_name(&format!("gridsolve.v1.{rpc}Request")).unwrap();
    DynamicMessage::deserialize(descriptor, json).unwrap().transcode_to().unwrap()
}

/// A coverage stream that has been read to its end.
#[derive(Debug, Default)]
pub(crate) struct Covered {
    pub(crate) events: Vec<Event>,
    /// The window's cells, row by row.
    pub(crate) distances: Vec<f64>,
    pub(crate) nearest: Vec<f64>,
}

impl Covered {
    pub(crate) fn add(&mut self, message: v1::ComputeCoverageResponse) {
        assert!(message.encoded_len() <= 2 << 20);
        if let Some(Event::Tile(tile)) = &message.event {
            self.distances.extend(tile.distances.iter().flat_map(cells));
            self.nearest.extend(tile.nearest.iter().flat_map(cells));
        }
        self.events.push(message.event.unwrap());
    }
}

pub(crate) fn cells(grid: &v1::Grid) -> Vec<f64> {
    Grid::try_from(grid.clone()).unwrap().to_vec()
}

pub(crate) async fn cover(
    client: &mut Client,
    request: v1::ComputeCoverageRequest,
) -> Result<Covered, Status> {
    let mut stream = client.compute_coverage(request).await?.into_inner();
    let mut covered = Covered::default();
    while let Some(message) = stream.message().await? {
        covered.add(message);
    }
    assert!(matches!(covered.events.last(), Some(Event::Summary(_))));
    Ok(covered)
}

/// Checks each line of `cases`: its `rpc` and `request`, and then an `answer`, a `status`, or
/// `distances` and `nearest` as `[row, col, value]`. Gives the number of cases.
pub(crate) async fn check_cases(cases: &str) -> usize {
    let mut client = client().await;
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let status = check_answer(&mut client, &case).await.err();
        let code = status.as_ref().map(|status| format!("{:?}", status.code()).to_uppercase());
        let expected = case["status"].as_str().map(|name| name.replace('_', ""));
        assert_eq!(code, expected, "{}: {status:?}", case["name"]);
    }
    cases.lines().count()
}

/// Makes the case's call, and checks the answer if there is one.
pub(crate) async fn check_answer(client: &mut Client, case: &Value) -> Result<(), Status> {
    let (rpc, json, name) = (case["rpc"].as_str().unwrap(), &case["request"], &case["name"]);
    let answer = match rpc {
        "SpreadStones" => {
            client
                .spread_stones(request::<v1::SpreadStonesRequest>(rpc, json))
                .await?
                .into_inner()
                .total_moves
        }
        "PlayGridGame" => {
            client
                .play_grid_game(request::<v1::PlayGridGameRequest>(rpc, json))
                .await?
                .into_inner()
                .second_robot_points
        }
        _ => return check_coverage(client, case).await,
    };
    assert_eq!(answer, case["answer"].as_i64(), "{name}");
    Ok(())
}

async fn check_coverage(client: &mut Client, case: &Value) -> Result<(), Status> {
    let covered = cover(client, request("ComputeCoverage", &case["request"])).await?;
    let cols = case["request"]["city"]["cols"].as_u64().unwrap();
    assert!(case["distances"].is_array(), "{} was not refused", case["name"]);
    let tolerance = case["tolerance"].as_f64().unwrap_or(0.0);
    for (field, found, tolerance) in
        [("distances", &covered.distances, tolerance), ("nearest", &covered.nearest, 0.0)]
    {
        for cell in case[field].as_array().into_iter().flatten() {
            let found =
                found[(cell[0].as_u64().unwrap() * cols + cell[1].as_u64().unwrap()) as usize];
            let expected = cell[2].as_f64().unwrap_or(f64::INFINITY);
            assert!(
                found == expected || (found - expected).abs() <= tolerance,
                "{}: {field} {cell} is {found}",
                case["name"]
            );
        }
    }
    Ok(())
}
