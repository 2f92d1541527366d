//! The cost of a unit between two points of open ground.

use crate::solver::reals::{greatest, least};

/// A row and a column. A coarse point may lie between cells.
pub(crate) type Point = [f64; 2];

/// Each is a convex function of the offset. `sides` holds a cell's height and width.
#[derive(Clone, Copy)]
pub(crate) enum Ruler {
    /// As many `diagonal` steps as help, and then straight ones.
    Steps { sides: [f64; 2], diagonal: f64 },
    /// The straight line, times `unit`.
    Straight { sides: [f64; 2], unit: f64 },
    /// The square of the straight line.
    Squared { sides: [f64; 2] },
}

impl Ruler {
    /// The cost of going so many rows and columns.
    #[inline(always)]
    pub(crate) fn cost(self, [rows, cols]: Point) -> f64 {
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
        }
    }

    #[inline(always)]
    pub(crate) fn between(self, from: Point, to: Point) -> f64 {
        self.cost([to[0] - from[0], to[1] - from[1]])
    }

    /// At most the least, over each `step` no longer than `half` on either axis, of the cost of
    /// `offset + step` plus `slope` x `step`.
    #[inline(always)]
    pub(super) fn least_tilted(self, offset: Point, half: [f64; 2], slope: [f64; 2]) -> f64 {
        // A convex function lies above its tangent plane.
        let below_tangent = |cost: f64, gradient: [f64; 2]| {
            cost - (gradient[0] + slope[0]).abs() * half[0]
                - (gradient[1] + slope[1]).abs() * half[1]
        };
        match self {
            Self::Steps { sides: [height, width], diagonal } => {
                let [down, right] = match offset[0].abs() >= offset[1].abs() {
                    true => [height, diagonal - height],
                    false => [diagonal - width, width],
                };
                let gradient = [down.copysign(offset[0]), right.copysign(offset[1])];
                below_tangent(self.cost(offset), gradient)
            }
            Self::Straight { sides, unit } => {
                let cost = self.cost(offset);
                let inverse = unit * unit / greatest(cost, 1.0);
                below_tangent(cost, [0, 1].map(|i| offset[i] * sides[i] * sides[i] * inverse))
            }
            Self::Squared { sides } => {
                let [down, right] = [0, 1].map(|i| {
                    let square = greatest(sides[i] * sides[i], f64::MIN_POSITIVE);
                    let free = -0.5 * slope[i] / square - offset[i];
                    let step = least(greatest(free, -half[i]), half[i]);
                    square * (offset[i] + step) * (offset[i] + step) + slope[i] * step
                });
                down + right
            }
        }
    }
}
