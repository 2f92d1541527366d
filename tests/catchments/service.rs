//! Catchments over a socket: the memory budget, long streams and deadlines.

use std::time::Duration;

use gridsolve::{
    api::v1::{self, compute_coverage_response::Event, solver_service_client::SolverServiceClient},
    grid::Grid,
    server::{Server, Settings},
};
use tonic::{Code, Status};

/// Calls a server of its own, which has a `budget` in MiB.
async fn call(
    budget: u64,
    request: impl tonic::IntoRequest<v1::ComputeCoverageRequest>,
) -> Result<Vec<Event>, Status> {
    let mut settings = Settings::default();
    settings.listen = vec!["127.0.0.1:0".parse().unwrap()];
    (settings.memory_budget, settings.threads) = (Some(budget << 20), 2.try_into().ok());
    let server = Server::bind(settings).await.unwrap();
    let url = format!("http://{}", server.addresses()[0]);
    tokio::spawn(server.serve(std::future::pending()));
    let mut client = SolverServiceClient::connect(url).await.unwrap();
    let (mut stream, mut events) =
        (client.compute_coverage(request).await?.into_inner(), Vec::new());
    while let Some(message) = stream.message().await? {
        events.extend(message.event);
    }
    Ok(events)
}

/// One cell is free to cross, so nothing but a search tells how far a radius reaches.
fn land(side: usize) -> v1::ComputeCoverageRequest {
    let costs = (0..side * side).map(|cell| cell.min(1) as f32).collect();
    v1::ComputeCoverageRequest {
        costs: Some(Grid::new(side, side, costs).unwrap().into()),
        omit_distances: true,
        ..Default::default()
    }
}

fn stations(count: i32, side: i32) -> Vec<v1::Station> {
    let station = |number: i32| v1::Station {
        row: number * 37 % side,
        col: number * 11 % side,
        capacity: Some(50.0),
        ..Default::default()
    };
    (0..count).map(station).collect()
}

#[tokio::test]
async fn a_siting_reserves_what_its_sets_take_and_not_the_most_that_they_could() {
    // The sets could take half of the budget, and the request takes most of the other half.
    let mut request = land(256);
    request.siting =
        Some(v1::Siting { count: 1, radius: Some(3.0), spacing: 4, ..Default::default() });
    let events = call(24, request).await.unwrap();
    assert!(events.iter().any(|event| matches!(event, Event::Sites(it) if it.optimal())));
}

#[tokio::test]
async fn an_assignment_that_outgrows_the_budget_is_refused_and_a_smaller_one_is_not() {
    let request = |radius| v1::ComputeCoverageRequest {
        stations: stations(200, 128),
        assignment: Some(v1::Assignment { radius: Some(radius) }),
        ..land(128)
    };
    let refusal = call(16, request(1000.0)).await.unwrap_err();
    assert_eq!(refusal.code(), Code::ResourceExhausted, "{refusal:?}");
    assert!(refusal.message().contains("--memory-budget"), "{refusal:?}");
    let events = call(16, request(2.0)).await.unwrap();
    assert!(matches!(events.last(), Some(Event::Summary(it)) if it.served.is_some()));
}

fn matrix_rows(events: Vec<Event>) -> Vec<v1::MatrixRow> {
    let rows = |event| if let Event::MatrixRows(it) = event { it.rows } else { Vec::new() };
    events.into_iter().flat_map(rows).collect()
}

#[tokio::test]
async fn a_matrix_larger_than_the_budget_is_streamed_and_its_rest_can_be_asked_for() {
    let destination = |number: i32| v1::Position {
        row: Some(number / 40),
        col: Some(number % 40),
        ..Default::default()
    };
    let mut request = v1::ComputeCoverageRequest {
        city: Some(Grid::sparse(40, 40, 0.0, []).unwrap().into()),
        stations: stations(1000, 40),
        destinations: (0..1500).map(destination).collect(),
        matrix: Some(v1::Matrix::default()),
        destinations_only: true,
        ..Default::default()
    };
    let all = matrix_rows(call(16, request.clone()).await.unwrap());
    assert!(
        all.iter().zip(0..).all(|(row, at)| row.destination() == at && row.stations.len() == 1000)
    );
    assert_eq!(all.len(), 1500);

    request.destinations.drain(..1490);
    let rest = matrix_rows(call(16, request).await.unwrap());
    assert!(rest.iter().map(|row| &row.distances).eq(all[1490..].iter().map(|row| &row.distances)));
}

#[tokio::test]
async fn long_access_scores_stop_at_the_deadline() {
    let bands = vec![v1::AccessBand { radius: 1e6, factor: None }];
    let mut request = tonic::Request::new(v1::ComputeCoverageRequest {
        stations: stations(100_000, 256),
        access: Some(v1::Access { bands }),
        ..land(256)
    });
    request.set_timeout(Duration::from_millis(500));
    let status = call(256, request).await.unwrap_err();
    assert!([Code::DeadlineExceeded, Code::Cancelled].contains(&status.code()), "{status:?}");
}
