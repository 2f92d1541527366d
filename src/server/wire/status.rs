//! The statuses that the server gives of its own, as opposed to a solver's.

use std::time::Duration;

use bytesize::ByteSize;
use humantime::format_duration;
use tonic::Status;

use crate::Error;

pub(crate) fn try_again(message: impl Into<String>) -> Status {
    Error::Busy(message.into()).into()
}

/// INVALID_ARGUMENT for a request that cannot even be decoded.
pub(crate) fn malformed(message: impl Into<String>) -> Status {
    Error::invalid("request", message).into()
}

pub(crate) fn undecodable(error: prost::DecodeError) -> Status {
    malformed(format!("the request is not this method's message: {error}"))
}

/// RESOURCE_EXHAUSTED for a message that is past the limit that `flag` sets.
pub(crate) fn oversize(what: &str, bytes: u64, limit: u64, flag: &str) -> Status {
    Status::resource_exhausted(format!(
        "{what} {bytes} bytes, past the limit of {limit} ({}); raise {flag}",
        ByteSize(limit)
    ))
}

pub(crate) fn caller_left() -> Status {
    Status::cancelled("the caller cancelled the call or lost its connection")
}

pub(crate) fn stopped_sending(stall_timeout: Duration) -> Status {
    let limit = format_duration(stall_timeout);
    Status::deadline_exceeded(format!("the request stalled for {limit} (--stall-timeout)"))
}
