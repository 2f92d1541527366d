//! Errors as the contract's statuses.

use std::time::Duration;

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

#[cfg(feature = "server")]
use crate::grid::Shape;
use crate::{Error, solver::Limit};

const RETRY_MILLIS: u64 = 1000;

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
            Error::OverBudget(_) => Self::resource_exhausted(message),
            // The time to wait, as a `RetryInfo` and as gRPC's built-in retries read it.
            Error::Busy(_) => {
                let details =
                    ErrorDetails::with_retry_info(Some(Duration::from_millis(RETRY_MILLIS)));
                let mut status = Self::with_error_details(Code::Unavailable, message, details);
                status.metadata_mut().insert("grpc-retry-pushback-ms", RETRY_MILLIS.into());
                status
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
        Limit::MatrixPairs => {
            "--max-matrix-pairs; or keep only the nearest, or send fewer destinations"
        }
        Limit::AssignmentPairs => "--max-assignment-pairs; or use a smaller radius",
        Limit::GeoJsonBytes | Limit::ShapeSteps => "no flag lifts it; simplify the shapes",
        Limit::CutCorners => "no flag lifts it; use a window",
    }
}

/// The refusal of a `field` that gives a named grid the wrong shape. Its `ErrorInfo` has the right
/// one.
#[cfg(feature = "server")]
pub(super) fn wrong_shape(field: &str, message: String, shape: Shape) -> Status {
    let sides = [("rows", shape.rows()), ("cols", shape.cols())];
    let sides = sides.map(|(key, count)| (key.to_owned(), count.to_string()));
    let mut details = ErrorDetails::with_bad_request_violation(field, &message);
    details.set_error_info("WRONG_SHAPE", "gridsolve", sides);
    Status::with_error_details(Code::InvalidArgument, message, details)
}
