//! The life of an HTTP/2 connection: its calls, keepalive, and an orderly close.

use std::{iter, net::SocketAddr, pin::pin, sync::Arc};

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use h2::{Ping, PingPong, RecvStream};
use http_body::Frame;
use http_body_util::StreamBody;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tonic::body::Body;

use super::listener::{Fault, Io};
use crate::server::{
    admission::STREAM_WINDOW,
    settings::Settings,
    supervise::Service,
    wire::{Stream, caller_left},
};

/// What a client sends first.
pub(super) const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
pub(super) const MAX_FRAME_SIZE: u32 = 256 << 10;
const MAX_HEADER_LIST_SIZE: u32 = 16 << 10;
/// The most calls that are begun between two writes. With more, callers would sit idle meanwhile.
const CALLS_PER_WRITE: usize = 16;
/// HTTP/2's own bound on a window.
pub(super) const MAX_WINDOW: u32 = i32::MAX as u32;

/// The handshake must be over by `greeted_by`.
pub(super) async fn converse(
    service: &Arc<Service>,
    io: impl Io,
    peer: Option<SocketAddr>,
    greeted_by: Instant,
) -> Result<(), Fault> {
    let settings = &service.resources.settings;
    let mut connection = timeout_at(greeted_by, builder(settings).handshake(io)).await??;

    let mut leave = pin!(service.draining.child_token().cancelled_owned());
    let mut leaving = false;
    let mut peer_lost = pin!(keep_alive(connection.ping_pong(), settings));
    let mut idle_check = pin!(sleep(settings.idle_timeout));
    let mut used = false;
    loop {
        tokio::select! {
            biased;
            stream = connection.accept() => {
                let Some(first) = stream.transpose()? else { return Ok(()) };
                used = true;
                // Accepting also writes, so calls are gathered first for their replies to go together.
                let more = iter::from_fn(|| connection.accept().now_or_never()?);
                let streams: Vec<_> = iter::once(Ok(first)).chain(more).take(CALLS_PER_WRITE).collect();
                for stream in streams {
                    let (request, head) = stream?;
                    service.begin(request.map(body), Stream::Http2 { head, body: None }, peer);
                }
            }
            () = &mut peer_lost => return Err("a ping went unanswered".into()),
            () = &mut leave, if !leaving => leaving = true,
            () = &mut idle_check, if !leaving => {
                leaving = !used && !connection.has_streams();
                used = connection.has_streams();
                idle_check.set(sleep(settings.idle_timeout));
            }
        }
        if leaving {
            connection.graceful_shutdown();
        }
    }
}

/// The caller may send more only as the body is read.
fn body(mut stream: RecvStream) -> Body {
    Body::new(StreamBody::new(stream::poll_fn(move |cx| {
        stream.poll_data(cx).map(|chunk| {
            let release = |chunk: Bytes| {
                stream.flow_control().release_capacity(chunk.len())?;
                Ok(Frame::data(chunk))
            };
            chunk.map(|chunk| chunk.and_then(release).map_err(|_| caller_left()))
        })
    })))
}

fn builder(settings: &Settings) -> h2::server::Builder {
    let mut builder = h2::server::Builder::new();
    builder
        .initial_window_size(STREAM_WINDOW)
        // Wide enough that queued calls, which nobody reads yet, cannot block their neighbours.
        .initial_connection_window_size(
            STREAM_WINDOW.saturating_mul(2 * settings.max_streams).min(MAX_WINDOW),
        )
        .max_frame_size(MAX_FRAME_SIZE)
        .max_header_list_size(MAX_HEADER_LIST_SIZE)
        .max_concurrent_streams(settings.max_streams)
        // An honest caller may cancel all of its calls at once; a flood of resets is cut off.
        .max_pending_accept_reset_streams(2 * settings.max_streams as usize);
    builder
}

/// Resolves when the peer fails to answer a ping in time.
async fn keep_alive(pings: Option<PingPong>, settings: &Settings) {
    if let Some(mut pings) = pings {
        loop {
            sleep(settings.keepalive_interval).await;
            match timeout(settings.keepalive_timeout, pings.ping(Ping::opaque())).await {
                Ok(Ok(_)) => {}
                // The connection is ending, and will say why.
                Ok(Err(_)) => break,
                Err(_) => return,
            }
        }
    }
    std::future::pending().await
}
