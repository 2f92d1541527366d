//! Carries one call between its HTTP/2 stream and tonic's routes.

use std::{future::poll_fn, pin::Pin, sync::Arc};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use h2::RecvStream;
use http::Request;
use http_body::{Body as _, Frame};
use http_body_util::StreamBody;
use tokio::{sync::oneshot, time::timeout};
use tonic::{Code, Status, body::Body};
use tower::ServiceExt;

use super::{
    call::Call,
    gate,
    routes::Routes,
    status::{caller_left, stopped_sending},
    wire::{Encoding, Outbox, off_reactor_if},
};

/// Sends all of the response but its status, which it returns as an error unless it is OK.
pub(super) async fn exchange(
    routes: &Routes,
    call: &Arc<Call>,
    mut request: Request<RecvStream>,
    outbox: &Outbox,
) -> Result<(), Status> {
    let compresses = request.headers().contains_key(Encoding::HEADER);
    request.extensions_mut().insert(call.clone());
    // Reflection reads its requests on a task of its own, which must end when this call does.
    let (_running, ended) = oneshot::channel::<()>();
    let request = request.map(|stream| request_body(stream, ended));
    let Ok(response) = if call.method.solves() {
        let admitted = Box::pin(gate::admit(call, request)).await?;
        routes.solver.clone().oneshot(admitted).await
    } else {
        // These have no gate, and answer as soon as their request is in.
        let limit = call.resources.settings.stall_timeout;
        let response = Box::pin(routes.others.clone().oneshot(request));
        timeout(limit, response).await.map_err(|_| stopped_sending(limit))?
    };

    let (mut head, mut body) = response.into_parts();
    let mut status = head.extensions.remove::<Status>();
    if status.is_none() {
        outbox.open(head, compresses)?;
    }
    let is_heavy = call.has_heavy_reply();
    while status.is_none() {
        outbox.room().await?;
        let next = poll_fn(|cx| off_reactor_if(is_heavy, || Pin::new(&mut body).poll_frame(cx)));
        let Some(frame) = next.await else { break };
        match frame?.into_data() {
            Ok(data) => outbox.push(data)?,
            Err(frame) => status = frame.trailers_ref().and_then(Status::from_header_map),
        }
    }

    let status = status.ok_or_else(|| Status::internal("the reply had no status"))?;
    match status.code() {
        Code::Ok => Ok(()),
        // This is how tonic reports an oversize request.
        Code::OutOfRange if !call.method.solves() => {
            Err(Status::resource_exhausted(status.message()))
        }
        _ => Err(status),
    }
}

/// The caller may send more only as the body is read.
fn request_body(mut stream: RecvStream, ended: oneshot::Receiver<()>) -> Body {
    let frames = stream::poll_fn(move |cx| {
        stream.poll_data(cx).map(|chunk| {
            let release = |chunk: Bytes| {
                stream.flow_control().release_capacity(chunk.len())?;
                Ok(Frame::data(chunk))
            };
            chunk.map(|chunk| chunk.and_then(release).map_err(|_| caller_left()))
        })
    });
    Body::new(StreamBody::new(frames.take_until(ended)))
}
