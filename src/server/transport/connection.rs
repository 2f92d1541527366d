//! Accepts connections, greets each, and hands it to its version of HTTP.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, join, sink, split},
    sync::Semaphore,
    time::{Instant, timeout, timeout_at},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::{debug, warn};

use super::{
    http1, http2,
    listener::{Fault, Io, Listener, pause_after},
};
use crate::server::supervise::Service;

/// How long a closed connection waits for its peer to close too.
const LINGER: Duration = Duration::from_secs(1);

/// All connections of one server.
#[derive(Clone)]
pub(crate) struct Connections {
    service: Arc<Service>,
    /// A permit for each open connection.
    slots: Arc<Semaphore>,
    tasks: TaskTracker,
    /// Cancelled to drop every connection, whatever it has left to send.
    pub(crate) aborted: CancellationToken,
}

impl Connections {
    pub(crate) fn new(service: Arc<Service>) -> Self {
        let slots = Arc::new(Semaphore::new(service.resources.settings.max_connections));
        Self { service, slots, tasks: TaskTracker::new(), aborted: CancellationToken::new() }
    }

    /// Accepts connections until the drain, and then closes the listener. Those that wait are
    /// accepted first, since closing would reset them.
    pub(crate) async fn accept(self, listener: Listener) {
        let mut was_full = false;
        loop {
            let accepted = tokio::select! {
                biased;
                accepted = listener.accept() => accepted,
                () = self.service.draining.cancelled() => return,
            };
            match accepted {
                Err(_) if self.service.draining.is_cancelled() => return,
                Err(error) => pause_after(error).await,
                Ok((io, peer)) => {
                    let is_full = !self.open(io, peer);
                    if is_full && !was_full {
                        warn!("refusing connections: --max-connections are open");
                    }
                    was_full = is_full;
                }
            }
        }
    }

    /// A channel whose connections are pipes in memory.
    #[cfg(feature = "cli")]
    pub(crate) async fn in_process(
        self,
    ) -> Result<tonic::transport::Channel, tonic::transport::Error> {
        /// What a pipe holds in each direction.
        const PIPE_SIZE: usize = 256 << 10;

        let connector = tower::service_fn(move |_| {
            let (near, far) = tokio::io::duplex(PIPE_SIZE);
            self.open(Box::new(far), None);
            std::future::ready(std::io::Result::Ok(hyper_util::rt::TokioIo::new(near)))
        });
        tonic::transport::Endpoint::from_static("http://in-process")
            .initial_stream_window_size(4 * crate::server::admission::STREAM_WINDOW)
            .initial_connection_window_size(http2::MAX_WINDOW)
            .max_frame_size(http2::MAX_FRAME_SIZE)
            .connect_with_connector(connector)
            .await
    }

    /// Resolves when every connection has closed.
    pub(crate) async fn closed(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Serves `io` on a task of its own, unless there are too many connections.
    fn open(&self, io: Box<dyn Io>, peer: Option<SocketAddr>) -> bool {
        let Ok(slot) = self.slots.clone().try_acquire_owned() else { return false };
        let service = self.service.clone();
        self.tasks.spawn(self.aborted.clone().run_until_cancelled_owned(async move {
            if let Err(error) = converse(&service, io, peer).await {
                debug!(peer = peer.map(tracing::field::display), %error, "connection failed");
            }
            drop(slot);
        }));
        true
    }
}

async fn converse(
    service: &Arc<Service>,
    mut io: Box<dyn Io>,
    peer: Option<SocketAddr>,
) -> Result<(), Fault> {
    let settings = &service.resources.settings;
    let greeted_by = Instant::now() + settings.handshake_timeout;
    if let Some(tls) = service.credentials.tls() {
        io = Box::new(timeout_at(greeted_by, tls.accept(io)).await??);
    }
    let start = timeout_at(greeted_by, read_start(&mut io)).await??;
    let (reader, writer) = split(io);
    let mut io = join((&start[..]).chain(reader), writer);
    match start == http2::PREFACE {
        true => http2::converse(service, &mut io, peer, greeted_by).await?,
        false => http1::converse(service, &mut io, peer, greeted_by).await?,
    }
    linger(io).await;
    Ok(())
}

/// Reads HTTP/2's preface, or until the first byte that is not part of it.
async fn read_start(io: &mut impl Io) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    while start.len() < http2::PREFACE.len() && http2::PREFACE.starts_with(&start) {
        let missing = http2::PREFACE.len() - start.len();
        if io.take(missing as u64).read_buf(&mut start).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(start)
}

/// Closing a socket with unread bytes resets it, and the peer would lose the end of its answer.
async fn linger(mut io: impl Io) {
    let close = async {
        io.shutdown().await?;
        tokio::io::copy(&mut io, &mut sink()).await
    };
    timeout(LINGER, close).await.ok();
}
