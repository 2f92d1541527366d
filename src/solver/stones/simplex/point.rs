//! Points in a plane or in space.

/// A row, a column and 0; or metres from the Earth's centre. A coarse point may lie between cells.
pub(crate) type Point = [f64; 3];

#[inline(always)]
pub(crate) fn offset(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1], to[2] - from[2]]
}

#[inline(always)]
pub(super) fn dot(one: Point, other: Point) -> f64 {
    one[0] * other[0] + one[1] * other[1] + one[2] * other[2]
}

/// `one` plus `factor` times `other`.
#[inline(always)]
pub(super) fn plus(one: Point, factor: f64, other: Point) -> Point {
    [one[0] + factor * other[0], one[1] + factor * other[1], one[2] + factor * other[2]]
}
