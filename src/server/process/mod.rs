//! The service as the `gridsolve` command runs it: as the whole process, or for one caller in it.

mod exporter;
mod log;
mod purge;

use std::{io, sync::Arc};

use tokio_util::task::AbortOnDropHandle;
use tonic::transport::Channel;

use super::{
    error::ServeError,
    grids::NamedGrid,
    lifecycle::Server,
    settings::{FOREVER, Settings},
    supervise::Service,
    transport::Connections,
};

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
    let log = log::install(&settings)?;
    let exporter = exporter::Exporter::from_env()?;
    let signal = termination().map_err(|cause| ServeError::new("cannot catch signals", cause))?;
    let tracer = exporter.as_ref().map(|exporter| exporter.tracer());
    let service = Service::new(settings, grids, tracer)?;
    let _purger =
        AbortOnDropHandle::new(tokio::spawn(purge::purge_when_idle(service.resources.clone())));
    Server::bind_service(service).await?.serve(signal).await;
    if let Some(exporter) = exporter {
        exporter.flush().await;
    }
    log::flush(log).await;
    Ok(())
}

/// A channel to a service in this process, which lasts as long as the channel and its calls.
///
/// Its one caller may take as long as it likes, so the limits on time do not apply.
pub(crate) async fn in_process(mut settings: Settings) -> Result<Channel, ServeError> {
    settings.max_call_time = FOREVER;
    settings.stall_timeout = FOREVER;
    settings.queue_timeout = FOREVER;
    settings.keepalive_interval = FOREVER;
    settings.idle_timeout = FOREVER;
    settings.handshake_timeout = FOREVER;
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
