//! A goal as clients, caps and cover sets.

use crate::{
    Error, Result,
    solver::{
        Control, Limit,
        coverage::{
            catchments::{
                clients::Clients,
                cover::Cover,
                growth::Growth,
                set_maker::{Catchments, Source},
                sets::{CoverSet, covered},
            },
            problem::{Problem, with_slack},
            request::Goal,
        },
    },
};

/// What a model is made from.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub(super) problem: &'a Problem,
    pub(super) goal: Goal,
    /// Without slack.
    pub(super) radius: f64,
    pub(super) candidates: &'a [Source],
    /// Each cell's distance from the stations that there are, or any greater one where that is
    /// beyond the radius.
    pub(super) old: &'a [f64],
}

pub(super) struct Model {
    /// By candidate. For the least radius, their costs are distances.
    pub(super) sets: Vec<CoverSet>,
    /// By client, as the next two are.
    pub(super) cells: Vec<u32>,
    pub(super) weights: Vec<f64>,
    /// 0 for a client that neither a station nor a candidate has within the radius.
    pub(super) caps: Vec<f64>,
    /// What the caps of those would add up to. No choice changes it, so it is not at stake.
    pub(super) unreached: f64,
    /// For the least distance, its sum with no new station. Otherwise the weight that is covered
    /// and so is in no client.
    pub(super) before: f64,
    pub(super) on_obstacles: f64,
}

impl Question<'_> {
    /// What a cell adds to [`Model::before`], and its cap.
    fn before_and_cap(&self, cell: usize, weight: f64) -> (f64, f64) {
        match self.goal {
            Goal::LeastDistance => [weight * self.old[cell].min(self.radius); 2].into(),
            Goal::LeastRadius => (0.0, weight),
            _ if self.old[cell] <= with_slack(self.radius) => (weight, 0.0),
            _ => (0.0, weight),
        }
    }

    /// Makes the sets, with `units` of progress.
    pub(super) fn model(self, units: u64, growth: &Growth, control: &Control) -> Result<Model> {
        let Self { problem, goal, radius, candidates: sources, old } = self;
        let (mut before, mut all_caps) = (0.0, 0.0);
        let clients = Clients::find(problem, control, |cell, weight| {
            let (value, cap) = self.before_and_cap(cell, weight);
            (before, all_caps) = (before + value, all_caps + cap);
            cap > 0.0
        })?;
        let (most, remedy) = match goal {
            Goal::LeastDistance => (before, "a smaller radius or smaller weights"),
            _ => (before + all_caps, "smaller weights"),
        };
        if !most.is_finite() {
            let message = format!("the goal of siting is too large for a double; use {remedy}");
            return Err(Error::OutOfRange(message));
        }

        let reach = with_slack(radius);
        let has_distances = matches!(goal, Goal::LeastDistance | Goal::LeastRadius);
        let catchments =
            &Catchments::new(problem, &clients, reach, has_distances, control)?.below(old);
        let cost = |client: usize, distance: f64| clients.weights[client] * distance.min(radius);
        let keep =
            |set: CoverSet| if goal == Goal::LeastDistance { set.map_costs(cost) } else { set };
        let cover = Cover { catchments, sources, limit: Some(Limit::SitingMemory), units, growth };
        let sets = cover.sets(keep, control)?;

        let (cells, weights, on_obstacles) = (clients.cells, clients.weights, clients.on_obstacles);
        growth.make_room(13 * cells.len())?;
        let (is_covered, mut unreached) = (covered(&sets, cells.len(), control)?, 0.0);
        let cap = |((&cell, &weight), is_covered): ((&u32, &f64), bool)| {
            let (_, cap) = self.before_and_cap(cell as usize, weight);
            let is_reached = is_covered || old[cell as usize] <= reach;
            unreached += if is_reached { 0.0 } else { cap };
            if is_reached { cap } else { 0.0 }
        };
        let caps = cells.iter().zip(&weights).zip(is_covered).map(cap).collect();
        Ok(Model { sets, cells, weights, caps, unreached, before, on_obstacles })
    }
}

impl Model {
    /// The most of the caps that may stay uncovered, if a `share` of all the weight is wanted.
    pub(super) fn allowed(&self, share: Option<f64>) -> Result<f64> {
        let Some(share) = share else { return Ok(0.0) };
        let most = self.before + self.caps.iter().sum::<f64>();
        let total = most + self.unreached + self.on_obstacles;
        // However small a share, it is more than none.
        let wanted = (share * (1.0 - 1e-12)).max(1e-12) * total;
        if wanted > most {
            // Rounded down, so that it can be asked for.
            let possible = (most / total * 1e6).floor() / 1e6;
            let message = format!(
                "siting.share is {share}, but the stations and all the candidates together have \
                 only {possible} of the weight within the radius"
            );
            return Err(Error::invalid("siting.share", message));
        }
        Ok(most - wanted)
    }
}
