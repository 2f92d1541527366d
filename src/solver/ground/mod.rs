//! The ground that coverage and stones travel over, and what a step on it costs.
//!
//! A request's `Parts` are checked once into a `Ground`: lengths (`lengths`, `map`), `obstacles`,
//! costs by cell or by class (`land_cover`), `slope` and `changes`. It copies no grid, so a small
//! question of a large map costs only what it reaches. A `patch` reads a rectangle of it and prices
//! the steps there, for the search a block at a time, and for a `graph` all at once.
//!
//! Under Euclid a path goes by straight *legs* between the cells' centres and corners, 16 from each
//! (`lattice`). A leg from a corner can stay on a road that is one cell wide, where a knight's move
//! between centres clips the cells beside it.

mod changes;
mod graph;
mod land_cover;
mod lattice;
mod lengths;
mod map;
mod model;
mod obstacles;
mod patch;
mod slope;
mod step_lengths;
mod survey;

#[cfg(test)]
pub(crate) use self::map::geodesic;
pub use self::{
    changes::{Change, Effect},
    land_cover::{ClassSpeed, LandCover, TravelMode},
    map::Map,
    slope::{Slope, SlopeFactor},
};
pub(crate) use self::{
    graph::Graph,
    lattice::{LEGS, Lattice, STEPS, Spot, Stretch},
    map::Crossings,
    model::{Ground, Parts},
    patch::{LEG_WEIGHTS, Patch, crossing_cost},
    survey::{RUN, Survey},
};
