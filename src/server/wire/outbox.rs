//! Writes a call's response, at the pace at which the caller reads.

use std::{
    future::poll_fn,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::{Buf, Bytes};
use h2::{Reason, SendStream, server::SendResponse};
use http::{HeaderMap, HeaderName, HeaderValue, Response, response::Parts};
use humantime::format_duration;
use tokio::{
    sync::Notify,
    time::{Instant, timeout},
};
use tonic::{Code, Status};

use super::inbox::MIN_PROGRESS;
use crate::{server::status::caller_left, sync::lock};

/// There is room for another message while no more than this waits to be written.
const LOW_WATER: usize = 256 << 10;
/// A call need not outlive a last few bytes, which saves small calls a wake-up.
const NEGLIGIBLE: usize = 1 << 10;
/// How often, within one stall limit, a waiting call looks for progress.
const STALL_CHECKS: u32 = 8;

pub(crate) struct Outbox {
    stream: Mutex<Stream>,
    backlog: Arc<Backlog>,
    stall_timeout: Duration,
}

struct Stream {
    head: SendResponse<Queued>,
    /// Set once the headers have gone.
    body: Option<SendStream<Queued>>,
}

/// The bytes that the connection has been given and has not written.
#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    shrunk: Notify,
}

impl Outbox {
    pub(crate) fn new(head: SendResponse<Queued>, stall_timeout: Duration) -> Self {
        let stream = Mutex::new(Stream { head, body: None });
        Self { stream, backlog: Arc::default(), stall_timeout }
    }

    /// Resolves when the caller cancels or its connection is lost.
    pub(crate) async fn abandoned(&self) {
        let reset = poll_fn(|cx| match &mut *lock(&self.stream) {
            Stream { body: Some(body), .. } => body.poll_reset(cx),
            Stream { head, .. } => head.poll_reset(cx),
        });
        reset.await.ok();
    }

    /// Waits until the caller has read enough for another message.
    pub(crate) async fn room(&self) -> Result<(), Status> {
        self.drain_to(LOW_WATER).await
    }

    pub(crate) fn is_flushed(&self) -> bool {
        self.unwritten() <= NEGLIGIBLE
    }

    /// Waits until the caller has been sent everything.
    pub(crate) async fn flushed(&self) -> Result<(), Status> {
        self.drain_to(NEGLIGIBLE).await
    }

    /// Sends the headers. A caller that `compresses` is told which encodings it may use.
    pub(crate) fn open(&self, mut head: Parts, compresses: bool) -> Result<(), Status> {
        introduce(&mut head.headers, compresses);
        let mut stream = lock(&self.stream);
        let body = stream.head.send_response(Response::from_parts(head, ()), false);
        stream.body = Some(body.map_err(|_| caller_left())?);
        Ok(())
    }

    /// Queues part of the body, without waiting for [`room`](Self::room).
    pub(crate) fn push(&self, data: Bytes) -> Result<(), Status> {
        let queued = self.queue(data);
        let sent = lock(&self.stream).body.as_mut().map(|body| body.send_data(queued, false));
        sent.and_then(Result::ok).ok_or_else(caller_left)
    }

    /// Queues the status behind the body. It is lost if the caller has gone.
    pub(crate) fn close(&self, status: &Status) {
        match &mut *lock(&self.stream) {
            Stream { body: Some(body), .. } => {
                let mut trailers = HeaderMap::new();
                if status.code() == Code::Ok {
                    trailers.insert(Status::GRPC_STATUS, HeaderValue::from_static("0"));
                } else if status.add_header(&mut trailers).is_err() {
                    return;
                }
                body.send_trailers(trailers).ok();
            }
            Stream { head, .. } => {
                let mut response = status.clone().into_http();
                introduce(response.headers_mut(), true);
                head.send_response(response, true).ok();
            }
        }
    }

    /// Answers a request that is not gRPC at all.
    pub(crate) fn refuse(&self, page: Response<&'static str>) {
        let (mut head, text) = page.into_parts();
        introduce(&mut head.headers, false);
        let response = Response::from_parts(head, ());
        if let Ok(mut body) = lock(&self.stream).head.send_response(response, false) {
            body.send_data(self.queue(text.into()), true).ok();
        }
    }

    /// Throws away what is queued, status included. The caller sees CANCELLED.
    pub(crate) fn reset(&self) {
        lock(&self.stream).head.send_reset(Reason::CANCEL);
    }

    fn queue(&self, data: Bytes) -> Queued {
        self.backlog.bytes.fetch_add(data.len(), Relaxed);
        Queued { data, backlog: self.backlog.clone() }
    }

    fn unwritten(&self) -> usize {
        self.backlog.bytes.load(Relaxed)
    }

    async fn drain_to(&self, level: usize) -> Result<(), Status> {
        let mut last_progress = None;
        while self.unwritten() > level {
            let (now, unwritten) = (Instant::now(), self.unwritten());
            let (since, then) = *last_progress.get_or_insert((now, unwritten));
            if unwritten + MIN_PROGRESS <= then {
                last_progress = Some((now, unwritten));
            } else if now - since >= self.stall_timeout {
                self.reset();
                let limit = format_duration(self.stall_timeout);
                let message = format!("the caller read nothing for {limit} (--stall-timeout)");
                return Err(Status::cancelled(message));
            }
            timeout(self.stall_timeout / STALL_CHECKS, self.backlog.shrunk.notified()).await.ok();
        }
        Ok(())
    }
}

/// Adds the headers in which the server speaks of itself.
fn introduce(headers: &mut HeaderMap, with_encodings: bool) {
    let version = const { HeaderValue::from_static(env!("CARGO_PKG_VERSION")) };
    headers.insert(const { HeaderName::from_static("gridsolve-version") }, version);
    if with_encodings {
        headers.insert("grpc-accept-encoding", HeaderValue::from_static("identity,gzip,zstd"));
    }
}

/// Bytes in the connection's hands, which leave the backlog as they are written.
pub(crate) struct Queued {
    data: Bytes,
    backlog: Arc<Backlog>,
}

impl Buf for Queued {
    fn remaining(&self) -> usize {
        self.data.remaining()
    }

    fn chunk(&self) -> &[u8] {
        self.data.chunk()
    }

    fn advance(&mut self, count: usize) {
        self.data.advance(count);
        self.backlog.bytes.fetch_sub(count, Relaxed);
    }
}

impl Drop for Queued {
    fn drop(&mut self) {
        self.backlog.bytes.fetch_sub(self.data.remaining(), Relaxed);
        self.backlog.shrunk.notify_one();
    }
}
