//! The gRPC services: the solver, health and reflection.

use tokio_util::sync::CancellationToken;
use tonic::{codec::CompressionEncoding, service::Routes};
use tonic_health::pb::health_server::HealthServer;

use super::{
    gate::Gate,
    health::Health,
    settings::Settings,
    solve::{SolverService, SolverServiceServer},
};
use crate::api::current;

/// Health and reflection requests hold a name and little else, and take no part of the budget.
const MAX_SMALL_REQUEST: usize = 4 << 10;

pub(super) fn build(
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
            .register_encoded_file_descriptor_set(current::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let valid = "the descriptors were compiled with the crate";
    Routes::new(Gate(solver))
        .add_service(small!(HealthServer::new(Health { draining })))
        .add_service(small!(reflection().build_v1().expect(valid)))
        .add_service(small!(reflection().build_v1alpha().expect(valid)))
        .prepare()
}
