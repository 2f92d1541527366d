//! The gRPC services: the solver, health and reflection.

use std::convert::Infallible;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use tokio_util::sync::CancellationToken;
use tonic::{body::Body, codec::CompressionEncoding};
use tonic_health::pb::health_server::HealthServer;
use tower::util::BoxCloneSyncService;

use super::health::Health;
use crate::api::v1;
use crate::server::{
    settings::Settings,
    solve::{SolverService, SolverServiceServer},
};

/// Health and reflection requests hold a name and little else, and take no part of the budget.
const MAX_SMALL_REQUEST: usize = 4 << 10;

pub(crate) struct Routes {
    /// Takes a request that the gate has admitted. It needs no router, which tiny calls would feel.
    pub(crate) solver: BoxCloneSyncService<Request<Full<Bytes>>, Response<Body>, Infallible>,
    pub(crate) others: tonic::service::Routes,
}

pub(crate) fn build(
    settings: &Settings,
    solver: impl SolverService,
    draining: CancellationToken,
) -> Routes {
    // The gate has bounded the request and decompressed it.
    let mut solver = SolverServiceServer::new(solver).max_decoding_message_size(usize::MAX);
    if settings.compress_replies {
        solver = solver
            .send_compressed(CompressionEncoding::Zstd)
            .send_compressed(CompressionEncoding::Gzip);
    }

    macro_rules! small {
        ($service:expr) => {
            $service
                .max_decoding_message_size(MAX_SMALL_REQUEST)
                .accept_compressed(CompressionEncoding::Gzip)
                .accept_compressed(CompressionEncoding::Zstd)
        };
    }
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(v1::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            // With these, grpcurl can print an error's details.
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    let valid = "the descriptors were compiled with the crate";
    let others = tonic::service::Routes::new(small!(HealthServer::new(Health { draining })))
        .add_service(small!(reflection().build_v1().expect(valid)))
        .add_service(small!(reflection().build_v1alpha().expect(valid)))
        .prepare();
    Routes { solver: BoxCloneSyncService::new(solver), others }
}
