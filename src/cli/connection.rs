//! Reaching the service: in this process, or at a server.

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, anyhow, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use tonic::{
    Code, Request, Response, Status,
    metadata::AsciiMetadataValue,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity},
};

use super::{Exit, Failure};
use crate::{
    api::v1::solver_service_client::SolverServiceClient,
    server::{self, Settings},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The waits before each new try at a server that is busy.
const RETRY_DELAYS: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_millis(800), Duration::from_secs(3)];
/// Room for several tiles in flight.
const STREAM_WINDOW: u32 = 8 << 20;

pub(super) type Client = SolverServiceClient<Channel>;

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
    #[arg(long, value_name = "NAME")]
    server_name: Option<String>,
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

impl TlsFlags {
    fn endpoint(&self, server: &str) -> anyhow::Result<Endpoint> {
        let wants_tls =
            self.ca_cert.is_some() || self.client_cert.is_some() || self.server_name.is_some();
        let url = match server.split_once(':') {
            Some(("http" | "https" | "unix", _)) => server.to_owned(),
            _ if server.contains("://") => {
                anyhow::bail!("--server must start with http://, https:// or unix:")
            }
            _ => format!("{}://{server}", if wants_tls { "https" } else { "http" }),
        };
        let endpoint = Endpoint::from_shared(url.clone())
            .ok()
            .filter(|endpoint| endpoint.uri().host().is_some_and(|host| !host.is_empty()));
        let endpoint = endpoint.with_context(|| {
            format!("--server {server} is not a URL such as http://localhost:50051")
        })?;
        if !url.starts_with("https:") {
            ensure!(!wants_tls, "certificates need a --server that starts with https://");
            return Ok(endpoint);
        }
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
        endpoint.tls_config(tls.timeout(CONNECT_TIMEOUT)).context("cannot set up TLS")
    }

    pub(super) async fn connect(&self, server: &str) -> Result<Channel, Failure> {
        let endpoint = self
            .endpoint(server)
            .map_err(Failure::bad_input)?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(Duration::from_secs(30))
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(STREAM_WINDOW);
        let channel = endpoint.connect().await.with_context(|| format!("cannot reach {server}"));
        channel.map_err(|error| Exit::Unreachable.because(error))
    }
}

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
    fn token(&self) -> anyhow::Result<Option<AsciiMetadataValue>> {
        let text = match &self.token_file {
            Some(path) => String::from_utf8_lossy(&read(path)?).into_owned(),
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

    /// Connects, and gives `work` the service for as long as `--timeout` allows.
    pub(super) async fn with<T>(
        &self,
        work: impl AsyncFnOnce(Service) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let session = async {
            let (token, channel) = match &self.server {
                Some(server) => {
                    (self.token().map_err(Failure::bad_input)?, self.tls.connect(server).await?)
                }
                None => (
                    None,
                    server::in_process(self.local.0.clone())
                        .await
                        .map_err(|error| Exit::BadInput.because(error))?,
                ),
            };
            let client = Client::new(channel).max_decoding_message_size(usize::MAX);
            work(Service { client, token }).await
        };
        within(self.timeout.unwrap_or(Duration::MAX), session).await
    }
}

/// Drops `work` when its time is up, which cancels its call.
pub(super) async fn within<T>(
    time: Duration,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let late = |_| {
        Exit::Unreachable.because(anyhow!("no answer within {}", humantime::format_duration(time)))
    };
    tokio::time::timeout(time, work).await.map_err(late)?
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

/// The settings of the service in this process. Its refusals name flags of `serve`, so those are
/// flags here too.
struct LocalSettings(Settings);

impl LocalSettings {
    const FLAGS: [&str; 5] = [
        "max_coverage_cells",
        "max_stations",
        "max_stones_cells",
        "max_game_steps",
        "memory_budget",
    ];
}

impl Args for LocalSettings {
    fn augment_args(command: Command) -> Command {
        let serve = Settings::augment_args(Command::new("serve"));
        let flags =
            serve.get_arguments().filter(|flag| Self::FLAGS.contains(&flag.get_id().as_str()));
        command.args(flags.map(|flag| {
            flag.clone()
                .help_heading("Limits, without --server")
                .hide_short_help(true)
                .display_order(usize::MAX)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for LocalSettings {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let largest = u32::MAX.into();
        let mut local = Self(Settings {
            max_request_size: largest,
            max_response_size: largest,
            ..Settings::default()
        });
        local.update_from_arg_matches(matches).map(|()| local)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let [coverage, stations, stones, game, memory] =
            Self::FLAGS.map(|flag| matches.get_one::<u64>(flag).copied());
        let settings = &mut self.0;
        settings.max_coverage_cells = coverage.unwrap_or(settings.max_coverage_cells);
        settings.max_stations = stations.unwrap_or(settings.max_stations);
        settings.max_stones_cells = stones.unwrap_or(settings.max_stones_cells);
        settings.max_game_steps = game.unwrap_or(settings.max_game_steps);
        settings.memory_budget = memory.or(settings.memory_budget);
        Ok(())
    }
}
