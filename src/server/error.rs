//! Why the server did not start.

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why the server did not start: a setting is wrong, a file cannot be used, or a socket cannot be
/// bound.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ServeError {
    message: String,
    #[source]
    cause: Option<Cause>,
}

impl ServeError {
    pub(super) fn new(message: impl Into<String>, cause: impl Into<Cause>) -> Self {
        Self { message: message.into(), cause: Some(cause.into()) }
    }

    pub(super) fn setting(message: impl Into<String>) -> Self {
        Self { message: message.into(), cause: None }
    }

    /// Whether a setting was refused for its value, and not for what using it met with.
    #[cfg(feature = "cli")]
    pub(crate) fn is_bad_setting(&self) -> bool {
        self.cause.is_none()
    }

    /// The message and its cause, on one line.
    pub(super) fn in_full(&self) -> String {
        match &self.cause {
            Some(cause) => format!("{self}: {cause}"),
            None => self.to_string(),
        }
    }
}
