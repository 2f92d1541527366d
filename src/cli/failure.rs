//! Why a command failed, as a line of text and an exit code.

use std::{error::Error, io, process::ExitCode};

use tonic::{Code, Status};

use super::console;
use crate::{formats::memory::TooLarge, server::ServeError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Other = 1,
    /// As for the flags that `clap` refuses.
    BadInput = 2,
    Unreachable = 3,
    PastLimit = 4,
}

impl Exit {
    pub(super) fn because(self, error: impl Into<anyhow::Error>) -> Failure {
        Failure { exit: self, error: error.into() }
    }
}

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) exit: Exit,
    pub(super) error: anyhow::Error,
}

impl Failure {
    pub(super) fn bad_input(error: anyhow::Error) -> Self {
        if error.is::<TooLarge>() { Exit::PastLimit } else { Exit::BadInput }.because(error)
    }

    pub(super) fn report(self) -> ExitCode {
        // Transport errors say the same thing at several depths.
        let mut causes: Vec<_> = self.error.chain().map(ToString::to_string).collect();
        causes.dedup_by(|inner, outer| outer.contains(inner.as_str()));
        causes.retain(|cause| cause != "transport error");
        console::tell(&causes.join(": "));
        ExitCode::from(self.exit as u8)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Exit::Other.because(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Exit::Other.because(error)
    }
}

impl From<ServeError> for Failure {
    fn from(error: ServeError) -> Self {
        if error.is_bad_setting() { Exit::BadInput } else { Exit::Other }.because(error)
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        // A status with a source was made on this side, from a broken connection.
        if let Some(cause) = std::iter::successors(status.source(), |&cause| cause.source()).last()
        {
            return Exit::Unreachable
                .because(anyhow::anyhow!("the connection to the server failed: {cause}"));
        }
        let (exit, lead) = match status.code() {
            Code::InvalidArgument | Code::OutOfRange => (Exit::BadInput, ""),
            Code::ResourceExhausted => (Exit::PastLimit, ""),
            Code::Unauthenticated | Code::PermissionDenied => {
                (Exit::Unreachable, "the server refused the caller (see --token-file): ")
            }
            Code::Unavailable => (Exit::Unreachable, "the server is unavailable: "),
            Code::DeadlineExceeded | Code::Cancelled => {
                (Exit::Unreachable, "the call was cut short: ")
            }
            Code::Unimplemented => (Exit::Unreachable, "the server is not gridsolve: "),
            _ => (Exit::Other, "the call failed: "),
        };
        let message = if status.message().is_empty() {
            status.code().description()
        } else {
            status.message()
        };
        exit.because(anyhow::anyhow!("{lead}{message}"))
    }
}
