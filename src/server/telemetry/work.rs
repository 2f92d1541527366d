//! The facts of a call, as the log, the metrics and the spans all give them.

use std::{fmt, time::Duration};

use tonic::Code;

use crate::grid::Shape;

/// What a call has done.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    /// Of the main grid, once it has been checked.
    pub(crate) shape: Option<Shape>,
    pub(crate) cells_solved: u64,
    pub(crate) queued: Duration,
    /// Summed over threads where bands are computed side by side.
    pub(crate) solving: Duration,
}

/// To the microsecond.
pub(crate) fn millis(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

pub(crate) fn shape_name(shape: Shape) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "{}x{}", shape.rows(), shape.cols()))
}

/// As gRPC spells it.
pub(crate) fn code_name(code: Code) -> &'static str {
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
