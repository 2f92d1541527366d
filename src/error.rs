//! Why a problem has no answer.

use std::fmt;

/// The result of checking or solving a problem.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a problem has no answer. The service turns each variant into one gRPC status.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is malformed or has no solution.
    #[error("{message}")]
    Invalid {
        /// The request's field at fault, as the contract spells it.
        field: String,
        /// What is wrong, in enough detail to mend it.
        message: String,
    },
    /// A total or a result does not fit its type.
    #[error("{0}")]
    OutOfRange(String),
    /// The request is past one of its [`Limits`](crate::solver::Limits).
    #[error("{asked} {limit} is past the limit of {allowed}")]
    TooLarge {
        /// Which limit.
        limit: Limit,
        /// The size asked for, saturated.
        asked: u64,
        /// The most that is allowed.
        allowed: u64,
    },
    /// The call needs more memory than a server's budget allows any call.
    #[error("{0}")]
    OverBudget(String),
    /// A server has too little memory or time free now. The call may be tried again.
    #[error("{0}")]
    Busy(String),
    /// [`Control::stop`](crate::solver::Control::stop) was called.
    #[error("the work was stopped")]
    Stopped,
    /// A solver's check of its own answer failed. This is a bug in gridsolve.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn invalid(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Invalid { field: field.into(), message: message.into() }
    }
}

/// One of the [`Limits`](crate::solver::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// `coverage_cells`.
    CoverageCells,
    /// `stations`.
    Stations,
    /// `stones_cells`.
    StonesCells,
    /// `game_steps`.
    GameSteps,
    /// `siting_memory`.
    SitingMemory,
    /// `places`, for the destinations.
    Destinations,
    /// `places`, for siting's candidates.
    Candidates,
    /// `places`, for the zones.
    Zones,
    /// `batch_cells`.
    BatchCells,
    /// `matrix_pairs`.
    MatrixPairs,
    /// `assignment_pairs`.
    AssignmentPairs,
    /// The size of a request's GeoJSON. This limit and the next two are fixed.
    GeoJsonBytes,
    /// The work of finding the cells of a request's shapes.
    ShapeSteps,
    /// The size of an outline that must be cut at the antimeridian or a pole.
    CutCorners,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CoverageCells => "cells of coverage",
            Self::Stations => "numbered stations",
            Self::StonesCells => "cells of stones",
            Self::GameSteps => "steps of game search",
            Self::SitingMemory => "bytes of cover sets for siting",
            Self::Destinations => "destinations",
            Self::Candidates => "candidates",
            Self::Zones => "zones",
            Self::BatchCells => "cells in a batch of stones",
            Self::MatrixPairs => "pairs in a matrix",
            Self::AssignmentPairs => "pairs of a station and a cell in an assignment",
            Self::GeoJsonBytes => "bytes of GeoJSON",
            Self::ShapeSteps => "steps along the edges of shapes",
            Self::CutCorners => "corners of an outline to cut at the antimeridian or a pole",
        })
    }
}
