//! The command line. It calls the same service as any other client, in process or over a network.

#[cfg(unix)]
mod address_limit;
mod classes;
mod connection;
mod console;
mod coverage;
mod failure;
mod game;
mod grids;
mod health;
mod input;
mod limits;
mod map;
mod measure;
mod output;
mod reply;
mod serve;
mod service;
mod signals;
mod stones;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Failure;
use output::Output;

const EXAMPLES: &str = "\
Examples:
  echo '[[2,0,1],[0,2,0],[1,0,2]]' | gridsolve coverage -
  gridsolve coverage --stations firehouses.csv --cell-size 100 --picture map.png
  gridsolve stones before.csv --target after.csv
  gridsolve game points.csv --json
  gridsolve serve --grid land=friction.tif

Exit codes:
  0  an answer, even if the reader of it closed the pipe
  1  a file cannot be written, the server cannot start, or some other failure
  2  bad flags or input, or a problem with no solution
  3  the server cannot be reached, is busy, refuses the caller or is too slow
  4  the problem is past a limit of the service";

/// Exact solvers for three problems on grids
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find every cell's distance to the nearest station
    #[command(after_help = coverage::EXAMPLES)]
    Coverage(Box<coverage::Flags>),
    /// Find the fewest moves that bring stones into a wanted arrangement
    #[command(after_help = stones::EXAMPLES)]
    Stones(Box<stones::Flags>),
    /// Play the two robots' grid game perfectly
    #[command(after_help = game::EXAMPLES)]
    Game(Box<game::Flags>),
    /// Serve the three solvers over gRPC and JSON
    #[command(after_help = serve::EXAMPLES)]
    Serve(Box<serve::Flags>),
    /// List the grids that a server holds
    #[command(after_help = grids::EXAMPLES)]
    Grids(Box<grids::Flags>),
    /// Ask a server whether it is serving: exit 0 if it is, and 1 if not
    #[command(after_help = health::EXAMPLES)]
    Health(health::Flags),
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    #[cfg(unix)]
    address_limit::restart_if_needed();
    let command = Cli::parse().command;
    let outcome = tokio::runtime::Runtime::new().map_err(Failure::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(command));
        // A solver that has lost its caller need not be waited for.
        runtime.shutdown_background();
        outcome
    });
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Coverage(flags) => {
            Output::deliver(async |output| coverage::run(&flags, output).await).await
        }
        Command::Stones(flags) => {
            Output::deliver(async |output| stones::run(&flags, output).await).await
        }
        Command::Game(flags) => {
            Output::deliver(async |output| game::run(&flags, output).await).await
        }
        Command::Serve(flags) => serve::run(*flags).await,
        Command::Grids(flags) => {
            Output::deliver(async |output| grids::run(&flags, output).await).await
        }
        Command::Health(flags) => health::run(&flags).await,
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_flags_do_not_contradict_each_other() {
        super::Cli::command().debug_assert();
    }
}
