//! Grids that the server is started with.

use std::{fs, path::Path};

use gridsolve::{
    api::v1::{self, solver_service_client::SolverServiceClient},
    grid::Grid,
    server::{NamedGrid, Server, Settings},
};
use tonic::{Code, Status, transport::Channel};

use crate::support::*;

fn named(name: &str) -> Option<v1::Grid> {
    Some(v1::Grid { name: name.into(), ..Default::default() })
}

async fn play_named(channel: &Channel, name: &str) -> Result<i64, Status> {
    let request = v1::PlayGridGameRequest { points: named(name) };
    let reply = SolverServiceClient::new(channel.clone()).play_grid_game(request).await?;
    Ok(reply.get_ref().second_robot_points())
}

/// Two rows of ones in `bytes` bytes, which leave the second robot a quarter as many points.
fn write_ones(path: &Path, bytes: u64) {
    let header = format!("P5 {} 2 255\n", bytes / 2);
    fs::write(path, [header.into_bytes(), vec![1; bytes as usize]].concat()).unwrap();
}

#[tokio::test]
async fn files_are_read_at_the_start_and_a_name_is_only_ever_a_key() {
    let folder = tempfile::tempdir().unwrap();
    let header = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -9\n";
    fs::write(folder.path().join("a,b.csv"), "2,5,4\n1,5,1\n").unwrap();
    fs::write(folder.path().join("gaps.asc"), format!("{header}2 5 3\n-9 -9 1\n")).unwrap();
    let mut command = serve_command("--grid first=a,b.csv,with.gaps=gaps.asc --grid again=a,b.csv");
    let server = Process::spawn(command.current_dir(&folder)).await;
    server.logged(&["named grid", "name=with.gaps", "shape=2x3"]).await;
    fs::remove_file(folder.path().join("a,b.csv")).unwrap();

    let channel = server.channel().await;
    for (name, points) in [("first", 4), ("again", 4), ("with.gaps", 0)] {
        assert_eq!(play_named(&channel, name).await.unwrap(), points);
    }
    for name in ["gaps.asc", "First", "line\nbreak"] {
        assert_status(&play_named(&channel, name).await.unwrap_err(), Code::InvalidArgument, &[]);
    }
}

#[tokio::test]
async fn a_grid_counts_against_the_budget_once() {
    let folder = tempfile::tempdir().unwrap();
    write_ones(&folder.path().join("ones.pgm"), 6 * MIB);
    let command = |budget: &str| {
        let mut command = serve_command(&format!("--memory-budget {budget}"));
        command.env("GRIDSOLVE_GRID", "ones=ones.pgm").current_dir(&folder);
        command
    };
    let error = refusal(&mut command("6MiB"));
    assert!(
        error.contains("the named grids take 9.") && error.contains("--memory-budget"),
        "{error}"
    );

    let server = Process::spawn(&mut command("12MiB")).await;
    assert_eq!(server.metric("gridsolve_memory_budget_bytes").await, Some(12 * MIB));
    let held = server.metric("gridsolve_memory_reserved_bytes").await.unwrap();
    // The cells, and the sets of them that are kept beside them.
    assert!((9 * MIB..10 * MIB).contains(&held), "{held}");
    server.logged(&["named grid", &format!("bytes={held}")]).await;
    let channel = server.channel().await;
    let (one, other) = tokio::join!(play_named(&channel, "ones"), play_named(&channel, "ones"));
    assert_eq!([one.unwrap(), other.unwrap()], [6 * MIB as i64 / 4; 2]);

    let raw = server.raw().await;
    let status = raw.begin(GAME, &[], prefix(false, 3 * MIB)).await.status().await;
    assert_status(&status, Code::ResourceExhausted, &["12.0 MiB, less 9.", "MiB of named grids"]);
}

#[test]
fn a_bad_name_or_file_stops_the_start() {
    let many: String = (0..1025).map(|number| format!("--grid g{number}=a.csv ")).collect();
    for (flags, words) in [
        ("--grid land.csv", "expected NAME=FILE"),
        ("--grid =a.csv", "\"\" cannot name a grid"),
        ("--grid a/b=a.csv", "\"a/b\" cannot name a grid"),
        (&format!("--grid {}=a.csv", "n".repeat(65)), "1 to 64"),
        ("--grid land=a.csv --grid land=b.csv", "two grids have the name \"land\""),
        (&many, "past the limit of 1024"),
        ("--grid land=/no/such/file", "--grid land: cannot read /no/such/file"),
    ] {
        let error = refusal(&mut serve_command(flags));
        assert!(error.contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_program_can_give_its_server_grids() {
    let mut settings = Settings::default();
    settings.listen = vec!["127.0.0.1:0".parse().unwrap()];
    let vast = NamedGrid::new("vast", Grid::sparse(1 << 30, 1 << 30, 0.0, []).unwrap());
    let error = Server::bind_with_grids(settings.clone(), vec![vast]).await.err().unwrap();
    assert!(error.to_string().contains("--memory-budget"), "{error}");

    let points = Grid::new(2, 3, vec![2_u8, 5, 4, 99, 3, 1]).unwrap();
    let grids = vec![NamedGrid::new("points", points).with_nodata(99.0)];
    let server = Server::bind_with_grids(settings, grids).await.unwrap();
    let endpoint = Channel::from_shared(format!("http://{}", server.addresses()[0])).unwrap();
    let call =
        async { assert_eq!(play_named(&endpoint.connect_lazy(), "points").await.unwrap(), 3) };
    server.serve(call).await;
}
