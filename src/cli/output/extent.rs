//! Where a request's grid lies, and what its places are called.

use anyhow::{Context, Result};

use crate::{
    api::v1,
    formats::{georeference::Georeference, picture::Orientation, quoted},
    grid::{Position, Shape},
};

/// The whole grid, as files and pictures need it.
#[derive(Clone)]
pub(in crate::cli) struct Extent {
    pub(in crate::cli) shape: Shape,
    pub(in crate::cli) georeference: Option<Georeference>,
    /// The input's mark for no data, which rasters keep if they can.
    pub(in crate::cli) nodata: Option<f64>,
    /// The symbol of the unit of the cell size, if it is known.
    pub(in crate::cli) length_unit: Option<&'static str>,
}

impl Extent {
    /// The way from a cell to its longitude and latitude, which GeoJSON cannot do without.
    pub(in crate::cli) fn degrees(&self) -> Result<impl Fn(Position) -> Option<[f64; 2]> + use<>> {
        let place = self.georeference.as_ref().context("the grid has no coordinate system");
        let to_degrees =
            place.and_then(|place| place.cell_to_degrees(self.shape, &mut Default::default()));
        let to_degrees =
            to_degrees.context("GeoJSON is in longitude and latitude, so write a CSV")?;
        Ok(move |at| Some(to_degrees(at)))
    }

    /// The size and the bearing of the cell `at`. A size that the request `states` comes first.
    pub(in crate::cli) fn orientation(
        &self,
        _at: Position,
        states: Option<v1::CellSize>,
    ) -> Orientation {
        Orientation {
            cell_size: states.map(|size| [size.width, size.height]),
            unit: self.length_unit,
            varies: false,
            north: self.georeference.as_ref().map(|_| 0.0),
        }
    }
}

/// What a table says of one of its places, besides where it is.
#[derive(Clone, Default)]
pub(in crate::cli) struct Label {
    /// Empty if it has none.
    pub(in crate::cli) name: String,
    /// Empty if it has none.
    pub(in crate::cli) id: String,
    /// Where its table lists it.
    pub(in crate::cli) line: Option<usize>,
    /// What that counts: "line" or "feature".
    pub(in crate::cli) counted_in: &'static str,
}

impl Label {
    /// Such as `station 3 "Mill Lane" (line 5)`.
    pub(in crate::cli) fn describe(&self, noun: &str, number: usize) -> String {
        let name = Some(&self.name).filter(|name| !name.is_empty());
        let name = name.map(|name| format!(" {}", quoted(name))).unwrap_or_default();
        let line = self.line.map(|line| format!(" ({} {line})", self.counted_in));
        format!("{noun} {number}{name}{}", line.unwrap_or_default())
    }
}
