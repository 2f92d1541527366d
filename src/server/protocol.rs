//! Tells those who do not speak gRPC what this port is for.

use std::io;

use http::{
    HeaderValue, Method, Request, Response, StatusCode,
    header::{ALLOW, CONTENT_TYPE},
};
use tokio::io::{AsyncRead, AsyncReadExt};

/// What an HTTP/2 client sends first.
pub(super) const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const TEXT: &str = "This is gridsolve. This port speaks only gRPC: POST over HTTP/2, with the \
                    content type application/grpc. gRPC-Web needs a proxy.\n";
const PLAIN: &str = "text/plain; charset=utf-8";

/// Reads the [`PREFACE`], or until the first byte that is not part of it.
pub(super) async fn reads_preface(io: &mut (impl AsyncRead + Unpin)) -> io::Result<bool> {
    let (mut bytes, mut len) = ([0; PREFACE.len()], 0);
    while len < bytes.len() && PREFACE.starts_with(&bytes[..len]) {
        match io.read(&mut bytes[len..]).await? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => len += count,
        }
    }
    Ok(bytes == PREFACE)
}

/// The whole answer to a connection that is not HTTP/2.
pub(super) fn http1_refusal() -> String {
    format!(
        "HTTP/1.1 505 HTTP Version Not Supported\r\ncontent-type: {PLAIN}\r\n\
         content-length: {}\r\nconnection: close\r\n\r\n{TEXT}",
        TEXT.len()
    )
}

/// The answer to an HTTP/2 request, if it is not a gRPC call.
pub(super) fn refusal<B>(request: &Request<B>) -> Option<Response<&'static str>> {
    let is_grpc = request.headers().get(CONTENT_TYPE).is_some_and(|value| {
        let name = value.as_bytes().split(|&byte| byte == b';').next().unwrap_or_default();
        let is = |known: &str| name.trim_ascii().eq_ignore_ascii_case(known.as_bytes());
        is("application/grpc") || is("application/grpc+proto")
    });
    let status = match (is_grpc, request.method()) {
        (true, &Method::POST) => return None,
        (true, _) => StatusCode::METHOD_NOT_ALLOWED,
        (false, _) => StatusCode::UNSUPPORTED_MEDIA_TYPE,
    };
    let mut page = Response::new(if request.method() == Method::HEAD { "" } else { TEXT });
    *page.status_mut() = status;
    page.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(PLAIN));
    page.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
    Some(page)
}
