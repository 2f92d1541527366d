//! How coverage and stones measure distance.

use std::fmt::Display;

use crate::{Error, Result};

/// How distance is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// Steps up, down, left and right.
    #[default]
    Manhattan,
    /// Diagonal steps too, as long as straight ones. Needs square cells.
    Chessboard,
    /// Diagonal steps too, as long as the cell's diagonal.
    Octile,
    /// Travel in any direction: the straight line on open ground, and on other ground the cheapest
    /// path of straight legs between cells' centres and corners.
    Euclidean,
}

/// The size of a cell, in the unit that distances should have. Both sides are finite and above 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CellSize {
    /// The distance between neighbouring columns.
    pub width: f64,
    /// The distance between neighbouring rows.
    pub height: f64,
}

impl CellSize {
    pub(super) const UNIT: Self = Self { width: 1.0, height: 1.0 };

    /// Refuses a size that is no size, or that does not go with `metric`.
    pub(super) fn check(self, field: impl Display, metric: Metric) -> Result<Self> {
        let Self { width, height } = self;
        let rule = if ![width, height].iter().all(|side| side.is_finite() && *side > 0.0) {
            "both must be finite and above 0"
        } else if metric == Metric::Chessboard && !self.is_square() {
            "METRIC_CHESSBOARD needs square cells, so use METRIC_OCTILE"
        } else {
            return Ok(self);
        };
        let message = format!("{field} has width {width:?} and height {height:?}; {rule}");
        Err(Error::invalid(field.to_string(), message))
    }

    pub(super) fn shorter_side(self) -> f64 {
        self.width.min(self.height)
    }

    pub(super) fn is_square(self) -> bool {
        self.width == self.height
    }

    /// The length of a diagonal step, kept finite. `hypot` is avoided because its last digit
    /// differs between C libraries.
    pub(super) fn diagonal(self, metric: Metric) -> f64 {
        let (short, long) = (self.width.min(self.height), self.width.max(self.height));
        let length = match metric {
            Metric::Manhattan => short + long,
            Metric::Chessboard => long,
            Metric::Octile | Metric::Euclidean => {
                long * (1.0 + (short / long) * (short / long)).sqrt()
            }
        };
        length.min(f64::MAX)
    }
}
