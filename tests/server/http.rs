//! The three methods over plain HTTP and JSON.

use ::http::Version;
use prost_reflect::DynamicMessage;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tonic::Code;
use tonic_types::StatusExt;

use crate::support::{problems::*, *};

const EXAMPLE: &str = r#"{"points": {"rows": 2, "cols": 3, "values": [2,5,4, 1,5,1]}}"#;
const GEOJSON: (&str, &str) = ("accept", "application/geo+json");

fn coverage(request: &gridsolve::api::v1::ComputeCoverageRequest) -> String {
    as_json("ComputeCoverageRequest", request)
}

async fn play_with(server: &Process, version: Version, headers: &[(&str, &str)]) -> HttpAnswer {
    server.post(version, GAME, headers, EXAMPLE).await.answer().await
}

#[tokio::test]
async fn every_case_gets_the_answer_or_the_refusal_that_grpc_gets() {
    let server = Process::start("").await;
    let raw = server.raw().await;
    let cases = [
        include_str!("../contract/edge-cases.jsonl"),
        include_str!("../contract/release-0.2.jsonl"),
    ];
    for (line, version) in cases.concat().lines().zip(VERSIONS.into_iter().cycle()) {
        let case: Value = line.parse().unwrap();
        let (rpc, name) = (case["rpc"].as_str().unwrap(), &case["name"]);
        let path = format!("/gridsolve.v1.SolverService/{rpc}");
        let request =
            DynamicMessage::deserialize(descriptor(&format!("{rpc}Request")), &case["request"]);
        let grpc = raw.call(&path, &[], framed(&request.unwrap())).await.answer().await;
        let http =
            server.post(version, &path, &[], case["request"].to_string()).await.answer().await;

        let mut lines = http.lines();
        if grpc.status.code() != Code::Ok {
            let last = lines.pop().unwrap();
            let error = if http.status == 200 { &last["error"] } else { &last };
            let field = grpc
                .status
                .get_details_bad_request()
                .map(|it| it.field_violations[0].field.clone());
            let expected = json!([case["status"], grpc.status.message(), field]);
            assert_eq!(
                json!([error["code"], error["message"], error["field"]]),
                expected,
                "{name}"
            );
            continue;
        }
        let output = descriptor(&format!("{rpc}Response"));
        let decode = |(_, bytes)| {
            serde_json::to_value(DynamicMessage::decode(output.clone(), bytes).unwrap())
        };
        let mut expected: Vec<_> = grpc.frames().into_iter().flat_map(decode).collect();
        for events in [&mut lines, &mut expected] {
            events.retain(|event| event.get("progress").is_none());
        }
        assert_eq!((http.status, lines), (200, expected), "{name}");
        let kind =
            if rpc == "ComputeCoverage" { "application/x-ndjson" } else { "application/json" };
        assert_eq!(http.headers["content-type"], kind);
        assert_eq!(http.headers["gridsolve-version"], env!("CARGO_PKG_VERSION"));
    }
    server.logged(&["method=gridsolve.v1.SolverService/ComputeCoverage", "status=OK"]).await;
    server.await_no_calls().await;
}

