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
            Error::TooLarge { limit, asked, .. } => {
                Self::resource_exhausted(format!("{message} ({})", remedy(limit, asked)))
            }
            Error::Stopped => Self::cancelled(message),
            Error::Internal(_) => Self::internal(message),
        }
    }
}

/// The flag of `gridsolve serve` that would let `asked` pass `limit`, if there is one.
fn remedy(limit: Limit, asked: u64) -> &'static str {
    match limit {
        Limit::CoverageCells => "--max-coverage-cells",
        Limit::Stations => "--max-stations",
        Limit::StonesCells if asked > 1 << 28 => "no flag lifts it past 2^28",
        Limit::StonesCells => "--max-stones-cells",
        Limit::GameSteps => "--max-game-steps",
        Limit::SitingMemory => {
            "half of --memory-budget; or use fewer candidates, a wider spacing or a smaller radius"
        }
        Limit::Destinations | Limit::Candidates | Limit::Zones => "--max-places",
        Limit::BatchCells => "--max-batch-cells",
    }
}
