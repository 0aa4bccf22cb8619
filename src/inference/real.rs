//! The kinds of number, and the sizes of row, that the same passes run on.

use crate::numeric::{ExtendedFloat, exponentiate, ln_shifted};
use std::ops::{Add, Div, Mul};

/// Sums are lifted by 2^100 when they fall below 2^-200. Powers of two add no rounding.
const LIFT_BITS: f64 = 100.0;
const LIFT: f64 = 1_267_650_600_228_229_401_496_703_205_376.0;

/// A number that weighs paths.
pub trait Real: Copy + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// The ordinary floats that it stands for.
    type Plain: Copy + Add<Output = Self::Plain> + Mul<Output = Self::Plain> + From<f64>;
    const ZERO: Self;
    const ONE: Self;

    /// Whether it is a zero that is worth skipping.
    #[inline(always)]
    fn skips(self) -> bool {
        false
    }

    /// If it is near underflow: the factor that lifts it, and 1 for each float that is lifted.
    #[inline(always)]
    fn lift(self) -> Option<(Self, Self::Plain)> {
        None
    }

    /// Its logarithm, had it not been lifted so many times.
    fn ln(self, lifts: Self::Plain) -> Self::Plain;

    fn plain(self) -> Self::Plain;
}

/// A number that is one weight, rather than several side by side.
pub trait Single: Real<Plain = f64> {
    fn of_probability(probability: f64) -> Self;
    /// Turns logarithms into what [`of_prepared`](Self::of_prepared) takes, all at once.
    fn prepare_logs(_logs: &mut [f64]) {}
    fn of_prepared(log: f64) -> Self;
}

impl Single for f64 {
    #[inline(always)]
    fn of_probability(probability: f64) -> Self {
        probability
    }

    fn prepare_logs(logs: &mut [f64]) {
        exponentiate(logs);
    }

    #[inline(always)]
    fn of_prepared(exponential: f64) -> Self {
        exponential
    }
}

impl Single for ExtendedFloat {
    fn of_probability(probability: f64) -> Self {
        probability.into()
    }

    fn of_prepared(log: f64) -> Self {
        Self::exp(log)
    }
}

impl Single for MaxPlus {
    fn of_probability(probability: f64) -> Self {
        Self(probability.ln())
    }

    fn of_prepared(log: f64) -> Self {
        Self(log)
    }
}

impl Real for f64 {
    type Plain = f64;
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;

    #[inline(always)]
    fn lift(self) -> Option<(Self, f64)> {
        if self >= 1.0 / (LIFT * LIFT) {
            return None;
        }
        std::hint::cold_path();
        (self > 0.0).then_some((LIFT, 1.0))
    }

    #[inline(always)]
    fn ln(self, lifts: f64) -> f64 {
        debug_assert!(self == 0.0 || self.is_normal(), "a lifted sum is {self}");
        ln_shifted(self, -LIFT_BITS * lifts)
    }

    #[inline(always)]
    fn plain(self) -> f64 {
        self
    }
}

impl Real for ExtendedFloat {
    type Plain = f64;
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;

    #[inline(always)]
    fn skips(self) -> bool {
        self.is_zero()
    }

    fn ln(self, _: f64) -> f64 {
        self.ln()
    }

    #[inline(always)]
    fn plain(self) -> f64 {
        self.to_f64()
    }
}

/// A log probability, where a sum over paths is their maximum: the Viterbi algorithm.
#[derive(Debug, Clone, Copy)]
pub struct MaxPlus(pub f64);

/// Implements an operator by an expression in the two operands.
macro_rules! operator {
    ($type:ty, $trait:ident, $method:ident, |$a:ident, $b:ident| $value:expr) => {
        impl $trait for $type {
            type Output = Self;
            #[inline(always)]
            #[allow(clippy::suspicious_arithmetic_impl)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($value)
            }
        }
    };
}

operator!(MaxPlus, Add, add, |a, b| if a > b { a } else { b });
operator!(MaxPlus, Mul, mul, |a, b| a + b);
operator!(MaxPlus, Div, div, |a, b| a - b);