#[tokio::test]
async fn names_may_be_in_either_spelling_and_an_unknown_one_is_refused_by_name() {
    let server = Process::start("").await;
    let ask =
        async |text: String| server.post(VERSIONS[0], COVERAGE, &[], text).await.answer().await;
    let with =
        |field: &str| format!(r#"{{"city": {{"rows": 1, "cols": 1, "values": [1]}}, {field}}}"#);
    for field in ["\"omit_distances\": true", "\"omitDistances\": true"] {
        assert_eq!(ask(with(field)).await.lines()[0]["summary"]["stations"], "1");
    }
    let error = ask(with("\"omit\": true")).await.assert_refused(400, "INVALID_ARGUMENT", "'omit'");
    assert_eq!(error["field"], "omit");
    for bad in [
        with("\"metric\": \"STRAIGHT\""),
        with("\"stations\": [{\"row\": 0.5}]"),
        with("\"stations\": [{\"row\": 4294967296}]"),
        with(&format!("\"thresholds\": {}", "[".repeat(100_000))),
        with(&format!("\"{}\": 1", "x".repeat(100_000))),
        with("\"window\": {}") + "{}",
        "[]".into(),
        String::new(),
    ] {
        let answer = ask(bad).await;
        answer.assert_refused(400, "INVALID_ARGUMENT", "not this method's JSON");
        assert!(answer.body.len() < 1000);
    }
}

#[tokio::test]
async fn what_is_no_call_is_told_what_the_port_speaks() {
    let server = Process::start("").await;
    for version in VERSIONS {
        for (header, status) in [
            ((":method", "GET"), 405),
            ((":method", "PUT"), 405),
            (("content-type", "text/plain"), 415),
            (("content-type", "application/x-www-form-urlencoded"), 415),
            (("content-type", "application/grpc-web"), 415),
            (("content-type", "application/grpc+json"), 415),
            (("content-encoding", "gzip"), 415),
        ] {
            play_with(&server, version, &[header]).await.assert_refused(
                status,
                "UNIMPLEMENTED",
                "POST to",
            );
        }
        let other = server.post(version, "/grpc.health.v1.Health/Check", &[], "{}").await;
        other.answer().await.assert_refused(404, "UNIMPLEMENTED", "POST to");
        let health =
            server.post(version, "/health", &[(":method", "GET"), ("host", "pod")], "").await;
        assert_eq!(health.answer().await.status, 200);
        let charset =
            [("content-type", "Application/JSON; charset=utf-8"), ("grpc-accept-encoding", "gzip")];
        assert_eq!(
            play_with(&server, version, &charset).await.lines()[0]["secondRobotPoints"],
            "4"
        );
    }
    let grpc = play_with(&server, VERSIONS[0], &[("content-type", "application/grpc")]).await;
    grpc.assert_refused(505, "UNIMPLEMENTED", "over HTTP/2");
}

#[tokio::test]
async fn other_sites_pages_are_shut_out_unless_a_flag_names_them() {
    let shut = Process::start("").await;
    let open =
        Process::start("--allow-origin https://maps.example --allow-host solver.example").await;
    for version in VERSIONS {
        for host in ["127.0.0.1:5", "[::1]", "LOCALHOST"] {
            assert_eq!(play_with(&shut, version, &[("host", host)]).await.status, 200, "{host}");
        }
        for host in ["solver.example", "localhost.example", "127.0.0.1.example:5"] {
            let answer = play_with(&shut, version, &[("host", host)]).await;
            answer.assert_refused(403, "PERMISSION_DENIED", "--allow-host");
            let status = play_with(&open, version, &[("host", host)]).await.status;
            assert_eq!(status == 200, host == "solver.example", "{host}");
        }
        for (server, origin, is_allowed) in [
            (&shut, "https://maps.example", false),
            (&open, "https://maps.example", true),
            (&open, "https://maps.example.org", false),
            (&open, "null", false),
        ] {
            for method in ["OPTIONS", "POST"] {
                let answer =
                    play_with(server, version, &[("origin", origin), (":method", method)]).await;
                let told = answer.headers.get("access-control-allow-origin");
                assert_eq!(told.map(|it| it.to_str().unwrap()), is_allowed.then_some(origin));
                assert_eq!(answer.status, if is_allowed || method == "POST" { 200 } else { 403 });
            }
        }
    }
    assert!(
        refusal(&mut serve_command("--allow-origin https://a.example/")).contains("--allow-origin")
    );
}

#[tokio::test]
async fn a_token_is_needed_as_for_grpc_and_then_any_host_will_do() {
    let tokens = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&tokens, "secret").unwrap();
    let server = Process::start(&format!("--token-file {}", tokens.path().display())).await;
    for version in VERSIONS {
        let answer = play_with(&server, version, &[]).await;
        answer.assert_refused(401, "UNAUTHENTICATED", "Bearer");
        assert_eq!(answer.headers["www-authenticate"], "Bearer");
        let headers = [("authorization", "Bearer secret"), ("host", "solver.example")];
        assert_eq!(play_with(&server, version, &headers).await.status, 200);
    }
}

