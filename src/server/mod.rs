//! The gRPC service.
//!
//! [`Server`] is the service of `gridsolve serve`, for a program that has its own logging and its
//! own reasons to stop.
//!
//! A call goes one way. `transport` accepts it, `service` checks its token and bounds its time, and
//! `gate` admits its request. tonic decodes that and calls `solve`, which checks it and solves it.

mod address;
mod admission;
mod call;
mod coverage;
mod error;
mod exchange;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gate;
mod grids;
mod health;
mod heap;
mod method;
mod protocol;
mod resources;
mod routes;
mod security;
mod service;
mod settings;
mod solve;
mod status;
mod telemetry;
#[cfg(test)]
mod tests;
mod transport;
mod wire;

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use tokio::{net::TcpListener, task::JoinSet, time::timeout};
use tokio_util::task::AbortOnDropHandle;
use tonic::transport::Channel;
use tracing::{info, warn};

pub use address::Address;
pub use error::ServeError;
pub use grids::NamedGrid;
pub use settings::{LogFormat, Settings};

pub(crate) use grids::{check_names, is_name};
pub(crate) use settings::parse_count;

use service::Service;
use transport::{Connections, Listener};

/// How long a drain expects calls that were sent before their caller had seen the GOAWAY.
const GOAWAY_TIMEOUT: Duration = Duration::from_millis(500);
/// How long connections get to deliver their last bytes once the calls have ended.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// Checks the settings, and sizes the global [rayon] pool, which nothing may have used yet.
pub(crate) fn prepare(settings: &Settings) -> Result<(), ServeError> {
    settings.check()?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(settings.threads())
        .thread_name(|index| format!("bands-{index}"))
        .build_global()
        .map_err(|cause| ServeError::new("cannot start the solver threads", cause))
}

/// The rest of `gridsolve serve`: serves until SIGTERM or SIGINT, and then drains.
///
/// This takes over the process: it installs the log on standard error, the span exporter and the
/// signal handlers.
pub(crate) async fn run(settings: Settings, grids: Vec<NamedGrid>) -> Result<(), ServeError> {
    let log = telemetry::log::install(&settings)?;
    let exporter = telemetry::traces::Exporter::from_env()?;
    let signal = termination().map_err(|cause| ServeError::new("cannot catch signals", cause))?;
    let tracer = exporter.as_ref().map(|exporter| exporter.tracer());
    let service = Service::new(settings, grids, tracer)?;
    let _purger =
        AbortOnDropHandle::new(tokio::spawn(heap::purge_when_idle(service.resources.clone())));
    Server::bind_service(service).await?.serve(signal).await;
    if let Some(exporter) = exporter {
        exporter.flush().await;
    }
    telemetry::log::flush(log).await;
    Ok(())
}

/// A service whose sockets are bound. It logs through [tracing]. Tiles are computed on the global
/// [rayon] pool, and other work on pools of its own that are no wider.
///
/// ```
/// use gridsolve::server::{Server, Settings};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut settings = Settings::default();
/// settings.listen = vec!["127.0.0.1:0".parse()?];
/// let server = Server::bind(settings).await?;
/// println!("call me on {}", server.addresses()[0]);
///
/// let shutdown = tokio::time::sleep(std::time::Duration::from_millis(10));
/// server.serve(shutdown).await;
/// # Ok(())
/// # }
/// ```
pub struct Server {
    service: Arc<Service>,
    listeners: Vec<Listener>,
    metrics: Option<(TcpListener, SocketAddr)>,
}

impl Server {
    /// Checks the settings, reads the files that they name, and only then binds.
    pub async fn bind(settings: Settings) -> Result<Self, ServeError> {
        Self::bind_with_grids(settings, Vec::new()).await
    }

    /// As [`bind`](Self::bind), with up to 1,024 grids that requests can name. They count against
    /// [`Settings::memory_budget`](field@Settings::memory_budget) once, however many calls use them.
    pub async fn bind_with_grids(
        settings: Settings,
        grids: Vec<NamedGrid>,
    ) -> Result<Self, ServeError> {
        Self::bind_service(Service::new(settings, grids, None)?).await
    }

