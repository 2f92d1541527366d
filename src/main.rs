//! The `gridsolve` command.

use clap::Parser;
use gridsolve::server;

#[derive(Parser)]
enum Command {
    /// Run the service
    Serve(server::Settings),
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Command::Serve(settings) = Command::parse();
    Ok(server::run(settings).await?)
}
