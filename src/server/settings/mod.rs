//! The server's settings: each is a flag of `serve` and a `GRIDSOLVE_` environment variable.

mod address;
mod check;

use std::{net::SocketAddr, num::NonZeroUsize, path::PathBuf, thread, time::Duration};

use bytesize::ByteSize;
use clap::{Args, Command, FromArgMatches, ValueEnum, builder::BoolishValueParser};
use humantime::parse_duration;
use tracing::level_filters::LevelFilter;

pub use self::address::Address;
use self::address::parse_socket_address;
use super::error::ServeError;
use crate::{machine::memory_allowed, solver::Limits};

/// Longer than any process runs, yet safe to add to an instant.
pub(crate) const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

pub(crate) const MIN_MEMORY_BUDGET: u64 = 1 << 20;
/// How the server listens, what it refuses and what it reports. Sizes are in bytes.
///
/// Start from [`Settings::default`], which ignores the environment.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
#[allow(rustdoc::broken_intra_doc_links, reason = "the comments are help text, with its brackets")]
pub struct Settings {
    /// Where to accept calls: HOST:PORT or unix:PATH. Repeat it, or use commas, for several
    #[arg(long, env = "GRIDSOLVE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051")]
    #[arg(value_delimiter = ',')]
    pub listen: Vec<Address>,

    /// Threads for large problems [default: one for each core]
    #[arg(long, env = "GRIDSOLVE_THREADS", value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Compress replies for callers that accept zstd or gzip, which pays only on slow networks
    #[arg(long, env = "GRIDSOLVE_COMPRESS_REPLIES", value_parser = BoolishValueParser::new())]
    pub compress_replies: bool,

    /// The largest request, after decompression too
    #[arg(long, env = "GRIDSOLVE_MAX_REQUEST_SIZE", value_name = "SIZE", default_value = "512MiB")]
    #[arg(value_parser = parse_size, help_heading = "Limits")]
    pub max_request_size: u64,

    /// The largest request in JSON
    #[arg(long, env = "GRIDSOLVE_MAX_JSON_SIZE", value_name = "SIZE", default_value = "64MiB")]
    #[arg(value_parser = parse_size, help_heading = "Limits")]
    pub max_json_size: u64,

    /// The largest response of a call that does not stream
    #[arg(long, env = "GRIDSOLVE_MAX_RESPONSE_SIZE", value_name = "SIZE")]
    #[arg(default_value = "512MiB", value_parser = parse_size, help_heading = "Limits")]
    pub max_response_size: u64,

    /// The most cells in a coverage window, or in a city that takes a search
    #[arg(long, env = "GRIDSOLVE_MAX_COVERAGE_CELLS", value_name = "N")]
    #[arg(default_value_t = Limits::default().coverage_cells)]
    #[arg(value_parser = parse_count, help_heading = "Limits")]
    pub max_coverage_cells: u64,

    /// The most stations, where they must be numbered
    #[arg(long, env = "GRIDSOLVE_MAX_STATIONS", value_name = "N")]
    #[arg(default_value_t = Limits::default().stations)]
    #[arg(value_parser = parse_count, help_heading = "Limits")]
    pub max_stations: u64,

    /// The most destinations, the most candidates for siting, and the most zones in a window
    #[arg(long, env = "GRIDSOLVE_MAX_PLACES", value_name = "N")]
    #[arg(default_value_t = Limits::default().places)]
    #[arg(value_parser = parse_count, help_heading = "Limits")]
    pub max_places: u64,

    /// The most steps in siting's search, which then answers with its best sites and their bound
    #[arg(long, env = "GRIDSOLVE_MAX_SITING_STEPS", value_name = "N")]
    #[arg(default_value_t = Limits::default().siting_steps)]
    #[arg(value_parser = parse_count, help_heading = "Limits")]
    pub max_siting_steps: u64,

    /// The most cells in a grid of stones
    #[arg(long, env = "GRIDSOLVE_MAX_STONES_CELLS", value_name = "N")]
    #[arg(default_value_t = Limits::default().stones_cells)]
    #[arg(value_parser = parse_count, help_heading = "Limits")]
    pub max_stones_cells: u64,

    /// The most work in a batch of stones: its pairs times the cells of one pair
    #[arg(long, env = "GRIDSOLVE_MAX_BATCH_CELLS", value_name = "N")]
    #[arg(default_value_t = Limits::default().batch_cells)]
    #[arg(value_parser = parse_count, help_heading = "Limits")]
    pub max_batch_cells: u64,

