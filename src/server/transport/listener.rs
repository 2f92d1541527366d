//! TCP and Unix sockets behind one interface.

use std::{io, net::SocketAddr, time::Duration};

#[cfg(unix)]
use tokio::net::{UnixListener, UnixStream};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket, TcpStream},
};
use tracing::warn;

use crate::server::settings::Address;

/// Connections that the kernel holds for us while we are busy.
const BACKLOG: u32 = 1024;
const ACCEPT_PAUSE: Duration = Duration::from_millis(200);

pub(super) type Fault = Box<dyn std::error::Error + Send + Sync>;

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
pub(super) async fn pause_after(error: io::Error) {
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
