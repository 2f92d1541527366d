//! Sockets: their kinds, their caps, and peers that go quiet.

use std::{fs, os::unix::net::UnixListener};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::{problems::*, *};

/// HTTP/2's preface and an empty SETTINGS frame.
const GREETING: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

async fn await_close(mut socket: TcpStream) -> Vec<u8> {
    let mut received = Vec::new();
    soon(socket.read_to_end(&mut received)).await.ok();
    received
}

#[tokio::test]
async fn a_unix_socket_replaces_an_abandoned_one_and_is_removed_at_exit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    drop(UnixListener::bind(&path).unwrap());
    let flags = format!("--listen unix:{},127.0.0.1:0", path.display());

    let mut server = Process::start(&flags).await;
    assert_answers(&server.client().await).await;
    server.logged(&["listening on 127.0.0.1:"]).await;
    assert!(!serve_command(&flags).output().unwrap().status.success(), "the socket is in use");
    assert_answers(&server.client().await).await;

    server.signal("TERM");
    assert!(server.exit_status().await.success());
    assert!(!path.exists());

    fs::write(&path, "precious").unwrap();
    assert!(!serve_command(&flags).output().unwrap().status.success());
    assert_eq!(fs::read(&path).unwrap(), b"precious");
}

#[tokio::test]
async fn connections_past_the_cap_are_closed_until_one_ends() {
    let server = Process::start("--max-connections 1 --handshake-timeout 5m").await;
    let first = server.client().await;
    assert_answers(&first).await;
    assert_eq!(await_close(server.socket().await).await, b"");
    server.logged(&["WARN", "--max-connections"]).await;

    drop(first);
    let client = Client::new(server.endpoint().connect_lazy());
    eventually("a free place", async || play(&client, example_game()).await.ok()).await;
}

#[tokio::test]
async fn callers_are_told_the_cap_on_streams() {
    let server = Process::start("--max-streams 7").await;
    let raw = server.raw().await;
    raw.call(GAME, &[], framed(&example_game())).await.status().await;
    assert_eq!(raw.sender.current_max_send_streams(), 7);
}

#[tokio::test]
async fn a_connection_that_keeps_breaking_its_streams_is_closed() {
    let server = Process::start("").await;
    let mut bytes = GREETING.to_vec();
    // Headers with a method and a scheme but no path, which the server must answer with a reset.
    for stream in (1_u32..).step_by(2).take(2000) {
        bytes.extend([&[0, 0, 2, 1, 4][..], &stream.to_be_bytes(), &[0x83, 0x86]].concat());
    }
    let mut socket = server.socket().await;
    socket.write_all(&bytes).await.ok();
    await_close(socket).await;
    assert_answers(&server.client().await).await;
}

#[tokio::test]
async fn a_socket_that_never_greets_is_closed() {
    let server = Process::start("--handshake-timeout 200ms").await;
    await_close(server.socket().await).await;
}

#[tokio::test]
async fn a_peer_that_ignores_pings_is_closed_and_one_that_answers_is_not() {
    let server = Process::start("--keepalive-interval 100ms --keepalive-timeout 2s").await;
    let (alive, mut deaf) = (server.raw().await, server.socket().await);
    let mut call = alive.begin(GAME, &[], vec![]).await;
    deaf.write_all(GREETING).await.unwrap();
    let ping = [0, 0, 8, 6, 0, 0, 0, 0, 0];
    assert!(await_close(deaf).await.windows(ping.len()).any(|head| head == ping));

    call.send(framed(&example_game()), true);
    assert_eq!(call.status().await.code(), tonic::Code::Ok);
}

#[tokio::test]
async fn an_idle_connection_is_closed_but_not_one_with_a_call() {
    let server = Process::start("--idle-timeout 500ms").await;
    let busy = server.raw().await;
    let mut call = busy.begin(GAME, &[], vec![]).await;
    // Each of these lasts one period, so the busy connection has been looked at twice or more.
    for _ in 0..3 {
        server.raw().await.closed().await;
    }
    assert!(busy.sender.clone().ready().await.is_ok());
    call.send(framed(&example_game()), true);
    assert_eq!(call.status().await.code(), tonic::Code::Ok);
}
