//! `gridsolve stones`.
//!
//! The stones of [`grids`] or of [`places`], on the ground of a [`request`], make a question
//! of the [`flags`]. [`answer`] asks it, and tells what comes back.

mod answer;
mod flags;
mod grids;
mod places;
mod request;

pub(super) use flags::{EXAMPLES, Flags};

use super::{
    failure::Failure,
    input::Reader,
    map::{self, Layers},
    output::Output,
};

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    flags.check().map_err(Failure::bad_input)?;
    output.plan(&flags.answer.files(), &flags.service, answer::QUICKER)?;
    let mut reader = Reader::for_files(&flags.input, &output.files);
    reader.places_advice = ", which --count COLUMN reads";
    let layers = Layers::new(&reader).with_served(flags.rasters(), &flags.service).await?;
    let question = match &flags.places.count {
        Some(count) => places::load(flags, count, layers),
        None => grids::load(flags, layers),
    };
    let question = question.map_err(Failure::bad_input)?;
    map::check_memory(&question.request).map_err(Failure::bad_input)?;
    answer::run(&flags.answer, question, &flags.service, output).await
}
