//! What happens to every call: its token, its deadline and its end.

mod credentials;
mod exchange;
mod health;
mod protocol;
pub(super) mod routes;

use std::{net::SocketAddr, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use http::Request;
use humantime::format_duration;
use opentelemetry_sdk::trace::SdkTracer;
use tokio::time::{Instant, sleep_until};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Code, Status, body::Body};

use self::{credentials::Credentials, exchange::exchange, protocol::Protocol, routes::Routes};
use super::{
    call::{Call, Resources, StopOnDrop},
    error::ServeError,
    grids::NamedGrid,
    settings::{FOREVER, Settings},
    solve::Solver,
    telemetry::{Metrics, Record},
    wire::{Method, Outbox, Stream, caller_left, caller_timeout, try_again},
};

pub(crate) struct Service {
    pub(crate) resources: Arc<Resources>,
    pub(crate) credentials: Arc<Credentials>,
    pub(crate) metrics: Metrics,
    tracer: Option<SdkTracer>,
    pub(crate) routes: Routes,
    /// A token for each call to a solver, queued or running. A drain waits for these alone.
    pub(crate) solver_calls: TaskTracker,
    /// Cancelled when callers are to go elsewhere.
    pub(crate) draining: CancellationToken,
    /// Cancelled when the calls that are left are to end.
    pub(crate) stopping: CancellationToken,
}

impl Service {
    pub(crate) fn new(
        settings: Settings,
        grids: Vec<NamedGrid>,
        tracer: Option<SdkTracer>,
    ) -> Result<Self, ServeError> {
        let (resources, draining) = (Resources::new(settings, grids)?, CancellationToken::new());
        Ok(Self {
            credentials: Arc::new(Credentials::load(&resources.settings)?),
            metrics: Metrics::new(),
            tracer,
            routes: routes::build(&resources.settings, Solver, draining.clone()),
            solver_calls: TaskTracker::new(),
            draining,
            stopping: CancellationToken::new(),
            resources: Arc::new(resources),
        })
    }

    /// Runs a call until it first has to wait, and only then gives it a task. A tiny call is over by
    /// then, and any other has done no more than a tiny one does.
    pub(crate) fn begin(
        self: &Arc<Self>,
        request: Request<Body>,
        stream: Stream,
        peer: Option<SocketAddr>,
    ) {
        let mut call = Box::pin(self.clone().answer(request, stream, peer));
        if call.as_mut().now_or_never().is_none() {
            tokio::spawn(call);
        }
    }

    /// Sees one request through to its status and its log line.
    async fn answer(
        self: Arc<Self>,
        request: Request<Body>,
        stream: Stream,
        peer: Option<SocketAddr>,
    ) {
        let (headers, settings) = (request.headers(), &self.resources.settings);
        let outbox = Outbox::new(stream, settings.stall_timeout);
        let method = Method::from_path(request.uri().path());
        let is_serving = || !self.draining.is_cancelled();
        let mut protocol =
            match Protocol::of(&request, method, settings, peer.is_some(), is_serving) {
                Ok(protocol) => protocol,
                Err(page) => return outbox.whole(page.0, page.1),
            };

        let record = Record::begin(method, peer, headers, self.tracer.as_ref(), &self.metrics);
        let _running = method.solves().then(|| self.solver_calls.token());
        let call = Call::new(self.resources.clone(), method);
        let status = match caller_timeout(headers) {
            Ok(allowed) => self.supervise(&call, request, &mut protocol, &outbox, allowed).await,
            Err(status) => {
                protocol.close(&status, &outbox);
                status
            }
        };
        let work = *call.work();
        drop(call);
        record.finish(&work, &status, &self.metrics);
    }

    /// Runs the call until it ends or something ends it, and sends the status.
    async fn supervise(
        &self,
        call: &Arc<Call>,
        request: Request<Body>,
        protocol: &mut Protocol,
        outbox: &Outbox,
        caller_allows: Option<Duration>,
    ) -> Status {
        let stop = StopOnDrop(call.control.clone());
        let server_allows = match call.method {
            Method::HealthWatch => FOREVER,
            _ => self.resources.settings.max_call_time,
        };
        let caller_allows = caller_allows.filter(|&time| time <= server_allows);
        let deadline = Instant::now() + caller_allows.unwrap_or(server_allows);
        let too_late = || match caller_allows {
            Some(_) => Status::deadline_exceeded("the call's deadline passed"),
            None => Status::deadline_exceeded(format!(
                "the call ran past the limit of {}; raise --max-call-time",
                format_duration(server_allows)
            )),
        };

        let work = AssertUnwindSafe(self.route(call, request, protocol, outbox)).catch_unwind();
        let status = tokio::select! {
            biased;
            outcome = work => match outcome {
                Ok(Ok(())) => Status::ok(""),
                Ok(Err(status)) => status,
                Err(_) => Status::internal("the call hit a bug in gridsolve; the server's log has it"),
            },
            () = outbox.abandoned() => return caller_left(),
            () = sleep_until(deadline) => too_late(),
            () = self.stopping.cancelled() => try_again("the server is shutting down; try again"),
        };
        drop(stop);
        protocol.close(&status, outbox);

        // The status is behind what the caller has yet to read, which still counts as our memory.
        // So a slow reader gets one stall limit past the deadline to reach it, and no more.
        let succeeded = status.code() == Code::Ok;
        if outbox.is_flushed() {
            return status;
        }
        tokio::select! {
            biased;
            () = outbox.abandoned() => if succeeded && !outbox.was_delivered() { caller_left() } else { status },
            flushed = outbox.flushed() => flushed.err().filter(|_| succeeded).unwrap_or(status),
            () = sleep_until(deadline + self.resources.settings.stall_timeout) => {
                outbox.reset();
                too_late()
            }
        }
    }

    async fn route(
        &self,
        call: &Arc<Call>,
        request: Request<Body>,
        protocol: &mut Protocol,
        outbox: &Outbox,
    ) -> Result<(), Status> {
        if !call.method.is_health() {
            self.credentials.authenticate(request.headers())?;
        }
        if call.method == Method::Other {
            return Err(Status::unimplemented("no such method; reflection lists those there are"));
        }
        exchange(&self.routes, call, request, protocol, outbox).await
    }
}
