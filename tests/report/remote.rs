//! `--server`, `grids` and `health`, against a server of the test's own.

use std::net::TcpListener;

use serde_json::json;

use crate::{Folder, Run, server::Server};

fn folder() -> Folder {
    Folder::new().with("grid.csv", "2,0,1\n0,2,0\n1,0,3\n")
}

#[test]
fn a_server_answers_as_the_process_does() {
    let folder = folder();
    let server = Server::start(&folder, "--listen 127.0.0.1:0");
    for command in
        ["coverage grid.csv --nearest --station-loads", "stones grid.csv", "game grid.csv"]
    {
        assert_eq!(
            folder.json(&format!("{command} --server {}", server.address)),
            folder.json(command)
        );
    }
    assert_eq!(
        folder
            .run(&format!("health --timeout 60s --server http://{}", server.address))
            .succeeds()
            .stdout,
        "SERVING\n"
    );
}

#[test]
fn a_served_grid_answers_as_its_file_does_in_every_role() {
    let folder = folder().with("land.csv", "1,2,3\n4,5,6\n7,8,9");
    let server =
        Server::start(&folder, "--listen 127.0.0.1:0 --grid grid=grid.csv --grid land=land.csv");
    let remote = format!("--server {}", server.address);
    for flags in [
        "@grid --nearest",
        "--costs @land --station 2,0 --window 1,1",
        "grid.csv --elevations @land --cell-size 10",
        "--weights @land --zones @grid --station 0,0 --thresholds 2",
    ] {
        let files = flags.replace("@grid", "grid.csv").replace("@land", "land.csv");
        let served = folder.json(&format!("coverage {} {remote}", flags.replace('@', "name:")));
        assert_eq!(served, folder.json(&format!("coverage {files}")), "{flags}");
    }
    folder.run(&format!("coverage name:sea {remote}")).refuses("sea");
    folder.run(&format!("coverage name:land --station-values 1 {remote}")).refuses("served grid");
    folder.run(&format!("coverage name:grid --station 3,0 {remote}")).refuses("3 x 3");
}

#[test]
fn stones_and_the_game_take_served_grids_too() {
    let folder = Folder::of(&[
        ("a", "5,0,0\n0,0,1"),
        ("b", "0,0,4\n2,0,0"),
        ("wall", "0,1,0\n0,0,0"),
        ("dear", "1,9,2\n3,1,1"),
    ]);
    let server = Server::start(&folder, "--listen 127.0.0.1:0 --grid a=a,b=b,wall=wall,dear=dear");
    let remote = format!("--server http://{}", server.address);

    for line in [
        "stones name:a",
        "stones name:a --at-most 2 --obstacles wall",
        "stones a --target name:b --obstacles name:wall",
        "stones name:a --target b --costs name:dear --remove-prices name:dear --add-prices 1 --omit-transfers",
        "game name:dear",
    ] {
        let served = folder.json(&format!("{line} {remote}"));
        assert_eq!(served, folder.json(&line.replace("name:", "")), "{line}");
    }
    let answer = folder.json(&format!("stones --batch name:a b {remote}"));
    assert_eq!(answer["total_costs"][0][1], folder.json("stones a --target b")["total_moves"]);

    folder.run(&format!("game name:dear -o paths.csv {remote}")).prints("steps down in");
    assert_eq!(folder.read("paths.csv").lines().last(), Some("2,1,2"));
    folder.run(&format!("stones name:land {remote}")).refuses("the server has no grid \"land\"");
    folder.run("stones name:a").refuses("--server");
}

#[cfg(unix)]
#[test]
fn a_socket_file_works_until_its_server_is_gone() {
    let folder = folder();
    let server = Server::start(&folder, "--listen unix:solver.sock --max-stones-cells 4");
    folder.run("game grid.csv --server unix:solver.sock").succeeds();
    folder.run("stones grid.csv --server unix:solver.sock").fails(4, "--max-stones-cells");
    drop(server);
    folder.run("game grid.csv --server unix:solver.sock").fails(3, "cannot reach unix:solver.sock");
    folder.run("health --server unix:solver.sock").fails(1, "cannot reach");
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let flags = format!("--server {} --timeout 200ms", silent.local_addr().unwrap());
    folder().run(&format!("coverage grid.csv {flags}")).fails(3, "no answer within 200ms");
    folder().run(&format!("stones grid.csv {flags}")).fails(3, "--timeout, or try a coarser grid");
    folder().run(&format!("health {flags}")).fails(1, "no answer within 200ms");
}

