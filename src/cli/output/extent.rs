//! Where a request's grid lies.

use anyhow::{Context, Result};

use crate::{
    api::v1,
    formats::{georeference::Georeference, picture::Orientation},
    geo::Map,
    grid::{Position, Shape, Window},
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
    /// The grid on the Earth, with the latitudes and longitudes that GeoJSON cannot do without.
    pub(in crate::cli) fn map(&self) -> Result<Map> {
        let map = self.map_of(&Window::whole(self.shape));
        let map = map.and_then(|map| Ok(map.crs().check_datum().map(|()| map)?));
        map.context("GeoJSON is in longitude and latitude, so it cannot be written")
    }

    fn map_of(&self, window: &Window) -> Result<Map> {
        let shape = Shape::new(window.rows.len(), window.cols.len())?;
        let place = self.georeference.as_ref().map(|place| place.starting_at(window.origin()));
        let placement = place.map(|place| place.placement(shape)).transpose()?;
        let placement = placement.filter(|placement| !placement.crs.is_empty());
        Ok(Map::new(&placement.context("the grid has no coordinate system on the Earth")?, shape)?)
    }

    /// How the middle of a `window` lies. A cell size that the request `states` comes first.
    pub(in crate::cli) fn orientation(
        &self,
        window: &Window,
        states: Option<v1::CellSize>,
    ) -> Orientation {
        /// A scale bar that is off by less than this anywhere needs no remark.
        const UNSEEN: f64 = 0.03;
        let (map, stated) =
            (self.map_of(window).ok(), states.map(|size| [size.width, size.height]));
        let measured = map.as_ref().and_then(Map::cell_size).filter(|_| stated.is_none());
        let own = self
            .georeference
            .as_ref()
            .filter(|_| map.is_none())
            .map(|place| place.step.map(f64::abs));
        let differs = |[width, _]: [f64; 2], row: usize| {
            let edge = self.map_of(&Window { rows: row..row + 1, ..window.clone() });
            edge.ok()
                .and_then(|edge| edge.cell_size())
                .is_none_or(|size| (size[0] / width - 1.0).abs() > UNSEEN)
        };
        Orientation {
            cell_size: stated.or(measured).or(own),
            unit: if measured.is_some() { Some("m") } else { self.length_unit },
            varies: measured.is_some_and(|size| {
                differs(size, window.rows.start) || differs(size, window.rows.end - 1)
            }),
            north: map.as_ref().and_then(north),
        }
    }
}

/// The direction of north in the middle of a `map`, clockwise from up. A pole has none.
fn north(map: &Map) -> Option<f64> {
    let middle = map.centre(Position::new(map.shape().rows() / 2, map.shape().cols() / 2))?;
    let [from, to] =
        [0.0, 1e-3].map(|farther| map.crs().from_degrees([middle.lon, middle.lat + farther]));
    let (from, to) = from.zip(to).filter(|_| middle.lat.abs() < 85.0)?;
    Some((to[0] - from[0]).atan2(to[1] - from[1]))
}
