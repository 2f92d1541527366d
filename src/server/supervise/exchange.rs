//! Carries one call between its stream and tonic's routes.

use std::{future::poll_fn, mem::take, pin::Pin, sync::Arc};

use futures_util::StreamExt;
use http::{Request, Response};
use http_body::Body as _;
use http_body_util::{BodyStream, StreamBody};
use tokio::{sync::oneshot, time::timeout};
use tonic::{Code, Status, body::Body};
use tower::ServiceExt;

use super::{protocol::Protocol, routes::Routes};
use crate::server::{
    call::{Call, gate},
    json,
    wire::{Encoding, Outbox, off_reactor_if, stopped_sending},
};

/// Sends all of the response but its status, which it returns as an error unless it is OK.
pub(super) async fn exchange(
    routes: &Routes,
    call: &Arc<Call>,
    request: Request<Body>,
    protocol: &mut Protocol,
    outbox: &Outbox,
) -> Result<(), Status> {
    let (mut head, body) = request.into_parts();
    let compresses = head.headers.contains_key(Encoding::HEADER);
    head.extensions.insert(call.clone());
    // Reflection reads its requests on a task of its own, which must end when this call does.
    let (_running, ended) = oneshot::channel::<()>();
    let Ok(response) = if call.method.solves() {
        // Boxed, so that its size is not carried by every call.
        let admit = Box::pin(async {
            let message = match protocol {
                Protocol::Grpc => gate::receive(call, &mut head.headers, body).await?,
                // Its headers are not for tonic, which might compress the reply.
                Protocol::Json(_) => {
                    Box::pin(json::receive(call, &take(&mut head.headers), body)).await?
                }
            };
            gate::admit(call, message).await
        });
        let admitted = admit.await?;
        routes.solver.clone().oneshot(Request::from_parts(head, admitted)).await
    } else {
        // These have no gate, and answer as soon as their request is in.
        let body = Body::new(StreamBody::new(BodyStream::new(body).take_until(ended)));
        let request = Request::from_parts(head, body);
        let limit = call.resources.settings.stall_timeout;
        let response = Box::pin(routes.others.clone().oneshot(request));
        timeout(limit, response).await.map_err(|_| stopped_sending(limit))?
    };

    let (mut head, mut body) = response.into_parts();
    let mut status = head.extensions.remove::<Status>();
    if status.is_none() {
        protocol.open(Response::from_parts(head, ()), compresses, outbox)?;
    }
    let is_heavy = call.has_heavy_reply();
    while status.is_none() {
        outbox.room().await?;
        let next = poll_fn(|cx| off_reactor_if(is_heavy, || Pin::new(&mut body).poll_frame(cx)));
        let Some(frame) = next.await else { break };
        match frame?.into_data() {
            Ok(data) => protocol.push(call, data, outbox).await?,
            Err(frame) => status = frame.trailers_ref().and_then(Status::from_header_map),
        }
    }

    let status = status.ok_or_else(|| Status::internal("the reply had no status"))?;
    match status.code() {
        Code::Ok => match protocol {
            Protocol::Grpc => Ok(()),
            Protocol::Json(reply) => Ok(reply.check_whole()?),
        },
        // This is how tonic reports an oversize request.
        Code::OutOfRange if !call.method.solves() => {
            Err(Status::resource_exhausted(status.message()))
        }
        _ => Err(status),
    }
}
