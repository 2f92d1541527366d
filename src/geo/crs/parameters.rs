//! A coordinate system as a PROJ string.
//!
//! proj4rs passes over what it does not know, and looks for the files of correction grids. So it is
//! given only the parameters that are listed here.

use super::definition::{FOOT, SURVEY_FOOT};

const ELLIPSOID: &[&str] = &["ellps", "datum", "a", "b", "rf", "f", "es", "e", "R", "R_A"];
/// With the ellipsoid, these tie latitudes and longitudes to WGS 84.
const SHIFT: &[&str] = &["towgs84", "pm"];
const PROJECTION: &[&str] = &[
    "proj", "lat_0", "lon_0", "lat_1", "lat_2", "lat_ts", "lon_1", "lon_2", "lonc", "alpha",
    "gamma", "no_uoff", "no_off", "no_rot", "k", "k_0", "x_0", "y_0", "zone", "south", "h",
    "sweep", "approx", "guam", "units", "to_meter", "axis",
];
/// These move no place, apart from `nadgrids`, which is looked at here.
const OTHERS: &[&str] = &[
    "no_defs",
    "type",
    "wktext",
    "vunits",
    "vto_meter",
    "geoidgrids",
    "over",
    "lon_wrap",
    "nadgrids",
];

/// Each one's key, and its value or "".
pub(crate) struct ProjParameters<'a>(Vec<(&'a str, &'a str)>);

impl<'a> ProjParameters<'a> {
    /// Fails with the first word that is not known.
    pub(crate) fn parse(text: &'a str) -> Result<Self, &'a str> {
        let mut all = Vec::new();
        for word in text.split_whitespace() {
            let bare = word.strip_prefix('+').unwrap_or(word);
            let (key, value) = bare.split_once('=').unwrap_or((bare, ""));
            let is_known =
                [ELLIPSOID, SHIFT, PROJECTION, OTHERS].iter().any(|it| it.contains(&key));
            let is_finite = |item: &str| item.parse().map_or(true, f64::is_finite);
            if !is_known || value.contains('"') || !value.split(',').all(is_finite) {
                return Err(word);
            }
            if key == "datum" && value.eq_ignore_ascii_case("NAD27") {
                // EPSG's mean shift for the contiguous United States, in place of correction grids.
                all.extend([("ellps", "clrk66"), ("towgs84", "-8,160,176")]);
            } else {
                all.push((key, value));
            }
        }
        let mut parameters = Self(all);
        if parameters.is_wgs_84_itself() {
            parameters.0.retain(|&(key, _)| key != "towgs84");
        }
        Ok(parameters)
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(name, _)| *name == key).map(|&(_, value)| value)
    }

    pub(crate) fn is_geographic(&self) -> bool {
        matches!(self.get("proj"), Some("longlat" | "latlong"))
    }

    pub(crate) fn metres_per_unit(&self) -> Option<f64> {
        match self.get("units") {
            _ if self.is_geographic() => None,
            Some("m") => Some(1.0),
            Some("ft") => Some(FOOT),
            Some("us-ft") => Some(SURVEY_FOOT),
            Some("km") => Some(1000.0),
            Some(_) => None,
            None => self.get("to_meter").map_or(Some(1.0), |metres| metres.parse().ok()),
        }
    }

    /// Whether its latitudes and longitudes are to be taken as those of WGS 84.
    pub(super) fn is_wgs_84_itself(&self) -> bool {
        matches!(self.get("nadgrids"), Some("@null" | "null"))
    }

    /// The system with no datum, so that it projects and does nothing else.
    pub(super) fn projection(&self) -> String {
        self.text(&[PROJECTION, ELLIPSOID])
    }

    /// Latitude and longitude on the system's datum.
    pub(super) fn datum(&self) -> String {
        format!("+proj=longlat {}", self.text(&[ELLIPSOID, SHIFT]))
    }

    fn text(&self, keys: &[&[&str]]) -> String {
        let wanted = self.0.iter().filter(|(key, _)| keys.iter().any(|keys| keys.contains(key)));
        let word = |&(key, value): &(&str, &str)| match value {
            "" => format!("+{key} "),
            _ => format!("+{key}={value} "),
        };
        wanted.map(word).collect()
    }
}
