//! A server to test, problems to give it, and a caller that can misbehave.

mod http;
pub(crate) mod problems;
mod process;
mod raw;

use std::time::{Duration, Instant};

use gridsolve::api::v1::solver_service_client::SolverServiceClient;
use tonic::{Code, Status, transport::Channel};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use tonic_types::StatusExt;

pub(crate) use self::http::{HttpAnswer, VERSIONS, as_json, descriptor};
pub(crate) use process::{Process, serve_command};
pub(crate) use raw::{COVERAGE, GAME, Raw, RawCall, STONES, framed, prefix};

pub(crate) type Client = SolverServiceClient<Channel>;

pub(crate) const MIB: u64 = 1 << 20;
/// How long anything may take on a loaded machine before a test calls it a hang.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `probe` gives something.
pub(crate) async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        pause(20).await;
    }
}

pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("it hung")
}

pub(crate) async fn pause(millis: u64) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}

pub(crate) async fn health(channel: Channel, service: &str) -> Result<ServingStatus, Status> {
    let request = HealthCheckRequest { service: service.to_owned() };
    Ok(HealthClient::new(channel).check(request).await?.into_inner().status())
}

#[track_caller]
pub(crate) fn assert_status(status: &Status, code: Code, words: &[&str]) {
    assert_eq!(status.code(), code, "{status:?}");
    for word in words {
        assert!(status.message().contains(word), "{word:?} is not in {:?}", status.message());
    }
    match code {
        Code::Unavailable => {
            assert!(status.get_details_retry_info().is_some(), "{status:?}");
            assert_eq!(status.metadata().get("grpc-retry-pushback-ms").unwrap(), "1000");
        }
        Code::InvalidArgument => assert!(status.get_details_bad_request().is_some(), "{status:?}"),
        _ => {}
    }
}

/// What a server says when it refuses to start.
pub(crate) fn refusal(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && !error.contains("listening on"), "{error}");
    error
}
