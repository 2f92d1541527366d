//! Where new stations should go: maximal covering (Church and ReVelle 1974) and p-median.
//!
//! Both are one problem. A *client* is a cell that a new station could serve better. It pays its
//! *cap* if none does, and otherwise the least of its *costs* in the *cover sets* that are opened,
//! one for each chosen candidate. The sum that is paid is to be least.
//!
//! | Goal | Cap | Cost |
//! |---|---|---|
//! | Most covered | Its weight | 0 |
//! | Least distance | Its weight times its distance now, or times the radius | Its weight times its distance |
//!
//! `cover` makes the sets, `greedy` a first choice, and `branch` proves it best or finds a better
//! one. Threads only ever fill separate entries of a list, and work is limited by a count of steps,
//! so the answer is the same on any machine.

mod branch;
mod clients;
mod cover;
mod effort;
mod greedy;
mod incumbent;
mod interchange;
mod lagrangian;
mod memory;
mod node;
mod random;
mod rounding;
mod set_maker;
mod sets;
mod sifting;
#[cfg(test)]
mod tests;

pub(super) use self::memory::most as memory;
use self::{
    branch::Terms, clients::Clients, effort::Effort, incumbent::Stake, node::Node,
    set_maker::Inputs,
};
use super::{
    problem::{Choice, Problem, with_slack},
    request::Goal,
    solution::Sites,
};
use crate::{Result, solver::Control};

/// The contract's `optimal`: how near `bound` is to `after`, as a share of `after`.
const OPTIMAL: f64 = 1e-9;

/// The units of progress that [`choose`] reports: half for the sets, and half for the choice.
pub(super) fn work(problem: &Problem, choice: &Choice) -> u64 {
    2 * units_per_candidate(problem, choice) * choice.candidate_count as u64
}

/// Siting as a whole takes many times as long as a search of the city.
fn units_per_candidate(problem: &Problem, choice: &Choice) -> u64 {
    (256 * problem.shape().cells() as u64).div_ceil(choice.candidate_count as u64)
}

/// `old` has each cell's distance from the stations that there are, or any greater one where that
/// is beyond the radius.
pub(super) fn choose(
    problem: &Problem,
    choice: &Choice,
    old: Vec<f64>,
    control: &Control,
) -> Result<Sites> {
    let cells = choice.cells(&problem.ground, control)?;
    let mut clients = Clients::find(problem, choice, &old, control)?;
    let inputs = Inputs { problem, choice, clients: &clients, old: &old };
    let sets = cover::sets(inputs, &cells, units_per_candidate(problem, choice), control)?;
    let unreached = clients.write_off_unreached(&sets, &old, with_slack(choice.radius), control)?;
    let (weights, caps, before) = clients.into_parts();
    drop(old);

    let stake = match choice.goal {
        Goal::MostCovered => Stake::SavingFrom(caps.iter().sum()),
        _ => Stake::Cost,
    };
    let root = Node::root(sets, weights, caps, choice.count);
    let [bytes, clients, candidates] = [root.free_bytes(), root.caps.len(), cells.len()];
    let spare_bytes =
        memory::spare(problem, bytes as u64, clients as u64, candidates as u64) as usize;
    let mut effort = Effort::new(problem.limits.siting_steps, work(problem, choice) / 2, control);
    let terms = Terms { stake, max_gap: choice.max_gap, spare_bytes };
    let found = branch::solve(root, terms, &mut effort)?;
    effort.finish();

    let value = |cost: f64| match choice.goal {
        Goal::MostCovered => before + stake.at(cost),
        _ => before.min(unreached + cost),
    };
    let (cost, least) = (found.best.cost, found.bound());
    let (after, bound) = (value(cost), value(least));
    let optimal = (after - bound).abs() <= OPTIMAL * after;
    let gap = if optimal { 0.0 } else { (cost - least) / stake.at(cost) };
    let mut candidate_indices: Vec<_> =
        found.best.sites.iter().map(|&site| site as usize).collect();
    candidate_indices.sort_unstable();
    let position = |&index: &usize| problem.shape().position(cells[index] as usize);
    let positions = candidate_indices.iter().map(position).collect();
    Ok(Sites {
        positions,
        candidate_indices,
        before,
        after,
        bound,
        optimal,
        gap,
        ..Sites::default()
    })
}
