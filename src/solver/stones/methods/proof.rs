//! Checking a flow against its potentials, with nothing taken on trust from the simplex.
//!
//! If no arc lets the potential fall by more than its cost, the potentials bound every plan's cost
//! from below. A legal flow meets that bound if it runs only down arcs that fall by their whole
//! cost, fills the rooms above the root's potential and keeps nothing below it.

use std::cmp::Ordering;

use super::{
    model::{Model, trade_of},
    outcome::{MassError, Outcome},
    scale::{NetPrices, Ticks},
    transfers::transfers,
};
use crate::{
    Error, Result,
    solver::{
        Control,
        stones::{
            masses::WholeMasses,
            numbers::Sum,
            simplex::{Carried, Cost, Flow, Node},
            sites::Comparison,
        },
    },
};

/// Brings each region's lowest potential as near to 0 as the root allows. The simplex leaves a
/// region that needs no trade at the height of the artificial price.
pub(super) fn level<C: Cost>(
    model: &impl Model,
    nodes: &[Node<C>],
    masses: &WholeMasses,
    flow: &mut Flow<C>,
    control: &Control,
) -> Result<()> {
    let (kept, far) = (kept(nodes, flow, control)?, C::CEILING + C::CEILING);
    // For each region, the least and the greatest shift that is allowed, and the one that is wanted.
    let mut shifts = vec![[-far, far, -far]; masses.regions.count()];
    let mut allow = |node: usize, [least, most]: [C; 2], counts: bool| {
        // An obstacle has no region.
        let Some(shift) = shifts.get_mut(model.region(node)) else { return };
        let potential = flow.potentials[node];
        let wanted = if counts { shift[2].max(-potential) } else { shift[2] };
        *shift = [shift[0].max(least - potential), shift[1].min(most - potential), wanted];
    };
    for (number, (node, kept)) in nodes.iter().zip(kept).enumerate() {
        control.check()?;
        let limit = |price: C| if price < C::CEILING { price } else { far + far };
        let least = if kept > 0 { C::ZERO } else { -limit(node.add) };
        let most = if kept < node.room.into() { C::ZERO } else { limit(node.remove) };
        allow(number, [least, most], node.surplus != 0 || node.room > 0);
    }
    for (node, _) in flow.arcs.iter().filter_map(trade_of) {
        allow(node, [flow.potentials[node]; 2], false);
    }
    for (node, potential) in flow.potentials.iter_mut().enumerate() {
        control.check()?;
        *potential = match shifts.get(model.region(node)) {
            Some(&[least, most, wanted]) if wanted > -far => {
                (*potential + wanted.min(most).max(least)).clamp(-C::CEILING, C::CEILING)
            }
            _ => C::ZERO,
        };
    }
    Ok(())
}

/// What the flow leaves in each node's room.
fn kept<C>(nodes: &[Node<C>], flow: &Flow<C>, control: &Control) -> Result<Vec<i128>> {
    let mut kept: Vec<i128> = nodes.iter().map(|node| node.surplus.into()).collect();
    for &Carried { from, to, amount } in &flow.arcs {
        control.check()?;
        for (node, change) in [(from, -amount), (to, amount)] {
            kept.get_mut(node as usize).into_iter().for_each(|kept| *kept += i128::from(change));
        }
    }
    Ok(kept)
}

/// A comparison as the simplex was given it.
pub(super) struct Scaled<'a, C> {
    pub(super) nodes: &'a [Node<C>],
    pub(super) masses: &'a WholeMasses<'a>,
    pub(super) net: NetPrices<'a>,
    pub(super) ticks: Ticks,
    /// The caller knows that no arc between nodes is violated by more ticks.
    pub(super) slack: i64,
}

/// What a flow that has been verified pays.
pub(super) struct Paid {
    total: Sum,
    /// Exact in a plain request, where a step is far more ticks than the slack.
    moves: i128,
    /// How far `total` can be from the optimum for the grains.
    gap: f64,
    /// The dearest step or price that it uses.
    pub(super) dearest: f64,
    /// Of those that are not free, at net prices: the cheapest, their sum and their number.
    pub(super) cheapest: f64,
    pub(super) sum: f64,
    pub(super) count: usize,
}

impl<C: Cost> Scaled<'_, C> {
    /// Checks all of the proof but the arcs between nodes that carry nothing.
    pub(super) fn verify(
        &self,
        model: &impl Model,
        flow: &Flow<C>,
        control: &Control,
    ) -> Result<Paid> {
        let &Self { nodes, masses, net, ticks, slack } = self;
        let fail =
            |node: usize| Error::Internal(format!("the proof fails at cell {}", model.cell(node)));
        for (number, (node, kept)) in nodes.iter().zip(kept(nodes, flow, control)?).enumerate() {
            control.check()?;
            let (potential, room) = (flow.potentials[number], i128::from(node.room));
            let due = match potential.cmp(&C::ZERO) {
                Ordering::Less => 0..=0,
                Ordering::Equal => 0..=room,
                Ordering::Greater => room..=room,
            };
            if !due.contains(&kept) || !(-node.add..=node.remove).contains(&potential) {
                return Err(fail(number));
            }
        }
        let mut paid = Paid {
            total: Sum::default(),
            moves: 0,
            // A unit may pass a violated arc, and pay a price that was rounded up.
            gap: masses.amount * ticks.cost(2.0 * slack as f64),
            dearest: 0.0,
            cheapest: f64::INFINITY,
            sum: 0.0,
            count: 0,
        };
        let potential = |node: u32| flow.potentials.get(node as usize).copied().unwrap_or(C::ZERO);
        for arc in &flow.arcs {
            control.check()?;
            let (node, cost) = (arc.from.min(arc.to) as usize, net.unit_cost(model, arc));
            let error = (ticks.real(cost) - (potential(arc.from) - potential(arc.to)).real()).abs();
            if arc.amount < 0 || error > slack as f64 {
                return Err(fail(node));
            }
            let true_cost = if trade_of(arc).is_some() { model.unit_cost(arc) } else { cost };
            let amount = masses.real(model.region(node), arc.amount as f64);
            paid.total.add(amount * true_cost);
            paid.moves += i128::from(arc.amount) * i128::from(true_cost as u32);
            paid.gap += amount * ticks.cost(error);
            paid.dearest = paid.dearest.max(true_cost);
            if cost > 0.0 {
                (paid.cheapest, paid.sum) = (paid.cheapest.min(cost), paid.sum + cost);
                paid.count += 1;
            }
        }
        Ok(paid)
    }
}

impl Paid {
    /// All of the outcome but its potentials.
    pub(super) fn outcome(
        &self,
        comparison: Comparison,
        model: &impl Model,
        masses: &WholeMasses,
        arcs: &[Carried],
        control: &Control,
    ) -> Result<Outcome> {
        let error = MassError::new(comparison, masses);
        let mut outcome = error.outcome(self.total.value(), self.gap, self.dearest)?;
        outcome.moves = self.moves;
        if comparison.request.include_transfers {
            outcome.transfers = transfers(comparison.request, model, masses, arcs, control)?;
        }
        Ok(outcome)
    }
}
