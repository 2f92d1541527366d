//! What all calls share, and what happens to each of them: its token, its deadline and its end.

use std::{net::SocketAddr, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use h2::{RecvStream, server::SendResponse};
use http::{Request, StatusCode, header::CONTENT_TYPE};
use humantime::format_duration;
use opentelemetry_sdk::trace::SdkTracer;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Code, Status, service::Routes};
use tonic_health::ServingStatus;
use tracing::{info, warn};

use super::{
    ServeError, Settings,
    admission::{Budget, Lanes, Queue, try_again},
    call::{Call, StopOnDrop},
    method::Method,
    routes::{self, Health},
    security::Credentials,
    settings::FOREVER,
    solve::Solver,
    telemetry::{Metrics, Record},
    transport::{Outbox, Queued, exchange},
    wire,
};

pub(super) struct Service {
    pub(super) settings: Settings,
    pub(super) threads: usize,
    pub(super) credentials: Arc<Credentials>,
    pub(super) budget: Arc<Budget>,
    pub(super) queue: Queue,
    pub(super) lanes: Lanes,
    pub(super) metrics: Metrics,
    pub(super) tracer: Option<SdkTracer>,
    pub(super) routes: Routes,
    health: Health,
    /// A token for each call to a solver, queued or running. A drain waits for these alone.
    pub(super) solver_calls: TaskTracker,
    /// Cancelled when new calls are to be refused.
    pub(super) draining: CancellationToken,
    /// Cancelled when the calls that are left are to end.
    pub(super) stopping: CancellationToken,
}

impl Service {
    pub(super) fn new(settings: Settings, tracer: Option<SdkTracer>) -> Result<Self, ServeError> {
        settings.check()?;
        let (threads, memory) = (settings.threads(), settings.memory_budget()?);
        let (routes, health) = routes::build(&settings, Solver);
        Ok(Self {
            threads,
            credentials: Arc::new(Credentials::load(&settings)?),
            budget: Budget::new(memory),
            queue: Queue::new(settings.max_queued_calls, memory),
            lanes: Lanes::new(threads),
            metrics: Metrics::new(),
            tracer,
            routes,
            health,
            solver_calls: TaskTracker::new(),
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
            settings,
        })
    }

    /// Refuses new calls, gives the running ones their time, and ends those that are left.
    pub(super) async fn drain(&self) {
        self.health.set(ServingStatus::NotServing).await;
        self.solver_calls.close();
        self.draining.cancel();
        info!(calls = self.solver_calls.len(), "draining");
        if timeout(self.settings.drain_timeout, self.solver_calls.wait()).await.is_err() {
            warn!(
                calls = self.solver_calls.len(),
                "cutting calls short: --drain-timeout has passed"
            );
        }
        self.stopping.cancel();
    }

    /// Sees one HTTP/2 stream through to its status and its log line.
    pub(super) async fn answer(
        self: Arc<Self>,
        request: Request<RecvStream>,
        respond: SendResponse<Queued>,
        peer: Option<SocketAddr>,
    ) {
        let headers = request.headers();
        let outbox = Outbox::new(respond, self.settings.stall_timeout);
        if !headers.get(CONTENT_TYPE).is_some_and(|t| t.as_bytes().starts_with(b"application/grpc"))
        {
            return outbox.refuse(StatusCode::UNSUPPORTED_MEDIA_TYPE);
        }

        let method = Method::from_path(request.uri().path());
        let record = Record::begin(method, peer, headers, self.tracer.as_ref(), &self.metrics);
        let _running = method.solves().then(|| self.solver_calls.token());
        let call = Call::new(self.clone(), method);
        let status = match wire::caller_timeout(headers) {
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
            _ => self.settings.max_call_time,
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
            () = outbox.abandoned() => return wire::caller_left(),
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
            () = outbox.abandoned() => if succeeded { wire::caller_left() } else { status },
            flushed = outbox.flushed() => flushed.err().filter(|_| succeeded).unwrap_or(status),
            () = sleep_until(deadline + self.settings.stall_timeout) => {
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
        if call.method.solves() && self.solver_calls.is_closed() {
            return Err(try_again("the server is shutting down; try again"));
        }
        exchange(self.routes.clone(), call, request, outbox).await
    }
}
