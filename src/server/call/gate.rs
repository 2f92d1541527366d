//! Admits a request step by step, ahead of the solver's service.
//!
//! tonic takes memory for a request's declared length, decompresses it and decodes it, all before
//! a handler can object. So the gate receives the request, reserving memory before each step, and
//! hands it on only when its decoding is paid for too.

use bytes::Bytes;
use http::HeaderMap;
use http_body_util::Full;
use tonic::{Status, body::Body};

use super::{CALL_OVERHEAD, Call, IN_PLACE_BYTES};
use crate::server::wire::{Encoding, Inbox, Inflater, Message, decoded_weight, oversize};

/// A short request is admitted with this much to spare, which saves reserving its weight.
const SHORT_WEIGHT: u64 = 4 << 10;
/// The first guess at a compressed request's full length, as a multiple of its own.
const USUAL_RATIO: u64 = 4;

/// Pays for decoding a `message`, and gives it as the body that tonic takes.
pub(crate) async fn admit(call: &Call, message: Message) -> Result<Full<Bytes>, Status> {
    let (len, method) = (message.len(), call.method);
    let weigh = move |control: &_| {
        decoded_weight(message.bytes(), method, control).map(|weight| (message, weight))
    };
    let (message, weight) = call.scan(len, weigh).await??;
    call.reserve(CALL_OVERHEAD + len + weight).await?;
    Ok(Full::new(message.into_frame()))
}

/// The request, decompressed. It is admitted by its declared length before it is read.
pub(crate) async fn receive(
    call: &Call,
    headers: &mut HeaderMap,
    body: Body,
) -> Result<Message, Status> {
    let encoding = Encoding::take_from(headers)?;
    let settings = &call.resources.settings;
    let mut inbox = Inbox::new(body, settings.stall_timeout);
    let prefix = inbox.prefix().await?;
    let limit = settings.max_request_size;
    if prefix.len > limit {
        return Err(oversize("the request is", prefix.len, limit, "--max-request-size"));
    }
    if prefix.compressed && encoding.is_none() {
        return Err(Status::internal("the request is compressed, but has no grpc-encoding"));
    }
    let weight = if prefix.len < SHORT_WEIGHT { SHORT_WEIGHT } else { 0 };
    call.admit(CALL_OVERHEAD + prefix.len + weight, prefix.len).await?;
    let message = inbox.message(prefix).await?;
    match encoding.filter(|_| prefix.compressed) {
        // Boxed, so that its size is not carried by every call.
        Some(encoding) => Box::pin(inflate(call, encoding, message)).await,
        None => Ok(message),
    }
}

/// Nothing trustworthy tells the full length, so the reservation grows by halves with the output.
async fn inflate(call: &Call, encoding: Encoding, input: Message) -> Result<Message, Status> {
    let limit = call.resources.settings.max_request_size;
    let (held, input_len) = (call.reservation.held(), input.len());
    let room = call.resources.budget.largest().saturating_sub(held);
    // One byte past either bound shows that the request is past it.
    let most = room.saturating_sub(encoding.decoder_memory(room)).clamp(1, limit + 1);
    let mut inflater = Inflater::new(encoding, input, most, &call.control)?;

    let mut goal = (input_len * USUAL_RATIO).max(IN_PLACE_BYTES).min(most);
    loop {
        call.reserve(held + goal + encoding.decoder_memory(goal)).await?;
        let fill = move |_: &_| inflater.fill_to(goal).map(|ended| (inflater, ended));
        let ended;
        (inflater, ended) = call.scan(goal.max(input_len), fill).await??;
        if ended {
            return Ok(inflater.into_output());
        }
        if goal > limit {
            let what = "the request decompresses to at least";
            return Err(oversize(what, goal, limit, "--max-request-size"));
        }
        goal = (goal + goal / 2).min(most).max(goal + 1);
    }
}
