//! A coordinate system as a GeoTIFF's keys state it. Numbers are from the OGC GeoTIFF standard.

use anyhow::{Context, Result};

use crate::geo::crs::{
    definition::{self, EQUATORIAL_RADIUS, FOOT, Method, Parameters, SURVEY_FOOT},
    registry,
};

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_CRS: u16 = 2048;
const DATUM: u16 = 2050;
const ANGULAR_UNITS: u16 = 2054;
const ELLIPSOID: u16 = 2056;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN: u16 = 2061;
const TO_WGS_84: u16 = 2062;
const PROJECTED_CRS: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNITS: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_UNITS: u16 = 4099;

const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;
const PIXEL_IS_AREA: u16 = 1;
const PIXEL_IS_POINT: u16 = 2;
const GRAD: u16 = 9105;
const USER_DEFINED: u16 = 32767;
const DOUBLE_PARAMS_TAG: u16 = 34736;
const ASCII_PARAMS_TAG: u16 = 34737;

/// What [`GeoKeys::datum`] gives for a file that states WGS 84 without its code.
const WGS_84_BY_PARTS: &str = "+a=6378137 +rf=298.257223563 +pm=0";

/// How GDAL and ArcGIS keep well-known text in a GeoTIFF.
const WKT_CITATION: &str = "ESRI PE String = ";

/// The three tags that hold a GeoTIFF's keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GeoKeys {
    /// A header and then the keys, each as four numbers: key, tag or 0, count, value or offset.
    pub(crate) directory: Vec<u16>,
    pub(crate) doubles: Vec<f64>,
    pub(crate) ascii: String,
}

impl GeoKeys {
    fn new(keys: &[[u16; 4]]) -> Self {
        let header = [1, 1, 0, keys.len() as u16];
        Self { directory: [&header, keys.as_flattened()].concat(), ..Self::default() }
    }

    pub(super) fn from_epsg(code: u16) -> Self {
        let (model, key) = match registry::datum(code) {
            Some(_) => (GEOGRAPHIC, GEOGRAPHIC_CRS),
            None => (PROJECTED, PROJECTED_CRS),
        };
        let keys = [(MODEL_TYPE, model), (RASTER_TYPE, PIXEL_IS_AREA), (key, code)];
        Self::new(&keys.map(|(key, value)| [key, 0, 1, value]))
    }

    pub(super) fn from_wkt(text: &str) -> Option<Self> {
        let ascii = format!("{WKT_CITATION}{text}|");
        let keys = Self::new(&[
            [MODEL_TYPE, 0, 1, USER_DEFINED],
            [RASTER_TYPE, 0, 1, PIXEL_IS_AREA],
            [PROJECTED_CITATION, ASCII_PARAMS_TAG, ascii.len().try_into().ok()?, 0],
        ]);
        Some(Self { ascii, ..keys })
    }

    fn entry(&self, key: u16, tag: u16) -> Option<&[u16]> {
        self.directory.chunks_exact(4).skip(1).find(|entry| entry[..2] == [key, tag])
    }

    /// The value of a key that holds a code, unless it is undefined or the user's own.
    fn code(&self, key: u16) -> Option<u16> {
        Some(self.entry(key, 0)?[3]).filter(|value| (1..USER_DEFINED).contains(value))
    }

    fn numbers(&self, key: u16) -> Option<&[f64]> {
        let entry = self.entry(key, DOUBLE_PARAMS_TAG)?;
        self.doubles.get(entry[3].into()..)?.get(..entry[2].into())
    }

    /// The number in the first of these `keys` that is there.
    fn number(&self, keys: &[u16]) -> Option<f64> {
        keys.iter().find_map(|&key| self.numbers(key)?.first().copied())
    }

