//! Health and reflection: tonic's services, on our streams.

use futures_util::{FutureExt, StreamExt, stream};
use h2::RecvStream;
use http::Request;
use http_body_util::{BodyExt, StreamBody};
use tokio::{sync::oneshot, time::timeout};
use tonic::{Code, Status, body::Body, codec::CompressionEncoding, service::Routes};
use tonic_health::{
    ServingStatus,
    server::{HealthReporter, health_reporter},
};
use tower::ServiceExt;

use super::{call::Call, method::Method, wire};
use crate::api::v1;

/// These requests hold a name and little else, and take no part of the memory budget.
const MAX_REQUEST_SIZE: usize = 4 << 10;
/// The server as a whole, and the solver by name.
const HEALTH_NAMES: [&str; 2] = ["", v1::solver_service_server::SERVICE_NAME];

pub(super) struct Builtin {
    routes: Routes,
    health: HealthReporter,
}

impl Builtin {
    pub(super) fn new() -> Self {
        macro_rules! configured {
            ($service:expr) => {
                $service
                    .max_decoding_message_size(MAX_REQUEST_SIZE)
                    .accept_compressed(CompressionEncoding::Gzip)
                    .accept_compressed(CompressionEncoding::Zstd)
            };
        }
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(v1::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let valid = "the descriptors were compiled with the crate";
        let (health, health_service) = health_reporter();
        let routes = Routes::new(configured!(health_service))
            .add_service(configured!(reflection().build_v1().expect(valid)))
            .add_service(configured!(reflection().build_v1alpha().expect(valid)))
            .prepare();

        let serving = health.set_service_status(HEALTH_NAMES[1], ServingStatus::Serving);
        tokio::task::unconstrained(serving).now_or_never().expect("nothing else has the lock yet");
        Self { routes, health }
    }

    pub(super) async fn set_not_serving(&self) {
        for name in HEALTH_NAMES {
            self.health.set_service_status(name, ServingStatus::NotServing).await;
        }
    }

    pub(super) async fn answer(
        &self,
        call: &mut Call<'_>,
        request: Request<RecvStream>,
    ) -> Result<(), Status> {
        if call.record.method == Method::Other {
            return Err(Status::unimplemented("no such method; reflection lists those there are"));
        }
        // Reflection reads its requests on a task of its own, which must end when this call does.
        let (_running, ended) = oneshot::channel::<()>();
        let request = request.map(|stream| request_body(stream, ended));
        let stall_timeout = call.service.settings.stall_timeout;
        let Ok(response) = timeout(stall_timeout, self.routes.clone().oneshot(request))
            .await
            .map_err(|_| wire::stopped_sending(stall_timeout))?;

        let (head, mut body) = response.into_parts();
        let mut status = Status::from_header_map(&head.headers);
        while status.is_none() {
            call.outbox.open()?;
            call.outbox.room().await?;
            let Some(frame) = body.frame().await else { break };
            match frame?.into_data() {
                Ok(data) => call.outbox.push(data.into())?,
                Err(frame) => status = frame.trailers_ref().and_then(Status::from_header_map),
            }
        }
        // Made anew, since a parsed status carries all the other headers as its metadata.
        let status = status.ok_or_else(|| Status::internal("the reply had no status"))?;
        match status.code() {
            Code::Ok => Ok(()),
            // This is how tonic reports an oversize request.
            Code::OutOfRange => Err(Status::resource_exhausted(status.message())),
            code => Err(Status::new(code, status.message())),
        }
    }
}

fn request_body(mut stream: RecvStream, ended: oneshot::Receiver<()>) -> Body {
    let frames = stream::poll_fn(move |cx| {
        stream.poll_data(cx).map(|chunk| {
            let release = |chunk: bytes::Bytes| {
                stream.flow_control().release_capacity(chunk.len())?;
                Ok(http_body::Frame::data(chunk))
            };
            chunk.map(|chunk| chunk.and_then(release).map_err(|_| wire::caller_left()))
        })
    });
    Body::new(StreamBody::new(frames.take_until(ended)))
}
