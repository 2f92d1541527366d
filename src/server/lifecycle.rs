//! A server from binding its sockets to the end of its drain.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use tokio::{net::TcpListener, task::JoinSet, time::timeout};
use tracing::{info, warn};

use super::{
    error::ServeError,
    grids::NamedGrid,
    settings::{Address, Settings},
    supervise::Service,
    transport::{self, Connections, Listener},
};

/// How long a drain expects calls that were sent before their caller had seen the GOAWAY.
const GOAWAY_TIMEOUT: Duration = Duration::from_millis(500);
/// How long connections get to deliver their last bytes once the calls have ended.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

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

    pub(super) async fn bind_service(service: Service) -> Result<Self, ServeError> {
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
            info!("listening on {}", listener.address());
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
