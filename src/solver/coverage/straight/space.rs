//! Cells as points, such that a straight line's length rises with the chord between its ends.

use std::{
    f64::consts::FRAC_PI_2,
    ops::{Add, Mul, Sub},
};

use fearless_simd::{f64x8, prelude::*};

use crate::{
    grid::{Position, Shape},
    solver::{
        CellSize,
        coverage::ruler::Ruler,
        ground::{Ground, Map},
        reals::least,
    },
};

/// A row, a column and 0; or on a curved map, metres from the Earth's centre. NaN off the Earth.
pub(crate) type Point = [f64; 3];

/// Of WGS 84.
const SEMI_AXES: Point = [6_378_137.0, 6_378_137.0, 6_356_752.314_245];
const MEAN_RADIUS: f64 = 6_371_008.8;

/// The Taylor series of asin(x) / x in x², which gives 10 digits up to a half.
const ARCSINE: [f64; 13] = {
    let (mut terms, mut n) = ([1.0; 13], 1);
    while n < terms.len() {
        let odd = (2 * n - 1) as f64;
        terms[n] = terms[n - 1] * odd * odd / ((odd + 1.0) * (odd + 2.0));
        n += 1;
    }
    terms
};

#[derive(Clone, Copy, Debug)]
pub(super) enum Space {
    /// A chord is in `unit`s, after each axis is multiplied by its scale.
    Plane { scales: [f64; 2], unit: f64 },
    /// A line is the arc of this radius on the chord, after each axis is multiplied by its scale.
    Earth { scales: Point, radius: f64 },
}

impl Space {
    pub(super) fn of(ground: &Ground) -> Self {
        match ground.globe() {
            // Arcs on the ellipsoid's chords are all but exact nearby, and right to 0.15% up to a
            // quarter turn. Near the antipodes they fail, so a larger map is put on the sphere
            // between the ellipsoid's axes, where every length is right to 0.17%.
            Some(map) if spans_under_a_quarter_turn(map, ground.shape) => {
                Self::Earth { scales: [1.0; 3], radius: MEAN_RADIUS }
            }
            Some(_) => {
                let radius = SEMI_AXES[0].midpoint(SEMI_AXES[2]);
                Self::Earth { scales: SEMI_AXES.map(|axis| radius / axis), radius }
            }
            // These round as the `Ruler` does.
            None if ground.cell_size.is_square() => {
                Self::Plane { scales: [1.0; 2], unit: ground.cell_size.width }
            }
            None => {
                let (CellSize { width, height }, unit) =
                    Ruler::new(ground.metric, ground.cell_size).scaled_size();
                Self::Plane { scales: [height, width], unit }
            }
        }
    }

    /// The point of a cell whose centre is at `metres`.
    #[inline(always)]
    pub(super) fn scaled(self, metres: Point) -> Point {
        match self {
            Self::Earth { scales, .. } => std::array::from_fn(|axis| metres[axis] * scales[axis]),
            Self::Plane { .. } => metres,
        }
    }

    /// The square of the chord.
    #[inline(always)]
    pub(super) fn squared<T: Real>(self, from: [T; 3], to: Point) -> T {
        let (x, y) = (from[0] - to[0], from[1] - to[1]);
        match self {
            Self::Plane { scales, .. } => {
                let (down, across) = (x * scales[0], y * scales[1]);
                across * across + down * down
            }
            Self::Earth { .. } => {
                let z = from[2] - to[2];
                x * x + y * y + z * z
            }
        }
    }

    /// The length of the line on a `chord`, which is convex in it. One too large is `f64::MAX`.
    #[inline(always)]
    pub(super) fn length<T: Real>(self, chord: T) -> T {
        match self {
            Self::Plane { unit, .. } => (chord * unit).at_most(f64::MAX),
            Self::Earth { radius, .. } => {
                arcsine((chord * (0.5 / radius)).at_most(1.0)) * (2.0 * radius)
            }
        }
    }

    pub(super) fn longest_chord(self) -> f64 {
        match self {
            Self::Plane { .. } => f64::INFINITY,
            Self::Earth { radius, .. } => 2.0 * radius,
        }
    }
}

fn spans_under_a_quarter_turn(map: &Map, shape: Shape) -> bool {
    const SAMPLES: usize = 6;
    let along = |side: usize, sample: usize| (side - 1) * sample / (SAMPLES - 1);
    let centres: [Point; SAMPLES * SAMPLES] = std::array::from_fn(|sample| {
        let (row, col) = (sample / SAMPLES, sample % SAMPLES);
        map.centre(Position::new(along(shape.rows(), row), along(shape.cols(), col)))
    });
    let is_acute = |a: &Point, b: &Point| a[0] * b[0] + a[1] * b[1] + a[2] * b[2] > 0.0;
    centres.iter().all(|a| centres.iter().all(|b| is_acute(a, b)))
}

/// From 0 to 1. It has no fused step, so it is the same on any processor.
#[inline(always)]
fn arcsine<T: Real>(sine: T) -> T {
    let low = series(sine);
    if sine.all_below(0.5) {
        return low;
    }
    let high = series((sine * -0.5 + 0.5).root()) * -2.0 + FRAC_PI_2;
    sine.pick_below(0.5, low, high)
}

/// The even and the odd terms are summed side by side, since one sum would wait on each step.
#[inline(always)]
fn series<T: Real>(x: T) -> T {
    let (square, fourth) = (x * x, x * x * (x * x));
    let (mut even, mut odd) =
        (fourth * ARCSINE[12] + ARCSINE[10], fourth * ARCSINE[11] + ARCSINE[9]);
    for pair in (1..5).rev() {
        (even, odd) = (even * fourth + ARCSINE[2 * pair], odd * fourth + ARCSINE[2 * pair - 1]);
    }
    (even * fourth + odd * square + 1.0) * x
}

/// A double, or a vector of them, so that a trip and a tile round alike.
pub(super) trait Real:
    Copy
    + Add<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<Output = Self>
    + Mul<f64, Output = Self>
{
    fn root(self) -> Self;
    fn at_most(self, most: f64) -> Self;
    fn all_below(self, bound: f64) -> bool;
    fn pick_below(self, bound: f64, if_below: Self, otherwise: Self) -> Self;
}

impl Real for f64 {
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn at_most(self, most: f64) -> Self {
        least(self, most)
    }

    #[inline(always)]
    fn all_below(self, bound: f64) -> bool {
        self < bound
    }

    #[inline(always)]
    fn pick_below(self, bound: f64, if_below: Self, otherwise: Self) -> Self {
        if self < bound { if_below } else { otherwise }
    }
}

impl<S: Simd> Real for f64x8<S> {
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn at_most(self, most: f64) -> Self {
        self.min(most)
    }

    #[inline(always)]
    fn all_below(self, bound: f64) -> bool {
        self.simd_lt(bound).all_true()
    }

    #[inline(always)]
    fn pick_below(self, bound: f64, if_below: Self, otherwise: Self) -> Self {
        self.simd_lt(bound).select(if_below, otherwise)
    }
}
