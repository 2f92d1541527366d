//! A call's bytes: the request on its way to tonic, and the response on its way out.

mod codec;
mod compression;
mod inbox;
mod message;
mod method;
mod outbox;
mod status;
mod stream;
mod weight;

#[cfg(fuzzing)]
pub(super) use self::status::undecodable;
pub(super) use self::{
    codec::{Codec, HEAVY_BYTES, off_reactor_if},
    compression::{Encoding, Inflater},
    inbox::{Inbox, caller_timeout},
    message::{Message, PREFIX_LEN},
    method::Method,
    outbox::Outbox,
    status::{caller_left, malformed, oversize, stopped_sending, try_again},
    stream::{Chunks, Queued, Stream},
    weight::{decoded_weight, next_field},
};
