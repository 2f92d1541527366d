//! The three methods, health, reflection, compression, and requests that are not well formed.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use futures_util::stream::StreamExt;
use gridsolve::{
    api::v1::{self, compute_coverage_response::Event},
    server::{Server, Settings},
};
use prost::Message;
use prost_types::FileDescriptorProto;
use tonic::{Code, codec::CompressionEncoding};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, ServerReflectionResponse, server_reflection_request::MessageRequest,
    server_reflection_response::MessageResponse,
};

use crate::support::{problems::*, *};

#[tokio::test]
async fn the_contracts_examples_get_their_answers() {
    let server = Process::start("").await;
    let mut client = server.client().await;
    assert_answers(&client).await;
    let stones = client.spread_stones(example_stones()).await.unwrap().into_inner();
    assert_eq!(stones.total_moves, Some(5));

    let stream = client.compute_coverage(example_coverage()).await.unwrap().into_inner();
    let events: Vec<_> = stream.map(|message| message.unwrap().event.unwrap()).collect().await;
    let [Event::Tile(tile), Event::Summary(summary)] = &events[..] else { panic!("{events:?}") };
    assert_eq!(tile.distances, values(3, 3, &[2, 1, 0, 1, 2, 1, 0, 1, 2]));
    assert_eq!(summary.stations, Some(2));
}

#[tokio::test]
async fn problems_too_large_to_run_in_place_get_their_answers() {
    let server = Process::start("").await;
    let mut client = server.client().await;
    for side in [40, 100] {
        let (stones, moves) = heap_of_stones(side);
        assert_eq!(client.spread_stones(stones).await.unwrap().get_ref().total_moves, Some(moves));
        WindowCheck::fetch(&client, 4 * side, 3 * side, 1).await.unwrap();
    }
    for bytes in [64 << 10, 5 * MIB] {
        let (game, points) = wide_game(bytes);
        assert_eq!(play(&client, game).await.unwrap(), points);
    }
}

#[tokio::test]
async fn a_program_can_embed_the_server_and_stop_it() {
    let mut settings = Settings::default();
    settings.listen = vec!["127.0.0.1:0".parse().unwrap()];
    let server = Server::bind(settings).await.unwrap();
    let url = format!("http://{}", server.addresses()[0]);
    server
        .serve(async { assert_answers(&Client::connect(url.clone()).await.unwrap()).await })
        .await;
    assert!(Client::connect(url).await.is_err());
}

#[tokio::test]
async fn a_large_window_opens_and_closes_with_progress() {
    let server = Process::start("").await;
    let answer = server.raw().await;
    let answer = answer.call(COVERAGE, &[], framed(&window(1024, 1024))).await.answer().await;
    let messages: Vec<v1::ComputeCoverageResponse> = answer.messages();
    let [first, .., last, _summary] = &messages[..] else { panic!("too few messages") };
    let (Some(Event::Progress(first)), Some(Event::Progress(last))) = (&first.event, &last.event)
    else {
        panic!("the stream does not open and close with progress")
    };
    assert!(first.total > 0);
    assert_eq!((first.done, last.done), (Some(0), Some(first.total)));
    assert!(answer.frames().iter().all(|(_, bytes)| bytes.len() as u64 <= 2 * MIB));
    assert!(WindowCheck::of(messages).complete);
}

#[tokio::test]
async fn a_long_call_keeps_reporting_and_never_goes_back() {
    let server = Process::start("").await;
    let stream = server.client().await.compute_coverage(endless_summary()).await.unwrap();
    let mut check = WindowCheck::default();
    let mut stream = stream.into_inner();
    while check.progress.len() < 5 || check.progress.last().unwrap().done == Some(0) {
        check.add(soon(stream.message()).await.unwrap().unwrap(), 1);
    }
    assert!(check.progress.is_sorted_by_key(|progress| progress.done));
    assert!(check.progress.iter().all(|progress| progress.total == check.progress[0].total));
}

#[tokio::test]
#[ignore = "needs an optimised server"]
async fn a_billion_cells_reach_a_default_client_from_a_server_under_200_mib() {
    let server = Process::start("").await;
    WindowCheck::fetch(&server.client().await, 32768, 32768, 1009).await.unwrap();
    println!("peak: {} MiB", server.peak() / MIB);
    assert!(server.peak() < 200 * MIB);
}

