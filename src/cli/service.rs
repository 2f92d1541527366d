//! Calls the service: in this process, or at a server.

use std::{env, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tonic::{Code, Request, Response, Status, metadata::AsciiMetadataValue, transport::Channel};

use super::{
    Exit, Failure,
    connection::{self, TlsFlags, within},
    console::Progress,
    limits::LocalSettings,
};
use crate::{api::current::solver_service_client::SolverServiceClient, server};

/// The waits before each new try at a server that is busy.
const RETRY_DELAYS: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_millis(800), Duration::from_secs(3)];

pub(super) type Client = SolverServiceClient<Channel>;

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
    /// Give up after this long, such as 30s or 5m
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    tls: TlsFlags,
    #[command(flatten)]
    local: LocalSettings,
}

impl ServiceFlags {
    /// Connects, and gives `work` the service for as long as `--timeout` allows.
    pub(super) async fn with<T>(
        &self,
        work: impl AsyncFnOnce(Service) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let time = self.timeout.unwrap_or(Duration::MAX);
        within(time, async { work(self.connect().await?).await }).await
    }

    /// Makes one call of a `method` that does not stream, under a spinner.
    pub(super) async fn ask<M: Clone, R>(
        &self,
        message: &M,
        method: impl AsyncFn(&mut Client, Request<M>) -> Result<Response<R>, Status>,
    ) -> Result<R, Failure> {
        let _spinner = Progress::start();
        self.with(async |service| Ok(service.call(message, method).await?)).await
    }

    async fn connect(&self) -> Result<Service, Failure> {
        let (token, channel) = match &self.server {
            Some(server) => {
                (self.token().map_err(Failure::bad_input)?, self.tls.connect(server).await?)
            }
            None => {
                let channel = server::in_process(self.local.0.clone()).await;
                (None, channel.map_err(|error| Exit::BadInput.because(error))?)
            }
        };
        Ok(Service { client: Client::new(channel).max_decoding_message_size(usize::MAX), token })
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

pub(super) struct Service {
    client: Client,
    token: Option<AsciiMetadataValue>,
}

impl Service {
    /// Sends `message` by `method`, again if the server is busy.
    pub(super) async fn call<M: Clone, R>(
        &self,
        message: &M,
        method: impl AsyncFn(&mut Client, Request<M>) -> Result<Response<R>, Status>,
    ) -> Result<R, Status> {
        let mut delays = RETRY_DELAYS.into_iter();
        loop {
            let mut request = Request::new(message.clone());
            if let Some(token) = &self.token {
                request.metadata_mut().insert("authorization", token.clone());
            }
            match (method(&mut self.client.clone(), request).await, delays.next()) {
                (Err(status), Some(delay)) if status.code() == Code::Unavailable => {
                    tokio::time::sleep(delay).await
                }
                (answer, _) => return answer.map(Response::into_inner),
            }
        }
    }
}
