//! A comparison in which every cell is a node, and stones move along the grid's own edges.

use super::{
    geometry::{Geometry, Reach, Ticks},
    ledger::{Ledger, Trade},
    model::{Model, Outcome},
    plan, proof,
    terrain::Terrain,
};
use crate::{
    Error, Result,
    solver::{
        Control, Metric,
        blocks::{tabulate, zeroed},
        counts::TOTAL_LIMIT,
        stones::{
            lattice::{self, Room, Supplies},
            request::Request,
            simplex::{Arc, Carried, Node, edges},
            sites::Comparison,
        },
    },
};

impl Model for Terrain {
    fn nodes(&self) -> usize {
        self.cells()
    }

    fn region(&self, cell: usize) -> usize {
        self.region(cell)
    }

    fn cell(&self, cell: usize) -> usize {
        cell
    }

    fn cost(&self, from: usize, to: usize) -> f64 {
        self.step_cost(from, to)
    }

    fn price(&self, cell: usize, trade: Trade) -> (f64, usize) {
        (self.prices[trade as usize].get(cell).copied().unwrap_or(f64::INFINITY), cell)
    }
}

/// Whether every edge has one cost and nothing has a price, so the far quicker lattice solver fits.
pub(crate) fn suits_lattice(request: &Request) -> bool {
    let Geometry { metric, size, .. } = Geometry::new(request);
    metric == Metric::Manhattan
        && size.is_square()
        && request.costs.is_none()
        && !request.has_prices()
}

pub(super) fn solve(
    terrain: &Terrain,
    comparison: Comparison,
    control: &Control,
) -> Result<Outcome> {
    let request = comparison.request;
    let region_of = |cell| terrain.region(cell);
    let ledger = Ledger::read(comparison, terrain.cells(), &terrain.regions, region_of, control)?;
    let reach = reach(terrain, &ledger, control)?;
    let ticks = Ticks::new(reach)?;
    let solved = match supplies(request, terrain, &ledger)? {
        Some(supplies) => by_lattice(terrain, &ledger, supplies, control)?,
        None => by_simplex(terrain, &ledger, ticks, control)?,
    };

    let mut outcome = proof::total(terrain, &ledger, &solved.arcs, (solved.gap, reach), control)?;
    if request.include_transfers {
        outcome.transfers = plan::transfers(request, terrain, &ledger, &solved.arcs, control)?;
    }
    if request.include_potentials {
        let sites = ledger.entries.iter().zip(solved.potentials);
        outcome.potentials =
            sites.map(|(entry, potential)| entry.potentials([potential; 2])).collect();
    }
    Ok(outcome)
}

/// A flow that has been proved to be within `gap` of the optimum.
struct Solved {
    arcs: Vec<Carried>,
    /// By site.
    potentials: Vec<f64>,
    gap: f64,
}

fn reach(terrain: &Terrain, ledger: &Ledger, control: &Control) -> Result<Reach> {
    let (entries, mut reach) = (&ledger.entries, Reach::default());
    let account = |region: u32| ledger.accounts[region as usize];
    let travelling = entries.iter().filter(|entry| account(entry.region).has_travel);
    if terrain.is_open_ground() {
        reach.travel = terrain.geometry.span(travelling.map(|entry| entry.cell));
    } else {
        // Any two sites of a region are joined by way of its first.
        let mut distances = tabulate(terrain.cells(), control, |_| f64::INFINITY)?;
        let mut is_seeded = vec![false; ledger.accounts.len()];
        for entry in travelling.clone() {
            if !std::mem::replace(&mut is_seeded[entry.region as usize], true) {
                distances[entry.cell] = 0.0;
            }
        }
        terrain.spread(&mut distances, control)?;
        reach.travel = 2.0 * travelling.map(|entry| distances[entry.cell]).fold(0.0, f64::max);
    }
    for trade in [Trade::Add, Trade::Remove] {
        if ledger.accounts.iter().any(|account| account.forced == Some(trade)) {
            let mut prices = terrain.prices[trade as usize].clone();
            terrain.spread(&mut prices, control)?;
            let forced = entries.iter().filter(|entry| account(entry.region).forced == Some(trade));
            let paid = forced.filter(|entry| entry.may_pay(trade)).map(|entry| prices[entry.cell]);
            reach.trade = paid.fold(reach.trade, f64::max);
        }
    }
    Ok(reach)
}

