//! What a server does with each method's messages: a request becomes a [`Job`], and its solution a
//! response.

mod catalog;
mod context;
mod coverage;
mod features;
mod game;
mod job;
mod land_cover;
mod locate;
mod named;
mod placed;
mod stones;

pub(crate) use context::Context;
pub(crate) use coverage::{BandTotals, CoverageJob, Reply, reply};
pub(crate) use game::GameJob;
pub(crate) use job::Job;
pub(crate) use named::NamedGrids;
pub(crate) use stones::StonesJob;
