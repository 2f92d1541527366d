//! A call's span, as a child of the caller's W3C trace context.

use http::HeaderMap;
use opentelemetry::{
    Context, KeyValue, TraceId,
    propagation::{Extractor, TextMapPropagator},
    trace::{self, Span as _, SpanKind, TraceContextExt, Tracer},
};
use opentelemetry_sdk::{
    propagation::TraceContextPropagator,
    trace::{SdkTracer, Span},
};
use tonic::{Code, Status};

use super::work::{Work, code_name, millis, shape_name};
use crate::server::wire::Method;

/// A call's place in a trace.
#[derive(Default)]
pub(super) struct Trace {
    id: Option<TraceId>,
    span: Option<Box<Span>>,
}

impl Trace {
    pub(super) fn begin(method: Method, headers: &HeaderMap, tracer: Option<&SdkTracer>) -> Self {
        if tracer.is_none() && !headers.contains_key("traceparent") {
            return Self::default();
        }
        let parent =
            TraceContextPropagator::new().extract_with_context(&Context::new(), &Headers(headers));
        let span = tracer.map(|tracer| {
            let builder = tracer.span_builder(method.name()).with_kind(SpanKind::Server);
            Box::new(builder.start_with_context(tracer, &parent))
        });
        let id = match &span {
            Some(span) => span.span_context().trace_id(),
            None => parent.span().span_context().trace_id(),
        };
        Self { id: (id != TraceId::INVALID).then_some(id), span }
    }

    pub(super) fn id(&self) -> Option<TraceId> {
        self.id
    }

    pub(super) fn end(self, method: Method, work: &Work, status: &Status) {
        let Some(mut span) = self.span else { return };
        span.set_attributes([
            KeyValue::new("rpc.system.name", "grpc"),
            KeyValue::new("rpc.method", method.name()),
            KeyValue::new("rpc.response.status_code", code_name(status.code())),
            KeyValue::new("gridsolve.queued_ms", millis(work.queued)),
            KeyValue::new("gridsolve.solving_ms", millis(work.solving)),
        ]);
        let shape = work.shape.map(|shape| shape_name(shape).to_string());
        span.set_attributes(shape.map(|shape| KeyValue::new("gridsolve.shape", shape)));
        // A server's span is in error only for the server's own faults.
        if let Code::Internal | Code::Unavailable | Code::DeadlineExceeded | Code::Unimplemented =
            status.code()
        {
            span.set_status(trace::Status::error(status.message().to_owned()));
        }
        span.end();
    }
}

struct Headers<'a>(&'a HeaderMap);

impl Extractor for Headers<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(|key| key.as_str()).collect()
    }
}
