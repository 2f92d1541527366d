//! Coordinate systems: from a name, well-known text or a PROJ string to the way to WGS 84.
//!
//! That way has two steps. A [`Projection`] leads to longitude and latitude on the system's own
//! datum, which is all that lengths need. The datum's shift leads on to WGS 84.

pub(crate) mod definition;
pub(crate) mod parameters;
mod projection;
pub(crate) mod registry;
pub(crate) mod wkt;

use std::sync::LazyLock;

use proj4rs::{Proj, adaptors::transform_xy};

pub(super) use self::projection::{Projection, wrapped};
use self::{definition::EQUATORIAL_RADIUS, parameters::ProjParameters, registry::Named, wkt::Node};
use crate::{Error, Result};

const FIELD: &str = "placement.crs";
/// Ten times the longest text that PROJ writes for a system.
const MOST_BYTES: usize = 64 << 10;

static WGS_84: LazyLock<Proj> = LazyLock::new(|| {
    Proj::from_proj_string("+proj=longlat +datum=WGS84").expect("a valid definition")
});

/// A coordinate reference system. A point in it is `[x, y]`, or `[longitude, latitude]`.
///
/// ```
/// use gridsolve::geo::Crs;
///
/// let [x, y] = Crs::new("EPSG:32628")?.from_degrees([-15.0, 0.0]).unwrap();
/// assert_eq!([x.round(), y.round()], [500_000.0, 0.0]);
/// # Ok::<(), gridsolve::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Crs {
    name: String,
    /// In PROJ's words.
    definition: String,
    pub(super) projection: Projection,
    /// The longitude in the middle of a map of the world.
    pub(super) meridian: f64,
    /// Longitude and latitude on its datum, unless they are those of WGS 84.
    datum: Option<Box<Proj>>,
    is_shift_known: bool,
}

impl Crs {
    /// Reads a name such as `EPSG:32736` or `ESRI:54009`, well-known text, or a PROJ string, of at
    /// most 64 KiB. A system that cannot be converted is refused.
    pub fn new(text: &str) -> Result<Self> {
        if text.len() > MOST_BYTES {
            let bytes = text.len();
            return Err(invalid(format!("has {bytes} bytes, which is past the limit of 64 KiB")));
        }
        if text.contains(['[', '(']) {
            return Self::from_wkt(text);
        }
        if text.contains("proj=") {
            return Self::from_definition(quoted(text), text, 1.0);
        }
        match registry::named(text.trim().trim_start_matches("+init=")) {
            Some(Named::Code(code)) => {
                Self::from_code(code, None, registry::degrees_per_unit(code))
            }
            Some(Named::Wkt(text)) => Self::from_wkt(&text),
            None => Err(invalid(format!(
                "{} is not known; give a code such as EPSG:32736, WKT or a PROJ string",
                quoted(text)
            ))),
        }
    }

    fn from_wkt(text: &str) -> Result<Self> {
        let tree = Node::horizontal(text)
            .ok_or_else(|| invalid("is not well-formed WKT, or nests more than 16 deep".into()))?;
        let (name, unit) = (quoted(tree.name()), tree.degrees_per_unit());
        let code = tree.epsg().filter(|&code| registry::definition(code).is_some());
        match code.or_else(|| registry::code_of_exception(tree.name())) {
            Some(code) => Self::from_code(code, tree.metres_per_unit(), unit),
            None if !tree.is_on_globe() => Err(invalid(format!("{name} is not tied to the Earth"))),
            None => {
                let definition = tree.definition().ok_or_else(|| unsupported(&name))?;
                Self::from_definition(name, &definition, unit)
            }
        }
    }

    /// A file may give a code's system another unit, of so many `metres` or `degrees`.
    fn from_code(code: u16, metres: Option<f64>, degrees: f64) -> Result<Self> {
        let name = format!("EPSG:{code}");
        let known = registry::definition(code).filter(|_| !registry::has_wrong_projection(code));
        let known = known.ok_or_else(|| unsupported(&name))?;
        let definition = metres.map(|metres| definition::in_unit(&known, metres));
        Self::from_definition(name, definition.as_deref().unwrap_or(&known), degrees)
    }

