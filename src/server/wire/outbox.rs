//! Writes a call's replies and its status, at the pace at which the caller reads.

use std::{
    future::poll_fn,
    io::IoSlice,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Buf;
use h2::{Reason, SendStream, server::SendResponse};
use http::{HeaderMap, HeaderValue, Response, header::CONTENT_TYPE};
use humantime::format_duration;
use tokio::{
    sync::Notify,
    time::{Instant, timeout},
};
use tonic::Status;

use super::{Encoding, Frame, MIN_PROGRESS, caller_left};
use crate::server::lock;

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
    /// How replies are compressed.
    pub(crate) encoding: Option<Encoding>,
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
    pub(crate) fn new(
        head: SendResponse<Queued>,
        stall_timeout: Duration,
        encoding: Option<Encoding>,
    ) -> Self {
        let stream = Mutex::new(Stream { head, body: None });
        Self { stream, backlog: Arc::default(), stall_timeout, encoding }
    }

    /// Resolves when the caller cancels or its connection is lost.
    pub(crate) async fn abandoned(&self) {
        let reset = poll_fn(|cx| match &mut *lock(&self.stream) {
            Stream { body: Some(body), .. } => body.poll_reset(cx),
            Stream { head, .. } => head.poll_reset(cx),
        });
        reset.await.ok();
    }

    pub(crate) fn has_room(&self) -> bool {
        self.unwritten() <= LOW_WATER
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

    /// Sends the headers, unless they have gone already.
    pub(crate) fn open(&self) -> Result<(), Status> {
        let mut stream = lock(&self.stream);
        if stream.body.is_none() {
            let mut head = response_head();
            if let Some(encoding) = self.encoding {
                head.headers_mut()
                    .insert("grpc-encoding", HeaderValue::from_static(encoding.name()));
            }
            stream.body = Some(stream.head.send_response(head, false).map_err(|_| caller_left())?);
        }
        Ok(())
    }

    /// Queues a message without waiting for [`room`](Self::room).
    pub(crate) fn push(&self, frame: Frame) -> Result<(), Status> {
        self.open()?;
        self.backlog.bytes.fetch_add(frame.remaining(), Relaxed);
        let queued = Queued { frame, backlog: self.backlog.clone() };
        let sent = lock(&self.stream).body.as_mut().map(|body| body.send_data(queued, false));
        sent.and_then(Result::ok).ok_or_else(caller_left)
    }

    /// Queues the status behind the messages. It is lost if the caller has gone.
    pub(crate) fn close(&self, status: &Status) {
        let add_status = |headers: &mut HeaderMap| {
            if status.add_header(headers).is_err() {
                headers.insert(Status::GRPC_STATUS, (status.code() as i32).into());
            }
        };
        match &mut *lock(&self.stream) {
            Stream { body: Some(body), .. } => {
                let mut trailers = HeaderMap::new();
                add_status(&mut trailers);
                body.send_trailers(trailers).ok();
            }
            Stream { head, .. } => {
                let mut response = response_head();
                add_status(response.headers_mut());
                head.send_response(response, true).ok();
            }
        }
    }

    /// Answers a request that is not gRPC at all.
    pub(crate) fn refuse(&self, status: http::StatusCode) {
        let mut response = Response::new(());
        *response.status_mut() = status;
        lock(&self.stream).head.send_response(response, true).ok();
    }

    /// Throws away what is queued, status included. The caller sees CANCELLED.
    pub(crate) fn reset(&self) {
        lock(&self.stream).head.send_reset(Reason::CANCEL);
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

fn response_head() -> Response<()> {
    let mut response = Response::new(());
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    headers.insert("grpc-accept-encoding", HeaderValue::from_static(Encoding::ACCEPTED));
    response
}

/// A frame in the connection's hands, which counts itself out of the backlog as it is written.
pub(crate) struct Queued {
    frame: Frame,
    backlog: Arc<Backlog>,
}

impl Buf for Queued {
    fn remaining(&self) -> usize {
        self.frame.remaining()
    }

    fn chunk(&self) -> &[u8] {
        self.frame.chunk()
    }

    fn chunks_vectored<'a>(&'a self, slices: &mut [IoSlice<'a>]) -> usize {
        self.frame.chunks_vectored(slices)
    }

    fn advance(&mut self, count: usize) {
        self.frame.advance(count);
        self.backlog.bytes.fetch_sub(count, Relaxed);
    }
}

impl Drop for Queued {
    fn drop(&mut self) {
        self.backlog.bytes.fetch_sub(self.frame.remaining(), Relaxed);
        self.backlog.shrunk.notify_one();
    }
}
