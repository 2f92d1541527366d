//! Siting from the contract's definitions.

use gridsolve::{
    grid::Position,
    solver::coverage::{Goal, Request, Siting},
};

use crate::plain::{self, is_open, is_within};

pub(crate) struct Plain {
    pub(crate) siting: Siting,
    pub(crate) candidates: Vec<Position>,
    /// 0 on obstacles.
    weights: Vec<f64>,
    /// With the weight on obstacles.
    total: f64,
    old: Vec<f64>,
    /// By candidate.
    new: Vec<Vec<f64>>,
}

impl Plain {
    pub(crate) fn new(request: &Request) -> Self {
        let siting = request.siting.clone().unwrap();
        let spacing = siting.spacing.unwrap_or(1);
        let is_spaced =
            |at: &Position| at.row.is_multiple_of(spacing) && at.col.is_multiple_of(spacing);
        let mut candidates = siting.candidates.clone();
        if candidates.is_empty() {
            let spaced = plain::cells(request).filter(is_spaced);
            candidates.extend(spaced.filter(|&at| is_open(request, at)));
        }
        let weights = plain::weights(request);
        let all = request.weights.as_ref().map_or(weights.clone(), |weights| weights.to_vec());
        let new = plain::from_each(request, &candidates, &siting.delays);
        Self {
            weights,
            total: all.iter().sum(),
            old: plain::distances(request),
            new,
            candidates,
            siting,
        }
    }

    fn all(&self) -> Vec<usize> {
        (0..self.new.len()).collect()
    }

    fn distances(&self, chosen: &[usize]) -> Vec<f64> {
        let nearest = |(cell, &old): (usize, &f64)| {
            chosen.iter().map(|&index| self.new[index][cell]).fold(old, f64::min)
        };
        self.old.iter().enumerate().map(nearest).collect()
    }

    fn sum(&self, distances: &[f64], term: impl Fn(f64) -> f64) -> f64 {
        self.weights.iter().zip(distances).map(|(weight, &distance)| weight * term(distance)).sum()
    }

    fn covered(&self, distances: &[f64], radius: f64) -> f64 {
        self.sum(distances, |distance| f64::from(is_within(distance, radius)))
    }

    fn wanted(&self) -> f64 {
        match self.siting.share {
            Some(share) => share * self.total * (1.0 - 1e-12),
            None => self.covered(&self.distances(&self.all()), self.siting.radius),
        }
    }

    /// For the fewest sites, infinite if they are not enough.
    fn value_for(&self, chosen: &[usize], wanted: f64) -> f64 {
        let (radius, mut distances) = (self.siting.radius, self.distances(chosen));
        match self.siting.goal {
            Goal::MostCovered => self.covered(&distances, radius),
            Goal::LeastDistance => self.sum(&distances, |distance| distance.min(radius)),
            Goal::FewestSites if self.covered(&distances, radius) >= wanted => chosen.len() as f64,
            Goal::FewestSites => f64::INFINITY,
            _ => {
                let by_cell = distances.clone();
                distances.push(0.0);
                distances.sort_by(f64::total_cmp);
                let short = distances.partition_point(|&it| self.covered(&by_cell, it) < wanted);
                distances.get(short).map_or(radius, |distance| distance.min(radius))
            }
        }
    }

    pub(crate) fn value(&self, chosen: &[usize]) -> f64 {
        self.value_for(chosen, self.wanted())
    }

    pub(crate) fn before(&self) -> f64 {
        if self.siting.goal == Goal::FewestSites { 0.0 } else { self.value(&[]) }
    }

    /// What each site adds to the others, and how far off that may be by rounding.
    pub(crate) fn gains(&self, chosen: &[usize]) -> Vec<(f64, f64)> {
        let is_radius = self.siting.goal == Goal::LeastRadius;
        let radius = if is_radius { self.value(chosen) } else { self.siting.radius };
        let worth = |chosen: &[usize]| match self.siting.goal {
            Goal::LeastDistance => -self.value(chosen),
            _ => self.covered(&self.distances(chosen), radius),
        };
        let gain = |place: usize| {
            let (all, others) =
                (worth(chosen), worth(&[&chosen[..place], &chosen[place + 1..]].concat()));
            (all - others, 1e-11 * all.abs().max(others.abs()))
        };
        (0..chosen.len()).map(gain).collect()
    }

    /// What `max_gap` is a share of.
    pub(crate) fn stake(&self, chosen: &[usize]) -> f64 {
        match self.siting.goal {
            Goal::MostCovered => self.value(chosen) - self.value(&[]),
            Goal::LeastDistance => {
                let (radius, mut distances) = (self.siting.radius, self.distances(chosen));
                let at_best = distances.iter_mut().zip(self.distances(&self.all()));
                at_best.filter(|(_, best)| !is_within(*best, radius)).for_each(|(it, _)| *it = 0.0);
                self.sum(&distances, |distance| distance.min(radius))
            }
            _ => self.value(chosen),
        }
    }

    /// 1 where more is better, and -1 where less is.
    pub(crate) fn sense(&self) -> f64 {
        if self.siting.goal == Goal::MostCovered { 1.0 } else { -1.0 }
    }

    /// The best value of any subset, unless the wanted weight cannot be had.
    pub(crate) fn optimum(&self) -> Option<f64> {
        let (all, wanted) = (self.all(), self.wanted());
        if self.covered(&self.distances(&all), self.siting.radius) < wanted {
            return None;
        }
        let best_of = |count: usize| {
            let subsets =
                (0..1_u32 << all.len()).filter(|bits| bits.count_ones() as usize == count);
            let value = |bits: u32| {
                let chosen: Vec<_> = all.iter().copied().filter(|it| bits >> it & 1 == 1).collect();
                self.sense() * self.value_for(&chosen, wanted)
            };
            self.sense() * subsets.map(value).fold(f64::NEG_INFINITY, f64::max)
        };
        (self.siting.count..=all.len()).map(best_of).find(|value| value.is_finite())
    }
}
