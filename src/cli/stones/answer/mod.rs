//! The way out of `gridsolve stones`.
//!
//! The answer to a [`question`] is a [`plan`], which [`report`] tells as [`words`] and [`records`],
//! or that of a [`batch`].

mod batch;
mod flags;
mod plan;
mod question;
mod records;
mod report;
mod words;

pub(in crate::cli) use flags::AnswerFlags;
pub(in crate::cli) use question::{Listed, Question};
pub(in crate::cli) use words::QUICKER;

use crate::cli::{
    failure::Failure,
    output::Output,
    service::{Client, ServiceFlags},
};
use plan::Plan;
use report::Report;

/// Asks the `service` the `question`, and tells its answer wherever the `flags` ask.
pub(in crate::cli) async fn run(
    flags: &AnswerFlags,
    mut question: Question,
    service: &ServiceFlags,
    output: &Output,
) -> Result<(), Failure> {
    flags.check(&question).map_err(Failure::bad_input)?;
    flags.add_to(&mut question.request);
    let (question, request) = (&question, &question.request);
    let answer = service.call(request, Client::spread_stones).await;
    let answer = answer.map_err(|refusal| words::explain(refusal, question))?;
    Ok(match request.batch {
        Some(_) => batch::write(flags, question, answer, output),
        None => Report { flags, question }.write(&Plan::read(answer, request)?, output),
    }?)
}
