//! The contract in Rust: generated stubs, and the translation between its messages and the solvers.
//!
//! ```no_run
//! use gridsolve::api::v1::{PlayGridGameRequest, solver_service_client::SolverServiceClient};
//! use gridsolve::grid::Grid;
//!
//! # async fn call() -> Result<(), Box<dyn std::error::Error>> {
//! let mut client = SolverServiceClient::connect("http://127.0.0.1:50051").await?;
//! let points = Grid::new(2, 3, vec![2_u8, 5, 4, 1, 5, 1])?;
//! let reply = client.play_grid_game(PlayGridGameRequest { points: Some(points.into()) }).await?;
//! assert_eq!(reply.into_inner().second_robot_points, Some(4));
//! # Ok(())
//! # }
//! ```

mod buffers;
mod coverage;
mod game;
mod grid;
mod status;
mod stones;
mod tiles;

pub(crate) use coverage::CoverageJob;
pub(crate) use game::GameJob;
pub(crate) use stones::StonesJob;
pub(crate) use tiles::{Band, Bands};

use crate::{
    Result,
    grid::Shape,
    solver::{Control, Limits},
};

/// The messages and stubs generated from `proto/gridsolve/v1`.
#[allow(missing_docs, clippy::all)]
pub mod v1 {
    tonic::include_proto!("gridsolve.v1");

    /// The contract as an encoded `FileDescriptorSet`, with its comments.
    pub const FILE_DESCRIPTOR_SET: &[u8] = tonic::include_file_descriptor_set!("descriptors");
}

/// A checked request, which knows what it will cost before it runs. `check` and `run` block.
pub(crate) trait Job: Sized + Send + 'static {
    type Request: prost::Message + Default + 'static;
    type Output: Send + 'static;

    /// Validates the request, in memory of the order of the request's own.
    fn check(request: Self::Request, limits: Limits, control: &Control) -> Result<Self>;
    /// The shape of the request's main grid.
    fn shape(&self) -> Shape;
    /// The cells that the answer covers.
    fn cells(&self) -> u64 {
        self.shape().cells() as u64
    }
    /// The most bytes that `run` allocates, its output included.
    fn memory(&self) -> u64;
    /// Whether the work is shorter than handing it to another thread.
    fn is_tiny(&self) -> bool;
    fn run(self, control: &Control) -> Result<Self::Output>;
}
