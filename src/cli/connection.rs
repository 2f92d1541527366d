//! The way to a server: its address, TLS and keepalive.

use std::{
    fs,
    net::IpAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that has been silent for the first is pinged, and has the second to answer.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(10);
const KEEPALIVE_TIMEOUT: Duration = Duration::from_secs(15);
/// Room for several tiles in flight.
const STREAM_WINDOW: u32 = 8 << 20;

/// How to trust a server and be trusted by it.
#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(super) struct TlsFlags {
    /// Trust these authorities, in PEM, and not the system's
    #[arg(long, value_name = "FILE", env = "GRIDSOLVE_CA_CERT")]
    ca_cert: Option<PathBuf>,
    /// Show the server this certificate chain, in PEM
    #[arg(long, value_name = "FILE", env = "GRIDSOLVE_CLIENT_CERT", requires = "client_key")]
    client_cert: Option<PathBuf>,
    /// That certificate's private key, in PEM
    #[arg(long, value_name = "FILE", env = "GRIDSOLVE_CLIENT_KEY", requires = "client_cert")]
    client_key: Option<PathBuf>,
    /// The name on the server's certificate, if it is not the URL's host
    #[arg(long, value_name = "NAME", env = "GRIDSOLVE_SERVER_NAME")]
    server_name: Option<String>,
}

impl TlsFlags {
    /// The way to `server`, on which nothing has been sent yet.
    pub(super) fn endpoint(&self, server: &str) -> Result<Endpoint> {
        Ok(self
            .address(server)?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(KEEPALIVE_INTERVAL)
            .keep_alive_timeout(KEEPALIVE_TIMEOUT)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(STREAM_WINDOW))
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.ca_cert, &self.client_cert, &self.client_key]
            .into_iter()
            .filter_map(Option::as_deref)
    }

    /// A bare HOST:PORT takes TLS if any of these flags is given.
    fn address(&self, server: &str) -> Result<Endpoint> {
        let wants_tls =
            self.ca_cert.is_some() || self.client_cert.is_some() || self.server_name.is_some();
        let url = match server.split_once(':') {
            Some(("http" | "https" | "unix", _)) => server.to_owned(),
            _ if server.contains("://") => {
                bail!("--server must start with http://, https:// or unix:")
            }
            _ => format!("{}://{server}", if wants_tls { "https" } else { "http" }),
        };
        let is_secure = url.starts_with("https:");
        ensure!(is_secure || !wants_tls, "certificates need a --server that starts with https://");
        let endpoint = Endpoint::from_shared(url)
            .ok()
            .filter(|endpoint| endpoint.uri().host().is_some_and(|host| !host.is_empty()))
            .with_context(|| {
                format!("--server {server} is not a URL such as http://localhost:50051")
            })?;
        if is_secure {
            return endpoint.tls_config(self.config()?).context("cannot set up TLS");
        }
        Ok(endpoint)
    }

    fn config(&self) -> Result<ClientTlsConfig> {
        let mut tls = match &self.ca_cert {
            Some(path) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read(path)?)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        if let Some((cert, key)) = self.client_cert.as_ref().zip(self.client_key.as_ref()) {
            tls = tls.identity(Identity::from_pem(read(cert)?, read(key)?));
        }
        if let Some(name) = &self.server_name {
            tls = tls.domain_name(name);
        }
        Ok(tls.timeout(CONNECT_TIMEOUT))
    }
}

/// Reads a certificate, a key or a token.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Whether what is sent to `server` is encrypted, or stays on this machine.
pub(super) fn is_private(server: &str, endpoint: &Endpoint) -> bool {
    let host = endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']']);
    server.starts_with("unix:")
        || endpoint.uri().scheme_str() == Some("https")
        || host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
}
