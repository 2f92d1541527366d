//! Where a grid lies on a map, and how large its cells are on the ground.

use anyhow::{Result, ensure};

use super::{
    Notes,
    crs::{Crs, EQUATORIAL_RADIUS},
    rounded,
};
use crate::grid::{Position, Shape};

/// The map from a grid's cells to coordinates.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Georeference {
    /// The outer corner of the cell in row 0, column 0.
    pub(crate) corner: [f64; 2],
    /// The change in x per column and in y per row. The second is negative when north is up.
    pub(crate) step: [f64; 2],
    pub(crate) crs: Crs,
}

/// The size of a cell, in the unit that distances will have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// The unit's symbol, if it is known.
    pub(crate) unit: Option<&'static str>,
}

impl Georeference {
    pub(crate) fn new(corner: [f64; 2], step: [f64; 2], crs: Crs) -> Result<Self> {
        ensure!(corner.iter().all(|at| at.is_finite()), "its corner is not a finite point");
        let [width, height] = step.map(f64::abs);
        ensure!(width.is_normal() && height.is_normal(), "its cells are {width} by {height}");
        Ok(Self { corner, step, crs })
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
            (0.0..=count as f64).contains(&cells).then(|| (cells as usize).min(count - 1))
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

    /// The size of a cell on the ground. One in degrees is measured at the middle latitude.
    pub(crate) fn scale(&self, shape: Shape, notes: &mut Notes) -> Result<Scale> {
        let [width, height] = self.step.map(f64::abs);
        if !self.in_degrees(shape) {
            if self.crs.is_web_mercator() {
                notes.add(
                    "Web Mercator stretches distances away from the equator; \
                     reproject the raster, or give --cell-size",
                );
            }
            let height = if self.has_square_cells() { width } else { height };
            return Ok(Scale { width, height, unit: self.crs.unit() });
        }
        let latitude = self.point(shape.rows() as f64 / 2.0, 0.0)[1];
        ensure!(latitude.abs() < 90.0, "it is in degrees, but its middle latitude is {latitude}");
        let [east, north] = metres_per_degree(latitude);
        let scale = Scale { width: width * east, height: height * north, unit: Some("m") };
        let evidence = match self.crs.is_geographic() {
            Some(_) => "is in degrees",
            None => "names no coordinate system but seems to be in degrees",
        };
        notes.add(format!(
            "warning: the raster {evidence}, so distances are approximate: a cell is taken as {} \
             by {} m, its size at the middle latitude, {}. --cell-size overrides this",
            rounded(scale.width),
            rounded(scale.height),
            rounded(latitude),
        ));
        Ok(scale)
    }
}

/// The lengths of a degree of longitude and of latitude on the WGS 84 ellipsoid.
fn metres_per_degree(latitude: f64) -> [f64; 2] {
    const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;
    let (sin, cos) = latitude.to_radians().sin_cos();
    let squash = 1.0 - ECCENTRICITY_SQUARED * sin * sin;
    let normal = EQUATORIAL_RADIUS / squash.sqrt();
    [normal * cos, normal * (1.0 - ECCENTRICITY_SQUARED) / squash].map(f64::to_radians)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_degree_has_its_tabulated_length() {
        assert_eq!(metres_per_degree(0.0).map(f64::round), [111_319.0, 110_574.0]);
        assert_eq!(metres_per_degree(45.0).map(f64::round), [78_847.0, 111_132.0]);
    }
}
