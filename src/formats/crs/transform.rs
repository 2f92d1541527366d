//! Between a map's coordinates and longitude and latitude on WGS 84.

use anyhow::Result;
use proj4rs::{Proj, adaptors::transform_xy};

use super::definition::EQUATORIAL_RADIUS;

/// What a point becomes if it has no image.
const NOWHERE: [f64; 2] = [f64::NAN; 2];

pub(crate) struct Transform {
    globe: Proj,
    map: Proj,
    /// One of the map's units as PROJ counts them: in radians, if they are angles.
    unit: f64,
    /// The map's datum is not WGS 84 or near it, and no shift between them is known.
    pub(crate) lacks_shift: bool,
    /// It is not, and the shift is one set of parameters for all of the datum's area.
    pub(super) has_mean_shift: bool,
}

impl Transform {
    /// For the system that PROJ's `definition` states.
    pub(super) fn new(definition: &str, degrees_per_unit: f64) -> Result<Self> {
        let words = definition.split(' ').filter_map(|word| match word {
            // EPSG's mean shift for the contiguous United States, in place of correction grids.
            "+datum=NAD27" => Some("+ellps=clrk66 +towgs84=-8,160,176"),
            // A name for a file of corrections, which is never opened.
            word if word.starts_with("+nadgrids") => None,
            word => Some(word),
        });
        let definition = words.collect::<Vec<_>>().join(" ");
        let map = Proj::from_proj_string(&definition)?;
        // The datums on GRS 80 agree within metres, and a sphere stands in for WGS 84 itself.
        let (radius, polar_radius) = map.ellipse_parameters();
        let needs_shift = (radius - EQUATORIAL_RADIUS).abs() > 1.5 && radius != polar_radius;
        let has_shift = definition.contains("+towgs84") || definition.contains("+datum");
        Ok(Self {
            globe: Proj::from_proj_string("+proj=longlat +datum=WGS84")?,
            unit: if map.is_latlong() { degrees_per_unit.to_radians() } else { 1.0 },
            map,
            lacks_shift: needs_shift && !has_shift,
            has_mean_shift: needs_shift && has_shift,
        })
    }

    /// Whether the map's coordinates are other than longitude and latitude on WGS 84.
    pub(crate) fn moves_points(&self) -> bool {
        let [x, y] = self.to_map([10.0, 40.0]);
        !self.map.is_latlong() || (x - 10.0).hypot(y - 40.0) > 1e-7
    }

    /// A point that has no image becomes NaN.
    pub(crate) fn to_map(&self, [longitude, latitude]: [f64; 2]) -> [f64; 2] {
        transform_xy(&self.globe, &self.map, longitude.to_radians(), latitude.to_radians())
            .map_or(NOWHERE, |(x, y)| [x / self.unit, y / self.unit])
    }

    /// A point that is off the globe becomes NaN.
    pub(crate) fn to_degrees(&self, point: [f64; 2]) -> [f64; 2] {
        /// In the map's units. It allows for inverses that are series or tables.
        const SLACK: f64 = 100.0;
        let degrees = self.unchecked_degrees(point);
        // Past the edge of a map of the world, an inverse gives a place that is elsewhere on it.
        let [x, y] = self.to_map(degrees);
        let returns = self.map.is_latlong() || (x - point[0]).hypot(y - point[1]) < SLACK;
        if returns { degrees } else { NOWHERE }
    }

    /// As [`Self::to_degrees`], for a point that is on the globe or just past the map's edge.
    pub(crate) fn unchecked_degrees(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        transform_xy(&self.map, &self.globe, x * self.unit, y * self.unit)
            .map_or(NOWHERE, |(east, north)| [east.to_degrees(), north.to_degrees()])
    }
}
