//! One candidate's cover set: a disc on open ground, and otherwise a search.

use std::ops::Range;

use super::{
    clients::Clients,
    sets::{CoverSet, SetBuilder},
};
use crate::{
    Result,
    grid::Position,
    solver::{
        Control,
        coverage::{
            problem::{Choice, Problem, with_slack},
            request::Goal,
            ruler::{Offset, Ruler},
            search::Probe,
        },
    },
};

/// What every candidate's set is made from.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) problem: &'a Problem,
    pub(super) choice: &'a Choice,
    pub(super) clients: &'a Clients,
    /// Each cell's distance from the stations that there are.
    pub(super) old: &'a [f64],
}

impl Inputs<'_> {
    fn cost(&self, client: u32, distance: f64) -> f64 {
        self.clients.weights[client as usize] * distance.min(self.choice.radius)
    }
}

/// Makes sets one after another, on one thread.
pub(super) struct SetMaker<'a> {
    inputs: Inputs<'a>,
    method: Method<'a>,
    builder: SetBuilder,
}

enum Method<'a> {
    Disc(Disc),
    Search(Box<Searcher<'a>>),
}

impl<'a> SetMaker<'a> {
    pub(super) fn new(inputs: Inputs<'a>) -> Result<Self> {
        let reach = with_slack(inputs.choice.radius);
        let method = if inputs.problem.needs_search {
            let probe = Probe::new(inputs.problem, inputs.old, reach)?;
            Method::Search(Box::new(Searcher { probe, runs: Vec::new(), costs: Vec::new() }))
        } else {
            Method::Disc(Disc::new(inputs.problem, reach))
        };
        Ok(Self { inputs, method, builder: SetBuilder::default() })
    }

    /// The set of a candidate at a cell, and the number of cells that were visited to make it.
    pub(super) fn cover(
        &mut self,
        candidate: usize,
        cell: usize,
        control: &Control,
    ) -> Result<(CoverSet, usize)> {
        control.check()?;
        let Self { inputs, method, builder } = self;
        let at = inputs.problem.shape().position(cell);
        let visited = match method {
            Method::Disc(disc) => disc.paint(inputs, at, builder, control)?,
            Method::Search(searcher) => {
                searcher.search(inputs, (at, inputs.choice.delay(candidate)), builder, control)?
            }
        };
        Ok((builder.take(), visited))
    }
}

struct Disc {
    ruler: Ruler,
    /// For each number of rows from the centre, the most columns that are within reach.
    widths: Vec<u32>,
}

impl Disc {
    fn new(problem: &Problem, reach: f64) -> Self {
        let ruler = Ruler::new(problem.ground.metric, problem.ground.cell_size);
        let is_within = |rows, cols| ruler.length(Offset { rows, cols }) <= reach;
        let width = |rows| {
            let (mut within, mut beyond) = (0, problem.shape().cols() as u32);
            while beyond - within > 1 {
                let middle = within.midpoint(beyond);
                *(if is_within(rows, middle) { &mut within } else { &mut beyond }) = middle;
            }
            within
        };
        let rows = (0..problem.shape().rows() as u32).take_while(|&rows| is_within(rows, 0));
        Self { ruler, widths: rows.map(width).collect() }
    }

    fn paint(
        &self,
        inputs: &Inputs,
        at: Position,
        builder: &mut SetBuilder,
        control: &Control,
    ) -> Result<usize> {
        let (shape, mut visited) = (inputs.problem.shape(), 0);
        let height = self.widths.len();
        for row in (at.row + 1).saturating_sub(height)..shape.rows().min(at.row + height) {
            let (rows, first) = (row.abs_diff(at.row), row * shape.cols());
            let width = self.widths[rows] as usize;
            let cols = at.col.saturating_sub(width)..shape.cols().min(at.col + width + 1);
            let run = inputs.clients.among(first + cols.start..first + cols.end);
            visited += 1;
            if inputs.choice.goal == Goal::MostCovered {
                builder.push_run(run);
                continue;
            }
            control.check()?;
            visited += run.len();
            for client in run {
                let cell = inputs.clients.cells[client as usize] as usize;
                let cols = (cell - first).abs_diff(at.col) as u32;
                let distance = self.ruler.length(Offset { rows: rows as u32, cols });
                if distance < inputs.old[cell] {
                    builder.push(client, inputs.cost(client, distance));
                }
            }
        }
        Ok(visited)
    }
}

struct Searcher<'a> {
    probe: Probe<'a>,
    /// Clients in the order of the probe's visits, each run with its first place in `costs`.
    runs: Vec<(Range<u32>, u32)>,
    costs: Vec<f64>,
}

impl Searcher<'_> {
    fn search(
        &mut self,
        inputs: &Inputs,
        (at, delay): (Position, f64),
        builder: &mut SetBuilder,
        control: &Control,
    ) -> Result<usize> {
        let Self { probe, runs, costs } = self;
        let (has_costs, mut visited) = (inputs.choice.goal == Goal::LeastDistance, 0);
        costs.clear();
        probe.run(at, delay, control, |cell, distance| {
            visited += 1;
            let client = inputs.clients.among(cell..cell + 1);
            if client.is_empty() {
                return;
            }
            match runs.last_mut() {
                Some((run, _)) if run.end == client.start => run.end = client.end,
                _ => runs.push((client.clone(), costs.len() as u32)),
            }
            if has_costs {
                costs.push(inputs.cost(client.start, distance));
            }
        })?;
        runs.sort_unstable_by_key(|(run, _)| run.start);
        for (run, first) in runs.drain(..) {
            if has_costs {
                builder.push_costs(run.start, &costs[first as usize..][..run.len()]);
            } else {
                builder.push_run(run);
            }
        }
        Ok(visited)
    }
}
