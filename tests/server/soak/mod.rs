//! Minutes of good, bad, cancelled and unread calls at once, with every answer checked.

mod options;

use std::{
    collections::BTreeMap,
    env, fs,
    sync::Arc,
    time::{Duration, Instant},
};

use gridsolve::api::v1;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tonic::{Code, Status, codec::CompressionEncoding, transport::Channel};

use crate::{
    json,
    support::{problems::*, *},
};
use options::{CASES, NAMED_GRIDS};

const CALLERS: u64 = 12;
/// For each caller, however long the soak.
const MAX_CALLS: usize = 200_000;
const BUDGET: u64 = 128 * MIB;

#[tokio::test]
async fn each_of_the_soaks_requests_with_options_gets_its_answer() {
    let server = start().await;
    let mut client = json::Client::over(server.channel().await);
    for make in CASES {
        make(0.3).check(&mut client).await.unwrap();
    }
}

#[tokio::test]
async fn a_short_soak_gets_right_answers_and_leaks_no_descriptor() {
    soak(&start().await, Duration::from_secs(2)).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes five minutes, or SOAK_TIME"]
async fn a_long_soak_stays_within_the_budget_and_gives_its_memory_back() {
    let time = env::var("SOAK_TIME").unwrap_or("5m".into());
    let server = start().await;
    let idle = server.heap();
    soak(&server, humantime::parse_duration(&time).unwrap()).await;

    let settled = || server.heap() < idle + 8 * MIB;
    let waiting = Instant::now();
    while !settled() && waiting.elapsed() < PATIENCE / 2 {
        pause(100).await;
    }
    let [idle, after, peak] = [idle, server.heap(), server.peak()].map(|bytes| bytes / MIB);
    println!("heap: {idle} MiB before, {after} MiB after");
    println!("resident: {peak} MiB at the peak, with a budget of {} MiB", BUDGET / MIB);
    assert!(settled());
    assert!(server.peak() < BUDGET + 64 * MIB);
}

async fn start() -> Arc<Process> {
    let flags = format!("--memory-budget {BUDGET} --stall-timeout 5s --queue-timeout 2s");
    let (mut command, folder) = (serve_command(&flags), tempfile::tempdir().unwrap());
    for (name, side) in NAMED_GRIDS {
        let header = format!("P5 {side} {side} 255\n");
        fs::write(folder.path().join(name), [header.into_bytes(), vec![2; side * side]].concat())
            .unwrap();
        command.args(["--grid", &format!("{name}={}", folder.path().join(name).display())]);
    }
    Arc::new(Process::spawn(&mut command).await)
}

async fn soak(server: &Arc<Process>, time: Duration) {
    let idle = server.descriptors();
    let end = Instant::now() + time;
    let callers: Vec<_> =
        (0..CALLERS).map(|seed| tokio::spawn(caller(server.clone(), seed, end))).collect();
    let mut counts = BTreeMap::new();
    for caller in callers {
        for outcome in caller.await.unwrap() {
            *counts.entry(outcome).or_insert(0) += 1;
        }
    }
    counts.iter().for_each(|(outcome, count)| println!("{count:8} {outcome}"));
    println!("{:8} calls in {time:?}", counts.values().sum::<u64>());

    server.await_no_calls().await;
    eventually("descriptors to close", async || (server.descriptors() == idle).then_some(())).await;
    println!("descriptors: {idle} before and after");
    assert!(!server.log().concat().contains("ERROR"));
    assert_answers(&server.client().await).await;
}

async fn caller(server: Arc<Process>, seed: u64, end: Instant) -> Vec<&'static str> {
    let (channel, raw) = (server.channel().await, server.raw().await);
    let mut random = StdRng::seed_from_u64(seed);
    let mut outcomes = Vec::new();
    while Instant::now() < end && outcomes.len() < MAX_CALLS {
        let (kind, size) = (random.random_range(0..1000), random.random_range(0.0..1.0));
        outcomes.push(match soon(call(&server, channel.clone(), &raw, kind, size)).await {
            Ok(outcome) => outcome,
            Err(status) => {
                assert_status(&status, Code::Unavailable, &["try again"]);
                "told to try again"
            }
        });
    }
    outcomes
}

