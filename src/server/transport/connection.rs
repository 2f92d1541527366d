//! The life of a connection: greetings, its calls, keepalive, and an orderly close.

use std::{iter, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use futures_util::FutureExt;
use h2::{Ping, PingPong};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, join, sink, split},
    sync::Semaphore,
    time::{Instant, sleep, timeout, timeout_at},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use tracing::{debug, warn};

use super::listener::{Io, Listener, pause_after};
use crate::server::{admission::STREAM_WINDOW, protocol, service::Service, settings::Settings};

const MAX_FRAME_SIZE: u32 = 256 << 10;
const MAX_HEADER_LIST_SIZE: u32 = 16 << 10;
/// The most calls that are begun between two writes. With more, callers would sit idle meanwhile.
const CALLS_PER_WRITE: usize = 16;
/// HTTP/2's own bound on a window.
const MAX_WINDOW: u32 = i32::MAX as u32;
/// How long a closed connection waits for its peer to close too.
const LINGER: Duration = Duration::from_secs(1);

type Fault = Box<dyn std::error::Error + Send + Sync>;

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
            .initial_stream_window_size(4 * STREAM_WINDOW)
            .initial_connection_window_size(MAX_WINDOW)
            .max_frame_size(MAX_FRAME_SIZE)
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
    if !timeout_at(greeted_by, protocol::reads_preface(&mut io)).await?? {
        timeout_at(greeted_by, io.write_all(protocol::http1_refusal().as_bytes())).await??;
        linger(io).await;
        return Err("the caller does not speak HTTP/2".into());
    }
    let (reader, writer) = split(io);
    let mut io = join(protocol::PREFACE.chain(reader), writer);
    let mut connection = timeout_at(greeted_by, http2(settings).handshake(&mut io)).await??;

    let mut leave = pin!(service.draining.child_token().cancelled_owned());
    let mut leaving = false;
    let mut peer_lost = pin!(keep_alive(connection.ping_pong(), settings));
    let mut idle_check = pin!(sleep(settings.idle_timeout));
    let mut used = false;
    loop {
        tokio::select! {
            biased;
            stream = connection.accept() => {
                let Some(first) = stream.transpose()? else { break };
                used = true;
                // Accepting also writes, so calls are gathered first for their replies to go together.
                let more = iter::from_fn(|| connection.accept().now_or_never()?);
                let streams: Vec<_> = iter::once(Ok(first)).chain(more).take(CALLS_PER_WRITE).collect();
                for stream in streams {
                    let (request, respond) = stream?;
                    begin(service.clone().answer(request, respond, peer));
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

    drop(connection);
    linger(io).await;
    Ok(())
}

/// Closing a socket with unread bytes resets it, and the peer would lose the end of its answer.
async fn linger(mut io: impl Io) {
    let close = async {
        io.shutdown().await?;
        tokio::io::copy(&mut io, &mut sink()).await
    };
    timeout(LINGER, close).await.ok();
}

/// Runs a call until it first has to wait, and only then gives it a task. A tiny call is over by
/// then, and any other has done no more than a tiny one does.
fn begin(call: impl Future<Output = ()> + Send + 'static) {
    let mut call = Box::pin(call);
    if call.as_mut().now_or_never().is_none() {
        tokio::spawn(call);
    }
}

fn http2(settings: &Settings) -> h2::server::Builder {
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
