//! `gridsolve stones`.

mod flags;
mod problem;
mod report;

pub(super) use flags::{EXAMPLES, Flags};

use super::{Failure, output::Output, service::Client};
use problem::Problem;
use report::Report;

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    let problem = Problem::load(flags).map_err(Failure::bad_input)?;
    output.files.check(&flags.answer.files())?;
    let answer = flags.service.ask(&problem.request, false, Client::spread_stones).await?;
    Ok(Report::new(&flags.answer, &problem, answer)?.write(output)?)
}
