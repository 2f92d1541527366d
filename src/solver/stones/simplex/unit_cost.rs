//! The cost of a unit between two points of open ground.

use super::{
    geodesic,
    point::{Point, dot, offset},
};
use crate::solver::reals::{greatest, least};

/// Each is a convex function of the offset. `sides` holds a cell's height and width.
#[derive(Clone, Copy)]
pub(crate) enum UnitCost {
    /// As many `diagonal` steps as help, and then straight ones.
    Steps { sides: [f64; 2], diagonal: f64 },
    /// The straight line, times `unit`.
    Straight { sides: [f64; 2], unit: f64 },
    /// The square of the straight line.
    Squared { sides: [f64; 2] },
    /// The geodesic or its square, times `unit`.
    Geodesic { unit: f64, is_squared: bool },
}

/// Some points, as steps from their centre.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// No step is longer along any axis.
    pub(super) half: Point,
    /// On the Earth, no step is longer than `thickness` along the unit vector `normal`.
    pub(super) normal: Point,
    pub(super) thickness: f64,
}

impl UnitCost {
    #[inline(always)]
    pub(crate) fn of(self, offset @ [rows, cols, _]: Point) -> f64 {
        let square = |[height, width]: [f64; 2]| {
            (rows * height) * (rows * height) + (cols * width) * (cols * width)
        };
        match self {
            Self::Steps { sides: [height, width], diagonal } => {
                let (rows, cols) = (rows.abs(), cols.abs());
                let both = least(rows, cols);
                both * diagonal + (rows - both) * height + (cols - both) * width
            }
            Self::Straight { sides, unit } => square(sides).sqrt() * unit,
            Self::Squared { sides } => square(sides),
            Self::Geodesic { unit, is_squared } => {
                let length = geodesic::length(offset);
                length * if is_squared { length * unit } else { unit }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn between(self, from: Point, to: Point) -> f64 {
        self.of(offset(from, to))
    }

    /// At most the least, over each `step` of the `extent`, of the cost of `offset + step` plus
    /// `slope` x `step`.
    #[inline(always)]
    pub(super) fn least_tilted(self, offset: Point, extent: Extent, slope: Point) -> f64 {
        // The cost of a far centre may be rounded by more than a near point costs.
        const ROUNDED_DOWN: f64 = 1.0 - 16.0 * f64::EPSILON;
        let half = extent.half;
        // A convex function lies above its tangent plane.
        let below_tangent = |cost: f64, gradient: [f64; 2]| {
            cost * ROUNDED_DOWN
                - (gradient[0] + slope[0]).abs() * half[0]
                - (gradient[1] + slope[1]).abs() * half[1]
        };
        match self {
            Self::Steps { sides: [height, width], diagonal } => {
                let [down, right] = match offset[0].abs() >= offset[1].abs() {
                    true => [height, diagonal - height],
                    false => [diagonal - width, width],
                };
                let gradient = [down.copysign(offset[0]), right.copysign(offset[1])];
                below_tangent(self.of(offset), gradient)
            }
            Self::Straight { sides, unit } => {
                let cost = self.of(offset);
                let inverse = unit * unit / greatest(cost, 1.0);
                below_tangent(cost, [0, 1].map(|i| offset[i] * sides[i] * sides[i] * inverse))
            }
            Self::Squared { sides } => {
                least_on_parabola(sides[0], offset[0], half[0], slope[0])
                    + least_on_parabola(sides[1], offset[1], half[1], slope[1])
            }
            Self::Geodesic { unit, is_squared } => {
                let (length, gradient) = geodesic::tangent(offset);
                let (cost, rate) = match is_squared {
                    true => (length * length * unit, 2.0 * length * unit),
                    false => (length * unit, unit),
                };
                let tilt = [0, 1, 2].map(|i| gradient[i] * rate + slope[i]);
                // A chord dips into the Earth, where the points do not go.
                let upward = dot(tilt, extent.normal);
                let level = [0, 1, 2].map(|i| (tilt[i] - upward * extent.normal[i]).abs());
                cost * ROUNDED_DOWN - dot(level, half) - upward.abs() * extent.thickness
            }
        }
    }
}

/// One axis's share of [`UnitCost::least_tilted`] for a squared cost.
#[inline(always)]
fn least_on_parabola(side: f64, offset: f64, half: f64, slope: f64) -> f64 {
    let square = greatest(side * side, f64::MIN_POSITIVE);
    let end = least(greatest(-0.5 * slope / square, offset - half), offset + half);
    square * end * end + slope * (end - offset)
}
