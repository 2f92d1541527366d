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
#![allow(dead_code, unused_imports)]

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

pub use self::{
    changes::{Change, Effect},
    land_cover::{ClassSpeed, LandCover, TravelMode},
    map::Map,
    slope::{Slope, SlopeFactor},
};
pub(crate) use self::{
    graph::Graph,
    lattice::{LEGS, Lattice, STEPS, Spot, Stretch},
    map::geodesic,
    model::{Ground, Parts},
    obstacles::Obstacles,
    patch::{LEG_WEIGHTS, Patch},
    slope::Relief,
    survey::{RUN, Survey},
};

impl Ground {
    pub(crate) fn check(
        request: &mut super::coverage::Request,
        obstacles: crate::grid::cell_set::CellSet,
        survey: Survey,
    ) -> crate::Result<Self> {
        let slope = request.slope.take().map(|slope| Slope {
            elevations: slope.elevations,
            factors: slope
                .factors
                .iter()
                .map(|at| SlopeFactor::new(at.gradient, at.factor))
                .collect(),
            exempt: slope.exempt,
            toward_stations: slope.toward_stations,
        });
        let parts = Parts {
            obstacles,
            slope,
            cut_corners: request.cut_corners,
            costs: request.costs.take(),
            cell_size: request.cell_size,
            row_sizes: std::mem::take(&mut request.row_sizes),
            ..Parts::new(request.city.shape(), request.metric)
        };
        Self::new(parts, survey)
    }
}
