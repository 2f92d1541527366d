//! Which calls run now, which wait and which are turned away.

mod budget;
mod lanes;
mod queue;

use std::time::Duration;

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

pub(super) use budget::{Budget, Reservation};
pub(super) use lanes::{Lane, Lanes};
pub(super) use queue::Queue;

const RETRY_DELAY: Duration = Duration::from_secs(1);

/// UNAVAILABLE, with a `RetryInfo`.
pub(super) fn try_again(message: impl Into<String>) -> Status {
    let details = ErrorDetails::with_retry_info(Some(RETRY_DELAY));
    Status::with_error_details(Code::Unavailable, message, details)
}
