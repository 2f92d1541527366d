//! Deadlines, cancelled calls, and callers that stall.

use gridsolve::{api::v1::SpreadStonesRequest, grid::Grid};
use tonic::Code;

use crate::support::{problems::*, *};

/// 300 ms on each of the server's two threads.
const WIND_DOWN_CPU_MILLIS: u64 = 600;

fn long_calls() -> [(&'static str, Vec<u8>); 3] {
    [
        (STONES, framed(&slow_stones())),
        (GAME, framed(&endless_game())),
        (COVERAGE, framed(&endless_summary())),
    ]
}

async fn assert_winds_down(server: &Process) {
    let used = server.await_idle().await;
    assert!(used <= WIND_DOWN_CPU_MILLIS, "it worked on for {used} ms");
    server.await_no_calls().await;
}

#[tokio::test]
async fn the_server_itself_ends_a_call_at_its_deadline_before_or_after_the_headers() {
    let server = Process::start(ANY_GAME).await;
    let raw = server.raw().await;
    for (path, request) in long_calls() {
        let status = raw.call(path, &[("grpc-timeout", "400m")], request).await.status().await;
        assert_status(&status, Code::DeadlineExceeded, &["deadline passed"]);
        assert_winds_down(&server).await;
    }
}

#[tokio::test]
async fn a_few_bytes_that_take_long_to_check_do_not_outlast_their_deadline() {
    let server = Process::start("--max-stones-cells 2^28").await;
    let empty = Some(Grid::sparse(1 << 14, 1 << 14, 0.0, []).unwrap().into());
    let request =
        SpreadStonesRequest { stones: empty.clone(), obstacles: empty, ..Default::default() };
    let raw = server.raw().await;
    let status = raw.call(STONES, &[("grpc-timeout", "1m")], framed(&request)).await.status().await;
    assert_status(&status, Code::DeadlineExceeded, &["deadline passed"]);
}

#[tokio::test]
async fn no_deadline_outlasts_the_limit_on_a_calls_time() {
    let server = Process::start(&format!("{ANY_GAME} --max-call-time 300ms")).await;
    let raw = server.raw().await;
    for headers in [&[][..], &[("grpc-timeout", "99999999H")]] {
        let status = raw.call(GAME, headers, framed(&endless_game())).await.status().await;
        assert_status(&status, Code::DeadlineExceeded, &["300ms", "--max-call-time"]);
    }
}

#[tokio::test]
async fn work_stops_when_the_caller_cancels_or_its_connection_is_lost() {
    let server = Process::start(ANY_GAME).await;
    for (path, request) in long_calls() {
        let raw = server.raw().await;
        let cancelled = raw.call(path, &[], request.clone()).await;
        server.await_busy().await;
        drop(cancelled);
        assert_winds_down(&server).await;

        let _lost = raw.call(path, &[], request).await;
        server.await_busy().await;
        drop(raw);
        assert_winds_down(&server).await;
    }
    let cancelled = || server.log().concat().matches("status=CANCELLED").count();
    eventually("a line for each call", async || (cancelled() == 6).then_some(())).await;
}

#[tokio::test]
async fn callers_that_do_not_read_hold_no_thread_and_little_memory() {
    let server = Process::start("--stall-timeout 5m").await;
    let raw = server.raw().await;
    let mut unread = vec![];
    for _ in 0..3 {
        unread.push(raw.call(COVERAGE, &[], framed(&endless_tiles())).await);
    }
    server.await_metric("gridsolve_calls_running", |calls| calls == 3).await;
    server.await_idle().await;
    assert!(server.peak() < 200 * MIB);
    soon(WindowCheck::fetch(&server.client().await, 1024, 1024, 97)).await.unwrap();
}

#[tokio::test]
async fn a_caller_that_stops_reading_is_dropped_and_its_stream_never_looks_complete() {
    let server = Process::start("--stall-timeout 300ms").await;
    let raw = server.raw().await;
    // The second stalls only after its last message and its status have been queued.
    for request in [endless_tiles(), window(200, 200)] {
        let call = raw.call(COVERAGE, &[], framed(&request)).await;
        let cols = request.window.unwrap().cols;
        let stalls = if cols == Some(200) { 2 } else { 1 };
        let count = || server.log().iter().filter(|line| line.contains("--stall-timeout")).count();
        eventually("the stall", async || (count() == stalls).then_some(())).await;
        server.await_no_calls().await;

        let answer = call.answer().await;
        assert_eq!(answer.status.code(), Code::Cancelled);
        assert!(!WindowCheck::of(answer.messages()).complete);
    }
}

#[tokio::test]
async fn a_deadline_that_passes_while_the_caller_is_not_reading_reaches_it_later() {
    let server = Process::start("--stall-timeout 5m").await;
    let raw = server.raw().await;
    let call = raw.call(COVERAGE, &[("grpc-timeout", "500m")], framed(&endless_tiles())).await;
    // This one's deadline is the later, so the other's has passed when it ends.
    raw.call(COVERAGE, &[("grpc-timeout", "600m")], framed(&endless_summary()))
        .await
        .status()
        .await;
    let answer = call.answer().await;
    assert_eq!(answer.status.code(), Code::DeadlineExceeded);
    assert!(!WindowCheck::of(answer.messages()).complete);
}

#[tokio::test]
async fn a_caller_that_stops_sending_or_only_drips_is_dropped() {
    let server = Process::start("--stall-timeout 300ms").await;
    let raw = server.raw().await;
    for (path, sent) in [
        (GAME, vec![]),
        (GAME, prefix(false, MIB)),
        (GAME, framed(&example_game())),
        ("/grpc.health.v1.Health/Check", vec![]),
    ] {
        let status = raw.begin(path, &[], sent).await.status().await;
        assert_status(&status, Code::DeadlineExceeded, &["--stall-timeout"]);
    }
    server.await_no_calls().await;

    let mut drip = raw.begin(COVERAGE, &[], prefix(false, MIB)).await;
    let is_drop = |line: &String| line.contains("ComputeCoverage") && line.contains("stalled");
    eventually("the drip to be dropped", async || {
        drip.send(vec![0], false);
        server.log().iter().any(is_drop).then_some(())
    })
    .await;
}
