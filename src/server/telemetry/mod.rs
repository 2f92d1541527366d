//! What the server tells its operators: a log line, metrics and a span for each call.

pub(super) mod log;
mod metrics;
pub(super) mod scrape;
pub(super) mod traces;

use std::{
    fmt,
    net::SocketAddr,
    time::{Duration, Instant},
};

use http::HeaderMap;
use opentelemetry_sdk::trace::SdkTracer;
use tonic::{Code, Status};
use tracing::{Level, event};

pub(super) use metrics::Metrics;

use super::method::Method;
use crate::grid::Shape;
use traces::Trace;

/// A call that has begun.
pub(super) struct Record {
    method: Method,
    peer: Option<SocketAddr>,
    started: Instant,
    trace: Trace,
}

/// What a call has done.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    /// Of the main grid, once it has been checked.
    pub(super) shape: Option<Shape>,
    pub(super) cells_solved: u64,
    pub(super) queued: Duration,
    /// Summed over threads where bands are computed side by side.
    pub(super) solving: Duration,
}

impl Record {
    pub(super) fn begin(
        method: Method,
        peer: Option<SocketAddr>,
        headers: &HeaderMap,
        tracer: Option<&SdkTracer>,
        metrics: &Metrics,
    ) -> Self {
        metrics.call_started(method);
        Self {
            method,
            peer,
            started: Instant::now(),
            trace: Trace::begin(method, headers, tracer.filter(|_| !method.is_health())),
        }
    }

    pub(super) fn finish(self, work: &Work, status: &Status, metrics: &Metrics) {
        let elapsed = self.started.elapsed();
        metrics.call_ended(self.method, work, status.code(), elapsed);

        macro_rules! log_at {
            ($level:expr) => {
                event!(
                    $level,
                    method = %self.method.name(),
                    status = %code_name(status.code()),
                    shape = work.shape.map(|shape| display(shape_name(shape))),
                    queued_ms = millis(work.queued),
                    solving_ms = millis(work.solving),
                    total_ms = millis(elapsed),
                    peer = self.peer.map(display),
                    trace_id = self.trace.id().map(display),
                    error = Some(status.message()).filter(|message| !message.is_empty()),
                    "call"
                )
            };
        }
        match status.code() {
            Code::Internal => log_at!(Level::ERROR),
            // Probes would drown the rest.
            _ if self.method.is_health() => log_at!(Level::DEBUG),
            _ => log_at!(Level::INFO),
        }
        self.trace.end(self.method, work, status);
    }
}

/// To the microsecond.
fn millis(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

fn shape_name(shape: Shape) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "{}x{}", shape.rows(), shape.cols()))
}

/// As gRPC spells it.
fn code_name(code: Code) -> &'static str {
    match code {
        Code::Ok => "OK",
        Code::Cancelled => "CANCELLED",
        Code::Unknown => "UNKNOWN",
        Code::InvalidArgument => "INVALID_ARGUMENT",
        Code::DeadlineExceeded => "DEADLINE_EXCEEDED",
        Code::NotFound => "NOT_FOUND",
        Code::AlreadyExists => "ALREADY_EXISTS",
        Code::PermissionDenied => "PERMISSION_DENIED",
        Code::ResourceExhausted => "RESOURCE_EXHAUSTED",
        Code::FailedPrecondition => "FAILED_PRECONDITION",
        Code::Aborted => "ABORTED",
        Code::OutOfRange => "OUT_OF_RANGE",
        Code::Unimplemented => "UNIMPLEMENTED",
        Code::Internal => "INTERNAL",
        Code::Unavailable => "UNAVAILABLE",
        Code::DataLoss => "DATA_LOSS",
        Code::Unauthenticated => "UNAUTHENTICATED",
    }
}