    /// The most pairs of a station and a destination that a matrix keeps
    #[arg(long, env = "GRIDSOLVE_MAX_MATRIX_PAIRS", value_name = "N")]
    #[arg(default_value_t = Limits::default().matrix_pairs)]
    #[arg(value_parser = parse_count, help_heading = "Limits")]
    pub max_matrix_pairs: u64,

    /// The most pairs of a station and a cell with weight within an assignment's radius
    #[arg(long, env = "GRIDSOLVE_MAX_ASSIGNMENT_PAIRS", value_name = "N")]
    #[arg(default_value_t = Limits::default().assignment_pairs)]
    #[arg(value_parser = parse_count, help_heading = "Limits")]
    pub max_assignment_pairs: u64,

    /// The most steps in the game's search
    #[arg(long, env = "GRIDSOLVE_MAX_GAME_STEPS", value_name = "N")]
    #[arg(default_value_t = Limits::default().game_steps)]
    #[arg(value_parser = parse_count, help_heading = "Limits")]
    pub max_game_steps: u64,

    /// The longest call, whatever its own deadline
    #[arg(long, env = "GRIDSOLVE_MAX_CALL_TIME", value_name = "TIME", default_value = "15m")]
    #[arg(value_parser = parse_duration, help_heading = "Limits")]
    pub max_call_time: Duration,

    /// Memory for all calls together [default: half of what the machine or its cgroup allows]
    #[arg(long, env = "GRIDSOLVE_MEMORY_BUDGET", value_name = "SIZE")]
    #[arg(value_parser = parse_size, help_heading = "Admission")]
    pub memory_budget: Option<u64>,

    /// The most calls that may wait for memory or a thread
    #[arg(long, env = "GRIDSOLVE_MAX_QUEUED_CALLS", value_name = "N", default_value = "1024")]
    #[arg(help_heading = "Admission")]
    pub max_queued_calls: usize,

    /// How long a call may wait to start, or to go on as a long one, before it gets UNAVAILABLE
    #[arg(long, env = "GRIDSOLVE_QUEUE_TIMEOUT", value_name = "TIME", default_value = "30s")]
    #[arg(value_parser = parse_duration, help_heading = "Admission")]
    pub queue_timeout: Duration,

    /// The most open connections; further ones are closed at once
    #[arg(long, env = "GRIDSOLVE_MAX_CONNECTIONS", value_name = "N", default_value = "1000")]
    #[arg(help_heading = "Connections")]
    pub max_connections: usize,

    /// The most calls at a time on one connection
    #[arg(long, env = "GRIDSOLVE_MAX_STREAMS", value_name = "N", default_value = "128")]
    #[arg(help_heading = "Connections")]
    pub max_streams: u32,

    /// Drop a call whose caller has stopped sending or reading for this long
    #[arg(long, env = "GRIDSOLVE_STALL_TIMEOUT", value_name = "TIME", default_value = "30s")]
    #[arg(value_parser = parse_duration, help_heading = "Connections")]
    pub stall_timeout: Duration,

    /// Close a connection that has not finished its TLS and HTTP greetings by then
    #[arg(long, env = "GRIDSOLVE_HANDSHAKE_TIMEOUT", value_name = "TIME", default_value = "10s")]
    #[arg(value_parser = parse_duration, help_heading = "Connections")]
    pub handshake_timeout: Duration,

    /// Close a connection that has carried no call for this long
    #[arg(long, env = "GRIDSOLVE_IDLE_TIMEOUT", value_name = "TIME", default_value = "10m")]
    #[arg(value_parser = parse_duration, help_heading = "Connections")]
    pub idle_timeout: Duration,

    /// The time between pings on each connection
    #[arg(long, env = "GRIDSOLVE_KEEPALIVE_INTERVAL", value_name = "TIME", default_value = "60s")]
    #[arg(value_parser = parse_duration, help_heading = "Connections")]
    pub keepalive_interval: Duration,

    /// Close a connection that leaves a ping unanswered for this long
    #[arg(long, env = "GRIDSOLVE_KEEPALIVE_TIMEOUT", value_name = "TIME", default_value = "20s")]
    #[arg(value_parser = parse_duration, help_heading = "Connections")]
    pub keepalive_timeout: Duration,

    /// How long running calls get to finish after SIGTERM or SIGINT
    #[arg(long, env = "GRIDSOLVE_DRAIN_TIMEOUT", value_name = "TIME", default_value = "25s")]
    #[arg(value_parser = parse_duration, help_heading = "Connections")]
    pub drain_timeout: Duration,

