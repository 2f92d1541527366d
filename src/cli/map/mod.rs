//! The one loader: flags and files to a request's ground and places, for both commands. It reads,
//! lines up and converts units, and leaves lengths and costs to the service.
//!
//! [`Layers`] reads rasters onto one [`Base`], or a [`Spread`] of places has one laid over it. The
//! [`Ground`] and each [`Table`] of places then stand on that.

pub(super) mod areas;
mod base;
mod changes;
mod coordinates;
mod fills;
mod filter;
mod ground;
pub(super) mod held;
mod lay;
mod layers;
pub(super) mod people;
mod speeds;
mod strays;
mod table;
pub(super) mod units;

use anyhow::{Context, Result};

use crate::formats::memory;
pub(super) use base::Base;
pub(super) use fills::is_fill;
pub(super) use filter::Filter;
pub(super) use ground::{Ground, GroundFlags, Surface};
pub(super) use lay::Spread;
pub(super) use layers::{Layer, Layers, unconverted};
pub(super) use speeds::parse_mode;
pub(super) use table::{Placed, Table, TableFlags};

/// Refuses a `request` that there is no memory to encode, which could not fail gently.
pub(super) fn check_memory(request: &impl prost::Message) -> Result<()> {
    memory::check(2 * request.encoded_len(), None).context("the request")
}
