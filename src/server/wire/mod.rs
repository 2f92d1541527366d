//! A call's bytes: the request on its way to tonic, and the response on its way out.

mod codec;
mod compression;
mod inbox;
mod message;
mod outbox;
mod weight;

pub(super) use codec::{Codec, HEAVY_BYTES, off_reactor_if};
pub(super) use compression::{Encoding, Inflater};
pub(super) use inbox::{Inbox, caller_timeout};
pub(super) use message::Message;
pub(super) use outbox::{Outbox, Queued};
pub(super) use weight::decoded_weight;
