//! Checking a flow against its potentials, with nothing taken on trust from the simplex.
//!
//! If no arc lets the potential fall by more than its cost, the potentials bound every plan's cost
//! from below. A legal flow meets that bound if it runs only down arcs that fall by their whole
//! cost, fills the rooms above the ground's potential and keeps nothing below it.

use super::{
    geometry::{Reach, Ticks},
    ledger::{Ledger, Trade},
    model::{Model, Outcome},
    numbers::Sum,
};
use crate::{
    Error, Result,
    solver::{
        Control,
        stones::simplex::{CEILING, Carried, Flow, Node, ROOT},
    },
};

/// The true cost of each unit that `arc` carries.
pub(super) fn unit_cost(model: &impl Model, arc: &Carried) -> f64 {
    match (arc.from as usize, arc.to as usize) {
        (_, node) if arc.from == ROOT => model.price(node, Trade::Add).0,
        (node, _) if arc.to == ROOT => model.price(node, Trade::Remove).0,
        (from, to) => model.cost(from, to),
    }
}

/// Brings each region's lowest potential as near to 0 as the ground allows. The simplex leaves a
/// region that needs no trade at the height of the artificial price.
pub(super) fn lower(
    model: &impl Model,
    nodes: &[Node],
    ledger: &Ledger,
    flow: &mut Flow,
    control: &Control,
) -> Result<()> {
    let kept = kept(nodes, flow, control)?;
    // For each region, the least and the greatest shift that is allowed, and the one that is wanted.
    let mut shifts = vec![[-2 * CEILING, 2 * CEILING, -2 * CEILING]; ledger.accounts.len()];
    let mut allow = |node: usize, [least, most]: [i64; 2], counts: bool| {
        // An obstacle has no region.
        let Some(shift) = shifts.get_mut(model.region(node)) else { return };
        let potential = flow.potentials[node];
        let wanted = if counts { shift[2].max(-potential) } else { shift[2] };
        *shift = [shift[0].max(least - potential), shift[1].min(most - potential), wanted];
    };
    for (number, (node, kept)) in nodes.iter().zip(kept).enumerate() {
        control.check()?;
        let limit = |price: i64| if price < CEILING { price } else { 4 * CEILING };
        let least = if kept > 0 { 0 } else { -limit(node.add) };
        let most = if kept < node.room.into() { 0 } else { limit(node.remove) };
        allow(number, [least, most], node.surplus != 0 || node.room > 0);
    }
    for arc in flow.arcs.iter().filter(|arc| arc.from.max(arc.to) == ROOT) {
        let node = arc.from.min(arc.to) as usize;
        allow(node, [flow.potentials[node]; 2], false);
    }
    for (node, potential) in flow.potentials.iter_mut().enumerate() {
        control.check()?;
        *potential = match shifts.get(model.region(node)) {
            Some(&[least, most, wanted]) if wanted > -2 * CEILING => {
                (*potential + wanted.min(most).max(least)).clamp(-CEILING, CEILING)
            }
            _ => 0,
        };
    }
    Ok(())
}

/// What the flow leaves in each node's room.
fn kept(nodes: &[Node], flow: &Flow, control: &Control) -> Result<Vec<i128>> {
    let mut kept: Vec<i128> = nodes.iter().map(|node| node.surplus.into()).collect();
    for &Carried { from, to, amount } in &flow.arcs {
        control.check()?;
        for (node, change) in [(from, -amount), (to, amount)] {
            kept.get_mut(node as usize).into_iter().for_each(|kept| *kept += i128::from(change));
        }
    }
    Ok(kept)
}

/// Checks all of the proof but the arcs between nodes that carry nothing, which the caller knows
/// to be violated by at most `slack` ticks. Gives how far the flow can be from the optimum.
pub(super) fn verify(
    model: &impl Model,
    nodes: &[Node],
    ledger: &Ledger,
    flow: &Flow,
    (ticks, slack): (Ticks, i64),
    control: &Control,
) -> Result<f64> {
    let fail =
        |node: usize| Error::Internal(format!("the proof fails at cell {}", model.cell(node)));
    for (number, (node, kept)) in nodes.iter().zip(kept(nodes, flow, control)?).enumerate() {
        control.check()?;
        let (potential, room) = (flow.potentials[number], i128::from(node.room));
        let due = match potential {
            ..0 => 0..=0,
            0 => 0..=room,
            1.. => room..=room,
        };
        if !due.contains(&kept) || !(-node.add..=node.remove).contains(&potential) {
            return Err(fail(number));
        }
    }
    let potential = |node: u32| flow.potentials.get(node as usize).copied().unwrap_or(0);
    let mut gap = 0.0;
    for arc in &flow.arcs {
        control.check()?;
        let node = arc.from.min(arc.to) as usize;
        let fall = potential(arc.from) - potential(arc.to);
        let error = (ticks.real(unit_cost(model, arc)) - fall as f64).abs();
        if arc.amount < 0 || error > slack as f64 {
            return Err(fail(node));
        }
        gap += ledger.real(model.region(node), arc.amount as f64) * ticks.cost(error);
    }
    // A unit may pass a violated arc, and pay a price that was rounded up.
    Ok(gap + ledger.amount * ticks.cost(2.0 * slack as f64))
}

/// The true cost of a flow that is within `gap` of the optimum for the ledger's grains, and how far
/// that can be from the optimum for the true masses.
pub(super) fn total(
    model: &impl Model,
    ledger: &Ledger,
    arcs: &[Carried],
    (gap, reach): (f64, Reach),
    control: &Control,
) -> Result<Outcome> {
    let mut total = Sum::default();
    for arc in arcs {
        control.check()?;
        let region = model.region(arc.from.min(arc.to) as usize);
        total.add(ledger.real(region, arc.amount as f64) * unit_cost(model, arc));
    }
    let total_cost = total.value();
    if !total_cost.is_finite() {
        return Err(Error::OutOfRange("the least cost does not fit a double".into()));
    }
    // No potential passes the reach, so a change in the masses moves the optimum by no more.
    let of_masses = 2.0 * (ledger.rounding * reach.travel + ledger.rounding * reach.trade);
    let error_bound = gap.min(total_cost) + of_masses + 8.0 * f64::EPSILON * total_cost;
    Ok(Outcome { total_cost, error_bound: error_bound.min(f64::MAX), ..Outcome::default() })
}
