//! The answer to one comparison, and how far its cost can be from the optimum.

use super::geometry::Geometry;
use crate::{
    Error, Result,
    grid::Grid,
    solver::{
        Metric,
        stones::{masses::WholeMasses, sites::Comparison, solution::Transfer},
    },
};

/// It has been proved.
#[derive(Default)]
pub(crate) struct Outcome {
    /// The exact cost of a plain request.
    pub(crate) moves: i128,
    pub(crate) total_cost: f64,
    pub(crate) error_bound: f64,
    pub(crate) transfers: Vec<Transfer>,
    /// The potentials and the target potentials.
    pub(crate) potentials: [Option<Grid>; 2],
}

/// What the rounding of the masses can change in a total.
#[derive(Clone, Copy)]
pub(super) struct MassError {
    rounding: f64,
    amount: f64,
    /// The most that a move can cost, where that follows from the sites' positions.
    span: Option<f64>,
}

impl MassError {
    pub(super) fn new(comparison: Comparison, masses: &WholeMasses) -> Self {
        let ground = comparison.ground;
        let is_known = masses.rounding > 0.0
            && ground.is_open()
            && (ground.globe().is_none() || ground.metric == Metric::Euclidean);
        let span = is_known.then(|| Geometry::new(comparison.request, ground).span(&masses.sites));
        Self { rounding: masses.rounding, amount: masses.amount, span }
    }

    /// The outcome of a flow that costs `total_cost`, within `gap` of the optimum for the grains,
    /// and whose dearest step or price costs `dearest`.
    pub(super) fn outcome(self, total_cost: f64, gap: f64, dearest: f64) -> Result<Outcome> {
        if !total_cost.is_finite() {
            return Err(Error::OutOfRange("the least cost does not fit a double".into()));
        }
        let of_masses = match self.span {
            _ if self.rounding == 0.0 => 0.0,
            Some(span) => 2.0 * (self.rounding * span + self.rounding * dearest),
            // What is rounded, about 10^-16 of the amount, may go 10^6 times as far as the plan's
            // units do. It is never counted as crossing a vast cost that the plan avoids.
            None => 1e-10 * total_cost.max(self.amount * dearest),
        };
        let error_bound = gap.min(total_cost) + of_masses + 8.0 * f64::EPSILON * total_cost;
        Ok(Outcome { total_cost, error_bound: error_bound.min(f64::MAX), ..Outcome::default() })
    }
}
