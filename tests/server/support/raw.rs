//! gRPC by hand, for what real clients will not do: lie, stall, or ignore their own deadline.

use bytes::{Buf, Bytes, BytesMut};
use h2::{
    RecvStream, SendStream,
    client::{ResponseFuture, SendRequest},
};
use http::{HeaderMap, Request};
use prost::Message;
use tokio::{net::TcpStream, task::JoinHandle};
use tonic::Status;

use super::soon;

pub(crate) const STONES: &str = "/gridsolve.v1.SolverService/SpreadStones";
pub(crate) const GAME: &str = "/gridsolve.v1.SolverService/PlayGridGame";
pub(crate) const COVERAGE: &str = "/gridsolve.v1.SolverService/ComputeCoverage";

pub(crate) fn prefix(compressed: bool, len: u64) -> Vec<u8> {
    [&[u8::from(compressed)][..], &u32::try_from(len).unwrap().to_be_bytes()].concat()
}

pub(crate) fn framed(message: &impl Message) -> Vec<u8> {
    [prefix(false, message.encoded_len() as u64), message.encode_to_vec()].concat()
}

/// A connection. Dropping it closes the socket without a word.
pub(crate) struct Raw {
    pub(crate) sender: SendRequest<Bytes>,
    connection: JoinHandle<Result<(), h2::Error>>,
}

impl Raw {
    pub(crate) async fn connect(address: &str) -> Self {
        Self::over(TcpStream::connect(address).await.unwrap()).await
    }

    pub(crate) async fn over(socket: TcpStream) -> Self {
        socket.set_nodelay(true).unwrap();
        let mut builder = h2::client::Builder::new();
        // Each stream keeps the default 64 KiB, and an unread one does not block the others.
        builder.initial_connection_window_size(1 << 30);
        let (sender, connection) = builder.handshake(socket).await.unwrap();
        Self { sender, connection: tokio::spawn(connection) }
    }

    /// Sends the headers and `bytes`, and leaves the request open.
    pub(crate) async fn begin(
        &self,
        path: &str,
        headers: &[(&str, &str)],
        bytes: impl Into<Bytes>,
    ) -> RawCall {
        let mut request = Request::post(format!("http://localhost{path}")).header("te", "trailers");
        for &(name, value) in headers.iter().chain(&[("content-type", "application/grpc")]) {
            request = request.header(name, value);
        }
        let mut sender = self.sender.clone().ready().await.unwrap();
        let (response, request) = sender.send_request(request.body(()).unwrap(), false).unwrap();
        let mut call = RawCall { request, response };
        call.send(bytes, false);
        call
    }

    /// Sends a whole request.
    pub(crate) async fn call(
        &self,
        path: &str,
        headers: &[(&str, &str)],
        bytes: impl Into<Bytes>,
    ) -> RawCall {
        let mut call = self.begin(path, headers, bytes).await;
        call.send(Vec::new(), true);
        call
    }

    pub(crate) async fn closed(&mut self) {
        soon(&mut self.connection).await.unwrap().ok();
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        self.connection.abort();
    }
}

/// A call that reads nothing until asked. Dropping it cancels it.
pub(crate) struct RawCall {
    request: SendStream<Bytes>,
    response: ResponseFuture,
}

/// All that came back.
pub(crate) struct Answer {
    pub(crate) headers: HeaderMap,
    body: Bytes,
    pub(crate) status: Status,
}

impl RawCall {
    /// The server may have answered and closed the stream already.
    pub(crate) fn send(&mut self, bytes: impl Into<Bytes>, end: bool) {
        let bytes = bytes.into();
        if end || !bytes.is_empty() {
            self.request.send_data(bytes, end).ok();
        }
    }

    pub(crate) async fn answer(self) -> Answer {
        let (mut headers, mut body) = (HeaderMap::new(), BytesMut::new());
        let read = async {
            let (head, mut stream): (_, RecvStream) = self.response.await?.into_parts();
            headers = head.headers;
            while let Some(chunk) = stream.data().await.transpose()? {
                stream.flow_control().release_capacity(chunk.len())?;
                body.extend_from_slice(&chunk);
            }
            stream.trailers().await
        };
        let end = soon(read).await;
        let status = Status::from_header_map(&headers).unwrap_or_else(|| match end {
            Ok(trailers) => Status::from_header_map(&trailers.unwrap()).unwrap(),
            Err(error) => Status::from_error(error.into()),
        });
        Answer { headers, body: body.freeze(), status }
    }

    /// Reads nothing, and waits for the server to refuse the call or give up on it.
    pub(crate) async fn await_reset(mut self) -> Status {
        let head = match soon(&mut self.response).await {
            Ok(head) => head,
            Err(error) => return Status::from_error(error.into()),
        };
        if let Some(refusal) = Status::from_header_map(head.headers()) {
            return refusal;
        }
        let reason = soon(std::future::poll_fn(|cx| self.request.poll_reset(cx))).await.unwrap();
        Status::from_error(h2::Error::from(reason).into())
    }

    pub(crate) async fn status(self) -> Status {
        self.answer().await.status
    }
}

impl Answer {
    /// The whole messages, each with its flag for compression.
    pub(crate) fn frames(&self) -> Vec<(bool, Bytes)> {
        let (mut body, mut frames) = (self.body.clone(), Vec::new());
        while body.len() >= 5 {
            let (flag, len) = (body.get_u8(), body.get_u32() as usize);
            if len > body.len() {
                break;
            }
            frames.push((flag == 1, body.split_to(len)));
        }
        frames
    }

    pub(crate) fn messages<M: Message + Default>(&self) -> Vec<M> {
        self.frames().into_iter().map(|(_, bytes)| M::decode(bytes).unwrap()).collect()
    }
}
