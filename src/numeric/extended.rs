//! Floats that neither overflow nor underflow.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};
use std::ops::{Add, AddAssign, Div, Mul, MulAssign};

/// A non-negative `mantissa × 2^exponent`, rounded like an `f64` but with a 64-bit exponent.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct ExtendedFloat {
    // The field order makes the derived comparison the numeric one.
    exponent: i64,
    /// In `[1, 2)`, or zero.
    mantissa: f64,
}

const EXPONENT_BITS: u64 = 0x7ff << 52;

/// `2^exponent`, or zero below the normal range.
#[inline(always)]
pub fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent.clamp(-1023, 1024) + 1023) as u64) << 52)
}

impl ExtendedFloat {
    pub const ZERO: Self = Self { exponent: i64::MIN / 4, mantissa: 0.0 };
    pub const ONE: Self = Self { exponent: 0, mantissa: 1.0 };

    /// `value × 2^exponent`.
    #[inline(always)]
    pub fn scaled(value: f64, exponent: i64) -> Self {
        let bits = value.to_bits();
        match (bits & EXPONENT_BITS) >> 52 {
            0 if value == 0.0 => Self::ZERO,
            0 => Self::subnormal(value, exponent),
            biased => Self {
                exponent: exponent + biased as i64 - 1023,
                mantissa: f64::from_bits(bits & !EXPONENT_BITS | 1023 << 52),
            },
        }
    }

    #[cold]
    fn subnormal(value: f64, exponent: i64) -> Self {
        Self::scaled(value * power_of_two(64), exponent - 64)
    }

    /// `e^ln`. Zero below `e^(-10^17)`.
    pub fn exp(ln: f64) -> Self {
        if ln.abs() < 700.0 { ln.exp().into() } else { Self::exp2(ln * LOG2_E) }
    }

    fn exp2(log: f64) -> Self {
        let whole = log.floor();
        if log < -1e17 { Self::ZERO } else { Self::scaled((log - whole).exp2(), whole as i64) }
    }

    /// `base^power`, with a relative error of about `|power|` roundings whatever the base.
    pub fn power(base: f64, power: f64) -> Self {
        if base == 0.0 {
            return if power == 0.0 { Self::ONE } else { Self::ZERO };
        }
        let shift = Self::from(base * SQRT_2).exponent;
        let near_one = Self::scaled(base, -shift).to_f64();
        let whole = power.trunc();
        let result = Self::exp2(power * near_one.log2() + (power - whole) * shift as f64);
        Self::scaled(result.mantissa, result.exponent + whole as i64 * shift)
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    /// The floor of the base-2 logarithm.
    #[inline(always)]
    pub fn exponent(self) -> i64 {
        self.exponent
    }

    /// The nearest `f64`: zero or infinite out of its normal range.
    #[inline(always)]
    pub fn to_f64(self) -> f64 {
        self.shifted(0)
    }

    /// `self × 2^shift` as an `f64`.
    #[inline(always)]
    pub fn shifted(self, shift: i64) -> f64 {
        self.mantissa * power_of_two(self.exponent + shift)
    }

    pub fn ln(self) -> f64 {
        self.mantissa.ln() + self.exponent as f64 * LN_2
    }

    /// How many factors [`scale_loosely`](Self::scale_loosely) can take in a row.
    pub const LOOSE_FACTORS: usize = 512;

    /// Multiplies without normalising. Call [`tighten`](Self::tighten) before any other use.
    #[inline(always)]
    pub fn scale_loosely(&mut self, factor: Self) {
        self.mantissa *= factor.mantissa;
        self.exponent = self.exponent.wrapping_add(factor.exponent);
    }

    #[inline(always)]
    pub fn tighten(&mut self) {
        *self = Self::scaled(self.mantissa, self.exponent);
    }
}

impl From<f64> for ExtendedFloat {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self::scaled(value, 0)
    }
}

impl Mul for ExtendedFloat {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::scaled(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

impl Mul<f64> for ExtendedFloat {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: f64) -> Self {
        Self::scaled(self.mantissa * other, self.exponent)
    }
}

impl Div for ExtendedFloat {
    type Output = Self;
    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self::scaled(self.mantissa / other.mantissa, self.exponent - other.exponent)
    }
}

impl Add for ExtendedFloat {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let top = self.exponent.max(other.exponent);
        Self::scaled(self.shifted(-top) + other.shifted(-top), top)
    }
}

impl AddAssign for ExtendedFloat {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<T> MulAssign<T> for ExtendedFloat
where
    Self: Mul<T, Output = Self>,
{
    #[inline(always)]
    fn mul_assign(&mut self, other: T) {
        *self = *self * other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_precision_far_outside_the_float_range() {
        let tiny = (0..1000).fold(ExtendedFloat::ONE, |product, _| product * 1e-10);
        assert!((tiny.ln() / (-1e4 * std::f64::consts::LN_10) - 1.0).abs() < 1e-15);
        assert!(((tiny / ExtendedFloat::power(10.0, -1e4)).to_f64() - 1.0).abs() < 1e-11);
        assert_eq!(((tiny + tiny + ExtendedFloat::ZERO) / tiny).to_f64(), 2.0);
        assert!(
            ExtendedFloat::ZERO < tiny
                && tiny < ExtendedFloat::from(5e-324)
                && (tiny * ExtendedFloat::ZERO).is_zero()
        );
    }
}
