//! Serves the most weight that the capacities allow, at the least sum of weight times distance.
//!
//! This is a transportation problem with very many clients and few stations. Leaving a unit
//! unserved costs more than any chain of moves that would serve it, which puts the two goals in
//! order. Its duals are a *price* for each station, above 0 only where the station is full: in the
//! optimum, each client goes where its distance plus the price is least.
//!
//! So good prices settle nearly every client. They come from the same problem on a `sample` of the
//! clients, and `paths` moves the few that are left. It works on the graph of the stations alone,
//! where a network simplex would price every client again after every few pivots.

mod offers;
mod parts;
mod paths;
mod sample;

use self::{offers::Offers, parts::Part, paths::Assigner};
use super::{
    clients::Clients,
    cover::{self, Cover},
    growth::Growth,
    set_maker::{Catchments, Source},
};
use crate::{
    Error, Result,
    solver::{Control, Limit, coverage::problem::Problem},
};

/// The progress for each cell of the city, of the sets and of the rest. A search of it counts 8.
const WORK_PER_CELL: u64 = 64;
/// All the weight is at most 2 to this power, in whole units.
const WEIGHT_BITS: i32 = 60;
/// A capacity must be at least this many of those units, or else whole in them.
const LEAST_UNITS: f64 = 1e6;
/// Distances that are taken as equal must be within this share of the median one that is travelled.
const ROUNDING: f64 = 1e-4;

/// Weight in one cell that one station serves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flow {
    pub(crate) cell: u32,
    pub(crate) station: u32,
    /// Above 0.
    pub(crate) weight: f64,
    pub(crate) distance: f64,
}

pub(super) fn work(problem: &Problem) -> u64 {
    problem.assignment.map_or(0, |_| 2 * WORK_PER_CELL * problem.shape().cells() as u64)
}

pub(super) fn memory(problem: &Problem) -> u64 {
    problem.assignment.map_or(0, |_| cover::memory(problem, problem.station_count()))
}

/// The whole city's flows, by cell and then by station.
pub(crate) fn assign(problem: &Problem, control: &Control) -> Result<Vec<Flow>> {
    let radius = problem.assignment.map_or(0.0, |assignment| assignment.radius);
    let clients = Clients::find(problem, control, |_, weight| weight > 0.0)?;
    let catchments = &Catchments::new(problem, &clients, radius, true, control)?;
    let (sources, growth) = (&Source::stations(problem), &Growth::new(control));
    let (limit, units) = (Some(Limit::AssignmentPairs), work(problem) / 2);
    let sets = Cover { catchments, sources, limit, units, growth }.sets(|set| set, control)?;

    let count = clients.cells.len();
    let offers = &Offers::new(sets, count, growth, control)?;

    // The amounts, their samples and the answer, and the stations' lists.
    growth.add(count * (24 + size_of::<Flow>()) + sources.len() * 128)?;
    let reached = (0..).zip(&clients.weights).filter(|&(client, _)| offers.has_any(client));
    let unit = unit_of(reached.clone().map(|(_, weight)| weight).sum())?;
    let room = |station| room_for(problem.capacity(station), unit);
    let rooms: Vec<_> = (0..sources.len()).map(room).collect::<Result<_>>()?;
    let amount_of = |weight: f64| ((weight / unit).ceil() as i64).max(1);
    let mut amounts = Vec::with_capacity(count);
    amounts.extend(reached.map(|(client, &weight)| (client, amount_of(weight))));

    let prices = sample::estimate_prices((offers, &rooms[..]), &amounts, growth, control)?;
    control.advance(units / 2);
    let assigner = Assigner::solve((offers, &rooms[..]), &amounts, prices, growth, control)?;
    assigner.check(control)?;
    control.advance(units - units / 2);

    let flow = |Part { client, station, amount, .. }| {
        let (cell, weight) = (clients.cells[client as usize], clients.weights[client as usize]);
        let (distance, whole) = (offers.distance(client, station)?, amount_of(weight));
        // The last factor undoes the rounding up, and is 1 where there was none.
        let part = amount as f64 * unit * (weight / (whole as f64 * unit));
        Some(Flow { cell, station, weight: if amount == whole { weight } else { part }, distance })
    };
    let mut flows = Vec::with_capacity(assigner.parts.all().count());
    flows.extend(assigner.parts.all().filter_map(flow));
    for of_cell in flows.chunk_by_mut(|a, b| a.cell == b.cell) {
        of_cell.sort_unstable_by_key(|flow| flow.station);
    }
    check_rounding(&flows, offers.resolution())?;
    Ok(flows)
}

/// A power of two, so that whole weights and capacities stay exact.
fn unit_of(total: f64) -> Result<f64> {
    if !total.is_finite() {
        let message = "the assignment's weight is too large for a double; use smaller weights";
        return Err(Error::OutOfRange(message.into()));
    }
    Ok(libm::ldexp(1.0, (libm::frexp(total).1 - WEIGHT_BITS).max(-1074)))
}

/// Rounded down, so that no station passes its capacity.
fn room_for(capacity: f64, unit: f64) -> Result<i64> {
    let units = (capacity / unit).min(libm::ldexp(2.0, WEIGHT_BITS));
    if units < LEAST_UNITS && units.floor() * unit != capacity {
        return Err(Error::OutOfRange(format!(
            "the capacity {capacity:?} is lost in the rounding of the weights; make the largest \
             weights smaller, or that capacity 0"
        )));
    }
    Ok(units as i64)
}

/// One vast distance makes all of the usual ones look alike.
fn check_rounding(flows: &[Flow], resolution: f64) -> Result<()> {
    let travelled = flows.iter().filter(|flow| flow.distance > 0.0);
    let blurred = travelled.clone().filter(|flow| ROUNDING * flow.distance < resolution);
    if 2 * blurred.count() > travelled.count() {
        let message = "the distances within assignment.radius range so widely that rounding hides \
                       the short ones; use a smaller radius, or make the dearest cells obstacles";
        return Err(Error::OutOfRange(message.into()));
    }
    Ok(())
}
