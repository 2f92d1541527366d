//! Calls in JSON, over either version of HTTP.

use bytes::Bytes;
use http::{HeaderMap, Request, Response, Version};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, client::conn::http1};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost_reflect::{DescriptorPool, DynamicMessage};
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use super::{Process, soon};

pub(crate) const VERSIONS: [Version; 2] = [Version::HTTP_11, Version::HTTP_2];

/// An answer whose body is read only when asked. Dropping it closes its connection.
pub(crate) struct HttpCall {
    response: Response<Incoming>,
    _connection: AbortOnDropHandle<hyper::Result<()>>,
}

pub(crate) struct HttpAnswer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
    /// False if the body was broken off.
    pub(crate) is_whole: bool,
}

impl Process {
    /// Posts `body` as JSON to localhost, unless the `headers` say otherwise; `:method` is one.
    pub(crate) async fn post(
        &self,
        version: Version,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Bytes>,
    ) -> HttpCall {
        let header =
            |wanted, default| headers.iter().find(|it| it.0 == wanted).map_or(default, |it| it.1);
        let (host, is_http2) = (header("host", "localhost:1"), version == Version::HTTP_2);
        let uri = if is_http2 { format!("http://{host}{path}") } else { path.into() };
        let mut request = Request::builder().method(header(":method", "POST")).uri(uri);
        request = request.header("host", host);
        request = request.header("content-type", header("content-type", "application/json"));
        for &(name, value) in
            headers.iter().filter(|it| ![":method", "host", "content-type"].contains(&it.0))
        {
            request = request.header(name, value);
        }
        let request = request.body(Full::new(body.into())).unwrap();
        let socket = TokioIo::new(self.socket().await);
        let (connection, response) = if is_http2 {
            let handshake = hyper::client::conn::http2::handshake(TokioExecutor::new(), socket);
            let (mut sender, connection) = handshake.await.unwrap();
            (
                AbortOnDropHandle::new(tokio::spawn(connection)),
                soon(sender.send_request(request)).await,
            )
        } else {
            let (mut sender, connection) = http1::handshake(socket).await.unwrap();
            (
                AbortOnDropHandle::new(tokio::spawn(connection)),
                soon(sender.send_request(request)).await,
            )
        };
        HttpCall { response: response.unwrap(), _connection: connection }
    }
}

impl HttpCall {
    pub(crate) async fn next_chunk(&mut self) -> Option<hyper::Result<Bytes>> {
        let frame = soon(self.response.body_mut().frame()).await?;
        Some(frame.map(|frame| frame.into_data().unwrap()))
    }

    pub(crate) async fn answer(mut self) -> HttpAnswer {
        let (mut body, mut is_whole) = (Vec::new(), true);
        while is_whole && let Some(chunk) = self.next_chunk().await {
            is_whole = chunk.map(|chunk| body.extend(chunk)).is_ok();
        }
        let (status, headers) = (self.response.status().as_u16(), self.response.headers().clone());
        HttpAnswer { status, headers, body: String::from_utf8(body).unwrap(), is_whole }
    }
}

impl HttpAnswer {
    pub(crate) fn lines(&self) -> Vec<Value> {
        self.body.lines().map(|line| line.parse().unwrap()).collect()
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, status: u16, code: &str, words: &str) -> Value {
        let error: Value = self.body.parse().unwrap();
        assert_eq!((self.status, error["code"].as_str()), (status, Some(code)), "{error}");
        assert!(error["message"].as_str().unwrap().contains(words), "{error}");
        assert_eq!(self.headers["content-type"], "application/json");
        error
    }
}

pub(crate) fn descriptor(name: &str) -> prost_reflect::MessageDescriptor {
    let pool = DescriptorPool::decode(gridsolve::api::v1::FILE_DESCRIPTOR_SET).unwrap();
    pool.get_message_by_name(&format!("gridsolve.v1.{name}")).unwrap()
}

pub(crate) fn as_json(name: &str, message: &impl prost::Message) -> String {
    let message = DynamicMessage::decode(descriptor(name), &message.encode_to_vec()[..]).unwrap();
    serde_json::to_string(&message).unwrap()
}
