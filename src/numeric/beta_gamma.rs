//! Beta and Gamma distributions, accurate for shapes from 1e-6 to 1e9 and far into the tails.
//!
//! The usual crates lose digits to differences of `ln Γ` at large shapes, and stop their continued
//! fractions after a fixed number of terms.

use super::special::horner;
use super::{ExtendedFloat, ln_stirling_error};
use std::f64::consts::TAU;

/// Temme's expansion is exact to rounding past this shape, within this share of the mean.
const LARGE_SHAPE: f64 = 3e4;
const NEAR_MEAN: f64 = 0.04;

/// A continued fraction has settled when a factor is this near 1, and a slow series when a term
/// is this share of its sum.
const SETTLED: f64 = 1e-15;
const LAST_TERM: f64 = 1e-20;

/// A value `x`, with `1 - x` and both logarithms kept apart so that none loses digits.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub x: f64,
    ln_x: f64,
    pub rest: f64,
    ln_rest: f64,
}

impl Point {
    #[inline]
    pub fn new(x: f64) -> Self {
        Self { x, ln_x: x.ln(), rest: 1.0 - x, ln_rest: (-x).ln_1p() }
    }

    /// The point `part / (part + other)`.
    pub fn share(part: f64, other: f64) -> Self {
        let (x, rest) = (part / (part + other), other / (part + other));
        Self { x, ln_x: x.ln(), rest, ln_rest: rest.ln() }
    }

    fn mirrored(self) -> Self {
        Self { x: self.rest, ln_x: self.ln_rest, rest: self.x, ln_rest: self.ln_x }
    }
}

/// Beta(a, b), or Gamma with shape `a` and rate `b`.
///
/// Its link scale is the one on which it is smooth and unbounded: the logit or the logarithm.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BetaOrGamma {
    pub a: f64,
    pub b: f64,
    pub is_gamma: bool,
}

/// `a ln(a / m) + m - a`, without cancellation near `m = a` (Loader, 2000).
fn deviance(a: f64, m: f64, ln_m: impl FnOnce() -> f64) -> f64 {
    let gap = (m - a) / a;
    if gap.abs() < 0.5 { a * (gap - gap.ln_1p()) } else { a * (a.ln() - ln_m()) + m - a }
}

/// `b0 + a1 / (b1 + a2 / (b2 + ...))` by Lentz's method, where `term(k)` is `(ak, bk)`.
fn continued_fraction(b0: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |x: f64| if x == 0.0 { 1e-300 } else { x };
    let (mut value, mut c, mut d, mut k, mut settled) = (b0, b0, 0.0, 0.0, 0);
    // Odd and even terms can differ widely in size, so both must have settled.
    while settled < 2 {
        k += 1.0;
        let (a, b) = term(k);
        (c, d) = (nonzero(b + a / c), 1.0 / nonzero(b + a * d));
        value *= c * d;
        settled = if (c * d - 1.0).abs() > SETTLED { 0 } else { settled + 1 };
    }
    value
}

impl BetaOrGamma {
    pub fn beta(a: f64, b: f64) -> Self {
        Self { a, b, is_gamma: false }
    }

    pub fn gamma(shape: f64, rate: f64) -> Self {
        Self { a: shape, b: rate, is_gamma: true }
    }

    /// The distribution whose density is this one's times `x`.
    #[inline]
    pub fn raised(self) -> Self {
        Self { a: self.a + 1.0, ..self }
    }

    /// The distribution whose density on the link scale is the product of the two.
    #[inline]
    pub fn pooled(self, other: Self) -> Self {
        Self { a: self.a + other.a, b: self.b + other.b, ..self }
    }

    #[inline]
    pub fn mean(self) -> f64 {
        self.a / self.divisor()
    }

    /// What `a` is divided by to give the mean.
    #[inline]
    pub fn divisor(self) -> f64 {
        if self.is_gamma { self.b } else { self.a + self.b }
    }

    /// The mean and the variance, with one division.
    #[inline(always)]
    pub fn moments(self) -> (f64, f64) {
        let (total, next, rest) = if self.is_gamma {
            (self.b, 1.0, 1.0)
        } else {
            (self.a + self.b, self.a + self.b + 1.0, self.b)
        };
        let inverse = 1.0 / (total * next);
        let mean = self.a * next * inverse;
        (mean, mean * rest * inverse)
    }

    /// The point at `t` on the link scale.
    pub fn point(self, t: f64) -> Point {
        if self.is_gamma {
            return Point { ln_x: t, ..Point::new(t.exp()) };
        }
        let small = (-t.abs()).exp();
        let ln_rest = -small.ln_1p();
        let rest = 1.0 / (1.0 + small);
        let low = Point { x: small * rest, ln_x: ln_rest - t.abs(), rest, ln_rest };
        if t < 0.0 { low } else { low.mirrored() }
    }

    /// Where `x` lies on the link scale.
    pub fn link(self, x: f64) -> f64 {
        self.link_of(Point::new(x))
    }

    /// Where a point lies on the link scale.
    pub fn link_of(self, at: Point) -> f64 {
        if self.is_gamma { at.ln_x } else { at.ln_x - at.ln_rest }
    }

    /// The derivative of `x` along the link scale.
    pub fn jacobian(self, at: Point) -> f64 {
        if self.is_gamma { at.x } else { at.x * at.rest }
    }

    /// The log density on the link scale at its mode.
    pub fn ln_peak(self) -> f64 {
        let Self { a, b, .. } = self;
        let gamma = 0.5 * (a / TAU).ln() - ln_stirling_error(a);
        if self.is_gamma {
            return gamma;
        }
        gamma + 0.5 * (b / (a + b)).ln() + ln_stirling_error(a + b) - ln_stirling_error(b)
    }

