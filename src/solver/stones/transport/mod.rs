//! Requests with real masses, other metrics, costs, prices or a few points far apart.
//!
//! 1. `ledger` turns the masses into whole *grains*, and refuses a region that has no plan.
//! 2. `geometry` finds the most that the optimum can pay for a unit, and from that the *tick* in
//!    which costs become whole.
//! 3. `over_edges` or `over_pairs` makes the nodes and arcs, and has them solved exactly.
//! 4. `proof` checks the flow against its potentials, adds up its true cost, and bounds what the
//!    grains and ticks have rounded. `plan` splits it into transfers.

mod batch;
mod geometry;
mod ledger;
mod market;
mod model;
mod numbers;
mod over_edges;
mod over_pairs;
mod plan;
mod proof;
mod terrain;

pub(super) use self::over_edges::suits_lattice;
use self::{
    geometry::Geometry,
    market::{Market, Offers},
    model::Outcome,
    over_pairs::OpenGround,
    terrain::Terrain,
};
use super::{
    lattice,
    request::Request,
    sites::Comparison,
    solution::{Solution, Transfer, total_moves},
};
use crate::{
    Error, Result,
    grid::{Cells, Grid},
    solver::{Control, blocks::zeroed},
};

/// Where a network's arcs come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arcs {
    /// The grid's own edges.
    Edges,
    /// Pairs of sites.
    Pairs,
}

/// The most bytes that solving holds beside the solution, with `width` comparisons at once, each
/// of so many `cells` or sites.
pub(super) fn memory(request: &Request, arcs: Arcs, cells: usize, width: usize) -> u64 {
    let cells = cells as u64;
    let prices = [&request.add_prices, &request.remove_prices].into_iter().flatten();
    // Bytes that the comparisons share, and that each takes for a cell in solving and in planning.
    let (shared, solving, planning) = match arcs {
        Arcs::Edges => {
            let edges = Terrain::edges_per_cell(Geometry::new(request).metric) as u64;
            let regions = if request.is_open_ground() { 0 } else { 80 };
            let by_lattice = 96 + lattice::bytes_per_cell(request.obstacles.is_some(), false);
            let by_simplex = 220 + 40 * edges + 2 * regions;
            let solving = match suits_lattice(request) {
                true if request.at_most.is_none() => by_lattice + regions,
                _ => by_simplex.max(by_lattice),
            };
            let shared = regions / 2 + 8 * prices.count() as u64;
            (shared * cells, solving, 330 + regions)
        }
        Arcs::Pairs => {
            let offers: usize = prices.map(Offers::most).sum();
            let has_both_roles =
                request.squared || request.at_least.is_some() || request.at_most.is_some();
            (56 * offers as u64, 100 + 420 * (1 + u64::from(has_both_roles)), 0)
        }
    };
    let planning = if request.include_transfers { planning } else { 0 };
    let grids = request.batch.as_ref().map_or(0, |batch| batch.stones.len() + batch.targets.len());
    let is_dense = |grid: &&Grid| !matches!(grid.cells(), Cells::Sparse { .. });
    let dense = request
        .batch
        .iter()
        .flat_map(|batch| batch.stones.iter().chain(&batch.targets))
        .filter(is_dense);
    let listed = (request.stones.shape().cells() / batch::CELLS_PER_LISTED).min(cells as usize);
    let lists = 2 * grids * size_of::<Option<Grid>>()
        + (dense.count() * 16 + 24 * usize::from(grids > 0)) * listed;
    // A comparison also reads runs of three grids, however few its sites.
    let runs = 40 * request.stones.shape().cells().min(super::sites::RUN) as u64;
    shared + lists as u64 + width as u64 * (4096 + runs + cells * solving.max(planning))
}

/// Solves a request that has been checked, and has at most so many `sites` in a comparison.
pub(super) fn solve(
    request: &Request,
    arcs: Arcs,
    sites: usize,
    width: usize,
    control: &Control,
) -> Result<Solution> {
    if arcs == Arcs::Edges {
        let terrain = Terrain::read(request, control)?;
        return answer(request, width, &|pair| over_edges::solve(&terrain, pair, control), control);
    }
    let geometry = Geometry::new(request);
    let grids = [&request.add_prices, &request.remove_prices];
    let [add, remove] = grids.map(|grid| {
        grid.as_ref().map(|grid| Ok::<_, Error>((grid, Offers::read(grid, geometry, control)?)))
    });
    let offers = [add.transpose()?, remove.transpose()?];
    let [add, remove] = offers.each_ref().map(|offers| {
        offers.as_ref().map(|(grid, offers)| Market::new(grid, geometry, offers, control))
    });
    let ground = OpenGround { geometry, markets: [add.transpose()?, remove.transpose()?], sites };
    answer(request, width, &|pair| over_pairs::solve(&ground, pair, control), control)
}

fn answer(
    request: &Request,
    width: usize,
    compare: &(dyn Fn(Comparison) -> Result<Outcome> + Sync),
    control: &Control,
) -> Result<Solution> {
    if let Some(batch) = &request.batch {
        let compare = |pair: Comparison| {
            let mut outcome = compare(pair)?;
            // Whole moves add up exactly while a double holds them.
            if request.is_plain() && outcome.total_cost < (1_u64 << f64::MANTISSA_DIGITS) as f64 {
                outcome.error_bound = 0.0;
            }
            Ok(outcome)
        };
        return batch::solve(request, batch, width, compare, control);
    }
    let outcome = compare(Comparison::of(request))?;
    if request.is_plain() {
        return in_moves(request, outcome);
    }
    let potentials = |side| request.include_potentials.then(|| potentials(request, &outcome, side));
    Ok(Solution {
        total_cost: Some(outcome.total_cost),
        error_bound: Some(outcome.error_bound),
        potentials: potentials(0).transpose()?,
        target_potentials: potentials(1).transpose()?,
        priced_transfers: outcome.transfers,
        ..Solution::default()
    })
}

/// A plain request's answer. A step is far more ticks than the proof's slack, so it is exact.
fn in_moves(request: &Request, outcome: Outcome) -> Result<Solution> {
    let transfers = outcome.transfers.iter().map(|transfer| Transfer {
        source: transfer.source,
        destination: transfer.destination,
        stones: transfer.stones,
        steps: transfer.unit_cost as u32,
    });
    let moves =
        transfers.clone().map(|transfer| i128::from(transfer.stones) * i128::from(transfer.steps));
    Ok(Solution {
        total_moves: total_moves(moves.sum())?,
        transfers: if request.include_transfers { transfers.collect() } else { Vec::new() },
        ..Solution::default()
    })
}

/// One `side` of the potentials, in the form of the request's stones.
fn potentials(request: &Request, outcome: &Outcome, side: usize) -> Result<Grid> {
    let shape = request.stones.shape();
    let values =
        outcome.potentials.iter().map(|&(cell, potentials)| (cell, potentials[side] + 0.0));
    if !values.clone().all(|(_, potential)| potential.is_finite()) {
        return Err(Error::OutOfRange("a potential does not fit a double".into()));
    }
    if let Cells::Sparse { .. } = request.stones.cells() {
        let listed = values.filter(|&(_, potential)| potential != 0.0);
        let listed: Vec<_> =
            listed.map(|(cell, potential)| (shape.position(cell), potential)).collect();
        return Ok(Grid::sparse(shape.rows(), shape.cols(), 0.0, listed)?);
    }
    let mut cells = zeroed::<f64>(shape.cells())?;
    values.for_each(|(cell, potential)| cells[cell] = potential);
    Ok(Grid::new(shape.rows(), shape.cols(), cells)?)
}
