//! The memory budget and the queue.

use futures_util::future::join_all;
use tonic::Code;

use crate::support::{problems::*, *};

const RESERVED: &str = "gridsolve_memory_reserved_bytes";
const QUEUED: &str = "gridsolve_calls_queued";

/// Takes nearly all of a budget of 16 MiB, by announcing a request and never sending it.
async fn hog(server: &Process, raw: &Raw) -> RawCall {
    let call = raw.begin(GAME, &[], prefix(false, 14 * MIB)).await;
    server.await_metric(RESERVED, |bytes| bytes >= 14 * MIB).await;
    call
}

#[tokio::test]
async fn a_call_that_could_never_fit_is_refused_for_good() {
    let server = Process::start("--memory-budget 16MiB").await;
    let raw = server.raw().await;
    let words = ["16.0 MiB", "--memory-budget"];
    let to_receive = raw.begin(GAME, &[], prefix(false, 17 * MIB)).await.status().await;
    assert_status(&to_receive, Code::ResourceExhausted, &words);
    let to_solve = server.client().await.spread_stones(heap_of_stones(2000).0).await.unwrap_err();
    assert_status(&to_solve, Code::ResourceExhausted, &words);
}

#[tokio::test]
async fn a_queued_call_runs_when_memory_comes_free_and_small_calls_pass_it() {
    let server =
        Process::start("--memory-budget 16MiB --queue-timeout 5m --stall-timeout 5m").await;
    let (raw, client) = (server.raw().await, server.client().await);
    let hog = hog(&server, &raw).await;

    let (game, points) = wide_game(3 * MIB);
    let (queued, ()) = tokio::join!(play(&client, game), async {
        server.await_metric(QUEUED, |calls| calls == 1).await;
        // On the same connection, where the queued call's bytes are backed up.
        soon(assert_answers(&client)).await;
        drop(hog);
    });
    assert_eq!(queued.unwrap(), points);
    server.await_no_calls().await;
}

#[tokio::test]
async fn a_call_that_waits_too_long_is_told_to_retry_before_its_stream_starts() {
    let server = Process::start("--memory-budget 16MiB --queue-timeout 200ms").await;
    let raw = server.raw().await;
    let _hog = hog(&server, &raw).await;
    let answer = raw.call(COVERAGE, &[], framed(&window(2048, 2048))).await.answer().await;
    assert_status(&answer.status, Code::Unavailable, &["queued for 200ms"]);
    assert!(answer.headers.contains_key("grpc-status"), "clients retry only before headers");
}

#[tokio::test]
async fn the_queue_is_bounded_in_calls_and_in_unread_bytes() {
    for (flags, places) in [("--max-queued-calls 1", 1), ("", 2)] {
        let server = Process::start(&format!("--memory-budget 16MiB {flags}")).await;
        let raw = server.raw().await;
        let mut calls = vec![hog(&server, &raw).await];
        for _ in 0..places {
            calls.push(raw.begin(GAME, &[], prefix(false, 3 * MIB)).await);
        }
        server.await_metric(QUEUED, |calls| calls == places).await;
        let status = raw.begin(GAME, &[], prefix(false, 3 * MIB)).await.status().await;
        assert_status(&status, Code::Unavailable, &["queue is full"]);

        drop(calls);
        server.await_no_calls().await;
    }
}

#[tokio::test]
async fn a_deadline_holds_in_the_queue() {
    let server =
        Process::start("--memory-budget 16MiB --queue-timeout 5m --stall-timeout 5m").await;
    let raw = server.raw().await;
    let _hog = hog(&server, &raw).await;
    let call = raw.begin(GAME, &[("grpc-timeout", "100m")], prefix(false, 3 * MIB)).await;
    assert_status(&call.status().await, Code::DeadlineExceeded, &["deadline"]);
    server.await_metric(QUEUED, |calls| calls == 0).await;
}

#[tokio::test]
async fn calls_that_each_hold_a_part_and_need_the_rest_do_not_deadlock() {
    let server = Process::start("--memory-budget 16MiB --queue-timeout 5m").await;
    let raw = server.raw().await;
    // Each holds 3 MiB while it arrives, and must treble that to be decoded.
    let cols = 3 * MIB as i32 / 16;
    let points = values(2, cols, &vec![1; 2 * cols as usize]);
    let request = framed(&gridsolve::api::v1::PlayGridGameRequest { points });
    let mut calls = vec![];
    for _ in 0..2 {
        calls.push(raw.begin(GAME, &[], request.clone()).await);
    }
    server.await_metric(RESERVED, |bytes| bytes >= 6 * MIB).await;
    calls.iter_mut().for_each(|call| call.send(vec![], true));
    let codes: Vec<_> = join_all(calls.into_iter().map(async |c| c.status().await.code())).await;
    assert!(codes.contains(&Code::Ok));
    assert!(codes.iter().all(|code| matches!(code, Code::Ok | Code::Unavailable)), "{codes:?}");
}

#[tokio::test]
async fn forty_large_requests_at_once_stay_within_the_budget() {
    let server = Process::start("--memory-budget 512MiB --queue-timeout 3s").await;
    let (game, points) = wide_game(64 * MIB);
    let request = bytes::Bytes::from(framed(&game));
    let call = async |_| {
        let raw = server.raw().await;
        let answer = raw.call(GAME, &[], request.clone()).await.answer().await;
        match answer.messages::<gridsolve::api::v1::PlayGridGameResponse>().first() {
            Some(reply) => assert_eq!(reply.second_robot_points, Some(points)),
            None => assert_status(&answer.status, Code::Unavailable, &[]),
        }
        answer.status.code()
    };
    let idle = server.heap();
    let codes = join_all((0..40).map(call)).await;
    let answered = codes.iter().filter(|&&code| code == Code::Ok).count();
    println!("{answered} of 40 answered, with a peak of {} MiB", server.peak() / MIB);
    assert!(answered >= 3);
    assert!(server.peak() < 640 * MIB);

    server.await_no_calls().await;
    eventually("memory to go back", async || (server.heap() < idle + 16 * MIB).then_some(())).await;
}

#[tokio::test]
async fn a_call_is_never_refused_for_its_replys_memory_after_it_has_been_solved() {
    let stones = gridsolve::api::v1::SpreadStonesRequest {
        include_potentials: true,
        ..heap_of_stones(128).0
    };
    let points = gridsolve::grid::Grid::sparse(200_000, 2, 0.0, []).unwrap();
    let game = gridsolve::api::v1::PlayGridGameRequest { points: Some(points.into()) };
    for (path, request) in [(STONES, framed(&stones)), (GAME, framed(&game))] {
        // The search ends just below the least budget that will do, where only the last need fails.
        let (mut refused, mut enough) = (MIB, 8 * MIB);
        while enough - refused > 32 << 10 {
            let budget = (refused + enough) / 2;
            let server = Process::start(&format!("--memory-budget {budget}")).await;
            let status = server.raw().await.call(path, &[], request.clone()).await.status().await;
            if status.code() == Code::Ok {
                enough = budget;
                continue;
            }
            assert_status(&status, Code::ResourceExhausted, &["--memory-budget"]);
            let line = server.logged(&["RESOURCE_EXHAUSTED"]).await;
            assert!(line.contains("solving_ms=0.0 "), "{line}");
            refused = budget;
        }
        assert!(refused > MIB && enough < 8 * MIB, "{path} needs {enough}");
    }
}
