//! Writes a call's response, at the pace at which the caller reads.

use std::{
    future::poll_fn,
    sync::{Arc, Mutex, atomic::Ordering::Relaxed},
    time::Duration,
};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Response, header::CONTENT_LENGTH};
use humantime::format_duration;
use tokio::time::{Instant, timeout};
use tonic::Status;

use super::{
    inbox::MIN_PROGRESS,
    status::caller_left,
    stream::{Backlog, Queued, Stream},
};
use crate::sync::lock;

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

impl Outbox {
    pub(crate) fn new(stream: Stream, stall_timeout: Duration) -> Self {
        Self { stream: Mutex::new(stream), backlog: Arc::default(), stall_timeout }
    }

    /// Resolves when the caller cancels or its connection is lost.
    pub(crate) async fn abandoned(&self) {
        let lost = match &*lock(&self.stream) {
            Stream::Http1 { lost, .. } => Some(lost.clone()),
            Stream::Http2 { .. } => None,
        };
        match lost {
            // Boxed, so that its size is not carried by every call.
            Some(lost) => Box::pin(lost.cancelled_owned()).await,
            None => poll_fn(|cx| lock(&self.stream).poll_reset(cx)).await,
        }
    }

    /// Whether all that was queued has been written, though the caller may have gone since.
    pub(crate) fn was_delivered(&self) -> bool {
        self.unwritten() == 0 && !self.backlog.is_cut.load(Relaxed)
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

    /// Whether the headers have gone.
    pub(crate) fn is_open(&self) -> bool {
        lock(&self.stream).is_open()
    }

    pub(crate) fn open(&self, head: Response<()>) -> Result<(), Status> {
        lock(&self.stream).send_head(introduced(head), false).ok_or_else(caller_left)
    }

    /// Queues part of the body, without waiting for [`room`](Self::room).
    pub(crate) fn push(&self, data: Bytes) -> Result<(), Status> {
        let queued = Queued::new(data, self.backlog.clone());
        lock(&self.stream).send_data(queued, false).ok_or_else(caller_left)
    }

    /// Queues the end of the body. Like the next two, it is lost if the caller has gone.
    pub(crate) fn end_with(&self, data: Bytes) {
        let queued = Queued::new(data, self.backlog.clone());
        lock(&self.stream).send_data(queued, true);
    }

    pub(crate) fn end_with_trailers(&self, trailers: HeaderMap) {
        lock(&self.stream).send_trailers(trailers);
    }

    /// Queues all of a response.
    pub(crate) fn whole(&self, mut head: Response<()>, body: Bytes) {
        if body.is_empty() {
            lock(&self.stream).send_head(introduced(head), true);
            return;
        }
        head.headers_mut().insert(CONTENT_LENGTH, body.len().into());
        if self.open(head).is_ok() {
            self.end_with(body);
        }
    }

    /// Throws away what is queued, status included. A gRPC caller sees CANCELLED.
    pub(crate) fn reset(&self) {
        lock(&self.stream).reset();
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

fn introduced(mut head: Response<()>) -> Response<()> {
    let version = const { HeaderValue::from_static(env!("CARGO_PKG_VERSION")) };
    head.headers_mut().insert(const { HeaderName::from_static("gridsolve-version") }, version);
    head
}
