//! The way out for one response, in either version of HTTP.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll},
};

use bytes::{Buf, Bytes};
use h2::{Reason, SendStream, server::SendResponse};
use http::{HeaderMap, Response};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio_util::sync::CancellationToken;

/// An HTTP/1 response's body, as it is queued. It is whole when its sender is dropped.
pub(crate) type Chunks = mpsc::UnboundedReceiver<Queued>;

pub(crate) enum Stream {
    Http2 {
        head: SendResponse<Queued>,
        /// Set once the headers have gone.
        body: Option<SendStream<Queued>>,
    },
    Http1 {
        head: Option<oneshot::Sender<Response<Chunks>>>,
        body: Option<mpsc::UnboundedSender<Queued>>,
        /// Cancelled once the connection is lost, or to drop it.
        lost: CancellationToken,
    },
}

impl Stream {
    pub(super) fn is_open(&self) -> bool {
        matches!(self, Self::Http2 { body: Some(_), .. } | Self::Http1 { head: None, .. })
    }

    /// Ready when an HTTP/2 caller cancels, or its connection is lost.
    pub(super) fn poll_reset(&mut self, cx: &mut Context) -> Poll<()> {
        match self {
            Self::Http2 { body: Some(body), .. } => body.poll_reset(cx).map(drop),
            Self::Http2 { head, .. } => head.poll_reset(cx).map(drop),
            Self::Http1 { .. } => Poll::Pending,
        }
    }

    /// This and the next give `None` if the caller has gone.
    pub(super) fn send_head(&mut self, response: Response<()>, is_last: bool) -> Option<()> {
        match self {
            Self::Http2 { head, body } => *body = Some(head.send_response(response, is_last).ok()?),
            Self::Http1 { head, body, .. } => {
                let (sender, chunks) = mpsc::unbounded_channel();
                *body = Some(sender).filter(|_| !is_last);
                head.take()?.send(response.map(|()| chunks)).ok()?;
            }
        }
        Some(())
    }

    pub(super) fn send_data(&mut self, data: Queued, is_last: bool) -> Option<()> {
        match self {
            Self::Http2 { body, .. } => body.as_mut()?.send_data(data, is_last).ok(),
            Self::Http1 { body, .. } if is_last => body.take()?.send(data).ok(),
            Self::Http1 { body, .. } => body.as_ref()?.send(data).ok(),
        }
    }

    pub(super) fn send_trailers(&mut self, trailers: HeaderMap) {
        if let Self::Http2 { body: Some(body), .. } = self {
            body.send_trailers(trailers).ok();
        }
    }

    pub(super) fn reset(&mut self) {
        match self {
            Self::Http2 { head, .. } => head.send_reset(Reason::CANCEL),
            Self::Http1 { lost, .. } => lost.cancel(),
        }
    }
}

/// A body that was never ended must not pass for a whole one.
impl Drop for Stream {
    fn drop(&mut self) {
        if let Self::Http1 { body: Some(_), lost, .. } = self {
            lost.cancel();
        }
    }
}

/// The bytes that the connection has been given and has not written.
#[derive(Default)]
pub(super) struct Backlog {
    pub(super) bytes: AtomicUsize,
    pub(super) shrunk: Notify,
    /// Some were thrown away.
    pub(super) is_cut: AtomicBool,
}

/// Bytes in the connection's hands, which leave the backlog as they are written.
pub(crate) struct Queued {
    data: Bytes,
    backlog: Arc<Backlog>,
}

impl Queued {
    pub(super) fn new(data: Bytes, backlog: Arc<Backlog>) -> Self {
        backlog.bytes.fetch_add(data.len(), Relaxed);
        Self { data, backlog }
    }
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
        if self.data.has_remaining() {
            self.backlog.is_cut.store(true, Relaxed);
            self.backlog.bytes.fetch_sub(self.data.remaining(), Relaxed);
        }
        self.backlog.shrunk.notify_one();
    }
}
