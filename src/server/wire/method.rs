//! The methods that the server has.

use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, MethodDescriptor};
use tonic::Status;

use crate::api::v1::FILE_DESCRIPTOR_SET;

/// The contract's methods, in the order of [`Method`].
pub(super) static CONTRACT: LazyLock<Vec<MethodDescriptor>> = LazyLock::new(|| {
    let pool = DescriptorPool::decode(FILE_DESCRIPTOR_SET);
    let pool = pool.expect("the descriptors were compiled with the crate");
    let methods: Vec<_> = pool.services().flat_map(|it| it.methods().collect::<Vec<_>>()).collect();
    let find = |known: Method| methods.iter().find(|it| known.name().ends_with(it.name())).cloned();
    Method::KNOWN.into_iter().map_while(find).collect()
});

/// A fixed set, so that no caller's text reaches a log line or a metric's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    SpreadStones,
    ComputeCoverage,
    PlayGridGame,
    HealthCheck,
    HealthWatch,
    Reflection,
    ReflectionAlpha,
    /// Any that the server lacks.
    Other,
}

impl Method {
    const KNOWN: [Self; 7] = [
        Self::SpreadStones,
        Self::ComputeCoverage,
        Self::PlayGridGame,
        Self::HealthCheck,
        Self::HealthWatch,
        Self::Reflection,
        Self::ReflectionAlpha,
    ];

    pub(crate) fn from_path(path: &str) -> Self {
        let name = path.strip_prefix('/');
        Self::KNOWN.into_iter().find(|method| name == Some(method.name())).unwrap_or(Self::Other)
    }

    /// The full name, as gRFC A66 wants it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::SpreadStones => "gridsolve.v1.SolverService/SpreadStones",
            Self::ComputeCoverage => "gridsolve.v1.SolverService/ComputeCoverage",
            Self::PlayGridGame => "gridsolve.v1.SolverService/PlayGridGame",
            Self::HealthCheck => "grpc.health.v1.Health/Check",
            Self::HealthWatch => "grpc.health.v1.Health/Watch",
            Self::Reflection => "grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
            Self::ReflectionAlpha => {
                "grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
            }
            Self::Other => "other",
        }
    }

    pub(crate) fn descriptor(self) -> Result<&'static MethodDescriptor, Status> {
        CONTRACT
            .get(self as usize)
            .ok_or_else(|| Status::internal("the contract lacks this method"))
    }

    pub(crate) fn solves(self) -> bool {
        matches!(self, Self::SpreadStones | Self::ComputeCoverage | Self::PlayGridGame)
    }

    pub(crate) fn is_health(self) -> bool {
        matches!(self, Self::HealthCheck | Self::HealthWatch)
    }
}
