//! Short calls beside long ones.

use gridsolve::{api::v1, grid::Grid};
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;

use crate::support::{problems::*, *};

/// A search of 2^26 cells, with nothing to send until it is over.
fn slow_search() -> v1::ComputeCoverageRequest {
    let costs = Some(Grid::sparse(1 << 13, 1 << 13, 1.5, []).unwrap().into());
    let city = Some(Grid::sparse(1 << 13, 1 << 13, 0.0, []).unwrap().into());
    let stations = vec![v1::Station { row: 0, col: 0, ..Default::default() }];
    let metric = v1::Metric::Octile.into();
    v1::ComputeCoverageRequest {
        city,
        costs,
        stations,
        metric,
        omit_distances: true,
        ..Default::default()
    }
}

#[tokio::test]
async fn a_short_call_does_not_wait_for_long_ones_of_any_method() {
    let flags = format!("{ANY_GAME} --threads 1 --queue-timeout 1s --memory-budget 8GiB");
    for (path, long) in [
        (STONES, framed(&slow_stones())),
        (GAME, framed(&endless_game())),
        (COVERAGE, framed(&slow_search())),
    ] {
        let server = Process::start(&flags).await;
        let (raw, mut client) = (server.raw().await, server.client().await);
        let _long = raw.call(path, &[], long).await;
        server.await_busy().await;

        assert_eq!(health(server.channel().await, "").await.unwrap(), ServingStatus::Serving);
        let (stones, moves) = heap_of_stones(70);
        assert_eq!(client.spread_stones(stones).await.unwrap().get_ref().total_moves, Some(moves));
        let points = Some(Grid::new(3, 40, vec![0_u8; 120]).unwrap().into());
        assert_eq!(play(&client, v1::PlayGridGameRequest { points }).await.unwrap(), 0);
        WindowCheck::fetch(&client, 300, 300, 7).await.unwrap();
        server.await_metric("gridsolve_calls_running", |calls| calls == 1).await;
    }
}

#[tokio::test]
async fn a_long_call_that_finds_the_threads_taken_is_told_to_retry_and_short_ones_pass() {
    let flags = format!("{ANY_GAME} --threads 1 --queue-timeout 1s --log-format json");
    let server = Process::start(&flags).await;
    let raw = server.raw().await;
    let _first = raw.call(GAME, &[], framed(&endless_game())).await;
    server.await_busy().await;
    let second = raw.call(GAME, &[], framed(&endless_game())).await;
    assert_status(&second.status().await, Code::Unavailable, &["queued for 1s"]);

    let line: serde_json::Value =
        serde_json::from_str(&server.logged(&["UNAVAILABLE"]).await).unwrap();
    let [queued, solving, total] =
        ["queued_ms", "solving_ms", "total_ms"].map(|key| line[key].as_f64().unwrap());
    assert!(queued >= 1000.0 && solving >= 6000.0 && queued + solving <= total, "{line}");
    WindowCheck::fetch(&server.client().await, 300, 300, 7).await.unwrap();
    server.await_metric("gridsolve_calls_running", |calls| calls == 1).await;
}
