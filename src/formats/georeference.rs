//! Where a grid lies on a map, and how large its cells are on the ground.

use anyhow::{Result, ensure};

pub(crate) use super::stretch::{CellSizes, Scale};
use super::{
    Notes,
    crs::{Crs, Transform, WAY_OUT},
    stretch::{self, Map},
};
use crate::{
    geo::{self, Placement},
    grid::{Position, Shape},
};

/// Gives the WGS 84 longitude and latitude of a cell's centre, or NaN if that is off the globe.
pub(crate) type ToDegrees = Box<dyn Fn(Position) -> [f64; 2]>;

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

    /// From GDAL's six numbers: x of the corner and its changes per column and per row, then y's.
    pub(crate) fn from_affine([x, dx, skew_x, y, skew_y, dy]: [f64; 6], crs: Crs) -> Result<Self> {
        ensure!(
            skew_x.abs() <= dx.abs() * 1e-9 && skew_y.abs() <= dy.abs() * 1e-9,
            "the raster is rotated; {WAY_OUT}"
        );
        Self::new([x, y], [dx, dy], crs)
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
        // Systems with no code are told apart by where they put the grid, datum shifts aside.
        const SLACK_IN_METRES: f64 = 2000.0;
        let middle = self.point(shape.rows() as f64 / 2.0, shape.cols() as f64 / 2.0);
        if let (Ok(mine), Ok(theirs)) = (self.crs.transform(), other.crs.transform()) {
            let gap = stretch::distance(mine.to_degrees(middle), theirs.to_degrees(middle));
            let (mine, theirs) = (self.crs.name(), other.crs.name());
            ensure!(
                gap.is_nan() || gap < SLACK_IN_METRES,
                "one is in {mine} and the other in {theirs}"
            );
        }
        Ok(())
    }

    /// Whether coordinates are longitude and latitude. Where the file does not say, they are if
    /// cells are small, the grid fits the globe, and it is not a drawing with a corner at 0, 0.
    pub(crate) fn in_degrees(&self, shape: Shape) -> bool {
        self.crs.is_geographic().unwrap_or_else(|| {
            let ([west, north], [east, south]) = (self.corner, self.far_corner(shape));
            self.step.iter().all(|step| step.abs() < 1.0)
                && [west, east].iter().all(|x| (-181.0..=361.0).contains(x))
                && [north, south].iter().all(|y| y.abs() <= 91.0)
                && !(west == 0.0 && north.abs().min(south.abs()) < 1e-9)
        })
    }

    /// Sides that differ only by a header's rounding count as equal.
    pub(crate) fn has_square_cells(&self) -> bool {
        let [width, height] = self.step.map(f64::abs);
        (width - height).abs() <= width * 1e-9
    }

    /// The sizes of the cells on the ground, with a warning of how far off they may be. They
    /// differ from row to row only if that is needed, and allowed `by_row`.
    pub(crate) fn cell_sizes(
        &self,
        shape: Shape,
        by_row: bool,
        notes: &mut Notes,
    ) -> Result<CellSizes> {
        let [width, height] = self.step.map(f64::abs);
        let height = if self.has_square_cells() { width } else { height };
        let own = Scale { width, height, unit: self.crs.unit() };
        let map = Map { corner: self.corner, step: self.step, shape };
        if self.in_degrees(shape) {
            return stretch::in_degrees(&map, &self.crs, by_row, notes);
        }
        Ok(stretch::projected(&map, &self.crs, own, by_row, notes))
    }

    /// The way between the coordinates and WGS 84, unless they are degrees that need no change.
    fn transform(&self, shape: Shape, notes: &mut Notes) -> Result<Option<Transform>> {
        if !self.in_degrees(shape) {
            return self.crs.checked_transform(notes).map(Some);
        }
        let transform = self.crs.checked_transform(notes).ok();
        if transform.is_none() && self.crs.is_on_globe() {
            self.crs.warn_of_datum(notes);
        }
        Ok(transform.filter(Transform::moves_points))
    }

    pub(crate) fn cell_to_degrees(&self, shape: Shape, notes: &mut Notes) -> Result<ToDegrees> {
        let (transform, place) = (self.transform(shape, notes)?, self.clone());
        Ok(Box::new(move |at| {
            let centre = place.centre(at);
            let [east, north] = transform.as_ref().map_or(centre, |way| way.to_degrees(centre));
            [if east > 180.0 { east - 360.0 } else { east }, north]
        }))
    }

    /// The map from WGS 84 longitude and latitude to the cell that holds them.
    pub(super) fn degrees_to_cell(
        &self,
        shape: Shape,
        notes: &mut Notes,
    ) -> Result<impl Fn([f64; 2]) -> Option<Position> + use<'_>> {
        let transform = self.transform(shape, notes)?;
        // A raster's longitudes may run from 0 or from -180.
        let turns: &[f64] = if self.in_degrees(shape) { &[0.0, 360.0, -360.0] } else { &[0.0] };
        Ok(move |point| {
            let [x, y] = transform.as_ref().map_or(point, |way| way.to_map(point));
            turns.iter().find_map(|turn| self.locate([x + turn, y], shape))
        })
    }
}