    /// Makes the keys say that coordinates are those of cells' corners. Returns whether they said
    /// centres.
    pub(crate) fn anchor_at_corners(&mut self) -> bool {
        let mut entries = self.directory.chunks_exact_mut(4).skip(1);
        let centres = entries.find(|entry| **entry == [RASTER_TYPE, 0, 1, PIXEL_IS_POINT]);
        centres.map(|entry| entry[3] = PIXEL_IS_AREA).is_some()
    }

    pub(super) fn wkt(&self) -> Option<&str> {
        self.ascii.split_once(WKT_CITATION)?.1.split('|').next()
    }

    pub(super) fn citation(&self) -> Option<&str> {
        self.ascii.split('|').next().filter(|citation| !citation.is_empty())
    }

    pub(super) fn is_geographic(&self) -> Option<bool> {
        let by_code = || {
            let projected = self.code(PROJECTED_CRS).map(|_| false);
            projected.or(self.code(GEOGRAPHIC_CRS).map(|_| true))
        };
        match self.entry(MODEL_TYPE, 0) {
            Some(_) => self.code(MODEL_TYPE).map(|model| model == GEOGRAPHIC),
            None => by_code(),
        }
    }

    /// Whether they tie the map to the globe, as those of a site's own grid do not.
    pub(super) fn is_on_globe(&self) -> bool {
        self.is_geographic() == Some(true)
            || [PROJECTED_CRS, PROJECTION, METHOD].iter().any(|&key| self.code(key).is_some())
    }

    pub(super) fn epsg(&self) -> Option<u16> {
        self.code(if self.is_geographic()? { GEOGRAPHIC_CRS } else { PROJECTED_CRS })
    }

    pub(super) fn metres_per_unit(&self) -> Option<f64> {
        self.code(LINEAR_UNITS).map_or_else(|| self.number(&[LINEAR_UNIT_SIZE]), metres_in)
    }

    /// Adds the system of heights with this EPSG `code`.
    pub(super) fn with_heights(mut self, code: u16) -> Self {
        self.directory.extend([VERTICAL_CRS, 0, 1, code]);
        self.directory[3] += 1;
        self
    }

    /// See [`super::Crs::metres_per_height_unit`].
    pub(super) fn metres_per_height_unit(&self) -> Result<Option<f64>> {
        let of_system = self.code(VERTICAL_CRS).map(metres_per_height_in);
        let Some(unit) = self.code(VERTICAL_UNITS) else { return Ok(of_system) };
        let metres = metres_in(unit)
            .with_context(|| format!("its unit of height, EPSG:{unit}, is not known"))?;
        Ok(Some(metres.copysign(of_system.unwrap_or(1.0))))
    }

    pub(super) fn degrees_per_unit(&self) -> f64 {
        if self.code(ANGULAR_UNITS) == Some(GRAD) { 0.9 } else { 1.0 }
    }

    /// The system as a placement states it, from its parts.
    pub(super) fn text(&self) -> Option<String> {
        let datum = self.datum()?;
        if self.is_geographic()? {
            let words = format!("+proj=longlat {datum}");
            // PROJ's words have no unit of angle.
            return Some(match self.degrees_per_unit() {
                1.0 if datum == WGS_84_BY_PARTS => "EPSG:4326".into(),
                1.0 => words,
                unit => definition::in_wkt(&words, unit, None),
            });
        }
        let unit = self.metres_per_unit()?;
        let projection = match self.code(PROJECTION) {
            Some(code @ 16001..=16060) => format!("+proj=utm +zone={}", code - 16000),
            Some(code @ 16101..=16160) => format!("+proj=utm +zone={} +south", code - 16100),
            _ => method(self.code(METHOD)?)?.with(self.parameters(unit)),
        };
        Some(format!("{projection} {datum} +to_meter={unit}"))
    }

