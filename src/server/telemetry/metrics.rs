//! The metrics. Those of calls are gRFC A66's, under the names that Prometheus gives them.

use std::{fmt, time::Duration};

use prometheus_client::{
    encoding::{EncodeLabelSet, text::encode},
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::{Metric, Registry, Unit},
};
use tonic::Code;

use super::work::{Work, code_name};
use crate::server::{admission::Budget, wire::Method};

/// In seconds, from a tiny call to the default limit on a call's time.
const DURATION_BUCKETS: [f64; 21] = [
    0.0001, 0.0003, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0,
    20.0, 50.0, 100.0, 200.0, 500.0, 900.0,
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct ByMethod {
    grpc_method: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct ByOutcome {
    grpc_method: &'static str,
    grpc_status: &'static str,
}

pub(crate) struct Metrics {
    started: Family<ByMethod, Counter>,
    duration: Family<ByOutcome, Histogram>,
    cells: Family<ByMethod, Counter>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        Self {
            started: Family::default(),
            duration: Family::new_with_constructor(|| Histogram::new(DURATION_BUCKETS)),
            cells: Family::default(),
        }
    }

    pub(super) fn call_started(&self, method: Method) {
        self.started.get_or_create(&ByMethod { grpc_method: method.name() }).inc();
    }

    pub(super) fn call_ended(&self, method: Method, work: &Work, code: Code, elapsed: Duration) {
        let (grpc_method, grpc_status) = (method.name(), code_name(code));
        let outcome = ByOutcome { grpc_method, grpc_status };
        self.duration.get_or_create(&outcome).observe(elapsed.as_secs_f64());
        if work.cells_solved > 0 {
            self.cells.get_or_create(&ByMethod { grpc_method }).inc_by(work.cells_solved);
        }
    }

    /// Every metric as it stands now, in the OpenMetrics text format.
    pub(crate) fn render(
        &self,
        budget: &Budget,
        queued: usize,
        calls: usize,
    ) -> Result<String, fmt::Error> {
        let Self { started, duration, cells } = self;
        let running = calls.saturating_sub(queued);
        let [budget, used] =
            [budget.total(), budget.used()].map(|bytes| bytes + budget.for_grids());

        let mut all = Registry::default();
        all.register("grpc_server_call_started", "Calls started", started.clone());
        let help = "Time from a call's headers to its status";
        all.register_with_unit("grpc_server_call_duration", help, Unit::Seconds, duration.clone());

        let ours = all.sub_registry_with_prefix("gridsolve");
        ours.register("cells_solved", "Cells in the problems solved", cells.clone());
        ours.register("calls_running", "Solver calls that are not queued", gauge(running as u64));
        ours.register("calls_queued", "Calls waiting for memory or a thread", gauge(queued as u64));
        ours.register_with_unit("memory_budget", "The memory budget", Unit::Bytes, gauge(budget));
        ours.register_with_unit("memory_reserved", "The budget in use", Unit::Bytes, gauge(used));

        let mut text = String::new();
        encode(&mut text, &all)?;
        Ok(text)
    }
}

fn gauge(value: u64) -> impl Metric {
    let gauge: Gauge = Gauge::default();
    gauge.set(value.try_into().unwrap_or(i64::MAX));
    gauge
}
