//! Sums and scalings of doubles that lose nothing, over their whole range.

/// A sum that keeps what each addition rounds away (Knuth's TwoSum).
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    high: f64,
    low: f64,
}

impl Sum {
    #[inline]
    pub(super) fn add(&mut self, term: f64) {
        let high = self.high + term;
        let taken = high - self.high;
        self.low += (self.high - (high - taken)) + (term - taken);
        self.high = high;
    }

    pub(super) fn value(self) -> f64 {
        self.minus(Self::default())
    }

    pub(super) fn minus(self, other: Self) -> f64 {
        let high = self.high - other.high;
        if high.is_finite() { high + (self.low - other.low) } else { high }
    }
}

impl FromIterator<f64> for Sum {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|term| sum.add(term));
        sum
    }
}

/// A power of 2, as two factors, since it may be too large or small for one.
#[derive(Clone, Copy)]
pub(super) struct Power([f64; 2]);

impl Power {
    pub(super) fn new(exponent: i32) -> Self {
        let factor =
            |exponent: i32| f64::from_bits(((1023 + exponent.clamp(-1022, 1023)) as u64) << 52);
        Self([factor(exponent / 2), factor(exponent - exponent / 2)])
    }

    #[inline]
    pub(super) fn times(self, value: f64) -> f64 {
        value * self.0[0] * self.0[1]
    }
}

/// The least `e` such that `value`, which is finite and not negative, is less than 2^`e`.
pub(super) fn exponent(value: f64) -> i32 {
    match (value.abs().to_bits() >> 52) as i32 {
        0 => -1010 - value.abs().to_bits().leading_zeros() as i32,
        biased => biased - 1022,
    }
}
