//! Calls the service: in this process, or at a server.

mod call;
mod refusal;
mod retries;
mod stream;

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, builder::BoolishValueParser};
use tonic::{
    Request, Response, Status, Streaming, metadata::AsciiMetadataValue, transport::Channel,
};

pub(super) use call::{Client, Service};
pub(super) use stream::{CoverageStream, Piece, Totals};

use super::{
    connection::{self, TlsFlags},
    console::Progress,
    failure::{Exit, Failure},
    input::named_grid,
    limits::LocalSettings,
};
use crate::{
    api::v1::{self, compute_coverage_response::Event},
    formats::quoted,
    server,
};
use retries::Retries;

/// Where a problem is solved.
#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(super) struct ServiceFlags {
    /// Call this server (http://, https:// or unix:PATH) instead of solving in this process
    #[arg(long, value_name = "URL", env = "GRIDSOLVE_SERVER")]
    server: Option<String>,
    /// Send the first token in this file [default: the token in GRIDSOLVE_TOKEN, if any]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Send the token to another machine even without TLS
    #[arg(long, env = "GRIDSOLVE_ALLOW_PLAINTEXT_TOKENS", value_parser = BoolishValueParser::new())]
    allow_plaintext_tokens: bool,
    /// Give up after this long, such as 30s or 5m, with reading and writing counted in
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub(super) timeout: Option<Duration>,
    #[command(flatten)]
    tls: TlsFlags,
    #[command(flatten)]
    local: LocalSettings,
}

impl ServiceFlags {
    pub(super) fn is_remote(&self) -> bool {
        self.server.is_some()
    }

    /// The name of the server's grid that `path` stands for, if it does.
    pub(super) fn served<'a>(&self, path: &'a Path) -> Option<&'a str> {
        named_grid(path).filter(|_| self.is_remote())
    }

    /// The files that a call reads.
    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        self.tls.files().chain(self.token_file.as_deref())
    }

    /// Makes a call of a `method` that does not stream, under a spinner.
    pub(super) async fn call<M: Clone, R>(
        &self,
        message: &M,
        method: impl AsyncFn(&mut Client, Request<M>) -> Result<Response<R>, Status>,
    ) -> Result<R, Failure> {
        let _spinner = Progress::start();
        self.open().await?.call(|| message.clone(), method, &mut Retries::default()).await
    }

    /// The grids that the server holds, by name.
    pub(super) async fn catalog(&self) -> Result<Vec<v1::NamedGrid>, Failure> {
        let list = async |client: &mut Client, request| {
            let answer: Response<Streaming<_>> = client.compute_coverage(request).await?;
            let ((headers, mut stream, more), mut grids) = (answer.into_parts(), Vec::new());
            while let Some(v1::ComputeCoverageResponse { event }) = stream.message().await? {
                if let Some(Event::Catalog(catalog)) = event {
                    grids.extend(catalog.grids);
                }
            }
            Ok(Response::from_parts(headers, grids, more))
        };
        self.call(&v1::ComputeCoverageRequest { list_grids: true, ..Default::default() }, list)
            .await
    }

    /// The server's grid of this `name`.
    pub(super) async fn grid(&self, name: &str) -> Result<v1::NamedGrid, Failure> {
        let found = self.catalog().await?.into_iter().find(|grid| grid.name == name);
        let unknown = || {
            anyhow!("the server has no grid {}; `gridsolve grids` lists those it has", quoted(name))
        };
        found.ok_or_else(|| Exit::BadInput.because(unknown()))
    }

    pub(super) async fn open(&self) -> Result<Service, Failure> {
        let (token, channel) = match &self.server {
            Some(server) => self.remote(server).map_err(Failure::bad_input)?,
            None => {
                let channel = server::in_process(self.local.0.clone()).await;
                (None, channel.map_err(|error| Exit::BadInput.because(error))?)
            }
        };
        let client = Client::new(channel).max_decoding_message_size(usize::MAX);
        Ok(Service { client, token, address: self.server.clone() })
    }

    fn remote(&self, server: &str) -> Result<(Option<AsciiMetadataValue>, Channel)> {
        let (token, endpoint) = (self.token()?, self.tls.endpoint(server)?);
        ensure!(
            token.is_none()
                || self.allow_plaintext_tokens
                || connection::is_private(server, &endpoint),
            "the token would travel to {server} unencrypted; use https://, or on a network that you \
             trust, --allow-plaintext-tokens"
        );
        Ok((token, endpoint.connect_lazy()))
    }

    /// The value of the `authorization` header, if there is a token.
    fn token(&self) -> Result<Option<AsciiMetadataValue>> {
        let text = match &self.token_file {
            Some(path) => String::from_utf8_lossy(&connection::read(path)?).into_owned(),
            None => env::var("GRIDSOLVE_TOKEN").unwrap_or_default(),
        };
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let Some(token) = lines.find(|line| !line.is_empty() && !line.starts_with('#')) else {
            ensure!(self.token_file.is_none(), "--token-file holds no token");
            return Ok(None);
        };
        let mut value: AsciiMetadataValue =
            format!("Bearer {token}").parse().context("the token is not plain text")?;
        value.set_sensitive(true);
        Ok(Some(value))
    }
}

/// A grid that the server has.
pub(super) fn named(name: &str) -> v1::Grid {
    v1::Grid { name: name.into(), ..Default::default() }
}
