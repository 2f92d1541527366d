//! The three methods over plain HTTP and JSON: a thin front to the same service.
//!
//! A request's JSON becomes the bytes that gRPC would have sent, and the answer's bytes become JSON,
//! by the contract's descriptors. So no field is named here but `geojson`. `browsers` keeps other
//! sites' pages out.

mod browsers;
mod reply;
mod request;

pub(super) use self::{
    browsers::Browsers,
    reply::{Reply, refusal},
    request::receive,
};

/// What a value of prost-reflect takes in a list that doubles, with its encoding.
const VALUE_BYTES: u64 = 3 * size_of::<prost_reflect::Value>() as u64 + 32;
/// What a message takes: the first node of its tree of fields.
const MESSAGE_BYTES: u64 = 12 * (size_of::<prost_reflect::Value>() as u64 + 8);
