//! Between a system's coordinates and longitude and latitude on its own datum.

use std::sync::LazyLock;

use proj4rs::{Proj, adaptors::transform_xy};

/// It has no datum, so that nothing is shifted on the way to or from it.
static ANGLES: LazyLock<Proj> = LazyLock::new(|| {
    Proj::from_proj_string("+proj=longlat +ellps=WGS84").expect("a valid definition")
});

/// How far a point may miss on the way there and back, in metres. Some inverses are tables.
const SLACK: f64 = 500.0;

#[derive(Clone, Debug)]
pub(crate) enum Projection {
    /// Longitude and latitude themselves, in units of so many degrees.
    Angles(f64),
    /// x is a multiple of the longitude, and y depends on the latitude alone, as in Mercator's.
    /// Both go on past the 180th meridian.
    Cylindrical {
        proj: Box<Proj>,
        meridian: f64,
        x_at_meridian: f64,
        x_per_degree: f64,
    },
    Other(Box<Proj>),
}

impl Projection {
    /// `meridian` is the central one. A cylindrical projection is known by what it does.
    pub(super) fn new(proj: Proj, meridian: f64) -> Self {
        let proj = Box::new(proj);
        let at = |east: f64, lat| forward(&proj, [meridian + east, lat]);
        let cylinder = || {
            let (near, far) = (at(0.0, 10.0)?, at(60.0, 50.0)?);
            let (south, west) = (at(60.0, 10.0)?, at(0.0, 50.0)?);
            let gaps = [near[0] - west[0], far[0] - south[0], near[1] - south[1], far[1] - west[1]];
            let width = far[0] - near[0];
            gaps.iter().all(|gap| gap.abs() < 1e-12 * width).then_some((near[0], width / 60.0))
        };
        match cylinder() {
            Some((x_at_meridian, x_per_degree)) => {
                Self::Cylindrical { proj, meridian, x_at_meridian, x_per_degree }
            }
            None => Self::Other(proj),
        }
    }

    /// How far x goes once round the Earth, if it is a multiple of the longitude.
    pub(crate) fn turn(&self) -> Option<f64> {
        match self {
            Self::Angles(unit) => Some(360.0 / unit),
            Self::Cylindrical { x_per_degree, .. } => Some(360.0 * x_per_degree),
            Self::Other(_) => None,
        }
    }

    /// Far from where a projection is meant to be used, this may give a point that means nothing.
    pub(crate) fn forward(&self, [lon, lat]: [f64; 2]) -> Option<[f64; 2]> {
        match self {
            Self::Angles(unit) => Some([lon / unit, lat / unit]),
            Self::Cylindrical { proj, meridian, x_at_meridian, x_per_degree } => {
                let [_, y] = forward(proj, [*meridian, lat])?;
                Some([x_at_meridian + (lon - meridian) * x_per_degree, y])
            }
            Self::Other(proj) => forward(proj, [lon, lat]),
        }
    }

    /// As [`Self::forward`], but only to a point that leads back to the place.
    pub(super) fn checked_forward(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        const METRES_PER_DEGREE: f64 = 111e3;
        let point = self.forward(place)?;
        let Self::Other(proj) = self else { return Some(point) };
        let [lon, lat] = inverse(proj, point)?;
        let east = wrapped(lon - place[0]) * lat.to_radians().cos();
        (east.hypot(lat - place[1]) * METRES_PER_DEGREE < SLACK).then_some(point)
    }

    /// `None` off the Earth.
    pub(crate) fn inverse(&self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        let [lon, lat] = match self {
            Self::Angles(unit) => [x * unit, y * unit],
            Self::Cylindrical { proj, meridian, x_at_meridian, x_per_degree } => {
                let [_, lat] = inverse(proj, [*x_at_meridian, y])?;
                [meridian + (x - x_at_meridian) / x_per_degree, lat]
            }
            Self::Other(proj) => {
                // Past the edge of a map of the world, an inverse gives a place elsewhere on it.
                let place = inverse(proj, [x, y])?;
                let back = forward(proj, place)?;
                Some(place)
                    .filter(|_| (back[0] - x).hypot(back[1] - y) * proj.to_meter() < SLACK)?
            }
        };
        (lon.is_finite() && lat.abs() <= 90.0 + 1e-9).then(|| [lon, lat.clamp(-90.0, 90.0)])
    }
}

fn forward(proj: &Proj, [lon, lat]: [f64; 2]) -> Option<[f64; 2]> {
    let (x, y) = transform_xy(&ANGLES, proj, wrapped(lon).to_radians(), lat.to_radians()).ok()?;
    (x.is_finite() && y.is_finite()).then_some([x, y])
}

fn inverse(proj: &Proj, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
    let (lon, lat) = transform_xy(proj, &ANGLES, x, y).ok()?;
    Some([lon.to_degrees(), lat.to_degrees()])
}

/// The same longitude, from -180 to 180.
pub(crate) fn wrapped(lon: f64) -> f64 {
    if lon.abs() <= 180.0 { lon } else { (lon + 180.0).rem_euclid(360.0) - 180.0 }
}
