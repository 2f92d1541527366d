//! Scan conversion: the cells of straight segments, and of the polygons that they bound.
//!
//! Points are offsets, `[columns, rows]` from the grid's outer corner.

use std::ops::Range;

use ::geo::Polygon;

use super::{
    meter::Meter,
    placement::Placement,
    runs::{self, Run},
};
use crate::{
    Error, Result,
    grid::Shape,
    solver::{Control, Limit},
};

/// Each segment is a step, and so is each row that it spans.
const MOST_STEPS: u64 = 1 << 24;
/// A point that is this near the line between two cells is on it, but for rounding.
const SNAP: f64 = 1e-5;

pub(super) struct Scan {
    extent: [f64; 2],
    runs: Vec<Run>,
    /// Where the edges of the polygon in hand cross the middles of rows.
    crossings: Vec<(usize, f64)>,
    steps: u64,
    pub(super) meter: Meter,
}

impl Scan {
    pub(super) fn new(shape: Shape, meter: Meter) -> Self {
        let extent = [shape.cols() as f64, shape.rows() as f64];
        Self { extent, runs: Vec::new(), crossings: Vec::new(), steps: 0, meter }
    }

    /// Counts work that keeps nothing.
    pub(super) fn step(&mut self) -> Result<()> {
        self.steps += 1;
        self.spend(0)
    }

    /// Counts work that makes so many runs or crossings. While a vector grows, it holds three times
    /// its length.
    fn spend(&mut self, runs: usize) -> Result<()> {
        self.steps += runs as u64;
        if self.steps > MOST_STEPS {
            let (asked, allowed) = (self.steps, MOST_STEPS);
            return Err(Error::TooLarge { limit: Limit::ShapeSteps, asked, allowed });
        }
        self.meter.take(runs * 3 * size_of::<Run>())
    }

    /// Takes the cell of each point of a segment. Where it passes from row to row, both rows take
    /// that column, so each cell shares a side with the one before.
    pub(super) fn line(&mut self, from: [f64; 2], to: [f64; 2]) -> Result<()> {
        // The grid's own edges are on it.
        let cells = |[low, high]: [f64; 2], count: f64| match high >= 0.0 && low <= count {
            true => low.min(count - 1.0) as usize..high.min(count - 1.0) as usize + 1,
            false => 0..0,
        };
        self.take_segment(from, to, cells)
    }

    /// Takes the cells that a polygon's edge passes through, and not those that it only touches.
    pub(super) fn edge(&mut self, from: [f64; 2], to: [f64; 2]) -> Result<()> {
        let cells =
            |[low, high]: [f64; 2], count: f64| low as usize..high.ceil().min(count) as usize;
        self.take_segment(from, to, cells)
    }

    /// `cells` gives those that a range of offsets takes, of so many.
    fn take_segment(
        &mut self,
        from: [f64; 2],
        to: [f64; 2],
        cells: impl Fn([f64; 2], f64) -> Range<usize>,
    ) -> Result<()> {
        let [top, bottom] = downward(from.map(snapped), to.map(snapped));
        let is_beside = top[0].max(bottom[0]) < 0.0 || top[0].min(bottom[0]) > self.extent[0];
        let rows = if is_beside { 0..0 } else { cells([top[1], bottom[1]], self.extent[1]) };
        self.spend(rows.len())?;
        for row in rows {
            let enters =
                if top[1] >= row as f64 { top[0] } else { across(top, bottom, row as f64) };
            let below = (row + 1) as f64;
            let leaves = if bottom[1] <= below { bottom[0] } else { across(top, bottom, below) };
            let span = [enters.min(leaves), enters.max(leaves)].map(snapped);
            self.runs.push(Run { row, cols: cells(span, self.extent[0]) });
        }
        Ok(())
    }

    pub(super) fn cell(&mut self, row: usize, col: usize) -> Result<()> {
        self.spend(1)?;
        self.runs.push(Run { row, cols: col..col + 1 });
        Ok(())
    }

    /// Adds an edge to the polygon in hand.
    pub(super) fn bound(&mut self, from: [f64; 2], to: [f64; 2]) -> Result<()> {
        let [top, bottom] = downward(from, to);
        let [first, end] = [top, bottom].map(|point| first_centre(point[1], self.extent[1]));
        self.spend(end - first)?;
        self.crossings.extend((first..end).map(|row| (row, across(top, bottom, row as f64 + 0.5))));
        Ok(())
    }

    /// Takes the cells whose centres are inside the polygon in hand, by the even-odd rule.
    pub(super) fn fill(&mut self) {
        self.crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let col = |crossing: (usize, f64)| first_centre(crossing.1, self.extent[0]);
        let pairs = self.crossings.chunks_exact(2);
        self.runs
            .extend(pairs.map(|pair| Run { row: pair[0].0, cols: col(pair[0])..col(pair[1]) }));
        self.crossings.clear();
    }

    /// All the cells that were taken since the last call, in order.
    pub(super) fn finish(&mut self) -> Vec<Run> {
        runs::merge(&mut self.runs);
        std::mem::take(&mut self.runs)
    }
}

fn snapped(offset: f64) -> f64 {
    if (offset - offset.round()).abs() < SNAP { offset.round() } else { offset }
}

/// An edge that two polygons share then gives both the same numbers.
fn downward(from: [f64; 2], to: [f64; 2]) -> [[f64; 2]; 2] {
    if from[1] <= to[1] { [from, to] } else { [to, from] }
}

/// Where a segment is when it is this far `down`.
fn across(top: [f64; 2], bottom: [f64; 2], down: f64) -> f64 {
    top[0] + (down - top[1]) / (bottom[1] - top[1]) * (bottom[0] - top[0])
}

/// The first of `count` cells whose centre is at `offset` or past it, or else `count`.
fn first_centre(offset: f64, count: f64) -> usize {
    (offset - 0.5).ceil().min(count) as usize
}

/// The cells whose centres are inside `polygons`, which are in the coordinates of the `placement`.
/// A centre on an edge that two polygons share is in just one of them.
pub(crate) fn centres_in<'a>(
    placement: &Placement,
    shape: Shape,
    polygons: impl IntoIterator<Item = &'a Polygon>,
) -> Result<Vec<Run>> {
    let mut scan = Scan::new(shape, Meter::new(&Control::new()));
    for polygon in polygons {
        let rings = [polygon.exterior()].into_iter().chain(polygon.interiors());
        for edge in rings.flat_map(|ring| ring.lines()) {
            scan.bound(placement.offset(edge.start.into()), placement.offset(edge.end.into()))?;
        }
        scan.fill();
    }
    Ok(scan.finish())
}
