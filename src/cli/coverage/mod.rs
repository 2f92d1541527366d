//! `gridsolve coverage`.
//!
//! [`problem`] gathers the request from the flags and files: the rasters of the [`terrain`], which
//! [`layers`] lines up, make the [`ground`], and tables of [`places`] stand on it. [`answer`] sends
//! each tile to every output that wants it, as it arrives, and ends with a [`report`], told as
//! [`words`], [`tables`], [`json`] and [`pictures`].

mod answer;
mod city;
mod demand;
mod flags;
mod ground;
mod json;
mod layers;
mod pictures;
mod places;
mod problem;
mod report;
mod served;
mod slope;
mod speeds;
mod tables;
mod terrain;
mod warnings;
mod words;

pub(super) use flags::{EXAMPLES, Flags};

use super::{failure::Failure, output::Output};
use answer::Answer;
use problem::Problem;

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    let served_shape = served::shape(flags).await?;
    let problem = Problem::load(flags, served_shape).map_err(Failure::bad_input)?;
    output.files.check(&flags.answer.files())?;
    warnings::before_call(flags, &problem);
    let mut answer = Answer::open(flags, &problem, output)?;
    match flags.service.with(async |service| answer.receive(&service).await).await? {
        Some(summary) => Ok(answer.finish(summary)?),
        None => Ok(()),
    }
}
