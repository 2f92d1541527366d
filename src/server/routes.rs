//! The gRPC services: the solver, health and reflection.

use futures_util::FutureExt;
use tonic::{codec::CompressionEncoding, service::Routes};
use tonic_health::{
    ServingStatus,
    server::{HealthReporter, health_reporter},
};

use super::{
    Settings,
    gate::Gate,
    solve::{SERVICE_NAME, SolverService, SolverServiceServer},
};
use crate::api::current;

/// Health and reflection requests hold a name and little else, and take no part of the budget.
const MAX_SMALL_REQUEST: usize = 4 << 10;
/// The server as a whole, and the solver by name.
const HEALTH_NAMES: [&str; 2] = ["", SERVICE_NAME];

pub(super) fn build(settings: &Settings, solver: impl SolverService) -> (Routes, Health) {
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
    let (reporter, health) = health_reporter();
    let routes = Routes::new(Gate(solver))
        .add_service(small!(health))
        .add_service(small!(reflection().build_v1().expect(valid)))
        .add_service(small!(reflection().build_v1alpha().expect(valid)))
        .prepare();

    let health = Health(reporter);
    let serving = tokio::task::unconstrained(health.set(ServingStatus::Serving));
    serving.now_or_never().expect("nothing else has the health service's lock yet");
    (routes, health)
}

/// What the health service says.
pub(super) struct Health(HealthReporter);

impl Health {
    pub(super) async fn set(&self, status: ServingStatus) {
        for name in HEALTH_NAMES {
            self.0.set_service_status(name, status).await;
        }
    }
}
