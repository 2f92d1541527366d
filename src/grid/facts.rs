//! What checking learns of a grid, which a named grid keeps so that no call scans it again.

use std::sync::Mutex;

use super::cell_set::CellSet;
use crate::{Result, sync::lock};

/// The sets of cells by value that a named grid keeps.
const MAX_SETS: usize = 4;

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
    /// The values that it holds, in order; or if there are too many for land cover, some of them.
    pub(crate) values: Vec<f64>,
    pub(crate) sets: RecentSets,
}

/// The cells that hold any of some values, such as the classes that have no speed. The set that was
/// used last is last.
#[derive(Debug, Default)]
pub(crate) struct RecentSets(Mutex<Vec<(Vec<u64>, CellSet)>>);

impl RecentSets {
    pub(crate) fn get_or_make(
        &self,
        values: &[f64],
        make: impl FnOnce() -> Result<CellSet>,
    ) -> Result<CellSet> {
        let key: &[u64] = bytemuck::cast_slice(values);
        let known = lock(&self.0).iter().find(|entry| entry.0 == key).map(|entry| entry.1.clone());
        let set = known.map_or_else(make, Ok)?;
        let mut sets = lock(&self.0);
        sets.retain(|entry| entry.0 != key);
        if sets.len() == MAX_SETS {
            sets.remove(0);
        }
        sets.push((key.to_vec(), set.clone().shared()));
        Ok(set)
    }
}

/// They follow from the grid, so they never tell two grids apart.
impl PartialEq for RecentSets {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[cfg(feature = "server")]
impl Facts {
    pub(crate) fn bytes(&self) -> usize {
        let can_be_cover = self.values.iter().all(|value| value.fract() == 0.0 || value.is_nan());
        let recent = usize::from(can_be_cover) * MAX_SETS * (self.not_finite.universe() / 8);
        let sets = self.classes.iter().flatten().chain([&self.not_finite]);
        sets.map(CellSet::size).sum::<usize>() + recent
    }
}