#[tokio::test]
async fn json_has_a_limit_and_is_charged_to_the_budget() {
    let server = Process::start("--max-json-size 200000 --memory-budget 8MiB").await;
    let ones = |count: usize| {
        json!({"points": {"rows": 1, "cols": count, "values": vec![1; count]}}).to_string()
    };
    for version in VERSIONS {
        let ask = async |count| server.post(version, GAME, &[], ones(count)).await.answer().await;
        assert_eq!(ask(9_000).await.status, 200);
        ask(90_000).await.assert_refused(429, "RESOURCE_EXHAUSTED", "--memory-budget");
        ask(100_000).await.assert_refused(429, "RESOURCE_EXHAUSTED", "--max-json-size");
    }
    for (padding, expected) in
        [(199_000, "\"secondRobotPoints\":\"4\""), (200_000, "--max-json-size")]
    {
        let (mut socket, text) = (server.socket().await, " ".repeat(padding) + EXAMPLE);
        let request = format!(
            "POST {GAME} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n\
             connection: close\r\ntransfer-encoding: chunked\r\n\r\n{:x}\r\n{text}\r\n0\r\n\r\n",
            text.len()
        );
        socket.write_all(request.as_bytes()).await.unwrap();
        let mut page = String::new();
        soon(socket.read_to_string(&mut page)).await.unwrap();
        assert!(page.contains(expected), "{page}");
    }
    server.await_no_calls().await;
}

#[tokio::test]
async fn progress_shows_as_it_comes_and_a_later_failure_is_the_last_line() {
    let server = Process::start(ANY_GAME).await;
    let deadline = [("grpc-timeout", "1500m")];
    for version in VERSIONS {
        let mut call =
            server.post(version, COVERAGE, &deadline, coverage(&endless_summary())).await;
        assert!(call.next_chunk().await.unwrap().unwrap().starts_with(b"{\"progress\":"));
        let answer = call.answer().await;
        assert_eq!(answer.lines().pop().unwrap()["error"]["code"], "DEADLINE_EXCEEDED");
        assert!(answer.is_whole);

        let game = as_json("PlayGridGameRequest", &endless_game());
        let call = server.post(version, GAME, &[("grpc-timeout", "50m")], game).await;
        call.answer().await.assert_refused(504, "DEADLINE_EXCEEDED", "deadline");
    }
}

#[tokio::test]
async fn a_caller_that_hangs_up_stops_its_work() {
    let server = Process::start(ANY_GAME).await;
    for version in VERSIONS {
        let stream = server.post(version, COVERAGE, &[], coverage(&endless_summary())).await;
        let game = server.post(version, GAME, &[], as_json("PlayGridGameRequest", &endless_game()));
        tokio::select! {
            _ = game => panic!("the game ended"),
            () = server.await_metric("gridsolve_calls_running", |calls| calls == 2) => drop(stream),
        }
        server.await_no_calls().await;
        server.await_idle().await;
    }
    server.logged(&["PlayGridGame", "status=CANCELLED"]).await;
}

#[tokio::test]
async fn a_slow_reader_holds_little_and_one_that_stalls_is_broken_off() {
    let server = Process::start("--stall-timeout 2s --memory-budget 128MiB").await;
    for version in VERSIONS {
        let mut slow = server.post(version, COVERAGE, &[], coverage(&endless_tiles())).await;
        for _ in 0..30 {
            let mut read = 0;
            while read < 512 << 10 {
                read += slow.next_chunk().await.unwrap().unwrap().len();
            }
            pause(100).await;
        }
        server.await_no_calls().await;
        assert!(!slow.answer().await.is_whole);
    }
    server.logged(&["status=CANCELLED", "--stall-timeout"]).await;
    assert!(server.peak() < 192 * MIB);
}

