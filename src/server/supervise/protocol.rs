//! Tells a gRPC call from one in JSON, and answers a request that is neither.

use std::sync::Arc;

use bytes::Bytes;
use http::{
    HeaderMap, HeaderValue, Method as Verb, Request, Response, StatusCode, Version,
    header::{ALLOW, CONTENT_ENCODING, CONTENT_TYPE},
};
use tonic::{Code, Status};

use crate::server::{
    call::Call,
    json::{self, Browsers},
    settings::Settings,
    wire::{Method, Outbox},
};

const USAGE: &str = "this is gridsolve: POST to /gridsolve.v1.SolverService/SpreadStones, \
                     ComputeCoverage or PlayGridGame, as application/json that is not compressed, \
                     or as application/grpc over HTTP/2; gRPC-Web needs a proxy";
const OTHER_HOST: &str = "this server has no tokens, so it answers only to a loopback name; \
                          add others with --allow-host";
const OTHER_ORIGIN: &str = "this server does not answer that site's pages; see --allow-origin";

pub(super) enum Protocol {
    Grpc,
    Json(json::Reply),
}

/// The whole answer to a request that is no call.
type Page = (Response<()>, Bytes);

impl Protocol {
    /// A caller that `is_on_network` could be a browser. One on a Unix socket cannot.
    pub(super) fn of<B>(
        request: &Request<B>,
        method: Method,
        settings: &Settings,
        is_on_network: bool,
        is_serving: impl FnOnce() -> bool,
    ) -> Result<Self, Box<Page>> {
        let (headers, verb) = (request.headers(), request.method());
        let media_type = headers.get(CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
        let media_type = media_type.split(|&byte| byte == b';').next().unwrap_or_default();
        let is = |known: &str| media_type.trim_ascii().eq_ignore_ascii_case(known.as_bytes());
        let is_grpc = is("application/grpc") || is("application/grpc+proto");
        if is_grpc && verb == Verb::POST && request.version() == Version::HTTP_2 {
            return Ok(Self::Grpc);
        }

        let browsers = Browsers(settings);
        let origin = browsers.allowed_origin(headers);
        let is_compressed = headers.get(CONTENT_ENCODING).is_some_and(|name| name != "identity");
        let (http, code, message) = match *verb {
            Verb::GET | Verb::HEAD if request.uri().path() == "/health" => match is_serving() {
                true => (StatusCode::OK, Code::Ok, "serving"),
                false => (StatusCode::SERVICE_UNAVAILABLE, Code::Unavailable, "shutting down"),
            },
            _ if is_on_network && !browsers.allows_host(request) => {
                (StatusCode::FORBIDDEN, Code::PermissionDenied, OTHER_HOST)
            }
            Verb::OPTIONS if origin.is_some() => (StatusCode::OK, Code::Ok, ""),
            Verb::OPTIONS => (StatusCode::FORBIDDEN, Code::PermissionDenied, OTHER_ORIGIN),
            Verb::POST if is_grpc => {
                (StatusCode::HTTP_VERSION_NOT_SUPPORTED, Code::Unimplemented, USAGE)
            }
            Verb::POST if !is("application/json") || is_compressed => {
                (StatusCode::UNSUPPORTED_MEDIA_TYPE, Code::Unimplemented, USAGE)
            }
            Verb::POST if method.solves() => {
                return Ok(Self::Json(json::Reply::new(method, headers, origin)));
            }
            Verb::POST => (StatusCode::NOT_FOUND, Code::Unimplemented, USAGE),
            _ => (StatusCode::METHOD_NOT_ALLOWED, Code::Unimplemented, USAGE),
        };
        let (mut head, body) = json::refusal(http, &Status::new(code, message), origin);
        head.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
        Err(Box::new((head, if verb == Verb::HEAD { Bytes::new() } else { body })))
    }

    /// Takes the head of tonic's response. A caller that `compresses` is told what it may use.
    pub(super) fn open(
        &self,
        mut head: Response<()>,
        compresses: bool,
        outbox: &Outbox,
    ) -> Result<(), Status> {
        if compresses {
            name_encodings(head.headers_mut());
        }
        if matches!(self, Self::Grpc) { outbox.open(head) } else { Ok(()) }
    }

    /// Takes whole messages, each behind its prefix.
    pub(super) async fn push(
        &mut self,
        call: &Arc<Call>,
        frames: Bytes,
        outbox: &Outbox,
    ) -> Result<(), Status> {
        match self {
            Self::Grpc => outbox.push(frames),
            // Boxed, so that its size is not carried by every call.
            Self::Json(reply) => Box::pin(reply.push(call, frames, outbox)).await,
        }
    }

    /// Queues the status behind the body. It is lost if the caller has gone.
    pub(super) fn close(&mut self, status: &Status, outbox: &Outbox) {
        let mut trailers = HeaderMap::new();
        match self {
            Self::Json(reply) => reply.close(status, outbox),
            Self::Grpc if !outbox.is_open() => {
                let mut head = status.clone().into_http();
                name_encodings(head.headers_mut());
                outbox.whole(head, Bytes::new());
            }
            Self::Grpc if status.code() == Code::Ok => {
                trailers.insert(Status::GRPC_STATUS, HeaderValue::from_static("0"));
                outbox.end_with_trailers(trailers);
            }
            Self::Grpc => {
                if status.add_header(&mut trailers).is_ok() {
                    outbox.end_with_trailers(trailers);
                }
            }
        }
    }
}

fn name_encodings(headers: &mut HeaderMap) {
    headers.insert("grpc-accept-encoding", HeaderValue::from_static("identity,gzip,zstd"));
}
