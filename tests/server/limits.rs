//! Past a limit, a call is told the limit, the size that it asked for, and the flag.

use gridsolve::api::v1;
use prost::Message;
use tonic::{Code, codec::CompressionEncoding};

use crate::support::{problems::*, *};

#[tokio::test]
async fn an_oversize_request_is_refused_by_its_prefix_alone() {
    let server = Process::start("").await;
    let raw = server.raw().await;
    let status = raw.begin(GAME, &[], prefix(false, 512 * MIB + 1)).await.status().await;
    assert_status(
        &status,
        Code::ResourceExhausted,
        &["536870913", "512.0 MiB", "--max-request-size"],
    );

    let status = health(server.channel().await, &"x".repeat(100_000)).await.unwrap_err();
    assert_eq!(status.code(), Code::ResourceExhausted);
}

#[tokio::test]
async fn the_request_limit_is_exact_and_holds_after_decompression() {
    let (game, points) = wide_game(200_000);
    let len = game.encoded_len();
    let enough = Process::start(&format!("--max-request-size {len}")).await;
    let too_low = Process::start(&format!("--max-request-size {}", len - 1)).await;
    for encoding in [None, Some(CompressionEncoding::Gzip), Some(CompressionEncoding::Zstd)] {
        let play_on = async |server: &Process| {
            let client = encoding.into_iter().fold(server.client().await, Client::send_compressed);
            play(&client, game.clone()).await
        };
        assert_eq!(play_on(&enough).await.unwrap(), points);
        let status = play_on(&too_low).await.unwrap_err();
        assert_status(&status, Code::ResourceExhausted, &[&len.to_string(), "--max-request-size"]);
    }
}

#[tokio::test]
async fn a_few_compressed_bytes_cannot_pass_the_memory_budget() {
    let server = Process::start("--memory-budget 32MiB").await;
    let (raw, before) = (server.raw().await, server.peak());
    let bomb = zstd::encode_all(&vec![0; MIB as usize][..], 1).unwrap().repeat(400);
    let request = [prefix(true, bomb.len() as u64), bomb].concat();
    let status = raw.call(GAME, &[("grpc-encoding", "zstd")], request).await.status().await;
    assert_status(&status, Code::ResourceExhausted, &["--memory-budget"]);
    assert!(server.peak() < before + 48 * MIB);
}

#[tokio::test]
async fn a_request_that_would_swell_when_decoded_is_weighed_first() {
    let server = Process::start("--memory-budget 8MiB").await;
    let raw = server.raw().await;
    let empty_stations = [0x12, 0].repeat(500_000);
    // A sparse city whose list of rows claims the bytes of the unknown field that follows it.
    let mut overrun = vec![0x0a, 6, 0x2a, 4, 0x0a, 0x80, 0x80, 0x7f];
    prost::encoding::bytes::encode(15, &[0x20, 1].repeat(1 << 20), &mut overrun);
    let mut empty_grids = Vec::new();
    prost::encoding::bytes::encode(15, &[0x0a, 0].repeat(50_000), &mut empty_grids);
    for (path, body, code, word) in [
        (COVERAGE, empty_stations, Code::ResourceExhausted, "--memory-budget"),
        (STONES, empty_grids, Code::ResourceExhausted, "--memory-budget"),
        (COVERAGE, overrun, Code::InvalidArgument, "underflow"),
    ] {
        let (request, before) = ([prefix(false, body.len() as u64), body].concat(), server.peak());
        assert_status(&raw.call(path, &[], request).await.status().await, code, &[word]);
        assert!(server.peak() < before + 16 * MIB);
    }
}

#[tokio::test]
async fn an_oversize_response_is_refused() {
    let server = Process::start("--max-response-size 1KiB").await;
    let stones = v1::SpreadStonesRequest { include_transfers: true, ..heap_of_stones(20).0 };
    let status = server.client().await.spread_stones(stones).await.unwrap_err();
    assert_status(&status, Code::ResourceExhausted, &["1024", "--max-response-size"]);
    WindowCheck::fetch(&server.client().await, 99, 99, 1)
        .await
        .expect("streams have no such limit");
}

#[tokio::test]
async fn by_default_a_few_bytes_cannot_ask_for_a_vast_problem() {
    let server = Process::start("").await;
    let mut client = server.client().await;
    let status = client.compute_coverage(window(1 << 18, (1 << 18) + 1)).await.unwrap_err();
    let words = ["68719738880", "68719476736", "--max-coverage-cells"];
    assert_status(&status, Code::ResourceExhausted, &words);

    let status = client.spread_stones(heap_of_stones(2049).0).await.unwrap_err();
    assert_status(&status, Code::ResourceExhausted, &["4198401", "4194304", "--max-stones-cells"]);

    let points = heap_of_stones(1 << 20).0.stones;
    let status = play(&client, v1::PlayGridGameRequest { points }).await.unwrap_err();
    assert_status(&status, Code::ResourceExhausted, &["--max-game-steps"]);
}

#[tokio::test]
async fn each_limit_on_problems_follows_its_flag() {
    let flags =
        "--max-coverage-cells 2^6 --max-stations 2 --max-stones-cells 8 --max-game-steps 9999";
    let server = Process::start(flags).await;
    let mut client = server.client().await;
    let numbered = v1::ComputeCoverageRequest { include_nearest: true, ..window(8, 8) };
    for (status, words) in [
        (client.compute_coverage(window(8, 9)).await.err(), ["72", "64", "--max-coverage-cells"]),
        (client.compute_coverage(numbered).await.err(), ["3", "2", "--max-stations"]),
        (client.spread_stones(example_stones()).await.err(), ["9", "8", "--max-stones-cells"]),
        (play(&client, endless_game()).await.err(), ["steps", "9999", "--max-game-steps"]),
    ] {
        assert_status(&status.unwrap(), Code::ResourceExhausted, &words);
    }
    WindowCheck::fetch(&client, 8, 8, 1).await.unwrap();
}