/// Makes one call and checks how it ends. `kind` is below 1000, and `size` below 1.
async fn call(
    server: &Process,
    channel: Channel,
    raw: &Raw,
    kind: u32,
    size: f64,
) -> Result<&'static str, Status> {
    let scale = |most: u64| (most as f64).powf(size) as u64;
    let fails = |status: Status, code| if status.code() == code { Ok(()) } else { Err(status) };
    let mut client = Client::new(channel.clone());
    let case = || CASES[kind as usize % CASES.len()](size);
    match kind {
        0..200 => case().check(&mut json::Client::over(channel)).await,
        200..230 => {
            let ((path, request), limit) = (case().framed(), format!("{}u", scale(20_000)));
            match raw.call(path, &[("grpc-timeout", &limit)], request).await.status().await {
                status if status.code() == Code::Ok => Ok("with options, just in time"),
                status => fails(status, Code::DeadlineExceeded).map(|()| "with options, cut short"),
            }
        }
        230..240 => {
            let request = serde_json::json!({"stones": {"name": "n".repeat(scale(1000) as usize)}});
            let status = json::Client::over(channel).stones(&request).await.unwrap_err();
            fails(status, Code::InvalidArgument).map(|()| "refused: an unknown name")
        }
        240..270 => {
            let (version, side) = (VERSIONS[kind as usize % 2], scale(1000) as i32);
            let request = as_json("ComputeCoverageRequest", &window(side, side));
            let call = server.post(version, COVERAGE, &[], request).await;
            if kind < 250 {
                return Ok("over HTTP: hung up");
            }
            let last = call.answer().await.lines().pop().unwrap();
            if last.get("error").unwrap_or(&last)["code"] == "UNAVAILABLE" {
                return Ok("over HTTP: told to try again");
            }
            assert_eq!(last["summary"]["cells"]["reached"], (side * side).to_string());
            Ok("right: coverage over HTTP")
        }
        270..300 => {
            assert_eq!(play(&client, example_game()).await?, 4);
            Ok("right: the example game")
        }
        300..430 => {
            let (stones, moves) = heap_of_stones(scale(150) as i32);
            let stones = v1::SpreadStonesRequest { include_transfers: true, ..stones };
            let reply = client.spread_stones(stones).await?.into_inner();
            let planned = reply.transfers.iter().map(|t| t.stones * i64::from(t.steps)).sum();
            assert_eq!((reply.total_moves, planned), (Some(moves), moves));
            Ok("right: stones")
        }
        430..560 => {
            WindowCheck::fetch(&client, scale(2000) as i32, scale(2000) as i32 + 7, 13).await?;
            Ok("right: coverage")
        }
        560..690 => {
            let (game, points) = wide_game(32 * scale(MIB));
            if kind < 590 {
                client = client.send_compressed(CompressionEncoding::Zstd);
            }
            assert_eq!(play(&client, game).await?, points);
            Ok("right: a game of up to 32 MiB")
        }
        690..790 => {
            let points = values(2, 3, &vec![1; 6 + scale(100_000) as usize]);
            let status = play(&client, v1::PlayGridGameRequest { points }).await.unwrap_err();
            fails(status, Code::InvalidArgument).map(|()| "refused: a wrong count of values")
        }
        790..850 => {
            let junk = [prefix(false, scale(MIB)), vec![0xff; scale(MIB) as usize]].concat();
            let status = raw.call(GAME, &[], junk).await.status().await;
            fails(status, Code::InvalidArgument).map(|()| "refused: not protobuf")
        }
        850..910 => {
            let status =
                raw.begin(GAME, &[], prefix(false, BUDGET + scale(1 << 30))).await.status().await;
            fails(status, Code::ResourceExhausted).map(|()| "refused: too large")
        }
        910..930 => {
            let call =
                raw.call(COVERAGE, &[("grpc-timeout", "30m")], framed(&endless_summary())).await;
            fails(call.status().await, Code::DeadlineExceeded).map(|()| "past its deadline")
        }
        930..970 => {
            let request = if kind < 950 { endless_summary() } else { endless_tiles() };
            let _cancelled = raw.call(COVERAGE, &[], framed(&request)).await;
            pause(scale(100)).await;
            Ok("cancelled")
        }
        970..994 => {
            let lost = server.raw().await;
            let half =
                [prefix(false, 2 * scale(4 * MIB)), vec![0; scale(4 * MIB) as usize]].concat();
            let _calls = [
                lost.begin(GAME, &[], half).await,
                lost.call(COVERAGE, &[], framed(&endless_tiles())).await,
            ];
            pause(scale(100)).await;
            drop(lost);
            Ok("connection lost, with two calls")
        }
        994..997 => {
            let status = raw.begin(GAME, &[], prefix(false, scale(8 * MIB))).await.status().await;
            fails(status, Code::DeadlineExceeded).map(|()| "dropped: stopped sending")
        }
        _ => {
            let unread = raw.call(COVERAGE, &[], framed(&endless_tiles())).await;
            fails(unread.await_reset().await, Code::Cancelled).map(|()| "dropped: never read")
        }
    }
}
