//! One number for each of several nodes, which take every step side by side.

use crate::numeric::{ExtendedFloat, power_of_two};
use std::ops::{Add, Mul};

/// Six vectors of AVX2 or three of AVX-512, which fit the registers and are enough to hide the wait
/// of each step for the one before.
pub const LANES: usize = 24;

pub type Floats = [f64; LANES];
pub type Exponents = [i64; LANES];

/// The array of an expression in the lane. A closure could be left out of the vectorised caller.
macro_rules! each {
    ($zero:expr, |$lane:ident| $value:expr) => {{
        let mut lanes = [$zero; LANES];
        for ($lane, slot) in lanes.iter_mut().enumerate() {
            *slot = $value;
        }
        lanes
    }};
}
pub(super) use each;

/// Adds whole vectors first. Without the barrier, the compiler would take them apart to do so.
#[inline(always)]
pub fn sum(floats: &Floats) -> f64 {
    let mut sums = [0.0; 8];
    for vector in floats.as_chunks::<8>().0 {
        sums.iter_mut().zip(vector).for_each(|(sum, float)| *sum += float);
    }
    let [a, b, c, d, e, f, g, h] = *std::hint::black_box(&sums);
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// `mantissa × 2^exponent` in each lane.
#[derive(Debug, Clone, Copy, Default)]
pub struct Scaled {
    pub mantissas: Floats,
    pub exponents: Exponents,
}

impl Scaled {
    /// More than any lane, since a mantissa is the product of two that are under 2.
    pub fn bound(&self) -> ExtendedFloat {
        ExtendedFloat::scaled(4.0, self.exponents.into_iter().fold(i64::MIN, i64::max))
    }

    /// The log of a weighted sum, in each lane.
    #[inline(always)]
    pub fn ln_sum(terms: &[Self], weights: &[ExtendedFloat]) -> Floats {
        let (mut top, mut sum) = ([i64::MIN; LANES], [0.0; LANES]);
        for (term, weight) in terms.iter().zip(weights) {
            top = each!(0, |lane| top[lane].max(term.exponents[lane] + weight.exponent()));
        }
        for (term, &weight) in terms.iter().zip(weights) {
            let exponents = each!(0, |lane| term.exponents[lane] - top[lane]);
            let share = Self { mantissas: term.mantissas, exponents }.times(weight);
            sum = each!(0.0, |lane| sum[lane] + share[lane]);
        }
        each!(0.0, |lane| sum[lane].ln() + top[lane] as f64 * std::f64::consts::LN_2)
    }

    /// The product with a factor that brings it into the range of floats.
    #[inline(always)]
    pub fn times(&self, factor: ExtendedFloat) -> Floats {
        let mantissa = factor.shifted(-factor.exponent());
        each!(0.0, |lane| self.mantissas[lane]
            * mantissa
            * power_of_two(self.exponents[lane] + factor.exponent()))
    }
}

/// Numbers that are not negative.
pub trait Lanes: Copy + Add<Output = Self> + Mul<Output = Self> {
    /// One number that all lanes share.
    type Shared: Copy;

    fn exp(ln: f64) -> Self::Shared;
    fn splat(shared: Self::Shared) -> Self;
    fn of(floats: &Floats) -> Self;

    /// Moves a power of two from some numbers into the exponents, where that guards against underflow.
    /// Returns the factor by which it multiplied them.
    fn rescale<const N: usize>(numbers: &mut [Self; N], exponents: &mut Exponents) -> Self;

    fn scaled(self, exponents: Exponents) -> Scaled;

    /// The quotient, or 0 where both are 0.
    fn over(self, divisor: Self) -> Self;

    /// The sum over the lanes.
    fn total(self) -> f64;
}

/// Plain floats. They lose what is under 1e-308 of the greatest of a vector or a matrix, which can
/// matter later only if some transition is impossible.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Plain(Floats);

/// Floats that never underflow, and take about twenty times as long.
#[derive(Clone, Copy)]
pub struct Extended([ExtendedFloat; LANES]);

macro_rules! operator {
    ($type:ty, $trait:ident, $method:ident, $inline:meta, $zero:expr, $on_one_lane:path) => {
        impl $trait for $type {
            type Output = Self;

            #[$inline]
            fn $method(self, other: Self) -> Self {
                Self(each!($zero, |lane| $on_one_lane(self.0[lane], other.0[lane])))
            }
        }
    };
}
// The algebraic operations let a product and a sum become one instruction.
operator!(Plain, Add, add, inline(always), 0.0, f64::algebraic_add);
operator!(Plain, Mul, mul, inline(always), 0.0, f64::algebraic_mul);
operator!(Extended, Add, add, inline(never), ExtendedFloat::ZERO, Add::add);
operator!(Extended, Mul, mul, inline(never), ExtendedFloat::ZERO, Mul::mul);

impl Lanes for Plain {
    type Shared = f64;

    fn exp(ln: f64) -> f64 {
        ln.exp()
    }

    #[inline(always)]
    fn splat(shared: f64) -> Self {
        Self([shared; LANES])
    }

    #[inline(always)]
    fn of(floats: &Floats) -> Self {
        Self(*floats)
    }

    #[inline(always)]
    fn rescale<const N: usize>(numbers: &mut [Self; N], exponents: &mut Exponents) -> Self {
        const BIAS: u64 = f64::MAX_EXP as u64 - 1;
        const SHIFT: u32 = f64::MANTISSA_DIGITS - 1;
        let mut total = numbers[0];
        for &number in &numbers[1..] {
            total = total + number;
        }
        let biased = each!(0, |lane| total.0[lane].to_bits() >> SHIFT);
        let inverse = Self(each!(0.0, |lane| f64::from_bits((2 * BIAS - biased[lane]) << SHIFT)));
        *exponents = each!(0, |lane| exponents[lane] + biased[lane] as i64 - BIAS as i64);
        for number in numbers {
            *number = *number * inverse;
        }
        inverse
    }

    #[inline(always)]
    fn scaled(self, exponents: Exponents) -> Scaled {
        Scaled { mantissas: self.0, exponents }
    }

    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        Self(each!(0.0, |lane| self.0[lane] / (divisor.0[lane] + f64::MIN_POSITIVE)))
    }

    #[inline(always)]
    fn total(self) -> f64 {
        sum(&self.0)
    }
}

impl Lanes for Extended {
    type Shared = ExtendedFloat;

    fn exp(ln: f64) -> ExtendedFloat {
        ExtendedFloat::exp(ln)
    }

    fn splat(shared: ExtendedFloat) -> Self {
        Self([shared; LANES])
    }

    #[inline(never)]
    fn of(floats: &Floats) -> Self {
        Self(floats.map(ExtendedFloat::from))
    }

    fn rescale<const N: usize>(_: &mut [Self; N], _: &mut Exponents) -> Self {
        Self([ExtendedFloat::ONE; LANES])
    }

    #[inline(never)]
    fn scaled(self, exponents: Exponents) -> Scaled {
        let mantissas = self.0.map(|number| number.shifted(-number.exponent()));
        Scaled { mantissas, exponents: each!(0, |lane| exponents[lane] + self.0[lane].exponent()) }
    }

    #[inline(never)]
    fn over(self, divisor: Self) -> Self {
        Self(each!(ExtendedFloat::ZERO, |lane| if self.0[lane].is_zero() {
            ExtendedFloat::ZERO
        } else {
            self.0[lane] / divisor.0[lane]
        }))
    }

    #[inline(never)]
    fn total(self) -> f64 {
        sum(&self.0.map(ExtendedFloat::to_f64))
    }
}
