//! From sockets to tonic's routes.
//!
//! This takes the place of `tonic::transport::Server`, for one promise: a caller that stops
//! reading is dropped. hyper stops polling a response that is not read, and offers no way to reset
//! its stream. The stream and its buffered tiles would stay until the whole connection was closed,
//! and that would end the other calls on it.

mod connection;
mod exchange;
mod listener;
mod outbox;

pub(super) use connection::{Connections, STREAM_WINDOW};
pub(super) use exchange::exchange;
pub use listener::Address;
pub(super) use listener::{Listener, parse_socket_address, pause_after};
pub(super) use outbox::{Outbox, Queued};
