//! The contract's `Siting`, checked.

use crate::{
    Error, Result,
    grid::{Position, cell_set::members},
    solver::{
        Control, Limit, Limits,
        coverage::request::{Goal, Siting},
        ground::Ground,
    },
};

const MAX_COUNT: usize = 10_000;
/// The fewest sites may be more, up to what one message holds.
const MAX_FEWEST: usize = 30_000;

impl Goal {
    /// Whether it is to bring a share of the weight within a radius.
    pub(crate) fn has_wanted_weight(self) -> bool {
        matches!(self, Self::FewestSites | Self::LeastRadius)
    }
}

/// Which sites are to be chosen, and among what.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    /// For the fewest sites, the most that there may be.
    pub(crate) count: usize,
    pub(crate) goal: Goal,
    /// As given, without slack.
    pub(crate) radius: f64,
    pub(crate) max_gap: f64,
    pub(crate) share: Option<f64>,
    /// At least `count`.
    pub(crate) candidate_count: usize,
    /// On open cells. With none, the candidates are the open cells at `spacing`.
    listed: Vec<Position>,
    delays: Vec<f64>,
    spacing: usize,
}

impl Choice {
    /// The candidates that are listed have been placed.
    pub(super) fn new(
        siting: Siting,
        ground: &Ground,
        limits: Limits,
        control: &Control,
    ) -> Result<Self> {
        let Siting {
            count, goal, radius, candidates: listed, delays, spacing, max_gap, share, ..
        } = siting;
        let refuse = |name: &str, fault: String| {
            Err(Error::invalid(format!("siting.{name}"), format!("siting.{name} {fault}")))
        };
        for (name, value) in [("radius", radius), ("max_gap", max_gap)] {
            if !(0.0..=f64::MAX).contains(&value) {
                return refuse(name, format!("is {value:?}; it must be finite and from 0 up"));
            }
        }
        let is_fewest = goal == Goal::FewestSites;
        if is_fewest && count != 0 {
            return refuse("count", "does not go with GOAL_FEWEST_SITES, which finds it".into());
        }
        if !is_fewest && !(1..=MAX_COUNT).contains(&count) {
            return refuse("count", format!("is {count}; it must be from 1 to {MAX_COUNT}"));
        }
        match share {
            Some(_) if !goal.has_wanted_weight() => {
                return refuse(
                    "share",
                    "goes only with GOAL_FEWEST_SITES and GOAL_LEAST_RADIUS".into(),
                );
            }
            Some(share) if !(share > 0.0 && share <= 1.0) => {
                return refuse("share", format!("is {share:?}; it must be above 0 and up to 1"));
            }
            _ => {}
        }
        match spacing {
            Some(0) => return refuse("spacing", "is 0; it must be at least 1".into()),
            Some(_) if !listed.is_empty() => {
                return refuse("spacing", "does not go with candidates; set only one".into());
            }
            _ => {}
        }

        let spacing = spacing.unwrap_or(1);
        let mut candidate_count = listed.len();
        if listed.is_empty() {
            // Lest a vast city be counted to its end, the limit is checked on the way.
            for_each_spaced(ground, spacing, control, |cells| {
                candidate_count += cells.len();
                limits.check(Limit::Candidates, candidate_count as u64)
            })?;
        }
        if count > candidate_count {
            return refuse(
                "count",
                format!("is {count}, but there are {candidate_count} candidates"),
            );
        }
        let (radius, max_gap) = (radius.abs(), max_gap.abs());
        let count = if is_fewest { candidate_count.min(MAX_FEWEST) } else { count };
        Ok(Self { count, goal, radius, max_gap, share, candidate_count, listed, delays, spacing })
    }

    /// Each candidate's cell. A city that is sited has fewer than 2^32.
    pub(crate) fn cells(&self, ground: &Ground, control: &Control) -> Result<Vec<u32>> {
        let mut cells = Vec::with_capacity(self.candidate_count);
        cells.extend(self.listed.iter().map(|&at| ground.shape.index(at) as u32));
        if self.listed.is_empty() {
            for_each_spaced(ground, self.spacing, control, |more| {
                cells.extend_from_slice(more);
                Ok(())
            })?;
        }
        Ok(cells)
    }

    pub(crate) fn delay(&self, candidate: usize) -> f64 {
        self.delays.get(candidate).copied().unwrap_or(0.0)
    }
}

/// Visits the open cells whose row and column are multiples of `spacing`, some at a time.
fn for_each_spaced(
    ground: &Ground,
    spacing: usize,
    control: &Control,
    mut visit: impl FnMut(&[u32]) -> Result<()>,
) -> Result<()> {
    const RUN: usize = 1 << 14;
    let (rows, cols) = (ground.shape.rows(), ground.shape.cols());
    let (mut words, mut cells) = (Vec::new(), Vec::new());
    for first in (0..rows).step_by(spacing).map(|row| row * cols) {
        for start in (0..cols).step_by(RUN) {
            control.check()?;
            let end = cols.min(start + RUN);
            ground.obstacles.read(first + start..first + end, &mut words);
            words.iter_mut().for_each(|word| *word = !*word);
            cells.clear();
            if spacing == 1 {
                let open = members(start, &words).take_while(|&col| col < end);
                cells.extend(open.map(|col| (first + col) as u32));
            } else {
                let spaced = (start.next_multiple_of(spacing)..end).step_by(spacing);
                let is_open =
                    |col: &usize| words[(col - start) / 64] >> ((col - start) % 64) & 1 == 1;
                cells.extend(spaced.filter(is_open).map(|col| (first + col) as u32));
            }
            visit(&cells)?;
        }
    }
    Ok(())
}
