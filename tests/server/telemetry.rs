//! The log, the metrics and the spans.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use bytes::Bytes;
use http::{HeaderMap, Response};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use serde_json::Value;
use tokio::{net::TcpListener, sync::mpsc};

use crate::support::{problems::*, *};

const TRACE_ID: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT_ID: &str = "b7ad6b7169203331";

async fn play_traced(raw: &Raw, flags: &str) {
    let parent = format!("00-{TRACE_ID}-{PARENT_ID}-{flags}");
    raw.call(GAME, &[("traceparent", &parent)], framed(&example_game())).await.status().await;
}

#[tokio::test]
async fn each_call_gets_one_line_of_text_and_probes_get_none() {
    let server = Process::start("").await;
    health(server.channel().await, "").await.unwrap();
    assert_answers(&server.client().await).await;
    let method = "method=gridsolve.v1.SolverService/PlayGridGame";
    server.logged(&[method, "status=OK", "shape=2x3", "queued_ms=0.0", "solving_ms="]).await;

    server.raw().await.call("/forged%0Aline", &[], vec![]).await.status().await;
    server.logged(&["method=other", "status=UNIMPLEMENTED"]).await;
    assert_eq!(server.log().iter().filter(|line| line.contains("method=")).count(), 2);
    assert!(!(server.log().concat() + &server.scrape("/metrics").await).contains("forged"));
}

#[tokio::test]
async fn a_json_line_has_the_time_solving_and_the_callers_trace() {
    let server = Process::start(&format!("{ANY_GAME} --log-format json --threads 1")).await;
    let raw = server.raw().await;
    let solving = raw.call(GAME, &[], framed(&endless_game())).await;
    server.await_busy().await;
    raw.call(GAME, &[("grpc-timeout", "500m")], framed(&endless_game())).await.status().await;
    drop(solving);
    play_traced(&raw, "01").await;

    let line =
        async |status| serde_json::from_str::<Value>(&server.logged(&[status]).await).unwrap();
    let solved = line("CANCELLED").await;
    assert!(solved["solving_ms"].as_f64() >= Some(500.0) && solved["queued_ms"] == 0.0, "{solved}");
    assert_eq!(solved["shape"], "30x30");
    assert_eq!(line("\"OK\"").await["trace_id"], TRACE_ID);
    assert!(server.log().iter().all(|line| serde_json::from_str::<Value>(line).is_ok()));
}

#[tokio::test]
async fn a_log_that_nobody_reads_does_not_stop_the_server() {
    let mut child = serve_command("").stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address =
        log.find_map(|line| Some(line.split_once("listening on ")?.1.to_owned())).unwrap();
    let client = Client::connect(format!("http://{address}")).await.unwrap();
    // Twice what a pipe holds.
    let calls = async {
        for _ in 0..800 {
            assert_answers(&client).await;
        }
    };
    let outcome = tokio::time::timeout(PATIENCE, calls).await;
    child.kill().unwrap();
    child.wait().unwrap();
    outcome.expect("the server hung");
}

#[tokio::test]
async fn metrics_count_calls_by_method_and_status_and_the_cells_solved() {
    let server = Process::start("").await;
    let client = server.client().await;
    assert_answers(&client).await;
    assert_answers(&client).await;
    play(&client, Default::default()).await.unwrap_err();
    WindowCheck::fetch(&client, 20, 30, 1).await.unwrap();

    let game = r#"grpc_method="gridsolve.v1.SolverService/PlayGridGame""#;
    let coverage = r#"grpc_method="gridsolve.v1.SolverService/ComputeCoverage""#;
    let durations = "grpc_server_call_duration_seconds_count";
    for (series, expected) in [
        (format!("grpc_server_call_started_total{{{game}}}"), 3),
        (format!(r#"{durations}{{{game},grpc_status="OK"}}"#), 2),
        (format!(r#"{durations}{{{game},grpc_status="INVALID_ARGUMENT"}}"#), 1),
        (format!("gridsolve_cells_solved_total{{{game}}}"), 12),
        (format!("gridsolve_cells_solved_total{{{coverage}}}"), 600),
    ] {
        server.await_metric(&series, |value| value == expected).await;
    }
    assert!(server.scrape("/").await.starts_with("HTTP/1.1 404"));
}

/// Plays an OTLP collector for one connection.
async fn collect(listener: TcpListener, batches: mpsc::UnboundedSender<ExportTraceServiceRequest>) {
    let mut connection = h2::server::handshake(listener.accept().await.unwrap().0).await.unwrap();
    while let Some(Ok((request, mut respond))) = connection.accept().await {
        let batches = batches.clone();
        tokio::spawn(async move {
            let (mut body, mut bytes) = (request.into_body(), Vec::new());
            while let Some(chunk) = body.data().await {
                bytes.extend(chunk.unwrap());
            }
            batches.send(Message::decode(&bytes[5..]).unwrap()).unwrap();
            let head = Response::builder().header("content-type", "application/grpc");
            let mut reply = respond.send_response(head.body(()).unwrap(), false).unwrap();
            reply.send_data(Bytes::from(prefix(false, 0)), false).unwrap();
            let ok = [(tonic::Status::GRPC_STATUS, 0.into())];
            reply.send_trailers(HeaderMap::from_iter(ok)).unwrap();
        });
    }
}

#[tokio::test]
async fn exporters_come_in_lists_and_any_case_and_unknown_ones_are_skipped() {
    let warnings = |server: Process| server.log().concat().matches("OTEL_TRACES_EXPORTER").count();
    assert_eq!(warnings(assert_exports(&[]).await), 0);
    let upper = [("OTEL_TRACES_EXPORTER", "OTLP"), ("OTEL_EXPORTER_OTLP_PROTOCOL", "GRPC")];
    assert_eq!(warnings(assert_exports(&upper).await), 0);
    assert_eq!(warnings(assert_exports(&[("OTEL_TRACES_EXPORTER", "console, otlp")]).await), 1);
    let server = Process::spawn(serve_command("").env("OTEL_TRACES_EXPORTER", "zipkin")).await;
    server.logged(&["WARN", "\"zipkin\""]).await;
}

/// A sampled call must be exported, as a child of the caller's span, by the exit.
async fn assert_exports(variables: &[(&str, &str)]) -> Process {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, mut batches) = mpsc::unbounded_channel();
    tokio::spawn(collect(listener, sender));

    let mut command = serve_command("");
    command.env("OTEL_EXPORTER_OTLP_ENDPOINT", url).envs(variables.iter().copied());
    let mut server = Process::spawn(&mut command).await;
    let raw = server.raw().await;
    play_traced(&raw, "00").await;
    play_traced(&raw, "01").await;
    server.signal("TERM");
    assert!(server.exit_status().await.success());

    let batch = soon(batches.recv()).await.unwrap().resource_spans.remove(0);
    let name = batch.resource.unwrap().attributes.into_iter().find(|a| a.key == "service.name");
    assert!(format!("{name:?}").contains("\"gridsolve\""), "{name:?}");
    let [span] = &batch.scope_spans[0].spans[..] else { panic!("only one call was sampled") };
    let hex = |id: &[u8]| id.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    assert_eq!([hex(&span.trace_id), hex(&span.parent_span_id)], [TRACE_ID, PARENT_ID]);
    assert_eq!(span.name, "gridsolve.v1.SolverService/PlayGridGame");
    assert!(span.attributes.iter().any(|attribute| attribute.key == "gridsolve.shape"));
    server
}
