//! One station's cover set: a disc on open ground, and otherwise a search.

use std::ops::Range;

use super::{
    clients::Clients,
    growth::{Growth, Scratch},
    sets::{CoverSet, SetBuilder},
};
use crate::{
    Result,
    grid::Position,
    solver::{
        Control,
        coverage::{
            problem::{Problem, with_slack},
            search::Probe,
            straight::{Discs, Lines},
        },
    },
};

/// Where a search starts, and at what distance.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) at: Position,
    pub(super) delay: f64,
}

impl Source {
    /// By number.
    pub(super) fn stations(problem: &Problem) -> Vec<Self> {
        let mut sources = Vec::with_capacity(problem.station_count());
        let stations = problem.all_stations().enumerate();
        sources.extend(stations.map(|(number, at)| Self { at, delay: problem.delay(number) }));
        sources
    }
}

/// What every source's set is made from.
pub(super) struct Catchments<'a> {
    pub(super) problem: &'a Problem,
    clients: &'a Clients,
    /// With its slack.
    radius: f64,
    /// A set need not hold a cell that it reaches no sooner than this.
    ceiling: Option<&'a [f64]>,
    /// Whether a set has its clients' distances as their costs.
    has_distances: bool,
    /// For geodesics.
    discs: Option<Discs>,
}

impl<'a> Catchments<'a> {
    pub(super) fn new(
        problem: &'a Problem,
        clients: &'a Clients,
        radius: f64,
        has_distances: bool,
        control: &Control,
    ) -> Result<Self> {
        let is_geodesic = !problem.needs_search && !Lines::new(&problem.ground).is_uniform();
        let discs = is_geodesic.then(|| Discs::new(&problem.ground, control)).transpose()?;
        Ok(Self { problem, clients, radius, ceiling: None, has_distances, discs })
    }

    pub(super) fn below(self, ceiling: &'a [f64]) -> Self {
        Self { ceiling: Some(ceiling), ..self }
    }

    /// The most bytes that it takes, and that each [`SetMaker`] takes at first.
    pub(super) fn memory(problem: &Problem) -> [usize; 2] {
        let Problem { ground, tuning, .. } = problem;
        if problem.needs_search {
            return [0, Probe::memory_on(ground, *tuning, 0.0)];
        }
        let [shared, own] = Discs::memory(ground);
        [shared, own + 3 * ground.shape.rows() * size_of::<u32>()]
    }

    fn holds(&self, cell: usize, distance: f64) -> bool {
        distance <= self.radius && self.ceiling.is_none_or(|ceiling| distance < ceiling[cell])
    }
}

/// Makes sets one after another, on one thread.
pub(super) struct SetMaker<'a> {
    catchments: &'a Catchments<'a>,
    method: Method<'a>,
    found: Found,
    builder: SetBuilder,
    /// For the probe, and for those two lists.
    scratch: [Scratch<'a>; 2],
}

