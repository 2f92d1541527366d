//! The cells of open ground that are within a radius of a place.

use std::ops::Range;

use super::{
    lines::Lines,
    space::Point,
    tree::{Ball, Station, Tree},
};
use crate::{
    Result,
    grid::{Position, Shape},
    solver::{Control, ground::Ground},
};

/// On a curved map, rows are cut into stretches of so many cells.
const STRETCH: usize = 32;

pub(crate) struct Discs {
    lines: Lines,
    shape: Shape,
    /// On a curved map a disc may have any shape, and several parts. This has a point of each
    /// stretch, and no cell is farther than `spread` from that of its own.
    stretches: Tree,
    spread: f64,
}

fn stretches(ground: &Ground) -> usize {
    ground.globe().map_or(0, |_| ground.shape.rows() * ground.shape.cols().div_ceil(STRETCH))
}

/// The row and the columns of a stretch.
fn cells_of(shape: Shape, stretch: usize) -> (usize, Range<usize>) {
    let across = shape.cols().div_ceil(STRETCH);
    let first = stretch % across * STRETCH;
    (stretch / across, first..shape.cols().min(first + STRETCH))
}

impl Discs {
    /// The most bytes that one holds, and that each of its callers takes.
    pub(crate) fn memory(ground: &Ground) -> [usize; 2] {
        let list = 3 * stretches(ground) * size_of::<u32>();
        [Tree::memory(stretches(ground)), list + (ground.shape.cols() + 8) * size_of::<f64>()]
    }

    /// For a city of fewer than 2^32 cells. On a curved map this reads them all.
    pub(crate) fn new(ground: &Ground, control: &Control) -> Result<Self> {
        let (lines, shape) = (Lines::new(ground), ground.shape);
        let (mut middles, mut spread) = (Vec::with_capacity(stretches(ground)), 0.0_f64);
        let mut points = [Point::default(); STRETCH];
        for index in 0..stretches(ground) {
            control.check()?;
            let (row, cols) = cells_of(shape, index);
            lines.points(row, cols.clone(), &mut points);
            let on_earth = points[..cols.len()].iter().filter(|point| !point[0].is_nan());
            let Some(&point) = on_earth.clone().nth(on_earth.clone().count() / 2) else { continue };
            spread = on_earth.map(|&to| lines.space.squared(point, to)).fold(spread, f64::max);
            middles.push(Station { point, delay: 0.0, index: index as u32 });
        }
        let stretches = Tree::new(middles, lines.space, control)?;
        Ok(Self { lines, shape, stretches, spread: spread.sqrt() })
    }

    /// Visits stretches of rows, in order, as a first cell and the distances from `from`. They hold
    /// every cell within `radius`, and some that are farther.
    pub(crate) fn within(
        &self,
        from: Position,
        radius: f64,
        control: &Control,
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        let Self { lines, shape, .. } = self;
        if lines.is_uniform() {
            let span = |axis: usize, middle: usize, side: usize| {
                let reach = ((radius / lines.scale(axis)) as usize).min(side) + 1;
                middle.saturating_sub(reach)..side.min(middle + reach + 1)
            };
            let cols = span(1, from.col, shape.cols());
            let mut runs = vec![[0.0; 8]; cols.len().div_ceil(8)];
            for row in span(0, from.row, shape.rows()) {
                control.check()?;
                let first = cols.start as f64 - from.col as f64;
                lines.ruler.measure(first, row.abs_diff(from.row) as f64, &mut runs);
                visit(row * shape.cols() + cols.start, &runs.as_flattened()[..cols.len()]);
            }
            return Ok(());
        }

        // A chord is shorter than its arc; the metre is for rounding.
        let (centre, reach) = (lines.point(from), radius + self.spread + 1.0);
        let is_near =
            |ball: &Ball| lines.space.squared(centre, ball.centre).sqrt() - ball.radius <= reach;
        let mut found = Vec::new();
        self.stretches.root().visit(&is_near, &mut |stretch| found.push(stretch.index));
        found.sort_unstable();
        let mut points = [Point::default(); STRETCH];
        for stretch in found {
            control.check()?;
            let (row, cols) = cells_of(*shape, stretch as usize);
            lines.points(row, cols.clone(), &mut points);
            let distances = points.map(|point| lines.between(point, centre));
            visit(row * shape.cols() + cols.start, &distances[..cols.len()]);
        }
        Ok(())
    }
}
