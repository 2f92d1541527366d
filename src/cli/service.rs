//! Calls the service: in this process, or at a server.

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use tonic::{Code, Request, Response, Status, metadata::AsciiMetadataValue, transport::Channel};

use super::{
    connection::{self, TlsFlags, within},
    console::Progress,
    failure::{Exit, Failure},
    input::named_grid,
    limits::LocalSettings,
};
use crate::{
    api::{
        status::right_shape,
        v1::{self, solver_service_client::SolverServiceClient},
    },
    grid::Shape,
    server,
};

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
    pub(super) fn is_remote(&self) -> bool {
        self.server.is_some()
    }

    /// The name of the server's grid that `path` stands for, if it does.
    pub(super) fn served<'a>(&self, path: &'a Path) -> Option<&'a str> {
        named_grid(path).filter(|_| self.is_remote())
    }

    /// Connects, and gives `work` the service for as long as `--timeout` allows.
    pub(super) async fn with<T>(
        &self,
        work: impl AsyncFnOnce(Service) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let time = self.timeout.unwrap_or(Duration::MAX);
        within(time, async { work(self.connect().await?).await }).await
    }

    /// Makes one call of a `method` that does not stream, under a spinner. See [`Service::call`].
    pub(super) async fn ask<M: Clone, R>(
        &self,
        message: &M,
        is_new: bool,
        method: impl AsyncFn(&mut Client, Request<M>) -> Result<Response<R>, Status>,
    ) -> Result<R, Failure> {
        let _spinner = Progress::start();
        self.with(async |service| service.call(message, is_new, method).await).await
    }

    /// The shape of a grid that the server has. No method gives it, but the refusal of a wrong one
    /// does, before any work.
    pub(super) async fn shape_of(&self, name: &str) -> Result<Shape, Failure> {
        let points = Some(v1::Grid { rows: -1, ..named(name) });
        let probe = async |client: &mut Client, request| {
            let Err(refusal) = client.play_grid_game(request).await else {
                return Err(Status::internal("the server took a grid of -1 rows"));
            };
            match right_shape(&refusal) {
                Some(shape) => {
                    Ok(Response::from_parts(refusal.metadata().clone(), shape, Default::default()))
                }
                None => Err(refusal),
            }
        };
        let answer = self.ask(&v1::PlayGridGameRequest { points }, true, probe).await;
        // The user knows nothing of the probe's field.
        answer.map_err(|Failure { exit, error }| match error.to_string().strip_prefix("points ") {
            Some(fault) => exit.because(anyhow!("the command {fault}")),
            None => Failure { exit, error },
        })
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

/// A grid that the server has.
pub(super) fn named(name: &str) -> v1::Grid {
    v1::Grid { name: name.into(), ..Default::default() }
}

pub(super) struct Service {
    client: Client,
    token: Option<AsciiMetadataValue>,
}

impl Service {
    /// Sends `message` by `method`, again if the server is busy. One that `is_new` has fields that
    /// a server of release 0.1 would ignore, so such a server's answer is not taken.
    pub(super) async fn call<M: Clone, R>(
        &self,
        message: &M,
        is_new: bool,
        method: impl AsyncFn(&mut Client, Request<M>) -> Result<Response<R>, Status>,
    ) -> Result<R, Failure> {
        let answer = self.send(message, method).await;
        let headers = match &answer {
            Ok(response) => Some(response.metadata()),
            // Without the fields that it ignores, the request may look wrong to it.
            Err(status) => (status.code() == Code::InvalidArgument).then(|| status.metadata()),
        };
        if is_new && headers.is_some_and(|headers| !headers.contains_key("gridsolve-version")) {
            let error = anyhow!("the server is gridsolve 0.1, which would ignore these options");
            return Err(Exit::Unreachable.because(error));
        }
        Ok(answer?.into_inner())
    }

    async fn send<M: Clone, R>(
        &self,
        message: &M,
        method: impl AsyncFn(&mut Client, Request<M>) -> Result<Response<R>, Status>,
    ) -> Result<Response<R>, Status> {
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
                (answer, _) => return answer,
            }
        }
    }
}
