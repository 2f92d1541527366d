//! Servers that are busy, old or frozen, and connections that break.

use std::{
    io::{self, Read},
    net::{Shutdown, TcpListener, TcpStream},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use crate::{Folder, server::Server};

fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// A server that answers every call with `headers` alone. Gives its address and the calls' times.
fn mock(headers: &'static [(&str, &str)]) -> (String, Receiver<Instant>) {
    let ((listener, address), (sender, calls)) = (listener(), mpsc::channel());
    let serve = async move {
        let (stream, _) = listener.accept().unwrap();
        stream.set_nonblocking(true).unwrap();
        let stream = tokio::net::TcpStream::from_std(stream).unwrap();
        let mut connection = h2::server::handshake(stream).await.unwrap();
        while let Some(Ok((_, mut reply))) = connection.accept().await {
            sender.send(Instant::now()).ok();
            let answer = http::Response::builder().header("content-type", "application/grpc");
            let answer =
                headers.iter().fold(answer, |answer, &(name, value)| answer.header(name, value));
            reply.send_response(answer.body(()).unwrap(), true).unwrap();
        }
    };
    thread::spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(serve));
    (address, calls)
}

/// A way to `server` on which every connection breaks once it has brought back `bytes`. Gives its
/// address, and a message for each connection.
fn breaking_after(bytes: u64, server: &Server) -> (String, Receiver<()>) {
    let ((listener, address), (sender, connections)) = (listener(), mpsc::channel());
    let server = server.address.clone();
    thread::spawn(move || {
        for near in listener.incoming().take(100) {
            let (near, far) = (near.unwrap(), TcpStream::connect(&server).unwrap());
            let [mut from, mut to] = [&near, &far].map(|end| end.try_clone().unwrap());
            sender.send(()).unwrap();
            thread::spawn(move || io::copy(&mut from, &mut to));
            io::copy(&mut (&far).take(bytes), &mut &near).ok();
            [near, far].iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
        }
    });
    (address, connections)
}

const COMMAND: &str = "coverage --shape 2x2 --station 0,0 --server";

#[test]
fn a_server_older_than_the_contract_is_refused() {
    for (headers, release) in [
        (&[("grpc-status", "0"), ("gridsolve-version", "0.2.0")][..], "0.2.0"),
        (&[("grpc-status", "3")], "0.1"),
    ] {
        Folder::new()
            .run(&format!("{COMMAND} {}", mock(headers).0))
            .fails(3, &format!("is gridsolve {release}"));
    }
    let (newer, _calls) =
        mock(&[("grpc-status", "3"), ("grpc-message", "no"), ("gridsolve-version", "0.10.0")]);
    Folder::new().run(&format!("{COMMAND} {newer}")).refuses("gridsolve: no");
}

#[test]
fn a_busy_server_is_left_alone_for_as_long_as_it_asks() {
    let (address, calls) = mock(&[("grpc-status", "14"), ("grpc-retry-pushback-ms", "1500")]);
    let mut command = Folder::new().command(&format!("{COMMAND} {address}"));
    let mut child = command.current_dir(".").spawn().unwrap();
    let [first, second] = [(); 2].map(|()| calls.recv().unwrap());
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(second - first >= Duration::from_millis(1500));

    let (address, calls) = mock(&[("grpc-status", "14"), ("grpc-retry-pushback-ms", "-1")]);
    Folder::new().run(&format!("{COMMAND} {address}")).fails(3, "unavailable");
    assert_eq!(calls.try_iter().count(), 1);
}

#[test]
fn a_frozen_server_is_left_within_a_minute() {
    let (_frozen, address) = listener();
    Folder::new().run(&format!("{COMMAND} {address} --timeout 60s")).fails(3, "cannot reach");
}

/// Runs `command` in this process and over connections that break, and compares its `files`.
fn assert_resumes(folder: &Folder, command: &str, files: &[&str]) {
    let outcome = |command: &str| {
        let printed = folder.run(command).succeeds().stdout.clone();
        (
            printed,
            files.iter().map(|name| std::fs::read(folder.path(name)).unwrap()).collect::<Vec<_>>(),
        )
    };
    let server = Server::start(folder, "--listen 127.0.0.1:0");
    let (address, connections) = breaking_after(3 << 20, &server);
    let (whole, resumed) = (outcome(command), outcome(&format!("{command} --server {address}")));
    assert_eq!(whole.0, resumed.0);
    assert!(whole.1 == resumed.1 && connections.try_iter().count() > 1);
}

#[test]
fn tiles_go_on_where_they_broke_off_and_the_totals_are_whole() {
    let folder = Folder::new().with("plots.csv", "name,row,col\nFar,700,700\nNear,2,2\n");
    let command = "coverage --shape 800x800 --metric euclidean --station 0,0 --window 3,5 -o d.npy \
        --new-stations 1 --radius 9 --candidates plots.csv --destinations plots.csv --station-loads";
    assert_resumes(&folder, command, &["d.npy"]);
}

#[test]
fn a_row_that_comes_in_pieces_goes_on_from_its_middle() {
    assert_resumes(
        &Folder::new(),
        "coverage --shape 2x500000 --metric euclidean --station 0,7 -o d.npy",
        &["d.npy"],
    );
}

#[test]
fn a_matrix_goes_on_from_its_first_missing_row() {
    let places: String = (0..700).map(|index| format!("{},{}\n", index / 30, index % 30)).collect();
    let folder = Folder::new().with("places.csv", format!("row,col\n{places}"));
    let command = "coverage --shape 30x30 --metric euclidean --stations places.csv --matrix-file m.npy \
        --trips-file t.csv --destinations places.csv --destinations-only";
    assert_resumes(&folder, command, &["m.npy", "t.csv"]);
}
