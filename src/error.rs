//! Why a problem has no answer.

use crate::solver::Limit;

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
