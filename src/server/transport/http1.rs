//! The life of an HTTP/1 connection, which carries one call in JSON at a time.

use std::{
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Poll,
};

use futures_util::{TryFutureExt, stream};
use http::Request;
use http_body::Frame;
use http_body_util::StreamBody;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;
use tonic::body::Body;

use super::listener::{Fault, Io};
use crate::server::{
    supervise::Service,
    wire::{Chunks, Queued, Stream},
};

/// What is read at a time, and so the most that a request's head may take.
const BUFFER_SIZE: usize = 64 << 10;

/// The first request's head must have come by `greeted_by`.
pub(super) async fn converse(
    service: &Arc<Service>,
    io: impl Io,
    peer: Option<SocketAddr>,
    greeted_by: Instant,
) -> Result<(), Fault> {
    let (lost, has_called) = (CancellationToken::new(), AtomicBool::new(false));
    let _lost_on_drop = lost.clone().drop_guard();
    let answer = service_fn(|request: Request<Incoming>| {
        has_called.store(true, Relaxed);
        let ((head, response), lost) = (oneshot::channel(), lost.clone());
        let stream = Stream::Http1 { head: Some(head), body: None, lost: lost.clone() };
        service.begin(request.map(Body::new), stream, peer);
        response.map_ok(move |response| response.map(|chunks| body(chunks, lost)))
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(service.resources.settings.idle_timeout)
            .max_buf_size(BUFFER_SIZE)
            // Otherwise hyper would copy what is queued, and a slow reader would seem to keep up.
            .writev(true)
            .serve_connection(TokioIo::new(io), answer)
    );
    let (mut greeting, mut leaving) = (true, false);
    loop {
        tokio::select! {
            biased;
            () = lost.cancelled() => return Err("an answer was broken off".into()),
            outcome = &mut connection => return Ok(outcome?),
            () = service.draining.cancelled(), if !leaving => {
                leaving = true;
                connection.as_mut().graceful_shutdown();
            }
            () = sleep_until(greeted_by), if greeting => match has_called.load(Relaxed) {
                true => greeting = false,
                false => return Err("the caller sent no request".into()),
            },
        }
    }
}

fn body(
    mut chunks: Chunks,
    lost: CancellationToken,
) -> impl http_body::Body<Data = Queued, Error = &'static str> {
    StreamBody::new(stream::poll_fn(move |cx| match chunks.poll_recv(cx) {
        Poll::Ready(None) if lost.is_cancelled() => Poll::Ready(Some(Err("it was broken off"))),
        next => next.map(|chunk| chunk.map(|chunk| Ok(Frame::data(chunk)))),
    }))
}
