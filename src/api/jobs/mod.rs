//! What a server does with each method's messages: a request becomes a [`Job`], and its solution a
//! response.

mod buffers;
mod context;
mod coverage;
mod game;
mod job;
mod named;
mod narrow;
mod reports;
mod stones;
mod tiles;
mod unbuilt;

pub(crate) use context::Context;
pub(crate) use coverage::CoverageJob;
pub(crate) use game::GameJob;
pub(crate) use job::Job;
pub(crate) use named::NamedGrids;
pub(crate) use stones::StonesJob;
pub(crate) use tiles::BandTotals;
