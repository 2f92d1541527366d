//! Where a file says that its grid lies.

use anyhow::{Result, ensure};

use super::crs::Crs;
use crate::{
    geo::{self, Placement},
    grid::{Position, Shape},
};

/// The map from a grid's cells to coordinates.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Georeference {
    /// The outer corner of the cell in row 0, column 0.
    pub(crate) corner: [f64; 2],
    /// The change in x per column and in y per row. The second is negative when north is up.
    pub(crate) step: [f64; 2],
    pub(crate) crs: Crs,
}

impl Georeference {
    pub(crate) fn new(corner: [f64; 2], step: [f64; 2], crs: Crs) -> Result<Self> {
        ensure!(corner.iter().all(|at| at.is_finite()), "its corner is not a finite point");
        let [width, height] = step.map(f64::abs);
        ensure!(width.is_normal() && height.is_normal(), "its cells are {width} by {height}");
        Ok(Self { corner, step, crs })
    }

    pub(crate) fn from_placement(placement: &Placement) -> Result<Self> {
        let crs = if placement.crs.is_empty() { Crs::Unknown } else { Crs::parse(&placement.crs)? };
        let step = [placement.cell_width, -placement.cell_height];
        Self::new([placement.left, placement.top], step, crs)
    }

    /// The same as a request states it, for a grid of this `shape`. A system that is not tied to
    /// the globe is left out, and one that cannot be converted is refused.
    pub(crate) fn placement(&self, shape: Shape) -> Result<Placement> {
        let [width, height] = [self.step[0], -self.step[1]];
        ensure!(
            width > 0.0 && height > 0.0,
            "it is not stored with north up and east to the right"
        );
        let mut placement = Placement::new("", self.corner, [width, height]);
        if self.crs.is_on_globe() {
            self.crs.system()?;
            placement.crs = self.crs.text().unwrap_or_default();
            geo::Map::new(&placement, shape)?;
        }
        Ok(placement)
    }

    /// The coordinates of a point given in rows and columns from the corner.
    pub(crate) fn point(&self, row: f64, col: f64) -> [f64; 2] {
        [self.corner[0] + col * self.step[0], self.corner[1] + row * self.step[1]]
    }

    pub(crate) fn centre(&self, at: Position) -> [f64; 2] {
        self.point(at.row as f64 + 0.5, at.col as f64 + 0.5)
    }

    pub(crate) fn far_corner(&self, shape: Shape) -> [f64; 2] {
        self.point(shape.rows() as f64, shape.cols() as f64)
    }

    /// The cell that holds `point`. The grid's own edges count as inside.
    pub(crate) fn locate(&self, point: [f64; 2], shape: Shape) -> Option<Position> {
        let along = |axis: usize, count: usize| {
            let cells = (point[axis] - self.corner[axis]) / self.step[axis];
            // An edge that was computed from the point may have been rounded past it.
            let slack = 8.0 * f64::EPSILON * (cells.abs() + (point[axis] / self.step[axis]).abs());
            let is_inside = cells.is_finite() && (-slack..=count as f64 + slack).contains(&cells);
            is_inside.then(|| (cells as usize).min(count - 1))
        };
        Some(Position::new(along(1, shape.rows())?, along(0, shape.cols())?))
    }

    /// The georeference of a window whose first cell is `origin`.
    pub(crate) fn starting_at(&self, origin: Position) -> Self {
        Self { corner: self.point(origin.row as f64, origin.col as f64), ..self.clone() }
    }

    pub(crate) fn check_lines_up(&self, other: &Self, shape: Shape) -> Result<()> {
        /// Headers in text round their numbers.
        const SLACK_IN_CELLS: f64 = 0.01;
        self.crs.check_same(&other.crs)?;
        let corners = |place: &Self| [place.corner, place.far_corner(shape)];
        for (mine, theirs) in corners(self).into_iter().zip(corners(other)) {
            let gap = |axis: usize| ((mine[axis] - theirs[axis]) / self.step[axis]).abs();
            ensure!(
                gap(0).max(gap(1)) <= SLACK_IN_CELLS,
                "one has a corner at {mine:?} where the other has it at {theirs:?}"
            );
        }
        // Systems with no code are told apart by where they put the grid.
        let map = |place: &Self| geo::Map::new(&place.placement(shape).ok()?, shape).ok();
        if let Some((mine, theirs)) = map(self).zip(map(other)) {
            let names = [self, other].map(|place| place.crs.name());
            ensure!(mine.overlays(&theirs), "one is in {} and the other in {}", names[0], names[1]);
        }
        Ok(())
    }

    /// Sides that differ only by a header's rounding count as equal.
    pub(crate) fn has_square_cells(&self) -> bool {
        let [width, height] = self.step.map(f64::abs);
        (width - height).abs() <= width * 1e-9
    }
}
