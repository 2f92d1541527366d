//! Where new stations should go.
//!
//! Maximal covering (Church and ReVelle 1974) and p-median are one problem. A client is a cell that
//! a new station could serve better. It pays its *cap* if none does, and otherwise the least of its
//! *costs* in the cover sets that are opened, one for each chosen candidate. The sum that is paid is
//! to be least.
//!
//! | Goal | Cap | Cost |
//! |---|---|---|
//! | Most covered | Its weight | 0 |
//! | Least distance | Its weight times its distance now, or times the radius | Its weight times its distance |
//!
//! `model` makes the sets, `greedy` a first choice, and `branch` proves it best or finds a better
//! one. The `fewest_sites` and the `least_radius` are each a `bisection` over maximal covering.
//! Threads only ever fill separate entries of a list, and work is limited by a count of steps, so
//! the answer is the same on any machine.

mod bisection;
mod branch;
mod effort;
mod fewest_sites;
mod greedy;
mod incumbent;
mod interchange;
mod lagrangian;
mod least_radius;
mod memory;
mod model;
mod node;
mod rounding;
mod savings;
mod sifting;
#[cfg(test)]
mod tests;

pub(crate) use self::memory::at_first as memory;
use self::{
    branch::Spare,
    effort::Effort,
    fewest_sites::FewestSites,
    incumbent::{Aim, Stake},
    least_radius::LeastRadius,
    model::{Model, Question},
    node::Node,
};
use super::{growth::Growth, set_maker::Source};
use crate::{
    Error, Result,
    solver::{
        Control,
        coverage::{
            problem::{Choice, Problem},
            request::Goal,
            solution::Sites,
        },
    },
};

/// The contract's `optimal`: how near `bound` is to `after`, as a share of `after`.
const OPTIMAL: f64 = 1e-9;
/// The progress for each cell of the city, of the sets and of the choice. A search of it counts 8.
const WORK_PER_CELL: u64 = 256;

/// A choice, with the goal's values as the contract has them.
struct Outcome {
    sites: Vec<u32>,
    before: f64,
    after: f64,
    bound: f64,
    gap: f64,
}

/// The units of progress that [`choose`] reports.
pub(crate) fn work(problem: &Problem) -> u64 {
    2 * WORK_PER_CELL * problem.shape().cells() as u64
}

/// `old` has each cell's distance from the stations that there are, or any greater one where that
/// is beyond the radius.
pub(crate) fn choose(
    problem: &Problem,
    choice: &Choice,
    old: Vec<f64>,
    control: &Control,
) -> Result<Sites> {
    let cells = choice.cells(&problem.ground, control)?.into_iter().enumerate();
    let source = |(index, cell)| Source {
        at: problem.shape().position(cell as usize),
        delay: choice.delay(index),
    };
    let candidates = &cells.map(source).collect::<Vec<_>>();
    let question =
        Question { problem, goal: choice.goal, radius: choice.radius, candidates, old: &old };
    let (growth, units) = (&Growth::new(control), work(problem) / 2);
    let model = question.model(units, growth, control)?;

    growth.add(memory::lists(choice.goal, model.caps.len(), candidates.len()))?;
    let spare = Spare { bytes: memory::spare(problem, &model.sets, model.caps.len()), growth };
    let mut effort = Effort::new(problem.limits.siting_steps, units, control);
    let Outcome { mut sites, before, after, bound, gap } = match choice.goal {
        Goal::MostCovered | Goal::LeastDistance => least_cost(choice, model, spare, &mut effort)?,
        Goal::FewestSites => fewest_sites(choice, model, spare, &mut effort)?,
        Goal::LeastRadius => least_radius(choice, (question, model), spare, &mut effort)?,
    };
    sites.sort_unstable();
    let chosen: Vec<_> = sites.iter().map(|&site| candidates[site as usize]).collect();
    let (goal, radius) = match choice.goal {
        Goal::LeastRadius => (Goal::MostCovered, after),
        goal => (goal, choice.radius),
    };
    let gains = gains(Question { goal, radius, candidates: &chosen, ..question }, growth, control)?;
    effort.finish();

    let optimal = (after - bound).abs() <= OPTIMAL * after;
    Ok(Sites {
        positions: chosen.iter().map(|site| site.at).collect(),
        candidate_indices: sites.iter().map(|&site| site as usize).collect(),
        before,
        after,
        bound,
        optimal,
        gap: if optimal { 0.0 } else { gap },
        gains,
    })
}

fn least_cost(choice: &Choice, model: Model, spare: Spare, effort: &mut Effort) -> Result<Outcome> {
    let Model { sets, weights, caps, before, unreached, .. } = model;
    let is_covering = choice.goal == Goal::MostCovered;
    let stake = if is_covering { Stake::SavingFrom(caps.iter().sum()) } else { Stake::Cost };
    let root = Node::root(sets, weights, caps, choice.count);
    let found = branch::solve(root, (stake, Aim::Gap(choice.max_gap)), spare, effort)?;
    let value =
        |cost| if is_covering { before + stake.at(cost) } else { before.min(unreached + cost) };
    let (cost, least) = (found.best.cost, found.bound());
    let gap = (cost - least) / stake.at(cost);
    Ok(Outcome { sites: found.best.sites, before, after: value(cost), bound: value(least), gap })
}

fn fewest_sites(
    choice: &Choice,
    model: Model,
    spare: Spare,
    effort: &mut Effort,
) -> Result<Outcome> {
    let terms = (model.allowed(choice.share)?, choice.max_gap);
    let root = Node::root(model.sets, model.weights, model.caps, 0);
    let found = FewestSites::search(root, terms, spare, effort)?;
    let (after, bound) = (found.best.len() as f64, found.bound as f64);
    if found.best.len() > choice.count {
        return Err(Error::OutOfRange(format!(
            "the fewest sites that were found are {after}, and an answer holds at most {}; use a \
             larger radius or a smaller share",
            choice.count
        )));
    }
    Ok(Outcome { sites: found.best, before: 0.0, after, bound, gap: (after - bound) / after })
}

fn least_radius(
    choice: &Choice,
    (question, model): (Question, Model),
    spare: Spare,
    effort: &mut Effort,
) -> Result<Outcome> {
    let terms = (choice.count, model.allowed(choice.share)?, choice.max_gap);
    let found = LeastRadius::search((question, &model), terms, spare, effort)?;
    let (before, bound) = (found.value(&[], effort)?, found.bound);
    let (sites, after) = found.best;
    Ok(Outcome { sites, before, after, bound, gap: (after - bound) / after })
}

/// What each of the question's candidates adds to all the others. The search has used up its sets,
/// so these few are made again.
fn gains(question: Question, growth: &Growth, control: &Control) -> Result<Vec<f64>> {
    if question.candidates.is_empty() {
        return Ok(Vec::new());
    }
    growth.clear();
    let Model { sets, weights, caps, .. } = question.model(0, growth, control)?;
    growth.add(memory::lists(Goal::MostCovered, caps.len(), sets.len()))?;
    let node = Node::root(sets, weights, caps, 0);
    interchange::losses(&node, &mut node.free.clone(), &mut Effort::new(0, 0, control))
}