    /// How far the log density on the link scale lies below its peak.
    #[inline]
    pub fn drop_at(self, at: Point) -> f64 {
        let Self { a, b, .. } = self;
        if self.is_gamma {
            return deviance(a, b * at.x, || b.ln() + at.ln_x);
        }
        let n = a + b;
        deviance(a, n * at.x, || n.ln() + at.ln_x)
            + deviance(b, n * at.rest, || n.ln() + at.ln_rest)
    }

    /// The log density on the link scale: of `x^a (1 - x)^b / B(a, b)`, or `(bx)^a e^(-bx) / Γ(a)`.
    pub fn ln_density(self, at: Point) -> f64 {
        self.ln_peak() - self.drop_at(at)
    }

    /// The probabilities below and above a point. Takes O(√shape) terms.
    pub fn tails(self, at: Point) -> (ExtendedFloat, ExtendedFloat) {
        let Self { a, b, .. } = self;
        let density = ExtendedFloat::exp(self.ln_density(at));
        let z = b * at.x;
        if self.is_gamma && a > LARGE_SHAPE && (z / a - 1.0).abs() < NEAR_MEAN {
            return large_gamma_tails(a, self.drop_at(at), z > a);
        }
        let low = if self.is_gamma { z < a + 1.0 } else { at.x * (b + 1.0) < at.rest * (a + 1.0) };
        let divisor = match (self.is_gamma, low) {
            _ if density.is_zero() => 1.0,
            (true, true) => {
                let (mut sum, mut term, mut shape) = (1.0, 1.0, a);
                while term > LAST_TERM * sum {
                    shape += 1.0;
                    term *= z / shape;
                    sum += term;
                }
                a / sum
            }
            (true, false) => {
                continued_fraction(z + 1.0 - a, |k| (k * (a - k), z + 2.0 * k + 1.0 - a))
            }
            (false, true) => beta_divisor(a, b, at.x),
            (false, false) => beta_divisor(b, a, at.rest),
        };
        let near = density * divisor.recip();
        let far = ExtendedFloat::from((1.0 - near.to_f64()).max(0.0));
        if low { (near, far) } else { (far, near) }
    }

    /// The probability of at most `x`.
    pub fn cdf(self, x: f64) -> f64 {
        match x {
            ..=0.0 => 0.0,
            1.0.. if !self.is_gamma => 1.0,
            _ => self.tails(Point::new(x)).0.to_f64(),
        }
    }
}

/// Temme's uniform expansion near the mean (DLMF 8.12), where the series would take thousands of
/// terms. Those left out are below 1e-14.
fn large_gamma_tails(a: f64, drop: f64, above_mean: bool) -> (ExtendedFloat, ExtendedFloat) {
    let sign = if above_mean { 1.0 } else { -1.0 };
    let eta = sign * (2.0 * drop / a).sqrt();
    let first = horner(
        &[-139.0 / 777_600.0, 1.0 / 2835.0, 1.0 / 864.0, -2.0 / 135.0, 1.0 / 12.0, -1.0 / 3.0],
        eta,
    );
    let second = horner(&[1.0 / 378.0, -1.0 / 288.0, -1.0 / 540.0], eta);
    let near = 0.5 * libm::erfc(drop.sqrt())
        + sign * (-drop).exp() * (first + second / a) / (TAU * a).sqrt();
    let (near, far) = (near.max(0.0).into(), (1.0 - near).into());
    if above_mean { (far, near) } else { (near, far) }
}

/// The density on the link scale over the lower tail (DLMF 8.17.22).
fn beta_divisor(a: f64, b: f64, x: f64) -> f64 {
    a * continued_fraction(1.0, |k| {
        let m = (k as i64 / 2) as f64;
        let top = if k == 2.0 * m { m * (b - m) } else { -(a + m) * (a + b + m) };
        (top * x / ((a + k - 1.0) * (a + k)), 1.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected logarithms of the lower tail are from mpmath at 60 digits.
    #[test]
    fn tails_match_high_precision() {
        let cases = [
            (BetaOrGamma::beta(2.0, 3.0), 0.4, -0.6447380413522577),
            (BetaOrGamma::beta(0.5, 0.5), 0.9, -0.22920282758111513),
            (BetaOrGamma::beta(1e-06, 5.0), 0.001, -4.828419654796541e-06),
            (BetaOrGamma::beta(800.0, 3.0), 0.1, -1829.5986956212398),
            (BetaOrGamma::beta(1000000.0, 1000000.0), 0.4999, -0.9450793822633066),
            (BetaOrGamma::beta(1000000.0, 2000000.0), 0.334, -0.007192237703794688),
            (BetaOrGamma::gamma(3.0, 2.0), 4.0, -0.0138494298912386),
            (BetaOrGamma::gamma(1e-06, 1.0), 2.0, -4.890058828994349e-08),
            (BetaOrGamma::gamma(2000.0, 107.0), 1.0, -3967.811727123173),
            (BetaOrGamma::gamma(10000000.0, 10.0), 1000100.0, -0.47141072513210924),
            (BetaOrGamma::gamma(31000.0, 1.0), 29800.0, -26.700991867501287),
            (BetaOrGamma::gamma(31000.0, 1.0), 31100.0, -0.334906398373937),
        ];
        for (distribution, x, expected) in cases {
            let got = distribution.tails(Point::new(x)).0.ln();
            assert!((got - expected).abs() < 1e-11, "{distribution:?} at {x}: {got}");
        }
    }
}
