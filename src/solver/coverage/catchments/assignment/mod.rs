//! Serves the most weight that the capacities allow, at the least sum of weight times distance.
//!
//! This is a transportation problem with very many clients and few stations. Leaving a unit
//! unserved costs more than any chain of moves that would serve it, which puts the two goals in
//! order. Its duals are a *price* for each station, above 0 only where the station is full: in the
//! optimum, each client goes where its distance plus the price is least.
//!
//! So good prices settle nearly every client. They come from the same problem on a `sample` of the
//! clients, and `pricing` hands only the clients in doubt to the network simplex. It ends when a
//! pass over every pair finds none that would gain, which is the proof.

mod pricing;
mod sample;
mod transport;

use self::transport::{Pair, Transport};
use super::{
    clients::Clients,
    cover::{self, Cover},
    growth::Growth,
    set_maker::{Catchments, Source},
    sets::covered,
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

    // The amounts and the answer, and the stations' rooms.
    growth.add(clients.cells.len() * (16 + size_of::<Flow>()) + sets.len() * 64)?;
    let is_covered = covered(&sets, clients.cells.len(), control)?;
    let weights = clients.weights.iter().zip(is_covered);
    let weights: Vec<f64> = weights.map(|(&weight, is_in)| f64::from(is_in) * weight).collect();
    let unit = unit_of(&weights)?;
    let room = |station| room_for(problem.capacity(station), unit);
    let rooms: Vec<_> = (0..sets.len()).map(room).collect::<Result<_>>()?;
    let amounts = weights.into_iter().map(|weight| (weight / unit).ceil() as i64).collect();
    let transport = Transport::new(sets, amounts, &rooms);

    let prices = sample::estimate_prices(&transport, growth, control)?;
    control.advance(units / 4);
    let plan = pricing::solve(&transport, prices, growth, control)?;
    control.advance(units - units / 4);

    let flow = |Pair { client, station, distance, amount }| {
        let client = client as usize;
        let (whole, weight) = (transport.amounts[client], clients.weights[client]);
        // The last factor undoes the rounding up, and is 1 where there was none.
        let part = amount as f64 * unit * (weight / (whole as f64 * unit));
        let weight = if amount == whole { weight } else { part };
        Flow { cell: clients.cells[client], station, weight, distance }
    };
    // A tree has fewer arcs than nodes.
    let mut flows = Vec::with_capacity(clients.cells.len() + rooms.len());
    flows.extend(plan.carried(&transport).map(flow));
    drop(plan);
    check_rounding(&flows, transport.resolution())?;
    Ok(flows)
}

/// A power of two, so that whole weights and capacities stay exact.
fn unit_of(weights: &[f64]) -> Result<f64> {
    let total: f64 = weights.iter().sum();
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
