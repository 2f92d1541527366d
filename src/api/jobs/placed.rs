//! A placement that has been checked and measured, for a named grid or for one request.

use crate::{
    Result,
    geo::{self, Placement},
    grid::Shape,
    solver::{CellSize, Control, ground},
};

#[derive(Debug)]
pub(super) struct Placed {
    pub(super) placement: Placement,
    /// `None` without a coordinate system.
    pub(super) map: Option<geo::Map>,
    /// The map's lengths, once it is measured.
    pub(super) lengths: Option<ground::Map>,
}

impl Placed {
    pub(super) fn new(placement: Placement, shape: Shape) -> Result<Self> {
        placement.check()?;
        let map = (!placement.crs.is_empty()).then(|| geo::Map::new(&placement, shape));
        Ok(Self { map: map.transpose()?, placement, lengths: None })
    }

    pub(super) fn measured(self, control: &Control) -> Result<Self> {
        let lengths = self.map.as_ref().map(|map| map.measure(control)).transpose()?;
        Ok(Self { lengths, ..self })
    }

    /// The size of a cell, where it is not a map's.
    pub(super) fn cell_size(&self) -> Option<CellSize> {
        let [width, height] = self.placement.sides();
        self.map.is_none().then_some(CellSize { width, height })
    }

    /// Whether both put a grid of this `shape` in one place. Headers round their numbers, and spell
    /// one system in many ways, so the corners are compared.
    pub(super) fn agrees_with(&self, other: &Self, shape: Shape) -> bool {
        /// In cells.
        const SLACK: f64 = 0.01;
        let extent = [shape.cols() as f64, shape.rows() as f64];
        let is_shared = |corner: [f64; 2]| {
            let [across, down] = other.placement.offset(self.placement.point(corner));
            (across - corner[0]).abs().max((down - corner[1]).abs()) <= SLACK
        };
        let maps = self.map.as_ref().zip(other.map.as_ref());
        is_shared([0.0; 2])
            && is_shared(extent)
            && (self.placement.crs == other.placement.crs
                || maps.is_none_or(|(mine, theirs)| mine.overlays(theirs)))
    }
}
