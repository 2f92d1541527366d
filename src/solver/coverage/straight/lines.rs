//! The distance between any two cells of open ground.

use std::ops::Range;

use super::space::{Point, Space};
use crate::{
    grid::Position,
    solver::{
        coverage::ruler::{Offset, Ruler},
        ground::{Ground, Map},
    },
};

#[derive(Clone)]
pub(crate) struct Lines {
    pub(super) space: Space,
    pub(super) ruler: Ruler,
    /// `None` unless the map is curved.
    pub(super) map: Option<Map>,
}

impl Lines {
    pub(crate) fn new(ground: &Ground) -> Self {
        let ruler = Ruler::new(ground.metric, ground.cell_size);
        Self { space: Space::of(ground), ruler, map: ground.globe().cloned() }
    }

    /// Whether a distance is a function of the rows and columns between two cells.
    pub(crate) fn is_uniform(&self) -> bool {
        self.map.is_none()
    }

    pub(crate) fn point(&self, at: Position) -> Point {
        match &self.map {
            Some(map) => self.space.scaled(map.centre(at)),
            None => [at.row as f64, at.col as f64, 0.0],
        }
    }

    /// Turns rows and columns into points. That is quickest row by row.
    pub(super) fn locate<'a>(&self, cells: impl Iterator<Item = &'a mut Point>) {
        let Some(map) = &self.map else { return };
        let mut last = (usize::MAX, [0.0; 2]);
        for cell in cells {
            let at = Position::new(cell[0] as usize, cell[1] as usize);
            *cell = self.space.scaled(if map.is_cylindrical() {
                if last.0 != at.row {
                    last = (at.row, map.parallel(at.row));
                }
                let ([radius, height], [cos, sin]) = (last.1, map.meridian(at.col));
                [radius * cos, radius * sin, height]
            } else {
                map.centre(at)
            });
        }
    }

    /// The points of some consecutive cells of a row.
    pub(super) fn points(&self, row: usize, cols: Range<usize>, out: &mut [Point]) {
        let out = &mut out[..cols.len()];
        match &self.map {
            Some(map) => {
                map.centres(row, cols, out);
                out.iter_mut().for_each(|point| *point = self.space.scaled(*point));
            }
            None => cols.zip(out).for_each(|(col, point)| *point = [row as f64, col as f64, 0.0]),
        }
    }

    /// Under the ground's metric, as the tiles have it. Infinite if either is off the Earth.
    pub(crate) fn between(&self, a: Point, b: Point) -> f64 {
        if self.is_uniform() {
            let [rows, cols] = [0, 1].map(|axis| (a[axis] - b[axis]).abs() as u32);
            return self.ruler.length(Offset { rows, cols });
        }
        let chord = self.space.squared(a, b).sqrt();
        if chord.is_nan() { f64::INFINITY } else { self.space.length(chord) }
    }

    /// No distance is less than this times the difference of two points along `axis`.
    pub(crate) fn scale(&self, axis: usize) -> f64 {
        match self.space {
            Space::Plane { scales: [down, across], unit } => [down, across, 0.0][axis] * unit,
            Space::Earth { .. } => 1.0,
        }
    }
}