enum Method<'a> {
    /// Open ground with cells of one size.
    Disc(Box<Disc>),
    /// Other open ground.
    Geodesics(&'a Discs),
    Search(Box<Probe<'a>>),
}

impl<'a> SetMaker<'a> {
    pub(super) fn new(catchments: &'a Catchments<'a>, growth: &'a Growth) -> Result<Self> {
        let Problem { ground, tuning, needs_search, .. } = catchments.problem;
        let method = if *needs_search {
            Method::Search(Box::new(Probe::on(ground, *tuning, catchments.ceiling)?))
        } else if let Some(discs) = &catchments.discs {
            Method::Geodesics(discs)
        } else {
            let disc = Disc { lines: Lines::new(ground), delay: f64::NAN, widths: Vec::new() };
            Method::Disc(Box::new(disc))
        };
        let (found, builder, scratch) =
            (Found::default(), SetBuilder::default(), [growth; 2].map(Scratch::new));
        Ok(Self { catchments, method, found, builder, scratch })
    }

    /// The set of `source`, and the number of cells that were visited to make it.
    pub(super) fn cover(&mut self, source: Source, control: &Control) -> Result<(CoverSet, usize)> {
        control.check()?;
        let Self { catchments, method, found, builder, scratch: [of_probe, of_lists] } = self;
        let mut visited = 0;
        match method {
            Method::Disc(disc) => visited = disc.paint(catchments, source, builder, control)?,
            Method::Geodesics(discs) => {
                let reach = (with_slack(catchments.radius) - source.delay).max(0.0);
                discs.within(source.at, reach, control, |first, lengths| {
                    visited += lengths.len();
                    for (cell, length) in (first..).zip(lengths) {
                        if catchments.holds(cell, source.delay + length) {
                            found.push(catchments, cell, source.delay + length);
                        }
                    }
                })?;
            }
            Method::Search(probe) => {
                probe.start(source.at, source.delay, catchments.radius);
                while probe.advance(control)?.is_some() {
                    of_probe.grow_to(probe.bytes())?;
                }
                probe.visit_cells(|cell, distance| {
                    visited += 1;
                    found.push(catchments, cell, distance);
                });
            }
        }
        found.move_to(builder);
        of_lists.grow_to(found.bytes() + builder.bytes())?;
        Ok((builder.take(), visited))
    }
}

/// Clients in the order in which they were visited.
#[derive(Default)]
struct Found {
    /// Each with its first place in `distances`.
    runs: Vec<(Range<u32>, u32)>,
    distances: Vec<f64>,
}

impl Found {
    fn bytes(&self) -> usize {
        self.runs.capacity() * size_of::<(Range<u32>, u32)>() + self.distances.capacity() * 8
    }

    #[inline]
    fn push(&mut self, catchments: &Catchments, cell: usize, distance: f64) {
        let client = catchments.clients.among(cell..cell + 1);
        if client.is_empty() {
            return;
        }
        match self.runs.last_mut() {
            Some((run, _)) if run.end == client.start => run.end = client.end,
            _ => self.runs.push((client, self.distances.len() as u32)),
        }
        if catchments.has_distances {
            self.distances.push(distance);
        }
    }

    fn move_to(&mut self, builder: &mut SetBuilder) {
        self.runs.sort_unstable_by_key(|(run, _)| run.start);
        for (run, first) in self.runs.drain(..) {
            if self.distances.is_empty() {
                builder.push_run(run);
            } else {
                builder.push_costs(run.start, &self.distances[first as usize..][..run.len()]);
            }
        }
        self.distances.clear();
    }
}

/// The same shape serves every source with the same delay, and only its outline is visited.
struct Disc {
    lines: Lines,
    delay: f64,
    /// For each number of rows from the centre, the most columns that are within the radius.
    widths: Vec<u32>,
}

impl Disc {
    fn distance(&self, rows: usize, cols: usize) -> f64 {
        self.delay + self.lines.between([0.0; 3], self.lines.point(Position::new(rows, cols)))
    }

    fn measure(&mut self, catchments: &Catchments, delay: f64) {
        self.delay = delay;
        let shape = catchments.problem.shape();
        let is_within = |rows, cols| self.distance(rows, cols) <= catchments.radius;
        let width = |rows| {
            let (mut within, mut beyond) = (0, shape.cols());
            while beyond - within > 1 {
                let middle = within.midpoint(beyond);
                *(if is_within(rows, middle) { &mut within } else { &mut beyond }) = middle;
            }
            within as u32
        };
        self.widths = (0..shape.rows()).take_while(|&rows| is_within(rows, 0)).map(width).collect();
    }

    fn paint(
        &mut self,
        catchments: &Catchments,
        Source { at, delay }: Source,
        builder: &mut SetBuilder,
        control: &Control,
    ) -> Result<usize> {
        if delay != self.delay {
            self.measure(catchments, delay);
        }
        let (shape, mut visited) = (catchments.problem.shape(), 0);
        let height = self.widths.len();
        for row in (at.row + 1).saturating_sub(height)..shape.rows().min(at.row + height) {
            let (rows, first) = (row.abs_diff(at.row), row * shape.cols());
            let width = self.widths[rows] as usize;
            let cols = at.col.saturating_sub(width)..shape.cols().min(at.col + width + 1);
            let run = catchments.clients.among(first + cols.start..first + cols.end);
            visited += 1;
            if !catchments.has_distances {
                builder.push_run(run);
                continue;
            }
            control.check()?;
            visited += run.len();
            for client in run {
                let cell = catchments.clients.cells[client as usize] as usize;
                let distance = self.distance(rows, (cell - first).abs_diff(at.col));
                if catchments.holds(cell, distance) {
                    builder.push(client, distance);
                }
            }
        }
        Ok(visited)
    }
}
