//! Gamma and normal functions.

use super::solve;
use std::f64::consts::{SQRT_2, TAU};

/// From here on, five terms of an asymptotic series are exact to rounding.
const ASYMPTOTIC: f64 = 15.0;

pub fn ln_gamma(z: f64) -> f64 {
    libm::lgamma(z)
}

/// The logarithm of the binomial coefficient.
pub fn ln_choose(n: f64, k: f64) -> f64 {
    ln_gamma(n + 1.0) - ln_gamma(k + 1.0) - ln_gamma(n - k + 1.0)
}

/// `ln Γ(z)` less Stirling's approximation `(z - 1/2) ln z - z + ln √(2π)`.
pub fn ln_stirling_error(z: f64) -> f64 {
    if z < ASYMPTOTIC {
        return ln_gamma(z) - (z - 0.5) * z.ln() + z - 0.5 * TAU.ln();
    }
    let series = [1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0];
    horner(&series, 1.0 / (z * z)) / z
}

/// The derivative of `ln Γ`.
pub fn digamma(mut z: f64) -> f64 {
    let mut shift = 0.0;
    while z < ASYMPTOTIC {
        shift += 1.0 / z;
        z += 1.0;
    }
    let series = [1.0 / 132.0, -1.0 / 240.0, 1.0 / 252.0, -1.0 / 120.0, 1.0 / 12.0, 0.0];
    z.ln() - 0.5 / z - horner(&series, 1.0 / (z * z)) - shift
}

pub(super) fn horner(descending: &[f64], x: f64) -> f64 {
    descending.iter().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

pub fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / SQRT_2)
}

/// The inverse of [`normal_cdf`], held within ±38 where the probability is 0 or 1.
pub fn normal_quantile(p: f64) -> f64 {
    if p > 0.5 {
        return -normal_quantile(1.0 - p);
    }
    let target = p.max(1e-307).ln();
    solve(-38.0..0.1, (0.8 - (-2.0 * target).sqrt()).min(0.0), |z| {
        let cdf = normal_cdf(z);
        (cdf.ln() - target, (-0.5 * z * z).exp() / TAU.sqrt() / cdf)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn match_published_constants() {
        assert!((digamma(1.0) + std::f64::consts::EULER_GAMMA).abs() < 1e-14);
        assert!((normal_quantile(0.975) - 1.959_963_984_540_054).abs() < 1e-13);
        // ln 20! = ln Γ(21).
        let stirling = 20.5 * 21f64.ln() - 21.0 + 0.5 * TAU.ln();
        assert!(
            (stirling + ln_stirling_error(21.0) - 2_432_902_008_176_640_000f64.ln()).abs() < 2e-14
        );
    }
}
