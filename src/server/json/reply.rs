//! Sends an answer as one JSON object, as a line for each event, or as its GeoJSON alone.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use http::{
    HeaderMap, HeaderValue, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS},
};
use prost_reflect::{DynamicMessage, Kind, MessageDescriptor};
use serde_json::{Value, json};
use tonic::{Code, Status};
use tonic_types::StatusExt;

use super::{MESSAGE_BYTES, VALUE_BYTES, browsers::Browsers};
use crate::{
    Error, Result,
    server::{
        call::{CALL_OVERHEAD, Call, IN_PLACE_BYTES},
        telemetry::code_name,
        wire::{Method, Outbox, PREFIX_LEN, next_field},
    },
    solver::Control,
};

const JSON: &str = "application/json";
const LINES: &str = "application/x-ndjson";
const GEOJSON: &str = "application/geo+json";

pub(crate) struct Reply {
    /// One of the three above.
    media_type: &'static str,
    /// The page that may read it.
    origin: Option<HeaderValue>,
    /// The end of an object or of the GeoJSON, which is sent only once the call has succeeded.
    last: Option<Bytes>,
    /// What has been reserved for turning one message into JSON.
    reserved: u64,
}

impl Reply {
    pub(crate) fn new(method: Method, headers: &HeaderMap, origin: Option<HeaderValue>) -> Self {
        let media_type = match method {
            _ if prefers_geojson(headers) => GEOJSON,
            Method::ComputeCoverage => LINES,
            _ => JSON,
        };
        Self { media_type, origin, last: None, reserved: CALL_OVERHEAD }
    }

    /// Sends the messages in `frames`, which tonic has encoded whole and not compressed.
    pub(crate) async fn push(
        &mut self,
        call: &Arc<Call>,
        mut frames: Bytes,
        outbox: &Outbox,
    ) -> Result<(), Status> {
        let descriptor = call.method.descriptor()?.output();
        while frames.has_remaining() {
            let len = frames.split_to(PREFIX_LEN).slice(1..).get_u32();
            let message = frames.split_to(len as usize);
            let text = match self.media_type {
                GEOJSON => geojson_in(message, &descriptor),
                _ => Some(self.convert(call, message, descriptor.clone()).await?),
            };
            let ready = match text {
                Some(text) if self.media_type != LINES => self.last.replace(text),
                text => text,
            };
            if let Some(text) = ready {
                if !outbox.is_open() {
                    outbox.open(self.head(StatusCode::OK, self.media_type))?;
                }
                outbox.push(text)?;
                outbox.room().await?;
            }
        }
        Ok(())
    }

    /// Refuses an answer that has ended without what the caller accepts.
    pub(crate) fn check_whole(&self) -> Result<()> {
        let message = format!("the answer has no GeoJSON for Accept: {GEOJSON}; ask for features");
        match self.media_type == GEOJSON && self.last.is_none() {
            true => Err(Error::invalid("request", message)),
            false => Ok(()),
        }
    }

    /// Ends the answer so that a failure cannot be taken for a whole one.
    pub(crate) fn close(&mut self, status: &Status, outbox: &Outbox) {
        let last = self.last.take().unwrap_or_default();
        match (status.code() == Code::Ok, outbox.is_open()) {
            (true, false) => outbox.whole(self.head(StatusCode::OK, self.media_type), last),
            (true, true) => outbox.end_with(last),
            (false, false) => {
                let (head, body) = refusal(http_status(status.code()), status, self.origin.take());
                outbox.whole(head, body);
            }
            (false, true) if self.media_type == LINES => {
                outbox.end_with(format!("{}\n", json!({"error": described(status)})).into());
            }
            (false, true) => outbox.reset(),
        }
    }

    fn head(&self, status: StatusCode, media_type: &'static str) -> Response<()> {
        head(status, media_type, self.origin.clone())
    }

    async fn convert(
        &mut self,
        call: &Arc<Call>,
        message: Bytes,
        descriptor: MessageDescriptor,
    ) -> Result<Bytes, Status> {
        let (reserved, is_short) = (self.reserved, message.len() as u64 <= IN_PLACE_BYTES / 16);
        let convert = move |control: &Control| {
            let weight = weight(&message, &descriptor);
            if weight > reserved {
                control.reserve(weight - reserved)?;
            }
            Ok((line(message, descriptor)?, weight.max(reserved)))
        };
        let text;
        (text, self.reserved) = if is_short {
            convert(&call.control)?
        } else {
            call.clone().on_shared_pool(convert).await?
        };
        Ok(text)
    }
}

