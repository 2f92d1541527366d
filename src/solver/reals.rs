//! Comparing doubles that are known to be numbers.

/// `f64::min` for numbers that are not NaN, in one instruction where that takes three.
#[inline(always)]
pub(super) fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
pub(super) fn greatest(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