#[tokio::test]
async fn a_busy_server_says_when_to_try_again_and_a_drain_ends_calls_by_name() {
    let flags = "--memory-budget 128MiB --queue-timeout 0s --drain-timeout 300ms";
    let mut server = Process::start(flags).await;
    let raw = server.raw().await;
    let upload = raw.begin(GAME, &[], prefix(false, 119 * MIB)).await;
    server.await_metric("gridsolve_memory_reserved_bytes", |bytes| bytes > 119 * MIB).await;
    let large = " ".repeat(1 << 20) + EXAMPLE;
    let busy = server.post(VERSIONS[0], GAME, &[], large).await.answer().await;
    busy.assert_refused(503, "UNAVAILABLE", "try again");
    assert_eq!(busy.headers["retry-after"], "1");
    drop(upload);
    server.await_no_calls().await;

    let call = server.post(VERSIONS[0], COVERAGE, &[], coverage(&endless_summary())).await;
    server.signal("TERM");
    assert_eq!(call.answer().await.lines().pop().unwrap()["error"]["code"], "UNAVAILABLE");
    assert!(server.exit_status().await.success());
}

#[tokio::test]
async fn a_connection_carries_many_calls_and_is_closed_if_it_stalls() {
    let server =
        Process::start("--handshake-timeout 300ms --stall-timeout 300ms --idle-timeout 1s").await;
    let head = format!(
        "POST {GAME} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n\
         content-length: {}\r\n\r\n",
        EXAMPLE.len()
    );
    for (sent, answers, words) in [
        ((head.clone() + EXAMPLE).repeat(3), 3, "200 OK"),
        (head, 1, "--stall-timeout"),
        ("POST /".into(), 0, ""),
    ] {
        let (mut socket, mut page) = (server.socket().await, String::new());
        socket.write_all(sent.as_bytes()).await.unwrap();
        soon(socket.read_to_string(&mut page)).await.unwrap();
        assert_eq!(page.matches("HTTP/1.1 ").count(), answers, "{page}");
        assert!(page.contains(words), "{page}");
    }
}

/// A station in every other cell of `side` x `side`, whose isochrone at 0 is that many squares.
fn squares(side: usize) -> String {
    let cells: Vec<_> = (0..side * side).map(|it| u8::from(it % 2 + it / side % 2 == 0)).collect();
    json!({
        "city": {"rows": side, "cols": side, "values": cells},
        "placement": {"crs": "EPSG:32633", "left": 5e5, "top": 5e6, "cell_width": 9, "cell_height": 9},
        "thresholds": [0],
        "features": {"isochrones": true},
    })
    .to_string()
}

#[tokio::test]
async fn geojson_comes_alone_if_it_is_asked_for_and_is_broken_off_by_a_failure() {
    let server = Process::start("").await;
    for version in VERSIONS {
        let answer = server.post(version, COVERAGE, &[GEOJSON], squares(300)).await.answer().await;
        assert_eq!(answer.headers["content-type"], GEOJSON.1);
        let collection: Value = answer.body.parse().unwrap();
        assert_eq!(
            collection["features"][0]["geometry"]["coordinates"].as_array().unwrap().len(),
            150 * 150
        );

        let none = server.post(version, COVERAGE, &[GEOJSON], coverage(&example_coverage())).await;
        none.answer().await.assert_refused(400, "INVALID_ARGUMENT", "ask for features");

        let mut stopping = Process::start("--drain-timeout 0s").await;
        let call = stopping.post(version, COVERAGE, &[GEOJSON], squares(800)).await;
        stopping.signal("TERM");
        stopping.logged(&["status=UNAVAILABLE"]).await;
        let broken = call.answer().await;
        assert!(!broken.is_whole && broken.body.parse::<Value>().is_err());
        assert!(stopping.exit_status().await.success());
    }
}
