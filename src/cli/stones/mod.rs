//! `gridsolve stones`.
//!
//! The [`terrain`], and on it the stones of [`grids`] or of [`places`], make a [`problem`]. Its
//! answer is a [`plan`], which [`report`] tells as [`words`] and [`records`], or that of a
//! [`batch`].

mod batch;
mod flags;
mod grids;
mod places;
mod plan;
mod problem;
mod records;
mod report;
mod terrain;
mod words;

pub(super) use flags::{EXAMPLES, Flags};

use super::{failure::Failure, input::Reader, output::Output, service::Client};
use plan::Plan;
use report::Report;
use terrain::Terrain;

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    flags.check().map_err(Failure::bad_input)?;
    let mut reader = Reader::new(&flags.input, flags.answer.files());
    reader.options.places_advice = Some("--count COLUMN reads it as places");
    let problem = match &flags.places.count {
        Some(count) => {
            let terrain = Terrain::for_places(flags, &reader).await?;
            places::load(flags, count, terrain, &reader)
        }
        None => {
            let terrain = Terrain::of_stones(flags, &reader).await?;
            grids::load(flags, terrain, &reader)
        }
    };
    let problem = problem.map_err(Failure::bad_input)?;
    let report = Report::new(flags, &problem).map_err(Failure::bad_input)?;
    output.files.check(&flags.answer.files())?;

    let answer = flags.service.ask(&problem.request, problem.is_new(), Client::spread_stones).await;
    let answer = answer.map_err(|refusal| words::explain(refusal, flags, &problem))?;
    match problem.request.batch {
        Some(_) => Ok(batch::write(flags, &problem, answer, output)?),
        None => Ok(report.write(&Plan::read(answer, &problem.request)?, output)?),
    }
}
