//! A call's entry in the log, the metrics and the trace.

use std::{net::SocketAddr, time::Instant};

use http::HeaderMap;
use opentelemetry_sdk::trace::SdkTracer;
use tonic::{Code, Status};
use tracing::{Level, event};

use super::{
    metrics::Metrics,
    traces::Trace,
    work::{Work, code_name, millis, shape_name},
};
use crate::server::wire::Method;

/// A call that has begun.
pub(crate) struct Record {
    method: Method,
    peer: Option<SocketAddr>,
    started: Instant,
    trace: Trace,
}

impl Record {
    pub(crate) fn begin(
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

    pub(crate) fn finish(self, work: &Work, status: &Status, metrics: &Metrics) {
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