/// The head and the body of a failure before the first byte.
pub(crate) fn refusal(
    http: StatusCode,
    status: &Status,
    origin: Option<HeaderValue>,
) -> (Response<()>, Bytes) {
    let mut head = head(http, JSON, origin);
    if let Some(wait) = status.get_details_retry_info().and_then(|info| info.retry_delay) {
        head.headers_mut().insert(RETRY_AFTER, wait.as_secs().max(1).into());
    }
    if status.code() == Code::Unauthenticated {
        head.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    (head, format!("{}\n", described(status)).into())
}

fn head(status: StatusCode, media_type: &'static str, origin: Option<HeaderValue>) -> Response<()> {
    let mut head = Response::new(());
    *head.status_mut() = status;
    let headers = head.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if let Some(origin) = origin {
        Browsers::admit(origin, headers);
    }
    head
}

fn described(status: &Status) -> Value {
    let mut error = json!({"code": code_name(status.code()), "message": status.message()});
    let violations =
        status.get_details_bad_request().into_iter().flat_map(|it| it.field_violations);
    if let Some(violation) = violations.into_iter().next() {
        error["field"] = violation.field.into();
    }
    error
}

/// As `google/rpc/code.proto` has them.
fn http_status(code: Code) -> StatusCode {
    match code {
        Code::InvalidArgument | Code::OutOfRange => StatusCode::BAD_REQUEST,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

/// Whether `Accept` ranks GeoJSON first. Of equals, the first that is listed counts.
fn prefers_geojson(headers: &HeaderMap) -> bool {
    let lists = headers.get_all(ACCEPT).into_iter().filter_map(|list| list.to_str().ok());
    let ranked = lists.flat_map(|list| list.split(',')).map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let name = parts.next().unwrap_or_default();
        (name, parts.find_map(|part| part.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0_f32))
    });
    let best = ranked.filter(|range| range.1 > 0.0).min_by(|a, b| b.1.total_cmp(&a.1));
    best.is_some_and(|(name, _)| name.eq_ignore_ascii_case(GEOJSON))
}

/// The text of a `message` that is a piece of GeoJSON.
fn geojson_in(message: Bytes, descriptor: &MessageDescriptor) -> Option<Bytes> {
    let (number, _, text) = next_field(&mut &message[..]).ok()?;
    (descriptor.get_field(number)?.name() == "geojson").then(|| message.slice_ref(text))
}

fn line(message: Bytes, descriptor: MessageDescriptor) -> Result<Bytes> {
    let bug = |error: &dyn ToString| Error::Internal(error.to_string());
    let message = DynamicMessage::decode(descriptor, message).map_err(|error| bug(&error))?;
    let mut text = serde_json::to_vec(&message).map_err(|error| bug(&error))?;
    text.push(b'\n');
    Ok(text.into())
}

/// The most that decoding `message` and writing its JSON take. Text is in a list that doubles.
fn weight(mut message: &[u8], descriptor: &MessageDescriptor) -> u64 {
    /// A number's text, and a field's name.
    const TEXT_BYTES: u64 = 3 * 25;
    let mut sum = MESSAGE_BYTES;
    while let Ok((number, _, bytes)) = next_field(&mut message) {
        let len = bytes.len() as u64;
        sum += VALUE_BYTES + 2 * TEXT_BYTES;
        sum += match descriptor.get_field(number).map(|field| field.kind()) {
            Some(Kind::Message(inner)) => weight(bytes, &inner),
            Some(Kind::Bytes | Kind::String) => 8 * len,
            Some(Kind::Double) => len / 8 * (VALUE_BYTES + TEXT_BYTES),
            _ => {
                bytes.iter().filter(|&&byte| byte < 0x80).count() as u64
                    * (VALUE_BYTES + TEXT_BYTES)
            }
        };
    }
    sum
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::api::v1;

    #[test]
    fn the_weight_covers_decoding_and_writing() {
        const COUNT: usize = 4097;
        let grid = |grid| v1::SpreadStonesResponse { potentials: Some(grid), ..Default::default() };
        let at = Some(v1::Position { row: Some(1), ..Default::default() });
        let transfer =
            v1::Transfer { source: at, destination: at, stones: 1, ..Default::default() };
        let packed = Some(v1::PackedCells { cell_type: 2, data: vec![7; 99_999].into() });
        let sparse = Some(v1::SparseCells { row_indices: vec![1; COUNT], ..Default::default() });
        for (case, reply) in [
            grid(v1::Grid { values: vec![-1.0 / 3e100; COUNT], ..Default::default() }),
            grid(v1::Grid { packed, ..Default::default() }),
            grid(v1::Grid { sparse, ..Default::default() }),
            v1::SpreadStonesResponse { transfers: vec![transfer; COUNT], ..Default::default() },
        ]
        .into_iter()
        .enumerate()
        {
            let message = Bytes::from(reply.encode_to_vec());
            let descriptor = Method::SpreadStones.descriptor().unwrap().output();
            let weight = weight(&message, &descriptor);
            let taken = allocation_counter::measure(|| drop(line(message, descriptor))).bytes_max;
            assert!(taken <= weight, "case {case} took {taken} bytes of {weight}");
        }
    }

    #[test]
    fn geojson_is_sent_only_where_it_is_ranked_first() {
        for (accept, is_preferred) in [
            ("Application/Geo+JSON; charset=utf-8", true),
            ("application/geo+json, */*", true),
            ("*/*;q=0.1, application/geo+json", true),
            ("application/x-ndjson, application/geo+json", false),
            ("application/geo+json;q=0", false),
        ] {
            let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
            assert_eq!(prefers_geojson(&headers), is_preferred, "{accept}");
        }
    }
}
