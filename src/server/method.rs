//! The methods that the server has.

/// A fixed set, so that no caller's text reaches a log line or a metric's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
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

    pub(super) fn from_path(path: &str) -> Self {
        let name = path.strip_prefix('/');
        Self::KNOWN.into_iter().find(|method| name == Some(method.name())).unwrap_or(Self::Other)
    }

    /// The full name, as gRFC A66 wants it.
    pub(super) fn name(self) -> &'static str {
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

    pub(super) fn solves(self) -> bool {
        matches!(self, Self::SpreadStones | Self::ComputeCoverage | Self::PlayGridGame)
    }

    pub(super) fn is_health(self) -> bool {
        matches!(self, Self::HealthCheck | Self::HealthWatch)
    }
}
