//! The length of a geodesic on WGS 84, as a metric that is a convex function of the chord.
//!
//! The proof needs the triangle inequality to hold exactly, and pricing needs convexity, which the
//! usual approximations lack. So this takes the longer of two arcs of circles, each of which has both
//! and is at most the geodesic:
//!
//! 1. The arc over the chord with the Earth's greatest radius of curvature. It is right to 0.01% up
//!    to 2,000 km. Any three points of the Earth lie on a sphere of that radius.
//! 2. The arc on the sphere of reduced latitudes, scaled to the polar radius. It is right to 0.35%
//!    at any length.

use super::point::{Point, dot};
use crate::solver::reals::{greatest, least};

const EQUATORIAL: f64 = 6_378_137.0;
const POLAR: f64 = 6_356_752.314_245_179;

/// It turns the ellipsoid into a sphere.
const STRETCH: f64 = EQUATORIAL / POLAR;

/// An arc's sine is kept below 1, where its slope would be infinite.
const MOST_SINE: f64 = 1.0 - 5e-7;

struct Circle {
    /// Of the chord along the Earth's axis.
    stretch: f64,
    /// Over which a chord is the sine of half its angle.
    diameter: f64,
    /// The length of the arc for each radian of that half.
    length: f64,
}

const CIRCLES: [Circle; 2] = [
    Circle {
        stretch: 1.0,
        diameter: 2.0 * EQUATORIAL * STRETCH,
        length: 2.0 * EQUATORIAL * STRETCH,
    },
    Circle { stretch: STRETCH, diameter: 2.0 * EQUATORIAL * (1.0 + 1e-6), length: 2.0 * POLAR },
];

impl Circle {
    /// The sine of half the angle, and the arc.
    #[inline(always)]
    fn over(&self, [x, y, z]: Point) -> [f64; 2] {
        let chord = [x, y, z * self.stretch];
        let sine = least(dot(chord, chord).sqrt() * self.diameter.recip(), MOST_SINE);
        [sine, self.length * asin(sine)]
    }
}

#[inline(always)]
pub(super) fn length(chord: Point) -> f64 {
    greatest(CIRCLES[0].over(chord)[1], CIRCLES[1].over(chord)[1])
}

/// The height and the gradient of a plane that the length of no chord is below. It touches at this
/// `chord`, unless that is longer than the Earth is wide.
#[inline(always)]
pub(super) fn tangent(chord @ [x, y, z]: Point) -> (f64, Point) {
    let [near, far] = [CIRCLES[0].over(chord), CIRCLES[1].over(chord)];
    let (circle, [sine, arc]) =
        if near[1] >= far[1] { (&CIRCLES[0], near) } else { (&CIRCLES[1], far) };
    let divisor = circle.diameter * circle.diameter * sine * (1.0 - sine * sine).sqrt();
    let rate = circle.length / greatest(divisor, 1e-100);
    let gradient = [x * rate, y * rate, z * circle.stretch * circle.stretch * rate];
    if sine < MOST_SINE { (arc, gradient) } else { (0.0, [0.0; 3]) }
}

/// The unit vector straight up from the Earth at `point`.
pub(super) fn normal([x, y, z]: Point) -> Point {
    let up = [x, y, z * STRETCH * STRETCH];
    up.map(|part| part / greatest(dot(up, up).sqrt(), 1.0))
}

/// From 0 to 1. It vectorises, and has the same last digit on every machine, unlike the C library's.
#[inline(always)]
fn asin(sine: f64) -> f64 {
    // The tangents of a half, a quarter and an eighth of the angle. The last is below 0.2.
    let halved = |tangent: f64| tangent / (1.0 + (1.0 + tangent * tangent).sqrt());
    let tangent = halved(halved(sine / (1.0 + ((1.0 - sine) * (1.0 + sine)).sqrt())));
    let (square, mut series) = (tangent * tangent, 0.0);
    for odd in [21.0, 19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = 1.0 / odd - square * series;
    }
    8.0 * tangent * series
}
