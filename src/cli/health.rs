//! `gridsolve health`.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Context, anyhow};
use clap::Args;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use super::{
    connection::TlsFlags,
    failure::{Exit, Failure},
};

pub(super) const EXAMPLES: &str = "\
Examples:
  gridsolve health
  gridsolve health --server https://solver.example.com:50051 --ca-cert ca.pem";

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(super) struct Flags {
    /// The server to ask: http://, https:// or unix:PATH
    #[arg(long, value_name = "URL", env = "GRIDSOLVE_SERVER")]
    #[arg(default_value = "http://127.0.0.1:50051")]
    server: String,
    /// How long to wait for its answer
    #[arg(long, value_name = "TIME", default_value = "3s")]
    #[arg(value_parser = humantime::parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    tls: TlsFlags,
}

pub(super) async fn run(flags: &Flags) -> Result<(), Failure> {
    let check = async {
        let channel = flags.tls.endpoint(&flags.server)?.connect().await;
        let channel = channel.with_context(|| format!("cannot reach {}", flags.server))?;
        let mut client = HealthClient::new(channel);
        match client.check(HealthCheckRequest::default()).await?.into_inner().status() {
            ServingStatus::Serving => Ok(()),
            other => Err(Failure::from(anyhow!("the server is {}", other.as_str_name()))),
        }
    };
    let outcome = tokio::time::timeout(flags.timeout, check).await;
    let late = |_| anyhow!("no answer within {}", humantime::format_duration(flags.timeout));
    // Docker knows only 0 and 1.
    outcome.map_err(late)?.map_err(|failure| Exit::Other.because(failure.error))?;
    writeln!(io::stdout(), "SERVING").ok();
    Ok(())
}
