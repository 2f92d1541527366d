//! `gridsolve health`.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::anyhow;
use clap::Args;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use super::{
    connection::{TlsFlags, within},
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
        let mut client = HealthClient::new(flags.tls.connect(&flags.server).await?);
        match client.check(HealthCheckRequest::default()).await?.into_inner().status() {
            ServingStatus::Serving => Ok(()),
            other => Err(anyhow!("the server is {}", other.as_str_name()).into()),
        }
    };
    // Docker knows only 0 and 1.
    within(flags.timeout, check).await.map_err(|failure| Exit::Other.because(failure.error))?;
    writeln!(io::stdout(), "SERVING").ok();
    Ok(())
}