/// The ledger as the lattice solver takes it, if it can.
fn supplies(request: &Request, terrain: &Terrain, ledger: &Ledger) -> Result<Option<Supplies>> {
    if !suits_lattice(request) {
        return Ok(None);
    }
    let mut room = if request.has_no_most() { Room::Unbounded } else { Room::None };
    if request.at_most.is_some() {
        // Room for more than all that is kept is as good as any more.
        let enough = 1 + ledger.entries.iter().map(|entry| entry.surplus()).sum::<i64>();
        let (mut rooms, mut total) = (zeroed(terrain.cells())?, 0_i64);
        for entry in &ledger.entries {
            rooms[entry.cell] = entry.room.min(enough);
            total = total.saturating_add(rooms[entry.cell]);
        }
        if total >= TOTAL_LIMIT {
            return Ok(None);
        }
        room = Room::Each(rooms);
    }
    let mut surplus = zeroed(terrain.cells())?;
    ledger.entries.iter().for_each(|entry| surplus[entry.cell] = entry.surplus());
    Ok(Some(Supplies { surplus, room }))
}

fn by_lattice(
    terrain: &Terrain,
    ledger: &Ledger,
    supplies: Supplies,
    control: &Control,
) -> Result<Solved> {
    let Geometry { shape, size, .. } = terrain.geometry;
    let mut arcs = Vec::with_capacity(2 * terrain.cells());
    let carry = |from, to, amount| arcs.push(Carried { from: from as u32, to: to as u32, amount });
    let steps =
        lattice::proven_flow(shape, |cell| terrain.is_open(cell), supplies, control, carry)?;
    let potentials = ledger.entries.iter().map(|entry| f64::from(steps[entry.cell]) * size.width);
    Ok(Solved { arcs, potentials: potentials.collect(), gap: 0.0 })
}

fn by_simplex(
    terrain: &Terrain,
    ledger: &Ledger,
    ticks: Ticks,
    control: &Control,
) -> Result<Solved> {
    let (cells, cols) = (terrain.cells(), terrain.geometry.shape.cols());
    let mut nodes = tabulate(cells, control, |cell| {
        let [add, remove] = [Trade::Add, Trade::Remove]
            .map(|trade| ticks.whole(terrain.price(cell, trade).0).max(1));
        Node { add, remove, ..Node::EMPTY }
    })?;
    for entry in &ledger.entries {
        (nodes[entry.cell].surplus, nodes[entry.cell].room) = (entry.surplus(), entry.room);
    }
    let mut arcs = Vec::with_capacity(cells * Terrain::edges_per_cell(terrain.geometry.metric));
    for cell in (0..cells).filter(|&cell| terrain.is_open(cell)) {
        control.check()?;
        terrain.visit_edges(cell, true, |next, cost| {
            arcs.push(Arc { from: cell as u32, to: next as u32, cost: ticks.whole(cost) });
        });
    }
    let mut flow = edges::cheapest(&nodes, cols, &arcs, control)?;
    proof::lower(terrain, &nodes, ledger, &mut flow, control)?;

    // Costs were rounded down, so potentials that suit them suit the true ones, along any path.
    let potential = |node: u32| flow.potentials[node as usize];
    let is_steep = |arc: &Arc| (potential(arc.from) - potential(arc.to)).abs() > arc.cost;
    if arcs.iter().any(is_steep) {
        return Err(Error::Internal("the proof fails on an edge".into()));
    }
    let gap = proof::verify(terrain, &nodes, ledger, &flow, (ticks, 1), control)?;
    let potentials =
        ledger.entries.iter().map(|entry| ticks.cost(flow.potentials[entry.cell] as f64));
    Ok(Solved { potentials: potentials.collect(), arcs: flow.arcs, gap })
}
