//! `gridsolve coverage`.
//!
//! [`problem`] gathers the request from the flags and files. [`answer`] sends each tile to every
//! place that wants it, as it arrives, and ends with a [`report`] of the totals.

mod answer;
mod city;
mod flags;
mod ground;
mod json;
mod lay;
mod pictures;
mod problem;
mod report;
mod stations;
mod words;

pub(super) use flags::{EXAMPLES, Flags};

use super::{Failure, output::Output};
use answer::Answer;
use problem::Problem;

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    let problem = Problem::load(flags).map_err(Failure::bad_input)?;
    output.files.check(&flags.answer.files())?;
    let mut answer = Answer::open(flags, &problem, output)?;
    match flags.service.with(async |service| answer.receive(&service).await).await? {
        Some(summary) => Ok(answer.finish(summary)?),
        None => Ok(()),
    }
}
