//! A grid that a server holds gives what its file gives.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use crate::{Folder, assert_near};

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// A server that holds each `NAME.asc` as `NAME`, and its address.
fn serve(folder: &Folder, names: &[&str]) -> (Server, String) {
    let grids: String = names.iter().map(|name| format!(" --grid {name}={name}.asc")).collect();
    let mut command = folder.command(&format!("serve --listen 127.0.0.1:0{grids}"));
    let mut server = Server(command.stderr(Stdio::piped()).spawn().unwrap());
    let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines().map_while(Result::ok);
    let address = log.find_map(|line| Some(line.split_once("listening on ")?.1.trim().to_owned()));
    std::thread::spawn(move || log.count());
    (server, address.expect("the server should start"))
}

#[test]
fn named_grids_keep_their_place_and_their_unit_in_both_commands() {
    let folder = Folder::of(&[
        ("speeds.csv", "class,speed,mode\n1,4,walking\n2,30,driving\n"),
        ("s.csv", "lat,lon,n\n45.15483,15.00318,2\n45.15393,15.00064,0\n"),
        ("one.csv", "lat,lon\n45.15483,15.00318\n"),
    ]);
    let folder = (folder.with_map("slow", "9 -32768 12\n15 3 20").with_unit("slow", "min/km"))
        .with_map("cell", "1 2 3\n4 5 6")
        .with_unit("cell", "seconds per cell")
        .with_map("cover", "1 -9999 2\n1 2 2")
        .with_map("high", "0 30 60\n10 20 90")
        .with_unit("high", "ft")
        .with_map("folk", "100 0 300\n500 0 900")
        .with_unit("folk", "people/km2")
        .with_map("pile", "6 0 0\n0 0 0");
    let names = ["slow", "cell", "cover", "high", "folk", "pile"];
    let (_server, address) = serve(&folder, &names);
    let (cover, mean) =
        ("--land-cover cover.asc --speeds speeds.csv", "/summary/demand/mean_distance");
    for (command, pointer) in [
        ("coverage --costs slow.asc --stations one.csv --weights folk.asc".into(), mean),
        (
            "coverage --costs slow.asc --stations one.csv --weights folk.asc".into(),
            "/summary/demand/total",
        ),
        ("coverage --costs cell.asc --station 45.15483N,15.00318E --zones pile.asc".into(), mean),
        (format!("coverage {cover} --elevations high.asc --stations one.csv --thresholds 1"), mean),
        ("stones s.csv --count n --costs slow.asc".into(), "/total_cost"),
        (format!("stones s.csv --count n {cover}"), "/total_cost"),
        ("stones pile.asc --metric euclidean".into(), "/total_cost"),
        ("stones pile.asc".into(), "/total_moves"),
    ] {
        let by_name = |command: String, name| {
            command.replace(&format!("{name}.asc"), &format!("name:{name}"))
        };
        let named = names.into_iter().fold(command.clone(), by_name);
        let (own, held) =
            (folder.json(&command), folder.json(&format!("{named} --server {address}")));
        assert_near(
            held.pointer(pointer).unwrap(),
            own.pointer(pointer).unwrap().as_f64().unwrap(),
            1e-9,
        );
        assert_eq!(
            [&held["unit"], &held["summary"]["unit"]],
            [&own["unit"], &own["summary"]["unit"]],
            "{named}"
        );
    }
}

#[test]
fn a_server_refuses_to_hold_what_it_would_misread() {
    let folder = Folder::new().with_map("c", "1 1").with_unit("c", "min/league");
    folder.run("serve --listen 127.0.0.1:0 --grid c=c.asc").refuses("--grid-unit");
    let folder = Folder::new().with_map("c", "0 0 0\n0 0.5 0\n0 0 0");
    folder.run("serve --listen 127.0.0.1:0 --grid c=c.asc").refuses("--nodata c.asc=0");
    let folder = Folder::new().with("c.asc", crate::esri_at([12.0, 30.0], [0.05; 2], "1 0"));
    folder.run("serve --listen 127.0.0.1:0 --grid c=c.asc").refuses("--crs degrees");
}
