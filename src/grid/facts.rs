//! What checking learns of a grid, which a named grid keeps so that no call scans it again.

use super::cell_set::CellSet;

/// The range of a grid's cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extremes {
    /// Over the cells that are numbers, the infinities included.
    pub(crate) least: f64,
    pub(crate) most: f64,
    pub(crate) has_nan: bool,
}

impl Extremes {
    /// Those of no cell at all.
    pub(crate) const NONE: Self =
        Self { least: f64::INFINITY, most: f64::NEG_INFINITY, has_nan: false };

    pub(crate) fn with(self, cell: f64) -> Self {
        self.join(if cell.is_nan() {
            Self { has_nan: true, ..Self::NONE }
        } else {
            Self { least: cell, most: cell, has_nan: false }
        })
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            has_nan: self.has_nan || other.has_nan,
        }
    }

    pub(crate) fn are_finite(self) -> bool {
        !self.has_nan && self.least > f64::NEG_INFINITY && self.most < f64::INFINITY
    }
}

/// Of a grid whose cells with no data are read as NaN.
#[derive(Debug, PartialEq)]
pub(crate) struct Facts {
    pub(crate) extremes: Extremes,
    /// The cells that are NaN or infinite.
    pub(crate) not_finite: CellSet,
    /// Its stations, buildings and obstacles, if it can be a city.
    pub(crate) classes: Option<[CellSet; 3]>,
}

#[cfg(feature = "server")]
impl Facts {
    pub(crate) fn bytes(&self) -> usize {
        self.classes.iter().flatten().chain([&self.not_finite]).map(CellSet::size).sum()
    }
}
