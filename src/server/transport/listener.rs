//! TCP and Unix sockets behind one interface.

use std::{
    fmt, io,
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
    str::FromStr,
    time::Duration,
};

#[cfg(unix)]
use tokio::net::{UnixListener, UnixStream};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket, TcpStream},
};
use tracing::warn;

use crate::server::ServeError;

/// Connections that the kernel holds for us while we are busy.
const BACKLOG: u32 = 1024;
const ACCEPT_PAUSE: Duration = Duration::from_millis(200);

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

/// Any connection's bytes.
pub(super) trait Io: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Io for T {}

/// A bound socket. Dropping it removes a Unix socket's file.
pub(crate) struct Listener {
    socket: Socket,
    address: Address,
}

enum Socket {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(UnixListener),
}

impl Listener {
    pub(crate) async fn bind(address: &Address) -> io::Result<Self> {
        match address {
            Address::Tcp(address) => {
                let socket = match address {
                    SocketAddr::V4(_) => TcpSocket::new_v4()?,
                    SocketAddr::V6(_) => TcpSocket::new_v6()?,
                };
                socket.set_reuseaddr(cfg!(unix))?;
                socket.bind(*address)?;
                let listener = socket.listen(BACKLOG)?;
                let address = Address::Tcp(listener.local_addr()?);
                Ok(Self { socket: Socket::Tcp(listener), address })
            }
            #[cfg(unix)]
            Address::Unix(path) => {
                if is_abandoned_socket(path).await {
                    std::fs::remove_file(path)?;
                }
                let socket = Socket::Unix(UnixListener::bind(path)?);
                Ok(Self { socket, address: address.clone() })
            }
            #[cfg(not(unix))]
            Address::Unix(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    pub(crate) fn address(&self) -> &Address {
        &self.address
    }

    /// The next connection, and its peer if it has an address.
    pub(super) async fn accept(&self) -> io::Result<(Box<dyn Io>, Option<SocketAddr>)> {
        match &self.socket {
            Socket::Tcp(listener) => {
                let (stream, peer) = accept_tcp(listener).await?;
                Ok((Box::new(stream), Some(peer)))
            }
            #[cfg(unix)]
            Socket::Unix(listener) => Ok((Box::new(listener.accept().await?.0), None)),
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Address::Unix(path) = &self.address {
            std::fs::remove_file(path).ok();
        }
    }
}

/// Without `TCP_NODELAY`, a small reply can wait 40 ms for an acknowledgement.
async fn accept_tcp(listener: &TcpListener) -> io::Result<(TcpStream, SocketAddr)> {
    let (stream, peer) = listener.accept().await?;
    // This fails only on a connection that is already lost, as its first read will say.
    stream.set_nodelay(true).ok();
    Ok((stream, peer))
}

/// Whether `path` is a socket left behind by a process that was killed.
#[cfg(unix)]
async fn is_abandoned_socket(path: &std::path::Path) -> bool {
    use std::os::unix::fs::FileTypeExt;

    let refused = |error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
    path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket())
        && UnixStream::connect(path).await.is_err_and(refused)
}

/// Waits out a failure to accept, such as having no descriptors left.
pub(crate) async fn pause_after(error: io::Error) {
    if error.kind() != io::ErrorKind::ConnectionAborted {
        warn!("cannot accept a connection: {error}");
        tokio::time::sleep(ACCEPT_PAUSE).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_accepted_socket_sends_without_delay() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let _caller = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        assert!(accept_tcp(&listener).await.unwrap().0.nodelay().unwrap());
    }
}
