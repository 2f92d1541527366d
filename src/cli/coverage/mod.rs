//! `gridsolve coverage`.
//!
//! [`request`] makes a question of the [`flags`] and their files: the [`city`], the [`slope`], the
//! [`places`] and the [`demand`], on the ground that the loader gives. [`answer`] asks it, and
//! tells what comes back.

mod answer;
mod city;
mod demand;
mod flags;
mod places;
mod request;
mod slope;

pub(super) use flags::{EXAMPLES, Flags};

use super::{failure::Failure, input::Reader, map::Layers, output::Output};

pub(super) async fn run(flags: &Flags, output: &Output) -> Result<(), Failure> {
    flags.check().map_err(Failure::bad_input)?;
    output.plan(&flags.answer.files(), &flags.service, "ask for less")?;
    let reader = Reader::for_files(&flags.input, &output.files);
    let layers = Layers::new(&reader).with_served(flags.rasters(), &flags.service).await?;
    let question = request::load(flags, layers).map_err(Failure::bad_input)?;
    answer::run(&flags.answer, question, &flags.service, output).await
}