#[tokio::test]
async fn health_knows_the_server_and_the_solver_and_nothing_else() {
    let server = Process::start("").await;
    let channel = server.channel().await;
    for name in ["", "gridsolve.v1.SolverService"] {
        assert_eq!(health(channel.clone(), name).await.unwrap(), ServingStatus::Serving);
    }
    assert_eq!(health(channel, "other").await.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn dropping_an_embedded_server_ends_its_connections() {
    let mut settings = Settings::default();
    settings.listen = vec!["127.0.0.1:0".parse().unwrap()];
    let server = Server::bind(settings).await.unwrap();
    let address = server.addresses()[0].to_string();
    let serving = tokio::spawn(server.serve(std::future::pending()));
    let mut raw = Raw::connect(&address).await;
    let _unread = raw.call(COVERAGE, &[], framed(&endless_tiles())).await;
    assert_eq!(raw.call(GAME, &[], framed(&example_game())).await.status().await.code(), Code::Ok);
    serving.abort();
    raw.closed().await;
}

#[tokio::test]
async fn both_versions_of_reflection_give_comments_imports_and_json_names() {
    let server = Process::start("").await;
    let raw = server.raw().await;
    let questions = [
        MessageRequest::FileContainingSymbol("gridsolve.v1.SolverService".into()),
        MessageRequest::FileByFilename("gridsolve/v1/grid.proto".into()),
        MessageRequest::FileContainingSymbol("google.rpc.BadRequest".into()),
    ];
    let ask =
        |question| ServerReflectionRequest { host: "".into(), message_request: Some(question) };
    let request = questions.map(|question| framed(&ask(question))).concat();

    // The two versions' messages are the same on the wire.
    for version in ["v1", "v1alpha"] {
        let path = format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo");
        let answer = raw.call(&path, &[], request.clone()).await.answer().await;
        assert_eq!(answer.status.code(), Code::Ok);
        let file = |reply: ServerReflectionResponse| match reply.message_response {
            Some(MessageResponse::FileDescriptorResponse(files)) => {
                FileDescriptorProto::decode(&files.file_descriptor_proto[0][..]).unwrap()
            }
            other => panic!("{other:?}"),
        };
        let files: Vec<_> = answer.messages().into_iter().map(file).collect();
        let comments = &files[0].source_code_info.as_ref().unwrap().location;
        assert!(comments.iter().any(|at| at.leading_comments().contains("Exact solvers")));
        let mut fields = files[1].message_type.iter().flat_map(|message| &message.field);
        assert!(fields.any(|field| field.json_name() == "cellType"));
        assert_eq!(files[2].package(), "google.rpc");
    }
}

#[tokio::test]
async fn requests_may_come_in_gzip_or_zstd() {
    let server = Process::start("").await;
    for encoding in [CompressionEncoding::Gzip, CompressionEncoding::Zstd] {
        let client = server.client().await.send_compressed(encoding);
        assert_answers(&client).await;
        let (game, points) = wide_game(MIB);
        assert_eq!(play(&client, game).await.unwrap(), points);

        let answered = client.clone().play_grid_game(example_game()).await.unwrap();
        let refused = play(&client, Default::default()).await.unwrap_err();
        for headers in [answered.metadata(), refused.metadata()] {
            assert_eq!(headers.get("grpc-accept-encoding").unwrap(), "identity,gzip,zstd");
        }
    }
}

#[tokio::test]
async fn every_response_names_the_release() {
    let server = Process::start("").await;
    let raw = server.raw().await;
    for (path, request) in [
        (GAME, framed(&example_game())),
        (STONES, prefix(false, 0)),
        (COVERAGE, framed(&example_coverage())),
        ("/grpc.health.v1.Health/Check", prefix(false, 0)),
        ("/other", vec![]),
    ] {
        let answer = raw.call(path, &[], request).await.answer().await;
        assert_eq!(answer.headers["gridsolve-version"], env!("CARGO_PKG_VERSION"));
    }
}

#[tokio::test]
async fn grpc_may_name_its_format_in_any_case() {
    let server = Process::start("").await;
    let raw = server.raw().await;
    for name in ["application/grpc+proto", "Application/GRPC; charset=utf-8"] {
        let call = raw.call(GAME, &[("content-type", name)], framed(&example_game())).await;
        assert_eq!(call.status().await.code(), Code::Ok, "{name}");
    }
}

#[tokio::test]
async fn a_field_that_the_contract_lacks_is_refused_at_any_depth() {
    let server = Process::start("").await;
    let raw = server.raw().await;
    // Field 99 as a number: in the request, in its grid, and in a candidate of its siting.
    for (path, bytes, field) in [
        (GAME, &[0x98, 6, 1][..], "request"),
        (STONES, &[0x0a, 3, 0x98, 6, 1], "stones"),
        (COVERAGE, &[0xba, 1, 5, 0x22, 3, 0x98, 6, 1], "siting.candidates"),
    ] {
        let request = [&prefix(false, bytes.len() as u64), bytes].concat();
        let status = raw.call(path, &[], request).await.status().await;
        assert_status(&status, Code::InvalidArgument, &[&format!("{field} has a field"), "99"]);
    }
}

#[tokio::test]
async fn replies_are_compressed_only_behind_the_flag() {
    let (plain, packing) = (Process::start("").await, Process::start("--compress-replies").await);
    for (server, accepted, used) in [
        (&plain, "gzip,zstd", None),
        (&packing, "identity", None),
        (&packing, "deflate, gzip", Some("gzip")),
        (&packing, "zstd,gzip", Some("zstd")),
    ] {
        let (raw, headers) = (server.raw().await, [("grpc-accept-encoding", accepted)]);
        let answer = raw.call(COVERAGE, &headers, framed(&window(99, 99))).await.answer().await;
        assert_eq!(answer.headers.get("grpc-encoding").map(|name| name.to_str().unwrap()), used);
        assert_eq!(answer.frames().iter().any(|(compressed, _)| *compressed), used.is_some());
    }
    for encoding in [CompressionEncoding::Gzip, CompressionEncoding::Zstd] {
        let client = packing.client().await.accept_compressed(encoding);
        WindowCheck::fetch(&client, 300, 300, 1).await.unwrap();
    }
}

#[tokio::test]
async fn a_request_may_arrive_a_byte_at_a_time() {
    let server = Process::start("").await;
    let raw = server.raw().await;
    let mut call = raw.begin(GAME, &[], vec![]).await;
    framed(&example_game()).into_iter().for_each(|byte| call.send(vec![byte], false));
    call.send(vec![], true);
    let replies: Vec<v1::PlayGridGameResponse> = call.answer().await.messages();
    assert_eq!(replies[0].second_robot_points, Some(4));
}

#[tokio::test]
async fn a_malformed_call_is_told_what_is_wrong() {
    let server = Process::start("").await;
    let raw = server.raw().await;
    let good = framed(&example_game());
    let short = v1::PlayGridGameRequest { points: values(3, 3, &[1; 8]) };
    let junk = |compressed, len| [prefix(compressed, len), vec![0xff; len as usize]].concat();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&good[5..]).unwrap();
    let mut cut_gzip = gzip.finish().unwrap();
    cut_gzip.truncate(cut_gzip.len() - 4);
    let cut_gzip = [prefix(true, cut_gzip.len() as u64), cut_gzip].concat();

    for (header, bytes, words) in [
        (None, framed(&short), "points has 8 values, but 3 x 3 needs 9"),
        (None, vec![], "ends 5 bytes early"),
        (None, good[..good.len() - 2].to_vec(), "ends 2 bytes early"),
        (None, good.repeat(2), "one request"),
        (None, vec![7, 0, 0, 0, 0], "compression flag is 7"),
        (None, junk(false, 9), "not this method's message"),
        (None, junk(false, 90_000), "not this method's message"),
        (Some(("grpc-encoding", "gzip")), junk(true, 20), "not valid gzip"),
        (Some(("grpc-encoding", "gzip")), cut_gzip, "not valid gzip"),
        (Some(("grpc-encoding", "zstd")), junk(true, 20), "not valid zstd"),
        (Some(("grpc-timeout", "soon")), good.clone(), "grpc-timeout"),
    ] {
        let status = raw.call(GAME, header.as_slice(), bytes).await.status().await;
        assert_status(&status, Code::InvalidArgument, &[words]);
    }

    let answer = raw.call(GAME, &[("grpc-encoding", "lz4")], good.clone()).await.answer().await;
    assert_status(&answer.status, Code::Unimplemented, &["gzip or zstd"]);
    assert_eq!(answer.headers["grpc-accept-encoding"], "identity,gzip,zstd");
    let status = raw.call("/gridsolve.v1.SolverService/Nap", &[], good).await.status().await;
    assert_status(&status, Code::Unimplemented, &["no such method"]);

    for header in [None, Some(("grpc-encoding", "identity"))] {
        let status = raw.call(GAME, header.as_slice(), junk(true, 9)).await.status().await;
        assert_status(&status, Code::Internal, &["no grpc-encoding"]);
    }
    server.await_no_calls().await;
}