#[test]
fn stones_that_outlast_the_servers_limit_say_what_to_try() {
    let noise = |step: u32| {
        let row = |row: u32| (0..300).map(move |col| ((row * 300 + col) * step % 251).to_string());
        Vec::from_iter((0..300).map(|index| Vec::from_iter(row(index)).join(","))).join("\n")
    };
    let folder = Folder::new().with("a.csv", noise(97)).with("b.csv", noise(113));
    let server = Server::start(&folder, "--listen 127.0.0.1:0 --max-call-time 1ms");
    let flags = format!("--masses shares --metric euclidean --server {}", server.address);
    folder
        .run(&format!("stones a.csv --target b.csv {flags}"))
        .fails(3, "raise --max-call-time, or try a coarser grid");
}

#[test]
fn tls_and_a_token_are_both_checked() {
    const TOKEN: &str = "a-token-that-is-long-enough";
    let [ours, theirs] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["localhost".into()]).unwrap());
    let folder = folder()
        .with("cert.pem", ours.cert.pem())
        .with("key.pem", ours.signing_key.serialize_pem());
    let folder = folder.with("other.pem", theirs.cert.pem()).with("token", format!("{TOKEN}\n"));
    let server = Server::start(
        &folder,
        "--listen 127.0.0.1:0 --tls-cert cert.pem --tls-key key.pem \
         --tls-client-ca cert.pem --token-file token",
    );
    let tls =
        format!("--server https://{} --client-cert cert.pem --client-key key.pem", server.address);
    let mut health = folder.command(&format!("health {tls} --ca-cert cert.pem --timeout 60s"));
    Run::from(health.env("GRIDSOLVE_SERVER_NAME", "localhost").output().unwrap()).succeeds();
    let game = format!("game grid.csv --json {tls} --server-name localhost");

    let answer = folder.run(&format!("{game} --ca-cert cert.pem --token-file token")).json();
    assert_eq!(answer["second_robot_points"], json!(1));
    let mut by_variable = folder.command(&format!("{game} --ca-cert cert.pem"));
    assert_eq!(
        Run::from(by_variable.env("GRIDSOLVE_TOKEN", TOKEN).output().unwrap()).json(),
        answer
    );
    folder.run(&format!("{game} --ca-cert cert.pem")).fails(3, "--token-file");
    folder.run(&format!("{game} --ca-cert other.pem --token-file token")).fails(3, "certificate");
}

#[test]
fn a_token_leaves_the_machine_unencrypted_only_by_a_flag() {
    let folder = folder().with("token", "a-token-that-is-long-enough\n");
    let server = Server::start(&folder, "--listen 127.0.0.1:0 --token-file token");
    let game = |address: &str, flags| {
        folder.run(&format!("game grid.csv --token-file token --server {address} {flags}"))
    };
    game(&server.address, "").succeeds();
    // This is no loopback address, though on Linux it leads to the same server.
    let elsewhere = server.address.replace("127.0.0.1", "0.0.0.0");
    game(&elsewhere, "").refuses("--allow-plaintext-tokens");
    if cfg!(target_os = "linux") {
        game(&elsewhere, "--allow-plaintext-tokens").succeeds();
    }
}

#[test]
fn grids_lists_what_a_server_holds() {
    let folder = folder().with_copy("samples/friction.tif");
    let server =
        Server::start(&folder, "--listen 127.0.0.1:0 --grid plain=grid.csv,map=friction.tif");
    let command = format!("grids --server {}", server.address);
    let grids = &folder.json(&command)["grids"];
    assert_eq!(
        grids[1],
        json!({"name": "plain", "rows": 3, "cols": 3, "unit": null, "placement": null, "bbox": null})
    );
    assert_eq!(grids[0]["placement"]["crs"], "EPSG:32633");
    crate::assert_near(&grids[0]["bbox"][0], 15.0, 0.01);
    folder.run(&command).prints("EPSG:32633  25 x 25");
    folder.run("grids").refuses("--server");
}
