//! The integers that hold costs and potentials: 64 bits, or 128 where costs differ too widely.

use std::ops::{Add, Neg, Sub};

pub(crate) trait Cost:
    Copy
    + Send
    + Sync
    + Ord
    + From<i64>
    + Into<i128>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
{
    const ZERO: Self;
    /// No cost is higher. A caller scales costs so that the optimum pays nothing near
    /// [`Self::ARTIFICIAL`], and cuts any that would pass this, infinite ones too.
    const CEILING: Self;
    /// The price at which a start may add or remove anywhere, so that every start is feasible.
    const ARTIFICIAL: Self;

    /// Rounds down a number from 0 up, and cuts it at the ceiling.
    fn floor(real: f64) -> Self;
    fn real(self) -> f64;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn wrapping_abs(self) -> Self;
    /// The sum along a path, which saturates far beyond the ceiling.
    fn sum(terms: impl Iterator<Item = Self>) -> i128;
}

macro_rules! primitive {
    () => {
        const ZERO: Self = 0;
        const CEILING: Self = 1 << (Self::BITS - 4);
        const ARTIFICIAL: Self = <Self as Cost>::CEILING / 2;

        #[inline(always)]
        fn floor(real: f64) -> Self {
            (real as Self).min(Self::CEILING)
        }

        #[inline(always)]
        fn real(self) -> f64 {
            self as f64
        }

        #[inline(always)]
        fn wrapping_add(self, other: Self) -> Self {
            self.wrapping_add(other)
        }

        #[inline(always)]
        fn wrapping_sub(self, other: Self) -> Self {
            self.wrapping_sub(other)
        }

        #[inline(always)]
        fn wrapping_abs(self) -> Self {
            self.wrapping_abs()
        }
    };
}

impl Cost for i64 {
    primitive!();

    #[inline(always)]
    fn sum(terms: impl Iterator<Item = Self>) -> i128 {
        terms.map(i128::from).sum()
    }
}

impl Cost for i128 {
    primitive!();

    #[inline(always)]
    fn sum(terms: impl Iterator<Item = Self>) -> i128 {
        let (high, low) = terms.fold((0_i128, 0), |(high, low), term| {
            (high + (term >> 64), low + i128::from(term as u64))
        });
        high.saturating_mul(1 << 64).saturating_add(low)
    }
}
