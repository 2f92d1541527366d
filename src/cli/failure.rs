//! Why a command failed, as a line of text and an exit code.

use std::{io, process::ExitCode};

use super::console;
use crate::{
    formats::{memory::TooLarge, picture::NoMemory, write::Clash},
    server::ServeError,
};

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
        let failure = Self::from(error);
        if failure.exit == Exit::Other { Exit::BadInput.because(failure.error) } else { failure }
    }

    /// Puts names for the items of a request's `list` in place of their indices, so that
    /// `stations[3].delay` becomes the delay of whatever station 3 is called.
    pub(super) fn naming(self, list: &str, name: impl Fn(usize) -> Option<String>) -> Self {
        let (message, opening) = (format!("{:#}", self.error), format!("{list}["));
        let mut pieces = message.split(&opening);
        let mut named = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let item = piece
                .split_once(']')
                .and_then(|(index, rest)| Some((name(index.parse().ok()?)?, rest)));
            named += &match item {
                Some((name, rest)) => {
                    match rest.strip_prefix('.').and_then(|rest| rest.split_once(' ')) {
                        Some((field @ ("delay" | "capacity" | "lat" | "lon"), rest)) => {
                            format!("the {field} of {name} {rest}")
                        }
                        Some((field, rest)) if !field.is_empty() => format!("{name} {rest}"),
                        _ => name + rest,
                    }
                }
                None => format!("{opening}{piece}"),
            };
        }
        if named == message { self } else { self.exit.because(anyhow::anyhow!(named)) }
    }

    pub(super) fn report(self) -> ExitCode {
        self.tell().into()
    }

    /// Says it on standard error, and gives its exit code.
    pub(super) fn tell(self) -> u8 {
        // Transport errors say the same thing at several depths.
        let mut causes: Vec<_> = self.error.chain().map(ToString::to_string).collect();
        causes.dedup_by(|inner, outer| outer.contains(inner.as_str()));
        causes.retain(|cause| cause != "transport error");
        console::tell(&causes.join(": "));
        self.exit as u8
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let exit = match &error {
            error if error.is::<TooLarge>() || error.is::<NoMemory>() => Exit::PastLimit,
            error if error.is::<Clash>() => Exit::BadInput,
            _ => Exit::Other,
        };
        exit.because(error)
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
