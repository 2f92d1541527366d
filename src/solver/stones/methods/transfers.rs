//! Turning a flow between nodes and the root into transfers.

use super::model::Model;
use crate::{
    Result,
    solver::{
        Control,
        blocks::{sort_by_key, tabulate},
        stones::{
            masses::{Trade, WholeMasses},
            numbers::Sum,
            paths::{Acyclic, deliver},
            request::{Masses, Request},
            simplex::{Carried, ROOT},
            solution::Transfer,
        },
    },
};

/// The flow between junctions. Each trade with the root has a node of its own, after those.
struct Junctions<'a> {
    arcs: &'a [Carried],
    /// For each arc, its two ends.
    ends: Vec<[u32; 2]>,
    /// For each trade, its node in the model.
    trades: Vec<u32>,
    /// Where each node's arcs start in `incident`, and where the last one's end.
    starts: Vec<u32>,
    incident: Vec<u32>,
}

impl<'a> Junctions<'a> {
    fn new(model: &impl Model, arcs: &'a [Carried], control: &Control) -> Result<Self> {
        let is_trade = |arc: &&Carried| arc.from.max(arc.to) == ROOT;
        let mut trades = Vec::with_capacity(arcs.iter().filter(is_trade).count());
        let ends = tabulate(arcs.len(), control, |arc| {
            let Carried { from, to, .. } = arcs[arc];
            [from, to].map(|end| match end {
                ROOT => {
                    trades.push(from.min(to));
                    (model.nodes() + trades.len() - 1) as u32
                }
                node => model.junction(node as usize) as u32,
            })
        })?;
        let between = || ends.iter().enumerate().filter(|(_, [from, to])| from != to);
        let mut starts = vec![0_u32; model.nodes() + trades.len() + 1];
        for (_, ends) in between() {
            control.check()?;
            ends.iter().for_each(|&end| starts[end as usize] += 1);
        }
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut incident = vec![0; 2 * arcs.len()];
        for (arc, ends) in between() {
            control.check()?;
            for &end in ends {
                starts[end as usize] -= 1;
                incident[starts[end as usize] as usize] = arc as u32;
            }
        }
        Ok(Self { arcs, ends, trades, starts, incident })
    }

    /// Each arc at `node`, its other end, and 1 if it leaves or -1 if it arrives.
    fn links(&self, node: usize) -> impl Iterator<Item = (&Carried, usize, i64)> + Clone {
        let arcs = &self.incident[self.starts[node] as usize..self.starts[node + 1] as usize];
        arcs.iter().map(move |&arc| {
            let [from, to] = self.ends[arc as usize].map(|end| end as usize);
            let (other, sign) = if from == node { (to, 1) } else { (from, -1) };
            (&self.arcs[arc as usize], other, sign)
        })
    }

    /// Potentials in the true costs: along every arc they fall by its cost. So a path's cost is the
    /// difference between its ends, without the rounding of ticks.
    fn heights(&self, model: &impl Model, control: &Control) -> Result<Vec<Sum>> {
        let mut heights = tabulate(self.nodes(), control, |_| Sum::default())?;
        let (mut is_seen, mut stack) =
            (vec![false; self.nodes()], Vec::with_capacity(self.nodes()));
        for first in 0..self.nodes() {
            if !std::mem::replace(&mut is_seen[first], true) {
                stack.push(first as u32);
            }
            while let Some(node) = stack.pop() {
                control.check()?;
                for (arc, other, sign) in self.links(node as usize) {
                    if !std::mem::replace(&mut is_seen[other], true) {
                        heights[other] = heights[node as usize];
                        heights[other].add(-sign as f64 * model.unit_cost(arc));
                        stack.push(other as u32);
                    }
                }
            }
        }
        Ok(heights)
    }
}

impl Acyclic for Junctions<'_> {
    fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    fn arcs(&self, node: usize) -> impl Iterator<Item = (usize, i64)> + Clone {
        self.links(node).map(|(arc, other, sign)| (other, sign * arc.amount))
    }
}

/// The transfers of a flow that has been verified, in the contract's order.
pub(super) fn transfers(
    request: &Request,
    model: &impl Model,
    masses: &WholeMasses,
    arcs: &[Carried],
    control: &Control,
) -> Result<Vec<Transfer>> {
    let shape = request.stones.shape();
    let junctions = Junctions::new(model, arcs, control)?;
    let (deliveries, heights) = (deliver(&junctions, control)?, junctions.heights(model, control)?);
    // The model's node at one end of a path, the cell there, and whether it is a trade.
    let end = |node: usize, trade: Trade| match node.checked_sub(model.nodes()) {
        Some(number) => {
            let node = junctions.trades[number] as usize;
            (node, model.price(node, trade).cell, true)
        }
        None => (node, model.cell(node), false),
    };

    let mut transfers = Vec::with_capacity(deliveries.packets.len());
    for last in 0..junctions.nodes() {
        for packet in deliveries.at(last) {
            control.check()?;
            let first = packet.source as usize;
            let ((node, from, added), (_, to, removed)) =
                (end(first, Trade::Add), end(last, Trade::Remove));
            if from != to || added || removed {
                let unit_cost = heights[first].minus(heights[last]).max(0.0);
                transfers.push(Transfer {
                    source: shape.position(from),
                    destination: shape.position(to),
                    stones: if request.masses == Masses::Counts { packet.stones } else { 0 },
                    amount: masses.real(model.region(node), packet.stones as f64),
                    steps: if request.is_plain() { unit_cost as u32 } else { 0 },
                    unit_cost,
                    added,
                    removed,
                });
            }
        }
    }
    sort_by_key(&mut transfers, order, control)?;
    // Two nodes may trade at one cell.
    transfers.dedup_by(|later, earlier| {
        let is_same = order(later) == order(earlier);
        if is_same {
            earlier.stones += later.stones;
            earlier.amount += later.amount;
        }
        is_same
    });
    Ok(transfers)
}

fn order(transfer: &Transfer) -> impl Ord + use<> {
    (transfer.source, transfer.destination, transfer.added, transfer.removed)
}