    async fn bind_service(service: Service) -> Result<Self, ServeError> {
        let mut listeners = Vec::new();
        for address in &service.resources.settings.listen {
            let failed = |cause| ServeError::new(format!("cannot listen on {address}"), cause);
            listeners.push(Listener::bind(address).await.map_err(failed)?);
        }
        let mut metrics = None;
        if let Some(address) = service.resources.settings.metrics_listen {
            let failed =
                |cause| ServeError::new(format!("cannot serve metrics on {address}"), cause);
            let listener = TcpListener::bind(address).await.map_err(failed)?;
            let bound = listener.local_addr().map_err(failed)?;
            metrics = Some((listener, bound));
        }
        Ok(Self { service: Arc::new(service), listeners, metrics })
    }

    /// Where calls are accepted, in the order of [`Settings::listen`], with real ports for port 0.
    pub fn addresses(&self) -> Vec<Address> {
        self.listeners.iter().map(|listener| listener.address().clone()).collect()
    }

    /// Where metrics are served, if [`Settings::metrics_listen`] asks for them.
    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.metrics.as_ref().map(|(_, address)| *address)
    }

    /// Answers calls until `shutdown` resolves. Then it stops listening, and gives the running
    /// ones [`Settings::drain_timeout`] to finish. Dropping this future ends them, and their
    /// connections, at once.
    pub async fn serve(self, shutdown: impl Future<Output = ()>) {
        let Self { service, listeners, metrics } = self;
        let connections = Connections::new(service.clone());
        let _end_on_drop =
            [&service.stopping, &connections.aborted].map(|t| t.clone().drop_guard());
        let (mut chores, mut acceptors) = (JoinSet::new(), JoinSet::new());

        if let Some((listener, address)) = metrics {
            info!("metrics are at http://{address}/metrics");
            chores.spawn(transport::scrape::serve(listener, service.clone()));
        }
        for listener in listeners {
            let address = listener.address();
            if let Some(warning) = security::exposure(&service.resources.settings, address) {
                warn!("{warning}");
            }
            info!("listening on {address}");
            acceptors.spawn(connections.clone().accept(listener));
        }
        chores.spawn(service.credentials.clone().keep_fresh());

        shutdown.await;
        let calls = &service.solver_calls;
        service.draining.cancel();
        acceptors.join_all().await;
        info!(calls = calls.len(), "draining");
        let drain = async {
            timeout(GOAWAY_TIMEOUT, connections.closed()).await.ok();
            calls.close();
            calls.wait().await;
        };
        timeout(service.resources.settings.drain_timeout, drain).await.ok();
        if !calls.is_empty() {
            warn!(calls = calls.len(), "cutting calls short: --drain-timeout has passed");
        }
        service.stopping.cancel();
        chores.shutdown().await;
        timeout(CLOSE_TIMEOUT, connections.closed()).await.ok();
        connections.aborted.cancel();
        connections.closed().await;
        info!("stopped");
    }
}

/// A channel to a service in this process, which lasts as long as the channel and its calls.
///
/// Its one caller may take as long as it likes, so the limits on time do not apply.
pub(crate) async fn in_process(mut settings: Settings) -> Result<Channel, ServeError> {
    settings.max_call_time = settings::FOREVER;
    settings.stall_timeout = settings::FOREVER;
    settings.queue_timeout = settings::FOREVER;
    settings.keepalive_interval = settings::FOREVER;
    settings.idle_timeout = settings::FOREVER;
    settings.handshake_timeout = settings::FOREVER;
    Connections::new(Arc::new(Service::new(settings, Vec::new(), None)?))
        .in_process()
        .await
        .map_err(|cause| ServeError::new("cannot start the service in this process", cause))
}

/// Installs the handlers at once, so that no signal is missed before the first poll.
#[cfg(unix)]
fn termination() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
