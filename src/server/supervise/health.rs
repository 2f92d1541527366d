//! gRPC's health service. tonic's own ends a watch on an unknown name, which the protocol forbids.

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus, health_server,
};

use crate::server::solve::SERVICE_NAME;

pub(super) struct Health {
    pub(super) draining: CancellationToken,
}

impl Health {
    /// The empty name is the server as a whole.
    fn status(&self, request: Request<HealthCheckRequest>) -> ServingStatus {
        match request.get_ref().service.as_str() {
            "" | SERVICE_NAME if self.draining.is_cancelled() => ServingStatus::NotServing,
            "" | SERVICE_NAME => ServingStatus::Serving,
            _ => ServingStatus::ServiceUnknown,
        }
    }
}

#[tonic::async_trait]
impl health_server::Health for Health {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        match self.status(request) {
            ServingStatus::ServiceUnknown => Err(Status::not_found("service not registered")),
            status => Ok(Response::new(HealthCheckResponse { status: status.into() })),
        }
    }

    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let now = self.status(request);
        let later = stream::once(self.draining.clone().cancelled_owned())
            .map(|()| ServingStatus::NotServing)
            .take(usize::from(now == ServingStatus::Serving));
        let statuses = stream::iter([now]).chain(later).chain(stream::pending());
        Ok(Response::new(statuses.map(|s| Ok(HealthCheckResponse { status: s.into() })).boxed()))
    }
}
