//! What the server tells its operators: a log line, metrics and a span for each call.

mod metrics;
mod record;
mod traces;
mod work;

pub(super) use metrics::Metrics;
pub(super) use record::Record;
pub(super) use work::{Work, code_name, shape_name};
