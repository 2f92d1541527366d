//! Why some cells make no grid.

use crate::Error;

/// What is wrong with a grid's shape or cells.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the grid {0}")]
pub struct GridError(pub(crate) String);

impl GridError {
    /// The same fault, blamed on a field of a request.
    pub(crate) fn in_field(self, field: &str) -> Error {
        Error::invalid(field, format!("{field} {}", self.0))
    }
}

impl From<GridError> for Error {
    fn from(error: GridError) -> Self {
        error.in_field("grid")
    }
}