    /// With its prime meridian.
    fn datum(&self) -> Option<String> {
        let shift = self.numbers(TO_WGS_84).unwrap_or_default();
        // A datum's code is 2000 more than that of latitude and longitude on it.
        let of_datum = || self.code(DATUM)?.checked_sub(2000).filter(|_| shift.is_empty());
        let base = self.code(GEOGRAPHIC_CRS).or_else(of_datum).and_then(registry::definition);
        if let Some(datum) = base.as_deref().and_then(|base| base.strip_prefix("+proj=longlat ")) {
            return Some(datum.to_owned());
        }
        let (radius, inverse_flattening) = match self.number(&[SEMI_MAJOR_AXIS]) {
            Some(radius) => {
                let from_axes = || Some(radius / (radius - self.number(&[SEMI_MINOR_AXIS])?));
                (radius, self.number(&[INVERSE_FLATTENING]).or_else(from_axes)?)
            }
            // GRS 80 and WGS 84.
            None if matches!(self.code(ELLIPSOID), Some(7019 | 7030)) => {
                (EQUATORIAL_RADIUS, 298.257_223_563)
            }
            None => return None,
        };
        let meridian = self.number(&[PRIME_MERIDIAN]).unwrap_or(0.0) * self.degrees_per_unit();
        Some(format!("{} +pm={meridian}", definition::datum(radius, inverse_flattening, shift)))
    }

    /// Each may be in the key for a natural origin, a false origin or a centre.
    fn parameters(&self, metres_per_unit: f64) -> Parameters {
        let length = |keys| self.number(keys).map(|length| length * metres_per_unit);
        let angle = |keys| self.number(keys).map(|angle| angle * self.degrees_per_unit());
        Parameters {
            latitude: angle(&[3081, 3085, 3089]),
            longitude: angle(&[3080, 3084, 3088, 3095]),
            parallels: [angle(&[3078]), angle(&[3079])],
            scale: self.number(&[3092, 3093]),
            false_origin: [length(&[3082, 3086, 3090]), length(&[3083, 3087, 3091])],
            azimuth: self.number(&[3094]),
            grid_angle: self.number(&[3096]),
        }
    }
}

/// The size of the unit of length with this EPSG `code`.
fn metres_in(code: u16) -> Option<f64> {
    match code {
        9001 => Some(1.0),
        9002 => Some(FOOT),
        9003 => Some(SURVEY_FOOT),
        9036 => Some(1000.0),
        _ => None,
    }
}

/// The same for a system of heights, and below 0 for one of depths.
fn metres_per_height_in(code: u16) -> f64 {
    match code {
        5754 | 6130..=6132 | 8050 | 8228 => FOOT,
        5702 | 6360 | 8052 => SURVEY_FOOT,
        5614 | 8051 | 8897 => -FOOT,
        6358 | 6359 | 8053 => -SURVEY_FOOT,
        5336 | 5612 | 5706 | 5715 | 5734 | 5739 | 5789 | 5831 | 5861..=5867 | 5873 | 6357 => -1.0,
        7976 | 8358 | 8378 | 9287 | 9288 | 9672 | 10150 | 10151 | 10349 | 10364 => -1.0,
        10370..=10379 | 10547..=10552 | 10649 | 10650 | 10678 => -1.0,
        _ => 1.0,
    }
}

fn method(code: u16) -> Option<Method> {
    use Method::*;
    Some(match code {
        1 => Centred("tmerc"),
        3 => ObliqueMercator { is_from_centre: false },
        7 => Cylindrical("merc"),
        8 | 9 => Conic("lcc"),
        10 => Centred("laea"),
        11 => Conic("aea"),
        12 => Centred("aeqd"),
        13 => Conic("eqdc"),
        14 => Centred("stere"),
        15 => PolarStereographic,
        16 => Centred("sterea"),
        17 => Cylindrical("eqc"),
        18 => Centred("cass"),
        20 => Centred("mill"),
        22 => Centred("poly"),
        23 => Centred("robin"),
        24 => Centred("sinu"),
        27 => Centred("tmerc +axis=wsu"),
        28 => Cylindrical("cea"),
        9815 => ObliqueMercator { is_from_centre: true },
        _ => return None,
    })
}
