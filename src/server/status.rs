//! The statuses that the server gives of its own, as opposed to a solver's.

use std::time::Duration;

use bytesize::ByteSize;
use humantime::format_duration;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

const RETRY_MILLIS: u64 = 1000;

/// UNAVAILABLE, with the time to wait: as a `RetryInfo`, and as gRPC's built-in retries read it.
pub(super) fn try_again(message: impl Into<String>) -> Status {
    let details = ErrorDetails::with_retry_info(Some(Duration::from_millis(RETRY_MILLIS)));
    let mut status = Status::with_error_details(Code::Unavailable, message, details);
    status.metadata_mut().insert("grpc-retry-pushback-ms", RETRY_MILLIS.into());
    status
}

/// INVALID_ARGUMENT for a request that cannot even be decoded.
pub(super) fn malformed(message: impl Into<String>) -> Status {
    crate::Error::invalid("request", message).into()
}

pub(super) fn undecodable(error: prost::DecodeError) -> Status {
    malformed(format!("the request is not this method's message: {error}"))
}

/// RESOURCE_EXHAUSTED for a message that is past the limit that `flag` sets.
pub(super) fn oversize(what: &str, bytes: u64, limit: u64, flag: &str) -> Status {
    Status::resource_exhausted(format!(
        "{what} {bytes} bytes, past the limit of {limit} ({}); raise {flag}",
        ByteSize(limit)
    ))
}

pub(super) fn caller_left() -> Status {
    Status::cancelled("the caller cancelled the call or lost its connection")
}

pub(super) fn stopped_sending(stall_timeout: Duration) -> Status {
    let limit = format_duration(stall_timeout);
    Status::deadline_exceeded(format!("the request stalled for {limit} (--stall-timeout)"))
}
