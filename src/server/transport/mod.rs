//! From sockets to the service.
//!
//! This takes the place of `tonic::transport::Server`, for one promise: a caller that stops
//! reading is dropped. hyper stops polling a response that is not read, and offers no way to reset
//! its stream. The stream and its buffered tiles would stay until the whole connection was closed,
//! and that would end the other calls on it. Over HTTP/1 a connection has one call, so hyper serves.

mod connection;
mod http1;
mod http2;
mod listener;
pub(super) mod scrape;

pub(super) use connection::Connections;
pub(super) use listener::Listener;