    fn from_definition(name: String, definition: &str, degrees_per_unit: f64) -> Result<Self> {
        let parameters = ProjParameters::parse(definition).map_err(|word| {
            invalid(format!("{name} is not supported, because of {}", quoted(word)))
        })?;
        let parse = |text: String| Proj::from_proj_string(&text).map_err(|_| unsupported(&name));
        let (proj, datum) = (parse(parameters.projection())?, parse(parameters.datum())?);
        let (radius, polar_radius) = datum.ellipse_parameters();
        let is_earth = [radius, polar_radius].iter().all(|it| (6.3e6..6.4e6).contains(it));
        let has_units =
            [proj.to_meter(), degrees_per_unit].iter().all(|it| (1e-6..1e6).contains(it));
        let is_turned = proj.is_latlong() && !proj.is_normalized_axis();
        if !is_earth || !has_units || is_turned || proj.is_geocent() || !proj.has_inverse() {
            return Err(unsupported(&name));
        }
        // The datums on GRS 80 agree within metres, and a sphere stands in for WGS 84 itself.
        let is_near = (radius - EQUATORIAL_RADIUS).abs() < 1.5 || radius == polar_radius;
        let is_stated = parameters.get("towgs84").or(parameters.get("datum")).is_some();
        let is_shift_known = match parameters.get("nadgrids") {
            Some(registry::UNKNOWN_SHIFT) => false,
            Some(_) => is_stated || parameters.is_wgs_84_itself(),
            None => is_stated || is_near,
        };
        let meridian =
            parameters.get("lon_0").and_then(|lon| lon.parse().ok()).map_or(0.0, wrapped);
        let is_wgs_84 = shifted(&WGS_84, &datum, [10.0, 40.0])
            .is_some_and(|[lon, lat]| (lon - 10.0).hypot(lat - 40.0) < 1e-7);
        Ok(Self {
            name,
            definition: definition.into(),
            projection: match proj.is_latlong() {
                true => Projection::Angles(degrees_per_unit),
                false => Projection::new(proj, meridian),
            },
            meridian,
            datum: (!is_wgs_84).then(|| datum.into()),
            is_shift_known,
        })
    }

    /// Whether coordinates are longitude and latitude.
    pub fn is_geographic(&self) -> bool {
        matches!(self.projection, Projection::Angles(_))
    }

    /// The size of its unit, unless it is geographic.
    pub fn metres_per_unit(&self) -> Option<f64> {
        match &self.projection {
            Projection::Angles(_) => None,
            Projection::Cylindrical { proj, .. } | Projection::Other(proj) => Some(proj.to_meter()),
        }
    }

    /// Refuses a system whose datum has no known shift to WGS 84. Its lengths can be measured, but
    /// a latitude and longitude would be misplaced on it, by up to kilometres.
    pub fn check_datum(&self) -> Result<()> {
        if self.is_shift_known {
            return Ok(());
        }
        Err(invalid(format!(
            "{} has a datum whose shift to WGS 84 is not known, so latitudes and longitudes cannot \
             be placed in it",
            self.name
        )))
    }

    /// The longitude and latitude of a point, on WGS 84. There are none off the Earth, or if
    /// [`Self::check_datum`] fails.
    pub fn to_degrees(&self, point: [f64; 2]) -> Option<[f64; 2]> {
        let place = self.projection.inverse(point).filter(|_| self.is_shift_known)?;
        self.to_wgs_84(place).map(|[lon, lat]| [wrapped(lon), lat])
    }

    /// The point at a longitude and latitude on WGS 84. There is none where the projection does not
    /// reach, or if [`Self::check_datum`] fails.
    pub fn from_degrees(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        let place = self.to_own_datum(place).filter(|_| self.is_shift_known)?;
        self.projection.checked_forward(place)
    }

    /// A point of this system in `other`. Between equal systems, the datum need not be known.
    pub fn convert(&self, other: &Self, point: [f64; 2]) -> Option<[f64; 2]> {
        let units = [self, other].map(|crs| crs.projection.turn());
        if self.definition == other.definition && units[0] == units[1] {
            return Some(point);
        }
        other.from_degrees(self.to_degrees(point)?)
    }

    /// Whether a line that is straight in longitude and latitude on WGS 84 is straight in it.
    pub(super) fn keeps_lines_straight(&self) -> bool {
        self.is_geographic() && self.datum.is_none()
    }

    /// Shifts a place on its datum, as far as the shift is known.
    pub(super) fn to_wgs_84(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        self.datum.as_ref().map_or(Some(place), |datum| shifted(datum, &WGS_84, place))
    }

    /// The reverse of [`Self::to_wgs_84`].
    pub(super) fn to_own_datum(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        self.datum.as_ref().map_or(Some(place), |datum| shifted(&WGS_84, datum, place))
    }
}

/// The longitude stays in the same turn round the Earth.
fn shifted(from: &Proj, to: &Proj, [lon, lat]: [f64; 2]) -> Option<[f64; 2]> {
    let (east, north) = transform_xy(from, to, wrapped(lon).to_radians(), lat.to_radians()).ok()?;
    let place = [lon + wrapped(east.to_degrees() - lon), north.to_degrees()];
    place.iter().all(|angle| angle.is_finite()).then_some(place)
}

fn invalid(fault: String) -> Error {
    Error::invalid(FIELD, format!("the coordinate system {fault}"))
}

fn unsupported(name: &str) -> Error {
    invalid(format!("{name} is not supported"))
}

/// The start of a caller's text, fit to stand in a message.
fn quoted(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(60).collect::<String>())
}
