//! SIGTERM and SIGINT.

use tonic::Code;
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus,
    health_client::HealthClient,
};

use crate::support::{problems::*, *};

#[tokio::test]
async fn the_port_closes_at_once_and_no_call_is_lost() {
    let mut server = Process::start("--drain-timeout 5m --handshake-timeout 5m").await;
    let raw = server.raw().await;
    let running = raw.call(COVERAGE, &[], framed(&window(1024, 1024))).await;
    server.await_metric("gridsolve_calls_running", |calls| calls == 1).await;
    let connected = server.socket().await;
    server.signal("TERM");
    server.logged(&["draining"]).await;

    let refused = tokio::net::TcpStream::connect(&server.address).await.unwrap_err();
    assert_eq!(refused.kind(), std::io::ErrorKind::ConnectionRefused);
    // These are on their way before the caller has read the GOAWAY.
    let mut late = Raw::over(connected).await;
    let call = late.call(GAME, &[], framed(&example_game())).await;
    let probe = late.call("/grpc.health.v1.Health/Check", &[], prefix(false, 0)).await;
    assert_eq!(call.status().await.code(), Code::Ok);
    let health: Vec<HealthCheckResponse> = probe.answer().await.messages();
    assert_eq!(health[0].status(), ServingStatus::NotServing);
    late.closed().await;
    assert!(!server.has_exited());

    let answer = running.answer().await;
    assert_eq!(answer.status.code(), Code::Ok);
    assert!(WindowCheck::of(answer.messages()).complete);
    assert_eq!(server.exit_status().await.code(), Some(0));
}

#[tokio::test]
async fn a_health_watch_and_a_silent_socket_do_not_hold_up_the_exit() {
    let mut server = Process::start("--drain-timeout 5m --handshake-timeout 5m").await;
    let _silent = server.socket().await;
    let mut health = HealthClient::new(server.channel().await);
    let mut watch = health.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
    let request = HealthCheckRequest { service: "other".into() };
    let mut unknown = health.watch(request).await.unwrap().into_inner();
    assert_eq!(unknown.message().await.unwrap().unwrap().status(), ServingStatus::ServiceUnknown);

    server.signal("INT");
    assert_eq!(unknown.message().await.unwrap_err().code(), Code::Unavailable);
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    assert_eq!(watch.message().await.unwrap_err().code(), Code::Unavailable);
    assert_eq!(server.exit_status().await.code(), Some(0));
}

#[tokio::test]
async fn calls_that_outlast_the_drain_are_cut_short_and_never_look_complete() {
    let flags =
        format!("{ANY_GAME} --drain-timeout 300ms --stall-timeout 5m --handshake-timeout 5m");
    let mut server = Process::start(&flags).await;
    let (raw, _silent) = (server.raw().await, server.socket().await);
    let _watch = raw.call("/grpc.health.v1.Health/Watch", &[], prefix(false, 0)).await;
    let unread = raw.call(COVERAGE, &[], framed(&endless_tiles())).await;
    let streaming = raw.call(COVERAGE, &[], framed(&endless_summary())).await;
    let solving = raw.call(GAME, &[], framed(&endless_game())).await;
    server.await_metric("gridsolve_calls_running", |calls| calls == 3).await;
    server.await_busy().await;

    server.signal("TERM");
    let (solving, streaming) = tokio::join!(solving.status(), streaming.answer());
    assert_status(&solving, Code::Unavailable, &["shutting down"]);
    assert_status(&streaming.status, Code::Unavailable, &["shutting down"]);
    assert!(!WindowCheck::of(streaming.messages()).complete);
    assert_eq!(server.exit_status().await.code(), Some(0));

    let unread = unread.answer().await;
    assert_ne!(unread.status.code(), Code::Ok);
    assert!(!WindowCheck::of(unread.messages()).complete);
}

#[tokio::test]
async fn an_open_connection_is_told_to_go_elsewhere() {
    let server = Process::start("--drain-timeout 5m").await;
    let (busy, mut idle) = (server.raw().await, server.raw().await);
    idle.call(GAME, &[], framed(&example_game())).await.status().await;
    server.await_no_calls().await;
    let _running = busy.call(COVERAGE, &[], framed(&endless_tiles())).await;
    server.await_metric("gridsolve_calls_running", |calls| calls == 1).await;
    server.signal("TERM");
    idle.closed().await;
    server.await_metric("gridsolve_calls_running", |calls| calls == 1).await;
}
