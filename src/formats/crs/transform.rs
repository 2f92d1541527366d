//! Between a map's coordinates and longitude and latitude on WGS 84.

use crate::geo;

/// What a point becomes if it has no image.
const NOWHERE: [f64; 2] = [f64::NAN; 2];

pub(crate) struct Transform {
    pub(super) system: geo::Crs,
    /// The map's datum is not WGS 84 or near it, and no shift between them is known.
    pub(crate) lacks_shift: bool,
}

impl Transform {
    /// Whether the map's coordinates are other than longitude and latitude on WGS 84.
    pub(crate) fn moves_points(&self) -> bool {
        self.to_map([10.0, 40.0]) != [10.0, 40.0]
    }

    /// A point that has no image becomes NaN.
    pub(crate) fn to_map(&self, place: [f64; 2]) -> [f64; 2] {
        let place = self.system.to_own_datum(place);
        place.and_then(|place| self.system.projection.forward(place)).unwrap_or(NOWHERE)
    }

    /// A point that is off the globe becomes NaN.
    pub(crate) fn to_degrees(&self, point: [f64; 2]) -> [f64; 2] {
        let place = self.system.projection.inverse(point);
        place.and_then(|place| self.system.to_wgs_84(place)).unwrap_or(NOWHERE)
    }
}
