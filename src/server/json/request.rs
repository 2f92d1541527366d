//! Receives a request's JSON, and makes it the bytes that gRPC would have sent.

use http::{HeaderMap, header::CONTENT_LENGTH};
use prost_reflect::{DynamicMessage, MessageDescriptor};
use tonic::{Status, body::Body};

use super::{MESSAGE_BYTES, VALUE_BYTES};
use crate::{
    Error,
    server::{
        call::{CALL_OVERHEAD, Call, IN_PLACE_BYTES},
        wire::{Inbox, Message, malformed, oversize},
    },
};

/// The most characters of the parser's complaint, which may quote the request.
const MAX_QUOTED: usize = 300;

pub(crate) async fn receive(
    call: &Call,
    headers: &HeaderMap,
    body: Body,
) -> Result<Message, Status> {
    let text = receive_text(call, headers, body).await?;
    let (descriptor, len) = (call.method.descriptor()?.input(), text.len() as u64);
    let weigh = |_: &_| {
        let weight = weight(&text);
        (text, weight)
    };
    let (text, weight) = call.scan(len, weigh).await?;
    call.reserve(call.reservation.held() + weight).await?;
    call.scan(len, move |_| encode(&text, descriptor)).await?
}

/// It is admitted by its declared length before it is read. With none, its room doubles.
async fn receive_text(call: &Call, headers: &HeaderMap, body: Body) -> Result<Vec<u8>, Status> {
    let settings = &call.resources.settings;
    let (limit, flag) = (settings.max_json_size, "--max-json-size");
    let (limit, flag) = (limit, flag).min((settings.max_request_size, "--max-request-size"));
    let declared = headers.get(CONTENT_LENGTH).and_then(|len| len.to_str().ok()?.parse().ok());
    let (mut inbox, mut text) = (Inbox::new(body, settings.stall_timeout), Vec::new());
    let mut wanted: u64 = declared.unwrap_or(IN_PLACE_BYTES.min(limit));
    loop {
        let len = text.len() as u64;
        if len.max(wanted) > limit {
            return Err(oversize("the request is at least", len.max(wanted), limit, flag));
        }
        call.admit(CALL_OVERHEAD + len + wanted, wanted - len).await?;
        // One byte more shows whether it has ended.
        let count = (wanted + 1).saturating_sub(len) as usize;
        text.reserve_exact(count);
        if inbox.read_up_to(count, |bytes| text.extend_from_slice(bytes)).await? < count {
            return Ok(text);
        }
        wanted = (2 * wanted).min(limit).max(text.len() as u64);
    }
}

/// The most that parsing and encoding `text` take. Each value follows a comma or a bracket.
fn weight(text: &[u8]) -> u64 {
    let of_byte = |byte: &u8| match byte {
        b'{' => MESSAGE_BYTES + VALUE_BYTES,
        b'[' => 2 * VALUE_BYTES,
        b',' => VALUE_BYTES,
        _ => 4,
    };
    text.iter().map(of_byte).sum()
}

/// No message of the contract holds itself, so nesting past the contract's own is refused at once.
fn encode(text: &[u8], descriptor: MessageDescriptor) -> Result<Message, Status> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut parser = serde_json::Deserializer::from_slice(text);
    let parsed = DynamicMessage::deserialize(descriptor, &mut parser);
    let request = parsed.and_then(|request| parser.end().map(|()| request)).map_err(refusal)?;
    Message::encoding(&request)
}

fn refusal(error: serde_json::Error) -> Status {
    let complaint: String = error.to_string().chars().take(MAX_QUOTED).collect();
    let message = format!("the request is not this method's JSON: {complaint}");
    match complaint.strip_prefix("unrecognized field name '").and_then(|it| it.split('\'').next()) {
        Some(field) => Error::invalid(field, message).into(),
        None => malformed(message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::wire::Method;

    #[test]
    fn the_weight_covers_parsing_and_encoding() {
        // One past a power of two is the worst case for a list that doubles.
        let list = |item: &str| vec![item; 4097].join(",");
        for text in [
            format!(r#"{{"city":{{"values":[{}]}}}}"#, list("0")),
            format!(r#"{{"stations":[{}]}}"#, list(r#"{"row":1}"#)),
            format!(r#"{{"changes":[{}]}}"#, list(r#"{"geojson":"a","close":true}"#)),
            format!(r#"{{"city":{{"packed":{{"data":"{}"}}}}}}"#, "AAAA".repeat(9999)),
            format!(r#"{{"placement":{{"crs":"{}"}}}}"#, r"a\n".repeat(9999)),
        ] {
            let descriptor = Method::ComputeCoverage.descriptor().unwrap().input();
            let work = || assert!(encode(text.as_bytes(), descriptor).is_ok());
            let (taken, weight) =
                (allocation_counter::measure(work).bytes_max, weight(text.as_bytes()));
            assert!(taken <= weight, "{} took {taken} bytes of {weight}", &text[..20]);
        }
    }
}
