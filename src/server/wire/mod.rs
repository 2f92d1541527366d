//! A request on its way to tonic: its length, its compression, its weight and its decoding.

mod codec;
mod compression;
mod inbox;
mod message;
mod weight;

use std::time::Duration;

use bytesize::ByteSize;
use http::HeaderMap;
use tonic::Status;

pub(super) use codec::{Codec, HEAVY_BYTES, off_reactor_if};
pub(super) use compression::{Encoding, Inflater};
pub(super) use inbox::{Inbox, stopped_sending};
pub(super) use message::Message;
pub(super) use weight::{MAX_WEIGHT_PER_BYTE, decoded_weight};

/// A flag for compression, and a big-endian length.
const PREFIX_LEN: usize = 5;
/// A caller that moves less than this within the stall limit has stalled.
pub(super) const MIN_PROGRESS: usize = 16 << 10;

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

/// The time that the caller allows, from `grpc-timeout`.
pub(super) fn caller_timeout(headers: &HeaderMap) -> Result<Option<Duration>, Status> {
    let Some(value) = headers.get("grpc-timeout") else { return Ok(None) };
    let parse = || {
        let (unit, digits) = value.as_bytes().split_last()?;
        let count = u64::from(str::from_utf8(digits).ok()?.parse::<u32>().ok()?);
        match unit {
            b'H' => Some(Duration::from_secs(count * 3600)),
            b'M' => Some(Duration::from_secs(count * 60)),
            b'S' => Some(Duration::from_secs(count)),
            b'm' => Some(Duration::from_millis(count)),
            b'u' => Some(Duration::from_micros(count)),
            b'n' => Some(Duration::from_nanos(count)),
            _ => None,
        }
    };
    parse().map(Some).ok_or_else(|| malformed("grpc-timeout must be digits and a unit, as in 500m"))
}
