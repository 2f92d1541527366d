//! Points on the WGS 84 ellipsoid, in metres from its centre, and the lengths between them.
//!
//! Trigonometry is `libm`'s, since the C library's last digit differs from one machine to another.

use crate::solver::CellSize;

const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_141_317;

pub(crate) type Point = [f64; 3];

/// The latitude and longitude, in degrees, at a row and a column, unless that is off the Earth.
pub(super) type Locate = dyn Fn(f64, f64) -> Option<[f64; 2]> + Send + Sync;

/// A parallel's radius, and its height above the equator's plane.
pub(super) fn parallel(latitude: f64) -> [f64; 2] {
    let (sin, cos) = libm::sincos(latitude.to_radians());
    let normal = EQUATORIAL_RADIUS / (1.0 - ECCENTRICITY_SQUARED * sin * sin).sqrt();
    [normal * cos, normal * (1.0 - ECCENTRICITY_SQUARED) * sin]
}

/// The cosine and sine of a longitude.
pub(super) fn meridian(longitude: f64) -> [f64; 2] {
    let (sin, cos) = libm::sincos(longitude.to_radians());
    [cos, sin]
}

pub(super) fn crossing([radius, height]: [f64; 2], [cos, sin]: [f64; 2]) -> Point {
    [radius * cos, radius * sin, height]
}

pub(super) fn point([latitude, longitude]: [f64; 2]) -> Point {
    crossing(parallel(latitude), meridian(longitude))
}

#[inline(always)]
fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(super) fn chord(a: Point, b: Point) -> f64 {
    let line = [0, 1, 2].map(|axis| b[axis] - a[axis]);
    dot(line, line).sqrt()
}

/// The length of the geodesic, as an arc on the chord that spans the points' angle at the Earth's
/// centre. It is all but exact nearby, and right to 0.2% at the antipodes.
pub(crate) fn geodesic(a: Point, b: Point) -> f64 {
    let direction = |point: Point| point.map(|axis| axis / dot(point, point).sqrt());
    let sine = (chord(direction(a), direction(b)) / 2.0).min(1.0);
    chord(a, b) * if sine > 0.0 { libm::asin(sine) / sine } else { 1.0 }
}

/// The metric tensor of a cell that may lean: the dot products of its two sides.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tensor {
    pub(crate) across: f64,
    pub(crate) down: f64,
    pub(crate) mixed: f64,
}

impl Tensor {
    #[inline(always)]
    pub(super) fn of_sides(across: Point, down: Point) -> Self {
        Self { across: dot(across, across), down: dot(down, down), mixed: dot(across, down) }
    }

    /// The length of a move of so many rows and columns.
    #[inline(always)]
    pub(crate) fn length(self, rows: f64, cols: f64) -> f64 {
        let square = self.across * (cols * cols)
            + self.down * (rows * rows)
            + self.mixed * (2.0 * rows * cols);
        square.max(0.0).sqrt()
    }

    pub(crate) fn size(self) -> CellSize {
        CellSize { width: self.across.sqrt(), height: self.down.sqrt() }
    }

    /// The least and the greatest length of a move of one cell in any direction: the semi-axes of
    /// Tissot's indicatrix.
    pub(super) fn semi_axes(self) -> [f64; 2] {
        let (mean, half) = (self.across.midpoint(self.down), (self.across - self.down) / 2.0);
        let spread = (half * half + self.mixed * self.mixed).sqrt();
        [(mean - spread).max(0.0).sqrt(), (mean + spread).sqrt()]
    }
}
