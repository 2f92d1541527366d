//! Errors as the contract's statuses.

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::{Error, solver::Limit};

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid { field, .. } => {
                let details = ErrorDetails::with_bad_request_violation(field, &message);
                Self::with_error_details(Code::InvalidArgument, message, details)
            }
            Error::OutOfRange(_) => Self::out_of_range(message),
            Error::TooLarge { limit, .. } => {
                Self::resource_exhausted(format!("{message} ({})", flag(limit)))
            }
            Error::Stopped => Self::cancelled(message),
            Error::Internal(_) => Self::internal(message),
        }
    }
}

/// The flag of `gridsolve serve` that sets `limit`.
fn flag(limit: Limit) -> &'static str {
    match limit {
        Limit::CoverageCells => "--max-coverage-cells",
        Limit::Stations => "--max-stations",
        Limit::StonesCells => "--max-stones-cells",
        Limit::GameSteps => "--max-game-steps",
    }
}
