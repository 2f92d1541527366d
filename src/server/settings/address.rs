//! Where the server listens.

use std::{
    fmt,
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
    str::FromStr,
};

use crate::server::error::ServeError;

/// Where the server accepts calls, written `HOST:PORT` or `unix:PATH`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// A TCP port. Port 0 asks for any free one.
    Tcp(SocketAddr),
    /// A Unix socket, which the server creates and removes.
    Unix(PathBuf),
}

impl FromStr for Address {
    type Err = ServeError;

    fn from_str(text: &str) -> Result<Self, ServeError> {
        match text.strip_prefix("unix://").or_else(|| text.strip_prefix("unix:")) {
            Some("") => Err(ServeError::setting("expected a path after unix:")),
            Some(path) => Ok(Self::Unix(path.into())),
            None => parse_socket_address(text).map(Self::Tcp),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(f),
            Self::Unix(path) => write!(f, "unix:{}", path.display()),
        }
    }
}

/// Of a host name's addresses, takes the first in IPv4 if there is one.
pub(crate) fn parse_socket_address(text: &str) -> Result<SocketAddr, ServeError> {
    let addresses = text.to_socket_addrs().map_err(|cause| {
        ServeError::setting(format!("expected HOST:PORT, such as 127.0.0.1:50051 ({cause})"))
    })?;
    addresses
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| ServeError::setting("that host has no address"))
}

impl Address {
    /// Whether only this machine can reach it.
    pub(crate) fn is_local(&self) -> bool {
        match self {
            Self::Tcp(socket) => socket.ip().to_canonical().is_loopback(),
            Self::Unix(_) => true,
        }
    }
}