impl Real for MaxPlus {
    type Plain = f64;
    const ZERO: Self = Self(f64::NEG_INFINITY);
    const ONE: Self = Self(0.0);

    fn ln(self, _: f64) -> f64 {
        self.0
    }

    fn plain(self) -> f64 {
        self.0.exp()
    }
}

/// How many sets of parameters run side by side.
pub const LANES: usize = 8;

/// One float for each of several sets of parameters. Each lane gets the bits that it would alone.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

/// The array of an expression in the lane. A closure could be left out of the vectorised caller.
macro_rules! each {
    (|$lane:ident| $value:expr) => {{
        let mut lanes = [0.0; LANES];
        for ($lane, slot) in lanes.iter_mut().enumerate() {
            *slot = $value;
        }
        lanes
    }};
}

operator!(Lanes, Add, add, |a, b| each!(|lane| a[lane] + b[lane]));
operator!(Lanes, Mul, mul, |a, b| each!(|lane| a[lane] * b[lane]));
operator!(Lanes, Div, div, |a, b| each!(|lane| a[lane] / b[lane]));

impl From<f64> for Lanes {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; LANES])
    }
}

impl Real for Lanes {
    type Plain = Self;
    const ZERO: Self = Self([0.0; LANES]);
    const ONE: Self = Self([1.0; LANES]);

    #[inline(always)]
    fn lift(self) -> Option<(Self, Self)> {
        // No lane is zero, since only values that `fill_if_safe` passed go into lanes.
        let mut any = false;
        for lane in self.0 {
            any |= lane < 1.0 / (LIFT * LIFT);
        }
        if !any {
            return None;
        }
        let lifted = each!(|lane| f64::from(self.0[lane] < 1.0 / (LIFT * LIFT)));
        Some((Self(each!(|lane| (lifted[lane] * LIFT).max(1.0))), Self(lifted)))
    }

    #[inline(always)]
    fn ln(self, lifts: Self) -> Self {
        Self(each!(|lane| Real::ln(self.0[lane], lifts.0[lane])))
    }

    #[inline(always)]
    fn plain(self) -> Self {
        self
    }
}

/// The number of states, known at compile time or not.
pub trait Size: Copy {
    type Row<T: Copy>: AsRef<[T]> + AsMut<[T]>;
    fn get(self) -> usize;
    fn row<T: Copy>(self, value: T) -> Self::Row<T>;
}

/// A size whose rows stay in registers.
#[derive(Clone, Copy)]
pub struct Fixed<const N: usize>;

impl<const N: usize> Size for Fixed<N> {
    type Row<T: Copy> = [T; N];

    #[inline(always)]
    fn get(self) -> usize {
        N
    }

    #[inline(always)]
    fn row<T: Copy>(self, value: T) -> [T; N] {
        [value; N]
    }
}

impl Size for usize {
    type Row<T: Copy> = Vec<T>;

    #[inline(always)]
    fn get(self) -> usize {
        self
    }

    #[inline(always)]
    fn row<T: Copy>(self, value: T) -> Vec<T> {
        vec![value; self]
    }
}

/// The size to run `states` at. One that `sized!` lists is two to four times as fast as any other.
pub fn padded(states: usize) -> usize {
    if states == 7 { 8 } else { states }
}

/// Evaluates `$body`, vectorised, with `$size` as the best [`Size`] for `$states` among those listed.
macro_rules! sized {
    ($states:expr, |$size:ident| $body:expr) => {
        sized!($states, [2, 3, 4, 5, 6, 8], |$size| $body)
    };
    ($states:expr, [$($n:literal),*], |$size:ident| $body:expr) => {
        sized!($states, [$($n),*], Vectors, |$size| $body)
    };
    ($states:expr, [$($n:literal),*], $vectors:ident, |$size:ident| $body:expr) => {
        match ($crate::numeric::$vectors::detect(), $states) {
            $((Some(vectors), $n) => {
                let $size = $crate::inference::real::Fixed::<$n>;
                vectors.run(#[inline(always)] || $body)
            })*
            (Some(vectors), $size) => vectors.run(#[inline(always)] || $body),
            (None, $size) => $body,
        }
    };
}
pub(super) use sized;
