//! What a server does with each method's messages: a request becomes a [`Job`], and its solution a
//! response.

mod buffers;
mod catalog;
mod context;
mod coverage;
mod features;
mod game;
mod job;
mod land_cover;
mod locate;
mod named;
mod narrow;
mod placed;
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
