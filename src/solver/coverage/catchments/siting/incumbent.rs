//! The best choice so far, and which bounds it rules out.
//!
//! Every part of the search that is set aside leaves its bound here, whether it was ruled out or
//! merely abandoned. So the final bound is true wherever the search stops.

use super::{
    effort::Effort,
    node::{Node, Selection},
};
use crate::{Result, solver::coverage::catchments::sets::CoverSet};

/// The gap that counts as none: half of the contract's, which leaves room for rounding.
pub(super) const NO_GAP: f64 = 5e-10;

/// What `max_gap` is a share of, given the cost of a choice.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stake {
    /// What the choice saves of this cost.
    SavingFrom(f64),
    /// The cost itself.
    Cost,
}

impl Stake {
    pub(super) fn at(self, cost: f64) -> f64 {
        match self {
            Self::SavingFrom(total) => (total - cost).max(0.0),
            Self::Cost => cost,
        }
    }
}

/// When a choice is good enough.
#[derive(Clone, Copy, Debug)]
pub(super) enum Aim {
    /// None is better by more than this share of the stake.
    Gap(f64),
    /// It costs at most this. Choices that cost more are of no interest.
    AtMost(f64),
}

pub(super) struct Incumbent {
    pub(super) best: Selection,
    stake: Stake,
    aim: Aim,
    /// See [`grain`].
    grain: f64,
    /// The least bound of all that has been set aside.
    floor: f64,
}

impl Incumbent {
    pub(super) fn new(best: Selection, stake: Stake, aim: Aim, grain: f64) -> Self {
        Self { best, stake, aim, grain, floor: f64::INFINITY }
    }

    pub(super) fn offer(&mut self, choice: Selection) {
        if choice.cost < self.best.cost {
            self.best = choice;
        }
    }

    /// Whether choices that cost at least this much need not be looked at.
    pub(super) fn rules_out(&self, bound: f64) -> bool {
        self.rounded_up(bound) >= self.cutoff()
    }

    /// About the least bound that is ruled out, and never less.
    pub(super) fn enough(&self) -> f64 {
        let cutoff = self.cutoff();
        if self.grain > self.rounding() {
            cutoff.min(((cutoff / self.grain).ceil() - 1.0) * self.grain + 2.0 * self.rounding())
        } else {
            cutoff
        }
    }

    pub(super) fn set_aside(&mut self, bound: f64) {
        self.floor = self.floor.min(self.rounded_up(bound));
    }

    /// No choice costs less, once all have been offered or set aside.
    pub(super) fn bound(&self) -> f64 {
        self.floor.min(self.best.cost)
    }

    /// Whether all that has been set aside was ruled out, and none merely abandoned.
    pub(super) fn is_proved(&self) -> bool {
        self.floor >= self.cutoff()
    }

    fn cutoff(&self) -> f64 {
        match self.aim {
            Aim::Gap(max_gap) => {
                let gap = (max_gap * (1.0 - NO_GAP)).max(NO_GAP);
                self.best.cost - gap * self.stake.at(self.best.cost)
            }
            Aim::AtMost(allowed) if self.best.cost <= allowed => f64::NEG_INFINITY,
            Aim::AtMost(allowed) => allowed + 2.0 * self.rounding(),
        }
    }

    /// More than a bound can be out by rounding.
    fn rounding(&self) -> f64 {
        1e-10 * self.best.cost.max(self.stake.at(self.best.cost))
    }

    /// Raises a bound to the next cost that a choice can have.
    fn rounded_up(&self, bound: f64) -> f64 {
        if self.grain > self.rounding() {
            bound.max(((bound - self.rounding()) / self.grain).ceil() * self.grain)
        } else {
            bound
        }
    }
}

/// The greatest number of which every cost is a multiple, or 0 if that is too small to matter.
/// Whole weights have one, and with it a bound need only come within that of the best choice.
pub(super) fn grain(root: &Node, effort: &mut Effort) -> Result<f64> {
    let too_small = root.caps.iter().copied().fold(0.0, f64::max) * 1e-9;
    let mut grain = 0.0_f64;
    let costs = root.instance.sets.iter().map(CoverSet::costs);
    for costs in root.caps.chunks(1 << 14).chain(costs).chain([&[root.constant][..]]) {
        effort.spend(costs.len())?;
        for &cost in costs {
            let mut rest = cost;
            while rest != 0.0 {
                (grain, rest) = (rest, grain % rest);
            }
            if grain > 0.0 && grain < too_small {
                return Ok(0.0);
            }
        }
    }
    Ok(grain)
}
