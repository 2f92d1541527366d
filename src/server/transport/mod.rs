//! From sockets to HTTP/2 streams.

mod connection;
mod listener;

pub(super) use connection::{Connections, STREAM_WINDOW};
pub use listener::Address;
pub(super) use listener::{Listener, parse_socket_address, pause_after};