    /// Serve TLS with this certificate chain, in PEM
    #[arg(long, env = "GRIDSOLVE_TLS_CERT", value_name = "FILE", help_heading = "Security")]
    pub tls_cert: Option<PathBuf>,

    /// The certificate's private key, in PEM
    #[arg(long, env = "GRIDSOLVE_TLS_KEY", value_name = "FILE", help_heading = "Security")]
    pub tls_key: Option<PathBuf>,

    /// Require client certificates from one of these authorities, in PEM
    #[arg(long, env = "GRIDSOLVE_TLS_CLIENT_CA", value_name = "FILE", help_heading = "Security")]
    pub tls_client_ca: Option<PathBuf>,

    /// Require one of this file's bearer tokens, which stand one to a line
    #[arg(long, env = "GRIDSOLVE_TOKEN_FILE", value_name = "FILE", help_heading = "Security")]
    pub token_file: Option<PathBuf>,

    /// Listen beyond loopback although callers need neither a token nor a certificate
    #[arg(long, env = "GRIDSOLVE_ALLOW_UNAUTHENTICATED", value_parser = BoolishValueParser::new())]
    #[arg(help_heading = "Security")]
    pub allow_unauthenticated: bool,

    /// Take tokens beyond loopback without TLS
    #[arg(long, env = "GRIDSOLVE_ALLOW_PLAINTEXT_TOKENS", value_parser = BoolishValueParser::new())]
    #[arg(help_heading = "Security")]
    pub allow_plaintext_tokens: bool,

    /// Let this site's pages call from a browser. Repeat it, or use commas, for several
    #[arg(long, env = "GRIDSOLVE_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',')]
    #[arg(help_heading = "Security")]
    pub allow_origin: Vec<String>,

    /// Answer JSON under this host's name, as well as loopback's. Repeat it, or use commas
    #[arg(long, env = "GRIDSOLVE_ALLOW_HOST", value_name = "NAME", value_delimiter = ',')]
    #[arg(help_heading = "Security")]
    pub allow_host: Vec<String>,

    /// Serve Prometheus metrics at /metrics on this HOST:PORT
    #[arg(long, env = "GRIDSOLVE_METRICS_LISTEN", value_name = "ADDR")]
    #[arg(value_parser = parse_socket_address, help_heading = "Telemetry")]
    pub metrics_listen: Option<SocketAddr>,

    /// How log lines are written
    #[arg(long, env = "GRIDSOLVE_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    #[arg(help_heading = "Telemetry")]
    pub log_format: LogFormat,

    /// The least level to log: debug, info, warn, error or off
    #[arg(long, env = "GRIDSOLVE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    #[arg(help_heading = "Telemetry")]
    pub log_level: LevelFilter,
}

/// How log lines are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum LogFormat {
    /// For people.
    Text,
    /// One JSON object to a line.
    Json,
}

impl Default for Settings {
    fn default() -> Self {
        let flags = Self::augment_args(Command::new("serve")).mut_args(|flag| flag.env(None));
        Self::from_arg_matches(&flags.get_matches_from(["serve"]))
            .expect("every flag is optional or has a default")
    }
}

impl Settings {
    /// The limits on problems, where calls have `memory` between them.
    pub(crate) fn limits(&self, memory: u64) -> Limits {
        Limits {
            coverage_cells: self.max_coverage_cells,
            stations: self.max_stations,
            stones_cells: self.max_stones_cells,
            game_steps: self.max_game_steps,
            siting_steps: self.max_siting_steps,
            siting_memory: memory / 2,
            places: self.max_places,
            batch_cells: self.max_batch_cells,
            matrix_pairs: self.max_matrix_pairs,
            assignment_pairs: self.max_assignment_pairs,
        }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    pub(crate) fn memory_budget(&self) -> Result<u64, ServeError> {
        self.memory_budget.or_else(|| Some(memory_allowed()? / 2)).ok_or_else(|| {
            ServeError::setting("cannot tell this machine's memory; set --memory-budget")
        })
    }
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let size = text.parse::<ByteSize>().map_err(|_| "expected a size such as 512MiB or 2GB")?;
    Ok(size.as_u64())
}

pub(crate) fn parse_count(text: &str) -> Result<u64, &'static str> {
    let count = match text.split_once('^') {
        Some((base, power)) => Option::zip(base.parse::<u64>().ok(), power.parse().ok())
            .and_then(|(base, power)| base.checked_pow(power)),
        None => text.parse().ok(),
    };
    count.ok_or("expected a whole number below 2^64, such as 1000000 or 2^20")
}
