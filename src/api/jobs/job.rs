//! What the server asks of each method.

use tonic::Status;

use super::context::Context;
use crate::{Result, grid::Shape, solver::Control};

/// A checked request, which knows what it will cost before it runs. `check` and `run` block.
pub(crate) trait Job: Sized + Send + 'static {
    type Request: prost::Message + Default + 'static;
    type Output: Send + 'static;

    /// The cells that `check` may read, which in a sparse grid are far more than its bytes.
    fn cells_to_check(_: &Self::Request, _: &Context) -> u64 {
        0
    }
    /// Validates the request, in memory of the order of the request's own.
    fn check(request: Self::Request, context: &Context, control: &Control) -> Result<Self, Status>;
    /// The shape of the request's main grid.
    fn shape(&self) -> Shape;
    /// The cells that the answer covers.
    fn cells(&self) -> u64 {
        self.shape().cells() as u64
    }
    /// The most bytes that `run` allocates, its output included, and for a unary method the
    /// output's encoding too.
    fn memory(&self) -> u64;
    /// Whether the work is shorter than handing it to another thread.
    fn is_tiny(&self) -> bool;
    fn run(self, control: &Control) -> Result<Self::Output>;
}
