//! The methods. Each takes a comparison's whole masses, finds the cheapest flow in integers, checks
//! it against its potentials, and gives its true cost, its transfers and its proof.
//!
//! | Module | Job |
//! |---|---|
//! | `lattice` | Equal steps up, down, left and right, for the lattice solver |
//! | `edges`, `forest` | The ground's steps, for the simplex |
//! | `pairs`, `offers`, `geometry` | Straight moves between sites, for the simplex |
//! | `scale` | Costs and prices as integers |
//! | `model`, `proof`, `transfers` | What the simplex's two sources of arcs share |

mod edges;
mod forest;
mod geometry;
mod lattice;
mod model;
mod offers;
mod outcome;
mod pairs;
mod proof;
mod scale;
mod transfers;

use std::sync::OnceLock;

pub(super) use self::outcome::Outcome;
use self::{edges::Steps, offers::Offers, pairs::OpenGround};
use super::{
    lattice::{Effort, line},
    masses::{Regions, WholeMasses},
    request::Request,
    sites::Comparison,
};
use crate::{
    Result,
    solver::{
        Control, Metric,
        ground::{Graph, Ground},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// The moves along one row or column with a target, which has only one plan.
    RunningSum,
    /// The lattice solver.
    Lattice,
    /// The network simplex on the ground's steps.
    Edges,
    /// The network simplex on pairs of sites.
    Pairs,
}

/// The quickest method of those in which every cell is a node.
pub(super) fn on_grid(request: &Request, ground: &Ground) -> Method {
    // Along one row or column, every metric is the same.
    let is_line = ground.shape.rows().min(ground.shape.cols()) == 1;
    let has_equal_steps =
        is_line || (ground.metric == Metric::Manhattan && ground.cell_size.is_square());
    let is_bare = !(request.include_transfers || request.include_potentials);
    if !has_equal_steps || ground.globe().is_some() || request.has_costs() || request.has_prices() {
        Method::Edges
    } else if is_line
        && is_bare
        && request.is_plain()
        && request.target.is_some()
        && ground.is_open()
    {
        Method::RunningSum
    } else {
        Method::Lattice
    }
}

impl Method {
    /// The most bytes held beside the solution, which has so many `potentials` in a grid: those that
    /// the comparisons share, and those that each takes for a cell or a site.
    pub(super) fn memory(self, request: &Request, ground: &Ground, potentials: u64) -> [u64; 2] {
        let cells = ground.shape.cells() as u64;
        let prices = [&request.add_prices, &request.remove_prices].into_iter().flatten();
        let has_obstacles = !ground.obstacles.is_empty();
        // There may be a region for every second cell.
        let regions = if has_obstacles { 40 } else { 0 };
        match self {
            Self::RunningSum => [0, 32],
            Self::Lattice => {
                let solving =
                    super::lattice::bytes_per_cell(has_obstacles, request.include_transfers);
                [0, solving + regions]
            }
            Self::Edges => {
                let shared =
                    Graph::memory(ground) as u64 + cells * (regions + 8 * prices.count() as u64);
                let [forest, solving] = edges::bytes_per_cell(ground, request.include_transfers);
                [shared + cells * forest, solving + 4 * regions]
            }
            Self::Pairs => {
                let offers: u64 = prices.map(|grid| Offers::most(grid) as u64).sum();
                let has_both_roles =
                    request.squared || request.at_least.is_some() || request.at_most.is_some();
                let per_potential = if request.squared { 120 } else { 24 };
                [
                    96 * offers + per_potential * potentials,
                    100 + 860 * (1 + u64::from(has_both_roles)),
                ]
            }
        }
    }
}

/// A method, with what all the comparisons of a request share.
pub(super) enum Solver<'a> {
    RunningSum,
    /// With the comparisons at once, and whether the call has been given memory for the simplex too.
    Lattice(Regions, usize, OnceLock<Result<()>>),
    Edges(Box<Steps<'a>>),
    /// With the most sites that a comparison has.
    Pairs(Box<OpenGround<'a>>, usize),
}

impl<'a> Solver<'a> {
    /// For `width` comparisons at once, each of at most so many `sites`.
    pub(super) fn new(
        method: Method,
        request: &'a Request,
        ground: &'a Ground,
        sites: usize,
        width: usize,
        control: &Control,
    ) -> Result<Self> {
        Ok(match method {
            Method::RunningSum => Self::RunningSum,
            Method::Lattice => {
                Self::Lattice(Regions::find(ground, control)?, width, OnceLock::new())
            }
            Method::Edges => Self::Edges(Steps::new(request, ground, width, control)?.into()),
            Method::Pairs => Self::Pairs(OpenGround::new(request, ground, control)?.into(), sites),
        })
    }

    pub(super) fn compare(&self, comparison: Comparison, control: &Control) -> Result<Outcome> {
        let Comparison { request, ground, stones, target } = comparison;
        let cells = ground.shape.cells();
        let read = |regions, sites| WholeMasses::read(comparison, sites, regions, control);
        match self {
            Self::RunningSum => {
                let moves = line::moves(stones, target.unwrap_or(stones), control)?;
                Ok(Outcome { moves, ..Outcome::default() })
            }
            Self::Lattice(regions, width, reserved) => {
                let solve =
                    |effort| lattice::solve(comparison, read(regions, cells)?, effort, control);
                if let Some(outcome) = solve(Effort::Limited)? {
                    return Ok(outcome);
                }
                let [shared, per_cell] = Method::Edges.memory(request, ground, 0);
                let bytes = *width as u64 * (shared + cells as u64 * per_cell);
                if let Err(refusal) = reserved.get_or_init(|| control.reserve(bytes)) {
                    return solve(Effort::Unlimited)?.ok_or_else(|| refusal.clone());
                }
                Solver::new(Method::Edges, request, ground, cells, 1, control)?
                    .compare(comparison, control)
            }
            Self::Edges(steps) => steps.solve(comparison, &read(&steps.regions, cells)?, control),
            Self::Pairs(open, sites) => {
                open.solve(comparison, &read(&open.regions, *sites)?, control)
            }
        }
    }
}
