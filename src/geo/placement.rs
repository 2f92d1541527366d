//! A grid's corner and cell size in a coordinate system.

use crate::{Error, Result};

/// Where a grid lies. The fields are those of the contract's `Placement`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// As [`Crs::new`](super::Crs::new) reads it. If it is empty, the grid has a cell size and is
    /// not a map.
    pub crs: String,
    /// The x, or longitude, of the grid's left edge.
    pub left: f64,
    /// The y, or latitude, of its top edge. Rows run down from there.
    pub top: f64,
    /// In the unit of `crs`: finite and above 0.
    pub cell_width: f64,
    /// As `cell_width`.
    pub cell_height: f64,
}

impl Placement {
    /// From the outer corner of the top left cell, and the size of a cell.
    pub fn new(
        crs: impl Into<String>,
        [left, top]: [f64; 2],
        [cell_width, cell_height]: [f64; 2],
    ) -> Self {
        Self { crs: crs.into(), left, top, cell_width, cell_height }
    }

    /// Refuses numbers that place nothing.
    pub(crate) fn check(&self) -> Result<()> {
        let refuse = |name: &str, value: f64, rule: &str| {
            let field = format!("placement.{name}");
            Err(Error::invalid(&field, format!("{field} is {value:?}; it must be {rule}")))
        };
        for (name, value) in [("left", self.left), ("top", self.top)] {
            if !value.is_finite() {
                return refuse(name, value, "finite");
            }
        }
        for (name, value) in [("cell_width", self.cell_width), ("cell_height", self.cell_height)] {
            if !(value.is_normal() && value > 0.0) {
                return refuse(name, value, "finite and above 0");
            }
        }
        Ok(())
    }

    /// The width and height. Sides that differ only by a header's rounding are made equal.
    pub(crate) fn sides(&self) -> [f64; 2] {
        let is_square = (self.cell_width - self.cell_height).abs() <= self.cell_width * 1e-9;
        [self.cell_width, if is_square { self.cell_width } else { self.cell_height }]
    }

    /// The coordinates of the point that is so many columns and rows from the corner.
    pub(crate) fn point(&self, [across, down]: [f64; 2]) -> [f64; 2] {
        [self.left + across * self.cell_width, self.top - down * self.cell_height]
    }

    /// The reverse of [`Self::point`].
    pub(crate) fn offset(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [(x - self.left) / self.cell_width, (self.top - y) / self.cell_height]
    }
}
