//! Makes small calls to a server on loopback, for a bounded time and count.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use futures_util::future::try_join_all;
use gridsolve::api::v1::{self, solver_service_client::SolverServiceClient};
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tonic::{
    body::Body,
    transport::{Channel, Endpoint},
};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tower::ServiceExt;

use crate::Run;

const MAX_CALLS_EACH: usize = 1 << 20;

#[derive(Deserialize)]
pub(crate) struct Calls {
    port: u16,
    method: String,
    /// Over HTTP/2 and JSON, in place of gRPC.
    #[serde(default)]
    json: bool,
    /// The calls in flight.
    callers: usize,
    seconds: f64,
}

impl Calls {
    pub(crate) fn prepare(self) -> Result<Run> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let channel = runtime.block_on(
            Endpoint::from_shared(format!("http://127.0.0.1:{}", self.port))?.connect(),
        )?;
        Ok(Box::new(move || {
            let start = Instant::now();
            let callers = (0..self.callers)
                .map(|_| self.call_until(start + Duration::from_secs_f64(self.seconds), &channel));
            let mut latencies = runtime.block_on(try_join_all(callers))?.concat();
            let seconds = start.elapsed().as_secs_f64() / latencies.len() as f64;
            latencies.sort_unstable();
            Ok(
                json!({"seconds": seconds, "p99": latencies[latencies.len() * 99 / 100].as_secs_f64()}),
            )
        }))
    }

    async fn call_until(&self, end: Instant, channel: &Channel) -> Result<Vec<Duration>> {
        let mut latencies = Vec::new();
        while Instant::now() < end && latencies.len() < MAX_CALLS_EACH {
            let start = Instant::now();
            let is_right = match self.json {
                true => is_right_in_json(&self.method, channel.clone()).await?,
                false => is_right(&self.method, channel.clone()).await?,
            };
            ensure!(is_right, "{} gave a wrong answer", self.method);
            latencies.push(start.elapsed());
        }
        Ok(latencies)
    }
}

/// Calls one of the contract's examples, and parses the answer's last line.
async fn is_right_in_json(method: &str, channel: Channel) -> Result<bool> {
    let (name, field, cells, path, expected) = match method {
        "stones" => ("SpreadStones", "stones", "3,0,0,0,1,1,0,2,2", "/totalMoves", json!("5")),
        "coverage" => (
            "ComputeCoverage",
            "city",
            "2,0,1,0,2,0,1,0,2",
            "/summary/cells/maxDistance",
            json!(2.0),
        ),
        "game" => ("PlayGridGame", "points", "2,5,4,1,5,1", "/secondRobotPoints", json!("4")),
        other => bail!("no method is called {other}"),
    };
    let rows = cells.len().div_ceil(6);
    let body = format!(r#"{{"{field}":{{"rows":{rows},"cols":3,"values":[{cells}]}}}}"#);
    let request = http::Request::post(format!("/gridsolve.v1.SolverService/{name}"))
        .header("content-type", "application/json")
        .body(Body::new(body))?;
    let text = channel.oneshot(request).await?.into_body().collect().await?.to_bytes();
    let last: Value = str::from_utf8(&text)?.lines().last().unwrap_or_default().parse()?;
    Ok(last.pointer(path) == Some(&expected))
}

/// Makes a health check, or calls one of the contract's examples.
async fn is_right(method: &str, channel: Channel) -> Result<bool> {
    let grid = |cells: &[u8]| {
        let values = cells.iter().map(|&cell| cell.into()).collect();
        Some(v1::Grid { rows: cells.len() as i32 / 3, cols: 3, values, ..Default::default() })
    };
    Ok(match method {
        "health" => {
            let reply = HealthClient::new(channel).check(HealthCheckRequest::default()).await?;
            reply.into_inner().status() == tonic_health::ServingStatus::Serving.into()
        }
        "stones" => {
            let request = v1::SpreadStonesRequest {
                stones: grid(&[3, 0, 0, 0, 1, 1, 0, 2, 2]),
                ..Default::default()
            };
            SolverServiceClient::new(channel).spread_stones(request).await?.into_inner().total_moves
                == Some(5)
        }
        "coverage" => {
            let request = v1::ComputeCoverageRequest {
                city: grid(&[2, 0, 1, 0, 2, 0, 1, 0, 2]),
                ..Default::default()
            };
            let mut stream =
                SolverServiceClient::new(channel).compute_coverage(request).await?.into_inner();
            let mut farthest = None;
            while let Some(message) = stream.message().await? {
                if let Some(v1::compute_coverage_response::Event::Summary(summary)) = message.event
                {
                    farthest = summary.cells.and_then(|cells| cells.max_distance);
                }
            }
            farthest == Some(2.0)
        }
        "game" => {
            let request = v1::PlayGridGameRequest { points: grid(&[2, 5, 4, 1, 5, 1]) };
            SolverServiceClient::new(channel)
                .play_grid_game(request)
                .await?
                .into_inner()
                .second_robot_points
                == Some(4)
        }
        other => bail!("no method is called {other}"),
    })
}
