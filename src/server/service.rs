//! What happens to every call: its token, its deadline and its end.

use std::{net::SocketAddr, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use h2::{RecvStream, server::SendResponse};
use http::Request;
use humantime::format_duration;
use opentelemetry_sdk::trace::SdkTracer;
use tokio::time::{Instant, sleep_until};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Code, Status};

use super::{
    call::{Call, StopOnDrop},
    error::ServeError,
    exchange::exchange,
    grids::NamedGrid,
    method::Method,
    protocol,
    resources::Resources,
    routes::{self, Routes},
    security::Credentials,
    settings::{FOREVER, Settings},
    solve::Solver,
    status::{caller_left, try_again},
    telemetry::{Metrics, Record},
    wire::{Outbox, Queued, caller_timeout},
};

pub(super) struct Service {
    pub(super) resources: Arc<Resources>,
    pub(super) credentials: Arc<Credentials>,
    pub(super) metrics: Metrics,
    tracer: Option<SdkTracer>,
    pub(super) routes: Routes,
    /// A token for each call to a solver, queued or running. A drain waits for these alone.
    pub(super) solver_calls: TaskTracker,
    /// Cancelled when callers are to go elsewhere.
    pub(super) draining: CancellationToken,
    /// Cancelled when the calls that are left are to end.
    pub(super) stopping: CancellationToken,
}

impl Service {
    pub(super) fn new(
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

    /// Sees one HTTP/2 stream through to its status and its log line.
    pub(super) async fn answer(
        self: Arc<Self>,
        request: Request<RecvStream>,
        respond: SendResponse<Queued>,
        peer: Option<SocketAddr>,
    ) {
        let headers = request.headers();
        let outbox = Outbox::new(respond, self.resources.settings.stall_timeout);
        if let Some(page) = protocol::refusal(&request) {
            return outbox.refuse(page);
        }

        let method = Method::from_path(request.uri().path());
        let record = Record::begin(method, peer, headers, self.tracer.as_ref(), &self.metrics);
        let _running = method.solves().then(|| self.solver_calls.token());
        let call = Call::new(self.resources.clone(), method);
        let status = match caller_timeout(headers) {
            Ok(allowed) => self.supervise(&call, request, &outbox, allowed).await,
            Err(status) => {
                outbox.close(&status);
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
        request: Request<RecvStream>,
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

        let work = AssertUnwindSafe(self.route(call, request, outbox)).catch_unwind();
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
        outbox.close(&status);

        // The status is behind what the caller has yet to read, which still counts as our memory.
        // So a slow reader gets one stall limit past the deadline to reach it, and no more.
        let succeeded = status.code() == Code::Ok;
        if outbox.is_flushed() {
            return status;
        }
        tokio::select! {
            biased;
            () = outbox.abandoned() => if succeeded { caller_left() } else { status },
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
        request: Request<RecvStream>,
        outbox: &Outbox,
    ) -> Result<(), Status> {
        if !call.method.is_health() {
            self.credentials.authenticate(request.headers())?;
        }
        if call.method == Method::Other {
            return Err(Status::unimplemented("no such method; reflection lists those there are"));
        }
        exchange(&self.routes, call, request, outbox).await
    }
}
